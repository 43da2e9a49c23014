//! Playback points: the places in a frame where commands are applied.

use std::any::TypeId;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::Pending;
use super::queue::Queue;
use crate::error::Error;
use crate::world::World;

/// A place where commands are played. Declare one with [`playback_point`](crate::playback_point).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a playback point",
    note = "use a standard one such as `EndSimulation`, or put `#[playback_point]` on a unit struct"
)]
pub trait PlaybackPoint: 'static {
    #[doc(hidden)]
    const ONLY_A_MACRO_IMPLEMENTS_THIS: ();
}

/// The commands that wait for one point of one world. Only the main thread uses it.
#[derive(Default)]
pub(crate) struct Point {
    /// Spares an idle point the lock.
    pub(super) waiting: AtomicBool,
    /// The queue, and the sequence number of each recording in it.
    pub(super) queue: Mutex<(Queue, Vec<u64>)>,
}

impl Point {
    pub(crate) fn post(&self, sequence: u64, pending: Pending) {
        let (queue, sequences) = &mut *self.queue.lock();
        // A system posts when it returns, which is after the jobs that it scheduled.
        let place = sequences.partition_point(|&other| other <= sequence);
        sequences.insert(place, sequence);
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
        let (mut queue, mut sequences) = std::mem::take(&mut *self.queue.lock());
        self.waiting.store(false, Relaxed);
        let result = queue.play(world);
        if !self.is_waiting() {
            sequences.clear();
            *self.queue.lock() = (queue, sequences);
        }
        result
    }
}

impl World {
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
