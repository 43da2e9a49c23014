//! When each chunk of a column was last written, and optionally which of its rows were.
//!
//! Jobs stamp through shared references, so everything here is atomic. `Relaxed` is enough: a
//! reader is ordered after the writer by the pool's lock.

mod invariants;

use std::hint::{assert_unchecked, black_box};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::hints::prefetch;
use crate::component::Facts;

#[derive(Default)]
pub(crate) struct Stamps {
    /// Zero for a chunk without rows.
    versions: Vec<AtomicU64>,
    /// Empty unless the type is `track_rows`.
    marks: Vec<Marks>,
    /// No version or mark is above it, so a column that nobody wrote is passed over at once.
    newest: AtomicU64,
}

/// The rows of a chunk that were written or moved in at a version above `floor`.
///
/// Marks gather until some reader has seen them all, and the next one then starts afresh. A reader
/// that fell further behind than `floor` is told that every row was touched.
#[derive(Default)]
struct Marks {
    rows: [AtomicU64; 2],
    floor: AtomicU64,
    latest: AtomicU64,
    seen: AtomicU64,
    /// When a bit was last set. That touches all rows, since another job may be marking meanwhile.
    flipped: AtomicU64,
}

impl Stamps {
    pub(super) fn resize(&mut self, chunks: usize, track_rows: bool) {
        self.versions.resize_with(chunks, AtomicU64::default);
        if track_rows {
            self.marks.resize_with(chunks, Marks::default);
        }
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.versions.shrink_to_fit();
        self.marks.shrink_to_fit();
    }

    /// Makes chunks that have lost their rows as good as new.
    #[inline]
    pub(super) fn reset(&mut self, chunks: Range<usize>) {
        self.versions[chunks.clone()].fill_with(AtomicU64::default);
        self.marks.get_mut(chunks).into_iter().for_each(|marks| marks.fill_with(Marks::default));
    }

    /// Copies the versions of the first `chunks` chunks, and their marks if both sides have any.
    pub(super) fn copy_from(&mut self, source: &Self, chunks: usize) {
        let Self { versions, marks, newest } = self;
        let copy = |stamp: &AtomicU64| AtomicU64::new(stamp.load(Relaxed));
        *newest = copy(&source.newest);
        for (version, theirs) in versions[..chunks].iter_mut().zip(&source.versions) {
            *version = copy(theirs);
        }
        for (marks, theirs) in marks.iter_mut().zip(&source.marks).take(chunks) {
            *marks = Marks {
                rows: theirs.rows.each_ref().map(copy),
                floor: copy(&theirs.floor),
                latest: copy(&theirs.latest),
                seen: copy(&theirs.seen),
                flipped: copy(&theirs.flipped),
            };
        }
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

    /// # Safety
    ///
    /// The chunk must be within the table's capacity.
    #[inline(always)]
    pub(super) unsafe fn set_unchecked(&self, chunk: usize, version: u64) {
        // SAFETY: As the caller vouches.
        unsafe { assert_unchecked(chunk < self.versions.len()) };
        self.set(chunk, version);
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

    /// # Safety
    ///
    /// Both chunks must be within their table's capacity.
    #[inline(always)]
    pub(super) unsafe fn inherit_unchecked(
        &self,
        chunk: usize,
        source: &Self,
        source_chunk: usize,
    ) {
        // SAFETY: As the caller vouches.
        unsafe {
            assert_unchecked(chunk < self.versions.len());
            assert_unchecked(source_chunk < source.versions.len());
        }
        self.inherit(chunk, source, source_chunk);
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
    fn raise(&self, chunk: usize, version: u64) {
        if self.version(chunk) < version {
            self.versions[chunk].fetch_max(version, Relaxed);
            self.renew(version, true);
        }
    }

    /// Records that any enabled bit of a chunk may have been set.
    #[inline(always)]
    pub(crate) fn write_bits(&self, chunk: usize, version: u64) {
        self.raise(chunk, version);
        if let Some(marks) = self.marks.get(chunk) {
            marks.flipped.fetch_max(version, Relaxed);
        }
    }

    /// Records that any value in the chunks from `first` to `last` may have been written.
    ///
    /// # Safety
    ///
    /// `first` is at most `last`, which is a chunk of the table.
    #[inline(always)]
    pub(crate) unsafe fn write_chunks(
        &self,
        first: usize,
        last: usize,
        version: u64,
        facts: &Facts,
    ) {
        if facts.enableable || facts.track_rows || first != last {
            return self.write_range(first..last + 1, version, facts);
        }
        // SAFETY: As the caller vouches.
        unsafe { self.versions.get_unchecked(first) }.store(version, Relaxed);
        self.renew(version, false);
    }

    /// Kept out of the loops, since only a small table has too few rows to pay for a call.
    #[cold]
    #[inline(never)]
    fn write_range(&self, chunks: Range<usize>, version: u64, facts: &Facts) {
        if facts.enableable {
            chunks.clone().for_each(|chunk| self.raise(chunk, version));
        } else {
            self.versions[chunks.clone()].iter().for_each(|stamp| stamp.store(version, Relaxed));
            self.renew(version, false);
        }
        if facts.track_rows {
            self.marks[chunks].iter().for_each(|marks| marks.add_all(version));
        }
    }

    /// As `write_chunks`, for a chunk that many threads stamp: only the first one writes.
    #[inline(always)]
    pub(crate) fn write_contended(&self, chunk: usize, version: u64, facts: &Facts) {
        if facts.enableable {
            self.raise(chunk, version);
        } else if self.version(chunk) < version {
            self.versions[chunk].store(version, Relaxed);
            self.renew(version, false);
        }
        if facts.track_rows && self.marks[chunk].floor.load(Relaxed) < version {
            self.marks[chunk].add_all(version);
        }
    }

    /// Records that one value was written.
    #[inline(always)]
    pub(crate) fn write_row(&self, row: usize, shift: u32, version: u64, facts: &Facts) {
        if facts.enableable {
            self.raise(row >> shift, version);
        } else {
            self.set(row >> shift, version);
        }
        if facts.track_rows {
            self.marks[row >> shift].add_one(row % (1 << shift), version);
        }
    }

    /// Marks one row in a structural change.
    #[inline(always)]
    pub(super) fn mark_one(&self, chunk: usize, row: usize, version: u64) {
        self.marks[chunk].add_one(row, version);
        self.newest.store(version, Relaxed);
    }

    /// Marks rows in a structural change.
    #[inline]
    pub(super) fn mark(&self, chunk: usize, rows: u128, version: u64) {
        let marks = &self.marks[chunk];
        marks.open(version);
        let rows = marks.rows() | rows;
        marks.rows[0].store(rows as u64, Relaxed);
        marks.rows[1].store((rows >> 64) as u64, Relaxed);
        self.newest.store(version, Relaxed);
    }

    /// As `marked`, but with no rows where that gives all, and without counting as seen.
    #[inline(always)]
    pub(crate) fn peek(&self, chunk: usize, since: u64) -> u128 {
        let tells =
            |it: &&Marks| it.floor.load(Relaxed) <= since && since < it.latest.load(Relaxed);
        self.marks.get(chunk).filter(tells).map_or(0, Marks::rows)
    }

    /// At least the rows written or moved in after `since`, or `None` if rows are not tracked.
    #[inline]
    pub(crate) fn marked(&self, chunk: usize, since: u64) -> Option<u128> {
        let marks = self.marks.get(chunk)?;
        if !self.any_changed(since) {
            return Some(0);
        }
        let flipped = if marks.flipped.load(Relaxed) > since { u128::MAX } else { 0 };
        let latest = marks.latest.load(Relaxed);
        if latest <= since {
            return Some(flipped);
        }
        marks.seen.store(latest, Relaxed);
        Some(if marks.floor.load(Relaxed) > since { u128::MAX } else { marks.rows() | flipped })
    }
}

impl Marks {
    /// Readies them for a mark at `version`. It has no branch, as scattered writes would miss it.
    #[inline(always)]
    fn open(&self, version: u64) {
        let latest = self.latest.load(Relaxed);
        let afresh = (latest < version) & (latest <= self.seen.load(Relaxed));
        // The compiler would turn a mask that it can see through back into a branch.
        let kept = black_box(u64::from(afresh).wrapping_sub(1));
        self.floor.store(self.floor.load(Relaxed) & kept | latest & !kept, Relaxed);
        for word in &self.rows {
            word.store(word.load(Relaxed) & kept, Relaxed);
        }
        self.latest.store(version, Relaxed);
    }

    #[inline(always)]
    fn add_all(&self, version: u64) {
        self.floor.store(version, Relaxed);
        self.latest.store(version, Relaxed);
    }

    #[inline(always)]
    fn add_one(&self, row: usize, version: u64) {
        self.open(version);
        let word = &self.rows[row / 64 % 2];
        word.store(word.load(Relaxed) | 1 << (row % 64), Relaxed);
    }

    #[inline]
    fn rows(&self) -> u128 {
        u128::from(self.rows[0].load(Relaxed)) | u128::from(self.rows[1].load(Relaxed)) << 64
    }
}
