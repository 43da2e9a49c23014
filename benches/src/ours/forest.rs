//! Propagation by `TransformSystems`.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use super::common::{Game, entry};
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::forest::{self, Frame, Motion, STEP, Shape};
use crate::work::fragments::for_each_tag;

#[system(parallel)]
fn move_all(transform: &mut LocalTransform) {
    transform.position.x += STEP;
}

#[system(parallel, filter = Without<Parent>)]
fn move_roots(transform: &mut LocalTransform) {
    transform.position.x += STEP;
}

pub fn propagate(shape: Shape, motion: Motion, threads: usize, size: usize) -> Vec<Contestant> {
    let variant = |name, shift| variant(name, shift, shape, motion, threads, size);
    let mut variants = vec![variant("TransformSystems", shift_as_list)];
    if matches!(motion, Motion::Sparse) {
        variants.push(variant("moved by get_mut", shift_one_by_one).outside_ratio());
    }
    variants
}
/// Moves some of the nodes.
type Shift = fn(&mut World, &[Entity], &[usize]);

fn shift_as_list(world: &mut World, ids: &[Entity], nodes: &[usize]) {
    let mut transforms = world.query::<&mut LocalTransform, ()>();
    let moved = nodes.iter().map(|&node| ids[node]);
    transforms.for_each_of(moved, |_, transform| transform.position.x += STEP);
}

fn shift_one_by_one(world: &mut World, ids: &[Entity], nodes: &[usize]) {
    let mut transforms = world.query::<&mut LocalTransform, ()>();
    for &node in nodes {
        transforms.get_mut(ids[node]).unwrap().position.x += STEP;
    }
}

fn variant(
    name: &str,
    shift: Shift,
    shape: Shape,
    motion: Motion,
    threads: usize,
    size: usize,
) -> Contestant {
    let mut game = Game::new(threads);
    game.schedule.add_all(TransformSystems);
    if motion.moves_all() {
        game.schedule.add(MoveAllSystem);
    } else if motion == Motion::Roots {
        game.schedule.add(MoveRootsSystem);
    }
    let mut ids = Vec::new();
    for node in 0..shape.nodes(size) {
        let placed = (forest::local(node), LocalToWorld::IDENTITY);
        ids.push(match shape.parent(node) {
            Some(parent) => game.world.spawn((placed, Parent(ids[parent]))),
            None => game.world.spawn(placed),
        });
        for_each_tag!(shape.archetype(node), |tag| game.world.insert(ids[node], tag).unwrap());
    }
    entry(name, (game, ids, Frame::default()))
        .prepare(move |(.., frame), round| *frame = Frame::draw(shape, motion, size, round))
        .run(move |(game, ids, frame)| {
            edit(&mut game.world, ids, frame);
            shift(&mut game.world, ids, &frame.moved);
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
}

pub fn checksum(world: &mut World) -> Checksum {
    world
        .query::<&LocalToWorld, ()>()
        .iter()
        .map(|world| forest::checksum(world.0.to_cols_array()))
        .sum()
}
