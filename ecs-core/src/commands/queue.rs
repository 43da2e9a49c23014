//! Recordings that wait to be played, and the order they play in.
//!
//! The order is by recording, then sort key, then list, then the order within the list. A job's
//! lists follow its chunks, so how it was cut into batches makes no difference.

use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use parking_lot::Mutex;

use super::CommandList;
use super::doomed::Doomed;
use super::list::Run;
use super::playback::{Placeholders, Playback};
use crate::error::{Error, ErrorKind, Faults};
use crate::payload::dispose;
use crate::pool::{Shared, TaskId};
use crate::world::World;

/// The lists of one system run or job. Its recorder and its queue take turns, so the lock is never
/// contended.
pub(crate) type Recording = Arc<Mutex<Vec<CommandList>>>;

/// The recordings of one recorder, which it reuses once they have been played.
#[derive(Default)]
pub(crate) struct Recordings(Vec<Recording>);

impl Recordings {
    /// A recording that no queue holds.
    pub(crate) fn take_idle(&mut self) -> Recording {
        let idle = self.0.iter().position(|recording| Arc::strong_count(recording) == 1);
        let index = idle.unwrap_or_else(|| {
            self.0.push(Recording::default());
            self.0.len() - 1
        });
        // A job may have filled it just as the buffer that it was for was dropped.
        self.0[index].lock().iter_mut().for_each(CommandList::clear);
        Arc::clone(&self.0[index])
    }
}

/// Who recorded commands, or had a fault.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin {
    pub(crate) system: Option<&'static str>,
    pub(crate) job: Option<&'static str>,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.system, self.job) {
            (Some(system), Some(job)) if system != job => {
                write!(f, "job `{job}` of system `{system}`")
            }
            (Some(system), _) => write!(f, "system `{system}`"),
            (None, Some(job)) => write!(f, "job `{job}`"),
            (None, None) => f.write_str("a command buffer"),
        }
    }
}

/// A recording in a queue. Dropping it drops its commands.
pub(crate) struct Pending {
    pub(crate) recording: Recording,
    pub(crate) origin: Origin,
    /// The job that is still to fill it.
    pub(crate) task: Option<(Arc<Shared>, TaskId)>,
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.recording.lock().iter_mut().for_each(CommandList::clear);
    }
}

#[derive(Default)]
pub(super) struct Queue {
    pub(super) pending: Vec<Pending>,
    /// Kept for their memory.
    pub(super) placeholders: Placeholders,
    pub(super) order: Vec<(usize, Run)>,
    pub(super) doomed: Doomed,
}

impl Queue {
    /// Waits for the jobs that record. A panic of theirs leaves the queue as it is.
    #[track_caller]
    pub(super) fn wait(&self) {
        for (pool, task) in self.pending.iter().filter_map(|pending| pending.task.as_ref()) {
            pool.wait(&[*task]);
        }
    }

    pub(super) fn has_commands(&self) -> bool {
        self.pending
            .iter()
            .any(|pending| pending.recording.lock().iter().any(|list| !list.is_empty()))
    }

    /// Plays and empties the queue. After a panic, the commands that remain are dropped.
    pub(super) fn play(&mut self, world: &mut World) -> Result<(), Error> {
        let mut faults = Faults::default();
        let (world_id, mut outcome) = (world.kernel.id, Ok(()));
        if self.has_commands() {
            self.reserve_ids(world);
            outcome = panic::catch_unwind(AssertUnwindSafe(|| self.apply(world, &mut faults)));
        }
        let result = faults.take();
        if (outcome.is_err() || result.is_err()) && world.kernel.id == world_id {
            // A closure may have scheduled a job, whose panic must not skip what follows.
            match panic::catch_unwind(AssertUnwindSafe(|| world.kernel.wait_all())) {
                Err(payload) if outcome.is_err() => dispose(payload),
                waited => outcome = outcome.and(waited),
            }
            world.kernel.storage_mut().0.release_ids(&self.placeholders.ids);
        }
        self.pending.clear();
        outcome.map_or_else(|payload| panic::resume_unwind(payload), |()| result)
    }

    fn reserve_ids(&mut self, world: &mut World) {
        let Placeholders { ids, lanes } = &mut self.placeholders;
        ids.clear();
        lanes.clear();
        let mut count = 0;
        for pending in &self.pending {
            for list in pending.recording.lock().iter() {
                let ends =
                    list.lanes.iter().skip(1).map(|(_, first)| *first).chain([list.placeholders]);
                lanes.extend(
                    list.lanes
                        .iter()
                        .zip(ends)
                        .map(|(&(lane, first), end)| (lane, count + first..count + end)),
                );
                count += list.placeholders;
            }
        }
        lanes.sort_unstable_by_key(|(lane, _)| *lane);
        world.kernel.storage_mut().0.reserve_ids(count, ids);
    }

    fn apply(&mut self, world: &mut World, faults: &mut Faults) {
        let mut playback = Playback {
            world_id: world.kernel.id,
            world,
            placeholders: &self.placeholders,
            next_id: 0,
            origin: Origin::default(),
            faults,
            doomed: &mut self.doomed,
        };
        let mut ids_before = 0;
        for pending in &self.pending {
            let mut lists = pending.recording.lock();
            self.order.clear();
            for (index, list) in lists.iter().enumerate() {
                let rebased = |run: &Run| Run {
                    placeholders_before: ids_before + run.placeholders_before,
                    ..run.clone()
                };
                self.order.extend(list.runs.iter().map(|run| (index, rebased(run))));
                ids_before += list.placeholders;
            }
            sort_and_merge(&mut self.order);
            playback.origin = pending.origin;
            for (list, run) in &self.order {
                playback.next_id = run.placeholders_before;
                lists[*list].play(run, &mut playback);
                if playback.lost_world() {
                    let message = "a closure replaced the world, so later commands were dropped";
                    return playback.report(Err(Error::new(ErrorKind::WrongWorld, message.into())));
                }
            }
            playback.doomed.flush(playback.world);
        }
    }
}

/// Sorts runs by key, and joins those that were neighbours and still are.
fn sort_and_merge(order: &mut Vec<(usize, Run)>) {
    if !order.is_sorted_by_key(|(_, run)| run.key) {
        order.sort_unstable_by_key(|(list, run)| (run.key, *list, run.number));
    }
    order.dedup_by(|(list, run), (last_list, last)| {
        let joins = list == last_list && run.shelf == last.shelf && run.number == last.number + 1;
        if joins {
            (last.range.end, last.number) = (run.range.end, run.number);
        }
        joins
    });
}
