use std::sync::{Arc, Mutex};

use ecs_core::prelude::*;

#[derive(MapEntities)]
struct Link(Entity);

#[derive(Component)]
struct Shared(Arc<Mutex<Vec<Link>>>);

#[derive(Component)]
struct Partly(Vec<(Entity, Arc<Entity>)>);

#[derive(Component, MapEntities)]
struct Both(Option<Arc<Link>>);

#[derive(Component)]
struct NPC(Entity);

#[derive(Component)]
struct Crowd(Arc<[NPC]>, Mutex<NPC>);

#[derive(Component)]
struct Level(u32);

#[derive(Component)]
struct Unfounded(#[entities] Vec<Level>);

#[derive(Component)]
struct Skipped(#[entities(skip)] Arc<Link>);

fn main() {}
