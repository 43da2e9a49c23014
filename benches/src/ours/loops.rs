//! Loops over all entities. A job is timed with the whole frame around it.

use ecs_core::System;
use ecs_core::prelude::*;

use super::common::{Game, entry};
use crate::contestant::{Contestant, FOR_LOOP};
use crate::work::Checksum;
use crate::work::components::{Local, Matrix, Position, RotationSpeed, Velocity};
use crate::work::fragments::{Value, entities, for_each_tag};
use crate::work::kernels::{Inversions, Invert, Kernel};
use crate::work::movers::Mover;

#[system(parallel)]
pub fn advance(position: &mut Position, velocity: &Velocity, time: Time) {
    position.0 += velocity.0 * time.delta();
}

#[system(parallel)]
pub fn rotate(local: &mut Local, speed: &RotationSpeed, time: Time) {
    local.0 = local.0.rotate_y(speed.0 * time.delta());
}

#[system(parallel)]
pub fn invert(matrix: &mut Matrix, inversions: &Inversions) {
    Invert::apply(matrix, inversions);
}

#[system(parallel)]
pub fn steer(mover: &mut Mover) {
    mover.steer();
}

pub fn checksum<K: Kernel>(world: &mut World) -> Checksum {
    world.query::<&K::Target, ()>().iter().map(K::checksum).sum()
}

pub fn job<K: Kernel>(system: impl System, threads: usize, size: usize) -> Contestant {
    let mut game = Game::new(threads).with(system);
    game.world.spawn_batch((0..size).map(K::entity));
    entry("job", game).run(Game::frame).checksum(|game| checksum::<K>(&mut game.world))
}

pub fn plain<K: Kernel>(size: usize) -> Contestant {
    let mut world = World::with_threads(1);
    world.spawn_batch((0..size).map(K::entity));
    entry(FOR_LOOP, world)
        .run(|world| {
            for (target, source) in world.query::<(&mut K::Target, &K::Source), ()>() {
                K::apply(target, source);
            }
        })
        .checksum(checksum::<K>)
        .outside_ratio()
}

struct Scale;

#[job]
impl Scale {
    fn execute(&self, value: &mut Value) {
        value.scale();
    }
}

/// The peers run a query with no schedule around it, and at 520 entities that shows.
pub fn fragments(archetypes: usize, size: usize) -> Vec<Contestant> {
    let variant = |name, run: fn(&mut World)| {
        let mut world = World::with_threads(1);
        for (archetype, value) in entities(archetypes, size) {
            let entity = world.spawn(value);
            for_each_tag!(archetype, |tag| world.insert(entity, tag).unwrap());
        }
        entry(name, world)
            .run(run)
            .checksum(|world| world.query::<&Value, ()>().iter().map(Value::checksum).sum())
    };
    vec![
        variant("job", |world| _ = world.jobs().run(Scale)),
        variant("for_each", |world| {
            world.query::<&mut Value, ()>().into_iter().for_each(Value::scale)
        })
        .outside_ratio(),
        variant(FOR_LOOP, |world| {
            for value in world.query::<&mut Value, ()>() {
                value.scale();
            }
        })
        .outside_ratio(),
    ]
}
