//! What a wait waits for. With one thread a task runs only when it is awaited, so the log of a test
//! shows a wait that is too long as well as one that is too short.

use std::panic::{self, AssertUnwindSafe};

use fastrand::Rng;

use super::*;
use crate::access::AccessKind;
use crate::component::{ComponentType, Prefab};
use crate::error::ErrorKind;
use crate::pool::{Task, Workers};
use crate::util::name::Label;

type Log = Arc<Mutex<Vec<usize>>>;

/// The number of a task that panics.
const FAILING: usize = usize::MAX;

struct Numbered(usize, Log);

impl Task for Numbered {
    fn name(&self) -> &'static str {
        "numbered"
    }

    fn run(&self, _: Workers<'_>, cancelled: bool) {
        assert!(self.0 != FAILING, "as planned");
        self.1.lock().extend((!cancelled).then_some(self.0));
    }
}

fn blockers(core: &WorldCore, access_ids: &[AccessId]) -> Vec<TaskId> {
    let mut tasks = Vec::new();
    core.dependencies.borrow().blockers(access_ids, &mut tasks);
    tasks
}

fn submit(core: &WorldCore, access_ids: &[AccessId], number: usize, log: &Log) -> TaskId {
    let task = Arc::new(Numbered(number, Arc::clone(log)));
    let task = core.pool().submit(task, &blockers(core, access_ids));
    core.record(access_ids, task);
    task
}

fn access(kind: AccessKind, write: bool) -> AccessItem {
    AccessItem { label: Label::of::<Prefab>(), kind, write }
}

fn random_accesses(rng: &mut Rng) -> Vec<AccessItem> {
    let resources =
        [AccessKind::Values, AccessKind::Bits, AccessKind::Array, AccessKind::GroupBits];
    let pick = |resource| (rng.u8(..3) == 0).then(|| access(resource, rng.u8(..3) == 0));
    resources.into_iter().filter_map(pick).collect()
}

fn conflict(a: &[AccessItem], b: &[AccessItem]) -> bool {
    a.iter().any(|a| b.iter().any(|b| a.kind == b.kind && (a.write || b.write)))
}

#[test]
fn wait_runs_the_conflicting_tasks_and_their_prerequisites_in_order_and_no_others() {
    let (mut core, log, mut rng) = (WorldCore::new(1), Log::default(), Rng::with_seed(1));
    let mut waiting: Vec<(usize, Vec<AccessItem>)> = Vec::new();
    for number in 0..2000 {
        let accesses = random_accesses(&mut rng);
        let choice = rng.u8(..20);
        match choice {
            0 => _ = core.storage_mut(),
            1..3 => core.wait_for(&core.access_ids(&accesses)),
            3..5 => accesses.iter().for_each(|&access| core.wait_for_access(access)),
            _ => {
                submit(&core, &core.access_ids(&accesses), number, &log);
                waiting.push((number, accesses));
                continue;
            }
        }
        assert!(choice != 0 || !core.is_busy());
        assert!(core.is_busy() || choice == 0 || waiting.is_empty());

        let (ran, mut due) = (std::mem::take(&mut *log.lock()), vec![(number, accesses)]);
        let turn = |task| ran.iter().position(|&other| other == task).unwrap_or(ran.len());
        for index in (0..waiting.len()).rev() {
            let (task, accesses) = &waiting[index];
            let later = due.iter().filter(|(_, other)| conflict(accesses, other));
            let deadline = later.map(|&(other, _)| turn(other)).min();
            if let Some(deadline) = deadline.or((choice == 0).then_some(ran.len())) {
                assert!(turn(*task) < deadline, "{task} is missing or late in {ran:?}");
                due.push(waiting.remove(index));
            }
        }
        assert_eq!(ran.len(), due.len() - 1, "too many ran: {ran:?}");
    }
}

#[test]
fn wait_for_a_term_waits_for_its_accesses() {
    let (core, log) = (WorldCore::new(1), Log::default());
    submit(&core, &core.access_ids(&[access(AccessKind::Values, false)]), 1, &log);
    core.wait_for_term(Term::Read(ComponentType::of::<Prefab>()));
    assert!(log.lock().is_empty());
    core.wait_for_term(Term::Write(ComponentType::of::<Prefab>()));
    assert_eq!(*log.lock(), [1]);
}

#[test]
fn dropped_core_finishes_its_tasks() {
    let log = Log::default();
    submit(&WorldCore::new(1), &[], 1, &log);
    assert_eq!(*log.lock(), [1]);
}

#[test]
fn finished_readers_are_forgotten_but_not_one_whose_panic_is_unreported() {
    let (core, log) = (WorldCore::new(1), Log::default());
    let [read, write] = [false, true].map(|write| [access(AccessKind::Values, write)]);
    let (read, write) = (core.access_ids(&read), core.access_ids(&write));
    let unfinished = submit(&core, &read, 0, &log);
    let failure = crate::pool::Failure { name: "reader", payload: Box::new(()) };
    let failed = core.pool().submit_failure(failure);
    core.record(&read, failed);
    for number in 0..3000 {
        core.pool().wait(&[submit(&core, &read, number, &log)]);
    }
    let readers = blockers(&core, &write);
    assert!(readers.len() <= 1024, "{} readers are kept", readers.len());
    assert_eq!(readers[..2], [unfinished, failed]);

    assert!(core.drain().is_some());
    assert_eq!(blockers(&core, &write), []);
}

#[test]
fn panic_cancels_the_tasks_behind_its_fence_and_is_resumed_once() {
    let (core, log) = (WorldCore::new(1), Log::default());
    let write = core.access_ids(&[access(AccessKind::Values, true)]);
    submit(&core, &write, FAILING, &log);
    submit(&core, &write, 1, &log);
    submit(&core, &[], 2, &log);
    let payload = panic::catch_unwind(AssertUnwindSafe(|| core.wait_for(&write))).unwrap_err();
    assert_eq!(*payload.downcast::<String>().unwrap(), "job `numbered` panicked: as planned");
    submit(&core, &write, 3, &log);
    core.wait_all();
    assert_eq!(*log.lock(), [2, 3]);
}

#[test]
fn private_fence_is_reused_only_when_neither_an_owner_nor_a_task_has_it() {
    let (core, log) = (WorldCore::new(1), Log::default());
    let take = || core.dependencies.borrow_mut().private();
    let owned = take();
    let unused = take().write_id();
    assert_ne!(unused, owned.write_id());
    assert_eq!(take().write_id(), unused);

    submit(&core, &[unused], 1, &log);
    assert_ne!(take().write_id(), unused);
    core.wait_all();
    assert_eq!(take().write_id(), unused);
}

#[test]
fn faults_are_taken_in_the_order_of_their_work_and_earlier_ones_stay() {
    let core = WorldCore::new(1);
    let work = [(); 3].map(|()| core.next_sequence());
    for index in [2, 0, 1] {
        core.faults.push(work[index], Error::new(ErrorKind::Failed, index.to_string()));
    }
    assert_eq!(core.faults.take(work[1]).unwrap_err().to_string(), "1\n2");
    assert_eq!(core.faults.take(work[0]).unwrap_err().to_string(), "0");
    assert!(core.faults.take(work[0]).is_ok());
}

#[test]
fn lanes_follow_each_other_and_stay_in_the_lower_half() {
    let core = WorldCore::new(1);
    assert_eq!([3, 2, 1].map(|count| core.take_lanes(count)), [0, 3, 5]);
    let last = Entity::LANES / 2 - 2;
    core.lanes.set(last);
    assert_eq!([2, 1, 1].map(|count| core.take_lanes(count)), [last, 0, 1]);
}

#[test]
fn no_later_wait_lists_the_tasks_that_were_waited_for() {
    let (core, log) = (WorldCore::new(1), Log::default());
    let [read, write] = [false, true].map(|it| core.access_ids(&[access(AccessKind::Values, it)]));
    submit(&core, &write, 0, &log);
    let readers = [1, 2].map(|number| submit(&core, &read, number, &log));
    core.wait_for(&read);
    assert_eq!(blockers(&core, &write), readers);
    core.wait_for(&write);
    assert_eq!(blockers(&core, &write), []);
}
