//! Recording a game, and going back and forth in it.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ecs_core::{RecordOptions, Replay, Timeline};

use crate::common::*;
use crate::{game, player};

pub struct Game {
    pub world: World,
    pub schedule: Schedule,
    pub timeline: Timeline,
}

impl Game {
    pub fn new(systems: impl ecs_core::Systems) -> Self {
        let mut schedule = Schedule::new();
        schedule.add_all(systems);
        Self { world: World::with_threads(2), schedule, timeline: Timeline::new() }
    }

    pub fn record(&mut self, options: RecordOptions) -> Result<(), Error> {
        self.timeline.record(&mut self.schedule, &mut self.world, options)
    }

    pub fn run(&mut self, frames: u32) {
        self.timeline.resume(&mut self.schedule, &mut self.world).unwrap();
        for _ in 0..frames {
            assert!(self.timeline.update(&mut self.schedule, &mut self.world, 0.02).unwrap());
        }
    }

    pub fn seek(&mut self, tick: u64) -> Result<(), Error> {
        self.timeline.seek(&mut self.schedule, &mut self.world, tick)
    }

    pub fn edit(
        &mut self,
        edit: impl Fn(&mut World) -> Result<(), Error> + 'static,
    ) -> Result<(), Error> {
        self.timeline
            .edit(&mut self.schedule, &mut self.world, "remote", move |_, world| edit(world))
    }

    fn ticks(&self) -> [u64; 3] {
        let history = self.timeline.history().unwrap();
        [history.first, history.current, history.last]
    }
}

pub fn every(every: u32) -> RecordOptions {
    RecordOptions { every, ..RecordOptions::default() }
}

#[derive(Clone)]
struct Gift(u32);

#[system(single)]
fn age(count: &mut Count, gifts: Events<Gift>) {
    count.0 += 1 + gifts.iter().map(|gift| gift.0).sum::<u32>();
}

fn aging() -> (Game, Entity) {
    let mut game = Game::new((AgeSystem,));
    let unit = game.world.spawn(Count(0));
    game.record(every(4)).unwrap();
    (game, unit)
}

/// One frame of a game in which the players' orders come in each way that there is. `timeline` may record or not.
fn play(game: &mut Game, random: &mut fastrand::Rng, is_driven: bool) {
    let Game { world, schedule, timeline } = game;
    for seed in Vec::from_iter((0..random.usize(..5)).map(|_| random.u64(..))) {
        match random.u8(..12) {
            0 => world.send(game::Order(seed)),
            1 => _ = world.spawn(Count(seed as u32)),
            2 => timeline
                .edit(schedule, world, "remote", move |_, world| {
                    Ok::<_, Error>(_ = world.spawn(Count(seed as u32)))
                })
                .unwrap(),
            _ => timeline.send(game::Order(seed)),
        }
    }
    if is_driven {
        assert!(timeline.tick::<FixedStep>(schedule, world).unwrap());
    }
    assert!(timeline.update(schedule, world, random.f32() / 25.0).unwrap());
}

#[test]
fn any_order_of_seeks_and_steps_gives_each_tick_as_it_was() {
    const LAST: u64 = 40;
    for (seed, is_driven) in (0..scaled(4, 2)).zip([true, false].into_iter().cycle()) {
        let [mut plain, mut game] = [1, if seed < 2 { 8 } else { 1 }].map(|threads| {
            let (mut world, mut schedule) = (World::with_threads(threads), game::rules());
            game::start(&mut world);
            if is_driven {
                player::sit_down(schedule.drive::<FixedStep>(), &mut world, seed);
            }
            Game { world, schedule, timeline: Timeline::new() }
        });
        game.record(every(7)).unwrap();
        let [mut ours, mut theirs] = [seed; 2].map(fastrand::Rng::with_seed);
        let mut checksums = vec![game.world.checksum()];
        for _ in 0..LAST {
            play(&mut plain, &mut theirs, is_driven);
            play(&mut game, &mut ours, is_driven);
            checksums.push(plain.world.checksum());
            assert_eq!(Some(&game.world.checksum()), checksums.last(), "recording changes nothing");
        }
        let (mut random, mut tick) = (fastrand::Rng::with_seed(seed), LAST);
        for _ in 0..30 {
            let Game { world, schedule, timeline } = &mut game;
            match random.u8(..5) {
                0 if tick < LAST => timeline.step_frame(schedule, world).unwrap(),
                1 if tick < LAST => {
                    while timeline.step_system(schedule, world).unwrap().next.is_some() {}
                }
                _ => {
                    tick = random.u64(..=LAST).wrapping_sub(1);
                    timeline.seek(schedule, world, tick.wrapping_add(1)).unwrap();
                }
            }
            tick = tick.wrapping_add(1);
            assert_eq!(
                timeline.update(schedule, world, 0.01).unwrap(),
                is_driven,
                "only drawing goes on in a pause"
            );
            assert_eq!(
                (game.ticks(), game.world.checksum()),
                ([0, tick, LAST], checksums[tick as usize]),
                "seed {seed}"
            );
        }
        game.seek(LAST).unwrap();
        game.run(0);
        for _ in 0..5 {
            play(&mut plain, &mut theirs, is_driven);
            play(&mut game, &mut ours, is_driven);
        }
        assert_eq!(game.world.checksum(), plain.world.checksum(), "seed {seed}");
    }
}

#[test]
fn going_on_from_the_past_replays_the_inputs_of_the_record_in_place_of_new_ones() {
    let (mut game, unit) = aging();
    game.run(2);
    game.timeline.send(Gift(100));
    game.run(8);
    game.seek(1).unwrap();
    game.timeline.send(Gift(1000));
    game.world.set(unit, Count(5000)).unwrap();
    game.run(3);
    assert_eq!((counts(&mut game.world), game.ticks()), (vec![104], [0, 4, 10]));
    game.run(8);
    assert_eq!((counts(&mut game.world), game.ticks()), (vec![112], [0, 12, 12]));
}

#[test]
fn an_edit_in_the_past_drops_the_later_record_unless_it_fails() {
    let (mut game, unit) = aging();
    game.run(10);
    game.seek(5).unwrap();
    assert_fails(game.edit(|world| world.despawn(Entity::NULL)), ErrorKind::NoSuchEntity, &[]);
    assert_eq!(game.ticks(), [0, 5, 10]);
    game.edit(move |world| world.set(unit, Count(50))).unwrap();
    let at = |game: &mut Game, tick| game.seek(tick).map(|()| counts(&mut game.world)[0]).unwrap();
    assert_eq!((game.ticks(), at(&mut game, 4), at(&mut game, 5)), ([0, 5, 5], 4, 50));
    game.run(2);
    assert_eq!([5, 6, 7].map(|tick| at(&mut game, tick)), [5, 51, 52]);
}

#[test]
fn switches_fields_states_and_resources_that_the_program_sets_are_recorded() {
    #[derive(States, Clone, Debug, PartialEq)]
    enum Pace {
        Slow,
        Fast,
    }
    #[derive(Resource, Clone)]
    struct Bonus(u32);
    #[derive(Clone)]
    struct Pay(u32);
    #[system(in_state = Pace::Fast)]
    impl Pay {
        fn update(&mut self, bonus: Res<Bonus>, mut count: Single<&mut Count>) {
            count.0 += self.0 + bonus.0;
        }
    }
    let changes: [fn(&mut Game); 4] = [
        |game| _ = game.world.set_state(Pace::Fast),
        |game| game.schedule.get_mut::<Pay>().unwrap().0 = 10,
        |game| game.world.resource_mut::<Bonus>().unwrap().0 = 100,
        |game| _ = game.schedule.set_enabled::<Pay>(false),
    ];
    let mut game = Game::new((Pay(1),));
    game.world.set_state(Pace::Slow).spawn(Count(0));
    game.world.insert_resource(Bonus(0));
    game.record(every(100)).unwrap();
    for change in changes {
        game.run(1);
        change(&mut game);
    }
    game.run(2);
    let totals =
        [1, 2, 3, 4, 5].map(|tick| game.seek(tick).map(|()| counts(&mut game.world)[0]).unwrap());
    assert_eq!(totals, [0, 1, 11, 121, 121]);
}

#[test]
fn a_tick_that_is_not_in_the_record_is_refused_and_changes_nothing() {
    let mut game = Game::new((AgeSystem,));
    game.run(3);
    assert_fails(game.seek(1), ErrorKind::NotRecorded, &["`record`"]);
    game.record(every(4)).unwrap();
    game.run(2);
    (0..2).for_each(|_| game.schedule.update(&mut game.world, 0.02).unwrap());
    game.run(1);
    let checksum = game.world.checksum();
    assert_fails(game.seek(2), ErrorKind::NotRecorded, &["tick 2", "3 to 8"]);
    assert_fails(game.seek(9), ErrorKind::NotRecorded, &["tick 9", "3 to 8"]);
    assert_fails(game.seek(6), ErrorKind::NotRecorded, &["not run through the timeline"]);
    assert_eq!((game.world.checksum(), game.timeline.is_paused()), (checksum, false));
}

#[test]
fn adding_a_system_starts_a_new_record() {
    #[system]
    fn rest() {}
    let (mut game, _) = aging();
    game.run(6);
    game.schedule.add(RestSystem);
    game.run(2);
    assert_eq!(game.ticks(), [6, 8, 8]);
}

#[test]
fn the_oldest_frames_go_when_the_budget_is_used_up_and_what_values_own_counts() {
    #[derive(Resource, Clone)]
    struct Grid(Vec<u8>, Arc<Vec<u8>>);
    #[derive(Component, Clone)]
    struct Route(Vec<u64>);
    let mut game = Game::new((AgeSystem,));
    game.world.insert_resource(Grid(vec![0; 200_000], Arc::new(vec![0; 5_000_000])));
    game.world.spawn((Count(0), Route(vec![0; 25_000])));
    let options = |budget| RecordOptions { budget, check_every: Some(100), ..every(5) };
    assert_fails(game.record(options(400_000)), ErrorKind::NotRecorded, &["budget is 400000"]);
    game.record(options(1_500_000)).unwrap();
    game.run(42);
    assert_eq!(game.ticks(), [30, 42, 42]);
    assert!((1_200_000..1_500_000).contains(&game.timeline.history().unwrap().bytes));
    game.seek(31).unwrap();
    assert_eq!(counts(&mut game.world), [31]);
}

#[test]
fn what_cannot_be_snapshotted_is_refused_at_the_start_and_later_only_stops_the_record() {
    #[derive(Component)]
    struct Socket(u8);
    let (mut game, unit) = aging();
    game.world.insert(unit, Socket(0)).unwrap();
    assert_fails(game.record(every(4)), ErrorKind::NotCloneable, &["cannot record", "`Socket`"]);
    game.run(2);
    assert_fails(game.timeline.history(), ErrorKind::NotRecorded, &["has stopped", "`Socket`"]);
    game.world.remove::<Socket>(unit).unwrap();
    game.run(4);
    assert_eq!(game.ticks(), [0, 6, 6]);
}

#[test]
fn a_replay_that_differs_stops_and_says_where() {
    #[derive(Clone)]
    struct Drift(Arc<AtomicU32>);
    #[system]
    impl Drift {
        fn update(&mut self, time: Time, mut count: Single<&mut Count>) {
            if time.tick() == 6 {
                count.0 += self.0.fetch_add(1, Relaxed);
            }
        }
    }
    let mut game = Game::new((Drift(Arc::default()),));
    game.world.spawn(Count(0));
    game.record(every(4)).unwrap();
    game.run(10);
    game.seek(5).unwrap();
    game.run(0);
    let error = game.timeline.update(&mut game.schedule, &mut game.world, 0.02).unwrap_err();
    let text = "the replay differs from the record at tick 6; at tick 8, Entity(0v1): `Count` has different values";
    assert_error(&error, ErrorKind::Desync, &[text]);
    assert_eq!(
        (error.divergence().unwrap().tick, game.ticks(), game.timeline.is_paused()),
        (6, [0, 6, 10], true)
    );
    game.seek(10).unwrap();
    assert_eq!(counts(&mut game.world), [0]);
}

#[test]
fn systems_can_tell_a_replay() {
    #[derive(Clone)]
    struct Listen(Arc<Mutex<Vec<(u64, bool)>>>);
    #[system]
    impl Listen {
        fn update(&mut self, time: Time, replay: Option<Res<Replay>>) {
            self.0.lock().unwrap().push((time.tick(), replay.is_some()));
        }
    }
    let heard = Arc::default();
    let mut game = Game::new((Listen(Arc::clone(&heard)),));
    game.record(every(9)).unwrap();
    game.run(2);
    game.seek(1).unwrap();
    game.timeline.step_system(&mut game.schedule, &mut game.world).unwrap();
    game.run(1);
    assert_eq!(*heard.lock().unwrap(), [(1, false), (2, false), (1, true), (2, true), (3, false)]);
}

#[test]
fn a_pause_of_the_players_own_is_replayed_as_it_was_whatever_it_is_now() {
    #[derive(States, Clone, Debug, PartialEq)]
    #[states(local)]
    struct Paused(bool);
    for is_driven in [false, true] {
        let mut game = Game::new((AgeSystem,));
        game.schedule.simulate::<FixedStep>().configure::<AgeSystem>().in_group::<FixedStep>();
        game.schedule.configure::<FixedStep>().in_state(Paused(false));
        if is_driven {
            game.schedule.drive::<FixedStep>();
        }
        game.world.set_state(Paused(false)).spawn(Count(0));
        game.record(every(100)).unwrap();
        let mut checksums = std::collections::BTreeMap::new();
        for frame in 0..20 {
            let Game { world, schedule, timeline } = &mut game;
            world.set_state(Paused((5..9).contains(&frame) || frame > 16));
            schedule.set_enabled::<FixedStep>(frame != 12);
            if is_driven {
                timeline.tick::<FixedStep>(schedule, world).unwrap();
            }
            timeline.update(schedule, world, 0.03).unwrap();
            checksums.insert(timeline.current(world), world.checksum());
        }
        assert_eq!(checksums.len(), if is_driven { 12 } else { 20 });
        for (tick, checksum) in checksums.into_iter().rev() {
            game.seek(tick).unwrap();
            assert_eq!(game.world.checksum(), checksum, "tick {tick}");
        }
    }
}
