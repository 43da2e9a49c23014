//! A world's rows, versions and clock, as a snapshot keeps them.

use std::any::TypeId;

use super::direct::TablesImage;
use super::rules::Waiting;
use super::{GroupClocks, Time, World, WorldCore};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::util::panics::Panics;

#[derive(Default)]
pub(crate) struct WorldImage {
    /// `None` until it has been filled.
    world: Option<u64>,
    tables: TablesImage,
    time: Time,
    oversteps: Vec<(TypeId, f32)>,
    clocks: GroupClocks,
    lanes: u64,
    waiting: Waiting,
}

impl WorldImage {
    pub(crate) fn len(&self) -> usize {
        self.tables.len()
    }

    /// Without what the values own.
    pub(crate) fn bytes(&self) -> usize {
        self.tables.bytes()
    }

    pub(crate) fn time(&self) -> Time {
        self.time
    }

    pub(crate) fn is_of(&self, world: &World) -> bool {
        self.world == Some(world.core.id)
    }

    /// Copies `world`, or changes nothing. Call `resume_panic` afterwards.
    pub(crate) fn snapshot(&mut self, world: &mut World) -> Result<(), Error> {
        check_no_playback(world)?;
        if let Some((ty, entity)) = world.core.storage().find_uncopyable() {
            let message = format!(
                "the component `{ty}` of {entity} is not `Clone`\nhelp: derive `Clone`, and for a \
                 generic type add `#[component(clone)]`; or leave it out with \
                 `#[component(no_snapshot)]`"
            );
            return Err(Error::new(ErrorKind::NotCloneable, message));
        }
        world.settle_local();
        world.with_local_hidden(|world| self.tables.take(&mut world.core));

        // Each field is named, so that a new one has to be judged: it is copied here, or is on the list
        // of states, or no later result depends on it.
        let World { core, caches: _, jobs: _, left_out: _, rules, scratch: _ } = world;
        self.waiting.clone_from(&rules.waiting);
        let WorldCore {
            id,
            storage: _,
            pool: _,
            busy: _,
            ids_are_open: _,
            next_ids: _,
            dependencies: _,
            blockers: _,
            version: _,
            lineage: _,
            time,
            sequence: _,
            lanes,
            faults: _,
            states: _,
            spares: _,
            activity: _,
            driver: _,
            oversteps,
            clocks,
            declared: _,
            kept_systems: _,
        } = core;
        self.clocks.clone_from(clocks);
        self.oversteps.clone_from(oversteps);
        (self.world, self.time, self.lanes) = (Some(*id), *time, lanes.get());
        Ok(())
    }

    /// Resumes the panic of a destructor that `snapshot` has held back.
    pub(crate) fn resume_panic(&mut self) {
        self.tables.resume_panic();
    }

    /// Makes `world` what it was, or as new if this is empty, or changes nothing. What is local stays, as far as its
    /// entities do. `then` puts back the rest, before the last hooks run. Returns the panics of hooks and destructors.
    pub(crate) fn restore(
        &self,
        world: &mut World,
        then: impl FnOnce(&mut World, &mut Panics),
    ) -> Result<Panics, Error> {
        check_no_playback(world)?;
        let mut panics = Panics::default();
        panics.hold(|| world.settle_local());
        if self.world.is_none() {
            let mut of_hooks = world.with_local_hidden(World::discard_for_good);
            panics.hold(|| of_hooks.resume());
        }
        let will_have = |entity: Entity, ty: &_| {
            entity.is_local() || self.world.is_none() || self.tables.has(entity, ty)
        };
        let mut of_hooks = world.restoring(will_have, |world| {
            world.with_local_hidden(|world| self.tables.restore(&mut world.core));
            let core = &mut world.core;
            let mut of_tables = std::mem::take(core.storage_mut().panics());
            if !core.has_local_frames() {
                core.time = self.time;
                core.oversteps.clone_from(&self.oversteps);
            }
            core.activity.states_are_due = true;
            core.clocks.clone_from(&self.clocks);
            core.lanes.set(self.lanes);
            core.storage_mut().has_loose_ends = self.waiting.is_open();
            world.rules.waiting.clone_from(&self.waiting);
            then(world, &mut panics);
            panics.hold(|| of_tables.resume());
        });
        panics.hold(|| of_hooks.resume());
        if !world.core.activity.spares_local {
            panics.hold(|| world.drop_local_where(|world, entity| !world.is_living(entity)));
        }
        Ok(panics)
    }
}

#[cfg(feature = "serde")]
impl World {
    /// Takes every entity of the simulation away as a restore would, with no hook, and goes on from `version`. `fill` is
    /// called with the local entities hidden. Returns the panics of hooks and destructors, and of `fill`.
    pub(crate) fn start_over_at(
        &mut self,
        version: u64,
        fill: impl FnOnce(&mut Self, &mut Panics),
    ) -> Result<Panics, Error> {
        check_no_playback(self)?;
        let mut panics = Panics::default();
        panics.hold(|| self.settle_local());
        panics.hold(|| self.drop_local_where(|_, entity| !entity.is_local()));
        let start_over = |world: &mut Self| {
            TablesImage::default().restore(&mut world.core);
            world.core.set_version(version);
            let storage = world.core.storage_mut();
            storage.restamp_local(version);
            let mut of_tables = std::mem::take(storage.panics());
            (storage.has_loose_ends, world.rules.waiting) = Default::default();
            fill(world, &mut panics);
            panics.hold(|| of_tables.resume());
        };
        let mut of_hooks = self
            .restoring(|entity, _| entity.is_local(), |world| world.with_local_hidden(start_over));
        panics.hold(|| of_hooks.resume());
        Ok(panics)
    }

    /// Whether nothing under way goes by the numbers of archetypes.
    pub(crate) fn may_order_archetypes(&self) -> bool {
        check_no_playback(self).is_ok() && !self.core.storage().is_in_step()
    }
}

fn check_no_playback(world: &World) -> Result<(), Error> {
    if std::sync::Arc::strong_count(&world.core.activity.creating) > 1 || world.rules.play.is_some()
    {
        let message = "commands that create entities, or that have run hooks, are in the middle of their playback";
        return Err(Error::new(ErrorKind::InvalidSnapshot, message.to_owned()));
    } else if world.core.next_ids.is_held() {
        let message = "a system that is still running has recorded new entities\nhelp: take and restore snapshots between updates";
        return Err(Error::new(ErrorKind::InvalidSnapshot, message.to_owned()));
    }
    Ok(())
}
