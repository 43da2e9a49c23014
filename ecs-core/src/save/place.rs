//! The second step of a load: gives decoded values their entities. Nothing here can be refused.
//!
//! Each entity goes straight to its own table, in an order that the save decides.

use std::panic::{self, AssertUnwindSafe};

use super::body::SavedKind;
use super::decode::{Decoded, DecodedSection};
use super::links::DroppedLink;
use crate::entity::Entity;
use crate::storage::NewEntities;
use crate::storage::operations::{Abandon, Load};
use crate::util::panics::Panics;
use crate::world::World;

impl Decoded<'_> {
    /// The ids must still be the next that `world` hands out. Returns them, and the edges that closed cycles.
    ///
    /// `commit` puts the resources in place, once nothing can take the load back. The `on_insert` hooks run after
    /// that, unless an `after_load` has to find that they have run.
    pub(super) fn place(
        &mut self,
        world: &mut World,
        commit: impl FnOnce(&mut World) -> Panics,
    ) -> (Vec<Entity>, Vec<DroppedLink>) {
        let (order, id, mut cycles) = (self.row_order(), world.id(), Vec::new());
        let (mut commit, mut panics) = (Some(commit), Panics::default());
        let ends_early = self.sections.iter().all(|section| section.saved.after_load.is_none());
        let mut end =
            |world: &mut World| commit.take().into_iter().for_each(|commit| panics = commit(world));
        let (mut has_landed, rows) =
            (false, Vec::from_iter(order.iter().map(|&place| self.ids.entities[place as usize])));
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            world.step(|world| {
                self.add_rows(world, &order);
                world.adopt(&self.ids.entities, Some(&mut cycles));
                if ends_early {
                    self.finish(world, Vec::new());
                    has_landed = true;
                    end(world);
                }
            });
            if !ends_early {
                self.finish(world, rows);
            }
        }));
        if let Err(payload) = outcome {
            // `after_load` can have put another world in place.
            if world.id() == id && !has_landed {
                let mut later = Panics::default();
                later.hold(|| world.despawn_families(&self.ids.entities));
                world.core.apply(Abandon(&self.ids.entities));
                later.discard();
            }
            panic::resume_unwind(payload)
        }
        end(world);
        panics.resume();
        let dropped = cycles.into_iter().map(|(ty, source, target)| DroppedLink {
            link: ty.options.ident.to_owned(),
            source,
            target,
        });
        (self.ids.entities.clone(), dropped.collect())
    }

    fn add_rows(&mut self, world: &mut World, order: &[u32]) {
        if self.living.is_empty() {
            return;
        }
        let mut entities = NewEntities::new(&self.living);
        for DecodedSection { section, values, .. } in &mut self.sections {
            let owners = section.heading.owners().zip(0..);
            entities.add(
                values.take_list(),
                owners.flat_map(|(all, value)| all.iter().map(move |it| (it - 1, value))),
            );
        }
        let entities = world.core.apply(Load(entities, order));
        assert!(entities == self.ids.entities, "a world hands out the ids that it announces");
        for DecodedSection { saved, section, .. } in &self.sections {
            let disabled = section.heading.disabled.iter().map(|&number| self.ids.entity(number));
            for (table, row) in disabled.filter_map(|entity| world.core.storage().row_of(entity)) {
                table.column(saved.ty.id()).expect("it was just given that").bits.set(row, false);
            }
        }
    }

    /// Runs each `after_load` on `rows`, and gives the chunks their values.
    fn finish(&mut self, world: &mut World, mut rows: Vec<Entity>) {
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
