//! Creates entities of any archetypes from a list of values per type, each run of them straight in its table.

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Storage;
use super::shared::{SharedValue, SharedValues};
use crate::component::{AwaitsCleanup, ComponentType, Place, ValueList};
use crate::entity::Entity;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct NewArchetype {
    /// The places of its lists, rising.
    pub(crate) types: SmallVec<[u32; 8]>,
    pub(crate) is_despawned: bool,
}

/// Rows of one archetype whose values lie side by side in the lists. All have the same shared values, and a chunk
/// component starts as its default.
pub(crate) struct NewRows {
    pub(crate) archetype: usize,
    pub(crate) rows: Range<usize>,
    /// For each of its types, the index of the first row's value.
    pub(crate) firsts: SmallVec<[u32; 8]>,
}

pub(crate) struct NewEntities<'a> {
    /// `None` for a type that is left out.
    pub(crate) lists: Vec<Option<ValueList>>,
    pub(crate) archetypes: &'a [NewArchetype],
    pub(crate) runs: &'a [NewRows],
    /// Those of the rows. They are reserved.
    pub(crate) ids: &'a [Entity],
}

impl NewArchetype {
    /// `type_of` gives `None` for a type that is left out.
    pub(crate) fn resolve(
        &self,
        type_of: impl Fn(usize) -> Option<&'static ComponentType>,
    ) -> Vec<&'static ComponentType> {
        let marker = self.is_despawned.then(ComponentType::of::<AwaitsCleanup>);
        self.types.iter().filter_map(|&ty| type_of(ty as usize)).chain(marker).collect()
    }
}

impl Storage {
    /// Reserves `ids`. They are those that come next, unless they come with `slots` of their own.
    pub(crate) fn reserve_for_load(
        &mut self,
        slots: Option<crate::entity::Entities>,
        ids: &[Entity],
    ) {
        if let Some(slots) = slots {
            return self.slots.go_on_from(slots);
        }
        let mut reserved = Vec::new();
        self.slots.reserve_many(ids.len(), &mut reserved);
        assert!(reserved == ids, "a world hands out the ids that it announces");
    }

    /// After a panic no entity remains.
    pub(super) fn load(&mut self, mut entities: NewEntities<'_>, version: u64) {
        let NewEntities { archetypes, runs, ids, .. } = entities;
        if let Err(payload) =
            panic::catch_unwind(AssertUnwindSafe(|| self.place(&mut entities, version)))
        {
            self.abandon(ids, version);
            self.slots.release(ids);
            panic::resume_unwind(payload);
        }
        // A despawned entity exists only through its cleanup components, which may all have been skipped.
        for run in runs.iter().filter(|run| archetypes[run.archetype].is_despawned) {
            for &id in &ids[run.rows.clone()] {
                let at = self.slots.locate(id).expect("it was just placed");
                if self
                    .table(at.table)
                    .columns
                    .iter()
                    .filter(|column| column.ty.options.cleanup)
                    .count()
                    == 1
                {
                    self.free_row((id, at), version);
                }
            }
        }
    }

    fn place(&mut self, entities: &mut NewEntities<'_>, version: u64) {
        let NewEntities { lists, archetypes, runs, ids } = entities;
        // For each that has been met: its id, and the place of each column among its types.
        let mut known = vec![None; archetypes.len()];
        let mut interned = FxHashMap::<(u32, u32), SharedValue>::default();
        for run in *runs {
            let types = &archetypes[run.archetype].types;
            let (archetype, sources): &(u32, Vec<_>) =
                known[run.archetype].get_or_insert_with(|| {
                    let type_of = |list: usize| lists[list].as_ref().map(ValueList::ty);
                    let id = self.archetypes.intern(archetypes[run.archetype].resolve(type_of));
                    let source =
                        |&ty| types.iter().position(|&list| type_of(list as usize) == Some(ty));
                    (id, self.archetypes()[id as usize].types.iter().map(source).collect())
                });
            let mut shared = SharedValues::new();
            for (&list, &value) in types.iter().zip(&run.firsts) {
                if let Some(values) =
                    lists[list as usize].as_mut().filter(|it| it.ty().place == Place::Table)
                {
                    let intern = || {
                        self.tables.shared.intern(values.ty(), values.take_boxed(value as usize))
                    };
                    shared.push(interned.entry((list, value)).or_insert_with(intern).clone());
                }
            }
            let table = self.tables.find(&self.archetypes, *archetype, &shared, None);
            let source = |column: usize| {
                sources[column].map(|it| (types[it] as usize, run.firsts[it] as usize))
            };
            self.write_rows((&ids[run.rows.clone()], table), lists, source, version);
        }
    }
}
