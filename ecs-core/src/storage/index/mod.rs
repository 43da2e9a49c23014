//! Value indexes: from a key to the entities that have it.
//!
//! An index is a cache. It keeps each entity's last key, and when it is read it compares those in the chunks that
//! have been written since. It is not told of entities that go, so a reader checks each that it is given. A unique key is
//! written only by the world, which tells the index at once.

mod sorted_list;
mod stores;

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::sync::Arc;

use parking_lot::{Mutex, ReentrantMutex};
use rustc_hash::FxHashMap;

pub use sorted_list::Items;
pub use stores::{ByOrd, ByTotalCmp, Entries, Find, Hashed, InOrder, Ordered, Store};

use super::{Readable, Storage, Table, low_bits};
use crate::component::{AnyComponent, KeyKind};
use crate::entity::Entity;

/// A component with a key, which `#[index]` marks.
///
/// See [`Index`](crate::Index) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no index",
    note = "mark its key with `#[index]`, `#[index(ordered)]` or `#[index(unique)]`: one field, or the whole type"
)]
pub trait Indexed: AnyComponent + Send + Sync {
    /// The field that is marked, or the type itself.
    type Key: Clone + Send + Sync + 'static;
    #[doc(hidden)]
    type Store: Store<Self::Key>;
    #[doc(hidden)]
    type Arity;

    #[doc(hidden)]
    fn key(&self) -> &Self::Key;
}

/// The entities by key, and the key of each.
pub struct Keys<T: Indexed> {
    pub(crate) store: T::Store,
    /// For the entities of the simulation, and for local ones.
    by_index: [Vec<Option<(Entity, T::Key)>>; 2],
    pub(crate) len: usize,
    /// Rises with each change.
    pub(crate) revision: u64,
}

impl<T: Indexed> Clone for Keys<T> {
    fn clone(&self) -> Self {
        Self { store: self.store.clone(), by_index: self.by_index.clone(), ..*self }
    }
}

impl<T: Indexed> Keys<T> {
    fn new(revision: u64) -> Arc<Self> {
        Arc::new(Self {
            store: T::Store::default(),
            by_index: Default::default(),
            len: 0,
            revision,
        })
    }

    /// Readers share the keys only while none can differ, so they are all but never copied.
    #[inline]
    fn set(this: &mut Arc<Self>, entity: Entity, key: Option<&T::Key>) {
        let (list, index) = (&this.by_index[entity.key() % 2], entity.key() / 2);
        let is_current = match (list.get(index).and_then(Option::as_ref), key) {
            (Some((holder, old)), Some(new)) => *holder == entity && T::Store::are_equal(old, new),
            (old, new) => new.is_none() && old.is_none_or(|(holder, _)| *holder != entity),
        };
        if !is_current {
            Arc::make_mut(this).replace(entity, key);
        }
    }

    fn replace(&mut self, entity: Entity, key: Option<&T::Key>) {
        let (list, index) = (&mut self.by_index[entity.key() % 2], entity.key() / 2);
        list.resize_with(list.len().max(index + 1), || None);
        if let Some((holder, old)) = list[index].take() {
            self.store.remove(&old, holder);
            self.len -= 1;
        }
        if let Some(key) = key {
            self.store.insert(key, entity);
            (list[index], self.len) = (Some((entity, key.clone())), self.len + 1);
        }
        self.revision += 1;
    }
}

struct State<T: Indexed> {
    keys: Arc<Keys<T>>,
    /// Chunks with this version or a later one may have other keys. Zero if the index has to be built anew.
    seen: u64,
    /// The same for local entities, which it cannot see while they are hidden.
    seen_local: u64,
    /// Entities that may have other keys, whatever the versions say.
    suspects: Vec<Entity>,
}

/// An index, as far as a restore needs to know it.
pub(super) trait AnyIndex: Any + Send + Sync {
    /// The versions above `common` will be given out again.
    fn rewind(&self, common: u64);
    fn suspect(&self, entities: &[Entity]);
}

/// A key's code that comes back to its own index panics, where a plain lock would hang.
pub(crate) struct IndexOf<T: Indexed>(ReentrantMutex<RefCell<State<T>>>);

pub(super) type Indexes = Mutex<FxHashMap<TypeId, Arc<dyn AnyIndex>>>;

impl<T: Indexed> AnyIndex for IndexOf<T> {
    fn rewind(&self, common: u64) {
        let state = self.0.lock();
        let State { seen, seen_local, .. } = &mut *state.borrow_mut();
        (*seen, *seen_local) = ((*seen).min(common + 1), 0);
    }

    fn suspect(&self, entities: &[Entity]) {
        let state = self.0.lock();
        let State { keys, seen, suspects, .. } = &mut *state.borrow_mut();
        if suspects.len() > 2 * keys.len + 1024 {
            (*seen, *suspects) = (0, Vec::new());
        } else if *seen > 0 {
            suspects.extend(entities);
        }
    }
}

impl Storage {
    pub(crate) fn index<T: Indexed>(&self) -> Arc<IndexOf<T>> {
        let new = || {
            IndexOf::<T>(ReentrantMutex::new(RefCell::new(State {
                keys: Keys::new(0),
                seen: 0,
                seen_local: 0,
                suspects: Vec::new(),
            })))
        };
        let index = Arc::clone(
            self.indexes.lock().entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(new())),
        );
        (index as Arc<dyn Any + Send + Sync>).downcast().expect("an index is filed under its type")
    }
}

impl<T: Indexed> IndexOf<T> {
    const IS_UNIQUE: bool = matches!(T::SPEC.options.relations.key, KeyKind::Unique);

    /// Catches up with all writes so far, and with what has become of `changed`. `now` is what later writes are
    /// stamped with at least.
    pub(crate) fn keys(&self, values: Readable<'_>, now: u64, changed: &[Entity]) -> Arc<Keys<T>> {
        let (state, storage) = (self.0.lock(), values.storage);
        let State { keys, seen: kept, seen_local, suspects } = &mut *state.borrow_mut();
        // A panic in the user's `Hash`, `Ord` or `Clone` leaves this at zero.
        let seen = std::mem::take(kept);
        if seen == 0 {
            (*keys, *seen_local) = (Keys::new(keys.revision + 1), 0);
        }
        let update = |keys: &mut Arc<Keys<T>>, entity: Entity| {
            if entity.is_local() && storage.hides_local() {
                return;
            }
            let value =
                storage.row_of(entity).and_then(|(table, row)| Some(values.rows::<T>(table)?(row)));
            Keys::set(keys, entity, value.as_deref().map(T::key));
        };
        suspects.drain(..).chain(changed.iter().copied()).for_each(|entity| update(keys, entity));
        if seen == 0 || !Self::IS_UNIQUE || *seen_local == 0 && !storage.hides_local() {
            let mut living = 0;
            for table in storage.tables_with(TypeId::of::<T>()) {
                living += table.len();
                let (value, entities) =
                    (values.rows::<T>(table).expect("it has the type"), table.entities());
                each_written::<T>(
                    table,
                    if table.flags.local { *seen_local } else { seen },
                    |row| Keys::set(keys, entities[row], Some(value(row).key())),
                );
            }
            if keys.len
                > 2 * living + 64 + if storage.hides_local() { keys.by_index[1].len() } else { 0 }
            {
                suspects.extend(keys.by_index.iter().flatten().flatten().map(|(entity, _)| entity));
                suspects.drain(..).for_each(|entity| update(keys, entity));
            }
        }
        *kept = now;
        if !storage.hides_local() {
            *seen_local = now;
        }
        Arc::clone(keys)
    }
}

/// Visits the rows whose `T` may have been written at version `seen` or later.
#[inline]
fn each_written<T: Indexed>(table: &Table, seen: u64, mut visit: impl FnMut(usize)) {
    let versions = &table.column(TypeId::of::<T>()).expect("it has the type").versions;
    let Some(since) = seen.checked_sub(1) else { return (0..table.len()).for_each(visit) };
    for first in (0..if versions.any_changed(since) { table.chunk_count() } else { 0 }).step_by(64)
    {
        let mut chunks = versions.changed(first..table.chunk_count().min(first + 64), since);
        while chunks != 0 {
            let chunk = first + chunks.trailing_zeros() as usize;
            chunks &= chunks - 1;
            let rows = table.rows_of(chunk);
            let mut marked = versions.marked(chunk, table.shift, since).unwrap_or(u128::MAX)
                & low_bits(rows.len());
            while marked != 0 {
                visit(rows.start + marked.trailing_zeros() as usize);
                marked &= marked - 1;
            }
        }
    }
}
