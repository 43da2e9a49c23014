//! Ordering, moving and holding back systems from outside.

use ecs_core::ErrorKind;
use ecs_core::prelude::*;

use super::support::{A, assert_fails, assert_mentions, frame, log, loggers, schedule_of};
use super::{FRAME, worlds};

#[system_group]
struct Late;

loggers! {
    steer();
    collide();
    aim(after = SteerSystem);
}

#[test]
fn systems_are_ordered_whether_they_are_added_before_or_after() {
    let mut schedule = Schedule::new();
    schedule.configure::<CollideSystem>().before::<SteerSystem>();
    schedule.add_all((SteerSystem, CollideSystem, AimSystem));
    let mut world = World::new();
    assert_eq!(frame(&mut schedule, &mut world, FRAME), "collide steer aim");
    schedule.configure::<AimSystem>().run_if(|world| !world.is_empty());
    assert_eq!(frame(&mut schedule, &mut world, FRAME), "collide steer");
    assert_mentions(
        &schedule.explain(),
        &["aim: did not run, as `run_if(the closure at ", "configure.rs"],
    );
}

#[test]
fn a_moved_system_has_the_clock_and_the_playback_of_its_new_group() {
    #[system]
    fn grow(all: Query<&A>, time: Time, mut commands: Commands) {
        log(format_args!("{}@{}", all.count(), time.delta()));
        commands.spawn(A(0));
    }
    for mut world in worlds() {
        let mut schedule = schedule_of((GrowSystem,));
        schedule.set_step::<FixedStep>(0.125).configure::<GrowSystem>().in_group::<FixedStep>();
        let logs = [0.25, 0.25].map(|delta| frame(&mut schedule, &mut world, delta));
        assert_eq!(logs, ["0@0.125", "1@0.125 2@0.125"]);
    }
}

#[test]
fn the_new_group_is_added_and_can_be_ordered_itself() {
    let mut schedule = schedule_of((SteerSystem, CollideSystem));
    schedule.configure::<CollideSystem>().in_group::<Late>();
    schedule.configure::<SteerSystem>().after::<Late>();
    assert_eq!(frame(&mut schedule, &mut World::new(), FRAME), "collide steer");
}

#[test]
fn a_cycle_names_the_line_of_the_call() {
    let mut schedule = schedule_of((SteerSystem, AimSystem));
    schedule.configure::<AimSystem>().before::<SteerSystem>();
    let place = format!("`aim` has `before = SteerSystem` ({}:{}", file!(), line!() - 1);
    assert_fails(schedule.update(&mut World::new(), FRAME), ErrorKind::InvalidSchedule, &[&place]);
}

#[test]
fn what_cannot_be_done_is_an_error_of_the_next_update_and_changes_nothing() {
    let (mut world, mut schedule) = (World::new(), schedule_of((SteerSystem,)));
    frame(&mut schedule, &mut world, FRAME);
    schedule.configure::<SteerSystem>().in_group::<FixedStep>();
    schedule.configure::<Simulation>().in_group::<Late>();
    schedule.configure::<EndSimulation>().run_if(|_| false);
    let parts =
        ["`steer`: it has met its world", "`Simulation`: it is a standard", "a playback point"];
    assert_fails(schedule.update(&mut world, FRAME), ErrorKind::InvalidSchedule, &parts);
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "steer");
}

#[test]
fn an_absent_member_gives_a_warning() {
    let mut schedule = Schedule::new();
    schedule.configure::<SteerSystem>().after::<AimSystem>();
    assert_eq!(
        schedule.warnings(),
        ["`steer` is configured, which has no effect: it is not in the schedule"]
    );
}

#[test]
fn a_snapshot_from_before_is_refused() {
    let (mut world, mut schedule) = (World::new(), schedule_of((SteerSystem, CollideSystem)));
    let snapshot = schedule.snapshot(&mut world).unwrap();
    schedule.configure::<CollideSystem>().before::<SteerSystem>();
    assert_fails(
        schedule.restore(&mut world, &snapshot),
        ErrorKind::InvalidSnapshot,
        &["configured"],
    );
}
