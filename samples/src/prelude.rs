//! What every sample uses: `use samples::prelude::*`.

pub use ecs_core::{Random, math};

pub use crate::app::{self, App, NoArgs};
pub use crate::cli::Outcome;
pub use crate::cubes::{self, Color};
pub use crate::rotation::{RotationSpeed, RotationSpeedAuthoring};
pub use crate::spawner::{self, Spawner};
