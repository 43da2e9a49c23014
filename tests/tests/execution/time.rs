//! The frame's clock, fixed steps and variable rates.

use ecs_core::ErrorKind;
use ecs_core::prelude::*;

use crate::execution::support::*;

fn show(time: Time) {
    log(format!("{}:{}+{}", time.tick(), time.elapsed(), time.delta()));
}

#[system]
fn each_frame(time: Time) {
    show(time);
}

#[system(group = FixedStep)]
fn each_tick(time: Time) {
    show(time);
}

/// A schedule that has run its first tick.
fn stepping(step: f32) -> (World, Schedule) {
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((EachTickSystem,)));
    schedule.set_step::<FixedStep>(step).set_max_delta(1.0);
    assert_eq!(frame(&mut schedule, &mut world, 0.5), format!("1:0+{step}"));
    (world, schedule)
}

#[test]
fn elapsed_starts_at_zero_and_grows_by_the_capped_delta() {
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((EachFrameSystem,)));
    assert_eq!(frame(&mut schedule, &mut world, 0.25), "1:0+0.25");
    assert_eq!(frame(&mut schedule, &mut world, 0.125), "2:0.125+0.125");
    frame(&mut schedule, &mut world, 10.0);
    assert_eq!(world.time().delta(), 1.0 / 3.0);
    assert_eq!(World::with_threads(1).time().tick(), 0, "each world has its own clock");
}

#[test]
fn bad_times_are_refused_before_anything_runs() {
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((EachFrameSystem,)));
    for delta in [f32::NAN, -0.5, f32::INFINITY] {
        assert_fails(
            schedule.update(&mut world, delta),
            ErrorKind::InvalidTime,
            &[&format!("cannot last {delta} s")],
        );
    }
    assert_eq!((take_log().as_str(), world.time().tick()), ("", 0));
    assert_panics(|| _ = schedule.set_max_delta(0.0), &["above zero"]);
    assert_panics(|| _ = schedule.set_step::<FixedStep>(f32::NAN), &["`FixedStep` cannot be NaN"]);
    assert_panics(|| _ = schedule.set_step::<Simulation>(1.0), &["`Simulation` runs every frame"]);
}

#[test]
fn fixed_step_has_its_own_clock_and_gives_the_frame_s_back() {
    let (mut world, mut schedule) = stepping(0.25);
    schedule.add(EachFrameSystem);
    assert_eq!(frame(&mut schedule, &mut world, 0.125), "2:0.125+0.125");
    assert_eq!(frame(&mut schedule, &mut world, 0.5), "2:0.25+0.25 3:0.5+0.25 3:0.625+0.5");
    assert_eq!(world.time().overstep(), 0.5);
}

#[test]
fn frames_as_long_as_the_default_step_tick_once_each() {
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((EachTickSystem,)));
    for _ in 0..1000 {
        assert_eq!(frame(&mut schedule, &mut world, 1.0 / 60.0).matches(':').count(), 1);
    }
}

#[test]
fn stall_costs_no_more_ticks_than_fit_the_longest_frame() {
    let (mut world, mut schedule) = stepping(0.5);
    assert_eq!(frame(&mut schedule, &mut world, 10.0), "2:0.5+0.5 3:1+0.5");
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "");
}

#[test]
fn new_step_counts_from_the_last_tick_and_a_backlog_is_caught_up_later() {
    let (mut world, mut schedule) = stepping(4.0);
    for _ in 0..2 {
        assert_eq!(frame(&mut schedule, &mut world, 1.0), "");
    }
    schedule.set_step::<FixedStep>(0.5);
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "2:0.5+0.5 3:1+0.5");
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "4:1.5+0.5 5:2+0.5");
}

#[test]
fn step_is_obeyed_or_refused() {
    for step in [0.0, -1.0, 0.00001, f32::INFINITY, f32::NAN] {
        assert_panics(
            || _ = Schedule::new().set_step::<FixedStep>(step),
            &["`FixedStep`", "at least 0.0001"],
        );
    }
    for (step, tick) in [(0.0001, "1:0+0.0001"), (99.0, "1:0+99")] {
        let mut schedule = schedule_of((EachTickSystem,));
        schedule.set_step::<FixedStep>(step);
        assert_eq!(frame(&mut schedule, &mut World::with_threads(1), 0.0), tick);
    }
}

#[test]
fn paused_time_is_not_made_up_for() {
    let (mut world, mut schedule) = stepping(0.25);
    schedule.set_enabled::<FixedStep>(false);
    assert_eq!(frame(&mut schedule, &mut world, 1.0), "");
    schedule.set_enabled::<FixedStep>(true);
    assert_eq!(frame(&mut schedule, &mut world, 0.125), "");
    assert_eq!(frame(&mut schedule, &mut world, 0.125), "2:0.25+0.25");
}

#[test]
fn pausing_and_resuming_earns_no_tick() {
    let (mut world, mut schedule) = stepping(1.0);
    let ticks = (0..32).map(|turn| {
        schedule.set_enabled::<Simulation>(turn % 2 == 0);
        frame(&mut schedule, &mut world, 0.125).matches(':').count()
    });
    assert_eq!(ticks.sum::<usize>(), 2, "it ran for 2 of the 4 seconds");
}

#[test]
fn variable_rate_runs_once_with_all_the_time_that_gathered() {
    #[system_group(variable_rate = 0.125)]
    struct Slow;
    #[system(group = Slow)]
    fn think(time: Time) {
        show(time);
    }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((ThinkSystem,)));
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "1:0+0");
    assert_eq!(frame(&mut schedule, &mut world, 0.0625), "");
    assert_eq!(frame(&mut schedule, &mut world, 0.25), "2:0.3125+0.3125");
}

#[test]
fn a_fixed_step_keeps_up_inside_a_slower_one_whose_ticks_are_longer_than_the_cap() {
    #[system_group(fixed_step = Self::STEP)]
    struct Slow;
    impl Slow {
        const STEP: f32 = 1.0;
    }
    #[system_group(group = Slow, fixed_step = 0.125)]
    struct Fast;
    loggers!(count(group = Fast););
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((CountSystem,)));
    let ticks = (0..=40).map(|_| frame(&mut schedule, &mut world, 0.25).matches("count").count());
    assert_eq!(ticks.sum::<usize>(), 1 + 80);
}
