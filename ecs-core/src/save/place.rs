//! The second step of a load: gives decoded values their entities. Nothing here can be refused.
//!
//! The entities get one component type after the other. Meanwhile they carry a tag, so they pass
//! through no table that has other entities in it. Taking the tag off appends each to its final
//! table, in an order that the save decides.

use std::panic::{self, AssertUnwindSafe};

use ecs_macros::Component;

use super::body::SavedKind;
use super::column::JUST_SPAWNED;
use super::decode::{Decoded, DecodedSection};
use crate::component::Residue;
use crate::entity::Entity;
use crate::world::World;

#[derive(Component)]
struct Loading;

impl Decoded<'_> {
    /// The ids must still be the next that `world` hands out. Returns them.
    pub(super) fn place(&mut self, world: &mut World) -> Vec<Entity> {
        if self.living.is_empty() {
            return Vec::new();
        }
        let entities = world.spawn_batch(self.living.iter().map(|_| Loading));
        assert!(entities == self.ids.entities, "a world hands out the ids that it announces");
        let id = world.id();
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| self.fill(world))) {
            // A hook can have put another world in place.
            if world.id() == id {
                let (storage, version) = world.kernel.storage_mut();
                storage.abandon(&entities, version);
            }
            panic::resume_unwind(payload);
        }
        entities
    }

    /// Gives the bare entities their components, and runs the hooks.
    fn fill(&mut self, world: &mut World) {
        // Each shared value splits a table, so there are fewest to pass through with those last.
        self.sections.sort_by_key(|section| section.saved.kind() == SavedKind::Shared);
        for DecodedSection { saved, section, values } in &mut self.sections {
            values.insert(world, section, &self.ids);
            for &number in &section.heading.disabled {
                let row = world.kernel.storage().row_of(self.ids.entity(number));
                let (table, row) = row.expect(JUST_SPAWNED);
                table.column(saved.ty.id()).expect("it was just inserted").bits.set(row, false);
            }
        }

        let mut rows = self.row_order();
        for &entity in &rows {
            if !self.living[self.ids.number(entity) as usize - 1] {
                world.insert(entity, Residue).expect(JUST_SPAWNED);
            }
            // This frees a despawned entity whose cleanup components were all skipped.
            world.remove::<Loading>(entity).expect(JUST_SPAWNED);
        }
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

    /// The entities with chunk components in the order that they had, then the others by number.
    fn row_order(&self) -> Vec<Entity> {
        let in_chunks =
            self.sections.iter().filter(|section| section.saved.kind() == SavedKind::Chunk);
        let mut waiting = vec![true; self.living.len()];
        in_chunks
            .flat_map(|decoded| decoded.section.heading.entities.iter().copied())
            .chain(1..=self.living.len() as u32)
            .filter(|&number| std::mem::take(&mut waiting[number as usize - 1]))
            .map(|number| self.ids.entity(number))
            .collect()
    }
}
