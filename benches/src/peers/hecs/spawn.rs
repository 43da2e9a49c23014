//! Spawning bodies, and the memory they take.

use hecs::{ColumnBatchBuilder, ColumnBatchType, Component, World};

use super::common::entry;
use crate::contestant::{Contestant, Entry};
use crate::work::Checksum;
use crate::work::bodies::{self, Body, BodyRef, Start, bodies};

pub fn batch(start: Start, size: usize) -> Vec<Contestant> {
    vec![
        empty("spawn_batch", start).run(move |world| spawn_batch(world, size)).checksum(checksum),
        empty("column batch", start)
            .run(move |world| spawn_columns(world, size))
            .checksum(checksum),
    ]
}

pub fn one_by_one(start: Start, size: usize) -> Vec<Contestant> {
    vec![spawn_each(empty("spawn", start), size)]
}

pub fn growing(per_round: usize) -> Contestant {
    spawn_each(entry("spawn", World::new()), per_round)
}

fn spawn_each(entry: Entry<World>, size: usize) -> Contestant {
    entry
        .run(move |world| {
            for body in bodies(size) {
                world.spawn(body);
            }
        })
        .checksum(checksum)
}

pub fn memory(size: usize) -> Vec<Contestant> {
    let variant = |name, spawn: fn(&mut World, usize)| {
        entry(name, None)
            .prepare(|world, _| *world = None)
            .run(move |world| spawn(world.insert(World::new()), size))
            .checksum(|world| checksum(world.as_mut().unwrap()))
    };
    vec![variant("spawn_batch", spawn_batch), variant("column batch", spawn_columns)]
}

pub fn checksum(world: &mut World) -> Checksum {
    world.query_mut::<BodyRef>().into_iter().map(bodies::checksum).sum()
}

fn empty(variant: &str, start: Start) -> Entry<World> {
    entry(variant, World::new()).prepare(move |world, _| match start {
        Start::Cold => *world = World::new(),
        Start::Warm => world.clear(),
    })
}

fn spawn_batch(world: &mut World, size: usize) {
    world.spawn_batch(bodies(size));
}

fn spawn_columns(world: &mut World, size: usize) {
    fn fill<T: Component>(batch: &ColumnBatchBuilder, values: impl Iterator<Item = T>) {
        let mut writer = batch.writer().unwrap();
        values.for_each(|value| assert!(writer.push(value).is_ok()));
    }

    let mut types = ColumnBatchType::new();
    types.add_bundle::<Body>();
    let batch = types.into_batch(size as u32);
    fill(&batch, bodies(size).map(|body| body.0));
    fill(&batch, bodies(size).map(|body| body.1));
    fill(&batch, bodies(size).map(|body| body.2));
    fill(&batch, bodies(size).map(|body| body.3));
    world.spawn_column_batch(batch.build().unwrap());
}
