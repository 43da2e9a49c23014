//! Checks the versions and marks of a column against each other.

use std::sync::atomic::Ordering::Relaxed;

use super::ChunkVersions;

impl ChunkVersions {
    /// `used` of the `room` chunks have rows, and `now` is the world's version.
    pub(in super::super) fn check_invariants(&self, used: usize, room: usize, now: u64) {
        assert_eq!(self.versions.len(), room, "each chunk within the capacity has a version");
        let newest = self.newest.load(Relaxed);
        assert!(newest <= now, "version {newest} lies after the world's {now}");
        for version in self.versions(used) {
            assert!((1..=newest).contains(&version), "version {version} is not in 1..={newest}");
        }
        for marks in self.marks.iter().take(used) {
            let latest = marks.latest.load(Relaxed);
            assert!(marks.floor() <= latest, "marks lie after their latest, {latest}");
            assert!((1..=newest).contains(&latest), "mark {latest} is not in 1..={newest}");
        }
    }

    /// For a column, whose chunks from `used` on must be as good as new.
    pub(in super::super) fn check_vacancies(&self, used: usize, track_rows: bool) {
        assert_eq!(self.marks.len(), if track_rows { self.versions.len() } else { 0 });
        let is_blank = |chunk| {
            let marks = self.marks.get(chunk);
            self.version(chunk) == 0
                && marks.is_none_or(|marks| marks.rows() == 0 && marks.latest.load(Relaxed) == 0)
        };
        assert!((used..self.versions.len()).all(is_blank), "a chunk without rows has a version");
    }
}
