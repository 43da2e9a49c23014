//! Where components live: archetypes, tables, columns, versions and enabled bits.
//!
//! Every structural change but a restore is an `Operation` that `Storage::apply` takes. Each does everything that can
//! fail or panic first, and holds back the panic of any destructor until it has finished, so an entity is
//! always wholly in one table.
//!
//! Through `&Storage`, values are reached by raw pointer only. The access model decides who may.

mod archetype;
mod at;
mod bits;
#[allow(unsafe_code)]
mod column;
#[allow(unsafe_code)]
mod copy;
mod despawn;
mod despawn_log;
#[cfg(feature = "reflect")]
mod dynamic;
mod epoch;
pub(crate) mod feed;
pub(crate) mod index;
mod invariants;
#[cfg(feature = "serde")]
mod load;
mod local_columns;
mod local_tables;
#[allow(unsafe_code)]
mod loose;
mod mirror;
#[allow(unsafe_code)]
mod movers;
pub(crate) mod operations;
mod plan;
mod registry;
mod requirements;
mod rows;
mod shared;
mod shrink;
#[allow(unsafe_code)]
mod spawn;
#[cfg(feature = "serde")]
pub(crate) mod stamps;
#[allow(unsafe_code)]
mod table;
#[allow(unsafe_code)]
mod table_row;
mod tables;
#[allow(unsafe_code)]
mod typed;
#[allow(unsafe_code)]
mod unpack;
#[cfg(feature = "serde")]
pub(crate) mod unread;
mod versions;
mod watch;

use std::any::TypeId;

pub(crate) use archetype::{Archetype, Change, Edge};
pub(crate) use bits::{low_bits, store_masked};
pub(crate) use column::{Column, ColumnPtr};
pub(crate) use copy::Originals;
pub(crate) use epoch::{EpochOf, TableChange};
#[cfg(feature = "serde")]
pub(crate) use load::{NewArchetype, NewEntities, NewRows};
pub(crate) use local_columns::LocalColumn;
pub(crate) use loose::Loose;
pub(crate) use mirror::Image;
pub(crate) use plan::Unplanned;
pub(crate) use registry::Transition;
pub(crate) use rows::{RowTarget, Rows};
pub(crate) use spawn::Ids;
pub(crate) use table::Table;
pub(crate) use typed::{Lost, LostEdges, Readable};
pub(crate) use versions::ChunkVersions;
pub(crate) use watch::{RowTest, Subject};

use crate::component::BundleTypes;
use crate::entity::{Entities, Entity};
use crate::error::Error;
use archetype::Archetypes;
use despawn_log::DespawnLog;
use plan::Plan;
use tables::Tables;

/// Calls a function with each number below a count, on any threads, and waits for that.
pub(crate) type Spread<'a> = &'a dyn Fn(usize, &(dyn Fn(usize) + Sync));

pub(crate) struct Storage {
    slots: Entities,
    archetypes: Archetypes,
    tables: Tables,
    last_spawn: LastSpawn,
    plan: Plan,
    made: requirements::Made,
    watches: watch::Watches,
    indexes: index::Indexes,
    /// Rises whenever a link may have changed. Orders that follow links go by it.
    pub(crate) relinks: u64,
    /// Whether a link may lead to an entity that a command has yet to spawn.
    pub(crate) has_loose_ends: bool,
    pub(crate) despawned: DespawnLog,
    local_columns: Vec<LocalColumn>,
    hidden: local_tables::Hidden,
}

impl Storage {
    pub(crate) fn new() -> Self {
        Self {
            slots: Entities::default(),
            archetypes: Archetypes::new(),
            tables: Tables::default(),
            last_spawn: LastSpawn::NONE,
            plan: Plan::default(),
            made: Default::default(),
            watches: Default::default(),
            indexes: Default::default(),
            relinks: 0,
            has_loose_ends: false,
            despawned: DespawnLog::default(),
            local_columns: Vec::new(),
            hidden: Default::default(),
        }
    }

    #[inline(always)]
    pub(crate) fn slots(&self) -> &Entities {
        &self.slots
    }

    #[inline(always)]
    pub(crate) fn archetypes(&self) -> &[Archetype] {
        self.archetypes.all()
    }

    /// The edge of a change to the entities of an archetype, which is made if need be.
    #[inline]
    pub(crate) fn edge(
        &mut self,
        from: u32,
        change: Change,
        parts: &BundleTypes,
    ) -> Result<&Edge, Error> {
        let edge = self.archetypes.follow(from, change, parts)?;
        Ok(self.archetypes.edge(edge))
    }

    /// Whether that would succeed. It makes nothing.
    pub(crate) fn check_edge(
        &self,
        from: u32,
        change: Change,
        parts: &BundleTypes,
    ) -> Result<(), Error> {
        self.archetypes.check(from, change, parts)
    }

    #[inline]
    pub(crate) fn archetype_of(&self, entity: Entity) -> Option<&Archetype> {
        Some(&self.archetypes()[self.row_of(entity)?.0.archetype as usize])
    }

    /// Rises when a restore takes archetypes away, after which their numbers go to others.
    pub(crate) fn numbering(&self) -> u64 {
        self.archetypes.numbering
    }

    #[inline(always)]
    pub(crate) fn tables(&self) -> &Tables {
        &self.tables
    }

    /// The tables with rows and their ids, in the order of iteration.
    pub(crate) fn tables_in_order(&self) -> impl Iterator<Item = (u32, &Table)> {
        let ids = (0..self.archetypes().len()).flat_map(|index| self.tables.occupied(index));
        ids.map(|&id| (id, self.table(id)))
    }

    /// The tables with rows that have the type, in the order of iteration.
    pub(crate) fn tables_with(&self, ty: TypeId) -> impl Iterator<Item = &Table> {
        let archetypes =
            self.archetypes.components.get(ty).into_iter().flat_map(|it| &it.archetypes);
        archetypes.flat_map(|&it| self.tables.occupied(it as usize)).map(|&id| self.table(id))
    }

    #[inline(always)]
    pub(crate) fn table(&self, id: u32) -> &Table {
        &self.tables.all()[id as usize]
    }

    /// Rises with every structural change to an entity that has the type.
    pub(crate) fn changes_of(&self, ty: TypeId, counts_local: bool) -> u64 {
        if let Some(column) = self.local_column(ty) {
            return if counts_local { column.changes } else { 0 };
        }
        self.archetypes.components.get(ty).map_or(0, |entry| {
            let counted = entry
                .archetypes
                .iter()
                .filter(|&&it| counts_local || !self.archetypes()[it as usize].flags.local);
            counted.fold(entry.past_changes, |sum, &it| {
                sum.wrapping_add(self.tables.changes(it as usize))
            })
        })
    }

    /// For a load: lets an event be older than the last vacancy.
    #[cfg(feature = "serde")]
    pub(crate) fn note_vacancy(&mut self) {
        self.tables.vacancies = self.tables.vacancies.max(1);
    }

    /// For a change outside the tables that conditions have to be checked again after.
    pub(crate) fn raise_epoch(&mut self) {
        self.tables.epoch.raise(archetype::EMPTY, 0);
    }

    /// The version at which a local entity, or any other, last got the type or was spawned with it; or zero.
    pub(crate) fn last_arrival(&self, ty: TypeId, is_local: bool) -> u64 {
        self.archetypes.components.get(ty).map_or(0, |entry| {
            entry.last(Transition::Gained, is_local).max(entry.spawned[usize::from(is_local)])
        })
    }

    /// The version at which that last happened to any local entity, or to any other; or zero.
    #[inline]
    pub(crate) fn last_transition(
        &self,
        (ty, transition): (TypeId, Transition),
        is_local: bool,
    ) -> u64 {
        self.archetypes.components.get(ty).map_or(0, |entry| entry.last(transition, is_local))
    }

    /// The table and row of a live entity.
    #[inline(always)]
    pub(crate) fn row_of(&self, entity: Entity) -> Option<(&Table, usize)> {
        let location = self.slots.locate(entity)?;
        Some((self.table(location.table), location.row as usize))
    }

    /// Appends ids that exist only once they are given rows.
    pub(crate) fn reserve_ids(&mut self, is_local: bool, count: usize, ids: &mut Vec<Entity>) {
        self.slots.reserve_in(is_local, count, ids);
    }

    /// Frees those of `ids` that are still waiting for rows.
    pub(crate) fn release_ids(&mut self, ids: &[Entity]) {
        self.slots.release(ids);
    }

    /// As `Entities::settle`.
    pub(crate) fn settle_ids(
        &mut self,
        is_local: bool,
        taken: &mut Vec<Entity>,
        unused: &[Entity],
        abandoned: &[Entity],
    ) {
        if is_local { self.slots.local_pool() } else { &mut self.slots }
            .settle(taken, unused, abandoned);
    }
}

/// The way that the last single spawn took. The next one with that bundle takes it again, unless the
/// tables' epoch has moved. The benchmark's `spawn_one_warm` shows what that saves.
#[derive(Clone, Copy)]
struct LastSpawn {
    bundle: TypeId,
    epoch: u64,
    edge: u32,
    table: u32,
}

impl LastSpawn {
    /// This is no bundle's type.
    const NONE: Self = Self { bundle: TypeId::of::<Self>(), epoch: 0, edge: 0, table: 0 };
}
