//! Idle workers sleep. It reads the state of every thread, so this binary has one test.

#![cfg(target_os = "linux")]
#![forbid(unsafe_code)]

use std::fs;
use std::time::{Duration, Instant};

use ecs_core::prelude::*;

#[derive(Component)]
struct Count(u32);

#[system(parallel)]
fn increment(count: &mut Count) {
    count.0 += 1;
}

/// For each worker, its scheduler state and how often it has left a core.
fn workers() -> Vec<String> {
    let statuses = fs::read_dir("/proc/self/task")
        .unwrap()
        .filter_map(|task| fs::read_to_string(task.ok()?.path().join("status")).ok());
    let wanted = |line: &&str| line.starts_with("State:") || line.contains("ctxt_switches");
    statuses
        .filter(|status| status.contains("ecs-worker"))
        .map(|status| status.lines().filter(wanted).collect())
        .collect()
}

#[system]
fn nothing() {}

#[test]
fn workers_fall_asleep_and_frames_without_jobs_do_not_wake_them() {
    let mut world = World::with_threads(1);
    world.run_system(IncrementSystem).unwrap();
    assert_eq!(workers(), [""; 0], "one thread means no worker");

    let mut world = World::with_threads(4);
    world.spawn_batch((0..10_000).map(Count));
    world.run_system(IncrementSystem).unwrap();
    let mut schedule = Schedule::new();
    schedule.add(NothingSystem);
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        let before = workers();
        for _ in 0..20 {
            schedule.update(&mut world, 1.0 / 60.0).unwrap();
            std::thread::sleep(Duration::from_millis(1));
        }
        let asleep = before.iter().filter(|state| state.contains("sleeping")).count();
        if asleep == 3 && workers() == before {
            break;
        }
        assert!(Instant::now() < deadline, "the workers stay awake: {before:?}");
    }
}
