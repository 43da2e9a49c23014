//! A list of parameters, bound to one world.
//!
//! Commands and events are *mail*. The main thread opens a run, which fixes the events that it
//! reads and the lanes of its placeholders. The run writes into its drawers, and delivers them when
//! it ends without a panic. A job's mail is addressed and posted when it is scheduled, and a
//! system's when it returns.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Drawer, Redirect, Setup, Slot};
use crate::access::{Need, Parameter};
use crate::commands::{CommandList, EndOfTick, IdSource, Lease, Origin, Pending, Point, Recording};
use crate::error::{Error, ErrorKind, Faults};
use crate::events::{Keep, Posting, Reader, Segment};
use crate::payload::dispose;
use crate::pool::TaskId;
use crate::query::{NO_FILTERS, Scope};
use crate::storage::Storage;
use crate::world::{Kernel, Spares};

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
    /// Whether a run has to be opened and closed.
    pub(crate) has_mail: bool,
    /// The large drawers between runs, each with its desk and its place there.
    pub(super) put_away: Option<Spares<(usize, usize, Drawer)>>,
    pub(super) has_put_away: bool,
}

/// One run of a system or job.
#[derive(Clone, Copy)]
pub(crate) struct Opening<'a> {
    pub(crate) kernel: &'a Kernel,
    /// How many lanes each `Commands` may need.
    pub(crate) lanes: usize,
    /// For a job of a system, the version of that system's run.
    pub(crate) run: Option<u64>,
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
    pub(crate) fn new(params: &[Parameter], setup: Setup<'_>) -> Self {
        let slots = params.iter().map(|param| Slot::bind(param, setup)).collect();
        Self::with_slots(params, slots, setup.kernel)
    }

    pub(crate) fn duplicate(&self, kernel: &Kernel) -> Self {
        Self::with_slots(&self.params, self.slots.iter().map(Slot::duplicate).collect(), kernel)
    }

    fn with_slots(params: &[Parameter], slots: Vec<Slot>, kernel: &Kernel) -> Self {
        let any = |wanted: fn(&Need) -> bool| params.iter().any(|param| wanted(&param.need));
        let keeps_memory =
            any(|need| matches!(need, Need::Commands(_) | Need::Emit(_) | Need::Scratch));
        let mut bound = Self {
            params: params.to_vec(),
            slots,
            desks: Vec::new(),
            has_singles: any(|need| matches!(need, Need::Single(_))),
            has_mail: keeps_memory
                || any(|need| {
                    matches!(
                        need,
                        Need::Events(_) | Need::Array(_) | Need::ArrayMut(_) | Need::Overstep(_)
                    )
                }),
            put_away: keeps_memory.then(|| kernel.spares()),
            has_put_away: false,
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

    /// Adds the jobs whose events are unread to `tasks`. `run` is as in an [`Opening`].
    pub(crate) fn event_blockers(&self, run: Option<u64>, tasks: &mut Vec<TaskId>) {
        self.readers().for_each(|reader| reader.blockers(run, tasks));
    }

    /// Moves past the unread events, as the reader is not running.
    pub(crate) fn pass_over_events(&self, keep: Keep) {
        self.readers().for_each(|reader| reader.pass_over(keep));
    }

    fn readers(&self) -> impl Iterator<Item = &Reader> {
        self.slots.iter().filter_map(|slot| {
            if let Slot::Events { reader, .. } = slot { Some(reader) } else { None }
        })
    }

    /// Starts a run.
    pub(crate) fn open(&mut self, Opening { kernel, lanes, run }: Opening<'_>) {
        if let (true, Some(put_away)) = (std::mem::take(&mut self.has_put_away), &self.put_away) {
            while let Some((desk, index, drawer)) = put_away.pop() {
                self.desks[desk].drawers[index] = drawer;
            }
        }
        for slot in &mut self.slots {
            match slot {
                Slot::Commands { first_lane, .. } => *first_lane = kernel.take_lanes(lanes),
                Slot::Emit { stream, position, .. } => *position = stream.position(),
                Slot::Events { reader, unread } => reader.take(run, unread),
                Slot::Overstep { group, value } => *value = kernel.overstep(*group),
                _ => {}
            }
        }
        self.note_borrow(kernel);
    }

    /// Tells the world that the parameters are about to be used.
    pub(crate) fn note_borrow(&self, kernel: &Kernel) {
        for (slot, param) in self.slots.iter().zip(&self.params) {
            match (slot, param.need) {
                (Slot::Commands { ids: IdSource::InOrder(_), .. }, _) => kernel.open_ids(),
                (_, Need::Array(element) | Need::ArrayMut(element)) => {
                    kernel.activity.note_array_read(element.id)
                }
                _ => {}
            }
        }
    }

    /// Has the `Commands` of a job take their ids from `lease`, or return placeholders.
    pub(crate) fn lease_ids(&mut self, lease: Option<&Arc<Lease>>) {
        for slot in &mut self.slots {
            if let Slot::Commands { ids, .. } = slot {
                *ids = lease.cloned().map_or(IdSource::Placeholders, IdSource::Leased);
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
                    Slot::Commands { spares, open, .. } => {
                        Parcel::Commands(Arc::clone(open.insert(spares.pop().unwrap_or_default())))
                    }
                    Slot::Emit { spares, open, .. } => Parcel::Events(Arc::clone(
                        &open.insert(spares.pop().unwrap_or_default()).segment,
                    )),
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
                (Slot::Commands { point, spares, .. }, Parcel::Commands(recording)) => {
                    let task = sender.task.map(|task| (Arc::clone(sender.kernel.pool()), task));
                    let (mark, recorder) = (sender.kernel.mark_despawns(), spares.return_to());
                    let pending =
                        Pending { recording, origin: sender.origin, task, mark, recorder };
                    match &mut redirect {
                        None => {
                            let tick = self.point_of_tick(index, point, sender.kernel);
                            tick.as_ref().unwrap_or(point).post(
                                sender.kernel,
                                sender.sequence,
                                pending,
                            )
                        }
                        Some(Redirect::Point(point)) => {
                            point.post(sender.kernel, sender.sequence, pending)
                        }
                        Some(Redirect::Buffer(buffer)) => buffer.post(pending),
                    }
                }
                (Slot::Emit { stream, position, spares, .. }, Parcel::Events(segment)) => {
                    let posting = match sender.origin.job {
                        None => Posting::System(*position),
                        Some(_) => Posting::Job(sender.task),
                    };
                    stream.post(
                        segment,
                        spares,
                        posting,
                        sender.kernel.storage().tables().vacancies(),
                    );
                }

                _ => super::misbound(),
            }
        }
    }

    /// The point for plain `Commands` that are recorded in a tick of another group than their own, as by
    /// a job of `World::jobs` or a system that derives something for that tick.
    #[inline]
    fn point_of_tick(&self, index: usize, own: &Point, kernel: &Kernel) -> Option<Arc<Point>> {
        let (Need::Commands(label), Some(clock)) = (self.params[index].need, kernel.activity.clock)
        else {
            return None;
        };
        let label = EndOfTick::resolve(label, Some(clock));
        (!own.is(label)).then(|| Point::of(kernel, label, None))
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
                    let wanted = Arc::strong_count(&recording) > 1;
                    lists.resize_with(drawers.len(), CommandList::new);
                    for (list, drawer) in lists.iter_mut().zip(drawers) {
                        match drawer {
                            Drawer::Commands(filled) if wanted && !filled.is_empty() => {
                                filled.end();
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
        let Some(put_away) = &self.put_away else { return };
        for (number, desk) in self.desks.iter_mut().enumerate() {
            for (index, drawer) in
                desk.drawers.iter_mut().enumerate().filter(|(_, it)| it.is_large())
            {
                put_away.push((
                    number,
                    index,
                    std::mem::replace(drawer, Drawer::new(self.params[index].need)),
                ));
                self.has_put_away = true;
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
                if let Drawer::Commands(list) = drawer {
                    list.abandon_ids();
                }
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
