//! The hash of each chunk and resource, kept from one checksum to the next.
//!
//! Each is kept with the stamp that its data had. It still holds if the data has that stamp now, and the stamp lies on the
//! part of history that the world shares with the last checksum.

use std::any::TypeId;
use std::hash::Hasher;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use crate::component::{ComponentType, Copying, Place, StateHash, StateHasher, Unread};
use crate::state::StateType;
use crate::storage::{Table, low_bits};
use crate::world::{ErasedValues, Lineage, World};

/// The chunks of one column that a thread takes at a time.
const WINDOW: usize = 32;

/// With fewer rows to read, counted in each column, no worker is woken.
const SHARED_FROM: usize = 32 * 1024;

#[derive(Clone, Copy, Default)]
struct Sum {
    /// Zero if the hash is not to be used again.
    stamp: u64,
    hash: u64,
}

#[derive(Default)]
struct ColumnSums {
    /// `None` for the ids. With whether the values count.
    of: Option<(TypeId, bool)>,
    chunks: Vec<Sum>,
}

#[derive(Default)]
struct TableSums {
    len: usize,
    /// Those of the ids come last.
    columns: Vec<ColumnSums>,
}

#[derive(Default)]
pub(super) struct Sums {
    lineage: Lineage,
    /// The last version that the world shares with that.
    common: u64,
    numbering: u64,
    /// By id.
    tables: Vec<TableSums>,
    states: FxHashMap<TypeId, Sum>,
}

/// Some chunks of a column, of which at least one has to be read.
struct Window<'a> {
    table: &'a Table,
    /// `None` for the ids. With whether the values count.
    values: Option<(ErasedValues<'a>, bool)>,
    first: usize,
    sums: &'a mut [Sum],
    /// A bit for each of those.
    stale: u64,
    unread: Option<Unread>,
}

impl Window<'_> {
    fn stamp(&self, chunk: usize) -> u64 {
        let written = self.values.map_or(0, |(values, _)| values.column.versions.version(chunk));
        written.max(self.table.order.version(chunk))
    }

    fn read(&mut self, hasher: &mut StateHasher) {
        for nth in (0..self.sums.len()).filter(|nth| self.stale >> nth & 1 != 0) {
            let (chunk, rows) = (self.first + nth, self.table.rows_of(self.first + nth));
            match self.values {
                Some((values, counts)) => read_chunk(values, counts, rows, hasher),
                None => {
                    let ids = &self.table.entities()[rows];
                    hasher.write_block(ids.len(), |nth, hasher| ids[nth].state_hash(hasher));
                }
            }
            let (unread, is_volatile) = hasher.take_notes();
            let is_copy = self.values.is_none_or(|(it, _)| it.column.ty.copying != Copying::Always);
            let lasts = unread.is_none() && (is_copy || !is_volatile);
            self.sums[nth] =
                Sum { stamp: if lasts { self.stamp(chunk) } else { 0 }, hash: hasher.finish() };
            self.unread = self.unread.or(unread);
        }
    }

    fn is_managed(&self) -> bool {
        self.values.is_some_and(|(values, _)| values.column.ty.managed)
    }
}

fn read_chunk(
    values: ErasedValues<'_>,
    counts: bool,
    rows: Range<usize>,
    hasher: &mut StateHasher,
) {
    let ty = values.column.ty;
    hasher.clear();
    if counts && (ty.place != Place::Table || rows.start == 0) {
        values.hash_block(values.index_of(rows.start)..values.index_of(rows.end - 1) + 1, hasher);
    }
    if ty.options.enableable {
        (values.column.bits.chunk(rows.start) & low_bits(rows.len())).state_hash(hasher);
    }
}

impl Sums {
    /// Before anything is asked of it.
    pub(super) fn begin(&mut self, world: &World) {
        let numbering = world.core.storage().tables().numbering;
        let is_numbered_alike = std::mem::replace(&mut self.numbering, numbering) == numbering;
        self.common =
            if is_numbered_alike { world.core.lineage.common_version(&self.lineage) } else { 0 };
    }

    /// After all has been asked.
    pub(super) fn end(&mut self, world: &World) {
        // Within a frame a later version would show a system its own writes as changes.
        if !world.core.is_entered() {
            world.core.raise_version();
        }
        self.lineage.end_at(&world.core.lineage, world.core.version() - 1);
    }

    /// Reads the chunks that may have changed, and forgets the tables that are not `wanted`. Returns what could not be read.
    pub(super) fn read_tables(
        &mut self,
        world: &World,
        wanted: impl Fn(&Table) -> bool,
        counts: impl Fn(&ComponentType) -> bool,
    ) -> Vec<(&'static ComponentType, Unread)> {
        let (tables, common, mut windows) =
            (world.core.storage().tables().all(), self.common, Vec::new());
        self.tables.resize_with(tables.len(), TableSums::default);
        for ((table, sums), id) in tables.iter().zip(&mut self.tables).zip(0..) {
            let columns = if wanted(table) { table.columns.len() + 1 } else { 0 };
            sums.columns.resize_with(columns, ColumnSums::default);
            let former_len = std::mem::replace(&mut sums.len, table.len());
            let first_resized = if former_len == table.len() {
                usize::MAX
            } else {
                former_len.min(table.len()) >> table.shift
            };
            for (index, sums) in sums.columns.iter_mut().enumerate() {
                let values = table
                    .columns
                    .get(index)
                    .map(|it| (world.erased_values(id, index), counts(it.ty)));
                let of = values.map(|(values, counts)| (values.column.ty.id(), counts));
                let is_read =
                    values.is_none_or(|(it, counts)| counts || it.column.ty.options.enableable);
                sums.chunks.truncate(if std::mem::replace(&mut sums.of, of) == of {
                    first_resized
                } else {
                    0
                });
                sums.chunks.resize(if is_read { table.chunk_count() } else { 0 }, Sum::default());
                for (sums, first) in sums.chunks.chunks_mut(WINDOW).zip((0..).step_by(WINDOW)) {
                    let mut window = Window { table, values, first, sums, stale: 0, unread: None };
                    for (nth, sum) in window.sums.iter().enumerate() {
                        let holds = (1..=common).contains(&sum.stamp)
                            && sum.stamp == window.stamp(first + nth);
                        window.stale |= u64::from(!holds) << nth;
                    }
                    windows.extend((window.stale != 0).then_some(window));
                }
            }
        }
        read_all(world, &mut windows);
        windows.iter().filter_map(|it| Some((it.values?.0.column.ty, it.unread?))).collect()
    }

    /// That of one column of a table that has been read. The ids are the one after the last.
    pub(super) fn of_column(&self, table: u32, column: usize, hasher: &mut StateHasher) {
        self.tables[table as usize].columns[column]
            .chunks
            .iter()
            .for_each(|sum| sum.hash.state_hash(hasher));
    }

    /// The hash of each of `types` that is not empty, with what could not be read. It forgets the others.
    pub(super) fn read_states(
        &mut self,
        world: &World,
        types: impl Iterator<Item = &'static StateType>,
        hasher: &mut StateHasher,
    ) -> Vec<(&'static StateType, u64, Option<Unread>)> {
        let former = std::mem::take(&mut self.states);
        let read = |ty: &'static StateType| {
            let (cell, state) = world.state_of(ty);
            let stamp = cell.changed.load(Relaxed);
            let holds = |sum: &&Sum| {
                cell.is_present() && sum.stamp == stamp && (1..=self.common).contains(&stamp)
            };
            let (sum, unread) = match former.get(&ty.label.id).filter(holds) {
                Some(&sum) => (sum, None),
                None => {
                    hasher.clear();
                    state.checksum_any(hasher);
                    let (unread, is_volatile) = hasher.take_notes();
                    let lasts = unread.is_none() && !is_volatile && !ty.acts_on_clear;
                    let sum = Sum { stamp: if lasts { stamp } else { 0 }, hash: hasher.finish() };
                    ((!hasher.is_empty()).then_some(sum)?, unread)
                }
            };
            self.states.insert(ty.label.id, sum);
            Some((ty, sum.hash, unread))
        };
        types.filter_map(read).collect()
    }
}

fn read_all(world: &World, windows: &mut [Window<'_>]) {
    let rows: usize =
        windows.iter().map(|it| (it.stale.count_ones() as usize) << it.table.shift).sum();
    let read = |windows: &mut [Window<'_>], wanted: &dyn Fn(&Window<'_>) -> bool| {
        let mut hasher = None;
        windows
            .iter_mut()
            .filter(|it| wanted(it))
            .for_each(|it| it.read(hasher.get_or_insert_default()));
    };
    let workers = world.workers();
    if rows < SHARED_FROM || workers.threads() == 1 {
        return read(windows, &|_| true);
    }
    read(windows, &|it| it.is_managed());
    let share = windows.len().div_ceil(8 * workers.threads());
    workers.for_each_mut(&mut Vec::from_iter(windows.chunks_mut(share)), 1, |_, windows| {
        read(windows, &|it| !it.is_managed())
    });
}
