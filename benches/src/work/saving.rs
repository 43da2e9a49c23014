//! Saves and loads a world of plain data. It uses only what the last release has, since `release-saves` builds it on that too.

use std::time::Instant;

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[component(save = "bench.position")]
struct Position {
    x: f32,
    y: f32,
    z: f32,
}

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[component(save = "bench.velocity")]
struct Velocity([f32; 3]);

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[component(save = "bench.health")]
struct Health {
    now: u32,
    most: u32,
}

#[derive(Component, Clone, Copy, PartialEq, Hash, Serialize, Deserialize)]
#[component(save = "bench.stance")]
enum Stance {
    Idle,
    Moving,
    Fighting,
}

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[component(save = "bench.target")]
struct Target(Entity);

/// A quarter of the units have a target, which has moved them to another table and others into their rows.
pub fn world(size: usize) -> World {
    let mut world = World::new();
    let units = world.spawn_batch((0..size).map(|n| {
        let (x, stance) = (n as f32 / 7.0, [Stance::Idle, Stance::Moving, Stance::Fighting][n % 3]);
        (
            Position { x, y: -x, z: 1.0 },
            Velocity([x, 0.5, -x]),
            Health { now: n as u32 % 500, most: 500 },
            stance,
        )
    }));
    for (n, &unit) in units.iter().enumerate().step_by(4) {
        world.insert(unit, Target(units[n * 7919 % size])).unwrap();
    }
    world
}

/// The median in milliseconds, and the last result. Dropping a result does not count.
pub fn timed<T>(rounds: usize, mut work: impl FnMut() -> T) -> (f64, T) {
    let (mut times, mut last) = (Vec::new(), None);
    for _ in 0..rounds {
        drop(last.take());
        let start = Instant::now();
        last = Some(work());
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    (times[rounds / 2], last.unwrap())
}

/// The milliseconds of a save and of a load, and the megabytes.
pub fn measure(size: usize, rounds: usize) -> [f64; 3] {
    let world = world(size);
    let (saving, save) = timed(rounds, || world.save().unwrap());
    let (loading, (later, loaded)) = timed(rounds, || {
        let mut later = World::with_threads(1);
        let loaded = later.load(save.as_bytes()).unwrap();
        (later, loaded)
    });
    let values = |world: &World, it| {
        (
            world.get::<Position>(it).copied(),
            world.get::<Health>(it).copied(),
            world.has::<Target>(it),
        )
    };
    assert!(
        later.len() == size
            && save
                .entities()
                .iter()
                .zip(loaded.entities())
                .all(|(&a, &b)| values(&world, a) == values(&later, b))
    );
    [saving, loading, save.as_bytes().len() as f64 / 1e6]
}
