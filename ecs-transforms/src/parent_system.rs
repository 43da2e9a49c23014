//! Notices when an enableable member of the write group of `LocalToWorld` lets go of an entity.
//!
//! Flipping a bit moves no row and stamps no transform, so the entities that a bit holds are
//! remembered from one update to the next. A world without any pays for two counts.

use ecs_core::prelude::*;
use ecs_core::{QueryMask, WorldState};

use crate::source::Stock;
use crate::{LocalToWorld, LocalTransform};

type Placeable = (With<LocalTransform>, With<LocalToWorld>);

/// Finds the subtrees that have to be placed again although nothing in them was written: those that an override has
/// let go of by being disabled.
#[derive(Clone, Debug, Default, WorldState)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", world_state(save = "ecs.parent_system"))]
pub struct ParentSystem {
    /// The entities that a bit held at the last update, and those of them that nothing holds now.
    held: Vec<Entity>,
    released: Vec<Entity>,
}

#[system(group = Transform, derives = LocalToWorld)]
impl ParentSystem {
    fn update(
        &mut self,
        stock: Query<(), Stock>,
        stock_but_for_bits: QueryMask<Stock>,
        placeable: Query<(), Placeable>,
        mut touch: Jobs<Touch>,
    ) {
        self.released.clear();
        self.released.extend(self.held.drain(..).filter(|&entity| stock.contains(entity)));
        if stock.count() < stock.unfiltered_count() {
            // Both queries go through the chunks in the same order.
            let mut free = stock.chunks().map(|(chunk, ())| chunk).peekable();
            for (chunk, ()) in placeable.chunks() {
                if stock_but_for_bits.matches_chunk(&chunk) {
                    let entities = chunk.entities();
                    let same = free.next_if(|free| free.entities()[0] == entities[0]);
                    if !same.is_some_and(|same| same.all_enabled()) {
                        self.held.extend(entities.iter().filter(|&&row| !stock.contains(row)));
                    }
                }
            }
        }
        if !self.released.is_empty() {
            self.released = touch.run(Touch(std::mem::take(&mut self.released))).0;
        }
    }
}

/// Makes the transforms of some entities count as written, so that they are placed again.
struct Touch(Vec<Entity>);

#[job(once, isa = baseline)]
impl Touch {
    fn execute(&self, mut transforms: Lookup<&mut LocalTransform>) {
        self.0.iter().for_each(|&entity| _ = transforms.get_mut(entity));
    }
}
