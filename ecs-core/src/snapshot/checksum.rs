//! Reads all of a world that two runs must agree on.
//!
//! Versions are no part of that: taking a snapshot raises them, and peers take different ones.

use std::any::TypeId;
use std::hash::Hasher;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::digest::{Digest, Entry};
use super::unreadable::{Holder, refusal};
use crate::component::{ComponentType, StateHash, StateHasher, Unread};
use crate::error::{Error, Faults};
use crate::storage::{Storage, Table};
use crate::util::name::Label;
use crate::util::sort;
use crate::world::{Time, Version, World, WorldId};

/// The bytes that are gathered before they are hashed.
const BATCH: usize = 16 * 1024;
/// The values that are read between two looks at that.
const VALUES: usize = 32;

/// A world in which no job is running.
#[derive(Clone, Copy)]
struct Reading<'w>(&'w Storage, &'w World);

impl<'w> Reading<'w> {
    #[track_caller]
    fn new(world: &'w World) -> Self {
        world.core.wait_all();
        Self(world.core.storage(), world)
    }

    /// The tables that have rows, in the order that queries visit them.
    fn tables(self) -> impl Iterator<Item = (u32, &'w Table)> {
        let ids = (0..self.0.archetypes().len()).flat_map(|index| self.0.tables().occupied(index));
        ids.map(|&id| (id, self.0.table(id)))
    }

    /// What stands for each type that an entity has: its name, or its path where two share a name.
    fn names(self) -> FxHashMap<TypeId, Arc<str>> {
        let types: FxHashSet<_> =
            self.tables().flat_map(|(_, table)| &table.columns).map(|column| column.ty).collect();
        let mut named: Vec<_> = types.into_iter().map(|ty| (ty.to_string(), ty)).collect();
        sort::by(&mut named, |a, b| a.0.cmp(&b.0));
        let names = named.chunk_by(|a, b| a.0 == b.0).flat_map(|namesakes| {
            namesakes.iter().map(|(name, ty)| {
                (ty.id(), if namesakes.len() == 1 { name } else { (ty.label.path)() }.into())
            })
        });
        names.collect()
    }

    /// Whether the values of a type count. That an entity has it always does.
    fn counts(self, ty: &ComponentType) -> bool {
        ty.is_hashed && !self.1.left_out.of_checksums.contains(&ty.id())
    }

    /// The name and hash of each state that counts and is not empty, sorted, with what it could not read.
    fn states(self) -> Vec<(Arc<str>, u64, Option<(Label, Unread)>)> {
        let left_out = &self.1.left_out.of_checksums;
        let types = self
            .1
            .state_types()
            .into_iter()
            .filter(|ty| !ty.no_snapshot && !left_out.contains(&ty.label.id));
        let mut states = Vec::from_iter(types.filter_map(|ty| {
            let mut hasher = StateHasher::default();
            self.1.state_of(ty).1.checksum_any(&mut hasher);
            let unread = hasher.unread.map(|unread| (ty.label, unread));
            (!hasher.bytes.is_empty())
                .then(|| (ty.label.to_string().into(), hasher.finish(), unread))
        }));
        sort::by(&mut states, |(a, x, _): &(Arc<str>, u64, _), (b, y, _)| (a, x).cmp(&(b, y)));
        states
    }

    fn order(self) -> u64 {
        let (mut hasher, mut bytes) = (Xxh3Default::new(), Vec::new());
        for (_, table) in self.tables() {
            hasher.update(&(table.len() as u64).to_le_bytes());
            for entities in table.entities().chunks(BATCH / 8) {
                bytes.clear();
                bytes.extend(entities.iter().flat_map(|entity| entity.to_bits().to_le_bytes()));
                hasher.update(&bytes);
            }
        }
        hasher.digest()
    }

    fn next_ids(self) -> u64 {
        let settled = self.1.core.next_ids.settled(self.0.slots());
        let slots = settled.as_ref().unwrap_or(self.0.slots());
        let ids = slots.reusable().map(|id| id.to_bits()).chain([slots.index_bound() as u64]);
        xxh3_64(&ids.flat_map(u64::to_le_bytes).collect::<Vec<_>>())
    }

    /// What belongs to no entity, in the order that a digest lists it.
    fn parts(self, Time { elapsed, tick, delta, overstep }: Time) -> [u64; 3] {
        let clock = [elapsed.to_bits(), tick, delta.to_bits().into(), overstep.to_bits().into()];
        [self.order(), self.next_ids(), xxh3_64(clock.map(u64::to_le_bytes).as_flattened())]
    }
}

/// Nothing is written: each process has other ones, as it has other addresses.
impl StateHash for WorldId {
    fn state_hash(&self, _: &mut StateHasher) {}
}

impl StateHash for Version {
    fn state_hash(&self, hasher: &mut StateHasher) {
        self.get().state_hash(hasher);
    }
}

impl StateHash for Time {
    fn state_hash(&self, hasher: &mut StateHasher) {
        let Self { elapsed, tick, delta, overstep } = self;
        (elapsed, tick, delta, overstep).state_hash(hasher);
    }
}

impl World {
    /// One number for the entities, their order, components and enabled bits, the ids that come
    /// next, the resources and the clock. It is the same in another process, and waits for all jobs.
    ///
    /// Components are read field by field, never as raw memory. A struct or enum of your own in one
    /// needs [`StateHash`](trait@StateHash), and only a mark leaves something out.
    ///
    /// # Panics
    ///
    /// Where [`try_checksum`](Self::try_checksum) returns an error or panics.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// #[derive(Component)]
    /// struct Speed(f32);
    ///
    /// let [mut ours, mut theirs] = [World::new(), World::new()];
    /// ours.spawn(Speed(1.0));
    /// let car = theirs.spawn(Speed(1.0));
    /// assert_eq!(ours.checksum(), theirs.checksum());
    /// theirs.set(car, Speed(1.5))?;
    /// assert_ne!(ours.checksum(), theirs.checksum());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    #[must_use]
    pub fn checksum(&self) -> u64 {
        match self.try_checksum() {
            Ok(checksum) => checksum,
            Err(error) => panic!("{error}"),
        }
    }

    /// As [`checksum`](Self::checksum).
    ///
    /// # Errors
    ///
    /// If components or resources cannot be read in full, or hold a lock which is in use.
    /// It names each, and what to add.
    ///
    /// # Panics
    ///
    /// If a managed component is `StateHash`, and another thread made the value.
    #[track_caller]
    pub fn try_checksum(&self) -> Result<u64, Error> {
        let (reading, mut total, mut hasher) =
            (Reading::new(self), Xxh3Default::new(), StateHasher::default());
        let (names, mut refused, mut faults) =
            (reading.names(), FxHashSet::default(), Faults::default());
        reading.parts(self.time()).state_hash(&mut hasher);
        let mut columns = Vec::new();
        for (id, table) in reading.tables() {
            hasher.write_usize(table.columns.len());
            // A table has them by path, which differs where two programs share a source file.
            columns.extend(table.columns.iter().zip(0..).map(|it| (&names[&it.0.ty.id()], it)));
            sort::by_key(&mut columns, |&(name, _)| name);
            for (name, (column, index)) in columns.drain(..) {
                hasher.write(name.as_bytes());
                hasher.write_u8(b';');
                if column.ty.options.enableable {
                    hasher.bytes.extend((0..table.len()).map(|row| u8::from(column.bits.get(row))));
                }
                let values = self.erased_values(id, index);
                let count = if reading.counts(column.ty) { values.len() } else { 0 };
                for first in (0..count).step_by(VALUES) {
                    values.hash(first..count.min(first + VALUES), &mut hasher);
                    if hasher.bytes.len() >= BATCH {
                        total.update(&hasher.bytes);
                        hasher.bytes.clear();
                    }
                }
                if let Some(unread) = hasher.unread.take()
                    && refused.insert(column.ty)
                {
                    faults.push(refusal(Holder::component(column.ty), unread));
                }
            }
        }
        for (name, hash, unread) in reading.states() {
            (&*name, hash).state_hash(&mut hasher);
            unread
                .into_iter()
                .for_each(|(label, unread)| faults.push(refusal(Holder::resource(label), unread)));
        }
        total.update(&hasher.bytes);
        faults.take().map(|()| total.digest())
    }

    /// Leaves the values of `T` out of this world's checksums and digests. It is for another crate's
    /// component or resource; one of your own says the same with `#[state_hash(skip)]`.
    pub fn leave_out_of_checksums<T: 'static>(&mut self) -> &mut Self {
        self.left_out.of_checksums.insert(TypeId::of::<T>());
        self
    }

    /// What [`checksum`](Self::checksum) covers, with a hash for each component of each entity, to
    /// find where two runs differ. What a checksum would refuse is in [`Digest::unread`].
    #[track_caller]
    #[must_use]
    pub fn digest(&self) -> Digest {
        let (reading, mut hasher) = (Reading::new(self), StateHasher::default());
        let (mut digest, names) = (Digest::new(reading.parts(self.time())), reading.names());
        for (id, table) in reading.tables() {
            digest.entries.extend(table.entities().iter().map(|&entity| Entry::of_entity(entity)));
            for (index, column) in table.columns.iter().enumerate() {
                let values = self.erased_values(id, index);
                let (name, counts) = (&names[&column.ty.id()], reading.counts(column.ty));
                for (row, &entity) in table.entities().iter().enumerate() {
                    let index = values.index_of(row);
                    hasher.bytes.clear();
                    if counts {
                        values.hash(index..index + 1, &mut hasher);
                    }
                    digest.entries.push(Entry {
                        entity,
                        component: Some(name.clone()),
                        hash: hasher.finish(),
                        enabled: !column.ty.options.enableable || column.bits.get(row),
                    });
                }
                digest.unread.extend(hasher.unread.take().map(|_| name.clone()));
            }
        }
        for (name, hash, unread) in reading.states() {
            digest.unread.extend(unread.map(|_| Arc::clone(&name)));
            digest.resources.push((name, hash));
        }
        digest.sorted()
    }
}
