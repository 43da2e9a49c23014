//! The record, where a program does the less usual things around its frames.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ecs_core::{By, RecordOptions};

use crate::common::*;
use crate::travel::{Game, every};

impl Game {
    fn update(&mut self) -> Result<bool, Error> {
        self.timeline.update(&mut self.schedule, &mut self.world, 0.02)
    }

    fn last_writer(&mut self, unit: Entity) -> Option<(u64, By)> {
        let Self { world, schedule, timeline } = self;
        let write = timeline.last_writer::<Count, _>(schedule, world, unit, |count| count.0);
        write.unwrap().map(|write| (write.tick, write.by))
    }

    /// Records ten frames with `between` before each, and checks each tick in a replay.
    fn assert_replays(&mut self, mut between: impl FnMut(&mut Self, u64)) {
        self.record(every(100)).unwrap();
        let checksums = Vec::from_iter((1..=10).map(|tick| {
            between(self, tick);
            self.run(1);
            (tick, self.world.checksum())
        }));
        for &(tick, checksum) in checksums.iter().rev().chain(&checksums) {
            self.seek(tick).unwrap();
            assert_eq!(self.world.checksum(), checksum, "tick {tick}");
        }
    }
}

#[derive(Clone)]
struct Gift(u32);

#[system(single)]
fn age(count: &mut Count) {
    count.0 += 1;
}

#[system(single)]
fn receive(count: &mut Count, gifts: Events<Gift>) {
    count.0 += gifts.iter().map(|gift| gift.0).sum::<u32>();
}

#[system(single, group = FixedStep)]
fn receive_slowly(count: &mut Count, gifts: Events<Gift>) {
    count.0 += 1 + gifts.iter().map(|gift| gift.0).sum::<u32>();
}

#[system]
fn give(mut gifts: Emit<Gift>) {
    gifts.send(Gift(1));
}

#[system]
fn breed(mut commands: Commands) {
    commands.spawn(Count(0));
}

#[test]
fn a_search_keeps_what_is_local_on_an_entity_that_is_younger_than_the_snapshot() {
    let mut game = Game::new((BreedSystem,));
    game.record(every(100)).unwrap();
    game.run(1);
    let unit = game.world.entities().next().unwrap();
    game.run(3);
    game.world.insert(unit, Selected(7)).unwrap();
    let ring = game.world.spawn_local(Parent(unit));
    game.last_writer(unit).unwrap();
    assert_eq!((game.world.get(unit), game.world.contains(ring)), (Some(&Selected(7)), true));
}

#[test]
fn a_search_leaves_no_local_entities_behind() {
    #[system(group = Presentation)]
    fn sparkle(mut commands: Commands) {
        commands.spawn_local(Selected(0));
    }
    let mut game = Game::new((AgeSystem, SparkleSystem));
    let unit = game.world.spawn(Count(0));
    game.record(every(100)).unwrap();
    game.run(10);
    let sparks = |game: &mut Game| game.world.query::<&Selected, ()>().iter().count();
    let before = sparks(&mut game);
    game.last_writer(unit).unwrap();
    assert_eq!(sparks(&mut game), before);
}

#[test]
fn a_seek_to_the_last_tick_leads_back_to_the_game_after_a_divergence_at_that_tick() {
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
    let options = RecordOptions { check_every: Some(50), ..RecordOptions::default() };
    game.record(options).unwrap();
    game.run(10);
    game.seek(5).unwrap();
    game.run(4);
    assert_eq!(game.update().unwrap_err().divergence().unwrap().tick, 10);
    game.seek(10).unwrap();
    assert_eq!(counts(&mut game.world), [0]);
}

#[test]
fn an_edit_that_loads_an_earlier_game_leaves_a_record_that_can_be_used() {
    let mut game = Game::new((AgeSystem,));
    game.world.spawn(Count(0));
    game.run(2);
    let quick_save = game.schedule.snapshot(&mut game.world).unwrap();
    game.run(8);
    game.record(every(4)).unwrap();
    game.run(10);
    let Game { world, schedule, timeline } = &mut game;
    let load =
        move |schedule: &mut Schedule, world: &mut World| schedule.restore(world, &quick_save);
    timeline.edit(schedule, world, "quick load", load).unwrap();
    game.run(3);
    let history = game.timeline.history().unwrap();
    assert!(history.first <= history.last, "{history:?}");
    game.seek(4).unwrap();
    assert_eq!(counts(&mut game.world), [4]);
}

#[test]
fn a_last_tick_that_the_program_sets_is_replayed_as_it_was() {
    let mut game = Game::new((ReceiveSlowlySystem,));
    game.world.spawn(Count(0));
    game.assert_replays(|game, tick| match tick {
        2 => _ = game.schedule.set_last_tick::<FixedStep>(Some(3)),
        8 => _ = game.schedule.set_last_tick::<FixedStep>(None),
        _ => {}
    });
}

#[test]
fn an_enabled_bit_that_the_program_flips_is_recorded() {
    #[derive(Component, Clone)]
    #[component(enableable)]
    struct Awake;
    let mut game = Game::new((AgeSystem,));
    let unit = game.world.spawn((Count(0), Awake));
    game.assert_replays(|game, tick| {
        game.world.set_enabled::<Awake>(unit, tick.is_multiple_of(3)).unwrap()
    });
}

#[test]
fn a_system_that_the_program_runs_between_frames_is_recorded() {
    let mut game = Game::new((ReceiveSystem, ReceiveSlowlySystem));
    game.schedule.set_step::<FixedStep>(0.07);
    game.world.spawn(Count(0));
    game.assert_replays(|game, tick| match tick {
        2 => game.world.run_system(GiveSystem).unwrap(),
        4 => game.world.run_system(BreedSystem).unwrap(),
        6 => game.world.run_system(AgeSystem).unwrap(),
        8 => game.world.clear(),
        _ => game.timeline.send(Gift(5)),
    });
}

#[system]
fn watch(gifts: Events<Gift>, counts: Query<&Count, Added<Count>>, _commands: Commands) {
    _ = (gifts.len(), counts);
}

#[test]
fn a_follower_that_only_reads_causes_no_divergence_and_no_snapshots() {
    let (mut game, mut view) =
        (Game::new((GiveSystem, ReceiveSystem, BreedSystem)), Schedule::new());
    view.add(WatchSystem);
    game.assert_replays(|game, _| view.follow(&mut game.world).unwrap());
    let bytes = game.timeline.history().unwrap().bytes;
    assert!(bytes < 300_000, "{bytes}");
}

#[test]
fn a_follower_between_two_steps_changes_nothing() {
    let [mut whole, mut stepped] =
        [(); 2].map(|()| Game::new((GiveSystem, ReceiveSystem, BreedSystem, ReceiveSlowlySystem)));
    let mut view = Schedule::new();
    view.add(WatchSystem);
    stepped.record(every(100)).unwrap();
    whole.run(1);
    stepped.run(1);
    for _ in 0..5 {
        whole.run(1);
        let Game { world, schedule, timeline } = &mut stepped;
        while timeline.step_system(schedule, world).unwrap().next.is_some() {
            view.follow(world).unwrap();
        }
        assert_eq!(world.checksum(), whole.world.checksum());
    }
    stepped.seek(3).unwrap();
    stepped.run(3);
    assert_eq!(stepped.world.checksum(), whole.world.checksum());
}

#[test]
fn a_tick_after_the_last_frame_is_not_run_twice_when_the_replay_meets_the_present() {
    let play = |game: &mut Game| {
        game.update().unwrap();
        game.timeline.tick::<FixedStep>(&mut game.schedule, &mut game.world).unwrap();
    };
    let mut game = Game::new((ReceiveSlowlySystem,));
    game.schedule.drive::<FixedStep>();
    game.world.spawn(Count(0));
    game.record(every(100)).unwrap();
    (0..5).for_each(|_| play(&mut game));
    game.seek(3).unwrap();
    game.run(0);
    (0..2).for_each(|_| play(&mut game));
    assert_eq!((game.world.time().tick(), counts(&mut game.world)), (5, vec![5]));
}

#[test]
fn an_edit_in_the_past_keeps_its_name_after_a_change_by_the_program() {
    let mut game = Game::new((ReceiveSystem,));
    let unit = game.world.spawn(Count(0));
    game.record(every(100)).unwrap();
    game.run(10);
    game.seek(5).unwrap();
    game.world.send(Gift(100));
    let Game { world, schedule, timeline } = &mut game;
    timeline.edit(schedule, world, "remote", move |_, world| world.set(unit, Count(1))).unwrap();
    assert_eq!(game.last_writer(unit), Some((5, By::Edit("remote"))));
}

#[test]
fn edits_and_searches_in_a_pause_stay_within_the_budget() {
    let mut game = Game::new((AgeSystem,));
    let unit = game.world.spawn(Count(0));
    let options = RecordOptions { budget: 500_000, ..RecordOptions::default() };
    game.record(options).unwrap();
    game.run(3);
    game.timeline.pause();
    for nth in 0..50 {
        let Game { world, schedule, timeline } = &mut game;
        timeline
            .edit(schedule, world, "slider", move |_, world| world.set(unit, Count(nth)))
            .unwrap();
        game.last_writer(unit).unwrap();
    }
    let bytes = game.timeline.history().unwrap().bytes;
    assert!(bytes <= 2 * options.budget, "{bytes}");
}

#[test]
fn the_first_tick_is_as_it_was_after_its_frame_when_older_ones_have_gone() {
    let mut game = Game::new((AgeSystem,));
    let unit = game.world.spawn(Count(0));
    let options = RecordOptions { budget: 500_000, ..RecordOptions::default() };
    game.record(options).unwrap();
    for _ in 0..30 {
        game.world.set(unit, Count(100)).unwrap();
        game.run(1);
    }
    let first = game.timeline.history().unwrap().first;
    game.seek(first).unwrap();
    assert_eq!(counts(&mut game.world), [101]);
}

#[test]
fn a_closure_that_waits_for_the_next_frame_does_not_cost_the_record() {
    #[system(group = Presentation)]
    fn tidy(time: Time, mut commands: Commands) {
        if time.tick() == 5 {
            commands.run(|_: &mut World| {});
        }
    }
    let mut game = Game::new((ReceiveSystem, TidySystem));
    game.world.spawn(Count(0));
    game.record(every(100)).unwrap();
    game.run(5);
    [2, 5].into_iter().for_each(|tick| game.seek(tick).unwrap());
    game.world.send(Gift(1));
    game.run(2);
    game.seek(2).unwrap();
    assert_eq!(counts(&mut game.world), [0]);
}

#[test]
fn a_schedule_that_is_dropped_within_a_frame_leaves_a_usable_world() {
    let mut game = Game::new((AgeSystem, BreedSystem, GiveSystem));
    game.world.spawn(Count(0));
    game.timeline.step_system(&mut game.schedule, &mut game.world).unwrap();
    game.schedule = Schedule::new();
    game.record(every(4)).unwrap();
    game.run(3);
    game.seek(2).unwrap();
    assert_eq!((game.world.time().tick(), counts(&mut game.world)), (2, vec![1]));
}

#[test]
fn the_commands_of_an_on_enter_system_are_named_as_its_own() {
    #[derive(States, Clone, Debug, PartialEq)]
    struct Round(u32);
    #[system(single, on_enter = Round(2), filter = With<Count>)]
    fn refill(unit: Entity, mut commands: Commands) {
        commands.insert(unit, Count(9));
    }
    let mut game = Game::new((RefillSystem,));
    let unit = game.world.set_state(Round(1)).spawn(Count(0));
    game.record(every(4)).unwrap();
    game.run(5);
    game.world.set_state(Round(2));
    game.run(9);
    let (tick, by) = game.last_writer(unit).unwrap();
    assert!(
        matches!((tick, &by), (6, By::Commands { system: Some("refill"), .. })),
        "{tick} {by:?}"
    );
}

#[test]
fn tasks_are_replayed() {
    #[derive(Component, Clone)]
    struct Searching(Task<u32>);
    #[system(single, filter = Added<Count>)]
    fn start(unit: Entity, tasks: Tasks, mut commands: Commands) {
        commands.insert(unit, Searching(tasks.spawn(3, |_| 7)));
    }
    #[system(single)]
    fn end(unit: Entity, searching: &Searching, tasks: Tasks, mut commands: Commands) {
        if tasks.poll(&searching.0).is_some() {
            commands.remove::<Searching>(unit);
        }
    }
    let mut game = Game::new((BreedSystem, StartSystem, EndSystem));
    game.assert_replays(|game, tick| {
        if tick == 5 {
            game.world.spawn(());
        }
    });
}

#[test]
fn an_array_that_the_program_fills_between_frames_is_recorded() {
    #[system(parallel)]
    fn survey(count: &Count, mut out: Fill<u32>) {
        *out = count.0 + 1;
    }
    #[system(single)]
    fn tally(count: &mut Count, surveyed: Array<u32>) {
        count.0 += surveyed.iter().sum::<u32>();
    }
    let mut game = Game::new((TallySystem,));
    game.world.spawn(Count(0));
    game.world.run_system(SurveySystem).unwrap();
    game.assert_replays(|game, tick| {
        if tick == 4 {
            game.world.run_system(SurveySystem).unwrap();
        }
    });
}
