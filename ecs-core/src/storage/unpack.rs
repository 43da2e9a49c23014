//! Moves the components of a bundle into columns.
//!
//! Shared values go first, since they decide the table. The rest follow once there is a row.

use std::mem::{ManuallyDrop, needs_drop};
use std::sync::Arc;

use smallvec::SmallVec;

use super::column::Column;
use super::panics::Panics;
use super::shared::{SharedIndex, SharedValue, SharedValues};
use crate::component::kind::Kind;
use crate::component::{Bundle, Component, ComponentType, Place, Stored, Visitor};

/// A bundle on its way into a row. If it is dropped instead, what remains of it leaks.
pub(super) struct Unpacked<B> {
    bundle: ManuallyDrop<B>,
    /// Whether the shared components have been taken out.
    shared_taken: bool,
}

impl<B: Bundle> Unpacked<B> {
    /// A bundle whose shared components will be dropped, as the table has its values already.
    #[inline(always)]
    pub(super) fn whole(bundle: B) -> Self {
        Self { bundle: ManuallyDrop::new(bundle), shared_taken: false }
    }

    /// Takes the shared components out of a bundle. `Hash` and `Eq` may panic, which drops it.
    #[inline(always)]
    pub(super) fn split(
        mut bundle: B,
        index: &SharedIndex,
        panics: &mut Panics,
    ) -> (Self, Option<SharedValues>) {
        if !const { B::PARTS.has_shared() } {
            return (Self::whole(bundle), None);
        }
        let mut finder = Finder { index, found: SmallVec::new() };
        bundle.visit(&mut finder);
        let (mut bundle, mut values) = (ManuallyDrop::new(bundle), SharedValues::new());
        bundle.visit(&mut Taker { found: finder.found.into_iter(), values: &mut values, panics });
        (Self { bundle, shared_taken: true }, Some(values))
    }

    /// Writes the components to `row`, in a table whose chunks have `1 << shift` rows.
    ///
    /// # Safety
    ///
    /// - `parts` gives, for each part of `B`, its column and whether the row holds a value there.
    /// - The row is within the capacity, its chunk is open, and no job is running.
    #[inline(always)]
    pub(super) unsafe fn write(
        mut self,
        columns: &[Column],
        parts: &[(usize, bool)],
        row: usize,
        shift: u32,
        panics: &mut Panics,
    ) {
        let shared_taken = self.shared_taken;
        self.bundle.visit(&mut Writer {
            columns,
            parts: parts.iter(),
            row,
            shift,
            shared_taken,
            panics,
        });
    }
}

/// Moves a component out of a bundle.
///
/// # Safety
///
/// `value` must never be used or dropped again.
#[inline(always)]
unsafe fn take<T: Component>(value: &mut T) -> Stored<T> {
    // SAFETY: As the caller vouches.
    T::Kind::wrap(unsafe { std::ptr::read(value) })
}

struct Finder<'a> {
    index: &'a SharedIndex,
    found: SmallVec<[Result<SharedValue, u64>; 2]>,
}

impl Visitor for Finder<'_> {
    #[inline]
    fn component<T: Component>(&mut self, value: &mut T) {
        if T::Kind::PLACE == Place::Table {
            // SAFETY: A shared component is stored as itself.
            let stored = unsafe { &*std::ptr::from_mut(value).cast::<Stored<T>>() };
            self.found.push(self.index.find(ComponentType::of::<T>(), stored));
        }
    }
}

struct Taker<'a> {
    found: smallvec::IntoIter<[Result<SharedValue, u64>; 2]>,
    values: &'a mut SharedValues,
    panics: &'a mut Panics,
}

impl Visitor for Taker<'_> {
    #[inline]
    fn component<T: Component>(&mut self, value: &mut T) {
        if T::Kind::PLACE == Place::Table {
            // SAFETY: The bundle is never dropped, and `shared_taken` makes `Writer` skip this.
            let value = unsafe { take(value) };
            self.values.push(match self.found.next().expect("`Finder` saw the same parts") {
                Ok(equal) => {
                    self.panics.hold(|| drop(value));
                    equal
                }
                Err(hash) => SharedValue::new(ComponentType::of::<T>(), hash, Arc::new(value)),
            });
        }
    }
}

struct Writer<'a> {
    columns: &'a [Column],
    parts: std::slice::Iter<'a, (usize, bool)>,
    row: usize,
    shift: u32,
    shared_taken: bool,
    panics: &'a mut Panics,
}

impl Visitor for Writer<'_> {
    #[inline(always)]
    fn component<T: Component>(&mut self, value: &mut T) {
        // SAFETY: `write` consumes the bundle without dropping it, and its caller vouches for the
        // parts, the row and the chunk.
        unsafe {
            let &(column, occupied) = self.parts.next().unwrap_unchecked();
            let data = self.columns.get_unchecked(column).block.data().cast::<Stored<T>>();
            let old = match T::Kind::PLACE {
                Place::Row if occupied && needs_drop::<Stored<T>>() => {
                    data.add(self.row).replace(take(value))
                }
                Place::Row => return data.add(self.row).write(take(value)),
                Place::Chunk => data.add(self.row >> self.shift).replace(take(value)),
                Place::Table if self.shared_taken => return,
                Place::Table => take(value),
            };
            self.panics.hold(|| drop(old));
        }
    }
}
