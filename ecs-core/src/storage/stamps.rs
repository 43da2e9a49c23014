//! When each chunk of a column was last written, and optionally which of its rows were.
//!
//! Jobs stamp through shared references, so everything here is atomic. `Relaxed` is enough: a
//! reader is ordered after the writer by the pool's lock.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::component::Facts;

#[derive(Default)]
pub(crate) struct Stamps {
    /// Zero for a chunk without rows.
    versions: Vec<AtomicU64>,
    /// Empty unless the type is `track_rows`.
    marks: Vec<Marks>,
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

    #[inline(always)]
    pub(crate) fn version(&self, chunk: usize) -> u64 {
        self.versions[chunk].load(Relaxed)
    }

    /// The first of `chunks` that changed after `since`.
    #[inline]
    pub(crate) fn first_changed(&self, chunks: Range<usize>, since: u64) -> Option<usize> {
        let first = chunks.start;
        let found = self.versions[chunks].iter().position(|version| version.load(Relaxed) > since);
        found.map(|offset| first + offset)
    }

    /// For structural changes, which no job runs beside.
    #[inline(always)]
    pub(super) fn set(&self, chunk: usize, version: u64) {
        self.versions[chunk].store(version, Relaxed);
    }

    /// Gives `chunk` the newer of its version and that of the chunk that rows came from.
    #[inline(always)]
    pub(super) fn inherit(&self, chunk: usize, source: &Self, source_chunk: usize) {
        let (stamp, theirs) = (&self.versions[chunk], source.version(source_chunk));
        stamp.store(stamp.load(Relaxed).max(theirs), Relaxed);
    }

    /// Stamps a chunk that another job may be stamping: one writes the values and one the bits.
    #[inline(always)]
    pub(crate) fn raise(&self, chunk: usize, version: u64) {
        if self.version(chunk) < version {
            self.versions[chunk].fetch_max(version, Relaxed);
        }
    }

    /// Records that any value in `chunks` may have been written.
    #[inline(always)]
    pub(crate) fn write_chunks(&self, chunks: Range<usize>, version: u64, facts: &Facts) {
        if facts.enableable {
            chunks.clone().for_each(|chunk| self.raise(chunk, version));
        } else {
            self.versions[chunks.clone()].iter().for_each(|stamp| stamp.store(version, Relaxed));
        }
        if facts.track_rows {
            for marks in &self.marks[chunks] {
                marks.floor.store(version, Relaxed);
                marks.latest.store(version, Relaxed);
            }
        }
    }

    /// As `write_chunks`, for a chunk that many threads stamp: only the first one writes.
    #[inline(always)]
    pub(crate) fn write_contended(&self, chunk: usize, version: u64, facts: &Facts) {
        if self.version(chunk) < version
            || facts.track_rows && self.marks[chunk].floor.load(Relaxed) < version
        {
            self.write_chunks(chunk..chunk + 1, version, facts);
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
            self.mark(row >> shift, 1 << (row % (1 << shift)), version);
        }
    }

    #[inline]
    pub(super) fn mark(&self, chunk: usize, rows: u128, version: u64) {
        let marks = &self.marks[chunk];
        let latest = marks.latest.load(Relaxed);
        let mut kept = marks.rows();
        if latest < version && latest <= marks.seen.load(Relaxed) {
            marks.floor.store(latest, Relaxed);
            kept = 0;
        }
        marks.rows[0].store((kept | rows) as u64, Relaxed);
        marks.rows[1].store(((kept | rows) >> 64) as u64, Relaxed);
        marks.latest.store(version, Relaxed);
    }

    /// At least the rows written or moved in after `since`, or `None` if rows are not tracked.
    #[inline]
    pub(crate) fn marked(&self, chunk: usize, since: u64) -> Option<u128> {
        let marks = self.marks.get(chunk)?;
        let latest = marks.latest.load(Relaxed);
        if latest <= since {
            return Some(0);
        }
        marks.seen.store(latest, Relaxed);
        Some(if marks.floor.load(Relaxed) > since { u128::MAX } else { marks.rows() })
    }
}

impl Marks {
    #[inline]
    fn rows(&self) -> u128 {
        u128::from(self.rows[0].load(Relaxed)) | u128::from(self.rows[1].load(Relaxed)) << 64
    }
}
