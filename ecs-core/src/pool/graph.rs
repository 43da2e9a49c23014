//! Which tasks wait for which, and which panics have yet to be reported.
//!
//! Nodes are recycled with their vectors, so a steady frame allocates nothing. A node that failed,
//! or was cancelled by a failure, stays until that failure is reported. A dependant is therefore
//! cancelled whether it is added before or after the panic.

#[cfg(test)]
mod tests;

use std::any::Any;
use std::collections::VecDeque;
use std::panic;

/// Names a task for good. Later tasks have higher serial numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) struct TaskId {
    serial: u64,
    node: usize,
}

/// A panic, and the job it happened in.
pub(crate) struct Failure {
    pub(crate) name: &'static str,
    pub(crate) payload: Box<dyn Any + Send>,
}

impl Failure {
    #[track_caller]
    pub(crate) fn resume(self) -> ! {
        match crate::util::payload::message_of(&*self.payload) {
            Some(message) => panic!("job `{}` panicked: {message}", self.name),
            None => panic::resume_unwind(self.payload),
        }
    }
}

struct Node<T> {
    /// Zero while the node is unused.
    serial: u64,
    task: Option<T>,
    finished: bool,
    /// Whether a thread is waiting for it.
    wanted: bool,
    unfinished_prerequisites: usize,
    prerequisites: Vec<TaskId>,
    dependants: Vec<usize>,
    /// The earliest task whose panic this one suffers from.
    failed_by: Option<TaskId>,
}

/// `T` is the work of a task.
pub(super) struct Graph<T> {
    nodes: Vec<Node<T>>,
    unused: Vec<usize>,
    ready: VecDeque<usize>,
    unfinished: usize,
    last_serial: u64,
    failures: Vec<(TaskId, Failure)>,
    stack: Vec<TaskId>,
}

fn earliest(a: Option<TaskId>, b: Option<TaskId>) -> Option<TaskId> {
    a.into_iter().chain(b).min()
}

impl<T> Default for Graph<T> {
    fn default() -> Self {
        let (nodes, unused, ready, failures, stack) = Default::default();
        Self { nodes, unused, ready, unfinished: 0, last_serial: 0, failures, stack }
    }
}

impl<T> Graph<T> {
    fn node(&self, id: TaskId) -> Option<&Node<T>> {
        self.nodes.get(id.node).filter(|node| node.serial == id.serial)
    }

    pub(super) fn is_idle(&self) -> bool {
        self.unfinished == 0
    }

    pub(super) fn is_finished(&self, id: TaskId) -> bool {
        self.node(id).is_none_or(|node| node.finished)
    }

    pub(super) fn is_wanted(&self, id: TaskId) -> bool {
        self.node(id).is_some_and(|node| node.wanted)
    }

    fn unreported_cause(&self, id: TaskId) -> Option<TaskId> {
        let cause = self.node(id)?.failed_by?;
        self.failures.iter().any(|(failed, _)| *failed == cause).then_some(cause)
    }

    pub(super) fn has_failed(&self, id: TaskId) -> bool {
        self.unreported_cause(id).is_some()
    }

    fn new_node(&mut self) -> TaskId {
        let index = self.unused.pop().unwrap_or_else(|| {
            self.nodes.push(Node {
                serial: 0,
                task: None,
                finished: false,
                wanted: false,
                unfinished_prerequisites: 0,
                prerequisites: Vec::new(),
                dependants: Vec::new(),
                failed_by: None,
            });
            self.nodes.len() - 1
        });
        self.last_serial += 1;
        self.unfinished += 1;
        let node = &mut self.nodes[index];
        (node.serial, node.finished, node.wanted, node.failed_by) =
            (self.last_serial, false, false, None);
        node.prerequisites.clear();
        TaskId { serial: self.last_serial, node: index }
    }

    /// Returns the id, and whether the task is ready.
    pub(super) fn add(&mut self, task: T, prerequisites: &[TaskId]) -> (TaskId, bool) {
        let id = self.new_node();
        let mut failed_by = None;
        for &prerequisite in prerequisites {
            if self.is_finished(prerequisite) {
                failed_by = earliest(failed_by, self.unreported_cause(prerequisite));
            } else if self.nodes[prerequisite.node].dependants.last() != Some(&id.node) {
                self.nodes[prerequisite.node].dependants.push(id.node);
                self.nodes[id.node].prerequisites.push(prerequisite);
            }
        }
        let node = &mut self.nodes[id.node];
        (node.task, node.failed_by) = (Some(task), failed_by);
        node.unfinished_prerequisites = node.prerequisites.len();
        if node.prerequisites.is_empty() {
            self.ready.push_back(id.node);
        }
        (id, node.prerequisites.is_empty())
    }

    pub(super) fn add_failed(&mut self, failure: Failure) -> TaskId {
        let id = self.new_node();
        self.finish(id, Some(failure));
        id
    }

    /// Marks `tasks` and all that they wait for as wanted.
    pub(super) fn want(&mut self, tasks: &[TaskId]) {
        self.stack.extend(tasks);
        while let Some(id) = self.stack.pop() {
            if !self.is_finished(id) && !self.is_wanted(id) {
                self.nodes[id.node].wanted = true;
                self.stack.extend(&self.nodes[id.node].prerequisites);
            }
        }
    }

    /// The oldest ready task, `any` or a wanted one, and whether it is cancelled.
    pub(super) fn take_ready(&mut self, any: bool) -> Option<(TaskId, T, bool)> {
        let position = self.ready.iter().position(|&index| any || self.nodes[index].wanted)?;
        let index = self.ready.remove(position)?;
        let node = &mut self.nodes[index];
        Some((
            TaskId { serial: node.serial, node: index },
            node.task.take()?,
            node.failed_by.is_some(),
        ))
    }

    /// Returns how many tasks this made ready.
    pub(super) fn finish(&mut self, id: TaskId, failure: Option<Failure>) -> usize {
        let node = &mut self.nodes[id.node];
        node.finished = true;
        self.unfinished -= 1;
        if let Some(failure) = failure {
            node.failed_by = earliest(node.failed_by, Some(id));
            self.failures.push((id, failure));
        }
        let (failed_by, mut dependants) = (node.failed_by, std::mem::take(&mut node.dependants));
        let ready_before = self.ready.len();
        for index in dependants.drain(..) {
            let dependant = &mut self.nodes[index];
            dependant.failed_by = earliest(dependant.failed_by, failed_by);
            dependant.unfinished_prerequisites -= 1;
            if dependant.unfinished_prerequisites == 0 {
                self.ready.push_back(index);
            }
        }
        self.nodes[id.node].dependants = dependants;
        if !self.has_failed(id) {
            self.recycle(id.node);
        }
        self.ready.len() - ready_before
    }

    fn recycle(&mut self, index: usize) {
        self.nodes[index].serial = 0;
        self.unused.push(index);
    }

    fn recycle_reported(&mut self) {
        for index in 0..self.nodes.len() {
            let Node { serial, finished, .. } = self.nodes[index];
            if serial != 0 && finished && !self.has_failed(TaskId { serial, node: index }) {
                self.recycle(index);
            }
        }
    }

    /// The earliest unreported panic that any of the finished `tasks` suffered from.
    pub(super) fn take_failure_of(&mut self, tasks: &[TaskId]) -> Option<Failure> {
        let cause = tasks.iter().filter_map(|&task| self.unreported_cause(task)).min()?;
        let position = self.failures.iter().position(|(failed, _)| *failed == cause)?;
        let (_, failure) = self.failures.remove(position);
        self.recycle_reported();
        Some(failure)
    }

    /// All unreported panics, earliest first.
    pub(super) fn take_failures(&mut self) -> Vec<Failure> {
        if self.failures.is_empty() {
            return Vec::new();
        }
        let mut failures = std::mem::take(&mut self.failures);
        failures.sort_by_key(|(id, _)| *id);
        self.recycle_reported();
        failures.into_iter().map(|(_, failure)| failure).collect()
    }
}
