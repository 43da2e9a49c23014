//! Hands out ids for commands, while jobs may be reading the slots.
//!
//! The slots cannot change then, so this reads ahead in their free list and keeps count. The core
//! *settles* the count before the next structural change. When that happens makes no difference to
//! the ids that come out.

use std::sync::Arc;

use parking_lot::Mutex;

use super::cell::SharedStorage;
use crate::entity::{Entities, Entity};
use crate::storage::Storage;

#[derive(Default)]
pub(crate) struct NextIds(Mutex<State>, Arc<()>);

#[derive(Default)]
struct State {
    /// Present from `open` to `close`.
    storage: Option<SharedStorage>,
    /// For the simulation's ids, and for local ones, which it keeps mirrored.
    pools: [Pool; 2],
}

#[derive(Default)]
struct Pool {
    /// The ids that the slots will give next, as far as they are spoken for.
    taken: Vec<Entity>,
    /// Taken and never shown to the program. The last comes out next.
    unused: Vec<Entity>,
    /// Shown to the program, and never to get a row.
    abandoned: Vec<Entity>,
}

impl Pool {
    fn lists(&mut self) -> [&mut Vec<Entity>; 3] {
        [&mut self.taken, &mut self.unused, &mut self.abandoned]
    }
}

impl State {
    /// The pool of an id, and the id as that knows it.
    #[inline]
    fn pool_of(&mut self, id: Entity) -> (&mut Pool, Entity) {
        (
            &mut self.pools[usize::from(id.is_local())],
            if id.is_local() { id.mirrored() } else { id },
        )
    }
}

impl NextIds {
    pub(super) fn open(&self, storage: SharedStorage) {
        self.0.lock().storage = Some(storage);
    }

    pub(super) fn close(&self) {
        self.0.lock().storage = None;
    }

    /// Appends `count` ids.
    ///
    /// # Panics
    ///
    /// If the world is full, or its structure has changed since the recording began.
    pub(crate) fn take(&self, is_local: bool, count: usize, ids: &mut Vec<Entity>) {
        let State { storage, pools } = &mut *self.0.lock();
        let storage = storage.as_ref().expect("a system's commands are recorded during its run");
        let (Pool { taken, unused, .. }, none) =
            (&mut pools[usize::from(is_local)], Entities::default());
        let (slots, first) = (storage.slots().pool(is_local).unwrap_or(&none), ids.len());
        ids.extend((0..count).map(|_| {
            unused.pop().unwrap_or_else(|| *taken.push_mut(slots.upcoming_nth(taken.len())))
        }));
        if is_local {
            ids[first..].iter_mut().for_each(|id| *id = id.mirrored());
        }
    }

    /// Whether a command has the id, and the slots have not been told.
    pub(super) fn has_taken(&self, slots: &Entities, entity: Entity) -> bool {
        let (mut state, none) = (self.0.lock(), Entities::default());
        let (pool, id) = state.pool_of(entity);
        let place = slots.pool(entity.is_local()).unwrap_or(&none).upcoming_place(id);
        place.is_some_and(|place| pool.taken.get(place) == Some(&id))
    }

    /// For a system to keep while it has ids in commands that it has not yet posted.
    pub(crate) fn hold(&self) -> Arc<()> {
        Arc::clone(&self.1)
    }

    pub(super) fn is_held(&self) -> bool {
        Arc::strong_count(&self.1) > 1
    }

    /// Takes back ids that the program has not seen, such that the first comes out next.
    pub(crate) fn give_back(&self, ids: impl DoubleEndedIterator<Item = Entity>) {
        let mut state = self.0.lock();
        for id in ids.rev() {
            let (Pool { taken, unused, .. }, id) = state.pool_of(id);
            if !unused.is_empty() || taken.pop_if(|last| *last == id).is_none() {
                unused.push(id);
            }
        }
    }

    /// Takes back ids whose commands were dropped. They stay dead for good.
    #[cold]
    pub(crate) fn abandon(&self, ids: &[Entity]) {
        let mut state = self.0.lock();
        for &id in ids {
            let (pool, id) = state.pool_of(id);
            pool.abandoned.push(id);
        }
    }

    /// Tells the slots what was taken and given back.
    pub(super) fn settle(&self, storage: &mut Storage) {
        for (pool, is_local) in self.0.lock().pools.iter_mut().zip([false, true]) {
            if !is_local || pool.lists().iter().any(|ids| !ids.is_empty()) {
                storage.settle_ids(is_local, &mut pool.taken, &pool.unused, &pool.abandoned);
                pool.lists().into_iter().for_each(Vec::clear);
            }
        }
    }

    /// A copy of `slots` as those of the simulation will be once they are told, unless there is nothing to tell.
    pub(crate) fn settled(&self, slots: &Entities) -> Option<Entities> {
        let Pool { taken, unused, abandoned } = &self.0.lock().pools[0];
        [taken, unused, abandoned].iter().any(|ids| !ids.is_empty()).then(|| {
            let mut slots = slots.clone();
            slots.settle(&mut taken.clone(), unused, abandoned);
            slots
        })
    }

    /// It must be settled.
    pub(crate) fn shrink_to_fit(&self) {
        self.0.lock().pools.iter_mut().flat_map(Pool::lists).for_each(Vec::shrink_to_fit);
    }
}
