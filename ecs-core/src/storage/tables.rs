//! All tables of a world: which exist, which have rows, and where their memory goes.
//!
//! An archetype without shared components has one table for good, though not one id. One with them has a table per
//! set of values, which goes away with its last row.

use std::panic::{self, AssertUnwindSafe};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::archetype::{Archetypes, EMPTY};
use super::epoch::Epoch;
use super::shared::{SharedIndex, SharedValue};
use super::table::Table;
use super::watch::Disposal;
use crate::component::{AnyValue, ComponentType, Place};
use crate::util::block::Spare;

/// An archetype and the addresses of shared values. It is only looked up, never iterated.
type Key = (u32, SmallVec<[usize; 2]>);

#[derive(Default)]
pub(super) struct ArchetypeTables {
    /// The one table of an archetype without shared components.
    pub(super) sole: Option<u32>,
    /// The tables that have rows. The last takes the place of one that empties.
    pub(super) occupied: Vec<u32>,
    /// The `changes` of tables that have gone away.
    pub(super) past_changes: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Status {
    /// The place in `ArchetypeTables::occupied`, while the table has rows.
    pub(super) position: usize,
    /// Whether the table is listed in `idle`.
    pub(super) listed: bool,
    /// Whether room was reserved that no row has used yet.
    pub(super) reserved: bool,
}

#[derive(Default)]
pub(crate) struct Tables {
    pub(super) list: Vec<Table>,
    pub(super) status: Vec<Status>,
    pub(super) unused: Vec<u32>,
    pub(super) by_archetype: Vec<ArchetypeTables>,
    /// A bit per archetype that has rows.
    pub(super) occupied: Vec<u64>,
    pub(super) by_values: FxHashMap<Key, u32>,
    pub(super) shared: SharedIndex,
    /// Large tables that emptied, and give up their memory when another grows.
    pub(super) idle: Vec<u32>,
    pub(super) spare: Spare,
    pub(super) panics: Disposal,
    pub(crate) epoch: Epoch,
    /// How often a table that is not local has lost its last row. Unlike the epoch, it is the same on every run.
    pub(super) vacancies: u64,
    /// Storages that differ in this may know one table by different ids.
    pub(crate) numbering: u64,
}

impl Tables {
    #[inline(always)]
    pub(crate) fn all(&self) -> &[Table] {
        &self.list
    }

    #[inline(always)]
    pub(crate) fn epoch(&self) -> u64 {
        self.epoch.number()
    }

    #[inline]
    pub(crate) fn vacancies(&self) -> u64 {
        self.vacancies
    }

    pub(crate) fn occupied_archetypes(&self) -> &[u64] {
        &self.occupied
    }

    /// The tables of an archetype that have rows, in the order of iteration.
    pub(crate) fn occupied(&self, archetype: usize) -> &[u32] {
        self.by_archetype.get(archetype).map_or(&[], |of_archetype| &of_archetype.occupied)
    }

    /// Rises with every structural change to an entity of the archetype.
    pub(crate) fn changes(&self, archetype: usize) -> u64 {
        self.by_archetype.get(archetype).map_or(0, |of_archetype| {
            let tables = if of_archetype.sole.is_some() {
                of_archetype.sole.as_slice()
            } else {
                &of_archetype.occupied
            };
            of_archetype.past_changes
                + tables.iter().map(|&id| self.list[id as usize].changes).sum::<u64>()
        })
    }

    /// The place of a table that has rows among those of its archetype.
    pub(crate) fn position(&self, id: u32) -> usize {
        self.status[id as usize].position
    }

    /// The tables whose shared `ty` equals `value`, in no particular order. Runs the user's `Hash` and `Eq`.
    pub(crate) fn with_value(
        &self,
        ty: &ComponentType,
        value: &AnyValue,
    ) -> impl Iterator<Item = u32> {
        self.shared
            .find(ty, value)
            .into_iter()
            .flat_map(|value| self.shared.tables_of(value.address()))
    }

    /// Enters in the journal that a table's columns move, or that it joins or leaves its list.
    #[inline]
    pub(super) fn note_change(&mut self, id: u32) {
        self.epoch.raise(self.list[id as usize].archetype, self.position(id));
    }

    pub(crate) fn bytes(&self) -> usize {
        self.spare.bytes() + self.list.iter().map(Table::bytes).sum::<usize>()
    }

    /// The table of `archetype` with the shared values `given`, and for the other shared
    /// components those of the table `like`.
    #[inline(always)]
    pub(super) fn find(
        &mut self,
        archetypes: &Archetypes,
        archetype: u32,
        given: &[SharedValue],
        like: Option<u32>,
    ) -> u32 {
        match self.by_archetype.get(archetype as usize) {
            Some(ArchetypeTables { sole: Some(table), .. }) => *table,
            _ => self.find_or_add(archetypes, archetype, given, like),
        }
    }

    fn find_or_add(
        &mut self,
        archetypes: &Archetypes,
        id: u32,
        given: &[SharedValue],
        like: Option<u32>,
    ) -> u32 {
        let archetype = &archetypes.all()[id as usize];
        let values: SmallVec<[&SharedValue; 2]> = archetype
            .types
            .iter()
            .filter(|ty| ty.place == Place::Table)
            .map(|ty| {
                let inherited = || self.list[like? as usize].column(ty.id())?.shared();
                let value = given.iter().find(|value| value.ty == *ty).or_else(inherited);
                value.expect("a shared component is always added with a value")
            })
            .collect();
        let key: Key = (id, values.iter().map(|value| value.address().addr()).collect());
        if let Some(&table) = self.by_values.get(&key) {
            return table;
        }
        let index = self.unused.pop().unwrap_or(self.list.len() as u32);
        values.iter().for_each(|value| self.shared.retain(value, index));
        let table = Table::new(id, archetype, values.into_iter().cloned());
        match self.list.get_mut(index as usize) {
            Some(unused) => *unused = table,
            None => {
                self.list.push(table);
                self.status.push(Status::default());
            }
        }
        self.by_archetype.resize_with(archetypes.all().len(), ArchetypeTables::default);
        self.occupied.resize(self.by_archetype.len().div_ceil(64), 0);
        if archetype.flags.shared {
            self.by_values.insert(key, index);
        } else {
            self.by_archetype[id as usize].sole = Some(index);
        }
        index
    }

    /// Readies a table for `count` more rows. The `Default` of a chunk component may panic.
    #[inline(always)]
    pub(super) fn make_room(&mut self, id: u32, count: usize, archetypes: &Archetypes) {
        let table = &self.list[id as usize];
        if count > table.capacity() - table.len() {
            self.grow_to_fill(id, count);
        }
        if self.list[id as usize].flags.chunk_values {
            self.open_chunks(id, count, archetypes);
        }
    }

    /// Gives the chunks of `count` more rows their chunk components, or calls the rows off.
    #[inline(never)]
    pub(super) fn open_chunks(&mut self, id: u32, count: usize, archetypes: &Archetypes) {
        self.note_change(id);
        let table = &mut self.list[id as usize];
        let opening = AssertUnwindSafe(|| table.open_chunks(table.len() + count, &mut self.spare));
        if let Err(payload) = panic::catch_unwind(opening) {
            self.call_off(id, archetypes);
            self.panics.discard();
            panic::resume_unwind(payload);
        }
    }

    /// To be called when a table was readied for rows that will not come.
    pub(super) fn call_off(&mut self, id: u32, archetypes: &Archetypes) {
        let table = &mut self.list[id as usize];
        table.reset_chunks(table.chunk_count()..table.chunk_count(), &mut self.panics);
        if table.len() == 0 {
            self.rest(id, archetypes);
        }
    }

    /// Makes room for `count` more rows, which stays until rows have used it.
    pub(super) fn reserve(&mut self, id: u32, count: usize) {
        let table = &self.list[id as usize];
        self.status[id as usize].reserved |= table.len() == 0;
        if count > table.capacity() - table.len() {
            self.grow(id, count);
        }
    }

    #[cold]
    fn grow_to_fill(&mut self, id: u32, count: usize) {
        self.grow(id, count);
        self.list[id as usize].populate(count);
    }

    #[cold]
    fn grow(&mut self, id: u32, count: usize) {
        self.note_change(id);
        self.collect_idle(id);
        let table = &mut self.list[id as usize];
        table.grow(table.len().saturating_add(count), &mut self.spare);
    }

    /// Takes the memory of the empty tables other than `except`.
    pub(super) fn collect_idle(&mut self, except: u32) {
        for id in self.idle.drain(..) {
            let (table, status) = (&mut self.list[id as usize], &mut self.status[id as usize]);
            status.listed = false;
            if id != except && table.len() == 0 && !status.reserved {
                table.give_up(&mut self.spare);
            }
        }
    }

    /// To be called when a table that was empty has been given rows.
    pub(super) fn filled(&mut self, id: u32) {
        let archetype = self.list[id as usize].archetype as usize;
        let (occupied, status) =
            (&mut self.by_archetype[archetype].occupied, &mut self.status[id as usize]);
        (status.position, status.reserved) = (occupied.len(), false);
        occupied.push(id);
        self.occupied[archetype / 64] |= 1 << (archetype % 64);
        self.note_change(id);
    }

    /// To be called when all rows of `from` were handed over to `to`, and neither has shared values.
    /// The tables change places, so that no slot has to learn of the move.
    pub(super) fn trade_ids(&mut self, from: u32, to: u32, archetypes: &Archetypes) {
        self.unlist(from);
        self.list.swap(from as usize, to as usize);
        for id in [from, to] {
            self.by_archetype[self.list[id as usize].archetype as usize].sole = Some(id);
        }
        self.filled(from);
        self.rest(to, archetypes);
    }

    /// To be called when a table has lost its last row.
    pub(super) fn emptied(&mut self, id: u32, archetypes: &Archetypes) {
        self.unlist(id);
        self.rest(id, archetypes);
    }

    /// Takes a table off the lists of those that have rows.
    fn unlist(&mut self, id: u32) {
        let archetype = self.list[id as usize].archetype as usize;
        let (occupied, position) =
            (&mut self.by_archetype[archetype].occupied, self.status[id as usize].position);
        occupied.swap_remove(position);
        if let Some(&moved) = occupied.get(position) {
            self.status[moved as usize].position = position;
        }
        if occupied.is_empty() {
            self.occupied[archetype / 64] &= !(1 << (archetype % 64));
        }
        self.vacancies += u64::from(!self.list[id as usize].flags.local);
        self.note_change(id);
    }

    /// Indexes the shared values again, after tables have got other ids.
    pub(super) fn index_shared_values(&mut self) {
        self.shared = SharedIndex::default();
        for (table, id) in self.list.iter().zip(0..) {
            let values = table.columns.iter().filter_map(|column| column.shared());
            values.for_each(|value| self.shared.retain(value, id));
        }
    }

    /// Puts an empty table out of use: for good if it has shared values, else until it is needed.
    pub(super) fn rest(&mut self, id: u32, archetypes: &Archetypes) {
        let (table, status) = (&mut self.list[id as usize], &mut self.status[id as usize]);
        status.reserved = false;
        if !table.flags.shared {
            if !status.listed && table.bytes() >= Spare::MIN_BYTES {
                status.listed = true;
                self.idle.push(id);
            }
            return;
        }
        let values = || table.columns.iter().filter_map(|column| column.shared());
        values().for_each(|value| self.shared.release(value, id));
        self.by_values
            .remove(&(table.archetype, values().map(|value| value.address().addr()).collect()));
        self.by_archetype[table.archetype as usize].past_changes += table.changes;
        table.give_up(&mut self.spare);
        table.clear(&mut self.panics);
        *table = Table::new(EMPTY, &archetypes.all()[EMPTY as usize], std::iter::empty());
        self.unused.push(id);
    }
}

impl Drop for Tables {
    fn drop(&mut self) {
        // The index goes first, so that each shared value is dropped by a table.
        self.shared = SharedIndex::default();
        self.list.iter_mut().for_each(|table| table.clear(&mut self.panics));
        if !std::thread::panicking() {
            self.panics.resume();
        }
    }
}
