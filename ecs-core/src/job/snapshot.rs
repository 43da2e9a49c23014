//! What the jobs of `World::jobs` keep from frame to frame, as a snapshot keeps it.

use std::any::{Any, TypeId};

use super::state::JobState;
use crate::access::Signature;
use crate::error::Error;
use crate::param::{AnyJob, ParamImages};
use crate::util::panics::Panics;
use crate::world::World;

#[derive(Clone, Default)]
pub(crate) struct WorldJobs(Vec<(TypeId, &'static Signature, ParamImages)>);

/// No job may be running during any of these.
impl WorldJobs {
    pub(crate) fn of(world: &mut World, left_out: &[TypeId]) -> Result<Self, Error> {
        let jobs = world.jobs.0.iter_mut().map(|(key, job)| {
            let job: &mut JobState = job.downcast_mut().expect("only jobs are filed here");
            let mut images = ParamImages::default();
            job.lasting().0.snapshot(left_out, &mut images)?;
            Ok((*key, job.signature, images))
        });
        Ok(Self(jobs.collect::<Result<_, Error>>()?))
    }

    /// Returns the jobs that did not exist yet, to be dropped. They would keep events waiting.
    pub(crate) fn restore(
        &mut self,
        world: &mut World,
        left_out: &[TypeId],
        panics: &mut Panics,
    ) -> Vec<Box<dyn Any + Send>> {
        for (key, signature, images) in &mut self.0 {
            let bind = || JobState::for_world(signature, &world.core).expect("it was bound before");
            panics.hold(|| {
                let mut held = Panics::default();
                world.jobs.get_or_insert(*key, bind).lasting().0.restore(
                    left_out,
                    &mut images.iter_mut(),
                    &mut held,
                );
                held.resume();
            });
        }
        let newer = world.jobs.0.extract_if(|key, _| self.0.iter().all(|(other, ..)| other != key));
        newer.map(|(_, job)| job).collect()
    }
}
