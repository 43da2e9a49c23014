//! Notices when an enableable member of the write group of `LocalToWorld` lets go of an entity.
//!
//! Flipping a bit moves no row and stamps no transform, so the entities that a bit holds are
//! remembered from one update to the next. A world without any pays for two counts.

use ecs_core::QueryMask;
use ecs_core::prelude::*;

use crate::source::Stock;
use crate::{LocalToWorld, LocalTransform};

pub(crate) type Placeable = (With<LocalTransform>, With<LocalToWorld>);

#[derive(Clone, Default)]
pub(crate) struct HeldByBit {
    held: Vec<Entity>,
    released: Vec<Entity>,
}

impl HeldByBit {
    /// The entities that a bit held at the last call, and that nothing holds now.
    pub(crate) fn released(
        &mut self,
        stock: &Query<(), Stock>,
        stock_but_for_bits: QueryMask<Stock>,
        placeable: &Query<(), Placeable>,
    ) -> &mut Vec<Entity> {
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
        &mut self.released
    }
}

/// Makes the transforms of some entities count as written, so that they are placed again.
pub(crate) struct Touch(pub(crate) Vec<Entity>);

#[job(once, isa = baseline)]
impl Touch {
    fn execute(&self, mut transforms: Lookup<&mut LocalTransform>) {
        self.0.iter().for_each(|&entity| _ = transforms.get_mut(entity));
    }
}
