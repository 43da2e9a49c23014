//! A blocking parallel loop over borrowed data, with work stealing.
//!
//! The indices are dealt into one lane per thread. A thread starts on its own lane, so it meets
//! the same data frame after frame, and then takes what is left of the others.
//!
//! The section lives on its owner's stack. Helpers find it through the pool's list, and are counted
//! there while they use it. The owner returns only after it has closed the section to newcomers and
//! seen that count at zero, both under the pool's lock.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crossbeam_utils::CachePadded;
use smallvec::SmallVec;

use super::{Guard, Open, Shared, Workers};
use crate::util::payload::dispose;
use crate::util::sync::{AtomicUsize, Mutex, MutexGuard};

/// More threads than this share lanes.
const MAX_LANES: usize = 16;

struct Lane {
    /// Only shares out indices. What the body wrote is published by the pool's lock.
    next: AtomicUsize,
    end: usize,
}

struct Section<'a> {
    body: &'a (dyn Fn(Workers<'_>, usize) + Sync),
    lanes: SmallVec<[CachePadded<Lane>; MAX_LANES]>,
    /// The panic with the lowest index.
    panic: Mutex<Option<(usize, Box<dyn Any + Send>)>>,
}

impl Section<'_> {
    /// Runs indices until none is left. It never unwinds.
    fn run(&self, workers: Workers<'_>) {
        let (after, from_own) = self.lanes.split_at(workers.seat % self.lanes.len());
        for lane in from_own.iter().chain(after) {
            while lane.next.load(Relaxed) < lane.end {
                let index = lane.next.fetch_add(1, Relaxed);
                if index < lane.end
                    && let Err(payload) =
                        panic::catch_unwind(AssertUnwindSafe(|| (self.body)(workers, index)))
                {
                    let mut first = self.panic.lock();
                    let displaced = match &*first {
                        Some((earlier, _)) if *earlier < index => Some((index, payload)),
                        _ => first.replace((index, payload)),
                    };
                    drop(first);
                    if let Some((_, payload)) = displaced {
                        dispose(payload);
                    }
                }
            }
        }
    }
}

impl Workers<'_> {
    /// Calls `body` once with each index below `count`, and then resumes the first panic, if any.
    pub(crate) fn run_each(self, count: usize, body: &(dyn Fn(Workers<'_>, usize) + Sync)) {
        let pool = self.pool;
        let lanes = pool.threads().min(count).min(MAX_LANES);
        if lanes <= 1 {
            return (0..count).for_each(|index| body(self, index));
        }
        let lane = |lane| {
            let Range { start, end } = share(count, lanes, lane);
            CachePadded::new(Lane { next: AtomicUsize::new(start), end })
        };
        let section =
            Section { body, lanes: (0..lanes).map(lane).collect(), panic: Mutex::new(None) };
        let address = std::ptr::from_ref(&section).cast::<()>().cast_mut();

        let _waiting = pool.note_wait();
        let mut state = pool.state.lock();
        state.sections.push(Open {
            section: AtomicPtr::new(address),
            task: self.task,
            helpers: 0,
            closed: false,
        });
        pool.work.raise_all(&state);
        pool.progress.raise_all(&state);
        MutexGuard::unlocked(&mut state, || section.run(self));
        find(&mut state, address).closed = true;
        while find(&mut state, address).helpers > 0 {
            pool.progress.wait(&mut state);
        }
        state.sections.retain(|open| open.section.load(Relaxed) != address);
        drop(state);

        if let Some((_, payload)) = section.panic.into_inner() {
            panic::resume_unwind(payload);
        }
    }

    /// Calls `body` with each run of `batch` items and the index of its first.
    pub(crate) fn run_on_slices<T: Send>(
        self,
        items: &mut [T],
        batch: usize,
        body: &(dyn Fn(Workers<'_>, usize, &mut [T]) + Sync),
    ) {
        let (len, parts) = (items.len(), Parts::new(items));
        self.run_each(len.div_ceil(batch), &|workers, index| {
            let first = index * batch;
            // SAFETY: Each index comes once, so the ranges are disjoint.
            body(workers, first, unsafe { parts.take(first..first + batch.min(len - first)) });
        });
    }
}

/// A slice that threads take disjoint parts of.
pub(crate) struct Parts<'a, T>(*mut T, usize, PhantomData<&'a mut [T]>);

// SAFETY: It only hands `&mut T` to other threads.
unsafe impl<T: Send> Sync for Parts<'_, T> {}

impl<'a, T> Parts<'a, T> {
    pub(crate) fn new(items: &'a mut [T]) -> Self {
        Self(items.as_mut_ptr(), items.len(), PhantomData)
    }

    /// # Safety
    ///
    /// No item may be taken twice.
    pub(crate) unsafe fn take(&self, range: Range<usize>) -> &'a mut [T] {
        assert!(range.start <= range.end && range.end <= self.1);
        // SAFETY: The range is in bounds, and no other call has taken an item of it.
        unsafe { std::slice::from_raw_parts_mut(self.0.add(range.start), range.len()) }
    }
}

/// Part `index` of `0..count`, cut into `parts` nearly equal ranges.
fn share(count: usize, parts: usize, index: usize) -> Range<usize> {
    let edge = |index: usize| index * (count / parts) + index.min(count % parts);
    edge(index)..edge(index + 1)
}

fn find<'a>(state: &'a mut Guard<'_>, section: *mut ()) -> &'a mut Open {
    let open = state.sections.iter_mut().find(|open| open.section.load(Relaxed) == section);
    open.expect("a section is listed until its helpers have left")
}

impl Shared {
    /// Helps with one open section: `any`, or one of a wanted task. Returns whether there was one.
    pub(super) fn join_section(&self, state: &mut Guard<'_>, seat: usize, any: bool) -> bool {
        let super::State { graph, sections, .. } = &mut **state;
        let wanted = |open: &Open| any || open.task.is_some_and(|task| graph.is_wanted(task));
        let candidates = sections.iter_mut().filter(|open| !open.closed && wanted(open));
        let Some(open) = candidates.min_by_key(|open| open.helpers) else { return false };
        open.helpers += 1;
        let (section, task) = (open.section.load(Relaxed), open.task);
        MutexGuard::unlocked(state, || {
            // SAFETY: A section is `Sync`, and its owner keeps it alive while `helpers` counts this thread.
            unsafe { &*section.cast::<Section<'_>>() }.run(Workers { pool: self, seat, task });
        });
        let open = find(state, section);
        open.closed = true;
        open.helpers -= 1;
        if open.helpers == 0 {
            self.progress.raise_all(state);
        }
        true
    }
}
