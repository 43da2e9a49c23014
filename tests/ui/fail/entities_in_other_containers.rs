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
struct Skipped(#[entities(skip)] Arc<Link>);

fn main() {}
