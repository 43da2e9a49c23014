//! A worker's round: rest, walk to a tree or a bush, harvest, and haul the load to the nearest store.

use crate::prelude::*;
use crate::zones::Stores;

/// The loads that a patch holds, and that grow back each second, for each 1,000 units.
const FULL_PATCH: f32 = 30.0;
const GROWTH: f32 = 0.9;

#[derive(PartialEq)]
pub struct Work;

impl Plugin for Work {
    fn add_systems(&self, schedule: &mut Schedule) {
        schedule.add_all((
            GrowSystem,
            SetOutSystem,
            ArriveSystem,
            HarvestSystem,
            DeliverSystem,
            CarrySystem,
            RotSystem,
        ));
    }
}

/// A unit has exactly one of these, so each system visits only those that it concerns.
#[component_set]
pub struct Occupation;

#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(exclusive = Occupation, save = "colony.resting")]
pub struct Resting;

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(exclusive = Occupation, save = "colony.fetching")]
pub struct Fetching {
    patch: Entity,
}

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(exclusive = Occupation, save = "colony.harvesting")]
pub struct Harvesting {
    good: Good,
    seconds_left: f32,
}

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(exclusive = Occupation, save = "colony.hauling")]
pub struct Hauling {
    good: Good,
    store: Entity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, StateHash, Serialize, Deserialize)]
pub enum Good {
    Food,
    Wood,
}

/// A tree or a bush.
#[derive(Component, ecs_baking::Bake, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(save = "colony.patch")]
pub struct Patch {
    good: Good,
    /// The part of it that has been taken.
    #[serde(default)]
    used: f32,
}

/// A load. One that nobody carries lies where it fell, and rots.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(save = "colony.item")]
pub struct Item;

/// The world removes it when the carrier dies.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(link, save = "colony.carried_by")]
pub struct CarriedBy(pub Entity);

#[derive(Event, Serialize, Deserialize)]
#[event(save = "colony.delivered")]
pub struct Delivered(pub Team, pub Good);

/// What a worker chooses among.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Offer {
    patch: Entity,
    place: Vec2,
    used: f32,
}

#[system(single, group = Thinking)]
pub fn grow(
    entity: Entity,
    patch: &mut Patch,
    transform: &mut LocalTransform,
    time: Time,
    mut offer: Fill<Offer>,
) {
    patch.used = ecs_core::math::max(patch.used - GROWTH / FULL_PATCH * time.delta(), 0.0);
    transform.scale = 1.15 - 0.7 * patch.used;
    *offer = Offer { patch: entity, place: transform.position.xz(), used: patch.used };
}

#[system(parallel, group = Thinking, after = GrowSystem, filter = With<Resting>)]
pub fn set_out(
    worker: Entity,
    transform: &LocalTransform,
    offers: Array<Offer>,
    (colony, time): (Res<Colony>, Time),
    pathfinder: Pathfinder,
    mut commands: Commands,
) {
    let mut dice = colony.dice(worker, time);
    if dice.chance(0.08) {
        let effort = |offer: &Offer| {
            (offer.place.distance(transform.position.xz()) + 25.0 * offer.used) as u32
        };
        let Some(best) = (0..5).map(|_| offers[dice.index(offers.len())]).min_by_key(effort) else {
            return;
        };
        let way = pathfinder.search(transform.position, best.place + scatter(&mut dice, 0.9));
        commands.insert(worker, (Fetching { patch: best.patch }, way));
    }
}

#[system(single, group = Thinking, filter = Without<Searching>)]
pub fn arrive(
    worker: Entity,
    fetching: &Fetching,
    route: &Buffer<Waypoint>,
    mut patches: Lookup<&mut Patch>,
    colony: Res<Colony>,
    mut commands: Commands,
) {
    if route.is_empty() {
        match patches.get_mut(fetching.patch).filter(|patch| patch.used < 1.0) {
            Some(patch) => {
                patch.used =
                    ecs_core::math::min(patch.used + (FULL_PATCH * colony.scale()).recip(), 1.0);
                commands.insert(worker, Harvesting { good: patch.good, seconds_left: 1.5 });
            }
            None => commands.insert(worker, Resting),
        }
    }
}

#[system(parallel, group = Thinking)]
pub fn harvest(
    (worker, harvesting, &team, transform): (Entity, &mut Harvesting, &Team, &LocalTransform),
    (colony, time): (Res<Colony>, Time),
    prefabs: Single<&Prefabs>,
    stores: Stores,
    pathfinder: Pathfinder,
    mut commands: Commands,
) {
    harvesting.seconds_left -= time.delta();
    if harvesting.seconds_left <= 0.0
        && let Some((store, place)) = stores.nearest(team, transform.position)
    {
        let good = harvesting.good;
        let item =
            commands.instantiate(if good == Good::Wood { prefabs.log } else { prefabs.berries });
        commands.insert(item, (Item, CarriedBy(worker), *transform));
        let door = place + scatter(&mut colony.dice(worker, time), 2.4);
        let door = if pathfinder.terrain.is_free(door) { door } else { place };
        commands
            .insert(worker, (Hauling { good, store }, pathfinder.search(transform.position, door)));
    }
}

#[system(parallel, group = Thinking, filter = Without<Searching>)]
pub fn deliver(
    (worker, hauling, &team, route): (Entity, &Hauling, &Team, &Buffer<Waypoint>),
    load: &Sources<CarriedBy>,
    stores: Stores,
    mut deliveries: Emit<Delivered>,
    mut commands: Commands,
) {
    if route.is_empty() {
        if stores.contains(hauling.store) {
            deliveries.send(Delivered(team, hauling.good));
            load.iter().for_each(|item| commands.despawn(item.0));
        } else {
            commands.unlink_sources::<CarriedBy>(worker);
        }
        commands.insert(worker, Resting);
    }
}

#[system(parallel, group = FixedStep, filter = With<Item>)]
pub fn carry(transform: &mut LocalTransform, carrier: Via<CarriedBy, &LocalToWorld>) {
    transform.position = carrier.position() + 0.68 * Vec3::Y;
}

#[system(single, group = Thinking, filter = (With<Item>, Without<CarriedBy>))]
pub fn rot(item: Entity, transform: &mut LocalTransform, time: Time, mut commands: Commands) {
    transform.position.y = 0.0;
    transform.scale -= 0.1 * time.delta();
    if transform.scale < 0.3 {
        commands.despawn(item);
    }
}
