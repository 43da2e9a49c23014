//! Checks all that the rest of storage takes for granted, and that its `unsafe` code rests on.
//!
//! It all holds between any two structural changes, even after one that panicked. The checks are `inline`, so
//! that only the programs which use them compile them.

use std::collections::BTreeSet;

use super::archetype::{Archetype, Archetypes, EMPTY};
use super::column::Column;
use super::registry::ComponentEntry;
use super::tables::Tables;
use super::{Storage, Table};
use crate::component::Place;
use crate::entity::{Entity, Location};

impl Storage {
    /// `now` is the world's version. No job may be running.
    #[inline]
    pub(crate) fn check_invariants(&self, now: u64) {
        check_archetypes(&self.archetypes);
        check_lists(&self.tables, self.archetypes());
        let mut rows = 0;
        for (table, id) in self.tables.list.iter().zip(0..) {
            check_table(table, &self.archetypes()[table.archetype as usize], now);
            assert!(table.entities().iter().all(|it| it.is_local() == table.flags.local));
            for (&entity, row) in table.entities().iter().zip(0..) {
                let location = Some(Location { table: id, row });
                assert_eq!(self.slots.locate(entity), location, "the slot of {entity}");
            }
            rows += table.len();
        }
        assert_eq!(self.slots.check_invariants(), rows, "as many slots name rows as there are");
    }
}

#[inline]
fn check_archetypes(archetypes: &Archetypes) {
    let Archetypes {
        list,
        by_types,
        components,
        edges,
        edge_index,
        recent,
        sound: _,
        numbering: _,
    } = archetypes;
    assert_eq!(by_types.len(), list.len(), "each archetype is indexed once");
    for (ids, &id) in by_types {
        assert!(list[id as usize].types.iter().map(|ty| ty.id()).eq(ids.iter().copied()));
    }
    let listed: usize = components.entries.iter().map(|entry| entry.archetypes.len()).sum();
    assert_eq!(
        listed,
        list.iter().map(|it| it.types.len()).sum(),
        "each type lists its archetypes"
    );
    for ComponentEntry { ty, archetypes: ids, .. } in &components.entries {
        assert!(
            ids.is_sorted() && ids.iter().all(|&id| list[id as usize].column(ty.id()).is_some())
        );
    }
    for (&(from, _), &id) in edge_index {
        let edge = &edges[id as usize];
        let (source, target) = (&list[from as usize].types, &list[edge.to as usize].types);
        assert_eq!(edge.kept.len() + edge.dropped.len(), source.len(), "the start of edge {id}");
        assert_eq!(edge.kept.len() + edge.added.len(), target.len(), "the end of edge {id}");
        assert!(edge.kept.iter().all(|&(old, new)| source[old] == target[new]), "edge {id}");
    }
    for &(from, change, id) in recent.iter().flatten() {
        assert_eq!(edge_index.get(&(from, change)), Some(&id), "a recent edge is out of date");
    }
}

#[inline]
fn check_table(table: &Table, archetype: &Archetype, now: u64) {
    let (capacity, types) = (table.capacity(), &archetype.types);
    assert!(table.columns.iter().map(|column| column.ty).eq(types.iter().copied()), "{types:?}");
    assert!(table.types.ids().iter().copied().eq(types.iter().map(|ty| ty.id())), "{types:?}");
    assert_eq!(table.shift, archetype.shift, "the chunk size of {types:?}");
    assert!(table.len() <= capacity, "{types:?} has more rows than room");
    assert!(table.entities.bytes() >= capacity * size_of::<Entity>(), "the ids of {types:?}");

    let (chunks, room) = (table.chunk_count(), table.chunks_of(0..capacity).end);
    table.order.check_invariants(chunks, room, now);
    for column in &table.columns {
        let ty = column.ty;
        let (values, chunk_values) = match ty.place {
            Place::Row => (capacity, 0),
            Place::Chunk => (chunks, chunks),
            Place::Table | Place::Local => (0, 0),
        };
        let stride = if ty.lanes { 0 } else { ty.row_size() };
        assert_eq!((column.stride, column.chunk_values), (stride, chunk_values), "`{ty}`");
        assert!(
            column.sizing().is_none_or(|it| it.bytes(capacity) <= column.block.bytes()),
            "`{ty}` lacks a tile"
        );
        assert!(column.block.bytes() >= values * ty.layout.size(), "`{ty}` lacks room");
        assert!(column.data().addr().is_multiple_of(ty.layout.align()), "`{ty}` is misaligned");
        let shared_type = column.shared().map(|value| value.ty);
        assert_eq!(shared_type, (ty.place == Place::Table).then_some(ty));
        let words = if ty.options.enableable { capacity.div_ceil(64) } else { 0 };
        assert_eq!(column.bits.words().len(), words, "the enabled bits of `{ty}`");
        assert_eq!(column.flips.is_some(), ty.options.enableable, "the flips of `{ty}`");
        column.flips.iter().for_each(|flips| flips.check_vacancies(chunks, false));
        column.versions.check_invariants(chunks, room, now);
        column.versions.check_vacancies(chunks, ty.options.track_rows);
    }
}

/// Each table is on the lists that its state calls for, and on no others.
#[inline]
fn check_lists(tables: &Tables, archetypes: &[Archetype]) {
    let Tables { list, status, unused, by_archetype, occupied, by_values, shared, idle, .. } =
        tables;
    assert_eq!(status.len(), list.len());
    assert!(by_archetype.len() <= archetypes.len());
    assert_eq!(occupied.len(), by_archetype.len().div_ceil(64));
    let distinct = |ids: &[u32]| {
        let set = BTreeSet::from_iter(ids.iter().copied());
        assert!(set.len() == ids.len() && set.iter().all(|&id| (id as usize) < list.len()));
        set
    };
    let (unused, idle) = (distinct(unused), distinct(idle));

    let (mut with_rows, mut sole, mut keyed) = (0, 0, 0);
    for ((table, status), id) in list.iter().zip(status).zip(0..) {
        assert_eq!(status.listed, idle.contains(&id), "table {id} is listed as idle");
        assert!(!status.reserved || table.len() == 0, "table {id} has used its reserved room");
        if unused.contains(&id) {
            assert_eq!((table.archetype, table.len()), (EMPTY, 0), "table {id} is unused");
            continue;
        }
        let of_archetype = &by_archetype[table.archetype as usize];
        if table.len() > 0 {
            assert_eq!(
                of_archetype.occupied.get(status.position),
                Some(&id),
                "table {id} has rows"
            );
            with_rows += 1;
        }
        if table.flags.shared {
            assert!(table.len() > 0, "table {id} has shared values, and goes with its last row");
            let values = table.columns.iter().filter_map(Column::shared);
            let key = (table.archetype, values.map(|value| value.address().addr()).collect());
            assert_eq!(by_values.get(&key), Some(&id), "the values of table {id} lead to it");
            keyed += 1;
        } else {
            assert_eq!(of_archetype.sole, Some(id), "an archetype has one table");
            sole += 1;
        }
    }
    assert_eq!(
        by_archetype.iter().map(|of_archetype| of_archetype.occupied.len()).sum::<usize>(),
        with_rows
    );
    assert_eq!(
        by_archetype.iter().filter(|of_archetype| of_archetype.sole.is_some()).count(),
        sole
    );
    assert_eq!(by_values.len(), keyed);
    for archetype in 0..occupied.len() * 64 {
        let has_bit = occupied[archetype / 64] >> (archetype % 64) & 1 == 1;
        assert_eq!(has_bit, !tables.occupied(archetype).is_empty(), "archetype {archetype}");
    }
    let held = list.iter().zip(0..).flat_map(|(table, id)| {
        table.columns.iter().filter_map(Column::shared).map(move |value| (value, id))
    });
    shared.check_invariants(held);
}
