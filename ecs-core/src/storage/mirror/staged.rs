//! Values that wait beside a column until every clone has been made.

use std::mem::MaybeUninit;
use std::ptr;

use super::super::Storage;
use super::super::block::{Block, Spare};
use super::super::column::Column;
use super::Target;
use super::rows::Pair;
use crate::component::{ComponentType, Copying, Place};

/// The new values of one column's stale rows, back to back. Dropping it drops them.
pub(super) struct Staged {
    ty: &'static ComponentType,
    /// The table and the column.
    address: (usize, usize),
    block: Block,
    len: usize,
}

impl Staged {
    /// Clones what cannot be copied bit for bit. A world's `no_snapshot` components get defaults.
    pub(super) fn make(
        ty: &'static ComponentType,
        address: (usize, usize),
        pair: &Pair<'_>,
        target: Target,
        spare: &mut Spare,
    ) -> Option<Self> {
        let source = &pair.from.columns[address.1];
        let needs_values = match ty.place {
            Place::Table => false,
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

    pub(super) fn table(&self) -> usize {
        self.address.0
    }

    pub(super) fn is_for(&self, address: (usize, usize)) -> bool {
        self.address == address
    }

    fn value(&self, index: usize) -> *mut u8 {
        self.block.data().wrapping_add(index * self.ty.layout.size())
    }

    /// Trades the defaults of a `no_snapshot` component for the values that their entities have in
    /// `world`.
    pub(super) fn take_over(&mut self, pair: &Pair<'_>, world: &Storage) {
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
                        ptr::swap_nonoverlapping(
                            column.row(row).cast::<MaybeUninit<u8>>(),
                            self.value(index).cast(),
                            column.stride,
                        );
                    }
                }
                index += 1;
            }
        });
    }

    /// Gives up the values, and returns the first.
    pub(super) fn release(&mut self) -> *mut u8 {
        self.len = 0;
        self.block.data()
    }

    /// Makes these the values of a chunk component's column, which has none.
    pub(super) fn move_chunk_values(&mut self, column: &mut Column, spare: &mut Spare) {
        assert!(column.ty == self.ty && column.chunk_values == 0);
        let (count, bytes) = (self.len, self.len * self.ty.layout.size());
        spare.grow(&mut column.block, bytes, 0);
        // SAFETY: The column has room, and takes the values over.
        unsafe { ptr::copy_nonoverlapping(self.release(), column.block.data(), bytes) };
        column.chunk_values = count;
    }

    /// Keeps the memory, once the values have been released.
    pub(super) fn recycle(mut self, spare: &mut Spare) {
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
