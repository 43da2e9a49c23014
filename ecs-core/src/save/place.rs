//! The second step of a load: gives decoded values their entities. Nothing here can be refused.
//!
//! Each entity goes straight to its own table, in an order that the save decides.

use std::panic::{self, AssertUnwindSafe};

use super::body::SavedKind;
use super::decode::{Decoded, DecodedSection};
use crate::entity::Entity;
use crate::storage::NewEntities;
use crate::storage::operations::{Abandon, Load};
use crate::world::World;

impl Decoded<'_> {
    /// The ids must still be the next that `world` hands out. Returns them.
    pub(super) fn place(&mut self, world: &mut World) -> Vec<Entity> {
        if self.living.is_empty() {
            return Vec::new();
        }
        let (order, id) = (self.row_order(), world.id());
        let placing = AssertUnwindSafe(|| {
            let mut entities = NewEntities::new(&self.living);
            for DecodedSection { section, values, .. } in &mut self.sections {
                let owners = section.heading.owners().zip(0..);
                entities.add(
                    values.take_list(),
                    owners.flat_map(|(all, value)| all.iter().map(move |it| (it - 1, value))),
                );
            }
            let entities = world.core.apply(Load(entities, &order));
            assert!(entities == self.ids.entities, "a world hands out the ids that it announces");
            self.finish(world, order.iter().map(|&place| entities[place as usize]).collect());
            entities
        });
        panic::catch_unwind(placing).unwrap_or_else(|payload| {
            // A hook can have put another world in place.
            if world.id() == id {
                world.core.apply(Abandon(&self.ids.entities));
            }
            panic::resume_unwind(payload)
        })
    }

    /// Clears the enabled bits, runs the hooks on `rows`, and gives the chunks their values.
    fn finish(&mut self, world: &mut World, mut rows: Vec<Entity>) {
        for DecodedSection { saved, section, .. } in &self.sections {
            let disabled = section.heading.disabled.iter().map(|&number| self.ids.entity(number));
            for (table, row) in disabled.filter_map(|entity| world.core.storage().row_of(entity)) {
                table.column(saved.ty.id()).expect("it was just given that").bits.set(row, false);
            }
        }
        // Those of shared components come last.
        self.sections.sort_by_key(|section| section.saved.kind() == SavedKind::Shared);
        for after_load in self.sections.iter().filter_map(|section| section.saved.after_load) {
            rows.retain(|&entity| world.contains(entity));
            after_load(world, &rows);
        }
        // A row that moves leaves these behind, so they wait until the hooks have run.
        for DecodedSection { saved, section, values } in &mut self.sections {
            if saved.kind() == SavedKind::Chunk {
                values.fill_chunks(world, section, &self.ids);
            }
        }
    }

    /// The places of the entities: those with chunk components in the order that they had, then the others by number.
    fn row_order(&self) -> Vec<u32> {
        let in_chunks =
            self.sections.iter().filter(|section| section.saved.kind() == SavedKind::Chunk);
        let mut waiting = vec![true; self.living.len()];
        in_chunks
            .flat_map(|decoded| decoded.section.heading.entities.iter().copied())
            .chain(1..=self.living.len() as u32)
            .filter(|&number| std::mem::take(&mut waiting[number as usize - 1]))
            .map(|number| number - 1)
            .collect()
    }
}
