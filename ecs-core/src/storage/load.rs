//! Creates entities of any archetypes from a list of values per type, each straight in its own table.

use std::panic::{self, AssertUnwindSafe};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Storage;
use super::shared::{SharedValue, SharedValues};
use crate::component::{AwaitsCleanup, ComponentType, Place, ValueList};
use crate::entity::Entity;

/// Entities that are known by their places, from zero, and their components.
pub(crate) struct NewEntities<'a> {
    /// Whether each has not been despawned.
    living: &'a [bool],
    lists: Vec<ValueList>,
    /// An entity's place, a list, and the place of its value there.
    parts: Vec<(u32, u32, u32)>,
}

impl<'a> NewEntities<'a> {
    pub(crate) fn new(living: &'a [bool]) -> Self {
        let mut entities = Self { living, lists: Vec::new(), parts: Vec::new() };
        let despawned =
            Vec::from_iter((0..).zip(living).filter(|(_, is_living)| !**is_living).map(|it| it.0));
        entities.add(
            ValueList::new(Vec::from_iter(despawned.iter().map(|_| AwaitsCleanup))),
            despawned.into_iter().zip(0..),
        );
        entities
    }

    /// Adds a type, with each entity that has it and the place of its value. Only a shared value can be
    /// for several entities, and a chunk component starts as its default.
    pub(crate) fn add(&mut self, values: ValueList, owners: impl Iterator<Item = (u32, u32)>) {
        assert!(self.lists.iter().all(|list| list.ty() != values.ty()), "each type has one list");
        self.parts.extend(owners.map(|(entity, value)| (entity, self.lists.len() as u32, value)));
        self.lists.push(values);
    }
}

impl Storage {
    /// Appends the rows in `order`, which has each place once, and returns the ids by place. After a
    /// panic no entity remains.
    pub(super) fn load(
        &mut self,
        mut entities: NewEntities<'_>,
        order: &[u32],
        version: u64,
    ) -> Vec<Entity> {
        let mut ids = Vec::new();
        self.slots.reserve_many(entities.living.len(), &mut ids);
        let placing = AssertUnwindSafe(|| self.place(&mut entities, order, &ids, version));
        if let Err(payload) = panic::catch_unwind(placing) {
            self.abandon(&ids, version);
            self.slots.release(&ids);
            panic::resume_unwind(payload);
        }
        // A despawned entity exists only through its cleanup components, which may all have been skipped.
        for id in order
            .iter()
            .filter(|&&place| !entities.living[place as usize])
            .map(|&place| ids[place as usize])
        {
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
        ids
    }

    fn place(
        &mut self,
        entities: &mut NewEntities<'_>,
        order: &[u32],
        ids: &[Entity],
        version: u64,
    ) {
        let NewEntities { living, lists, parts } = entities;
        parts.sort_unstable();
        let mut starts = vec![0; living.len() + 1];
        parts.iter().for_each(|&(entity, ..)| starts[entity as usize + 1] += 1);
        (1..starts.len()).for_each(|place| starts[place] += starts[place - 1]);
        // For each set of lists: its archetype, and the place in the set of each column's list.
        let mut archetypes = FxHashMap::<SmallVec<[u32; 16]>, (u32, Vec<usize>)>::default();
        let mut interned = FxHashMap::<(u32, u32), SharedValue>::default();
        for &place in order {
            let own = &parts[starts[place as usize]..starts[place as usize + 1]];
            let (archetype, sources) =
                archetypes.entry(own.iter().map(|part| part.1).collect()).or_insert_with(|| {
                    let types = Vec::<&ComponentType>::from_iter(
                        own.iter().map(|part| lists[part.1 as usize].ty()),
                    );
                    let archetype = self.archetypes.intern(types.clone());
                    let source =
                        |ty| types.iter().position(|other| other == ty).expect("it is one of them");
                    (
                        archetype,
                        self.archetypes()[archetype as usize].types.iter().map(source).collect(),
                    )
                });
            let mut shared = SharedValues::new();
            for &(_, list, value) in own {
                let values = &mut lists[list as usize];
                if values.ty().place == Place::Table {
                    let intern = || {
                        self.tables.shared.intern(values.ty(), values.take_boxed(value as usize))
                    };
                    shared.push(interned.entry((list, value)).or_insert_with(intern).clone());
                }
            }
            let table = self.tables.find(&self.archetypes, *archetype, &shared, None);
            let source =
                |column: usize| (own[sources[column]].1 as usize, own[sources[column]].2 as usize);
            self.write_row((ids[place as usize], table), lists, source, version);
        }
    }
}
