//! Tests of playback. They build the lists of a job by hand, so that each chooses how they are cut.

mod despawns;
mod faults;
mod order;

use std::sync::Arc;

use parking_lot::Mutex;

use super::{CommandList, Pending};
use crate::prelude::*;
use crate::util::origin::Origin;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Number(usize);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Link(Entity);

fn setting() -> (World, CommandBuffer) {
    (World::with_threads(1), CommandBuffer::new())
}

fn pending(lists: Vec<CommandList>, origin: Origin) -> Pending {
    Pending::finished(Arc::new(Mutex::new(lists)), origin)
}

/// The numbers, in the order of iteration.
fn numbers(world: &mut World) -> Vec<usize> {
    world.query::<&Number, ()>().iter().map(|number| number.0).collect()
}

/// Makes the first of `members` the owner of all.
fn link(world: &mut World, members: &[Entity]) {
    let group = Buffer::from_iter(members.iter().copied().map(LinkedEntityGroup));
    world.insert(members[0], group).unwrap();
}
