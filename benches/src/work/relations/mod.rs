//! Links, exclusive components, reactions and indexes.
//!
//! Each piece of work is a [`Script`](crate::contestant::Script) over a trait, which a library
//! implements with its own features.

pub mod edges;
pub mod families;
pub mod indexes;
pub mod joins;
pub mod reactions;
pub mod stances;

use std::hint::black_box;

use super::Checksum;

#[derive(Clone, Copy)]
pub enum Relation {
    /// See [`families::Churn`].
    LinkChurn,
    /// See [`families::Thinning`].
    Unlink(families::Order),
    /// See [`families::Copying`].
    FamilyCopy,
    /// See [`edges`].
    EdgesMany,
    /// With this many targets. See [`joins::Joining`].
    Join(usize),
    /// See [`joins::Cascading`].
    ParentsFirst,
    /// See [`stances`].
    StateSwitch,
    /// See [`reactions::Sparse`]. We react in a system.
    ReactSparse,
    /// The same, but we react in hooks.
    ReactHooks,
    /// See [`reactions::Bulk`].
    ReactBulk,
    /// See [`indexes::Churn`].
    IndexChurn,
    /// See [`indexes::Sorting`].
    Sorted,
}

/// A library's world, as a script sees it.
pub trait Store: 'static {
    type Id: Copy;

    /// Housekeeping between rounds, which is not measured.
    fn tidy(&mut self) {}
}

/// Reads lists of entities. Ids differ between libraries, so only the lengths reach the checksum.
#[derive(Default)]
pub struct Tally(u64);

impl Tally {
    #[inline]
    pub fn read(&mut self, ids: impl Iterator<Item = u64>) {
        let (len, bits) = ids.fold((0, 0), |(len, bits), id| (len + 1, bits ^ id));
        black_box(bits);
        self.0 += len * len;
    }

    fn checksum(&self) -> Checksum {
        Checksum::of_total(self.0)
    }
}

/// Says that the entity of `slot` is at `place`.
fn placed(slot: u32, place: usize) -> Checksum {
    Checksum::exact(&[slot as f32, place as f32])
}
