//! Finds the rows in which two tables may differ, and copies them.

use std::ops::Range;
use std::ptr;

use super::super::block::Spare;
use super::super::column::Column;
use super::super::shared::SharedValue;
use super::super::stamps::Stamps;
use super::super::table::Table;
use super::Hollow;
use super::staged::Staged;
use crate::component::{ComponentType, Copying, Place};
use crate::panics::Panics;

/// A table and the one that it is to equal.
pub(super) struct Pair<'a> {
    /// `None` if there is no such table yet.
    to: Option<&'a Table>,
    pub(super) from: &'a Table,
    common: u64,
}

impl<'a> Pair<'a> {
    pub(super) fn new(to: Option<&'a Table>, from: &'a Table, common: u64) -> Self {
        Self { to: to.filter(|to| to.is_like(from)), from, common }
    }

    /// Visits the runs of the source's rows whose entities may differ, or with a `column`, whose
    /// entities or values may.
    pub(super) fn each_stale(&self, column: Option<usize>, mut visit: impl FnMut(Range<usize>)) {
        let Self { to, from, common } = *self;
        let mut first_unseen = 0;
        if let Some(to) = to {
            // A last chunk that is fuller on one side is stale whatever its stamps say.
            let chunks = match to.len == from.len {
                true => from.chunk_count(),
                false => to.len.min(from.len) >> from.shift,
            };
            let stamps = |table: &'a Table| -> [&'a Stamps; 2] {
                [&table.order, column.map_or(&table.order, |column| &table.columns[column].stamps)]
            };
            let ([a, b], [c, d]) = (stamps(to), stamps(from));
            if ![a, b, c, d].iter().any(|stamps| stamps.any_changed(common)) {
                first_unseen = chunks;
            }
            let [a, b, c, d] = [a, b, c, d].map(|stamps| stamps.versions(chunks - first_unseen));
            let newest = a.zip(b).zip(c.zip(d)).map(|((a, b), (c, d))| a.max(b).max(c.max(d)));
            for (chunk, _) in newest.enumerate().filter(|&(_, version)| version <= common) {
                if first_unseen < chunk {
                    visit(first_unseen << from.shift..chunk << from.shift);
                }
                first_unseen = chunk + 1;
            }
        }
        if first_unseen << from.shift < from.len {
            visit(first_unseen << from.shift..from.len);
        }
    }

    /// Visits the runs of rows that have to be copied in a column of per-entity values.
    pub(super) fn each_to_copy(&self, column: usize, mut visit: impl FnMut(Range<usize>)) {
        let ty = self.from.columns[column].ty;
        match ty.copying {
            _ if ty == ComponentType::of::<Hollow>() => self.each_stale(None, visit),
            Copying::Always if self.from.len > 0 => visit(0..self.from.len),
            _ => self.each_stale(Some(column), visit),
        }
    }
}

impl Table {
    /// Whether the tables have the same types and the same shared values.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let value = |column: &Column| column.shared().map(SharedValue::address);
        self.types == other.types
            && (!self.flags.shared
                || self.columns.iter().map(value).eq(other.columns.iter().map(value)))
    }

    /// # Safety
    ///
    /// - The tables are alike, and `common` is as for `Storage::copy_to`.
    /// - `staged` gives what `Staged::make` returned for each column of this pair.
    pub(super) unsafe fn copy_from(
        &mut self,
        from: &Self,
        common: u64,
        mut staged: impl FnMut(usize) -> Option<Staged>,
        spare: &mut Spare,
        panics: &mut Panics,
    ) {
        // The other fields follow from the types, or only concern memory.
        let Self {
            len,
            shift: _,
            archetype,
            entities,
            columns,
            types: _,
            capacity: _,
            former_capacity: _,
            order,
            flags: _,
            changes,
        } = from;
        if *len > self.capacity {
            self.grow(*len, spare);
        }
        let pair = Pair { to: Some(self), from, common };
        pair.each_stale(None, |rows| {
            let (offset, bytes) = (rows.start * size_of::<u64>(), rows.len() * size_of::<u64>());
            // SAFETY: The rows are within both capacities.
            unsafe {
                let to = self.entities.data().add(offset);
                ptr::copy_nonoverlapping(entities.data().add(offset), to, bytes);
            }
        });
        let (old_chunks, chunks) = (self.chunk_count(), from.chunk_count());
        for (index, source) in columns.iter().enumerate() {
            let mut staged = staged(index);
            if source.ty.place == Place::Row {
                let pair = Pair { to: Some(self), from, common };
                // SAFETY: As the caller vouches, and there is room for the rows.
                unsafe { copy_rows(&pair, index, staged.as_mut(), panics) };
            }
            let column = &mut self.columns[index];
            if source.ty.place == Place::Chunk {
                column.close_chunks(0, panics);
                staged.iter_mut().for_each(|staged| staged.move_chunk_values(column, spare));
            }
            staged.into_iter().for_each(|staged| staged.recycle(spare));
            let Column {
                ty: _,
                stride: _,
                block: _,
                shared: _,
                chunk_values: _,
                stamps,
                bits,
                flips: _,
            } = source;
            column.stamps.copy_marks_from(stamps, from.at(*len), common);
            column.copy_stamps(source, chunks);
            column.reset_stamps(chunks..old_chunks.max(chunks));
            column.bits.copy_from(bits, *len);
        }
        self.order.copy_from(order, chunks);
        (self.len, self.archetype, self.changes) = (*len, *archetype, *changes);
    }
}

/// Brings the values of one column up to date, and drops those past the source's last row.
///
/// # Safety
///
/// As for `Table::copy_from`. The caller sets the length, and runs no user code first.
unsafe fn copy_rows(
    pair: &Pair<'_>,
    index: usize,
    staged: Option<&mut Staged>,
    panics: &mut Panics,
) {
    let (to, from) = (pair.to.expect("the caller has a table"), pair.from);
    let (column, source) = (&to.columns[index], &from.columns[index]);
    if let Some(staged) = staged {
        let mut next = staged.release();
        pair.each_to_copy(index, |rows| {
            let bytes = rows.len() * column.stride;
            // SAFETY: The rows below the old length hold values. One value was staged for each of
            // these rows, in this order, and is no longer counted there.
            unsafe {
                if rows.start < to.len {
                    column.drop_rows(rows.start..rows.end.min(to.len), panics);
                }
                ptr::copy_nonoverlapping(next, column.row(rows.start), bytes);
                next = next.add(bytes);
            }
        });
    } else if column.ty.copying == Copying::Bits && source.ty == column.ty && column.stride > 0 {
        pair.each_to_copy(index, |rows| {
            let bytes = rows.len() * column.stride;
            // SAFETY: The type is `Copy`, and the rows are within both capacities.
            unsafe {
                ptr::copy_nonoverlapping(source.row(rows.start), column.row(rows.start), bytes)
            };
        });
    }
    if from.len < to.len {
        // SAFETY: These rows hold values, and the caller forgets them.
        unsafe { column.drop_rows(from.len..to.len, panics) };
    }
}
