//! What every part of the game uses.

pub use ecs_core::prelude::*;
pub use ecs_core::{Error, Random};
pub use ecs_transforms::glam::Vec3Swizzles;
pub use ecs_transforms::prelude::*;
pub use serde::{Deserialize, Serialize};

pub use crate::level::Prefabs;
pub use crate::paths::{Pathfinder, Searching, Walker, Waypoint};
pub use crate::terrain::{Terrain, on_ground, scatter};
pub use crate::zones::Zone;
pub use crate::{Colony, Health, Team, Thinking, Unit};
