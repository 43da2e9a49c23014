//! Playback points: the places in a frame where commands are applied.

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::Pending;
use super::queue::Queue;
use crate::error::Error;
use crate::world::{Kernel, World};

/// A place where commands are played. Declare one with [`playback_point`](crate::playback_point).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a playback point",
    note = "use a standard one such as `EndSimulation`, or put `#[playback_point]` on a unit struct"
)]
pub trait PlaybackPoint: 'static {
    #[doc(hidden)]
    const ONLY_A_MACRO_IMPLEMENTS_THIS: ();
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
#[derive(Default)]
pub(crate) struct Point {
    /// Spares an idle point the lock.
    pub(super) waiting: AtomicBool,
    /// The queue, and the turn of each recording in it.
    pub(super) queue: Mutex<(Queue, Vec<Turn>)>,
}

impl Point {
    pub(crate) fn post(&self, kernel: &Kernel, sequence: u64, pending: Pending) {
        let (queue, turns) = &mut *self.queue.lock();
        // A system posts when it returns, which is after the jobs that it scheduled.
        let place = turns.partition_point(|other| other.sequence <= sequence);
        turns.insert(place, Turn { sequence, posted: kernel.next_sequence() });
        queue.pending.insert(place, pending);
        self.waiting.store(true, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn is_waiting(&self) -> bool {
        self.waiting.load(Relaxed)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn play(&self, world: &mut World) -> Result<(), Error> {
        if self.is_waiting() { self.play_waiting(world) } else { Ok(()) }
    }

    #[track_caller]
    fn play_waiting(&self, world: &mut World) -> Result<(), Error> {
        {
            let (queue, _) = &*self.queue.lock();
            queue.wait();
            if queue.has_commands() {
                world.kernel.wait_all();
            }
        }
        // A closure that plays may record for this point again, so the queue is taken out.
        let (mut queue, mut turns) = std::mem::take(&mut *self.queue.lock());
        self.waiting.store(false, Relaxed);
        let result = queue.play(world);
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
            world.kernel.wait_all();
            turns.truncate(older);
            newer.pending = queue.pending.split_off(older);
        }
        newer.play(world)
    }
}

impl World {
    /// Plays what has been recorded from sequence number `first` on, and logs its faults. The points
    /// take turns in the order that they were first recorded for.
    #[track_caller]
    pub(crate) fn play_recorded_from(&mut self, first: u64) {
        self.kernel.wait_all();
        let id = self.kernel.id;
        let earliest = |point: &Point| {
            point.queue.lock().1.iter().copied().find(|turn| turn.sequence >= first)
        };
        let points = self.kernel.channels::<Point>().filter(|(_, point)| point.is_waiting());
        let mut points: SmallVec<[_; 4]> =
            points.filter_map(|(_, point)| Some((earliest(point)?, Arc::clone(point)))).collect();
        points.sort_unstable_by_key(|(turn, _)| *turn);
        for (_, point) in points {
            // A closure can have put another world in place.
            if self.kernel.id == id
                && let Err(error) = point.play_from(first, self)
            {
                self.kernel.faults.push(self.kernel.next_sequence(), error);
            }
        }
    }

    /// Plays the commands that wait for the point `P`. A schedule does this when it reaches `P`.
    ///
    /// It waits for the jobs that record for `P`, and if there is a command, for all jobs.
    ///
    /// # Errors
    ///
    /// The commands that could not apply. All others were applied.
    #[track_caller]
    pub fn playback<P: PlaybackPoint>(&mut self) -> Result<(), Error> {
        self.kernel.channel::<Point>(TypeId::of::<P>()).play(self)
    }
}
