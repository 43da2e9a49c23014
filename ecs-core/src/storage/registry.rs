//! What one world knows of each component type. `ComponentType` is the constant half of that.
//!
//! Ids follow first use, which differs between peers, so nothing is ordered, hashed or saved by them.

use std::any::TypeId;

use rustc_hash::FxHashMap;

use crate::component::ComponentType;

/// A type's place in one world's registry. It never changes, so edges keep it.
#[derive(Clone, Copy)]
pub(super) struct ComponentId(u32);

impl ComponentId {
    #[inline(always)]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// What can happen to a type on an entity. Change filters ask when it last did, to find entities that
/// have begun to match.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Transition {
    /// For a shared component, any value of it.
    Gained,
    Lost,
    /// A member of the type's write group.
    LostGroupMember,
}

pub(super) struct ComponentEntry {
    pub(super) ty: &'static ComponentType,
    /// The archetypes that have it, in rising order.
    pub(super) archetypes: Vec<u32>,
    /// The version at which any entity last made each `Transition`, or zero: one of the simulation, and a local one.
    pub(super) transitions: [[u64; 3]; 2],
    /// Likewise for the last spawn with it. It is asked only within a frame, so neither snapshots nor saves keep it.
    pub(super) spawned: [u64; 2],
    /// The structural changes to entities with the type that no table counts any more.
    pub(super) past_changes: u64,
}

#[derive(Default)]
pub(super) struct ComponentRegistry {
    ids: FxHashMap<TypeId, ComponentId>,
    pub(super) entries: Vec<ComponentEntry>,
}

impl ComponentRegistry {
    pub(super) fn register(&mut self, ty: &'static ComponentType) -> ComponentId {
        *self.ids.entry(ty.id()).or_insert_with(|| {
            self.entries.push(ComponentEntry {
                ty,
                archetypes: Vec::new(),
                transitions: [[0; 3]; 2],
                spawned: [0; 2],
                past_changes: 0,
            });
            ComponentId(self.entries.len() as u32 - 1)
        })
    }

    #[inline]
    pub(super) fn get(&self, ty: TypeId) -> Option<&ComponentEntry> {
        Some(&self.entries[self.ids.get(&ty)?.0 as usize])
    }

    pub(super) fn entry(&mut self, id: ComponentId) -> &mut ComponentEntry {
        &mut self.entries[id.0 as usize]
    }

    pub(super) fn copy_transitions(&mut self, source: &Self) {
        for entry in &mut self.entries {
            (entry.transitions, entry.spawned, entry.past_changes) = Default::default();
        }
        for theirs in &source.entries {
            let ours = self.register(theirs.ty);
            let ours = self.entry(ours);
            (ours.transitions, ours.past_changes) = (theirs.transitions, theirs.past_changes);
        }
    }
}

impl ComponentEntry {
    #[inline]
    pub(super) fn last(&self, transition: Transition, is_local: bool) -> u64 {
        self.transitions[usize::from(is_local)][transition as usize]
    }

    pub(super) fn note(&mut self, transition: Transition, is_local: bool, version: u64) {
        self.transitions[usize::from(is_local)][transition as usize] = version;
    }
}
