//! What jobs keep from frame to frame, as a snapshot keeps it.

use std::any::{Any, TypeId};
use std::slice::IterMut;

use super::{Caller, Fill, JobSlot};
use crate::access::Signature;
use crate::commands::Origin;
use crate::error::Error;
use crate::param::{Keeps, LeftOut, Memo, Setup, misbound};
use crate::world::World;

impl<T: Clone + Send + 'static> Keeps for Fill<'_, T> {
    type Value = Vec<T>;
}

impl JobSlot {
    /// # Safety
    ///
    /// As for `Bound::remember`.
    pub(crate) unsafe fn remember(
        &mut self,
        left_out: LeftOut<'_>,
        memos: &mut Vec<Memo>,
    ) -> Result<(), Error> {
        let (_, bound, scheduled) = self.lasting();
        memos.push(Memo::Scheduled(scheduled.clone()));
        // SAFETY: As the caller vouches.
        unsafe { bound.remember(left_out, memos) }
    }

    /// # Safety
    ///
    /// As for `Bound::remember`.
    pub(crate) unsafe fn recall(&mut self, left_out: LeftOut<'_>, memos: &mut IterMut<'_, Memo>) {
        let (_, bound, scheduled) = self.lasting();
        let Some(Memo::Scheduled(saved)) = memos.next() else { misbound() };
        std::mem::swap(scheduled, saved);
        // SAFETY: As the caller vouches.
        unsafe { bound.recall(left_out, memos) }
    }
}

/// What `World::jobs` files under a job's type.
type Entry = (JobSlot, Caller);

/// The jobs that were scheduled from outside a system.
#[derive(Clone, Default)]
pub(crate) struct WorldJobs(Vec<(TypeId, &'static Signature, Vec<Memo>)>);

impl WorldJobs {
    #[track_caller]
    pub(crate) fn of(world: &mut World, left_out: LeftOut<'_>) -> Result<Self, Error> {
        world.kernel.wait_all();
        let jobs = world.attachments.all::<Entry>().map(|(key, (slot, _))| {
            let (signature, mut memos) = (slot.lasting().0, Vec::new());
            let origin = Origin { system: None, job: Some(signature.name) };
            // SAFETY: The slot is bound to this world, which is idle and borrowed exclusively.
            unsafe { slot.remember(left_out, &mut memos) }
                .map_err(|error| error.within(&origin))?;
            Ok((key, signature, memos))
        });
        Ok(Self(jobs.collect::<Result<_, Error>>()?))
    }

    /// Returns the slots that did not exist yet, to be dropped. They would keep events waiting.
    pub(crate) fn recall(
        &mut self,
        world: &mut World,
        left_out: LeftOut<'_>,
    ) -> Vec<Box<dyn Any + Send>> {
        world.kernel.wait_all();
        for (key, signature, memos) in &mut self.0 {
            let (slot, _) = world.attachments.get_or_insert::<Entry>(*key, || {
                let slot = JobSlot::bind(signature, Setup::new(&world.kernel))
                    .expect("it was bound before");
                (slot, Caller::default())
            });
            // SAFETY: The slot is bound to this world, which is idle and borrowed exclusively.
            unsafe { slot.recall(left_out, &mut memos.iter_mut()) };
        }
        world.attachments.extract::<Entry>(|key| self.0.iter().any(|(other, ..)| *other == key))
    }
}
