//! Rebuilds the bookkeeping of a hierarchy that was loaded from a save.
//!
//! A save holds `Buffer<Child>` only for the order of siblings. A list may be out of date, name
//! entities that were not saved, or come from another program, so only the entries that agree with
//! `Parent` and lie under a root are kept. `ParentSystem` takes any other `Parent` for a new link.

use ecs_core::prelude::*;

use crate::components::{PreviousParent, Settled};
use crate::marks::Marks;
use crate::{Child, Parent};

const LISTED: u8 = 1;
const UNDER_ROOT: u8 = 2;

pub(crate) fn relink(world: &mut World, loaded: &[Entity]) {
    let mut marks = Marks::default();
    let mut kept = Vec::new();
    for &parent in loaded {
        let Some(children) = world.get::<Buffer<Child>>(parent) else { continue };
        for &child in children {
            if world.get(child.0) == Some(&Parent(parent)) && marks.get(child.0) == 0 {
                marks.set(child.0, LISTED);
                kept.push(child);
            }
        }
        world.set(parent, kept.drain(..).collect::<Buffer<Child>>()).expect("it has a list");
    }

    let mut above: Vec<_> = loaded.iter().copied().filter(|&it| marks.get(it) == 0).collect();
    while let Some(parent) = above.pop() {
        for child in world.get::<Buffer<Child>>(parent).into_iter().flatten() {
            marks.set(child.0, UNDER_ROOT);
            above.push(child.0);
        }
    }

    for &entity in loaded {
        if let (UNDER_ROOT, Some(&Parent(parent))) = (marks.get(entity), world.get(entity)) {
            world.insert(entity, (PreviousParent(parent), Settled)).expect("it exists");
        }
        let in_cycle = marks.get(entity) == LISTED;
        if world.get::<Buffer<Child>>(entity).is_some_and(|list| in_cycle || list.is_empty()) {
            world.remove::<Buffer<Child>>(entity).expect("it exists");
        }
    }
}
