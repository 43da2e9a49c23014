//! A panic is reported once, and cancels the same tasks in every schedule.

use super::support::*;

#[test]
fn a_panic_cancels_its_dependants_whenever_they_are_added() {
    check(2, |pool| {
        let [skipped, unrelated] = [(); 2].map(|()| Value::default());
        let failing = submit(pool, &[], |_| fail(7));
        let near = submit_push(pool, &[failing], &skipped, 1);
        let far = submit_push(pool, &[near], &skipped, 2);
        submit_push(pool, &[], &unrelated, 3);
        assert_eq!(failure_of(|| pool.shared().wait(&[near])), Some(7));
        assert_eq!(failure_of(|| pool.shared().wait(&[failing, far])), None);
        finish(pool);
        assert_eq!((skipped.get(), unrelated.get()), (0, 3));
    });
}

#[test]
fn a_reported_panic_cancels_earlier_tasks_and_no_later_one() {
    check(2, |pool| {
        let value = Value::default();
        let failing = submit(pool, &[], |_| fail(7));
        let earlier = submit_push(pool, &[failing], &value, 1);
        assert_eq!(failure_of(|| pool.shared().wait(&[failing])), Some(7));
        pool.shared().wait(&[submit_push(pool, &[earlier], &value, 2)]);
        assert_eq!(value.get(), 2);
    });
}

#[test]
fn of_two_tasks_that_panic_the_first_submitted_is_reported() {
    check(3, |pool| {
        for code in [1, 2] {
            submit(pool, &[], move |_| fail(code));
        }
        assert_eq!(failure_of(|| finish(pool)), Some(1));
        assert_eq!(failure_of(|| finish(pool)), None);
    });
}

#[test]
fn a_section_runs_to_its_end_and_resumes_the_panic_of_the_lowest_index() {
    check(2, |pool| {
        let values = [(); 3].map(|()| Value::default());
        let body = |index: usize| {
            values[index].push(1);
            if index > 0 {
                fail(index);
            }
        };
        let failure = failure_of(|| pool.shared().workers().run_each(3, &|_, index| body(index)));
        assert_eq!((failure, values.map(|value| value.get())), (Some(1), [1; 3]));
    });
}
