//! What a wait waits for. With one thread a task runs only when it is awaited, so the log of a test
//! shows a wait that is too long as well as one that is too short.

use std::panic::{self, AssertUnwindSafe};

use fastrand::Rng;

use super::*;
use crate::access::AccessKind;
use crate::component::{ComponentType, Prefab};
use crate::error::ErrorKind;
use crate::name::Label;
use crate::pool::{Task, Workers};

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

fn blockers(kernel: &Kernel, fences: &[Fence]) -> Vec<TaskId> {
    let mut tasks = Vec::new();
    kernel.fences.borrow().blockers(fences, &mut tasks);
    tasks
}

fn submit(kernel: &Kernel, fences: &[Fence], number: usize, log: &Log) -> TaskId {
    let task = Arc::new(Numbered(number, Arc::clone(log)));
    let task = kernel.pool().submit(task, &blockers(kernel, fences));
    kernel.record(fences, task);
    task
}

fn claim(kind: AccessKind, write: bool) -> Claim {
    Claim { label: Label::of::<Prefab>(), kind, write }
}

fn random_claims(rng: &mut Rng) -> Vec<Claim> {
    let resources =
        [AccessKind::Values, AccessKind::Bits, AccessKind::Array, AccessKind::GroupBits];
    let pick = |resource| (rng.u8(..3) == 0).then(|| claim(resource, rng.u8(..3) == 0));
    resources.into_iter().filter_map(pick).collect()
}

fn conflict(a: &[Claim], b: &[Claim]) -> bool {
    a.iter().any(|a| b.iter().any(|b| a.kind == b.kind && (a.write || b.write)))
}

#[test]
fn wait_runs_the_conflicting_tasks_and_their_prerequisites_in_order_and_no_others() {
    let (mut kernel, log, mut rng) = (Kernel::new(1), Log::default(), Rng::with_seed(1));
    let mut waiting: Vec<(usize, Vec<Claim>)> = Vec::new();
    for number in 0..2000 {
        let claims = random_claims(&mut rng);
        let choice = rng.u8(..20);
        match choice {
            0 => _ = kernel.storage_mut(),
            1..3 => kernel.wait_for(&kernel.fences_for(&claims)),
            3..5 => claims.iter().for_each(|&claim| kernel.wait_for_claim(claim)),
            _ => {
                submit(&kernel, &kernel.fences_for(&claims), number, &log);
                waiting.push((number, claims));
                continue;
            }
        }
        assert!(choice != 0 || !kernel.is_busy());
        assert!(kernel.is_busy() || choice == 0 || waiting.is_empty());

        let (ran, mut due) = (std::mem::take(&mut *log.lock()), vec![(number, claims)]);
        let turn = |task| ran.iter().position(|&other| other == task).unwrap_or(ran.len());
        for index in (0..waiting.len()).rev() {
            let (task, claims) = &waiting[index];
            let later = due.iter().filter(|(_, other)| conflict(claims, other));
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
fn wait_for_a_term_waits_for_its_claims() {
    let (kernel, log) = (Kernel::new(1), Log::default());
    submit(&kernel, &kernel.fences_for(&[claim(AccessKind::Values, false)]), 1, &log);
    kernel.wait_for_term(Term::Read(ComponentType::of::<Prefab>()));
    assert!(log.lock().is_empty());
    kernel.wait_for_term(Term::Write(ComponentType::of::<Prefab>()));
    assert_eq!(*log.lock(), [1]);
}

#[test]
fn dropped_kernel_finishes_its_tasks() {
    let log = Log::default();
    submit(&Kernel::new(1), &[], 1, &log);
    assert_eq!(*log.lock(), [1]);
}

#[test]
fn finished_readers_are_forgotten_but_not_one_whose_panic_is_unreported() {
    let (kernel, log) = (Kernel::new(1), Log::default());
    let [read, write] = [false, true].map(|write| [claim(AccessKind::Values, write)]);
    let (read, write) = (kernel.fences_for(&read), kernel.fences_for(&write));
    let unfinished = submit(&kernel, &read, 0, &log);
    let failure = crate::pool::Failure { name: "reader", payload: Box::new(()) };
    let failed = kernel.pool().submit_failure(failure);
    kernel.record(&read, failed);
    for number in 0..3000 {
        kernel.pool().wait(&[submit(&kernel, &read, number, &log)]);
    }
    let readers = blockers(&kernel, &write);
    assert!(readers.len() <= 1024, "{} readers are kept", readers.len());
    assert_eq!(readers[..2], [unfinished, failed]);

    assert!(kernel.drain().is_some());
    assert_eq!(blockers(&kernel, &write), []);
}

#[test]
fn panic_cancels_the_tasks_behind_its_fence_and_is_resumed_once() {
    let (kernel, log) = (Kernel::new(1), Log::default());
    let write = kernel.fences_for(&[claim(AccessKind::Values, true)]);
    submit(&kernel, &write, FAILING, &log);
    submit(&kernel, &write, 1, &log);
    submit(&kernel, &[], 2, &log);
    let payload = panic::catch_unwind(AssertUnwindSafe(|| kernel.wait_for(&write))).unwrap_err();
    assert_eq!(*payload.downcast::<String>().unwrap(), "job `numbered` panicked: as planned");
    submit(&kernel, &write, 3, &log);
    kernel.wait_all();
    assert_eq!(*log.lock(), [2, 3]);
}

#[test]
fn private_fence_is_reused_only_when_neither_an_owner_nor_a_task_has_it() {
    let (kernel, log) = (Kernel::new(1), Log::default());
    let take = || kernel.fences.borrow_mut().private();
    let owned = take();
    let unused = take().write_fence();
    assert_ne!(unused, owned.write_fence());
    assert_eq!(take().write_fence(), unused);

    submit(&kernel, &[unused], 1, &log);
    assert_ne!(take().write_fence(), unused);
    kernel.wait_all();
    assert_eq!(take().write_fence(), unused);
}

#[test]
fn faults_are_taken_in_the_order_of_their_work_and_earlier_ones_stay() {
    let kernel = Kernel::new(1);
    let work = [(); 3].map(|()| kernel.next_sequence());
    for index in [2, 0, 1] {
        kernel.faults.push(work[index], Error::new(ErrorKind::Failed, index.to_string()));
    }
    assert_eq!(kernel.faults.take(work[1]).unwrap_err().to_string(), "1\n2");
    assert_eq!(kernel.faults.take(work[0]).unwrap_err().to_string(), "0");
    assert!(kernel.faults.take(work[0]).is_ok());
}

#[test]
fn lanes_follow_each_other_and_stay_in_the_lower_half() {
    let kernel = Kernel::new(1);
    assert_eq!([3, 2, 1].map(|count| kernel.take_lanes(count)), [0, 3, 5]);
    let last = Entity::LANES / 2 - 2;
    kernel.lanes.set(last);
    assert_eq!([2, 1, 1].map(|count| kernel.take_lanes(count)), [last, 0, 1]);
}

#[test]
fn no_later_wait_lists_the_tasks_that_were_waited_for() {
    let (kernel, log) = (Kernel::new(1), Log::default());
    let [read, write] = [false, true].map(|it| kernel.fences_for(&[claim(AccessKind::Values, it)]));
    submit(&kernel, &write, 0, &log);
    let readers = [1, 2].map(|number| submit(&kernel, &read, number, &log));
    kernel.wait_for(&read);
    assert_eq!(blockers(&kernel, &write), readers);
    kernel.wait_for(&write);
    assert_eq!(blockers(&kernel, &write), []);
}
