//! What of a world two runs must agree on.
//!
//! Versions are no part of that: taking a snapshot raises them, and peers take different ones.

use std::any::TypeId;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::component::{ComponentType, StateHash, StateHasher, frozen};
use crate::state::{StateKind, StateType};
use crate::storage::{Storage, Table};
use crate::util::sort;
use crate::world::{Time, Version, World, WorldId};

/// A world in which no job is running.
#[derive(Clone, Copy)]
pub(super) struct Reading<'w>(&'w Storage, &'w World);

impl<'w> Reading<'w> {
    #[track_caller]
    pub(super) fn new(world: &'w World) -> Self {
        world.core.wait_all();
        Self(world.core.storage(), world)
    }

    pub(super) fn is_read(table: &Table) -> bool {
        table.len() > 0 && !table.flags.local
    }

    /// The tables that are read, in the order that queries visit them.
    pub(super) fn tables(self) -> impl Iterator<Item = (u32, &'w Table)> {
        self.0.tables_in_order().filter(|(_, table)| Self::is_read(table))
    }

    /// What stands for each type that an entity has: its name, or its path where two share a name.
    pub(super) fn names(self) -> FxHashMap<TypeId, Arc<str>> {
        let types: FxHashSet<_> =
            self.tables().flat_map(|(_, table)| &table.columns).map(|column| column.ty).collect();
        let mut named: Vec<_> = types.into_iter().map(|ty| (ty.to_string(), ty)).collect();
        sort::by(&mut named, |a, b| a.0.cmp(&b.0));
        let names = named.chunk_by(|a, b| a.0 == b.0).flat_map(|namesakes| {
            namesakes.iter().map(|(name, ty)| {
                (ty.id(), if namesakes.len() == 1 { name } else { (ty.label.path)() }.into())
            })
        });
        names.collect()
    }

    /// Whether the values of a type count. That an entity has it always does.
    pub(super) fn counts(self, ty: &ComponentType) -> bool {
        ty.is_hashed && !self.is_derived(ty) && !self.1.left_out.of_checksums.contains(&ty.id())
    }

    /// Whether a system outside the declared simulation computes it.
    pub(super) fn is_derived(self, ty: &ComponentType) -> bool {
        self.1.core.declared.as_ref().is_some_and(|it| it.derived.contains(&ty.id()))
    }

    pub(super) fn resources(self) -> impl Iterator<Item = &'static StateType> {
        let left_out = &self.1.left_out.of_checksums;
        let counts = |ty: &&StateType| {
            ty.kind == StateKind::Resource && !ty.no_snapshot && !left_out.contains(&ty.label.id)
        };
        self.1.state_types().into_iter().filter(counts)
    }

    pub(super) fn order(self, hasher: &mut StateHasher) {
        self.tables()
            .for_each(|(_, table)| hasher.item(|hasher| table.entities().state_hash(hasher)));
    }

    pub(super) fn next_ids(self, hasher: &mut StateHasher) {
        let settled = self.1.core.next_ids.settled(self.0.slots());
        let slots = settled.as_ref().unwrap_or(self.0.slots());
        (Vec::from_iter(slots.reusable()), slots.index_bound()).state_hash(hasher);
    }

    /// That of the frames, or those of a declared simulation.
    pub(super) fn clocks(self, hasher: &mut StateHasher) {
        if self.1.core.declared.is_none() {
            return self.1.time().state_hash(hasher);
        }
        let simulated = self.1.core.clocks.list.iter().filter(|clock| clock.is_simulated);
        simulated.for_each(|clock| hasher.item(|hasher| clock.time.state_hash(hasher)));
    }
}

// Each process has other ids for its worlds, as it has other addresses, and other versions.
frozen! {
    for WorldId: |_id, _hasher| {};
    for Version: |_version, _hasher| {};
    for Time: |time, hasher| {
        let Time { elapsed, tick, delta, overstep } = time;
        let fields: [(_, &dyn StateHash); 4] = [("tick", tick), ("elapsed", elapsed), ("delta", delta), ("overstep", overstep)];
        for (name, field) in fields {
            hasher.enter(name);
            field.state_hash(hasher);
            hasher.leave();
        }
    };
}
