//! Recordings that wait to be played, and the order they play in.
//!
//! The order is by recording, then sort key, then list, then the order within the list. A job's
//! lists follow its chunks, so how it was cut into batches makes no difference.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use parking_lot::Mutex;

use super::list::Run;
use super::playback::{Despawns, Placeholders, Playback, Recorded};
use super::{CommandList, Standing};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind, Faults};
use crate::pool::{Shared, TaskId};
use crate::util::origin::Origin;
use crate::util::payload::dispose;
use crate::world::{DespawnMark, ReturnTo, World};

/// The lists of one system run or job. Its recorder and its queue take turns, so the lock is never
/// contended.
pub(crate) type Recording = Arc<Mutex<Vec<CommandList>>>;

/// A recording in a queue. Dropping it drops its commands.
pub(crate) struct Pending {
    pub(crate) recording: Recording,
    pub(crate) origin: Origin,
    /// The job that is still to fill it.
    pub(crate) task: Option<(Arc<Shared>, TaskId)>,
    /// Present if it was recorded in a frame.
    pub(crate) mark: Option<DespawnMark>,
    pub(crate) recorder: ReturnTo<Recording>,
}

impl Pending {
    /// One that no job is filling, and whose memory nobody wants back.
    pub(super) fn finished(recording: Recording, origin: Origin) -> Self {
        Self { recording, origin, task: None, mark: None, recorder: ReturnTo::NOBODY }
    }

    /// Takes out the commands that concern what is local, if it has any. No job may be filling it.
    pub(super) fn take_local(&self) -> Option<Self> {
        let mut lists = self.recording.lock();
        let local = lists.iter_mut().filter_map(|list| list.local.take_if(|it| !it.is_empty()));
        let local = Vec::from_iter(local.map(CommandList::around));
        (!local.is_empty()).then(|| Self::finished(Arc::new(Mutex::new(local)), self.origin))
    }

    /// Whether its commands for what is local can play before its others. The simulation knows no local state, and what a
    /// recording spawns may be their target.
    pub(super) fn can_play_local_first(&self) -> bool {
        let lists = self.recording.lock();
        lists
            .iter()
            .all(|list| list.created == 0 && (list.is_empty() || list.standing != Standing::Inside))
    }

    pub(super) fn len(&self) -> usize {
        let lists = self.recording.lock();
        lists.iter().map(|list| list.len() + list.local.as_ref().map_or(0, |it| it.len())).sum()
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        // A job may still hold it, if the buffer that it was for is being dropped.
        let is_idle = Arc::strong_count(&self.recording) == 1;
        self.recording.lock().iter_mut().for_each(CommandList::clear);
        if is_idle {
            self.recorder.give(Arc::clone(&self.recording));
        }
    }
}

/// Whose commands a queue plays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Playing {
    Buffer,
    Point,
    /// A point's, in a world that is being cleared.
    CleanupOnly,
}

#[derive(Default)]
pub(super) struct Queue {
    pub(super) pending: Vec<Pending>,
    /// Kept for their memory.
    pub(super) placeholders: Placeholders,
    pub(super) order: Vec<(usize, Run)>,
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
    pub(super) fn play(&mut self, world: &mut World, playing: Playing) -> Result<(), Error> {
        if !self.has_commands() {
            self.pending.clear();
            return Ok(());
        }
        let has_local = self.reserve_ids(world);
        let (world_id, entered) = (world.core.id, world.core.enter());
        let creating =
            (!self.placeholders.ids.is_empty()).then(|| Arc::clone(&world.core.activity.creating));
        let (mut faults, is_playing) = (Faults::default(), Arc::clone(&world.rules.playing));
        let mut outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            let (clears, mut ids_before) = (world.core.activity.clears, 0);
            let mut apply = |world: &mut World, is_local| {
                self.apply(world, (playing, is_local), (clears, &mut ids_before), &mut faults)
            };
            let has_skipped = apply(world, false);
            if !has_local || world.core.id != world_id {
                return has_skipped;
            } else if world.core.activity.spares_local {
                return true;
            }
            world.core.carry_out_plan();
            has_skipped | world.outside_simulation(|world| apply(world, true))
        }));
        // The commands before one that panics are played too.
        hold_panic(&mut outcome, || world.core.carry_out_plan());
        let result = faults.take();
        if world.core.id == world_id {
            if result.is_err() || !matches!(outcome, Ok(false)) {
                // A closure may have scheduled a job, whose panic must not skip what follows.
                hold_panic(&mut outcome, || world.core.wait_all());
                world.core.storage_mut().release_ids(&self.placeholders.ids);
            }
            hold_panic(&mut outcome, || world.resume_links());
            world.core.leave(entered);
        }
        self.pending.clear();
        drop((is_playing, creating));
        hold_panic(&mut outcome, || world.play_commands_of_hooks());
        if world.has_local_remains() {
            hold_panic(&mut outcome, || world.settle_local());
        }
        if let Err(payload) = outcome {
            // The next update returns them.
            result
                .unwrap_or_else(|error| world.core.faults.push(world.core.next_sequence(), error));
            panic::resume_unwind(payload);
        }
        result
    }

    /// Lists the id of each command that creates an entity, and takes new ones for placeholders. Returns whether a command
    /// concerns what is local.
    fn reserve_ids(&mut self, world: &mut World) -> bool {
        let (Placeholders { ids, lanes, foreign, recent: _ }, storage) =
            (&mut self.placeholders, world.core.storage_mut());
        ids.clear();
        lanes.clear();
        foreign.set(None);
        let mut has_local = false;
        for is_local in [false, true] {
            for pending in
                self.pending.iter().take(if is_local && !has_local { 0 } else { usize::MAX })
            {
                for list in pending.recording.lock().iter_mut() {
                    has_local |= list.local.as_ref().is_some_and(|local| !local.is_empty());
                    let Some(list) = side(list, is_local).filter(|list| list.created > 0) else {
                        continue;
                    };
                    if list.ids.len() == list.created {
                        ids.extend(&list.ids);
                        continue;
                    }
                    let ends =
                        list.lanes.iter().skip(1).map(|(_, first)| *first).chain([list.created]);
                    let parts = list.lanes.iter().zip(ends);
                    lanes.extend(
                        parts.map(|(&(lane, first), end)| {
                            (lane, ids.len() + first..ids.len() + end)
                        }),
                    );
                    storage.reserve_ids(is_local, list.created, ids);
                }
            }
        }
        lanes.sort_unstable_by_key(|(lane, _)| *lane);
        has_local
    }

    /// Plays the commands that concern what is local, or the others. Returns whether one that creates an entity may have
    /// been skipped.
    fn apply(
        &mut self,
        world: &mut World,
        (playing, is_local): (Playing, bool),
        (clears, ids_before): (u64, &mut usize),
        faults: &mut Faults,
    ) -> bool {
        let logged = world.core.storage().despawned.entities().len();
        let mut playback = Playback {
            world_id: world.core.id,
            world,
            placeholders: &self.placeholders,
            next_id: 0,
            origin: Origin::default(),
            faults,
            is_continued: false,
            instantiated: Entity::NULL,
            recorded: Recorded::InBuffer(logged),
            despawns: Despawns::default(),
            cleanup_only: playing == Playing::CleanupOnly,
            has_skipped: false,
            is_local,
        };
        for pending in &self.pending {
            let mut lists = pending.recording.lock();
            self.order.clear();
            for (index, list) in lists.iter_mut().enumerate() {
                let Some(list) = side(list, is_local) else { continue };
                let rebased = |run: &Run| Run {
                    created_before: *ids_before + run.created_before,
                    ..run.clone()
                };
                self.order.extend(list.runs.iter().map(|run| (index, rebased(run))));
                *ids_before += list.created;
            }
            sort_and_merge(&mut self.order);
            playback.origin = pending.origin;
            playback.despawns.own_from = playback.world.core.storage().despawned.entities().len();
            if playing != Playing::Buffer {
                playback.recorded = Recorded::ForPoint(pending.mark);
                playback.cleanup_only |= playback.world.core.activity.clears != clears;
            }
            for (list, run) in &self.order {
                (playback.next_id, playback.is_continued) = (run.created_before, run.is_continued);
                side(&mut lists[*list], is_local).expect("it has the run").play(run, &mut playback);
                if playback.lost_world() {
                    let message = "a closure replaced the world, so later commands were dropped";
                    playback.report(Err(Error::new(ErrorKind::WrongWorld, message.into())));
                    return true;
                }
            }
            playback.world.note_recorder(pending.origin);
            if let Some(foreign) = self.placeholders.foreign.take() {
                let message = format!(
                    "a recorded value holds {foreign} of another `CommandBuffer`, and got the null entity in its place\nhelp: play that buffer first, and record what its `resolve` returns"
                );
                playback.report(Err(Error::new(ErrorKind::NoSuchEntity, message)));
            }
        }
        playback.has_skipped || playback.cleanup_only
    }
}

/// A list, or its second one.
#[inline]
fn side(list: &mut CommandList, is_local: bool) -> Option<&mut CommandList> {
    if is_local { list.local.as_deref_mut() } else { Some(list) }
}

/// Calls `work`, and puts its panic in `outcome` unless that has one.
fn hold_panic<T>(outcome: &mut std::thread::Result<T>, work: impl FnOnce()) {
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Err(payload) if outcome.is_err() => dispose(payload),
        Err(payload) => *outcome = Err(payload),
        Ok(()) => {}
    }
}

/// Sorts runs by key, and joins those that were neighbours and still are.
fn sort_and_merge(order: &mut Vec<(usize, Run)>) {
    if !order.is_sorted_by_key(|(_, run)| run.key) {
        order.sort_unstable_by_key(|(list, run)| (run.key, *list, run.number));
    }
    order.dedup_by(|(list, run), (last_list, last)| {
        let joins = list == last_list && run.vec == last.vec && run.number == last.number + 1;
        if joins {
            (last.range.end, last.number, last.is_continued) =
                (run.range.end, run.number, run.is_continued);
        }
        joins
    });
}
