//! A list of types in which one is found in constant time, and with no hashing if it is a constant.

use std::any::TypeId;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

const PLACES: usize = 64;
/// In a place that no type of the list has.
const VACANT: u8 = u8::MAX;

#[derive(PartialEq, Eq)]
#[repr(C)]
pub(crate) struct TypeList {
    ids: Box<[TypeId]>,
    /// For each place, an index at or before the first type that has it.
    starts: [u8; PLACES],
}

#[inline(always)]
fn place(id: TypeId) -> usize {
    FxBuildHasher.hash_one(id) as usize % PLACES
}

impl TypeList {
    #[inline(always)]
    pub(crate) fn position(&self, id: TypeId) -> Option<usize> {
        let start = self.starts[place(id)];
        if self.ids.get(usize::from(start)) == Some(&id) {
            Some(start.into())
        } else if start == VACANT {
            None
        } else {
            std::hint::cold_path();
            self.ids.iter().position(|other| *other == id)
        }
    }

    pub(crate) fn ids(&self) -> &[TypeId] {
        &self.ids
    }
}

impl FromIterator<TypeId> for TypeList {
    fn from_iter<I: IntoIterator<Item = TypeId>>(ids: I) -> Self {
        let mut list = Self { ids: ids.into_iter().collect(), starts: [VACANT; PLACES] };
        for (index, &id) in list.ids.iter().enumerate().rev() {
            list.starts[place(id)] = index.min(usize::from(VACANT - 1)) as u8;
        }
        list
    }
}

impl Default for TypeList {
    fn default() -> Self {
        Self::from_iter([])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_a_search_from_the_front_finds() {
        let mut all = Vec::new();
        macro_rules! add {
            ($($a:literal)*) => { $(add!($a: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17);)* };
            ($a:literal: $($b:literal)*) => { $(all.push(TypeId::of::<[[u8; $a]; $b]>());)* };
        }
        add!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17);
        for len in [0, 1, 5, 64, 254, 255, 256, 300] {
            let list: TypeList = all[..len].iter().copied().collect();
            for (index, &id) in all.iter().enumerate() {
                assert_eq!(list.position(id), (index < len).then_some(index), "in a list of {len}");
            }
        }
    }
}
