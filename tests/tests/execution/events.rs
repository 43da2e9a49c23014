//! Who sees which events, in what order, and when they are freed.

use std::sync::Arc;

use ecs_core::prelude::*;

use crate::execution::support::*;

#[system]
fn send_tick(time: Time, mut out: Emit<usize>) {
    out.send(time.tick() as usize);
}

#[system]
fn listen(events: Events<usize>) {
    log(format!("{events:?}"));
}

#[test]
fn each_reader_sees_each_event_once_wherever_it_runs() {
    #[system(first)]
    fn early(events: Events<usize>) {
        log(format!("{events:?}"));
    }
    let mut schedule = schedule_of((EarlySystem, SendTickSystem, ListenSystem));
    let mut world = World::with_threads(1);
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "[] [1]");
    world.send(50_usize);
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "[1, 50] [50, 2]");
}

#[test]
fn fixed_step_reader_neither_misses_nor_repeats_events() {
    #[system(group = FixedStep)]
    fn ticking(events: Events<usize>) {
        log(format!("{events:?}"));
    }
    let (mut world, mut schedule) =
        (World::with_threads(1), schedule_of((SendTickSystem, TickingSystem)));
    schedule.set_step::<FixedStep>(0.125);
    let frames = [0.0, 0.0, 0.0, 0.25].map(|delta| frame(&mut schedule, &mut world, delta));
    assert_eq!(frames, ["[]", "", "", "[1, 2, 3] []"]);
}

#[test]
fn events_of_jobs_are_ordered_by_job_then_key_then_entity() {
    #[system(parallel)]
    fn plain(a: &A, mut out: Emit<usize>) {
        out.send(a.0);
    }
    #[system(parallel)]
    fn keyed(a: &A, mut out: Emit<usize>) {
        if a.0.is_multiple_of(3) { out.send(a.0) } else { out.send_keyed(2 - a.0 % 3, a.0) }
    }
    #[system(once)]
    fn collect(events: Events<usize>, mut all: ArrayMut<usize>) {
        all.extend(events);
    }
    for mut world in worlds() {
        world.spawn_batch((0..1000).map(A));
        schedule_of((PlainSystem, KeyedSystem, CollectSystem)).update(&mut world, 0.0).unwrap();
        let keyed = [2, 1, 0].into_iter().flat_map(|first| (first..1000).step_by(3));
        assert_eq!(world.array::<usize>(), Vec::from_iter((0..1000).chain(keyed)));
    }
}

#[test]
fn system_s_own_events_come_before_those_of_its_jobs() {
    struct Echo;
    #[job(once)]
    impl Echo {
        fn execute(&self, mut out: Emit<usize>) {
            out.send(2);
        }
    }
    #[system]
    fn shout(mut jobs: Jobs<Echo>, mut out: Emit<usize>) {
        jobs.single(Echo);
        out.send(1);
    }
    for mut world in worlds() {
        assert_eq!(frame(&mut schedule_of((ShoutSystem, ListenSystem)), &mut world, 0.0), "[1, 2]");
    }
}

#[test]
fn reader_that_is_switched_off_misses_events() {
    let (mut world, mut schedule) =
        (World::with_threads(1), schedule_of((SendTickSystem, ListenSystem)));
    schedule.set_enabled::<ListenSystem>(false);
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "");
    schedule.set_enabled::<ListenSystem>(true);
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "[2]");
}

#[test]
fn events_that_no_running_reader_awaits_are_freed() {
    #[system]
    fn reads(_events: Events<Arc<()>>) {}
    #[system(require = A)]
    fn skipped(_events: Events<Arc<()>>) {}
    struct ReadsAtStart;
    #[system]
    impl ReadsAtStart {
        fn on_create(&mut self, _events: Events<Arc<()>>) {}
        fn on_start(&mut self, _events: Events<Arc<()>>) {}
        fn update(&mut self) {}
    }
    let schedules =
        [Schedule::new(), schedule_of((ReadsSystem, SkippedSystem)), schedule_of((ReadsAtStart,))];
    for mut schedule in schedules {
        let (mut world, token) = (World::with_threads(1), Arc::new(()));
        for _ in 0..3 {
            world.send(Arc::clone(&token));
            schedule.update(&mut world, 0.0).unwrap();
            assert_eq!(
                Arc::strong_count(&token),
                2,
                "{schedule:?} keeps more than the last frame's"
            );
        }
        schedule.update(&mut world, 0.0).unwrap();
        assert_eq!(Arc::strong_count(&token), 1, "{schedule:?}");
    }
}
