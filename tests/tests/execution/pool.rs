//! Waits that could never end, worlds that their own jobs drop, and panics that nobody is told of.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Barrier, Mutex};
use std::thread;
use std::time::Duration;

use ecs_core::prelude::*;
use ecs_core::{ClosureJob, Workers};

/// A wait that would hang fails instead.
#[track_caller]
fn receive<T>(receiver: &Receiver<T>) -> T {
    receiver.recv_timeout(Duration::from_secs(60)).expect("nothing was sent")
}

fn start(world: &mut World, job: impl FnOnce(Workers) + Send + 'static) -> JobHandle {
    world.jobs().single(ClosureJob::new(job))
}

/// Whether waiting for the world's jobs was refused.
fn is_refused(world: &mut World) -> bool {
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| world.complete_jobs().unwrap()));
    outcome.is_err_and(|payload| {
        payload.downcast_ref::<&str>().is_some_and(|text| text.contains("a job cannot wait"))
    })
}

#[test]
fn jobs_that_wait_for_each_other_s_worlds_in_a_ring_are_refused() {
    for size in 1..=3 {
        let (report, reports) = mpsc::channel();
        let (mut worlds, mut inboxes) = (Vec::new(), Vec::new());
        for _ in 0..size {
            let (mut world, report) = (World::with_threads(2), report.clone());
            let (inbox, mail) = mpsc::channel::<World>();
            start(&mut world, move |_| {
                let mut next = receive(&mail);
                report.send((is_refused(&mut next), next)).unwrap();
            });
            worlds.push(world);
            inboxes.push(inbox);
        }
        worlds.rotate_left(1);
        inboxes.iter().zip(worlds).for_each(|(inbox, world)| inbox.send(world).unwrap());
        let reports = Vec::from_iter((0..size).map(|_| receive(&reports)));
        assert!(reports.iter().any(|(refused, _)| *refused), "in a ring of {size}");
    }
}

#[test]
fn a_job_cannot_wait_for_itself_through_a_loop_of_another_world() {
    let ((inbox, mail), (report, reports)) = (mpsc::channel(), mpsc::channel());
    let mut world = World::with_threads(2);
    start(&mut world, move |_| {
        let (own, both_threads) = (Mutex::new(receive(&mail)), Barrier::new(2));
        World::with_threads(2).workers().for_each_range(2, 1, |_| {
            both_threads.wait();
            report.send(is_refused(&mut own.lock().unwrap())).unwrap();
        });
    });
    inbox.send(world).unwrap();
    assert_eq!([receive(&reports), receive(&reports)], [true; 2]);
}

#[test]
fn a_job_can_wait_for_a_world_that_it_owns() {
    let (mut outer, (report, reports)) = (World::with_threads(2), mpsc::channel());
    start(&mut outer, move |_| {
        let (mut inner, first) = (World::with_threads(2), report.clone());
        start(&mut inner, move |_| first.send("inner").unwrap());
        inner.complete_jobs().unwrap();
        report.send("outer").unwrap();
    });
    outer.complete_jobs().unwrap();
    assert_eq!(Vec::from_iter(reports), ["inner", "outer"]);
}

#[test]
fn later_jobs_still_run_when_a_job_drops_its_own_world() {
    let ((inbox, mail), (report, reports)) = (mpsc::channel::<World>(), mpsc::channel());
    let mut world = World::with_threads(2);
    let dropping = start(&mut world, move |_| drop(receive(&mail)));
    let later = ClosureJob::new(move |_| report.send(thread::current().id()).unwrap());
    world.jobs().after(dropping).single(later);
    inbox.send(world).unwrap();
    assert_ne!(receive(&reports), thread::current().id());
}

/// A panic's payload whose destructor panics too.
struct Bomb(#[expect(dead_code, reason = "it is counted")] Arc<()>);

impl Drop for Bomb {
    fn drop(&mut self) {
        panic::resume_unwind(Box::new("the payload's destructor panics"));
    }
}

/// Four bombs are thrown in `action`. One must arrive, and the others must have been dropped.
fn assert_one_arrives(action: impl FnOnce(&mut World, &Arc<()>)) {
    let (mut world, token) = (World::with_threads(2), Arc::new(()));
    let payload = panic::catch_unwind(AssertUnwindSafe(|| action(&mut world, &token))).unwrap_err();
    let arrived = (payload.is::<Bomb>(), Arc::strong_count(&token) - 1);
    _ = panic::catch_unwind(AssertUnwindSafe(|| drop(payload)));
    assert_eq!(arrived, (true, 1));
}

#[test]
fn the_later_panics_of_a_loop_are_dropped() {
    assert_one_arrives(|world, token| {
        world.workers().for_each_range(4, 1, |_| panic::panic_any(Bomb(Arc::clone(token))));
    });
}

#[test]
fn the_panics_of_later_jobs_are_dropped() {
    assert_one_arrives(|world, token| {
        for token in [token; 4].map(Arc::clone) {
            start(world, move |_| panic::panic_any(Bomb(token)));
        }
        world.complete_jobs().unwrap();
    });
}
