//! Which rows of a chunk were written or moved in after a given version, for `track_rows` types.
//!
//! The answer is exact, so it depends neither on who else reads nor on how versions are numbered.
//! Each row has a version. A chunk also keeps the rows of its latest version as a mask, which is the
//! whole answer for most readers.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use super::super::at::At;
use super::super::bits::low_bits;
use super::{ChangedRows, ChunkVersions};

impl ChangedRows {
    /// Readies them for a mark at `version`. It has no branch, as scattered writes would miss it.
    #[inline(always)]
    fn open(&self, version: u64) {
        let latest = self.latest.load(Relaxed);
        // The compiler would turn a mask that it can see through back into a branch.
        let kept = black_box(u64::from(latest < version).wrapping_sub(1));
        self.previous.store(self.previous.load(Relaxed) & kept | latest & !kept, Relaxed);
        for word in &self.rows {
            word.store(word.load(Relaxed) & kept, Relaxed);
        }
        self.latest.store(version, Relaxed);
    }

    #[inline(always)]
    pub(super) fn add_all(&self, version: u64) {
        self.floor.store(version, Relaxed);
        self.latest.store(version, Relaxed);
    }

    #[inline(always)]
    pub(super) fn floor(&self) -> u64 {
        self.floor.load(Relaxed)
    }

    #[inline]
    pub(super) fn rows(&self) -> u128 {
        u128::from(self.rows[0].load(Relaxed)) | u128::from(self.rows[1].load(Relaxed)) << 64
    }
}

impl ChunkVersions {
    /// For `rows` rows, once the versions have been resized.
    pub(super) fn resize_marks(&mut self, rows: usize) {
        self.marks.resize_with(self.versions.len(), ChangedRows::default);
        self.marked_at.resize_with(rows, AtomicU32::default);
    }

    /// Copies the marks of the rows before `end`, if both sides have any. The two were equal at
    /// version `common`.
    pub(in super::super) fn copy_marks_from(&mut self, source: &Self, end: At, common: u64) {
        let copy = |stamp: &AtomicU64| AtomicU64::new(stamp.load(Relaxed));
        let pairs = self.marks.iter_mut().zip(&source.marks);
        for ((ours, theirs), first) in pairs.zip((0..end.row).step_by(1 << end.shift)) {
            let ChangedRows { rows, latest, previous, floor } = theirs;
            if latest.load(Relaxed) <= common && *ours.latest.get_mut() == latest.load(Relaxed) {
                continue;
            }
            *ours = ChangedRows {
                rows: rows.each_ref().map(copy),
                latest: copy(latest),
                previous: copy(previous),
                floor: copy(floor),
            };
            let rows = first..end.row.min(first + (1 << end.shift));
            for (ours, theirs) in
                self.marked_at[rows.clone()].iter_mut().zip(&source.marked_at[rows])
            {
                *ours.get_mut() = theirs.load(Relaxed);
            }
        }
    }

    #[inline(always)]
    pub(super) fn add_one(&self, at: At, version: u64) {
        let marks = &self.marks[at.chunk()];
        marks.open(version);
        let word = &marks.rows[at.offset() / 64 % 2];
        word.store(word.load(Relaxed) | 1 << (at.offset() % 64), Relaxed);
        self.marked_at[at.row].store(version as u32, Relaxed);
    }

    /// Marks one row in a structural change.
    #[inline(always)]
    pub(in super::super) fn mark_one(&self, at: At, version: u64) {
        self.add_one(at, version);
        self.newest.store(version, Relaxed);
    }

    /// Marks `count` rows of one chunk in a structural change.
    #[inline]
    pub(in super::super) fn mark(&self, at: At, count: usize, version: u64) {
        let marks = &self.marks[at.chunk()];
        marks.open(version);
        let rows = marks.rows() | low_bits(count) << at.offset();
        marks.rows[0].store(rows as u64, Relaxed);
        marks.rows[1].store((rows >> 64) as u64, Relaxed);
        self.marked_at[at.row..][..count].iter().for_each(|row| row.store(version as u32, Relaxed));
        self.newest.store(version, Relaxed);
    }

    /// The version at which a row was last written or moved in.
    #[cfg(feature = "serde")]
    pub(in super::super) fn mark_of(&self, at: At) -> u64 {
        let (marks, low) = (&self.marks[at.chunk()], self.marked_at[at.row].load(Relaxed));
        let latest = marks.latest.load(Relaxed);
        latest.saturating_sub((latest as u32).wrapping_sub(low).into()).max(marks.floor())
    }

    /// Gives the rows of a chunk, which starts at `first`, these versions.
    #[cfg(feature = "serde")]
    pub(in super::super) fn set_marks(&mut self, first: At, versions: &[u64]) {
        let (floor, latest) = (versions.iter().min(), versions.iter().max());
        let (floor, latest) = (*floor.unwrap_or(&0), *latest.unwrap_or(&0));
        let previous = versions.iter().filter(|&&it| it < latest).max().unwrap_or(&0);
        let rows = versions.iter().rev().fold(0, |rows, &it| rows << 1 | u128::from(it == latest));
        self.marks[first.chunk()] = ChangedRows {
            rows: [rows as u64, (rows >> 64) as u64].map(AtomicU64::new),
            latest: latest.into(),
            previous: (*previous).into(),
            floor: floor.into(),
        };
        self.marked_at[first.row..]
            .iter_mut()
            .zip(versions)
            .for_each(|(low, &it)| *low.get_mut() = it as u32);
        self.newest.fetch_max(latest, Relaxed);
    }

    /// Some of the rows that `marked` gives, and none where that gives all.
    #[inline(always)]
    pub(crate) fn peek(&self, chunk: usize, since: u64) -> u128 {
        let tells = |it: &&ChangedRows| it.floor() <= since && since < it.latest.load(Relaxed);
        self.marks.get(chunk).filter(tells).map_or(0, ChangedRows::rows)
    }

    /// The rows written or moved in after `since`, or `None` if rows are not tracked. Bits past the
    /// last row mean nothing.
    #[inline]
    pub(crate) fn marked(&self, chunk: usize, shift: u32, since: u64) -> Option<u128> {
        let marks = self.marks.get(chunk)?;
        Some(if !self.any_changed(since) || marks.latest.load(Relaxed) <= since {
            0
        } else if marks.floor() > since {
            u128::MAX
        } else if marks.previous.load(Relaxed) <= since {
            marks.rows()
        } else {
            self.marked_over_versions(chunk, shift, since)
        })
    }

    /// Half a version can make a very old row look newer than it is, and never older.
    #[inline(never)]
    fn marked_over_versions(&self, chunk: usize, shift: u32, since: u64) -> u128 {
        let latest = self.marks[chunk].latest.load(Relaxed);
        let is_new = |row: &AtomicU32| {
            u64::from((latest as u32).wrapping_sub(row.load(Relaxed))) < latest - since
        };
        let rows = &self.marked_at[chunk << shift..];
        let mut words = rows[..rows.len().min(1 << shift)].chunks(64).map(|rows| {
            rows.iter().rev().fold(0_u64, |mask, row| 2 * mask + u64::from(is_new(row)))
        });
        u128::from(words.next().unwrap_or(0)) | u128::from(words.next().unwrap_or(0)) << 64
    }
}
