//! Playback points: the places in a frame where commands are applied.

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::Pending;
use super::queue::{Playing, Queue};
use crate::error::{Error, ErrorKind};
use crate::util::backlog::{Limit, Stall};
use crate::util::name::Label;
use crate::util::origin::Origin;
use crate::util::sort;
use crate::world::{By, Release, World, WorldCore};

/// A place where commands are played. Declare one with [`playback_point`](crate::playback_point).
///
/// To choose a point, standard or your own, name it in `Commands<P>`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// #[system(group = Initialization)]
/// fn reinforce(mut commands: Commands<EndInitialization>) {
///     commands.spawn(Position(0.0));
/// }
///
/// #[system(parallel)]
/// fn march(position: &mut Position) {
///     position.0 += 1.0;
/// }
///
/// schedule.add_all((ReinforceSystem, MarchSystem)).update(&mut world, 0.01)?;
/// assert_eq!(world.single::<Position>()?.0, 1.0); // it has marched in its first frame
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a playback point",
    note = "use a standard one such as `EndSimulation`, or put `#[playback_point]` on a unit struct",
    note = "a helper needs no type parameter for the point: `&mut Commands` takes those of any"
)]
pub trait PlaybackPoint: 'static {
    #[doc(hidden)]
    const ONLY_A_MACRO_IMPLEMENTS_THIS: ();
}

/// Where plain [`Commands`](crate::Commands) play. In a group with a clock, such as
/// [`FixedStep`](crate::FixedStep), it is the end of each of that group's ticks. Anywhere else it is
/// [`EndSimulation`].
#[derive(Clone, Copy, Debug, Default)]
pub struct EndOfTick;

/// Plays commands at the end of [`Simulation`](crate::Simulation). It is the default point of `Commands`.
///
/// See [`PlaybackPoint`](crate::PlaybackPoint) for an example.
#[derive(Clone, Copy, Debug, Default)]
pub struct EndSimulation;

impl EndOfTick {
    /// What `point` stands for, where `clock` is the nearest group with a clock. Such a group is the
    /// name of its own point.
    pub(crate) fn resolve(point: Label, clock: Option<Label>) -> Label {
        if point.id != TypeId::of::<Self>() {
            point
        } else {
            clock.unwrap_or(Label::of::<EndSimulation>())
        }
    }
}

/// Where a recording stands among those of all points.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Turn {
    /// That of its system run or job.
    sequence: u64,
    /// Tells apart the parameters of one.
    posted: u64,
}

/// The commands that wait for one point of one world. Only the main thread uses it.
pub(crate) struct Point {
    pub(super) label: Label,
    /// Spares an idle point the lock.
    pub(super) waiting: AtomicBool,
    /// The queue, and the turn of each recording in it.
    pub(super) queue: Mutex<(Queue, Vec<Turn>)>,
    pub(super) stall: Mutex<Stall>,
}

/// The points of a world, oldest first. They never go away.
#[derive(Default)]
pub(crate) struct AllPoints(pub(super) Mutex<Vec<Arc<Point>>>);

impl Point {
    /// `clock` is as for [`EndOfTick::resolve`].
    pub(crate) fn of(core: &WorldCore, label: Label, clock: Option<Label>) -> Arc<Self> {
        let label = EndOfTick::resolve(label, clock);
        let all = core.shared::<AllPoints>();
        let mut points = all.0.lock();
        if let Some(point) = points.iter().find(|point| point.is(label)) {
            return Arc::clone(point);
        }
        let (waiting, queue, stall) = Default::default();
        let point = Arc::new(Self { label, waiting, queue, stall });
        core.release_on_shrink(Arc::downgrade(&point) as _);
        Arc::clone(points.push_mut(point))
    }

    #[inline]
    pub(crate) fn is(&self, label: Label) -> bool {
        self.label.id == label.id
    }

    pub(crate) fn post(&self, core: &WorldCore, sequence: u64, pending: Pending) {
        let (queue, turns) = &mut *self.queue.lock();
        // A system posts when it returns, which is after the jobs that it scheduled.
        let place = turns.partition_point(|other| other.sequence <= sequence);
        turns.insert(place, Turn { sequence, posted: core.next_sequence() });
        queue.pending.insert(place, pending);
        self.waiting.store(true, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn is_waiting(&self) -> bool {
        self.waiting.load(Relaxed)
    }

    /// As far as the jobs that record have finished.
    pub(crate) fn has_commands(&self) -> bool {
        self.is_waiting() && self.queue.lock().0.has_commands()
    }

    #[inline]
    #[track_caller]
    pub(crate) fn play(&self, world: &mut World) -> Result<(), Error> {
        if self.is_waiting() { self.play_waiting(world, Playing::Point) } else { Ok(()) }
    }

    /// Drops the commands, but for those that add or remove cleanup components.
    pub(crate) fn play_cleanup(&self, world: &mut World) {
        // Such a playback reports nothing.
        _ = self.play_waiting(world, Playing::CleanupOnly);
    }

    #[track_caller]
    fn play_waiting(&self, world: &mut World, playing: Playing) -> Result<(), Error> {
        {
            let (queue, _) = &*self.queue.lock();
            queue.wait();
            if queue.has_commands() {
                world.core.wait_all();
            }
        }
        // A closure that plays may record for this point again, so the queue is taken out.
        let (mut queue, mut turns) = std::mem::take(&mut *self.queue.lock());
        self.waiting.store(false, Relaxed);
        let result = self.play_queue(&mut queue, world, playing);
        if !self.is_waiting() {
            turns.clear();
            *self.queue.lock() = (queue, turns);
        }
        result
    }

    /// Plays the recordings from sequence number `first` on, and leaves the older ones waiting.
    #[track_caller]
    pub(crate) fn play_from(&self, first: u64, world: &mut World) -> Result<(), Error> {
        if !self.is_waiting() {
            return Ok(());
        }
        let older = self.queue.lock().1.partition_point(|turn| turn.sequence < first);
        if older == 0 {
            return self.play(world);
        }
        let mut newer = Queue::default();
        {
            let (queue, turns) = &mut *self.queue.lock();
            if older == turns.len() {
                return Ok(());
            }
            world.core.wait_all();
            turns.truncate(older);
            newer.pending = queue.pending.split_off(older);
        }
        self.play_queue(&mut newer, world, Playing::Point)
    }

    #[inline(always)]
    fn play_queue(
        &self,
        queue: &mut Queue,
        world: &mut World,
        playing: Playing,
    ) -> Result<(), Error> {
        let former =
            world.begin_act(|| By::Commands { point: self.label.to_string(), system: None });
        let result = queue.play(world, playing);
        world.end_act(former);
        result
    }

    /// Drops the recordings that were left empty, and returns an error if too much has waited for too
    /// long. No job may be running.
    fn check_backlog(&self, limit: &Limit) -> Option<Error> {
        let (queue, turns) = &mut *self.queue.lock();
        let mut are_empty = queue.pending.iter().map(|pending| pending.len() == 0);
        turns.retain(|_| are_empty.next() == Some(false));
        queue.pending.retain(|pending| pending.len() > 0);
        self.waiting.store(!turns.is_empty(), Relaxed);
        self.stall.lock().has_lasted(turns.first()?.posted, limit).then_some(())?;
        let count: usize = queue.pending.iter().map(Pending::len).sum();
        let (label, origin) = (self.label, queue.pending[0].origin);
        let message = || {
            format!(
                "{count} commands, the oldest from {origin}, wait for `{label}`, which is not being \
                 played\nhelp: add it to the schedule and let it run, or call \
                 `world.playback::<{label}>()`; to keep more than {}, call \
                 `Schedule::set_backlog_limit`",
                limit.values
            )
        };
        (count > limit.values).then(|| Error::new(ErrorKind::Backlog, message()))
    }
}

impl Release for Point {
    fn release(&self) {
        let (queue, turns) = &mut *self.queue.lock();
        *queue = Queue { pending: std::mem::take(&mut queue.pending), ..Queue::default() };
        queue.pending.shrink_to_fit();
        turns.shrink_to_fit();
    }
}

impl World {
    /// The points with recordings from sequence number `first` on, in the order of the earliest.
    pub(crate) fn points_recorded_from(
        &mut self,
        first: u64,
    ) -> impl Iterator<Item = Arc<Point>> + use<> {
        let earliest = |point: &Point| {
            let (_, turns) = &*point.queue.lock();
            turns.get(turns.partition_point(|turn| turn.sequence < first)).copied()
        };
        let all = self.core.shared::<AllPoints>();
        let all = all.0.lock();
        let points = all.iter().filter(|point| point.is_waiting());
        let mut points: SmallVec<[_; 4]> =
            points.filter_map(|point| Some((earliest(point)?, Arc::clone(point)))).collect();
        sort::by_key(&mut points, |(turn, _)| *turn);
        points.into_iter().map(|(_, point)| point)
    }

    /// An error for each point at which too much has waited for too long. No job may be running.
    pub(crate) fn check_command_backlogs(&mut self, limit: &Limit, report: impl FnMut(Error)) {
        self.points_recorded_from(0)
            .filter_map(|point| point.check_backlog(limit))
            .for_each(report);
    }

    /// Plays what has been recorded from sequence number `first` on, and logs its faults.
    #[track_caller]
    pub(crate) fn play_recorded_from(&mut self, first: u64) {
        self.core.wait_all();
        let id = self.core.id;
        for point in self.points_recorded_from(first) {
            // A closure can have put another world in place.
            if self.core.id == id
                && let Err(error) = point.play_from(first, self)
            {
                self.core.faults.push(self.core.next_sequence(), error);
            }
        }
    }

    /// Each recording that waits with a command that is not local: its point, and who recorded it.
    pub(crate) fn waiting_commands(&self) -> Vec<(Label, Origin)> {
        self.core.wait_all();
        let mut found = Vec::new();
        for point in self.core.shared::<AllPoints>().0.lock().iter() {
            let (queue, _) = &*point.queue.lock();
            #[expect(clippy::len_zero, reason = "`is_empty` counts local commands too")]
            let has_commands =
                |it: &&Pending| it.recording.lock().iter().any(|list| list.len() > 0);
            found.extend(
                queue.pending.iter().filter(has_commands).map(|it| (point.label, it.origin)),
            );
        }
        found
    }

    /// Plays the waiting commands that concern what is local, as far as they can go before the others.
    pub(crate) fn play_local_commands(&mut self) -> Result<(), Error> {
        self.core.wait_all();
        let mut local = Queue::default();
        for point in self.points_recorded_from(0) {
            let (queue, _) = &*point.queue.lock();
            let free = queue.pending.iter().filter(|it| it.can_play_local_first());
            local.pending.extend(free.filter_map(Pending::take_local));
        }
        local.play(self, Playing::Point)
    }

    /// Plays the commands that wait for the point `P`. A schedule does this when it reaches `P`.
    ///
    /// It waits for the jobs that record for `P`, and if there is a command, for all jobs.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
    /// # let mut world = World::new();
    /// struct Reap;
    ///
    /// #[job]
    /// impl Reap {
    ///     fn execute(&self, entity: Entity, _: &Burning, mut commands: Commands<EndSimulation>) {
    ///         commands.despawn(entity);
    ///     }
    /// }
    ///
    /// let hut = world.spawn(Burning);
    /// world.jobs().parallel(Reap);
    /// assert!(world.contains(hut));
    /// world.playback::<EndSimulation>()?;
    /// assert!(!world.contains(hut));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The commands that could not apply. All others were applied.
    #[track_caller]
    pub fn playback<P: PlaybackPoint>(&mut self) -> Result<(), Error> {
        Point::of(&self.core, Label::of::<P>(), None).play(self)
    }
}
