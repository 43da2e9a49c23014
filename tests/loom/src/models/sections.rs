//! A section runs each index once, and its owner returns after every helper has left.

use super::support::*;
use crate::pool::Workers;

/// Each value is written before the loop, in it and after it, so a helper that starts early or
/// stays late is a race.
fn fill(workers: Workers<'_>, count: usize) {
    let mut values = Vec::from_iter((0..count).map(|_| Value::default()));
    values.iter().for_each(|value| value.push(1));
    workers.for_each_mut(&mut values, 1, |index, value| value.push(index));
    for (index, value) in values.iter().enumerate() {
        assert_eq!(value.get(), 10 + index);
    }
}

#[test]
fn each_index_runs_once_with_one_helper() {
    check(2, |pool| fill(pool.shared().workers(), 3));
}

#[test]
fn each_index_runs_once_with_two_helpers() {
    check(3, |pool| fill(pool.shared().workers(), 2));
}

#[test]
fn a_section_is_not_taken_for_the_last_one_at_its_address() {
    check(2, |pool| (0..2).for_each(|_| fill(pool.shared().workers(), 2)));
}

#[test]
fn sections_nest() {
    check(2, |pool| {
        pool.shared().workers().run_each(2, &|workers, index| fill(workers, 1 + index));
    });
}

#[test]
fn a_task_and_the_main_thread_have_sections_at_once() {
    check(2, |pool| {
        submit(pool, &[], |workers| fill(workers, 2));
        fill(pool.shared().workers(), 2);
        finish(pool);
    });
}
