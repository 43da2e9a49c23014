//! Recording commands in parallel, one buffer per thread.

use legion::systems::CommandBuffer;
use legion::{Entity, IntoQuery, Resources, World, component};
use rayon::prelude::*;

use super::common::entry;
use super::{despawn, spawn};
use crate::contestant::Contestant;
use crate::work::THREADS;
use crate::work::bodies::{bodies, body};
use crate::work::components::{Matrix, Slot};

/// Aligned so that two threads never write to one cache line.
#[repr(align(128))]
struct Buffer(CommandBuffer);

struct State {
    world: World,
    resources: Resources,
    buffers: [Buffer; THREADS],
}

impl State {
    fn new(world: World) -> Self {
        Self {
            buffers: std::array::from_fn(|_| Buffer(CommandBuffer::new(&world))),
            resources: Resources::default(),
            world,
        }
    }

    fn play_back(&mut self) {
        for buffer in &mut self.buffers {
            buffer.0.flush(&mut self.world, &mut self.resources);
        }
    }
}

pub fn despawn(size: usize) -> Vec<Contestant> {
    vec![
        entry("command buffers", State::new(despawn::world()))
            .prepare(move |state, _| {
                state.world.extend(bodies(size));
            })
            .run(|state| {
                let mut query = Entity::query().filter(component::<Matrix>());
                for chunk in query.iter_chunks(&state.world) {
                    record(&mut state.buffers, chunk.into_components(), |buffer, &id| {
                        buffer.remove(id)
                    });
                }
                state.play_back();
            })
            .checksum(|state| despawn::checksum(&state.world)),
    ]
}

pub fn spawn(size: usize) -> Vec<Contestant> {
    let mut world = World::default();
    world.extend((0..size as u32).map(|slot| (Slot(slot),)));
    vec![
        entry("command buffers", State::new(world))
            .prepare(|state, _| despawn::despawn_bodies(&mut state.world, &mut Vec::new()))
            .run(|state| {
                for chunk in <&Slot>::query().iter_chunks(&state.world) {
                    record(&mut state.buffers, chunk.into_components(), |buffer, slot| {
                        buffer.push(body(slot.0 as usize));
                    });
                }
                state.play_back();
            })
            .checksum(|state| spawn::checksum(&state.world)),
    ]
}

fn record<T: Sync>(
    buffers: &mut [Buffer],
    items: &[T],
    command: impl Fn(&mut CommandBuffer, &T) + Sync,
) {
    (items.par_chunks(items.len().div_ceil(THREADS)).zip(buffers))
        .for_each(|(items, buffer)| items.iter().for_each(|item| command(&mut buffer.0, item)));
}
