//! Work that spans frames. Gates stand in for time, so no test depends on how long anything takes.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use ecs_core::prelude::*;
use ecs_core::{Error, ErrorKind};

use super::support::{A, B, Gate, assert_fails, frame, log, schedule_of};
use super::{FRAME, worlds};

#[derive(Component, Clone)]
struct Search(Task<usize>);

#[system(parallel, filter = (Without<Search>, Without<B>))]
fn start(entity: Entity, &A(number): &A, tasks: Tasks, mut commands: Commands) {
    let task = tasks.spawn(1 + number as u64 % 4, move |_| (0..number).sum());
    commands.insert(entity, Search(task));
}

#[system(parallel)]
fn collect(
    entity: Entity,
    search: &Search,
    tasks: Tasks,
    time: Time,
    mut commands: Commands,
) -> Result<(), Error> {
    if let Some(sum) = tasks.poll(&search.0) {
        commands.remove::<Search>(entity);
        commands.insert(entity, B(1000 * sum? + time.tick() as usize));
    }
    Ok(())
}

fn run(schedule: &mut Schedule, world: &mut World, frames: usize) -> Vec<u64> {
    Vec::from_iter(
        (0..frames).map(|_| schedule.update(world, FRAME).map(|()| world.checksum()).unwrap()),
    )
}

#[test]
fn results_arrive_at_their_ticks_on_any_number_of_threads_and_after_a_restore() {
    let histories = worlds().map(|mut world| {
        let (units, mut schedule) =
            (world.spawn_batch((0..500).map(A)), schedule_of((StartSystem, CollectSystem)));
        run(&mut schedule, &mut world, 2);
        let snapshot = schedule.snapshot(&mut world).unwrap();
        let first = run(&mut schedule, &mut world, 4);
        for (number, unit) in units.into_iter().enumerate() {
            assert_eq!(
                world.get(unit),
                Some(&B(1000 * (0..number).sum::<usize>() + 2 + number % 4))
            );
        }
        schedule.restore(&mut world, &snapshot).unwrap();
        assert_eq!(run(&mut schedule, &mut world, 4), first);
        first
    });
    assert_eq!(histories[0], histories[1]);
}

#[test]
fn frames_structural_changes_snapshots_and_checksums_do_not_wait_for_a_task() {
    let (mut world, mut schedule) = (World::with_threads(2), schedule_of((CollectSystem,)));
    let (started, release) = (Gate::default(), Gate::default());
    let gates = (started.clone(), release.clone());
    let task = world.tasks().spawn(4, move |_| {
        gates.0.open();
        gates.1.wait();
        7
    });
    let unit = world.spawn(Search(task));
    started.wait();
    run(&mut schedule, &mut world, 3);
    world.spawn(A(0));
    schedule.snapshot(&mut world).unwrap();
    release.open();
    run(&mut schedule, &mut world, 1);
    assert_eq!(world.get(unit), Some(&B(7004)));
}

#[test]
fn a_task_that_has_ended_is_still_not_seen_early() {
    let (world, done) = (World::with_threads(2), Gate::default());
    let opener = done.clone();
    let task = world.tasks().spawn(1, move |_| opener.open());
    done.wait();
    assert!(world.tasks().poll(&task).is_none());
    assert_eq!(task.due_tick(), 1);
}

#[test]
fn a_due_task_does_not_wait_behind_one_that_has_the_thread() {
    let (world, release) = (World::with_threads(2), Gate::default());
    let (tasks, gate) = (world.tasks(), release.clone());
    let _long = tasks.spawn(100, move |_| gate.wait());
    assert_eq!(tasks.poll(&tasks.spawn(0, |_| 5)).unwrap().unwrap(), &5);
    release.open();
}

#[test]
fn a_despawn_cancels_the_task_but_not_while_a_snapshot_may_need_it() {
    let (mut world, mut schedule) = (World::with_threads(8), schedule_of((CollectSystem,)));
    let [started, despawned, noticed] = [(); 3].map(|()| Gate::default());
    let (asked, gates) = (Gate::default(), [&started, &despawned, &noticed].map(Gate::clone));
    let has_asked = asked.clone();
    let task = world.tasks().spawn(100, move |cancellation| {
        gates[0].open();
        gates[1].wait();
        assert!(!cancellation.is_cancelled());
        has_asked.open();
        while !cancellation.is_cancelled() {
            std::thread::yield_now();
        }
        gates[2].open();
        0
    });
    let unit = world.spawn(Search(task));
    let snapshot = schedule.snapshot(&mut world).unwrap();
    started.wait();
    world.despawn(unit).unwrap();
    despawned.open();
    asked.wait();
    drop(snapshot);
    noticed.wait();
}

#[test]
fn work_runs_once_and_a_cancelled_task_that_has_not_begun_never_does() {
    let (world, runs) = (World::with_threads(1), Arc::new(AtomicUsize::new(0)));
    let (tasks, [kept, dropped]) = (world.tasks(), [(); 2].map(|()| Arc::clone(&runs)));
    tasks.spawn(0, move |_| dropped.fetch_add(10, SeqCst)).cancel();
    assert_eq!(Arc::strong_count(&runs), 2, "its data is freed at once");
    let task = tasks.spawn(0, move |_| kept.fetch_add(1, SeqCst));
    [task.clone(), task].iter().for_each(|task| assert_eq!(tasks.poll(task).unwrap().unwrap(), &0));
    assert_eq!(runs.load(SeqCst), 1);
}

#[test]
fn a_panic_is_the_tasks_result_at_its_tick() {
    for mut world in worlds() {
        let mut schedule = schedule_of((CollectSystem,));
        let task = world.tasks().spawn(2, |_| panic!("no path"));
        let place = format!("the task from {}:{}", file!(), line!() - 1);
        world.spawn(Search(task));
        run(&mut schedule, &mut world, 1);
        assert_fails(
            schedule.update(&mut world, FRAME),
            ErrorKind::Failed,
            &[&place, "panicked: no path"],
        );
        run(&mut schedule, &mut world, 1);
    }
}

#[test]
fn a_task_counts_the_ticks_of_its_group_at_any_frame_rate() {
    #[system(group = FixedStep)]
    fn ponder(mut task: Local<Option<Task<u64>>>, tasks: Tasks, time: Time) {
        let begun = time.tick();
        if let Some(begun) = tasks.poll(task.get_or_insert_with(|| tasks.spawn(3, move |_| begun)))
        {
            log(format_args!("{}-{};", begun.unwrap(), time.tick()));
            *task = None;
        }
    }
    for (frames, delta) in [(17, 0.03125), (3, 0.25)] {
        for mut world in worlds() {
            let mut schedule = schedule_of((PonderSystem,));
            schedule.set_step::<FixedStep>(0.0625);
            let log =
                String::from_iter((0..frames).map(|_| frame(&mut schedule, &mut world, delta)));
            assert_eq!(log, "1-4;5-8;");
        }
    }
}

#[test]
fn polling_under_another_clock_is_an_error() {
    let (mut world, mut schedule) = (World::new(), schedule_of((CollectSystem,)));
    schedule.configure::<CollectSystem>().in_group::<FixedStep>();
    let task = world.tasks().spawn(50, |_| 0);
    world.spawn(Search(task));
    let parts = ["counts frames, and was polled where time goes by ticks of `FixedStep`"];
    assert_fails(schedule.update(&mut world, FRAME), ErrorKind::Failed, &parts);
}

#[test]
fn checksums_read_the_tick_and_a_task_outlives_its_world() {
    let [(early, task), (late, _)] = [0, 1].map(|ticks| {
        let mut world = World::with_threads(8);
        let task = world.tasks().spawn(ticks, |_| 3);
        world.spawn(Search(task.clone()));
        (world.checksum(), task)
    });
    assert_ne!(early, late);
    assert_eq!(World::with_threads(1).tasks().poll(&task).unwrap().unwrap(), &3);
}

/// To sleep on the task thread stands in for a machine that leaves it no time.
#[test]
#[cfg(all(target_os = "linux", not(miri)))]
fn whoever_needs_a_task_that_gets_no_time_runs_it_and_cancels_the_first_run() {
    let (world, [started, ended]) = (World::with_threads(2), [(); 2].map(|()| Gate::default()));
    let (gates, poller) = ([started.clone(), ended.clone()], std::thread::current().id());
    let task = world.tasks().spawn(0, move |cancellation| {
        if std::thread::current().id() == poller {
            return "the second run";
        }
        gates[0].open();
        (0..600)
            .take_while(|_| !cancellation.is_cancelled())
            .for_each(|_| std::thread::sleep(std::time::Duration::from_millis(50)));
        gates[1].open();
        "the first run"
    });
    started.wait();
    assert_eq!(world.tasks().poll(&task).unwrap().unwrap(), &"the second run");
    ended.wait();
    assert_eq!(world.tasks().poll(&task).unwrap().unwrap(), &"the second run");
}
