//! Two colonies gather food and wood, build stores, and send squads against each other.
//!
//! [`Colony`] is the simulation, and is made of one plugin for each part of the game. [`Player`] is what one person sees and
//! does, all of it local.
//!
//! | Module | Shows |
//! | --- | --- |
//! | [`level`] | baking a level and its prefabs from Blender |
//! | [`paths`] | searches as tasks that span ticks |
//! | [`zones`] | finding what is near through an index |
//! | [`work`] | jobs as exclusive components, and carrying as a link |
//! | [`army`] | squads as links, joins, and events from parallel jobs |
//! | [`halls`] | the players' orders as inputs, and spawning from prefabs |
//! | [`player`] | selection, sparks and a pause menu as local state |

#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "the names say it all")]

pub mod army;
pub mod halls;
pub mod level;
pub mod paths;
pub mod player;
mod prelude;
pub mod terrain;
pub mod work;
pub mod zones;

pub use player::Player;

use crate::prelude::*;

/// The game, and its settings. A save holds them, as a resource.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[resource(save = "colony.settings")]
pub struct Colony {
    /// How many the two colonies can feed together.
    pub units: u32,
    pub seed: u64,
}

impl Colony {
    /// What amounts are multiplied by, so that the game is alike at any size.
    pub fn scale(self) -> f32 {
        self.units as f32 / 1000.0
    }

    /// The dice of one entity for one tick.
    pub fn dice(self, entity: Entity, time: Time) -> Random {
        Random::new(self.seed).fork(time.tick()).for_entity(entity)
    }
}

impl Plugin for Colony {
    fn dependencies(&self, plugins: &mut Plugins) {
        plugins.add(level::Level).add(paths::Paths).add(zones::Zones);
        plugins.add(work::Work).add(army::Army).add(halls::Halls);
    }

    fn set_up(&self, world: &mut World) -> Result<(), Error> {
        world.insert_resource(*self);
        Ok(())
    }

    fn add_systems(&self, schedule: &mut Schedule) {
        schedule.simulate::<FixedStep>();
    }
}

/// Decisions, which need not be made in every tick.
#[system_group(group = FixedStep, fixed_step = 0.1)]
pub struct Thinking;

/// Shared, so that a query can be narrowed to one team at no cost.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(shared, save = "colony.team")]
pub enum Team {
    Blue,
    Red,
}

impl Team {
    pub fn enemy(self) -> Self {
        if self == Self::Blue { Self::Red } else { Self::Blue }
    }
}

/// A worker or a soldier.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(save = "colony.unit", requires(Walker, Zone, Health = Health::full(10), work::Resting))]
pub struct Unit;

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(save = "colony.health")]
pub struct Health {
    pub now: i32,
    pub most: i32,
}

impl Health {
    pub fn full(most: i32) -> Self {
        Self { now: most, most }
    }
}
