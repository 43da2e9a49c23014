//! The graph by itself, with each test taking the part of the threads.

use super::*;

fn add(graph: &mut Graph<()>, prerequisites: &[TaskId]) -> TaskId {
    graph.add((), prerequisites).0
}

fn failure(name: &'static str) -> Failure {
    Failure { name, payload: Box::new(()) }
}

/// Finishes all that `take_ready` gives, and says of each whether it was cancelled.
fn run(graph: &mut Graph<()>, any: bool) -> Vec<(TaskId, bool)> {
    let next = || {
        let (id, _, cancelled) = graph.take_ready(any)?;
        graph.finish(id, None);
        Some((id, cancelled))
    };
    std::iter::from_fn(next).collect()
}

#[test]
fn task_is_ready_once_its_last_prerequisite_has_finished() {
    let graph = &mut Graph::default();
    let ((a, a_is_ready), b) = (graph.add((), &[]), add(graph, &[]));
    let (both, both_is_ready) = graph.add((), &[a, b, a]);
    let after_b = add(graph, &[b]);
    assert!(a_is_ready && !both_is_ready);
    for (task, released) in [(a, 0), (b, 2), (both, 0), (after_b, 0)] {
        assert!(!graph.is_idle() && !graph.is_finished(task));
        assert_eq!(graph.take_ready(true).unwrap().0, task);
        assert_eq!(graph.finish(task, None), released);
        assert!(graph.is_finished(task));
    }
    assert!(graph.is_idle());
}

#[test]
fn waiter_takes_only_what_it_waits_for() {
    let graph = &mut Graph::default();
    let [other, first] = [(); 2].map(|()| add(graph, &[]));
    let second = add(graph, &[first]);
    graph.want(&[second]);
    assert_eq!([other, first, second].map(|task| graph.is_wanted(task)), [false, true, true]);
    assert_eq!(run(graph, false), [(first, false), (second, false)]);

    let in_reused_node = add(graph, &[]);
    graph.want(&[first, second]);
    assert_eq!(run(graph, false), []);
    assert_eq!(run(graph, true), [(other, false), (in_reused_node, false)]);
}

#[test]
fn panic_cancels_dependants_added_before_or_after_it_until_it_is_reported() {
    let graph = &mut Graph::default();
    let failing = add(graph, &[]);
    let before = add(graph, &[failing]);
    graph.take_ready(true);
    graph.finish(failing, Some(failure("failing")));
    assert_eq!(run(graph, true), [(before, true)]);
    let (after, unrelated) = (add(graph, &[before]), add(graph, &[]));
    assert_eq!(run(graph, true), [(after, true), (unrelated, false)]);

    assert!(graph.take_failure_of(&[unrelated]).is_none());
    assert_eq!(graph.take_failure_of(&[after]).unwrap().name, "failing");
    let later = add(graph, &[failing, before, after]);
    assert_eq!(run(graph, true), [(later, false)]);
}

#[test]
fn panics_are_reported_in_the_order_of_their_tasks() {
    let graph = &mut Graph::default();
    let tasks = [(); 4].map(|()| add(graph, &[]));
    let dependant = add(graph, &[tasks[2], tasks[1]]);
    tasks.iter().for_each(|_| _ = graph.take_ready(true));
    for (index, name) in [(3, "d"), (2, "c"), (1, "b"), (0, "a")] {
        graph.finish(tasks[index], Some(failure(name)));
    }
    run(graph, true);
    assert_eq!(graph.take_failure_of(&[tasks[3], dependant]).unwrap().name, "b");
    assert!(graph.has_failed(tasks[2]) && !graph.has_failed(tasks[1]));
    let rest = graph.take_failures().into_iter().map(|failure| failure.name);
    assert_eq!(Vec::from_iter(rest), ["a", "c", "d"]);
}

#[test]
fn nodes_are_reused_once_finished_and_reported_and_never_twice_over() {
    let graph = &mut Graph::default();
    for _ in 0..10 {
        let tasks = [(); 3].map(|()| add(graph, &[]));
        assert_eq!(run(graph, true), tasks.map(|task| (task, false)));
        let (unfinished, failed) = (add(graph, &[]), graph.add_failed(failure("failed")));
        assert!(graph.take_failure_of(&[failed]).is_some());
        assert!(!graph.is_finished(unfinished));
        run(graph, true);
    }
    assert_eq!((graph.nodes.len(), graph.unused.len()), (3, 3));
}
