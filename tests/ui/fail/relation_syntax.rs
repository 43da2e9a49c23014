//! Options of links, requirements, hooks and indexes that cannot go together.

use ecs_core::prelude::*;

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[component(link, shared)]
struct SharedLink(Entity);

#[derive(Component)]
#[component(link, enableable)]
struct SwitchedLink(Entity);

#[derive(Component)]
#[component(link, cleanup)]
struct CleanupLink(Entity);

#[derive(Component)]
#[component(link)]
struct TwoTargets(Entity, Entity);

#[derive(Component)]
#[component(owned)]
struct NoLink(Entity);

#[derive(Component, Default)]
#[component(chunk, on_insert = drop)]
struct ChunkHook;

#[derive(Component)]
struct TwoKeys(#[index] u8, #[index] u8);

#[derive(Component)]
struct Health(u32);

#[derive(Component)]
#[component(requires(Health))]
struct NoDefault;

#[derive(Component)]
#[component(exclusive = Health)]
struct NoSet;

fn main() {}
