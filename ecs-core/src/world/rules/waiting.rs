//! The edges whose targets a command has yet to spawn.

use std::any::TypeId;

use rustc_hash::FxHashMap;

use super::{LinkFns, World};
use crate::entity::Entity;

/// A link type, a source and a target.
type Edge = (TypeId, Entity, Entity);

#[derive(Clone, Default)]
pub(crate) struct Waiting {
    /// Each has its place in the order in which they were made.
    edges: FxHashMap<Edge, (u64, &'static LinkFns)>,
    /// It keeps those that have been removed, too.
    by_target: FxHashMap<Entity, Vec<(u64, Edge)>>,
    made: u64,
    is_open: bool,
}

impl Waiting {
    /// Whether an edge has waited at any time since the last playback ended. Within a playback it never turns false, so
    /// it does not depend on how commands were batched.
    #[inline]
    pub(crate) fn is_open(&self) -> bool {
        self.is_open
    }

    pub(super) fn add(&mut self, edge @ (.., target): Edge, link: &'static LinkFns) {
        (self.made, self.is_open) = (self.made + 1, true);
        self.edges.insert(edge, (self.made, link));
        self.by_target.entry(target).or_default().push((self.made, edge));
    }

    /// Whether it was waiting.
    #[inline]
    pub(super) fn remove(&mut self, edge: Edge) -> bool {
        self.is_open && self.edges.remove(&edge).is_some()
    }
}

impl World {
    #[inline]
    pub(crate) fn has_waiting_links(&self) -> bool {
        self.rules.waiting.is_open
    }

    /// Within the step in which a command has spawned `target`.
    pub(in crate::world) fn resume_links_to(&mut self, target: Entity) {
        if self.has_waiting_links()
            && self.contains(target)
            && let Some(due) = self.rules.waiting.by_target.remove(&target)
        {
            self.resume(due);
        }
    }

    /// At the end of a playback: sees to the edges whose targets will not be spawned after all.
    #[inline]
    pub(crate) fn resume_links(&mut self) {
        if self.has_waiting_links() {
            self.step(Self::resume_all);
        }
    }

    #[cold]
    fn resume_all(&mut self) {
        let due =
            self.rules.waiting.by_target.extract_if(|&target, _| !self.core.is_reserved(target));
        let mut due = Vec::from_iter(due.flat_map(|(_, edges)| edges));
        due.sort_unstable_by_key(|(place, _)| *place);
        self.resume(due);
        self.rules.waiting.is_open = !self.rules.waiting.by_target.is_empty();
        self.core.storage_mut().has_loose_ends = self.rules.waiting.is_open;
    }

    fn resume(&mut self, due: Vec<(u64, Edge)>) {
        for (place, edge @ (_, source, target)) in due {
            let Some(&(_, link)) = self.rules.waiting.edges.get(&edge).filter(|it| it.0 == place)
            else {
                continue;
            };
            self.rules.waiting.edges.remove(&edge);
            if let Err(error) = (link.resume)(self, source, target) {
                self.core.faults.push(self.core.next_sequence(), error);
            }
        }
    }
}
