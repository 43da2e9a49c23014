//! Copies the rows that differ, with the values that wait beside a column until every clone has been made.

use std::mem::MaybeUninit;
use std::ptr;

use super::super::Storage;
use super::super::column::Column;
use super::super::table::Table;
use super::pair::{Pair, Target};
use crate::component::{ComponentType, Copying, Place};
use crate::util::block::{Block, Spare};
use crate::util::panics::Panics;

/// A copy of a storage. It has no values of `no_snapshot` components, so nothing may query it.
pub(crate) struct Image(Storage);

impl Default for Image {
    fn default() -> Self {
        Self(Storage::new())
    }
}

impl Image {
    pub(crate) fn len(&self) -> usize {
        self.0.slots.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.tables.bytes() + self.0.slots.bytes()
    }

    /// Whether the entity exists in it, and has the type.
    pub(crate) fn has(&self, entity: crate::entity::Entity, ty: &ComponentType) -> bool {
        let archetype =
            |(table, _): (&Table, usize)| &self.0.archetypes()[table.archetype as usize];
        self.0.row_of(entity).map(archetype).is_some_and(|it| it.column(ty.id()).is_some())
    }

    pub(crate) fn resume_panic(&mut self) {
        self.0.resume_panic();
    }
}

impl Storage {
    /// Makes `image` a copy. `find_uncopyable` must have found nothing.
    ///
    /// # Safety
    ///
    /// Where both sides number their tables alike, and neither has an order stamp above `common` on
    /// a chunk, both have the same entities in it.
    pub(crate) unsafe fn copy_to(&mut self, image: &mut Image, common: u64) {
        self.slots.seal();
        let mut spare = std::mem::take(&mut self.tables.spare);
        // SAFETY: The caller's lineage gave `common`, so equal stamps mean equal entities.
        unsafe { image.0.mirror(self, common, Target::Image, &mut spare) };
        self.tables.spare = spare;
    }

    /// Makes the storage what it was when `image` was copied from it.
    ///
    /// # Safety
    ///
    /// As for `copy_to`.
    pub(crate) unsafe fn copy_from(&mut self, image: &Image, common: u64) {
        let mut spare = std::mem::take(&mut self.tables.spare);
        // SAFETY: The caller's lineage gave `common`, so equal stamps mean equal entities.
        unsafe { self.mirror(&image.0, common, Target::World, &mut spare) };
        self.tables.spare = spare;
    }

    /// # Safety
    ///
    /// As for `copy_to`.
    unsafe fn mirror(&mut self, source: &Self, common: u64, target: Target, spare: &mut Spare) {
        assert!(self.hides_all_local() && source.hides_all_local(), "local rows are never copied");
        // No stamp tells that a table has got another id.
        let common = if self.tables.numbering == source.tables.numbering { common } else { 0 };
        let (mut staged, mut moved) = (Vec::new(), 0);
        for (id, from) in source.tables.list.iter().enumerate() {
            let pair = Pair::new(self.tables.list.get(id), from, common);
            debug_assert!(pair.skips_only_equal_ids(), "a structural change was not stamped");
            pair.each_stale(None, |rows| moved += rows.len());
            let types = &source.archetypes()[from.archetype as usize].types;
            for (column, ty) in types.iter().enumerate().filter(|_| from.len() > 0) {
                staged.extend(Staged::make(ty, (id, column), &pair, target, spare));
            }
        }

        for staged in &mut staged {
            let from = &source.tables.list[staged.table()];
            staged.take_over(&Pair::new(self.tables.list.get(staged.table()), from, common), self);
        }
        if target == Target::World {
            self.restart_watches();
            self.note_restored(source, common);
        }
        let Self {
            slots,
            archetypes,
            tables,
            plan,
            relinks,
            has_loose_ends: _,
            last_spawn: _,
            despawned: _,
            made: _,
            watches: _,
            indexes: _,
            local_columns: _,
            hidden: _,
        } = self;
        *relinks += 1;
        plan.assert_empty();
        let picks_slots = slots.copy_from(&source.slots, moved);
        archetypes.copy_from(&source.archetypes);
        let rekeyed = tables.match_up(&source.tables, archetypes, target, spare);
        let mut staged = staged.into_iter().peekable();
        for (id, from) in source.tables.list.iter().enumerate() {
            let table = &mut tables.list[id];
            if picks_slots {
                let copy = |rows| slots.copy_live(&source.slots, &from.entities()[rows]);
                Pair::new(Some(table), from, common).each_stale(None, copy);
            }
            let values = |column| staged.next_if(|staged| staged.is_for((id, column)));
            // SAFETY: The tables were matched up, and the values were staged for these rows: a
            // table that was replaced has none in common with `from`, before or after.
            unsafe { table.copy_from(from, common, values, spare, &mut tables.panics) };
        }
        tables.copy_lists(&source.tables, archetypes, rekeyed);
    }
}

impl Table {
    /// # Safety
    ///
    /// - The tables are alike, and `common` is as for `Storage::copy_to`.
    /// - `staged` gives what `Staged::make` returned for each column of this pair.
    unsafe fn copy_from(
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
                // SAFETY: `staged` was made for this pair, the length is set below, and there is room for the rows.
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
                versions,
                bits,
                flips: _,
            } = source;
            column.versions.copy_marks_from(versions, from.at(*len), common);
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
            let size = column.ty.layout.size();
            // SAFETY: The rows below the old length hold values. One value was staged for each of
            // these rows, in this order, and is no longer counted there.
            unsafe {
                if rows.start < to.len {
                    column.drop_rows(rows.start..rows.end.min(to.len), panics);
                }
                if column.ty.lanes {
                    column.write_each(
                        rows.clone()
                            .enumerate()
                            .map(|(nth, row)| (next.add(nth * size).cast_const(), row)),
                    );
                } else {
                    ptr::copy_nonoverlapping(next, column.row(rows.start), rows.len() * size);
                }
                next = next.add(rows.len() * size);
            }
        });
    } else if column.ty.lanes && source.ty == column.ty {
        // SAFETY: The type is `Copy`, and the rows are within both capacities.
        pair.each_to_copy(index, |rows| unsafe {
            column.copy_lanes(rows.start, source, rows.start, rows.len())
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

/// The new values of one column's stale rows, back to back. Dropping it drops them.
struct Staged {
    ty: &'static ComponentType,
    /// The table and the column.
    address: (usize, usize),
    block: Block,
    len: usize,
}

impl Staged {
    /// Clones what cannot be copied bit for bit. A world's `no_snapshot` components get defaults.
    fn make(
        ty: &'static ComponentType,
        address: (usize, usize),
        pair: &Pair<'_>,
        target: Target,
        spare: &mut Spare,
    ) -> Option<Self> {
        let source = &pair.from.columns[address.1];
        let needs_values = match ty.place {
            Place::Table | Place::Local => false,
            Place::Chunk => true,
            Place::Row if ty.blank.is_some() => target == Target::World,
            Place::Row => ty.copying != Copying::Bits,
        };
        if !needs_values {
            return None;
        }
        let each_run = |visit: &mut dyn FnMut(std::ops::Range<usize>)| match ty.place {
            Place::Chunk => visit(0..pair.from.chunk_count()),
            _ => pair.each_to_copy(address.1, visit),
        };
        let (size, mut count) = (ty.layout.size(), 0);
        each_run(&mut |run| count += run.len());
        let mut staged = Self { ty, address, block: Block::new(ty.layout), len: 0 };
        spare.grow(&mut staged.block, count * size, 0);
        each_run(&mut |run| {
            if source.ty == ty {
                let clone = ty.clone.expect("only what can be cloned is copied");
                let from = source.block.data().wrapping_add(run.start * size);
                // SAFETY: The run holds values, and the block has room for as many more.
                unsafe { clone((from, 1), (staged.value(staged.len), 1), run.len()) };
                staged.len += run.len();
            } else {
                let blank = ty.blank.expect("a `no_snapshot` component has a default");
                for _ in run {
                    // SAFETY: The block has room for a value per row.
                    unsafe { blank(staged.value(staged.len)) };
                    staged.len += 1;
                }
            }
        });
        Some(staged)
    }

    fn table(&self) -> usize {
        self.address.0
    }

    fn is_for(&self, address: (usize, usize)) -> bool {
        self.address == address
    }

    fn value(&self, index: usize) -> *mut u8 {
        self.block.data().wrapping_add(index * self.ty.layout.size())
    }

    /// Trades the defaults of a `no_snapshot` component for the values that their entities have in
    /// `world`.
    fn take_over(&mut self, pair: &Pair<'_>, world: &Storage) {
        if pair.from.columns[self.address.1].ty == self.ty {
            return;
        }
        let mut index = 0;
        pair.each_to_copy(self.address.1, |rows| {
            for &entity in &pair.from.entities()[rows] {
                assert!(index < self.len);
                if let Some((table, row)) = world.row_of(entity)
                    && let Some(column) = table.column(self.ty.id())
                {
                    // SAFETY: Both places hold a value of the type, and the caller of `mirror` has
                    // the world to itself.
                    unsafe {
                        column.with_value_mut(row, |value| {
                            let ours = self.value(index).cast::<MaybeUninit<u8>>();
                            ptr::swap_nonoverlapping(value.cast(), ours, self.ty.layout.size());
                        });
                    }
                }
                index += 1;
            }
        });
    }

    /// Gives up the values, and returns the first.
    fn release(&mut self) -> *mut u8 {
        self.len = 0;
        self.block.data()
    }

    /// Makes these the values of a chunk component's column, which has none.
    fn move_chunk_values(&mut self, column: &mut Column, spare: &mut Spare) {
        assert!(column.ty == self.ty && column.chunk_values == 0);
        let (count, bytes) = (self.len, self.len * self.ty.layout.size());
        spare.grow(&mut column.block, bytes, 0);
        // SAFETY: The column has room, and takes the values over.
        unsafe { ptr::copy_nonoverlapping(self.release(), column.block.data(), bytes) };
        column.chunk_values = count;
    }

    /// Keeps the memory, once the values have been released.
    fn recycle(mut self, spare: &mut Spare) {
        assert_eq!(self.len, 0);
        spare.put(self.block.take());
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if let Some(drop) = self.ty.drop {
            // SAFETY: The block holds `len` values, and is aligned for them even when empty.
            unsafe { drop(self.block.data(), self.len) };
        }
    }
}
