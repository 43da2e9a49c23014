//! Pauses, and frames that are run one system at a time.

use ecs_core::{MemberKind, Timeline};
use ecs_tests::assert_panics;

use crate::common::*;
use crate::{game, player};

#[system(parallel, group = FixedStep)]
fn double(count: &mut Count) {
    count.0 *= 2;
}

#[system]
fn breed(mut commands: Commands) {
    commands.spawn(Count(1));
}

#[system(require = Prefab)]
fn idle() {}

#[test]
fn each_step_runs_one_system_or_playback_and_says_what_comes_next() {
    let (mut world, mut schedule, mut timeline) =
        (World::with_threads(8), Schedule::new(), Timeline::new());
    schedule.add_all((DoubleSystem, BreedSystem, IdleSystem)).set_step::<FixedStep>(0.01);
    timeline.update(&mut schedule, &mut world, 0.025).unwrap();
    let mut seen = Vec::new();
    loop {
        let step = timeline.step_system(&mut schedule, &mut world).unwrap();
        let ran = step.ran.unwrap();
        assert_eq!((step.tick, step.was_skipped), (2, ran.name == "idle"));
        assert_eq!(ran.kind == MemberKind::PlaybackPoint, ran.name == "EndSimulation");
        seen.push((ran.name, ran.group_tick, counts(&mut world), step.next.map(|it| it.name)));
        if step.next.is_none() {
            break;
        }
    }
    let expected = [
        ("double", Some(2), vec![2], Some("double")),
        ("double", Some(3), vec![4], Some("breed")),
        ("breed", None, vec![4], Some("idle")),
        ("idle", None, vec![4], Some("EndSimulation")),
        ("EndSimulation", None, vec![4, 1], None),
    ];
    assert_eq!(seen, expected);
    assert!(timeline.is_paused() && !timeline.update(&mut schedule, &mut world, 0.025).unwrap());
}

#[test]
fn a_game_with_pauses_and_steps_is_the_same_as_one_without() {
    for (seed, is_driven) in (0..scaled(4, 2)).zip([true, false].into_iter().cycle()) {
        let [(mut plain, mut plains), (mut world, mut schedule)] =
            [1, if seed < 2 { 8 } else { 1 }].map(|threads| {
                let (mut world, mut schedule) = (World::with_threads(threads), game::rules());
                player::sit_down(&mut schedule, &mut world, seed);
                game::start(&mut world);
                if is_driven {
                    schedule.drive::<FixedStep>();
                }
                (world, schedule)
            });
        let (mut timeline, mut random) = (Timeline::new(), fastrand::Rng::with_seed(seed));
        for nth in 0..40 {
            [&mut plain, &mut world]
                .into_iter()
                .for_each(|world| game::give_orders(world, seed, nth));
            let delta = random.f32() / 20.0 + 0.001;
            if is_driven {
                tick(&mut plains, &mut plain)
            } else {
                plains.update(&mut plain, delta).unwrap()
            }

            timeline.pause();
            for _ in 0..random.usize(1..4) {
                assert_eq!(
                    timeline.update(&mut schedule, &mut world, delta).unwrap(),
                    world.time().tick() > 0 && is_driven
                );
                assert!(
                    !(is_driven && timeline.tick::<FixedStep>(&mut schedule, &mut world).unwrap())
                );
            }
            let has_ended = (0..random.usize(..40))
                .any(|_| timeline.step_system(&mut schedule, &mut world).unwrap().next.is_none());
            match timeline.is_within_frame() {
                true if random.bool() => timeline.resume(&mut schedule, &mut world).unwrap(),
                _ if has_ended => {}
                _ => timeline.step_frame(&mut schedule, &mut world).unwrap(),
            }
            assert_eq!(world.checksum(), plain.checksum(), "seed {seed}, frame {nth}");
        }
    }
}

fn within_a_tick() -> (World, Schedule, Timeline) {
    let (mut world, mut schedule, mut timeline) =
        (World::with_threads(1), Schedule::new(), Timeline::new());
    #[system(single, group = FixedStep, after = DoubleSystem)]
    fn raise(count: &mut Count) {
        count.0 += 1;
        assert!(count.0 < 100, "it is too high");
    }
    schedule.simulate::<FixedStep>().add_all((DoubleSystem, RaiseSystem));
    world.spawn(Count(1));
    world.spawn_local(Count(50));
    timeline.record(&mut schedule, &mut world, Default::default()).unwrap();
    assert_eq!(
        timeline.step_system(&mut schedule, &mut world).unwrap().next.unwrap().name,
        "raise"
    );
    (world, schedule, timeline)
}

#[test]
fn within_a_frame_the_world_can_be_read_but_not_edited_or_wound_back() {
    let (mut world, mut schedule, mut timeline) = within_a_tick();
    assert_eq!(counts(&mut world), [2, 50]);
    let errors = [
        timeline.edit(&mut schedule, &mut world, "test", |_, world| world.despawn(Entity::NULL)),
        timeline.seek(&mut schedule, &mut world, 0),
        schedule.snapshot(&mut world).map(drop),
        schedule.save(&mut world).map(drop),
    ];
    errors.into_iter().for_each(|it| assert_fails(it, ErrorKind::WithinFrame, &["`step_frame`"]));
    timeline.step_frame(&mut schedule, &mut world).unwrap();
    assert_eq!((counts(&mut world), world.time().tick()), (vec![3, 50], 1));
    timeline.seek(&mut schedule, &mut world, 0).unwrap();
    assert_eq!(counts(&mut world), [1, 50]);
}

#[test]
fn an_open_frame_is_finished_by_the_next_update_and_a_new_system_joins_after_it() {
    let (mut world, mut schedule, _) = within_a_tick();
    schedule.add(BreedSystem).update(&mut world, 0.001).unwrap();
    assert_eq!((counts(&mut world), world.time().tick()), (vec![3, 1, 50], 2));
}

#[test]
fn a_write_between_two_steps_is_recorded_all_the_same() {
    let (mut world, mut schedule, mut timeline) = within_a_tick();
    world.spawn(Count(7));
    (0..2).for_each(|_| timeline.step_frame(&mut schedule, &mut world).unwrap());
    [0, 1].into_iter().for_each(|tick| timeline.seek(&mut schedule, &mut world, tick).unwrap());
    assert_eq!(counts(&mut world), [3, 8, 50]);
}

#[test]
fn after_a_panic_in_a_step_the_game_can_be_wound_back() {
    let (mut world, mut schedule, mut timeline) = within_a_tick();
    world.spawn(Count(99));
    assert_panics(|| _ = timeline.step_system(&mut schedule, &mut world), &["too high"]);
    assert!(!timeline.is_within_frame());
    timeline.seek(&mut schedule, &mut world, 0).unwrap();
    assert_eq!(counts(&mut world), [1, 50]);
}
