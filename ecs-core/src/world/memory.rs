//! A world's rows, versions and clock, as a snapshot keeps them.

use std::any::TypeId;

use super::{Kernel, Time, Timeline, World};
use crate::error::{Error, ErrorKind};
use crate::storage::Image;

#[derive(Default)]
pub(crate) struct WorldMemory {
    /// `None` until it has been filled.
    world: Option<u64>,
    image: Image,
    timeline: Timeline,
    version: u64,
    time: Time,
    oversteps: Vec<(TypeId, f32)>,
    lanes: u64,
}

impl WorldMemory {
    pub(crate) fn len(&self) -> usize {
        self.image.len()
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
        let common = world.kernel.timeline.common_version(&self.timeline);
        // SAFETY: Both sides had the same rows at version `common`, and every later change to the
        // rows of a chunk has stamped its order with a higher one.
        unsafe { world.kernel.storage_mut().0.copy_to(&mut self.image, common) };

        // Sequence numbers only have to rise, and the other fields are caches, are saved by their
        // own layers, or last for one frame.
        let World { kernel, attachments: _, scratch: _ } = world;
        let Kernel {
            id,
            storage: _,
            pool: _,
            busy: _,
            unsettled: _,
            ids_are_open: _,
            next_ids: _,
            fences: _,
            blockers: _,
            version,
            timeline,
            time,
            sequence: _,
            lanes,
            faults: _,
            channels: _,
            spares: _,
            activity: _,
            driver: _,
            oversteps,
        } = kernel;
        self.oversteps.clone_from(oversteps);
        self.timeline.end_at(timeline, *version);
        // Later writes must be told from those that were copied.
        *version += 1;
        (self.world, self.version, self.time, self.lanes) =
            (Some(*id), *version, *time, lanes.get());
        Ok(())
    }

    /// Resumes the panic of a destructor that `remember` has held back.
    pub(crate) fn resume_panic(&mut self) {
        self.image.resume_panic();
    }

    /// Makes `world` what it was, or changes nothing. Call its storage's `resume_panic` afterwards.
    pub(crate) fn recall(&self, world: &mut World) -> Result<(), Error> {
        assert!(self.is_of(world));
        check_no_playback(world)?;
        let kernel = &mut world.kernel;
        let common = kernel.timeline.common_version(&self.timeline);
        // SAFETY: As in `remember`.
        unsafe { kernel.storage_mut().0.copy_from(&self.image, common) };
        kernel.timeline.branch_off(&self.timeline);
        (kernel.version, kernel.time) = (self.version, self.time);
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
