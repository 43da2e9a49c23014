//! Gives new entities their rows.

use std::any::TypeId;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::archetype::{Change, EMPTY};
use super::requirements::Made;
use super::unpack::Unpacked;
use super::{LastSpawn, Spread, Storage};
use crate::component::{AwaitsCleanup, Bundle, LocalEntity};
use crate::entity::{Entity, Location};
use crate::error::Error;
use crate::util::block::populate;
use crate::util::panics::Panics;

/// The most rows that a batch reserves on the word of its iterator's size hint.
const TRUSTED_HINT: usize = 1 << 20;

/// Where the ids of a batch come from.
pub(crate) enum Ids<'a> {
    /// New ids, which are appended here.
    New(&'a mut Vec<Entity>),
    /// Reserved ids, at least one per bundle.
    Reserved(&'a [Entity]),
}

impl Storage {
    #[inline(always)]
    fn spawn_edge<B: Bundle>(&mut self) -> Result<u32, Error> {
        self.archetypes.follow(EMPTY, Change::Insert(TypeId::of::<B>()), &B::TYPES)
    }

    /// The edge that a spawn of `B` takes, if it takes more than the bundle's own values.
    #[inline(always)]
    pub(crate) fn special_spawn<B: Bundle>(&mut self) -> Option<&super::Edge> {
        let edge = const { B::TYPES.may_be_ruled() }.then(|| self.spawn_edge::<B>().ok())??;
        Some(self.archetypes.edge(edge)).filter(|edge| edge.is_ruled || !edge.required.is_empty())
    }

    /// Makes the archetype of `B`, and room for `count` more entities of it.
    pub(crate) fn reserve<B: Bundle>(&mut self, count: usize) -> Result<(), Error> {
        let edge = self.spawn_edge::<B>()?;
        self.slots.make_room(count);
        if !self.archetypes()[self.archetypes.edge(edge).to as usize].flags.shared {
            let table =
                self.tables.find(&self.archetypes, self.archetypes.edge(edge).to, &[], None);
            self.tables.reserve(table, count);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn spawn<B: Bundle>(&mut self, bundle: B, version: u64) -> Result<Entity, Error> {
        let LastSpawn { bundle: last, epoch, edge, table: id } = self.last_spawn;
        if last == TypeId::of::<B>()
            && epoch == self.tables.epoch()
            && let table = &self.tables.list[id as usize]
            && table.len() < table.capacity()
        {
            let (parts, panics) = (&self.archetypes.edge(edge).parts, &mut self.tables.panics);
            // SAFETY: The edge inserts `B` into nothing, and leads to this table, which has room
            // and no chunks to open. The row is then filled.
            unsafe {
                Unpacked::whole(bundle).write(
                    &table.columns,
                    parts,
                    table.len(),
                    table.shift,
                    panics,
                );
                return Ok(self.commit_new(id, version));
            }
        }
        self.spawn_anew(bundle, version)
    }

    #[inline(never)]
    fn spawn_anew<B: Bundle>(&mut self, bundle: B, version: u64) -> Result<Entity, Error> {
        let edge = self.spawn_edge::<B>()?;
        let table = self.write_next(edge, bundle);
        // SAFETY: `write_next` filled one row.
        let entity = unsafe { self.commit_new(table, version) };
        let flags = self.table(table).flags;
        if !(flags.shared || flags.chunk_values) && self.archetypes.edge(edge).required.is_empty() {
            self.last_spawn =
                LastSpawn { bundle: TypeId::of::<B>(), epoch: self.tables.epoch(), edge, table };
        }
        Ok(entity)
    }

    /// # Safety
    ///
    /// As for `commit`, with one row.
    #[inline]
    unsafe fn commit_new(&mut self, id: u32, version: u64) -> Entity {
        let table = &mut self.tables.list[id as usize];
        let row = table.len();
        let entity = self.slots.place_new(Location { table: id, row: row as u32 });
        // SAFETY: The caller has filled the row, and its slot has just been placed.
        unsafe { table.start_row(entity, version) };
        self.archetypes.note_spawn(table.archetype, version);
        if row == 0 {
            self.tables.filled(id);
        }
        self.note_spawned(id, row..row + 1);
        entity
    }

    /// Writes a bundle just past the last row of its table, which it returns.
    #[inline(always)]
    fn write_next<B: Bundle>(&mut self, edge: u32, bundle: B) -> u32 {
        let (bundle, mut shared) =
            Unpacked::split(bundle, &self.tables.shared, &mut self.tables.panics);
        let requires =
            const { B::TYPES.may_be_ruled() } && !self.archetypes.edge(edge).required.is_empty();
        let made = requires.then(|| self.make_required(edge, 1, shared.get_or_insert_default()));
        let (to, parts, tables) =
            (self.archetypes.edge(edge).to, &self.archetypes.edge(edge).parts, &mut self.tables);
        let id = tables.find(&self.archetypes, to, shared.as_deref().unwrap_or_default(), None);
        tables.make_room(id, 1, &self.archetypes);
        let (table, row) = (&tables.list[id as usize], tables.list[id as usize].len());
        // SAFETY: The edge inserts `B` into nothing, and the table has room for the row.
        unsafe {
            bundle.write(&table.columns, parts, row, table.shift, &mut tables.panics);
            if let Some(mut made) = made {
                self.write_required(&mut made, edge, id, row..row + 1);
                self.made = made.emptied();
            }
        }
        id
    }

    /// Makes rows that were written past the end of a table belong to the reserved `entities`.
    ///
    /// # Safety
    ///
    /// Every column holds values in those rows, and their chunks are open.
    #[inline(always)]
    pub(super) unsafe fn commit(&mut self, id: u32, entities: &[Entity], version: u64) {
        let first = Location { table: id, row: self.table(id).len() as u32 };
        assert!(self.slots.place_reserved(entities, first), "{REPLACED}");
        // SAFETY: The caller has filled the rows, and their slots have just been placed.
        unsafe { self.commit_placed(id, entities, version) };
    }

    /// # Safety
    ///
    /// As for `commit`, and the slots of `entities` already name the rows.
    unsafe fn commit_placed(&mut self, id: u32, entities: &[Entity], version: u64) {
        let table = &mut self.tables.list[id as usize];
        let first = table.at(table.len());
        for column in &table.columns {
            column.start_rows(first, entities.len(), version);
        }
        // SAFETY: The caller has filled the rows, whose records have just been started.
        unsafe { table.append(entities, version) };
        self.archetypes.note_spawn(table.archetype, version);
        if first.row == 0 {
            self.tables.filled(id);
        }
        self.note_spawned(id, first.row..first.row + entities.len());
    }

    /// Spawns every bundle. If the iterator panics, those before it are spawned.
    pub(super) fn spawn_batch<B: Bundle>(
        &mut self,
        bundles: impl Iterator<Item = B>,
        ids: Ids<'_>,
        version: u64,
    ) -> Result<(), Error> {
        let mut bundles = bundles.fuse();
        let edge = self.spawn_edge::<B>()?;
        let archetype = self.archetypes.edge(edge).to;
        let flags = self.archetypes()[archetype as usize].flags;
        let requires =
            const { B::TYPES.may_be_ruled() } && !self.archetypes.edge(edge).required.is_empty();
        let mut batch = Batch { storage: self, ids, version, table: 0, written: 0, required: None };
        while let Some(first) = bundles.next() {
            if flags.shared || flags.chunk_values {
                batch.table = batch.storage.write_next(edge, first);
                batch.written = 1;
            } else {
                let Storage { archetypes, tables, made, .. } = &mut *batch.storage;
                batch.required = requires.then(|| (edge, std::mem::take(made)));
                let mut make = || {
                    batch.required.iter_mut().for_each(|(_, made)| made.make(archetypes.edge(edge)))
                };
                make();
                batch.table = tables.find(archetypes, archetype, &[], None);
                let room = bundles.size_hint().0.min(TRUSTED_HINT) + 1;
                tables.make_room(batch.table, room, archetypes);
                let (table, parts) =
                    (&tables.list[batch.table as usize], &*archetypes.edge(edge).parts);
                let (rows, panics) = (table.len() + 1..table.capacity(), &mut tables.panics);
                // SAFETY: The edge inserts `B` into nothing, and the rows are within the capacity.
                unsafe {
                    Unpacked::whole(first).write(
                        &table.columns,
                        parts,
                        table.len(),
                        table.shift,
                        panics,
                    );
                    batch.written = 1;
                    Unpacked::write_many(
                        &mut bundles.by_ref().inspect(|_| {
                            if const { B::TYPES.may_be_ruled() } {
                                make()
                            }
                        }),
                        table,
                        parts,
                        rows,
                        &mut batch.written,
                        panics,
                    );
                }
            }
            batch.commit();
        }
        // Dropping it is for a panic, and would discard the one that is held back.
        std::mem::forget(batch);
        Ok(())
    }
}

impl Storage {
    /// As `SpawnSpread`. If `open` panics, nothing is spawned and the values that it gave leak.
    pub(super) fn spawn_spread<S: Send, B: Bundle>(
        &mut self,
        (sources, open): (&mut [S], impl Fn(&mut S) -> B + Sync),
        ids: &[Entity],
        spread: Option<Spread<'_>>,
        version: u64,
    ) -> Result<(), Error> {
        const SHARES: usize = 8;
        assert!(const { B::TYPES.is_inert() } && sources.len() == ids.len() && !ids.is_empty());
        let edge = self.spawn_edge::<B>()?;
        let edge = self.archetypes.edge(edge);
        assert!(edge.required.is_empty());
        let id = self.tables.find(&self.archetypes, edge.to, &[], None);
        self.tables.make_room(id, ids.len(), &self.archetypes);

        let (table, size) = (self.table(id), ids.len().div_ceil(SHARES));
        let shares = SmallVec::<[_; SHARES]>::from_iter(sources.chunks_mut(size).map(Mutex::new));
        let write = |share: usize| {
            let (mut sources, first) = (shares[share].lock(), table.len() + share * size);
            let (rows, bundles) =
                (first..first + sources.len(), &mut sources.iter_mut().map(&open));
            // SAFETY: The edge inserts `B` into nothing, and the rows are within the capacity and this share's own.
            // An inert bundle is `Send`, and has a value per row.
            unsafe {
                Unpacked::write_many(
                    bundles,
                    table,
                    &edge.parts,
                    rows,
                    &mut 0,
                    &mut Panics::default(),
                )
            };
        };
        match spread {
            Some(spread) => spread(shares.len(), &write),
            None => (0..shares.len()).for_each(write),
        }
        drop(shares);
        // SAFETY: The shares have filled as many rows as there are ids.
        unsafe { self.commit(id, ids, version) };
        Ok(())
    }
}

/// Rows past the end of `table` that hold values and have no ids yet.
struct Batch<'a, 'i> {
    storage: &'a mut Storage,
    ids: Ids<'i>,
    version: u64,
    table: u32,
    written: usize,
    /// The edge, and the values that those rows still lack.
    required: Option<(u32, Made)>,
}

impl Batch<'_, '_> {
    fn commit(&mut self) {
        let count = std::mem::take(&mut self.written);
        if count == 0 {
            return;
        }
        let Self { storage, table, version, .. } = self;
        if let Some((edge, mut made)) = self.required.take() {
            let first = storage.table(*table).len();
            // SAFETY: Each bundle that was written had its required values made first.
            unsafe { storage.write_required(&mut made, edge, *table, first..first + count) };
            storage.tables.panics.hold(|| storage.made = made.emptied());
        }
        match &mut self.ids {
            Ids::New(all) => {
                let first = Location { table: *table, row: storage.table(*table).len() as u32 };
                let room = storage.slots.room_for_new(count);
                if !room.is_empty() {
                    all.reserve(count);
                    populate(room);
                    populate(&all.spare_capacity_mut()[..count]);
                }
                storage.slots.place_many(count, first, all);
                // SAFETY: `written` counted the rows that were filled.
                unsafe { storage.commit_placed(*table, &all[all.len() - count..], *version) };
            }
            Ids::Reserved(rest) => {
                let ids = rest.split_off(..count).expect("each bundle has an id");
                // SAFETY: `written` counted the rows that were filled.
                unsafe { storage.commit(*table, ids, *version) };
            }
        }
    }
}

impl Drop for Batch<'_, '_> {
    fn drop(&mut self) {
        self.storage.tables.panics.discard();
        self.commit();
    }
}

impl Storage {
    /// Makes a despawned entity a living one again, with the cleanup components that it has. If its
    /// slot has gone to another, a new entity stands in. Returns the one that lives.
    #[cold]
    pub(super) fn revive(&mut self, entity: Entity, version: u64) -> Entity {
        let revived = match self.slots.locate(entity) {
            Some(at) => self.bundle_edge::<AwaitsCleanup>(at.table, Change::Remove).map(|edge| {
                self.strip_row((entity, at), edge, &[], version);
                entity
            }),
            None => {
                let mut id = Vec::from_iter(self.slots.reserve_again(entity).then_some(entity));
                self.slots.reserve_in(entity.is_local(), 1 - id.len(), &mut id);
                match entity.is_local() {
                    true => {
                        self.spawn_batch(std::iter::once(LocalEntity), Ids::Reserved(&id), version)
                    }
                    false => self.spawn_batch(std::iter::once(()), Ids::Reserved(&id), version),
                }
                .map(|()| id[0])
            }
        };
        revived.expect("no type comes twice")
    }
}

#[cfg(feature = "serde")]
impl Storage {
    /// Gives reserved ids rows in a table. `source` says for a column which list has its values, and from where on.
    pub(super) fn write_rows(
        &mut self,
        (entities, id): (&[Entity], u32),
        lists: &mut [Option<crate::component::ValueList>],
        source: impl Fn(usize) -> Option<(usize, usize)>,
        version: u64,
    ) {
        self.tables.make_room(id, entities.len(), &self.archetypes);
        let table = self.table(id);
        let columns = table
            .columns
            .iter()
            .enumerate()
            .filter(|(_, it)| it.ty.place == crate::component::Place::Row);
        for (index, column) in
            columns.filter(|(_, it)| it.ty != crate::ComponentType::of::<AwaitsCleanup>())
        {
            let (list, first) = source(index).expect("each type has a list");
            let list = lists[list]
                .as_mut()
                .filter(|it| it.ty() == column.ty)
                .expect("a value goes to a column of its type");
            // SAFETY: The column is of the list's type, and has room for these rows.
            unsafe { list.write_many(first..first + entities.len(), column.data(), table.len()) };
        }
        // SAFETY: Every column with a value per row was written, but for a marker without data, and `make_room` opened
        // the chunks.
        unsafe { self.commit(id, entities, version) };
    }
}

/// Why an id may not be reserved: a closure that a playback runs can put another world in its place.
pub(super) const REPLACED: &str = "the world was replaced during playback";
