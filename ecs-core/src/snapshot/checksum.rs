//! One number for all of a world that two runs must agree on, and the same in detail.

use std::any::TypeId;
use std::hash::Hasher;
use std::sync::Arc;

use super::digest::{Digest, Entry};
use super::reading::Reading;
use super::sums::Sums;
use super::unreadable::{Holder, refusal};
use crate::component::{StateHash, StateHasher};
use crate::error::{Error, Faults};
use crate::util::sort;
use crate::world::World;

impl World {
    /// One number for the entities, their order, components and enabled bits, the ids that come
    /// next, the resources and the clock. It is the same in another process, and waits for all jobs.
    /// What is local does not count, and once a [simulation](crate::Schedule::simulate) is declared, only that does.
    ///
    /// It reads again only the chunks and resources that have been written since the last call, on all threads.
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
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// use ecs_core::ErrorKind;
    ///
    /// #[derive(Component)]
    /// struct Script(#[entities(skip)] Box<dyn Fn() + Send + Sync>);
    ///
    /// world.spawn(Script(Box::new(|| ())));
    /// assert_eq!(world.try_checksum().unwrap_err().kind(), ErrorKind::NotHashable);
    /// assert!(world.leave_out_of_checksums::<Script>().try_checksum().is_ok());
    /// ```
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
        let (reading, mut hasher, mut faults) =
            (Reading::new(self), StateHasher::default(), Faults::default());
        // After a panic the next checksum starts anew.
        let mut sums: Sums = std::mem::take(self.caches.borrow_mut().sole());
        sums.begin(self);
        let mut unread = sums.read_tables(self, Reading::is_read, |ty| reading.counts(ty));
        let states = sums.read_states(self, reading.resources(), &mut hasher);
        sums.end(self);

        sort::by_key(&mut unread, |(ty, _)| (ty.label.path)());
        unread.dedup_by_key(|(ty, _)| *ty);
        unread
            .into_iter()
            .for_each(|(ty, unread)| faults.push(refusal(Holder::component(ty), unread)));

        // A table has its columns by path, which differs where two programs share a source file. So these are added up.
        let (names, mut total) = (reading.names(), StateHasher::default());
        for (id, table) in reading.tables() {
            let names = table.columns.iter().map(|column| &*names[&column.ty.id()]).chain([""]);
            total.write_unordered(names.enumerate(), |(index, name), hasher| {
                name.state_hash(hasher);
                sums.of_column(id, index, hasher);
            });
        }
        total.write_unordered(states, |(ty, hash, unread), hasher| {
            (ty.label.to_string(), hash).state_hash(hasher);
            unread
                .into_iter()
                .for_each(|unread| faults.push(refusal(Holder::resource(ty.label), unread)));
        });
        reading.next_ids(&mut total);
        reading.clocks(&mut total);
        *self.caches.borrow_mut().sole() = sums;
        faults.take().map(|()| total.finish())
    }

    /// Leaves the values of `T` out of this world's checksums and digests. It is for another crate's
    /// component or resource; one of your own says the same with `#[state_hash(skip)]`.
    ///
    /// See [`try_checksum`](Self::try_checksum) for an example.
    pub fn leave_out_of_checksums<T: 'static>(&mut self) -> &mut Self {
        self.left_out.of_checksums.insert(TypeId::of::<T>());
        self
    }

    /// What [`checksum`](Self::checksum) covers, with a hash for each component of each entity, to
    /// find where two runs differ. What a checksum would refuse is in [`Digest::unread`].
    ///
    /// See [`Digest`](crate::Digest) for an example.
    #[track_caller]
    #[must_use]
    pub fn digest(&self) -> Digest {
        let (reading, mut hasher) = (Reading::new(self), StateHasher::default());
        let parts = [Reading::order, Reading::next_ids, Reading::clocks].map(|read| {
            hasher.clear();
            read(reading, &mut hasher);
            hasher.finish()
        });
        let (mut digest, names) = (Digest::new(parts), reading.names());
        for (id, table) in reading.tables() {
            digest.entries.extend(table.entities().iter().map(|&entity| Entry::of_entity(entity)));
            for (index, column) in table.columns.iter().enumerate() {
                let values = self.erased_values(id, index);
                let (name, counts) = (&names[&column.ty.id()], reading.counts(column.ty));
                for (row, &entity) in table.entities().iter().enumerate() {
                    hasher.clear();
                    if counts {
                        values.hash(values.index_of(row), &mut hasher);
                    }
                    digest.entries.push(Entry {
                        entity,
                        component: Some(name.clone()),
                        hash: hasher.finish(),
                        enabled: !column.ty.options.enableable || column.bits.get(row),
                    });
                }
                digest.unread.extend(hasher.take_notes().0.map(|_| name.clone()));
            }
        }
        for (ty, hash, unread) in
            Sums::default().read_states(self, reading.resources(), &mut hasher)
        {
            let name = Arc::from(ty.label.to_string());
            digest.unread.extend(unread.map(|_| Arc::clone(&name)));
            digest.resources.push((name, hash));
        }
        digest.sorted()
    }
}
