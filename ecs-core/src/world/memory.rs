//! A world's rows, versions and clock, as a snapshot keeps them.

use std::any::TypeId;

use super::direct::TablesImage;
use super::{Kernel, Time, World};
use crate::error::{Error, ErrorKind};

#[derive(Default)]
pub(crate) struct WorldMemory {
    /// `None` until it has been filled.
    world: Option<u64>,
    tables: TablesImage,
    time: Time,
    oversteps: Vec<(TypeId, f32)>,
    lanes: u64,
}

impl WorldMemory {
    pub(crate) fn len(&self) -> usize {
        self.tables.len()
    }

    pub(crate) fn time(&self) -> Time {
        self.time
    }

    pub(crate) fn is_of(&self, world: &World) -> bool {
        self.world == Some(world.kernel.id)
    }

    /// Copies `world`, or changes nothing. Call `resume_panic` afterwards.
    pub(crate) fn remember(&mut self, world: &mut World) -> Result<(), Error> {
        check_no_playback(world)?;
        if let Some((ty, entity)) = world.kernel.storage().find_uncopyable() {
            let message = format!(
                "the component `{ty}` of {entity} is not `Clone`\nhelp: derive `Clone`, and for a \
                 generic type add `#[component(clone)]`; or leave it out with \
                 `#[component(no_snapshot)]`"
            );
            return Err(Error::new(ErrorKind::NotCloneable, message));
        }
        self.tables.take(&mut world.kernel);

        // Each field is named, so that a new one has to be judged: it is copied here, or is on the list
        // of states, or no later result depends on it.
        let World { kernel, caches: _, jobs: _, left_out: _, scratch: _ } = world;
        let Kernel {
            id,
            storage: _,
            pool: _,
            busy: _,
            ids_are_open: _,
            next_ids: _,
            fences: _,
            blockers: _,
            version: _,
            timeline: _,
            time,
            sequence: _,
            lanes,
            faults: _,
            states: _,
            spares: _,
            activity: _,
            driver: _,
            oversteps,
        } = kernel;
        self.oversteps.clone_from(oversteps);
        (self.world, self.time, self.lanes) = (Some(*id), *time, lanes.get());
        Ok(())
    }

    /// Resumes the panic of a destructor that `remember` has held back.
    pub(crate) fn resume_panic(&mut self) {
        self.tables.resume_panic();
    }

    /// Makes `world` what it was, or as new if this is empty, or changes nothing.
    /// Call its storage's `resume_panic` afterwards.
    pub(crate) fn recall(&self, world: &mut World) -> Result<(), Error> {
        check_no_playback(world)?;
        let kernel = &mut world.kernel;
        self.tables.restore(kernel);
        kernel.time = self.time;
        kernel.oversteps.clone_from(&self.oversteps);
        kernel.lanes.set(self.lanes);
        Ok(())
    }
}

fn check_no_playback(world: &World) -> Result<(), Error> {
    if std::sync::Arc::strong_count(&world.kernel.activity.creating) > 1 {
        let message = "commands that create entities are in the middle of their playback";
        return Err(Error::new(ErrorKind::InvalidSnapshot, message.to_owned()));
    } else if world.kernel.next_ids.is_held() {
        let message = "a system that is still running has recorded new entities\nhelp: take and restore snapshots between updates";
        return Err(Error::new(ErrorKind::InvalidSnapshot, message.to_owned()));
    }
    Ok(())
}
