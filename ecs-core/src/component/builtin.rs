//! The components that the world itself acts on.

use ecs_macros::Component;

use crate::entity::Entity;

/// Marks a template for [`World::instantiate`](crate::World::instantiate). Queries skip it unless
/// they name this tag or have [`IncludePrefabs`](crate::IncludePrefabs).
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
/// # let mut world = World::new();
/// let template = world.spawn((Prefab, Health(10)));
/// let orc = world.instantiate(template)?;
/// assert!(world.query::<&Health, ()>().entities().eq([orc]));
/// assert_eq!(world.query::<&Health, IncludePrefabs>().count(), 2);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.prefab"))]
pub struct Prefab;

/// Hides an entity from queries, unless they name this tag or have
/// [`IncludeDisabled`](crate::IncludeDisabled). It has nothing to do with enabled bits.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
/// # let mut world = World::new();
/// let ambusher = world.spawn((Enemy, Disabled));
/// assert!(!world.query::<&Enemy, ()>().contains(ambusher));
/// assert!(world.query::<&Enemy, IncludeDisabled>().contains(ambusher));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.disabled"))]
pub struct Disabled;

/// The tag of each entity from [`World::spawn_local`](crate::World::spawn_local), for filters. No bundle can hold it.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
/// # let mut world = World::new();
/// world.spawn(Position(0.0));
/// let cursor = world.spawn_local(Position(3.0));
/// assert!(world.query::<&Position, With<LocalEntity>>().entities().eq([cursor]));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(no_save)]
#[non_exhaustive]
pub struct LocalEntity;

/// Marks an entity that was switched off on its own, and so does not wake with its owner.
#[derive(Component, Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.kept_inactive"))]
pub(crate) struct KeptInactive;

/// An element of `Buffer<LinkedEntityGroup>`, which lists the entities that are instantiated,
/// despawned and deactivated with its owner. The first element is the owner itself.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// let [tank, turret] = [(); 2].map(|()| world.spawn(()));
/// world.insert(tank, Buffer::from([tank, turret].map(LinkedEntityGroup)))?;
/// world.despawn(tank)?;
/// assert!(!world.contains(turret));
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(buffer = 2)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.linked_entity_group"))]
pub struct LinkedEntityGroup(pub Entity);

/// Marks an entity that was despawned and lives on only for its cleanup components.
#[derive(Component, Debug)]
#[component(cleanup, no_save)]
pub(crate) struct AwaitsCleanup;
