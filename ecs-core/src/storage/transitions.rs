//! When any entity last gained or lost each type. Change filters ask, to find entities that have
//! begun to match.

use std::any::TypeId;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Transition {
    /// For a shared component, any value of it.
    Gained,
    Lost,
    /// A member of the type's write group.
    LostGroupMember,
}

#[derive(Default)]
pub(super) struct Transitions {
    /// Places in `versions`. They never change, so edges keep them.
    places: FxHashMap<(TypeId, Transition), u32>,
    versions: Vec<u64>,
    /// For each edge, the version that it last stamped, so that it does so once for many rows.
    by_edge: Vec<u64>,
}

impl Transitions {
    pub(super) fn place(&mut self, key: (TypeId, Transition)) -> u32 {
        *self.places.entry(key).or_insert_with(|| {
            self.versions.push(0);
            self.versions.len() as u32 - 1
        })
    }

    #[inline(always)]
    pub(super) fn is_stamped(&self, edge: u32, version: u64) -> bool {
        self.by_edge.get(edge as usize) == Some(&version)
    }

    #[inline(never)]
    pub(super) fn stamp(&mut self, edge: u32, places: &[u32], version: u64) {
        self.by_edge.resize(self.by_edge.len().max(edge as usize + 1), u64::MAX);
        self.by_edge[edge as usize] = version;
        places.iter().for_each(|&place| self.versions[place as usize] = version);
    }

    #[inline]
    pub(super) fn version(&self, key: (TypeId, Transition)) -> u64 {
        self.places.get(&key).map_or(0, |&place| self.versions[place as usize])
    }

    pub(super) fn copy_from(&mut self, source: &Self) {
        self.by_edge.clear();
        self.versions.fill(0);
        for (&key, &theirs) in &source.places {
            let ours = self.place(key);
            self.versions[ours as usize] = source.versions[theirs as usize];
        }
    }
}
