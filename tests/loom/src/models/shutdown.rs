//! Every worker ends, whichever thread drops the pool. Loom fails a model that leaves one blocked.

use std::sync::Arc;

use super::support::*;
use crate::pool::{JobHandle, Pool};
use crate::util::sync::Mutex;

#[test]
fn workers_end_whether_they_are_starting_spinning_or_asleep() {
    explore(3, || {
        let pool = Pool::new(3);
        let shared = Arc::downgrade(pool.shared());
        drop(pool);
        assert_eq!(shared.strong_count(), 0, "a worker outlives the pool");
    });
}

/// Submits a task that drops the pool, and a dependant. Returns the first, and a gate that the
/// second opens.
fn drop_in_a_task(threads: usize) -> (JobHandle, Gate) {
    let (pool, done) = (Pool::new(threads), Gate::default());
    let home = Arc::new(Mutex::new(None));
    let (taken, opener, mut place) = (Arc::clone(&home), done.clone(), home.lock());
    let dropping = submit(&pool, &[], move |_| {
        let pool: Option<Pool> = taken.lock().take();
        drop(pool.unwrap());
    });
    submit(&pool, &[dropping], move |_| opener.open());
    let handle = JobHandle::new(pool.shared(), [dropping]);
    *place = Some(pool);
    (handle, done)
}

#[test]
fn the_remaining_tasks_run_after_a_worker_has_dropped_the_pool() {
    explore(3, || drop_in_a_task(3).1.wait());
}

#[test]
fn the_remaining_tasks_run_after_a_waiter_has_dropped_the_pool() {
    explore(2, || {
        let (dropping, done) = drop_in_a_task(2);
        dropping.complete();
        done.wait();
    });
}
