//! Moves the components of a bundle into columns.
//!
//! Shared values go first, since they decide the table. The rest follow once there is a row.

use std::mem::{ManuallyDrop, MaybeUninit, needs_drop};
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::column::Column;
use super::shared::{SharedIndex, SharedValue, SharedValues};
use super::table::Table;
use crate::component::form::{Form, write_lane};
use crate::component::kind::Kind;
use crate::component::{AnyComponent, Bundle, ComponentType, Place, Stored, Visitor};
use crate::util::panics::Panics;

/// A bundle on its way into a row. Dropping it drops what remains of the bundle.
pub(super) struct Unpacked<B: Bundle> {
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
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn split(
        mut bundle: B,
        index: &SharedIndex,
        panics: &mut Panics,
    ) -> (Self, Option<SharedValues>) {
        if !const { B::TYPES.has_shared() } {
            return (Self::whole(bundle), None);
        }
        let mut finder = Finder { index, found: SmallVec::new() };
        bundle.visit_components(&mut finder);
        let (mut bundle, mut values) = (ManuallyDrop::new(bundle), SharedValues::new());
        bundle.visit_components(&mut Taker {
            found: finder.found.into_iter(),
            values: &mut values,
            panics,
        });
        (Self { bundle, shared_taken: true }, Some(values))
    }

    /// Appends the components to `bytes`, back to back. Whoever has those owns them.
    #[inline(always)]
    pub(super) fn pack(self, bytes: &mut Vec<MaybeUninit<u8>>) {
        assert!(!self.shared_taken);
        ManuallyDrop::new(self).bundle.visit_components(&mut Packer(bytes));
    }

    /// Writes the components to `row`, in a table whose chunks have `1 << shift` rows.
    ///
    /// # Safety
    ///
    /// - `parts` gives, for each part of `B`, its column and whether the row holds a value there.
    /// - The row is within the capacity, its chunk is open, and no job is running.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn write(
        self,
        columns: &[Column],
        parts: &[(usize, bool)],
        row: usize,
        shift: u32,
        panics: &mut Panics,
    ) {
        debug_assert!(B::TYPES.types_are(parts.iter().map(|part| columns[part.0].ty)));
        // SAFETY: `parts` is that of an edge to these columns, and the row is within their capacity.
        unsafe { self.write_to(places(columns, parts), row, shift, panics) }
    }

    /// # Safety
    ///
    /// As for `write`, with `places` for its columns and parts.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn write_to(
        self,
        places: impl Iterator<Item = (*mut u8, bool)>,
        row: usize,
        shift: u32,
        panics: &mut Panics,
    ) {
        let Self { bundle, shared_taken } = &mut *ManuallyDrop::new(self);
        bundle.visit_components(&mut Writer {
            places,
            row,
            shift,
            shared_taken: *shared_taken,
            panics,
        });
    }

    /// Writes a bundle to each of `rows` for as long as there are any, and counts it in `written`.
    ///
    /// # Safety
    ///
    /// As for `write`, for each row.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn write_many(
        bundles: &mut impl Iterator<Item = B>,
        table: &Table,
        parts: &[(usize, bool)],
        rows: Range<usize>,
        written: &mut usize,
        panics: &mut Panics,
    ) {
        debug_assert!(B::TYPES.types_are(parts.iter().map(|part| table.columns[part.0].ty)));
        debug_assert!(rows.end <= table.capacity());
        // In an array of their own, the places stay in registers while the rows are written.
        let mut near = [(std::ptr::null_mut(), false); NEAR_PARTS];
        // SAFETY: `parts` is that of an edge to this table.
        let places = || unsafe { places(&table.columns, parts) };
        near.iter_mut()
            .take(const { B::TYPES.len() })
            .zip(places())
            .for_each(|(near, place)| *near = place);
        let shift = table.shift;
        for row in rows {
            let Some(bundle) = bundles.next() else { return };
            // SAFETY: `near` and `places` give each part its column, and the row is within the capacity.
            unsafe {
                if const { B::TYPES.len() <= NEAR_PARTS } {
                    Self::whole(bundle).write_to(near.iter().copied(), row, shift, panics);
                } else {
                    Self::whole(bundle).write_to(places(), row, shift, panics);
                }
            }
            *written += 1;
        }
    }
}

impl<B: Bundle> Drop for Unpacked<B> {
    #[inline]
    fn drop(&mut self) {
        self.bundle.visit_components(&mut Dropper { shared_taken: self.shared_taken });
    }
}

const NEAR_PARTS: usize = 16;

/// The first value of each part's column, and whether the row holds one there.
///
/// # Safety
///
/// `parts` must be those of an edge to the archetype of `columns`.
#[inline(always)]
unsafe fn places(
    columns: &[Column],
    parts: &[(usize, bool)],
) -> impl Iterator<Item = (*mut u8, bool)> {
    debug_assert!(parts.iter().all(|&(column, _)| column < columns.len()));
    // SAFETY: An edge lists only columns that its archetype has.
    parts
        .iter()
        .map(|&(column, held)| (unsafe { columns.get_unchecked(column) }.block.data(), held))
}

/// Moves a component out of a bundle.
///
/// # Safety
///
/// `value` must never be used or dropped again.
#[inline(always)]
unsafe fn take<T: AnyComponent>(value: &mut T) -> Stored<T> {
    // SAFETY: Whoever holds the bundle never uses or drops this component again.
    T::Kind::wrap(unsafe { std::ptr::read(value) })
}

struct Finder<'a> {
    index: &'a SharedIndex,
    found: SmallVec<[Result<SharedValue, u64>; 2]>,
}

impl Visitor for Finder<'_> {
    #[inline]
    fn component<T: AnyComponent>(&mut self, value: &mut T) {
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
    fn component<T: AnyComponent>(&mut self, value: &mut T) {
        if T::Kind::PLACE == Place::Table {
            // SAFETY: The bundle is never dropped, and `shared_taken` keeps later visitors away.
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

struct Packer<'a>(&'a mut Vec<MaybeUninit<u8>>);

impl Visitor for Packer<'_> {
    #[inline(always)]
    fn component<T: AnyComponent>(&mut self, value: &mut T) {
        // SAFETY: `pack` consumes the bundle without dropping it, and any bytes can be `MaybeUninit`.
        unsafe {
            let stored = ManuallyDrop::new(take(value));
            let first = (&raw const stored).cast();
            self.0.extend_from_slice(std::slice::from_raw_parts(first, size_of::<Stored<T>>()));
        }
    }
}

struct Dropper {
    shared_taken: bool,
}

impl Visitor for Dropper {
    #[inline]
    fn component<T: AnyComponent>(&mut self, value: &mut T) {
        if !(self.shared_taken && T::Kind::PLACE == Place::Table) {
            // SAFETY: The value is still in the bundle, which is never used or dropped again.
            unsafe { std::ptr::drop_in_place(value) };
        }
    }
}

struct Writer<'a, P> {
    places: P,
    row: usize,
    shift: u32,
    shared_taken: bool,
    panics: &'a mut Panics,
}

impl<P: Iterator<Item = (*mut u8, bool)>> Visitor for Writer<'_, P> {
    #[inline(always)]
    fn component<T: AnyComponent>(&mut self, value: &mut T) {
        // SAFETY: `write` consumes the bundle without dropping it, each part has a place in a column of
        // its type, the row is within the capacity, and its chunk is open.
        unsafe {
            let (data, occupied) = self.places.next().unwrap_unchecked();
            if const { T::ColumnForm::IS_LANES } {
                return write_lane(data, self.row, take(value));
            }
            let data = data as *mut Stored<T>;
            if const { matches!(T::Kind::PLACE, Place::Row) && !needs_drop::<Stored<T>>() } {
                return data.add(self.row).write(take(value));
            }
            let old = match T::Kind::PLACE {
                Place::Row if occupied => data.add(self.row).replace(take(value)),
                Place::Row => return data.add(self.row).write(take(value)),
                Place::Chunk => data.add(self.row >> self.shift).replace(take(value)),
                Place::Table if self.shared_taken => return,
                Place::Table | Place::Local => take(value),
            };
            self.panics.hold(|| drop(old));
        }
    }
}
