//! Snapshots of a world and its schedule, checksums to compare runs by, and the searches for a desync.
//!
//! A snapshot has four parts: the tables with the clock, the world's list of states, the jobs of
//! `World::jobs`, and the schedule. All that can fail or panic comes before the first change.

mod checksum;
mod desync;
mod digest;
mod mark;
mod reading;
mod recording;
mod replay;
mod search;
mod sums;
mod survey;
mod sync_test;
mod unreadable;
mod weight;

use std::any::TypeId;
use std::fmt;

pub use desync::Desync;
pub use digest::{Difference, Digest};
pub(crate) use mark::Mark;
pub use replay::Replay;
pub use sync_test::SyncReport;

use crate::error::{Error, ErrorKind};
use crate::events::AllStreams;
use crate::job::WorldJobs;
use crate::schedule::{Schedule, ScheduleImage};
use crate::world::{StateImages, Time, World, WorldImage};

/// All that can affect the later frames of a world and a schedule. See [`Schedule::snapshot`].
///
/// The default is an empty one, for [`Schedule::snapshot_into`] to fill.
#[derive(Default)]
pub struct Snapshot {
    world: WorldImage,
    /// `None` while it is empty.
    rest: Option<Rest>,
}

/// All but the rows. It is small, and is cloned whole.
struct Rest {
    schedule: ScheduleImage,
    states: StateImages,
    jobs: WorldJobs,
}

impl Snapshot {
    /// The world's clock when the snapshot was taken.
    pub fn time(&self) -> Time {
        self.world.time()
    }

    /// Whether it is of these two, as they are set up now.
    pub(crate) fn fits(&self, schedule: &Schedule, world: &World) -> bool {
        self.world.is_of(world)
            && self.rest.as_ref().is_some_and(|rest| rest.schedule.check(schedule, world).is_ok())
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tick, entities) = (self.time().tick(), self.world.len());
        f.debug_struct("Snapshot").field("tick", &tick).field("entities", &entities).finish()
    }
}

impl Schedule {
    /// Copies all that can affect a later frame, for [`restore`](Self::restore): entities, ids,
    /// order, versions, clocks, resources, waiting commands and events, arrays, and the systems' own state.
    ///
    /// It waits for all jobs, binds the schedule to the world, and acts as a
    /// [`checkpoint`](World::checkpoint).
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Copy)] struct Health(u32);
    /// # let (mut world, mut schedule) = (World::new(), Schedule::new());
    /// let orc = world.spawn(Health(10));
    /// let snapshot = schedule.snapshot(&mut world)?;
    /// world.despawn(orc)?;
    /// schedule.restore(&mut world, &snapshot)?;
    /// assert_eq!(world.get::<Health>(orc).unwrap().0, 10);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If something is neither `Clone` nor left out, or a closure waits for its playback. Also if
    /// [`update`](Self::update) would refuse the world or the systems.
    #[track_caller]
    pub fn snapshot(&mut self, world: &mut World) -> Result<Snapshot, Error> {
        let mut snapshot = Snapshot::default();
        self.snapshot_into(world, &mut snapshot)?;
        Ok(snapshot)
    }

    /// As [`snapshot`](Self::snapshot), in place of any earlier one. It reuses the memory, and of
    /// `Copy` components it copies only the chunks that may differ.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// use ecs_core::Snapshot;
    ///
    /// // Keep the last eight frames, to roll back when an input comes late.
    /// let mut ring: [Snapshot; 8] = Default::default();
    /// for frame in 1..=20 {
    ///     schedule.update(&mut world, 0.01)?;
    ///     schedule.snapshot_into(&mut world, &mut ring[frame % 8])?;
    /// }
    /// schedule.restore(&mut world, &ring[15 % 8])?;
    /// assert_eq!(world.time().tick(), 15);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for `snapshot`. After an error, or a panic in a `Clone`, `snapshot` is as it was.
    #[track_caller]
    pub fn snapshot_into(
        &mut self,
        world: &mut World,
        snapshot: &mut Snapshot,
    ) -> Result<(), Error> {
        let refused = |error: Error| error.within(&"cannot take a snapshot");
        world.core.storage().flush_watches();
        let rest = Rest {
            schedule: ScheduleImage::of(self, world).map_err(refused)?,
            states: StateImages::of(world, &self.left_out).map_err(refused)?,
            jobs: WorldJobs::of(world, &self.left_out).map_err(refused)?,
        };
        snapshot.world.snapshot(world).map_err(refused)?;
        let _former = snapshot.rest.replace(rest);
        snapshot.world.resume_panic();
        Ok(())
    }

    /// Puts the world and the schedule back as they were at `snapshot`. The same inputs then give
    /// the same bits, ids and order, whatever happened in between.
    ///
    /// Snapshots can be restored any number of times and in any order. No `on_create`, `on_start`
    /// or `on_stop` is called. Ids and versions that were read after the snapshot mean nothing now.
    ///
    /// See [`snapshot`](Self::snapshot) for an example.
    ///
    /// # Errors
    ///
    /// If the snapshot is empty or of another world or schedule, or systems have been added or
    /// removed since. After an error, or a panic in a `Clone`, nothing has changed.
    #[track_caller]
    pub fn restore(&mut self, world: &mut World, snapshot: &Snapshot) -> Result<(), Error> {
        let refused = |error: Error| error.within(&"cannot restore the snapshot");
        let Some(Rest { schedule, states, jobs }) = &snapshot.rest else {
            return Err(refused(Error::new(ErrorKind::InvalidSnapshot, "it is empty".to_owned())));
        };
        if !snapshot.world.is_of(world) {
            let cause = "it is of another world".to_owned();
            return Err(refused(Error::new(ErrorKind::WrongWorld, cause)));
        }
        schedule.check(self, world).map_err(refused)?;
        world.core.wait_all();
        let (mut schedule, mut jobs) = (schedule.clone(), jobs.clone());
        let mut states = states.stage(world, &self.left_out);
        let mut _newer_jobs = None;
        let restored = snapshot.world.restore(world, |world, panics| {
            states.commit(world, panics);
            _newer_jobs = Some(jobs.restore(world, &self.left_out, panics));
            schedule.restore(self, &world.core, panics);
        });
        restored.map_err(refused)?.resume();
        Ok(())
    }

    /// Makes snapshots leave out `T`: the fields of the system `T`, the value of each `Local<T>`,
    /// the array of `T`, and the resource or parameter state `T`.
    /// They need not be `Clone`, and a restore leaves them as they are.
    ///
    /// This is for what does not affect the simulation, such as a socket or a log. A component or resource says
    /// the same with `no_snapshot`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// struct Logger(std::io::Stderr); // not `Clone`
    ///
    /// #[system]
    /// impl Logger {
    ///     fn update(&mut self) {}
    /// }
    ///
    /// schedule.add(Logger(std::io::stderr()));
    /// assert!(schedule.snapshot(&mut world).is_err());
    /// assert!(schedule.leave_out::<Logger>().snapshot(&mut world).is_ok());
    /// ```
    pub fn leave_out<T: 'static>(&mut self) -> &mut Self {
        if !self.left_out.contains(&TypeId::of::<T>()) {
            self.left_out.push(TypeId::of::<T>());
        }
        self
    }
}

impl World {
    /// Makes the world as it was when new, but for its threads and what it leaves out: no entity, resource,
    /// event or command remains, and ids and the clock start over. No cleanup component is kept.
    ///
    /// A schedule that runs on it starts over too. At its next update it ends its systems as a drop would,
    /// and creates them again with new parameters. The systems' own fields and switches stay as they are.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Resource, Clone, Default)] struct Score(u32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Player;
    /// # let mut world = World::new();
    /// let hero = world.init_resource::<Score>().spawn(Player);
    /// world.reset()?; // a new game
    /// assert!(world.is_empty() && !world.has_resource::<Score>());
    /// assert_eq!(world.spawn(Player), hero); // even the ids start over
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If it is called during a frame or a playback.
    #[track_caller]
    pub fn reset(&mut self) -> Result<(), Error> {
        if self.core.is_entered() {
            let message = "cannot reset the world during a frame or a playback\nhelp: call it between \
                           updates, or use `clear`";
            return Err(Error::new(ErrorKind::InvalidSchedule, message.to_owned()));
        }
        self.core.settle();
        let (mut states, mut _jobs, mut of_local) = (None, None, self.discard_local());
        self.core.declared = None;
        let restored = WorldImage::default().restore(self, |world, panics| {
            world.core.activity.resets += 1;
            world.core.shared::<AllStreams>().drop_events();
            states.insert(StateImages::blank(world)).commit(world, panics);
            _jobs = Some(WorldJobs::default().restore(world, &[], panics));
        });
        restored?.resume();
        of_local.resume();
        Ok(())
    }
}
