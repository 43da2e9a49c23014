use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use ecs_core::prelude::*;

struct Seat {
    passenger: Entity,
}

#[derive(Component)]
struct Bus(Vec<Seat>);

#[derive(Component)]
enum Ride {
    Seated(u8, Box<Seat>),
}

type Seating = HashMap<u8, Seat>;

#[derive(Component)]
#[component(buffer)]
struct Carriage(Seating);

struct Dispatch(Arc<Mutex<Seat>>);

#[derive(Component)]
struct Depot(Dispatch);

#[derive(MapEntities)]
struct Ticket((u32, Seat));

#[derive(Component)]
#[component(managed)]
struct OnArrival(Box<dyn Fn()>);

fn main() {}
