//! The sync test, and the search between two peers.

use std::collections::HashSet;
use std::sync::mpsc;

use ecs_core::{Desync, Isa, Workers};

use crate::common::*;

fn found(schedule: &mut Schedule, world: &mut World) -> Error {
    let error = schedule
        .sync_test(world, 20, |schedule, world, _| schedule.tick::<FixedStep>(world))
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Desync, "{error}");
    error
}

#[system(single, group = FixedStep)]
fn age(count: &mut Count) {
    count.0 += 1;
}

#[test]
fn it_finds_a_field_that_snapshots_leave_out() {
    #[derive(Default)]
    struct Waves(u32);
    #[system(group = FixedStep)]
    impl Waves {
        fn update(&mut self, time: Time, mut commands: Commands) {
            self.0 += u32::from(time.tick() == 3);
            if self.0 == 1 {
                commands.spawn(Count(0));
            }
        }
    }
    let (mut world, mut schedule) = driven((AgeSystem, Waves::default()));
    let error = found(schedule.leave_out::<Waves>(), &mut world);
    let text = "desync in tick 3, system `Waves`: Entity(0v1) is [Count] in one run and no such entity in the other";
    assert_eq!(
        (error.to_string(), error.desync().unwrap().system()),
        (text.to_owned(), Some("Waves"))
    );
}

#[test]
fn it_finds_the_order_of_a_hash_set_through_a_save() {
    #[derive(Resource, Clone, Serialize, Deserialize)]
    #[resource(save = "desyncs.waiting")]
    struct Waiting(HashSet<u32>, Vec<u32>);
    #[system(group = FixedStep)]
    fn line_up(mut waiting: ResMut<Waiting>) {
        waiting.1 = waiting.0.iter().copied().collect();
    }
    let (mut world, mut schedule) = driven((AgeSystem, LineUpSystem));
    world.insert_resource(Waiting((0..99).collect(), Vec::new()));
    assert_mentions(
        &found(&mut schedule, &mut world).to_string(),
        &[
            "after a save and a resume: desync in tick 8, system `line_up`: the resource `Waiting.1[",
        ],
    );
}

#[test]
fn it_finds_a_result_that_follows_the_number_of_threads() {
    #[derive(StateHash, Clone, Copy)]
    enum Pace {
        Alone,
        Shared,
    }
    #[derive(Component, Clone)]
    struct Plan {
        legs: Vec<(Vec3, Pace)>,
    }
    #[system(group = FixedStep)]
    fn plan(mut plan: Single<&mut Plan>, workers: Workers) {
        plan.legs[40].1 = if workers.threads() == 1 { Pace::Alone } else { Pace::Shared };
    }
    let (mut world, mut schedule) = driven((AgeSystem, PlanSystem));
    let [_, planner] =
        [world.spawn(Count(0)), world.spawn(Plan { legs: vec![(Vec3::X, Pace::Alone); 50] })];
    let error = found(&mut schedule, &mut world);
    let it = error.desync().unwrap();
    assert_eq!(
        (it.tick(), it.system(), it.entity(), it.component()),
        (1, Some("plan"), Some(planner), Some("Plan"))
    );
    assert_eq!((it.field(), it.values()), (Some("legs[40][1]"), Some(["Alone", "Shared"])));
}

/// `f32::max` may give either of two zeros, and which one it gives follows the instruction set.
#[test]
fn it_finds_a_zero_whose_sign_follows_the_instruction_set() {
    #[system(single, group = FixedStep)]
    fn clamp(at: &mut LocalTransform) {
        at.position.y = if Isa::current().unwrap() == Isa::Baseline { -0.0 } else { 0.0 };
    }
    let (mut world, mut schedule) = driven((ClampSystem,));
    world.spawn(LocalTransform::IDENTITY);
    let mut first = None;
    let result = schedule.sync_test(&mut world, 1, |schedule, world, _| {
        first.get_or_insert_with(|| Isa::current().unwrap());
        schedule.tick::<FixedStep>(world)
    });
    let text = "desync in tick 1, system `clamp`: `LocalTransform.position[1]` of Entity(0v1) is 0.0 in one run and -0.0 in the other";
    assert_eq!(
        result.err().map(|it| it.to_string()),
        (first != Some(Isa::Baseline)).then(|| text.to_owned())
    );
}

#[test]
fn it_runs_on_frames_and_notes_a_save_that_is_refused() {
    #[derive(Component, Clone)]
    struct Unmarked;
    let (mut world, mut schedule) = (World::with_threads(2), Schedule::new());
    world.spawn((Count(0), Unmarked));
    let report = schedule
        .add(AgeSystem)
        .sync_test(&mut world, 9, |schedule, world, _| schedule.update(world, 0.02))
        .unwrap();
    assert_eq!((report.rollbacks, report.saves, counts(&mut world)), (9, 0, vec![10]));
    assert_mentions(&report.save_refusal.unwrap().to_string(), &["`Unmarked`"]);
}

#[derive(Resource)]
#[resource(no_snapshot)]
struct Fault(Option<Entity>);

#[system(group = FixedStep)]
fn wound(mut counts: Lookup<&mut Count>, fault: Res<Fault>, time: Time) {
    fault
        .0
        .filter(|_| time.tick() == 4)
        .into_iter()
        .for_each(|unit| counts.get_mut(unit).unwrap().0 += 100);
}

/// What each peer finds, and the bytes that it sends.
fn search(entities: u32, faulty: Option<usize>) -> [(Option<Desync>, usize); 2] {
    let ((to_first, at_first), (to_second, at_second)) =
        (mpsc::channel::<Vec<u8>>(), mpsc::channel());
    let peers =
        [(None, to_second, at_first), (faulty, to_first, at_second)].map(|(faulty, to, from)| {
            std::thread::spawn(move || {
                let (mut world, mut schedule) = driven((AgeSystem, WoundSystem));
                let units = world.spawn_batch((0..entities).map(Count));
                world.insert_resource(Fault(faulty.map(|it| units[it])));
                let start = schedule.snapshot(&mut world).unwrap();
                (0..9).for_each(|_| tick(&mut schedule, &mut world));
                let (checksum, mut sent) = (world.checksum(), 0);
                let exchange = |ours: &[u8]| {
                    sent += ours.len();
                    to.send(ours.to_vec()).unwrap();
                    from.recv().map_err(Error::other)
                };
                let found = schedule.find_desync(
                    &mut world,
                    &start,
                    8,
                    |schedule, world, _| schedule.tick::<FixedStep>(world),
                    exchange,
                );
                assert_eq!(world.checksum(), checksum);
                (found.unwrap(), sent)
            })
        });
    peers.map(|peer| peer.join().unwrap())
}

#[test]
fn two_peers_find_their_first_difference_in_a_few_kilobytes() {
    let (entities, faulty) = (scaled(50_000, 500), scaled(31_415, 314));
    for ((found, sent), [ours, theirs]) in
        search(entities as u32, Some(faulty)).into_iter().zip([[4, 104], [104, 4]])
    {
        let (ours, theirs) = (faulty + ours, faulty + theirs);
        let text = format!(
            "desync in tick 4, system `wound`: `Count.0` of Entity({faulty}v1) is {ours} in one run and {theirs} in the other"
        );
        assert_eq!(found.unwrap().to_string(), text);
        assert!(sent < 4000, "{sent} bytes");
    }
    assert!(search(10, None).iter().all(|(found, _)| found.is_none()));
}

#[test]
fn a_stray_message_ends_the_search_and_leaves_the_world() {
    let (mut world, mut schedule) = driven((AgeSystem,));
    world.spawn(Count(0));
    let start = schedule.snapshot(&mut world).unwrap();
    let found = schedule.find_desync(
        &mut world,
        &start,
        3,
        |schedule, world, _| schedule.tick::<FixedStep>(world),
        |_| Ok(vec![9; 8]),
    );
    assert_fails(found, ErrorKind::InvalidDigest, &["the other peer's message"]);
    assert_eq!(counts(&mut world), [0]);
}

#[test]
fn it_names_the_system_whose_command_differs() {
    #[system(group = FixedStep)]
    fn reward(unit: Single<Entity, With<Count>>, workers: Workers, mut commands: Commands) {
        commands.insert(*unit, Count(workers.threads() as u32));
    }
    let (mut world, mut schedule) = driven((RewardSystem, AgeSystem));
    world.spawn(Count(0));
    let text = "desync in tick 1, by the commands of `reward` at `FixedStep`: `Count.0` of Entity(0v1) is 1 in one run and 3 in the other";
    assert_eq!(found(&mut schedule, &mut world).to_string(), text);
}

#[test]
fn a_sound_game_passes_with_frames_and_with_ticks_that_nothing_has_announced() {
    for by_tick in [false, true] {
        let (mut world, mut schedule) = (World::with_threads(1), Schedule::new());
        world.spawn(Count(0));
        let report =
            schedule.add(AgeSystem).sync_test(&mut world, 20, |schedule, world, _| match by_tick {
                true => schedule.tick::<FixedStep>(world).map(drop),
                false => schedule.update(world, 1.0 / 60.0),
            });
        assert_eq!(report.map(|it| (it.rollbacks, it.saves)).unwrap(), (20, 3));
    }
}
