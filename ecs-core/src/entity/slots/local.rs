//! The slots of local entities: a list like the other, which knows each id [mirrored](Entity::mirrored).

use smallvec::SmallVec;

use super::{Entities, Entity, Location, SlotList};

impl SlotList<'_> {
    /// As `peek`, and it finds the local entities of `all`. It calls nothing, since a call would cost every loop of lookups
    /// its registers.
    #[inline(always)]
    pub(crate) fn peek_with_local(self, all: &Entities, entity: Entity) -> Option<Location> {
        let slot = match self.0.get(entity.index() as usize) {
            Some(slot) => slot,
            None => {
                std::hint::cold_path();
                all.shown_local()?.slots.get(entity.mirrored().index() as usize)?
            }
        };
        (slot.generation == entity.generation()).then_some(slot.location)
    }
}

impl Entities {
    #[inline(always)]
    pub(super) fn shown_local(&self) -> Option<&Self> {
        self.local.as_deref().filter(|_| !self.hides_local)
    }

    /// The list for local ids or for the others. There is none for local ones before the first.
    pub(crate) fn pool(&self, is_local: bool) -> Option<&Self> {
        if is_local { self.local.as_deref() } else { Some(self) }
    }

    pub(crate) fn local_pool(&mut self) -> &mut Self {
        self.local.get_or_insert_default()
    }

    /// How many slots local entities have used.
    #[inline]
    pub(crate) fn local_index_bound(&self) -> usize {
        self.shown_local().map_or(0, Self::index_bound)
    }

    /// The length of a list with a place for each entity, and what wraps an index around to that place.
    #[inline]
    pub(crate) fn dense_places(&self) -> (usize, u32) {
        (self.index_bound() + self.local_index_bound(), self.local_index_bound() as u32)
    }

    /// As `reserve_many`, from either list.
    pub(crate) fn reserve_in(&mut self, is_local: bool, count: usize, ids: &mut Vec<Entity>) {
        if !is_local {
            return self.reserve_many(count, ids);
        }
        let first = ids.len();
        self.local_pool().reserve_many(count, ids);
        ids[first..].iter_mut().for_each(|id| *id = id.mirrored());
    }

    #[cold]
    pub(super) fn locate_local(&self, entity: Entity) -> Option<Location> {
        self.shown_local()?.locate(entity.mirrored())
    }

    #[cold]
    pub(super) fn is_reserved_local(&self, entity: Entity) -> bool {
        self.local.as_ref().is_some_and(|local| local.is_reserved(entity.mirrored()))
    }

    #[cold]
    pub(super) fn place_local(&mut self, entity: Entity, location: Location) {
        self.with_local(&[entity], |slots, ids| slots.place_one(ids[0], location));
    }

    #[cold]
    pub(super) fn free_local(&mut self, entity: Entity) {
        self.with_local(&[entity], |slots, ids| slots.free_one(ids[0]));
    }

    #[cold]
    pub(super) fn with_local<R>(
        &mut self,
        entities: &[Entity],
        change: impl FnOnce(&mut Self, &[Entity]) -> R,
    ) -> R {
        assert!(entities.iter().all(|it| it.is_local()), "these ids were never given out");
        let ids = SmallVec::<[_; 16]>::from_iter(entities.iter().map(|it| it.mirrored()));
        change(self.local_pool(), &ids)
    }
}
