//! Runs some ticks, and takes a checksum after each system.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

use super::survey::Survey;
use crate::error::Error;
use crate::schedule::{Place, Probe, Schedule};
use crate::world::World;

/// Feeds the inputs of a tick, by its number from zero, and runs it.
pub(super) type Step<'a> = &'a mut dyn FnMut(&mut Schedule, &mut World, u64) -> Result<(), Error>;

/// Where a recording takes its survey.
#[derive(Default)]
pub(super) enum Wanted {
    #[default]
    Nowhere,
    At(usize),
    /// At the first checksum that is not the one in this list.
    Unlike(Vec<u64>),
}

#[derive(Default)]
pub(super) struct Recording {
    pub(super) places: Vec<Place>,
    /// One for each place.
    pub(super) checksums: Vec<u64>,
    /// With the index of its place.
    pub(super) survey: Option<(usize, Survey)>,
    wanted: Wanted,
    error: Option<Error>,
}

impl Recording {
    /// It also looks before the first tick and after each.
    pub(super) fn of(
        schedule: &mut Schedule,
        world: &mut World,
        ticks: std::ops::Range<u64>,
        step: Step<'_>,
        wanted: Wanted,
    ) -> Result<Self, Error> {
        let recording = Rc::new(RefCell::new(Self { wanted, ..Self::default() }));
        let (shared, look) = (Rc::clone(&recording), |world: &World| {
            recording.borrow_mut().look(world, Place::between_ticks(world))
        });
        schedule.probe =
            Some(Probe::new(move |world, place| shared.borrow_mut().look(world, place)));
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            look(world);
            ticks.into_iter().try_for_each(|nth| step(schedule, world, nth).map(|()| look(world)))
        }));
        schedule.probe = None;
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        let mut recording = recording.take();
        recording.error.take().map_or(Ok(recording), Err)
    }

    fn look(&mut self, world: &World, place: Place) {
        let (index, checksum) = (
            self.places.len(),
            world.try_checksum().map_err(|error| _ = self.error.get_or_insert(error)).unwrap_or(0),
        );
        let is_wanted = match &self.wanted {
            Wanted::Nowhere => false,
            Wanted::At(wanted) => index == *wanted,
            Wanted::Unlike(checksums) => checksums.get(index) != Some(&checksum),
        };
        if is_wanted && self.survey.is_none() {
            self.survey = Some((index, Survey::of(world)));
        }
        self.places.push(place);
        self.checksums.push(checksum);
    }
}
