//! Saves that continue the game: those that are taken through a schedule.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::body::Body;
use super::decode::Decoded;
use super::encode::{PendingSave, choose};
use super::game::{Game, Systems};
use super::rows::Scope;
use super::sequel::Sequel;
use super::states::{LoadedStates, all_states};
use super::{Loaded, Loader, Save};
use crate::commands::AllPoints;
use crate::error::{Error, ErrorKind, Faults};
use crate::events::AllStreams;
use crate::job::WorldJobs;
use crate::schedule::Schedule;
use crate::state::{SaveWriter, StateKind, StateType};
use crate::world::World;

impl Schedule {
    /// Saves all that can affect a later tick, for [`resume`](Self::resume): what [`World::save`] does, and the versions that
    /// change filters go by, unread reactions, arrays, and the state of systems. Of a declared
    /// [simulation](Self::simulate) it saves only that.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// #[system]
    /// fn count(mut frames: Local<u32>, time: Time) {
    ///     *frames += 1;
    ///     assert_eq!(u64::from(*frames), time.tick());
    /// }
    ///
    /// let [(mut host, mut hosts), (mut guest, mut guests)] = [(); 2].map(|()| (World::new(), Schedule::new()));
    /// hosts.add(CountSystem).update(&mut host, 0.01)?;
    /// let save = hosts.save(&mut host)?;
    /// guests.add(CountSystem).resume(&mut guest, &save)?;
    /// assert_eq!(guest.checksum(), host.checksum());
    /// guests.update(&mut guest, 0.01)?;
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for `World::save`. Also for each system with fields that is not [`WorldState`](trait@crate::WorldState), each `Local` or
    /// array without serde's traits, and each type of event that has a reader and no mark. It names them all.
    #[track_caller]
    pub fn save(&mut self, world: &mut World) -> Result<Save, Error> {
        self.gather(world, false)?.finish()
    }

    /// The part of [`save`](Self::save) that needs the world. It clones what it can, and leaves the encoding for later.
    ///
    /// See [`PendingSave`](crate::PendingSave) for an example.
    ///
    /// # Errors
    ///
    /// As for `save`.
    #[track_caller]
    pub fn begin_save(&mut self, world: &mut World) -> Result<PendingSave, Error> {
        self.gather(world, true)
    }

    #[track_caller]
    fn gather(&mut self, world: &mut World, defers: bool) -> Result<PendingSave, Error> {
        self.meet(world)?;
        let (mut faults, left_out) = (Faults::default(), self.left_out_of_saves(world));
        let (rows, ids) = choose(world, Scope::Game, &mut faults)?;
        let game = ids.apply(|| {
            let (game, ranks) = Game::of(world, true, &mut faults);
            let members = self.save_members(world, &ranks, &mut faults);
            WorldJobs::check_for_save(world, &left_out, &mut faults);
            game.with(Systems::of(world, &rows.types, members))
        });
        // A world that resumes writes at the next version, and so must this one.
        world.core.raise_version();
        PendingSave::new(world, (rows, ids), Some(game), defers, faults)
    }

    /// Makes the world and the systems what they were at a [`save`](Self::save), whatever they held before: the same checksum, and
    /// with the same inputs the same later ones, in any process and on any processor.
    ///
    /// As after a [`restore`](Self::restore), no hook and no `on_create` runs, and ids and versions from before mean nothing.
    /// What saves leave out stays as it is, and so do local entities. What was local to the others goes with them.
    ///
    /// # Errors
    ///
    /// As for [`World::load`]. Also if the save is not of a whole world, was made without a schedule, or holds values for a system that this schedule lacks.
    /// Nothing has changed then.
    ///
    /// # Panics
    ///
    /// If `after_load` or a trait method of a component does. The world has no entity then but the local ones.
    #[track_caller]
    pub fn resume(&mut self, world: &mut World, save: impl AsRef<[u8]>) -> Result<Loaded, Error> {
        Loader::new().resume(self, world, save.as_ref())
    }

    /// As [`resume`](Self::resume), from a file.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// # let path = std::env::temp_dir().join(format!("quick-{}.save", std::process::id()));
    /// schedule.update(&mut world, 0.01)?;
    /// schedule.save(&mut world)?.write_file(&path)?; // quicksave
    /// schedule.update(&mut world, 0.01)?;
    /// schedule.resume_file(&mut world, &path)?; // quickload
    /// assert_eq!(world.time().tick(), 1);
    /// # std::fs::remove_file(path).unwrap();
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for `resume`, and if the file cannot be read.
    #[track_caller]
    pub fn resume_file(
        &mut self,
        world: &mut World,
        path: impl AsRef<std::path::Path>,
    ) -> Result<Loaded, Error> {
        super::file::with_bytes(path.as_ref(), |bytes| self.resume(world, bytes))
    }
}

impl Loader {
    /// As [`Schedule::resume`].
    ///
    /// # Errors
    ///
    /// As for `Schedule::resume`.
    #[track_caller]
    pub fn resume(
        &self,
        schedule: &mut Schedule,
        world: &mut World,
        bytes: &[u8],
    ) -> Result<Loaded, Error> {
        let mut body = Body::parse(bytes)?;
        let Some(whole) = body.whole.take() else {
            let message = "cannot resume from the save: it holds only entities, as a part of a world or one of format 1 does\nhelp: \
                call `world.reset()`, and then `world.load`";
            return Err(Error::new(ErrorKind::NotResumable, message.to_owned()));
        };
        schedule.meet(world)?;
        world.core.settle();
        let (ids, slots) = whole.own_ids(body.layout.order.len())?;
        let mut decoded = Decoded::new(world, body, self.unknown, ids)?;
        let (sequel, systems) = Sequel::new(&whole, &slots, &mut decoded, true)?;
        let (version, stamps, resources, members) = match systems {
            Some(Systems { version, stamps, resources, schedule }) => {
                (version, Some(stamps), resources, Some(schedule))
            }
            None if schedule.keeps_systems() => {
                let message = "cannot resume from the save: `world.save` made it, so it lacks the state of the systems\n\
                    help: save with `schedule.save(&mut world)`\n\
                    help: to start the systems anew with this save, call `world.reset()`, and then `world.load`";
                return Err(Error::new(ErrorKind::NotResumable, message.to_owned()));
            }
            None => (world.core.version(), None, Vec::new(), None),
        };
        let mut members = decoded
            .ids
            .apply(|| members.map(|it| schedule.stage_members(world, it, version)).transpose())?;
        decoded.pass_over(
            members.iter_mut().flat_map(|it| it.unknown.drain(..)).collect(),
            "system",
        )?;
        decoded.check_rules(&World::with_threads(1))?;
        let mut states = std::mem::take(&mut decoded.states);
        let resources = stage_the_rest(world, &mut states, &resources, version);

        let (mut dropped_links, mut _jobs) = (Vec::new(), None);
        let mut panics = world.start_over_at(version + 1, |world, panics| {
            let storage = world.core.storage_mut();
            storage.order_archetypes(decoded.archetypes(true));
            storage.reserve_for_load(Some(slots), &[]);
            panics.hold(|| {
                dropped_links =
                    decoded.place(world, false, |world, panics| states.commit(world, panics))
            });
            resources
                .into_iter()
                .for_each(|(ty, stamp)| world.core.state_cell(ty).changed.store(stamp, Relaxed));
            let storage = world.core.storage_mut();
            stamps.iter().for_each(|stamps| {
                stamps.apply(storage, |ty| decoded.type_of(ty as usize), version)
            });
            storage.restart_watches();
            _jobs = Some(WorldJobs::default().restore(world, &[], panics));
            AllStreams::of(&world.core)
                .take_events()
                .into_iter()
                .for_each(|segment| panics.hold(|| drop(segment)));
            let positions = sequel.commit(world, panics);
            world.core.activity.states_are_due = true;
            schedule.resume_members(world, members.as_mut(), positions, panics);
        })?;
        panics.resume();
        Ok(Loaded::of(decoded, dropped_links))
    }
}

/// Adds to `states` what takes away the waiting commands, and the resources that the world of the save did not have. `known` are
/// those of its program. Returns when each resource is to count as last written.
fn stage_the_rest(
    world: &World,
    states: &mut LoadedStates,
    known: &[(String, Option<u64>)],
    version: u64,
) -> Vec<(&'static StateType, u64)> {
    states.images.push_blank(StateType::shared::<Arc<AllPoints>>());
    let mut known = Vec::from_iter(known);
    let mut stamp = |ty: &'static StateType| {
        let (name, (cell, state)) = (ty.label.to_string(), world.state_of(ty));
        let saved = known
            .iter()
            .position(|it| it.0 == name && !ty.is_local)
            .map(|place| known.remove(place).1);
        if cell.is_present()
            && !(states.has(ty) || ty.is_local || world.left_out.of_saves.contains(&ty.label.id))
        {
            // One that a later build has added stays.
            let values = SaveWriter::gather(|to| state.save_any(to));
            if values.map_or(true, |values| !values.is_empty() && saved == Some(None)) {
                states.images.push_blank(ty);
            }
        }
        (ty, saved.flatten().map_or(version + 1, |stamp| stamp.min(version)))
    };
    all_states(world)
        .into_iter()
        .filter(|ty| ty.kind == StateKind::Resource)
        .map(&mut stamp)
        .collect()
}
