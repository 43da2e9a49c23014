//! The parameter that records commands.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::custom::{Batches, CallInfo, Param, ParamState};
use super::list::misbound;
use super::run::{Redirect, RunSetup, Sender, Setup};
use crate::access::Channel;
use crate::commands::{
    CommandList, EndOfTick, IdSource, Pending, PlaybackPoint, Point, Recording, Standing,
};
use crate::state::keeps_nothing;
use crate::util::name::Label;
use crate::world::{Spares, Version};

/// Records commands that are played at the point `P`, by default at the [end of the tick](EndOfTick).
/// It derefs to a [`CommandList`], by way of plain `Commands`: a helper that takes `&mut Commands` accepts those of any
/// point, and what it records plays there.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Health(i32);
/// #[system(parallel)]
/// fn reap(entity: Entity, health: &Health, mut commands: Commands) {
///     if health.0 <= 0 {
///         commands.despawn(entity);
///     }
/// }
///
/// # let mut world = World::new();
/// let orc = world.spawn(Health(0));
/// world.run_system(ReapSystem)?;
/// assert!(!world.contains(orc));
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[repr(transparent)]
pub struct Commands<'w, P = EndOfTick>(Recorder<'w>, PhantomData<fn() -> P>);

struct Recorder<'w> {
    list: &'w mut CommandList,
    /// The lane of this call, until the list has been told. Most calls of a job record nothing.
    lane: Option<u64>,
}

impl Deref for Commands<'_> {
    type Target = CommandList;

    #[inline(always)]
    fn deref(&self) -> &CommandList {
        self.0.list
    }
}

impl DerefMut for Commands<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut CommandList {
        if let Some(lane) = self.0.lane.take() {
            self.0.list.enter(lane);
        }
        self.0.list
    }
}

impl<'w, P: PlaybackPoint> Deref for Commands<'w, P> {
    type Target = Commands<'w>;

    #[inline(always)]
    fn deref(&self) -> &Commands<'w> {
        // SAFETY: Both are transparent wrappers of a `Recorder<'w>`.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }
}

impl<'w, P: PlaybackPoint> DerefMut for Commands<'w, P> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Commands<'w> {
        // SAFETY: Both are transparent wrappers of a `Recorder<'w>`, and neither asks more of it.
        unsafe { &mut *std::ptr::from_mut(self).cast() }
    }
}

impl<P> fmt::Debug for Commands<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.list.fmt(f)
    }
}

/// What `Commands` can record for.
pub trait Destination: 'static {}

impl Destination for EndOfTick {}
impl<P: PlaybackPoint> Destination for P {}

impl<P: Destination> Param for Commands<'_, P> {
    type Source = ();
    type State = CommandsState;
    type Item<'w> = Commands<'w, P>;
    const CHANNEL: Channel = Channel::Commands(Label::of::<P>());

    #[inline(always)]
    fn get<'w>(
        (): (),
        state: &'w CommandsState,
        batch: &'w mut CommandBatch,
        call: CallInfo,
    ) -> Self::Item<'w> {
        let lane = Some(state.first_lane + call.chunk as u64);
        Commands(Recorder { list: &mut batch.0, lane }, PhantomData)
    }
}

/// The commands of one batch.
pub struct CommandBatch(CommandList);

impl Default for CommandBatch {
    fn default() -> Self {
        Self(CommandList::new())
    }
}

/// Where the commands of a run go. Those that wait are the world's state, not the parameter's.
pub struct CommandsState {
    /// The point as the parameter names it, and the one that this stands for where it was bound.
    label: Label,
    point: Arc<Point>,
    ids: IdSource,
    first_lane: u64,
    standing: Standing,
    spares: Spares<Recording>,
    /// The recording of the run, until `end` has filled it.
    unfilled: Option<Recording>,
    /// The same, until `post` has queued it.
    unposted: Option<Recording>,
}

keeps_nothing!([] CommandsState);

impl CommandsState {
    fn open_recording(&mut self) -> Recording {
        Arc::clone(self.unposted.insert(self.spares.pop().unwrap_or_default()))
    }
}

impl ParamState for CommandsState {
    type Batch = CommandBatch;
    type Output = ();

    fn new(setup: &mut Setup<'_>) -> Self {
        let (Channel::Commands(label), core) = (setup.channel, setup.core) else { misbound() };
        let ids = match setup.owner.job {
            None => IdSource::InOrder(Arc::clone(&core.next_ids)),
            Some(_) => IdSource::Placeholders,
        };
        let (point, spares) = (Point::of(core, label, setup.clock), core.spares());
        Self {
            label,
            point,
            ids,
            first_lane: 0,
            standing: Standing::Unknown,
            spares,
            unfilled: None,
            unposted: None,
        }
    }

    fn fork(&self) -> Option<Self> {
        let (point, ids, spares) = (Arc::clone(&self.point), self.ids.clone(), self.spares.clone());
        Some(Self { point, ids, spares, unfilled: None, unposted: None, ..*self })
    }

    fn begin(&mut self, run: &RunSetup<'_>) {
        (self.first_lane, self.standing) = (run.core.take_lanes(run.lanes), Standing::of(run.core));
        // A job's place in the queue is taken before anyone knows whether it records.
        if run.is_job {
            self.ids = run.lease.cloned().map_or(IdSource::Placeholders, IdSource::Leased);
            self.unfilled = Some(self.open_recording());
        }
    }

    #[inline(always)]
    fn open(&self, CommandBatch(list): &mut CommandBatch, call: CallInfo) {
        list.begin(&self.ids, call.batch);
        (list.since, list.standing) = (Version(call.since), self.standing);
    }

    fn end(&mut self, batches: Batches<'_, CommandBatch>, (): ()) {
        let (count, mut recording) = (batches.len(), self.unfilled.take());
        for (index, CommandBatch(filled)) in batches.enumerate().filter(|(_, it)| !it.0.is_empty())
        {
            let recording = recording.get_or_insert_with(|| self.open_recording());
            // Only its recorder is left if the buffer that it was for has been dropped.
            if Arc::strong_count(recording) == 1 {
                filled.clear();
                continue;
            }
            filled.end();
            let mut lists = recording.lock();
            if lists.len() < count {
                lists.resize_with(count, CommandList::new);
            }
            std::mem::swap(&mut lists[index], filled);
        }
    }

    fn recycle(batch: &mut CommandBatch) -> usize {
        batch.0.kept_bytes
    }

    fn post(&mut self, sender: &mut Sender<'_, '_>) {
        let (Some(recording), core) = (self.unposted.take(), sender.core) else { return };
        let pending = Pending {
            recording,
            origin: sender.origin,
            task: sender.task.map(|task| (Arc::clone(core.pool()), task)),
            mark: core.mark_despawns(),
            recorder: self.spares.return_to(),
        };
        let clock = core.activity.clock;
        match &mut sender.redirect {
            Some(Redirect::Buffer(buffer)) => buffer.post(pending),
            Some(Redirect::Point(point)) => point.post(core, sender.sequence, pending),
            // Plain `Commands` can be recorded in a tick of another group than their own, as by a job of
            // `World::jobs` or a system that derives something for that tick.
            None if clock.is_some() && !self.point.is(EndOfTick::resolve(self.label, clock)) => {
                Point::of(core, self.label, clock).post(core, sender.sequence, pending);
            }
            None => self.point.post(core, sender.sequence, pending),
        }
    }

    fn abort(&mut self, batches: Batches<'_, CommandBatch>) {
        self.unfilled = None;
        batches.for_each(|CommandBatch(list)| list.abandon_ids());
        // A job's recording has a place in the queue in any case.
        if let Some(recording) = self.unposted.take_if(|_| matches!(self.ids, IdSource::InOrder(_)))
        {
            recording.lock().iter_mut().for_each(CommandList::abandon_ids);
        }
    }
}
