//! The types and helpers that these tests share.

pub use ecs_core::prelude::*;
pub use ecs_core::{Error, ErrorKind, Link};
pub use ecs_tests::*;
pub use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(save = "number")]
pub struct Number(pub u32);

#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(save = "mark")]
pub struct Mark;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(link, save = "targets")]
pub struct Targets(pub Entity);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(link, owned, acyclic, save = "inside")]
pub struct Inside(pub Entity);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(link, buffer = 2, save = "owes")]
pub struct Owes {
    #[target]
    pub whom: Entity,
    pub coins: u32,
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(link, buffer = 2, acyclic, save = "needs")]
pub struct Needs(pub Entity);

/// Lives while all that it names do.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(link, buffer = 2, owned, save = "tied")]
pub struct Tied(pub Entity);

/// What systems and hooks have seen.
#[derive(Resource, Clone, Default)]
pub struct Log(pub Vec<String>);

pub fn world() -> World {
    world_on(1)
}

pub fn world_on(threads: usize) -> World {
    let mut world = World::with_threads(threads);
    world.init_resource::<Log>().leave_out_of_saves::<Log>();
    world
}

/// Empties the log, and returns its lines joined by spaces.
pub fn logged(world: &mut World) -> String {
    std::mem::take(&mut world.resource_mut::<Log>().unwrap().0).join(" ")
}

/// Entities with the numbers from 0 on.
pub fn numbered<const N: usize>(world: &mut World) -> [Entity; N] {
    std::array::from_fn(|number| world.spawn(Number(number as u32)))
}

pub fn number(world: &World, entity: Entity) -> u32 {
    world.get::<Number>(entity).unwrap().0
}

pub fn sources<R: Link>(world: &World, target: Entity) -> Vec<Entity> {
    let list = world.get::<Sources<R>>(target);
    list.into_iter().flatten().map(|&source| source.into()).collect()
}

pub fn debts(world: &World, debtor: Entity) -> Vec<(Entity, u32)> {
    world.get::<Buffer<Owes>>(debtor).unwrap().iter().map(|it| (it.whom, it.coins)).collect()
}

pub fn owe(world: &mut World, debtor: Entity, whom: Entity, coins: u32) {
    world.link(debtor, Owes { whom, coins }).unwrap();
}

pub fn play(world: &mut World, record: impl FnOnce(&mut CommandBuffer)) -> Result<(), Error> {
    let mut commands = CommandBuffer::new();
    record(&mut commands);
    commands.playback(world)
}

pub fn schedule_of(systems: impl ecs_core::Systems) -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add_all(systems);
    schedule
}

/// Updates, and returns what was logged.
#[track_caller]
pub fn frame(schedule: &mut Schedule, world: &mut World) -> String {
    schedule.update(world, 0.0).unwrap();
    logged(world)
}

/// `change` must fail like this, and leave the world as it was.
#[track_caller]
pub fn assert_refused<T>(
    world: &mut World,
    change: impl FnOnce(&mut World) -> Result<T, Error>,
    kind: ErrorKind,
    parts: &[&str],
) {
    let before = world.checksum();
    assert_fails(change(world), kind, parts);
    assert_eq!(world.checksum(), before, "a refusal changed the world");
    ecs_core::__private::check_invariants(world);
}
