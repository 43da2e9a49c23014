//! A component of each kind, and helpers for all the tests.

pub use ecs_core::prelude::*;
pub use ecs_core::{ErrorKind, Loader, Save};
pub use ecs_tests::assert_error;
pub use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[component(save = "test.health")]
pub struct Health(pub u32);

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[component(save = "test.tag")]
pub struct Tag;

#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
#[component(save = "test.shield", enableable)]
pub struct Shield {
    pub strength: f32,
}

#[derive(Component, Serialize, Deserialize, Debug, PartialEq, Eq, Hash)]
#[component(save = "test.team", shared)]
pub struct Team(pub String);

#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
#[component(save = "test.waypoint", buffer = 2, enableable)]
pub struct Waypoint(pub i16, pub Entity);

#[derive(Component, Serialize, Deserialize, Debug, Default, PartialEq)]
#[component(save = "test.bounds", chunk)]
pub struct Bounds(pub u32);

#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
#[component(save = "test.socket", cleanup)]
pub struct Socket(pub u16);

#[derive(Component, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[component(save = "test.target")]
pub struct Target(pub Entity);

#[derive(Component, Clone, Debug)]
pub struct Unsaved;

pub fn world() -> World {
    World::with_threads(1)
}

pub fn team(name: &str) -> Team {
    Team(name.to_owned())
}

/// A world in use: it has entities of the saved types, and free slots between them.
pub fn busy_world() -> World {
    let mut world = world();
    let entities = world.spawn_batch((1000..1020).map(Health));
    world.spawn((Health(1020), team("red")));
    entities.iter().step_by(3).for_each(|&entity| world.despawn(entity).unwrap());
    world
}

/// Loads a save, and returns a function from each old id to its new one.
pub fn load(world: &mut World, save: &Save) -> impl Fn(Entity) -> Entity + use<> {
    let (old, new) = (save.entities().to_vec(), world.load(save.as_bytes()).unwrap());
    assert_eq!(old.len(), new.entities().len());
    move |entity| {
        let place = old.binary_search_by_key(&entity.index(), |old| old.index());
        new.entities()[place.expect("it was saved")]
    }
}

/// Each entity with its id and its values, in the order of iteration.
pub fn dump(world: &World) -> Vec<String> {
    world.entities().map(|entity| format!("{:?}", world.debug(entity))).collect()
}

/// Whether two worlds have the same contents, and will go on to give the same ids.
#[track_caller]
pub fn assert_same(mut a: World, mut b: World) {
    assert_eq!(dump(&a), dump(&b));
    assert_eq!((a.archetypes().count(), a.version()), (b.archetypes().count(), b.version()));
    assert_eq!(a.spawn_batch((0..30).map(Health)), b.spawn_batch((0..30).map(Health)));
}

/// The load must fail in this way, and leave no trace.
#[track_caller]
pub fn assert_refused(bytes: &[u8], kind: ErrorKind, words: &[&str]) {
    let mut world = busy_world();
    assert_error(&world.load(bytes).unwrap_err(), kind, words);
    assert_same(world, busy_world());
}
