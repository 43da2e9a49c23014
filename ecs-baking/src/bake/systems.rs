//! Runs the baking systems of one stage.

use std::cell::Cell;
use std::rc::Rc;

use ecs_core::Error;
use ecs_core::prelude::*;

use super::settings::{BakeStage, Settings};
use crate::components::BakingOnly;
use crate::diagnostics::error::BakeError;

/// One frame of a schedule, as a system. A stage has no next frame, and `run_system` plays whatever
/// commands still wait, even those for a point that the schedule lacks.
struct Stage {
    schedule: Schedule,
    /// Returned from `update`, an error would get the name of this system.
    fault: Rc<Cell<Option<Error>>>,
}

#[system(no_bootstrap)]
impl Stage {
    fn update(&mut self, world: &mut World) {
        let mut schedule = std::mem::take(&mut self.schedule);
        let outcome = schedule.update(world, 0.0).and_then(|()| schedule.destroy(world));
        self.fault.set(outcome.err());
    }
}

pub(super) fn run(
    settings: &Settings,
    stage: BakeStage,
    world: &mut World,
) -> Result<(), BakeError> {
    let mut systems = settings.systems.iter().filter(|(when, _)| *when == stage).peekable();
    if systems.peek().is_none() {
        return Ok(());
    }
    let (mut schedule, fault) = (Schedule::new(), Rc::default());
    systems.for_each(|(_, add)| add(&mut schedule));
    let played = world.run_system(Stage { schedule, fault: Rc::clone(&fault) });
    fault.take().map_or(played, Err)?;
    if stage == BakeStage::Pre {
        for entity in Vec::from_iter(world.entities().filter(|&entity| world.is_living(entity))) {
            world.insert(entity, BakingOnly)?;
        }
    }
    Ok(())
}
