//! A list of parameters, bound to one world.
//!
//! Commands and events are *mail*. The main thread opens a run, which fixes the events that it
//! reads and the lanes of its placeholders. The run writes into its drawers, and delivers them when
//! it ends without a panic. A job's mail is addressed and posted when it is scheduled, and a
//! system's when it returns.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Drawer, Redirect, Slot};
use crate::access::{Need, Parameter};
use crate::commands::{CommandList, Origin, Pending, Recording};
use crate::error::{Error, ErrorKind, Faults};
use crate::events::Segment;
use crate::payload::dispose;
use crate::pool::TaskId;
use crate::query::{NO_FILTERS, Scope};
use crate::storage::Storage;
use crate::world::Kernel;

/// The drawers of one batch, and the errors that it returned.
pub(crate) struct Desk {
    pub(crate) drawers: Vec<Drawer>,
    pub(crate) faults: Faults,
}

pub(crate) struct Bound {
    pub(super) params: Vec<Parameter>,
    pub(crate) slots: Vec<Slot>,
    /// There is always one.
    pub(crate) desks: Vec<Desk>,
    pub(crate) has_singles: bool,
    pub(crate) has_mail: bool,
}

/// Whether each `Single` has its one match.
pub(crate) enum Readiness {
    Ready,
    /// The parameter of this name has none.
    Missing(&'static str),
}

/// The main thread's share of a job's mail, to be posted once the job has an id.
pub(crate) struct Addressed(SmallVec<[(usize, Parcel); 2]>);

enum Parcel {
    Commands(Recording),
    Events(Arc<Segment>),
}

impl Bound {
    pub(crate) fn new(params: &[Parameter], kernel: &Kernel) -> Self {
        Self::with_slots(params, params.iter().map(|param| Slot::bind(param, kernel)).collect())
    }

    pub(crate) fn duplicate(&self) -> Self {
        Self::with_slots(&self.params, self.slots.iter().map(Slot::duplicate).collect())
    }

    fn with_slots(params: &[Parameter], slots: Vec<Slot>) -> Self {
        let any = |wanted: fn(&Need) -> bool| params.iter().any(|param| wanted(&param.need));
        let mut bound = Self {
            params: params.to_vec(),
            slots,
            desks: Vec::new(),
            has_singles: any(|need| matches!(need, Need::Single(_))),
            has_mail: any(|need| {
                matches!(need, Need::Commands(_) | Need::Emit(_) | Need::Events(_))
            }),
        };
        bound.add_desks(1);
        bound
    }

    /// Makes sure that there are desks for `batches` batches.
    pub(crate) fn add_desks(&mut self, batches: usize) {
        while self.desks.len() < batches {
            let drawers = self.params.iter().map(|param| Drawer::new(param.need)).collect();
            self.desks.push(Desk { drawers, faults: Faults::default() });
        }
    }

    #[inline]
    pub(crate) fn refresh(&mut self, storage: &Storage) {
        for slot in &mut self.slots {
            if let Slot::Query(plan) | Slot::Single(plan) = slot {
                plan.refresh(storage);
            }
        }
    }

    #[inline]
    pub(crate) fn refresh_singles(&mut self, storage: &Storage) {
        if self.has_singles {
            self.refresh(storage);
        }
    }

    /// Whether any query or `Single` matches an archetype that has entities.
    pub(crate) fn has_rows(&self) -> bool {
        self.slots.iter().zip(&self.params).any(|(slot, param)| {
            matches!(slot, Slot::Query(plan) | Slot::Single(plan) if plan.has_rows())
                && !matches!(param.need, Need::QueryMask(_))
        })
    }

    /// Lists the table of each `Single`. False unless each is all that its `Single` matches, with
    /// no test.
    pub(crate) fn list_single_tables(
        &mut self,
        storage: &Storage,
        tables: &mut SmallVec<[u32; 4]>,
    ) -> bool {
        self.refresh_singles(storage);
        self.slots.iter().all(|slot| {
            let Slot::Single(plan) = slot else { return true };
            plan.sole_table().map(|table| tables.push(table)).is_some()
        })
    }

    /// Counts the matches of each `Single`. It calls `wait` first if that takes bits or versions.
    #[inline]
    pub(crate) fn readiness(&self, scope: &Scope<'_>, wait: impl Fn()) -> Result<Readiness, Error> {
        if self.has_singles { self.count_singles(scope, &wait) } else { Ok(Readiness::Ready) }
    }

    fn count_singles(&self, scope: &Scope<'_>, wait: &dyn Fn()) -> Result<Readiness, Error> {
        let mut readiness = Readiness::Ready;
        for (slot, param) in self.slots.iter().zip(&self.params) {
            let Slot::Single(plan) = slot else { continue };
            if plan.tests_rows() {
                wait();
            }
            match scope.view(plan, &NO_FILTERS).count() {
                0 => readiness = Readiness::Missing(param.name),
                1 => {}
                count => {
                    let message =
                        format!("`{}` is a `Single`, but {count} entities match it", param.name);
                    return Err(Error::new(ErrorKind::NotSingle, message));
                }
            }
        }
        Ok(readiness)
    }

    /// Adds the jobs whose events are unread to `tasks`.
    pub(crate) fn event_blockers(&self, tasks: &mut Vec<TaskId>) {
        for slot in &self.slots {
            if let Slot::Events { reader, .. } = slot {
                reader.blockers(tasks);
            }
        }
    }

    /// Gives up the unread events, as the reader is not running.
    pub(crate) fn skip_events(&self) {
        for slot in &self.slots {
            if let Slot::Events { reader, .. } = slot {
                reader.skip();
            }
        }
    }

    /// Starts a run that may need `lanes` lanes per `Commands`.
    pub(crate) fn open(&mut self, kernel: &Kernel, lanes: usize) {
        for slot in &mut self.slots {
            match slot {
                Slot::Commands { first_lane, .. } => *first_lane = kernel.take_lanes(lanes),
                Slot::Emit { stream, position, .. } => *position = stream.end(),
                Slot::Events { reader, unread } => reader.take(unread),
                _ => {}
            }
        }
    }

    /// Sets aside a recording or segment for each slot that sends, or with `all` false, that has sent.
    pub(crate) fn address(&mut self, all: bool) -> Addressed {
        let mut addressed = Addressed(SmallVec::new());
        for (index, slot) in self.slots.iter_mut().enumerate() {
            if !all && !self.desks[0].drawers[index].has_mail() {
                continue;
            }
            addressed.0.push((
                index,
                match slot {
                    Slot::Commands { recordings, open, .. } => {
                        Parcel::Commands(Arc::clone(open.insert(recordings.take_idle())))
                    }
                    Slot::Emit { stream, open, .. } => {
                        Parcel::Events(Arc::clone(&open.insert(stream.blank()).segment))
                    }
                    _ => continue,
                },
            ));
        }
        addressed
    }

    /// Posts mail that `self`, or a duplicate of it, has addressed.
    pub(crate) fn post(
        &self,
        addressed: Addressed,
        sender: Sender<'_>,
        mut redirect: Option<Redirect<'_>>,
    ) {
        for (index, parcel) in addressed.0 {
            match (&self.slots[index], parcel) {
                (Slot::Commands { point, .. }, Parcel::Commands(recording)) => {
                    let task = sender.task.map(|task| (Arc::clone(sender.kernel.pool()), task));
                    let pending = Pending { recording, origin: sender.origin, task };
                    match &mut redirect {
                        None => point.post(sender.kernel, sender.sequence, pending),
                        Some(Redirect::Point(point)) => {
                            point.post(sender.kernel, sender.sequence, pending)
                        }
                        Some(Redirect::Buffer(buffer)) => buffer.post(pending),
                    }
                }
                (Slot::Emit { stream, position, .. }, Parcel::Events(segment)) => {
                    stream.post(
                        segment,
                        sender.task,
                        sender.origin.job.is_none().then_some(*position),
                    );
                }
                _ => super::misbound(),
            }
        }
    }

    /// Ends a run by moving its mail to where it was addressed.
    pub(crate) fn deliver(&mut self) {
        for (index, slot) in self.slots.iter_mut().enumerate() {
            let drawers = self.desks.iter_mut().map(|desk| &mut desk.drawers[index]);
            match slot {
                Slot::Commands { open, .. } => {
                    let Some(recording) = open.take() else { continue };
                    let mut lists = recording.lock();
                    // Only its recorder is left if the buffer that it was for has been dropped.
                    let wanted = Arc::strong_count(&recording) > 2;
                    lists.resize_with(drawers.len(), CommandList::new);
                    for (list, drawer) in lists.iter_mut().zip(drawers) {
                        match drawer {
                            Drawer::Commands(filled) if wanted && !filled.is_empty() => {
                                std::mem::swap(list, filled)
                            }
                            drawer => drawer.discard_mail(),
                        }
                    }
                }
                Slot::Emit { open, .. } => {
                    let lists = drawers.filter_map(|drawer| {
                        if let Drawer::Events(list) = drawer { list.as_mut() } else { None }
                    });
                    if let Some(blank) = open.take() {
                        blank.fill(lists);
                    }
                }
                Slot::Events { unread, .. } => unread.clear(),
                _ => {}
            }
        }
    }

    /// Ends a run that panicked or was cancelled.
    #[cold]
    pub(crate) fn discard(&mut self) {
        for slot in &mut self.slots {
            match slot {
                Slot::Commands { open, .. } => *open = None,
                Slot::Emit { open, .. } => *open = None,
                Slot::Events { unread, .. } => unread.clear(),
                _ => {}
            }
        }
        for desk in &mut self.desks {
            desk.faults = Faults::default();
            for (drawer, param) in desk.drawers.iter_mut().zip(&self.params) {
                if drawer.has_mail() {
                    // The run's own panic is the one to report, and no mail may stay for the next.
                    let mail = std::mem::replace(drawer, Drawer::new(param.need));
                    panic::catch_unwind(AssertUnwindSafe(|| drop(mail))).unwrap_or_else(dispose);
                }
            }
        }
    }
}

/// Who posts mail.
#[derive(Clone, Copy)]
pub(crate) struct Sender<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) origin: Origin,
    pub(crate) sequence: u64,
    /// The job, unless it has finished.
    pub(crate) task: Option<TaskId>,
}
