//! Traits that only the crate and its macros implement.

use ecs_core::prelude::*;
use ecs_core::{Enableable, Error, Outcome, PlaybackPoint};

#[derive(Component)]
struct Health;

impl Enableable for Health {}

impl PlaybackPoint for Health {}

impl Outcome for Health {
    fn into_result(self) -> Result<(), Error> {
        Ok(())
    }
}

fn main() {}
