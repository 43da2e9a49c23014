//! A task sees all that its prerequisites did, and a waiter all that it waited for.

use super::support::*;
use crate::access::AccessItem;
use crate::pool::{Dependencies, JobHandle, Pool};

fn diamond(pool: &Pool) {
    let [top, left, right] = [(); 3].map(|()| Value::default());
    let first = submit_push(pool, &[], &top, 1);
    let sides = [&left, &right].map(|side| {
        let (top, side) = (top.clone(), side.clone());
        submit(pool, &[first], move |_| side.push(top.get()))
    });
    let sum = top.clone();
    let last = submit(pool, &sides, move |_| sum.push(left.get() + right.get()));
    pool.shared().wait(&[last]);
    assert_eq!(top.get(), 12);
}

#[test]
fn a_diamond_runs_in_order_with_one_worker() {
    check(2, diamond);
}

#[test]
fn a_diamond_runs_in_order_with_two_workers() {
    check(3, diamond);
}

#[test]
fn a_waiter_is_not_held_up_by_an_unrelated_task() {
    check(2, |pool| {
        let (gate, value) = (Gate::default(), Value::default());
        let held = gate.clone();
        submit(pool, &[], move |_| held.wait());
        let first = submit_push(pool, &[], &value, 1);
        pool.shared().wait(&[submit_push(pool, &[first, first], &value, 2)]);
        assert_eq!(value.get(), 12);
        gate.open();
        finish(pool);
    });
}

#[test]
fn a_finished_task_is_not_taken_for_the_one_that_reuses_its_node() {
    check(2, |pool| {
        let (gate, value) = (Gate::default(), Value::default());
        let (old, held) = (submit_push(pool, &[], &value, 1), gate.clone());
        submit(pool, &[], move |_| held.wait());
        pool.shared().wait(&[submit_push(pool, &[old], &value, 2), old]);
        assert_eq!(value.get(), 12);
        gate.open();
        finish(pool);
    });
}

#[test]
fn a_task_that_is_seen_to_be_settled_has_published_its_writes() {
    check(2, |pool| {
        let value = Value::default();
        let task = submit_push(pool, &[], &value, 1);
        if !pool.shared().are_settled(&[task]) {
            pool.shared().wait(&[task]);
        }
        assert_eq!(value.get(), 1);
    });
}

#[test]
fn dependencies_put_readers_between_writers() {
    check(2, |pool| {
        let (mut access_ids, value) = (Dependencies::default(), Value::default());
        for write in [true, false, false, true] {
            let (access_id, mut blockers) =
                ([access_ids.access_id(&AccessItem { kind: 0, write })], Vec::new());
            access_ids.blockers(&access_id, &mut blockers);
            let value = value.clone();
            let task = submit(pool, &blockers, move |_| match write {
                true => value.push(1),
                false => assert_eq!(value.get(), 1),
            });
            access_ids.record(&access_id, task, pool.shared());
        }
        finish(pool);
        assert_eq!(value.get(), 11);
    });
}

/// A world can move to another thread and leave a handle behind.
#[test]
fn two_threads_wait_at_once() {
    explore(3, || {
        let (pool, value) = (Pool::new(2), Value::default());
        let first = submit_push(&pool, &[], &value, 1);
        let handle = JobHandle::new(pool.shared(), [first]);
        let owner = loom::thread::spawn(move || {
            submit_push(&pool, &[first], &value, 2);
            finish(&pool);
            value.get()
        });
        handle.complete();
        assert!(handle.is_complete());
        assert_eq!(owner.join().unwrap(), 12);
    });
}
