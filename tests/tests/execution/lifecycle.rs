//! When a system is created, started, updated, stopped and destroyed.

use ecs_core::ErrorKind;
use ecs_core::prelude::*;

use crate::execution::support::*;

#[system_group]
struct Outer;

#[system_group(group = Outer)]
struct Inner;

struct Life;

#[system(group = Inner, require = A)]
impl Life {
    fn on_create(&mut self) {
        log("create");
    }
    fn on_start(&mut self) {
        log("start");
    }
    fn update(&mut self) {
        log("update");
    }
    fn on_stop(&mut self) {
        log("stop");
    }
    fn on_destroy(&mut self) {
        log("destroy");
    }
}

#[test]
fn start_and_stop_surround_each_run_of_activity() {
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((Life,)));
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "create");
    let entity = world.spawn(A(0));
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "start update");
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "update");
    world.despawn(entity).unwrap();
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "stop");
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "");
    world.spawn(A(0));
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "start update");
    schedule.destroy(&mut world).unwrap();
    assert_eq!(take_log(), "stop destroy");
}

#[test]
fn pausing_a_group_stops_nested_members_and_leaves_their_flags() {
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((Life,)));
    world.spawn(A(0));
    frame(&mut schedule, &mut world, 0.0);
    schedule.set_enabled::<Outer>(false);
    assert_eq!(take_log(), "", "the flag calls nothing by itself");
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "stop");
    assert!(schedule.is_enabled::<Life>() && schedule.is_enabled::<Inner>());
    schedule.set_enabled::<Outer>(true);
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "start update");
}

#[test]
fn systems_join_and_leave_between_frames() {
    loggers! { stays(); }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((StaysSystem,)));
    world.spawn(A(0));
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "stays");
    schedule.add(Life);
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "create stays start update");
    schedule.remove::<Life>(&mut world).unwrap();
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "stop destroy stays");
    assert_fails(schedule.remove::<Life>(&mut world), ErrorKind::InvalidSchedule, &["`Life`"]);
    assert_panics(|| _ = schedule.set_enabled::<Life>(true), &["`Life` is not in the schedule"]);
}

#[test]
fn creation_follows_its_constraints_and_destruction_reverses_it() {
    struct Early;
    #[system(create_before = Life)]
    impl Early {
        fn on_create(&mut self) {
            log("early");
        }
        fn update(&mut self) {}
        fn on_destroy(&mut self) {
            log("late");
        }
    }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((Life, Early)));
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "early create");
    schedule.destroy(&mut world).unwrap();
    assert_eq!(take_log(), "destroy late");
}

#[test]
fn requirements_decide_which_systems_run() {
    #[system_group(require = B)]
    struct NeedsB;
    loggers! {
        both(require = (A, B));
        any(require_any = (A, B));
        only_a(require = Query<&A, Without<B>>);
        grouped(group = NeedsB);
    }
    #[system]
    fn always(query: Query<&A>) {
        log(query.count());
    }
    #[system(require_queries)]
    fn own(_a: Query<&A>, _lit: Query<&Lit>) {
        log("own");
    }
    #[system(require_queries, require = B)]
    fn explicit(_lit: Query<&Lit>) {
        log("explicit");
    }
    let mut world = World::with_threads(1);
    let mut schedule = schedule_of((AlwaysSystem, BothSystem, AnySystem, OnlyASystem));
    schedule.add_all((GroupedSystem, OwnSystem, ExplicitSystem));
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "0");
    let entity = world.spawn(A(0));
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "1 any only_a own");
    world.insert(entity, B(0)).unwrap();
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "1 both any grouped own explicit");
}

#[test]
fn requirements_ignore_enabled_bits_and_change_filters() {
    loggers! { lit(require = Lit); changed(require = Query<&A, Changed<A>>); }
    let (mut world, mut schedule) =
        (World::with_threads(1), schedule_of((LitSystem, ChangedSystem)));
    let entity = world.spawn((A(0), Lit));
    world.set_enabled::<Lit>(entity, false).unwrap();
    for _ in 0..2 {
        assert_eq!(frame(&mut schedule, &mut world, 0.0), "lit changed");
    }
}

#[test]
fn system_that_switches_itself_off_finishes_its_update() {
    #[system]
    fn one_shot(state: SystemState, mut runs: Local<u32>) {
        state.set_enabled(false);
        *runs += 1;
        log(*runs);
    }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((OneShotSystem,)));
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "1");
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "");
    schedule.set_enabled::<OneShotSystem>(true);
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "2");
}

#[test]
fn failing_system_is_named_and_the_frame_goes_on() {
    #[system]
    fn load() -> Result<(), &'static str> {
        Err("no disk")
    }
    loggers! { next(); }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((LoadSystem, NextSystem)));
    for _ in 0..2 {
        assert_fails(
            schedule.update(&mut world, 0.0),
            ErrorKind::Failed,
            &["system `load`: no disk"],
        );
        assert_eq!(take_log(), "next");
    }
}

#[test]
fn panicking_system_loses_its_commands_and_the_schedule_stays_usable() {
    #[system(group = FixedStep)]
    fn fragile(mut commands: Commands, mut runs: Local<usize>) {
        *runs += 1;
        commands.spawn(A(*runs));
        assert!(*runs > 1, "first run");
    }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((FragileSystem,)));
    schedule.set_step::<FixedStep>(0.25);
    assert_panics(|| schedule.update(&mut world, 0.125), &["first run"]);
    assert_eq!(world.time().delta(), 0.125, "the frame's clock is back");
    schedule.update(&mut world, 0.25).unwrap();
    assert_eq!(values(&mut world), [2]);
}

#[test]
fn single_skips_without_a_match_and_fails_with_several() {
    #[system]
    fn show(only: Single<&A>) {
        log(only.0);
    }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((ShowSystem,)));
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "");
    assert_fails(world.run_system(ShowSystem), ErrorKind::SystemSkipped, &["`show`", "`only`"]);
    world.spawn(A(7));
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "7");
    world.spawn(A(8));
    assert_fails(schedule.update(&mut world, 0.0), ErrorKind::NotSingle, &["`show`", "2 entities"]);
}

#[test]
fn run_system_lives_a_whole_life_and_plays_the_commands() {
    #[system(once)]
    fn populate(mut commands: Commands<BeginPresentation>) {
        commands.spawn(A(1));
    }
    for mut world in worlds() {
        assert_fails(world.run_system(Life), ErrorKind::SystemSkipped, &["`Life`", "requires"]);
        assert_eq!(take_log(), "create destroy");
        world.run_system(PopulateSystem).unwrap();
        world.run_system(Life).unwrap();
        assert_eq!(take_log(), "create start update stop destroy");
    }
}

#[test]
fn schedule_keeps_the_first_value_of_a_system_and_reports_a_second() {
    struct Counter(u32);
    #[system]
    impl Counter {
        fn update(&mut self) {
            self.0 += 1;
        }
    }
    let (mut world, mut schedule) =
        (World::with_threads(1), schedule_of((Counter(1), Counter(50))));
    assert_fails(
        schedule.update(&mut world, 0.0),
        ErrorKind::InvalidSchedule,
        &["`Counter` was added twice"],
    );
    schedule.update(&mut world, 0.0).unwrap();
    schedule.get_mut::<Counter>().unwrap().0 *= 10;
    schedule.update(&mut world, 0.0).unwrap();
    assert_eq!(schedule.get::<Counter>().unwrap().0, 21);
}

#[test]
fn dropping_a_schedule_makes_the_last_calls_that_need_no_world() {
    struct Audio;
    #[system]
    impl Audio {
        fn update(&mut self) {}
        fn on_stop(&mut self, time: Time) {
            log(format!("stop at {}", time.tick()));
        }
        fn on_destroy(&mut self, _calls: Local<u32>) {
            log("close audio");
        }
    }
    struct Music;
    #[system]
    impl Music {
        fn update(&mut self) {}
        fn on_stop(&mut self, _songs: Query<&A>) {
            log("stop music");
        }
        fn on_destroy(&mut self) {
            log("close music");
        }
    }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((Audio, Music)));
    schedule.update(&mut world, 0.0).unwrap();
    drop((world, schedule));
    assert_eq!(take_log(), "close music stop at 1 close audio");

    drop(schedule_of((Audio,)));
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((Music,)));
    schedule.update(&mut world, 0.0).unwrap();
    schedule.destroy(&mut world).unwrap();
    assert_eq!(
        take_log(),
        "stop music close music",
        "only what was created is destroyed, and once"
    );
}

#[test]
fn a_system_that_panics_in_run_system_is_destroyed() {
    struct Crashes;
    #[system]
    impl Crashes {
        fn update(&mut self) {
            panic!("on purpose");
        }
        fn on_destroy(&mut self) {
            log("closed");
        }
    }
    assert_panics(|| World::with_threads(1).run_system(Crashes), &["on purpose"]);
    assert_eq!(take_log(), "closed");
}
