//! Propagation by `TransformSystems`.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use super::{Game, entry};
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::forest::{self, Frame, Motion, STEP, Shape};

#[system(parallel)]
fn move_all(transform: &mut LocalTransform) {
    transform.position.x += STEP;
}

pub fn propagate(shape: Shape, motion: Motion, threads: usize, size: usize) -> Contestant {
    let mut game = Game::new(threads);
    game.schedule.add_all(TransformSystems);
    if motion.moves_all() {
        game.schedule.add(MoveAllSystem);
    }
    let mut ids = Vec::new();
    for node in 0..shape.nodes(size) {
        let placed = (forest::local(node), LocalToWorld::IDENTITY);
        ids.push(match shape.parent(node) {
            Some(parent) => game.world.spawn((placed, Parent(ids[parent]))),
            None => game.world.spawn(placed),
        });
    }
    entry("TransformSystems", (game, ids, Frame::default()))
        .prepare(move |(.., frame), round| *frame = Frame::draw(shape, motion, size, round))
        .run(|(game, ids, frame)| {
            edit(&mut game.world, ids, frame);
            game.frame();
        })
        .checksum(|(game, ..)| checksum(&mut game.world))
}

fn edit(world: &mut World, ids: &mut [Entity], frame: &Frame) {
    for &(child, parent) in &frame.reparented {
        world.set(ids[child], Parent(ids[parent])).unwrap();
    }
    for &(child, parent, local) in &frame.replaced {
        world.despawn(ids[child]).unwrap();
        ids[child] = world.spawn((local, LocalToWorld::IDENTITY, Parent(ids[parent])));
    }
    let mut transforms = world.query::<&mut LocalTransform, ()>();
    for &node in &frame.moved {
        transforms.get_mut(ids[node]).unwrap().position.x += STEP;
    }
}

pub fn checksum(world: &mut World) -> Checksum {
    world
        .query::<&LocalToWorld, ()>()
        .iter()
        .map(|world| forest::checksum(world.0.to_cols_array()))
        .sum()
}
