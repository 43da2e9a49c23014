//! A small game that has a value of each shape.

use std::collections::BTreeMap;

use ecs_baking::NodeName;
use ecs_core::prelude::*;
use ecs_inspector::Types;
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
pub struct Health {
    pub now: u8,
    pub seed: u64,
    pub ratio: f32,
}

#[derive(Component, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub struct Age(pub u32);

#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq, StateHash)]
pub enum Order {
    #[default]
    Wait,
    Walk {
        speed: f32,
    },
}

#[derive(Component, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    pub title: String,
    pub is_brave: bool,
    pub order: Order,
    pub luck: Option<i8>,
    pub place: Vec3,
    pub facing: Quat,
    pub bag: Vec<u16>,
    pub skills: BTreeMap<String, u8>,
}

#[derive(Component, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub struct Rival(pub Entity);

/// A link that is not reflected.
#[derive(Component, Clone, Copy, Debug)]
#[component(link)]
pub struct Follows(pub Entity);

#[derive(Component, Clone, Copy, Debug)]
pub struct Secret(pub u32);

#[derive(Resource, Serialize, Deserialize, Clone, Debug, PartialEq)]
pub struct Weather {
    pub wind: i32,
}

#[derive(States, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Phase {
    #[default]
    Day,
    Night,
}

#[system(single)]
fn grow(age: &mut Age) {
    age.0 += 1;
}

#[system(single, after = GrowSystem)]
fn poison(health: &mut Health, time: Time) {
    health.now -= u8::from(time.tick() == 7);
}

pub fn types() -> Types {
    let mut types = Types::new();
    types.register::<Health>().register::<Age>().register::<Sheet>().register::<Rival>();
    types.register_resource::<Weather>().register_states::<Phase>();
    types
}

pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(GrowSystem).add(PoisonSystem);
    schedule
}

pub fn name(name: &str) -> NodeName {
    serde_json::from_value(name.into()).unwrap()
}

pub fn hero(world: &mut World) -> Entity {
    world.spawn((name("Hero"), Age(0), Health { now: 10, seed: u64::MAX - 1, ratio: 0.123_456_79 }))
}
