//! The second step of a load: gives decoded values their entities. Nothing here can be refused.
//!
//! Each run of rows goes straight to its own table, in the order that the save decides.

use std::panic::{self, AssertUnwindSafe};

use super::body::SavedKind;
use super::decode::{Decoded, DecodedSection};
use super::links::DroppedLink;
use crate::component::{ComponentType, find_rivals};
use crate::entity::Entity;
use crate::storage::NewEntities;
use crate::storage::operations::{Abandon, Load};
use crate::util::panics::Panics;
use crate::world::World;

impl Decoded<'_> {
    /// The archetypes that this program can still have, in their order. The empty ones tell where later entities will come.
    pub(super) fn archetypes(
        &self,
        with_empty: bool,
    ) -> impl Iterator<Item = Vec<&'static ComponentType>> {
        let mut has_rows = vec![false; self.layout.archetypes.len()];
        self.layout.runs.iter().for_each(|run| has_rows[run.archetype] = true);
        let all = self.layout.archetypes.iter().zip(has_rows);
        let known = all.filter(move |(it, has_rows)| {
            *has_rows
                || with_empty && it.types.iter().all(|&ty| self.type_of(ty as usize).is_some())
        });
        known
            .map(|(it, _)| it.resolve(|ty| self.type_of(ty)))
            .filter(|types| find_rivals(types).is_none())
    }

    /// The ids must be reserved. Returns the edges that closed cycles.
    ///
    /// `commit` puts the rest in place, once nothing can take the load back. The `on_insert` hooks run after that, unless
    /// an `after_load` has to find that they have run.
    pub(super) fn place(
        &mut self,
        world: &mut World,
        runs_hooks: bool,
        commit: impl FnOnce(&mut World, &mut Panics),
    ) -> Vec<DroppedLink> {
        let (id, mut cycles, mut commit, mut panics) =
            (world.id(), Vec::new(), Some(commit), Panics::default());
        let ends_early =
            self.sections.iter().flatten().all(|section| section.saved.after_load.is_none());
        let mut end = |world: &mut World| {
            commit.take().into_iter().for_each(|commit| commit(world, &mut panics))
        };
        let (mut has_landed, rows) = (
            false,
            Vec::from_iter(
                self.layout.order.iter().map(|&place| self.ids.entities[place as usize]),
            ),
        );
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            world.step(|world| {
                self.add_rows(world, &rows);
                let mut firsts = self
                    .layout
                    .runs
                    .iter()
                    .filter_map(|run| world.core.storage().archetype_of(rows[run.rows.start]));
                if firsts.any(|archetype| archetype.is_incomplete || archetype.flags.ruled) {
                    world.adopt(&self.ids.entities, Some(&mut cycles));
                }
                if !runs_hooks {
                    world.forget_due_hooks();
                }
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
                world.core.storage_mut().release_ids(&self.ids.entities);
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
        dropped.collect()
    }

    fn add_rows(&mut self, world: &mut World, ids: &[Entity]) {
        if ids.is_empty() {
            return;
        }
        let lists = self
            .sections
            .iter_mut()
            .map(|it| it.as_mut().map(|it| it.values.take_list()))
            .collect();
        world.core.apply(Load(NewEntities {
            lists,
            archetypes: &self.layout.archetypes,
            runs: &self.layout.runs,
            ids,
        }));
        for DecodedSection { saved, section, .. } in self.sections.iter().flatten() {
            let disabled = section.disabled.iter().map(|&place| self.ids.entities[place as usize]);
            for (table, row) in disabled.filter_map(|entity| world.core.storage().row_of(entity)) {
                table.column(saved.ty.id()).expect("it was just given that").bits.set(row, false);
            }
        }
    }

    /// Runs each `after_load` on `rows`, and gives the chunks their values.
    fn finish(&mut self, world: &mut World, mut rows: Vec<Entity>) {
        // Those of shared components come last.
        let mut types = Vec::from_iter(
            self.sections.iter().flatten().filter(|it| it.section.len > 0).map(|it| it.saved),
        );
        types.sort_by_key(|saved| saved.kind() == SavedKind::Shared);
        for after_load in types.into_iter().filter_map(|saved| saved.after_load) {
            rows.retain(|&entity| world.contains(entity));
            after_load(world, &rows);
        }
        // A row that moves leaves these behind, so they wait until the hooks have run.
        for (ty, decoded) in self.sections.iter_mut().enumerate() {
            if let Some(DecodedSection { section, values, .. }) =
                decoded.as_mut().filter(|it| it.section.kind == SavedKind::Chunk)
            {
                let mut owners = self
                    .layout
                    .owners(ty, section.kind)
                    .map(|(place, value)| (self.ids.entities[place as usize], value));
                values.fill_chunks(world, section, &mut owners, &self.ids);
            }
        }
    }
}
