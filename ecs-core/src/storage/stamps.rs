//! All that change filters go by, as a save keeps it. A type is known by the place of its section.

use serde::{Deserialize, Serialize};

use super::{ChunkVersions, Storage, Table};
use crate::component::ComponentType;
use crate::entity::Entity;
use crate::util::numbers::Numbers;

type Ty = &'static ComponentType;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stamps {
    tables: Vec<TableStamps>,
    /// Each type with when it was last gained, lost, and lost a member of its write group; and its count of changes.
    types: Vec<(u32, [u64; 3], u64)>,
}

/// A table's first entity and its length, when rows last entered or left each chunk, and its columns.
#[derive(Serialize, Deserialize)]
struct TableStamps(Entity, usize, Numbers, Vec<ColumnStamps>);

/// A type, and when each chunk was last written, when a bit in each was set, and when each row was written.
#[derive(Serialize, Deserialize)]
struct ColumnStamps(u32, Numbers, Numbers, Numbers);

impl Stamps {
    pub(crate) fn of(storage: &Storage, place: impl Fn(Ty) -> Option<u32>) -> Self {
        let table = |table: &Table| {
            let of_chunks =
                |versions: &ChunkVersions| Numbers::new(versions.versions(table.chunk_count()));
            let columns = table.columns.iter().filter_map(|column| {
                let rows = 0..if column.ty.options.track_rows { table.len() } else { 0 };
                let flips = column.flips.as_deref().map(of_chunks).unwrap_or_default();
                let marks = Numbers::new(rows.map(|row| column.versions.mark_of(table.at(row))));
                Some(ColumnStamps(place(column.ty)?, of_chunks(&column.versions), flips, marks))
            });
            TableStamps(
                table.entities()[0],
                table.len(),
                of_chunks(&table.order),
                columns.collect(),
            )
        };
        let types = storage.archetypes.components.entries.iter();
        let types = types.filter_map(|it| {
            Some((place(it.ty)?, it.transitions[0], storage.changes_of(it.ty.id(), false)))
        });
        let mut types = Vec::from_iter(types);
        types.sort_unstable();
        Self {
            tables: storage
                .tables_in_order()
                .filter(|it| !it.1.flags.local)
                .map(|it| table(it.1))
                .collect(),
            types,
        }
    }

    /// Gives the tables that have come back as they were their stamps, none above `version`. The others count as new.
    pub(crate) fn apply(
        &self,
        storage: &mut Storage,
        type_of: impl Fn(u32) -> Option<Ty>,
        version: u64,
    ) {
        let read = |numbers: &Numbers, len: usize, least: u64| {
            let versions = numbers.read::<u64>().filter(|it| it.len() == len)?;
            Some(Vec::from_iter(versions.into_iter().map(|it| it.min(version).max(least))))
        };
        for TableStamps(first, len, order, columns) in &self.tables {
            let Some(at) = storage.slots.locate(*first).filter(|at| at.row == 0) else { continue };
            let table = &mut storage.tables.list[at.table as usize];
            let (chunks, shift) = (table.chunk_count(), table.shift);
            let Some(order) = read(order, chunks, 1).filter(|_| table.len() == *len) else {
                continue;
            };
            table.order.set_each(&order);
            for ColumnStamps(ty, written, flips, marks) in columns {
                let Some(column) = table.columns.iter_mut().find(|it| Some(it.ty) == type_of(*ty))
                else {
                    continue;
                };
                let marks = if column.ty.options.track_rows {
                    read(marks, *len, 1)
                } else {
                    Some(Vec::new())
                };
                if let (Some(written), Some(marks)) = (read(written, chunks, 1), marks) {
                    column.versions.set_each(&written);
                    for (marks, row) in marks.chunks(1 << shift).zip((0..).step_by(1 << shift)) {
                        column.versions.set_marks(super::at::At { row, shift }, marks);
                    }
                }
                if let (Some(ours), Some(flips)) = (&mut column.flips, read(flips, chunks, 0)) {
                    ours.set_each(&flips);
                }
            }
        }
        for (ty, transitions, changes) in
            self.types.iter().filter_map(|it| Some((type_of(it.0)?, it.1, it.2)))
        {
            let missing = changes.wrapping_sub(storage.changes_of(ty.id(), false));
            let id = storage.archetypes.components.register(ty);
            let entry = storage.archetypes.components.entry(id);
            entry.past_changes = entry.past_changes.wrapping_add(missing);
            // What the load itself has moved stays.
            entry.transitions[0]
                .iter_mut()
                .zip(transitions)
                .for_each(|(ours, it)| *ours = it.min(version).max(*ours));
        }
    }
}
