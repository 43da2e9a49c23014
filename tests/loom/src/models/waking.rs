//! No wake-up is lost. The main thread waits outside the pool, so only a worker can do the work.

use super::support::*;

#[test]
fn a_worker_wakes_for_each_new_task() {
    check(2, |pool| {
        for _ in 0..2 {
            let done = Gate::default();
            let opener = done.clone();
            submit(pool, &[], move |_| opener.open());
            done.wait();
        }
        finish(pool);
    });
}

#[test]
fn a_task_that_releases_two_wakes_a_second_worker() {
    check(3, |pool| {
        let (first, meeting, done) =
            (submit(pool, &[], |_| ()), Meeting::default(), Gate::default());
        for side in 0..2 {
            let (meeting, done) = (meeting.clone(), done.clone());
            submit(pool, &[first], move |_| {
                meeting.attend(side);
                done.open();
            });
        }
        done.wait();
        finish(pool);
    });
}

#[test]
fn a_worker_wakes_for_a_task_that_a_waiter_released() {
    check(2, |pool| {
        let (first, done) = (submit(pool, &[], |_| ()), Gate::default());
        let opener = done.clone();
        submit(pool, &[first], move |_| opener.open());
        pool.shared().wait(&[first]);
        done.wait();
        finish(pool);
    });
}

#[test]
fn a_worker_wakes_for_a_section() {
    check(2, |pool| {
        let meeting = Meeting::default();
        pool.shared().workers().run_each(2, &|_, side| meeting.attend(side));
    });
}

#[test]
fn a_waiter_wakes_for_a_section_of_the_task_it_waits_for() {
    check(2, |pool| {
        let task = submit(pool, &[], |workers| {
            let meeting = Meeting::default();
            workers.run_each(2, &|_, side| meeting.attend(side));
        });
        pool.shared().wait(&[task]);
    });
}
