//! When each chunk of a column was last written, and optionally which of its rows were.
//!
//! Jobs stamp through shared references, so everything here is atomic. `Relaxed` is enough: a
//! reader is ordered after the writer by the pool's lock.

mod invariants;
mod marks;

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use super::at::At;
use crate::component::ComponentOptions;
use crate::util::block::prefetch;

#[derive(Default)]
#[repr(C)]
pub(crate) struct ChunkVersions {
    /// Zero for a chunk without rows.
    versions: Vec<AtomicU64>,
    /// No version or mark is above it, so a column that nobody wrote is passed over at once.
    newest: AtomicU64,
    /// Empty unless the type is `track_rows`.
    marks: Vec<ChangedRows>,
    /// Likewise: the low half of the version at which each row was last marked.
    marked_at: Vec<AtomicU32>,
}

#[derive(Default)]
struct ChangedRows {
    /// The rows that were marked at `latest`.
    rows: [AtomicU64; 2],
    latest: AtomicU64,
    /// The last version before that at which a row was.
    previous: AtomicU64,
    /// When all rows were last written together.
    floor: AtomicU64,
}

impl ChunkVersions {
    pub(super) fn resize(&mut self, rows: usize, shift: u32, track_rows: bool) {
        self.versions.resize_with(rows.div_ceil(1 << shift), AtomicU64::default);
        if track_rows {
            self.resize_marks(rows);
        }
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.versions.shrink_to_fit();
        self.marks.shrink_to_fit();
        self.marked_at.shrink_to_fit();
    }

    /// Makes chunks that have lost their rows as good as new.
    #[inline]
    pub(super) fn reset(&mut self, chunks: Range<usize>) {
        self.versions[chunks.clone()].fill_with(AtomicU64::default);
        self.marks
            .get_mut(chunks)
            .into_iter()
            .for_each(|marks| marks.fill_with(ChangedRows::default));
    }

    /// Copies the versions of the first `chunks` chunks.
    pub(super) fn copy_from(&mut self, source: &Self, chunks: usize) {
        let Self { versions, newest, marks: _, marked_at: _ } = self;
        let copy = |stamp: &AtomicU64| AtomicU64::new(stamp.load(Relaxed));
        *newest = copy(&source.newest);
        for (version, theirs) in versions[..chunks].iter_mut().zip(&source.versions) {
            *version = copy(theirs);
        }
    }

    /// Gives the first chunks these versions. The later ones must have none.
    #[cfg(feature = "serde")]
    pub(super) fn set_each(&mut self, versions: &[u64]) {
        self.versions.iter_mut().zip(versions).for_each(|(ours, &it)| *ours.get_mut() = it);
        *self.newest.get_mut() = versions.iter().copied().max().unwrap_or(0);
    }

    /// The versions of the first `chunks` chunks.
    #[inline]
    pub(super) fn versions(&self, chunks: usize) -> impl Iterator<Item = u64> {
        self.versions[..chunks].iter().map(|version| version.load(Relaxed))
    }

    #[inline(always)]
    pub(crate) fn version(&self, chunk: usize) -> u64 {
        self.versions[chunk].load(Relaxed)
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, chunk: usize) {
        prefetch(self.versions.as_ptr().wrapping_add(chunk));
        self.marks.get(chunk).into_iter().for_each(|marks| prefetch(marks));
    }

    pub(crate) fn newest(&self) -> u64 {
        self.newest.load(Relaxed)
    }

    /// Whether any chunk may have changed after `since`.
    #[inline(always)]
    pub(crate) fn any_changed(&self, since: u64) -> bool {
        self.newest.load(Relaxed) > since
    }

    /// A bit for each of at most 64 `chunks` that changed after `since`.
    #[inline]
    pub(crate) fn changed(&self, chunks: Range<usize>, since: u64) -> u64 {
        if !self.any_changed(since) {
            return 0;
        }
        let is_new = |version: &AtomicU64| version.load(Relaxed) > since;
        let bits = |versions: &[AtomicU64]| {
            versions.iter().rev().fold(0, |mask, version| mask + mask + u64::from(is_new(version)))
        };
        let versions = &self.versions[chunks];
        match versions.as_array::<64>() {
            // Both loops are unrolled, and the first is the cheaper.
            Some(window) if !window.iter().any(is_new) => 0,
            Some(window) => bits(window),
            None => bits(versions),
        }
    }

    /// For the only writer of the column, whose `version` is therefore the newest.
    #[inline(always)]
    pub(super) fn set(&self, chunk: usize, version: u64) {
        self.versions[chunk].store(version, Relaxed);
        self.newest.store(version, Relaxed);
    }

    /// As `set`, for each of `chunks`.
    #[inline]
    pub(super) fn set_all(&self, chunks: Range<usize>, version: u64) {
        if !chunks.is_empty() {
            self.versions[chunks].iter().for_each(|stamp| stamp.store(version, Relaxed));
            self.newest.store(version, Relaxed);
        }
    }

    /// How many chunks it has versions for: those within the table's capacity.
    #[inline(always)]
    pub(crate) fn room(&self) -> usize {
        self.versions.len()
    }

    /// Gives `chunk` the newer of its version and that of the chunk that rows came from.
    #[inline(always)]
    pub(super) fn inherit(&self, chunk: usize, source: &Self, source_chunk: usize) {
        let (ours, theirs) = (&self.versions[chunk], source.version(source_chunk));
        if ours.load(Relaxed) < theirs {
            ours.store(theirs, Relaxed);
            self.newest.store(self.newest.load(Relaxed).max(theirs), Relaxed);
        }
    }

    /// Every thread of a job comes here, so only the first one writes. Two jobs can stamp an
    /// enableable type at once: one writes the values and one the bits.
    #[inline(always)]
    fn renew(&self, version: u64, enableable: bool) {
        if self.newest.load(Relaxed) < version {
            if enableable {
                self.newest.fetch_max(version, Relaxed);
            } else {
                self.newest.store(version, Relaxed);
            }
        }
    }

    /// Stamps a chunk that another job may be stamping: one writes the values and one the bits.
    #[inline(always)]
    pub(super) fn raise(&self, chunk: usize, version: u64) {
        if self.version(chunk) < version {
            self.versions[chunk].fetch_max(version, Relaxed);
            self.renew(version, true);
        }
    }

    /// Stamps a chunk that no other thread is stamping, in a list that no other job is.
    #[inline(always)]
    pub(super) fn raise_alone(&self, chunk: usize, version: u64) {
        self.versions[chunk].store(version, Relaxed);
        self.renew(version, false);
    }

    /// Records that any value in the chunks from `first` to `last` may have been written.
    #[inline(always)]
    pub(crate) fn write_chunks(
        &self,
        first: usize,
        last: usize,
        version: u64,
        options: &ComponentOptions,
    ) {
        if options.enableable || options.track_rows || first != last {
            return self.write_range(first..last + 1, version, options);
        }
        self.versions[first].store(version, Relaxed);
        self.renew(version, false);
    }

    /// Kept out of the loops, since only a small table has too few rows to pay for a call.
    #[cold]
    #[inline(never)]
    fn write_range(&self, chunks: Range<usize>, version: u64, options: &ComponentOptions) {
        if options.enableable {
            chunks.clone().for_each(|chunk| self.raise(chunk, version));
        } else {
            self.versions[chunks.clone()].iter().for_each(|stamp| stamp.store(version, Relaxed));
            self.renew(version, false);
        }
        if options.track_rows {
            self.marks[chunks].iter().for_each(|marks| marks.add_all(version));
        }
    }

    /// As `write_chunks`, for a chunk that many threads stamp: only the first one writes.
    #[inline(always)]
    pub(crate) fn write_contended(&self, chunk: usize, version: u64, options: &ComponentOptions) {
        if options.enableable {
            self.raise(chunk, version);
        } else if self.version(chunk) < version {
            self.versions[chunk].store(version, Relaxed);
            self.renew(version, false);
        }
        if options.track_rows && self.marks[chunk].floor() < version {
            self.marks[chunk].add_all(version);
        }
    }

    /// Records that one value was written.
    #[inline(always)]
    pub(crate) fn write_row(
        &self,
        row: usize,
        shift: u32,
        version: u64,
        options: &ComponentOptions,
    ) {
        if options.enableable {
            self.raise(row >> shift, version);
        } else {
            self.set(row >> shift, version);
        }
        if options.track_rows {
            self.add_one(At { row, shift }, version);
        }
    }
}
