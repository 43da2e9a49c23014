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

    /// A fault for each that keeps a value, since a save holds none of these jobs.
    #[cfg(feature = "serde")]
    pub(crate) fn check_for_save(
        world: &mut World,
        left_out: &[TypeId],
        faults: &mut crate::error::Faults,
    ) {
        let jobs = world.jobs.0.values_mut().filter_map(|job| job.downcast_mut::<JobState>());
        let keeping = jobs.filter_map(|job| {
            let (mut saved, mut refusals) = Default::default();
            job.lasting().0.save("", left_out, &mut saved, &mut refusals);
            (refusals.take().is_err() || saved.values().any(|it| !it.values.is_empty()))
                .then_some(job.signature.name)
        });
        for name in std::collections::BTreeSet::from_iter(keeping) {
            let message = format!(
                "cannot save the job `{name}`: it keeps a value from run to run, and `World::jobs` schedules it\nhelp: give its \
                system the parameter `Jobs<{name}>`; or call `leave_out_of_saves` with the type of that value"
            );
            faults.push(Error::new(crate::ErrorKind::NotSaveable, message));
        }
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
