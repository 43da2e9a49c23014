//! `SystemTest`.

use ecs_core::prelude::*;
use ecs_core::{Error, ErrorKind, SystemTest};

use super::support::{A, assert_fails};
use super::worlds;

#[derive(Clone, Default)]
struct Till {
    total: u32,
    seconds: f32,
}

#[system]
impl Till {
    fn update(&mut self, sales: Events<u32>, time: Time, mut totals: Emit<String>) {
        self.seconds += time.delta();
        for sale in sales {
            self.total += sale;
            totals.send(format!("total {}", self.total));
        }
    }
}

#[test]
fn state_lasts_time_passes_and_events_go_both_ways() -> Result<(), Error> {
    for world in worlds() {
        let mut test = SystemTest::in_world(world, Till::default());
        test.world.send(3_u32);
        assert_eq!(test.run_for(2.5)?.events::<String>(), ["total 3"]);
        assert!((test.system().seconds - 2.5).abs() < 1e-4);
        let snapshot = test.schedule.snapshot(&mut test.world)?;
        for _ in 0..2 {
            test.world.send(4_u32);
            assert_eq!(test.run()?.events::<String>(), ["total 7"]);
            assert!(test.run()?.events::<String>().is_empty() && test.events::<bool>().is_empty());
            test.schedule.restore(&mut test.world, &snapshot)?;
        }
    }
    Ok(())
}

#[test]
fn a_job_in_a_slow_group_ticks_by_its_clock_and_all_its_commands_play() -> Result<(), Error> {
    #[system_group(fixed_step = 0.5)]
    struct Slow;
    #[playback_point]
    struct Elsewhere;
    #[system(parallel, group = Slow, after = Till)]
    fn divide(a: &A, time: Time, mut ticks: Emit<u64>, mut commands: Commands<Elsewhere>) {
        ticks.send(time.tick());
        commands.spawn(*a);
    }
    for world in worlds() {
        let mut test = SystemTest::in_world(world, DivideSystem);
        test.world.spawn(A(0));
        assert_eq!(test.run_for(0.75)?.events::<u64>(), [&1, &2, &2]);
        assert_eq!(test.run()?.world.len(), 4);
    }
    Ok(())
}

#[test]
fn a_system_that_never_ran_is_an_error_and_one_that_ran_for_a_while_is_not() {
    #[system]
    fn consume(food: Single<Entity, With<A>>, mut commands: Commands) {
        commands.despawn(*food);
    }
    #[system]
    fn once(state: SystemState) {
        state.set_enabled(false);
    }
    let mut test = SystemTest::new(ConsumeSystem);
    assert_fails(
        test.run(),
        ErrorKind::SystemSkipped,
        &["`consume` did not run: no entity matches `food`"],
    );
    test.world.spawn(A(0));
    assert!(test.run_for(1.0).unwrap().world.is_empty());
    assert_fails(test.run_for(f32::NAN), ErrorKind::InvalidTime, &["NaN"]);

    let mut test = SystemTest::new(OnceSystem);
    test.run().unwrap();
    assert_fails(test.run(), ErrorKind::SystemSkipped, &["switched off"]);
}

#[test]
fn a_frame_without_a_tick_does_not_hide_that_the_system_was_held_back() {
    #[system_group(fixed_step = 0.3)]
    struct Slow;
    #[system(group = Slow, run_if = |_| false)]
    fn never() {}
    let mut test = SystemTest::new(NeverSystem);
    assert_eq!(test.run_for(1.0).unwrap_err().kind(), ErrorKind::SystemSkipped);
}

#[test]
fn a_systems_own_methods_can_have_the_names_of_bevys() {
    struct Timer(f32);
    #[system(no_bootstrap)]
    impl Timer {
        fn update(&mut self, time: Time) {
            self.0 += time.delta();
        }
    }
    impl Timer {
        fn after(&self, seconds: f32) -> bool {
            self.0 > seconds
        }
        fn before(&mut self, seconds: f32) -> bool {
            !self.after(seconds)
        }
    }
    assert!(Timer(2.0).after(1.0) && Timer(2.0).before(3.0));
}
