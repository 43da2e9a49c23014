//! Measures the contestants of one row against each other.
//!
//! They take turns, in a new order each lap, so that a slow spell of the
//! machine falls on all alike. Everyone plays the same number of rounds, which
//! is what makes their checksums comparable.

use std::fmt;
use std::thread;
use std::time::{Duration, Instant};

use crate::contestant::{Contestant, FOR_LOOP, OURS};
use crate::rows::{Effort, Pace, Row};
use crate::work::Checksum;

/// No new lap starts after this long, once `MIN_LAPS` are done.
const BUDGET: Duration = Duration::from_secs(2);
const MIN_LAPS: usize = 5;

/// One round to allocate and fill caches, and one for its changes to age.
pub const WARM_UP_ROUNDS: usize = 2;

/// Lets the last contestant's workers stop spinning before the next turn.
pub const PAUSE: Duration = Duration::from_millis(1);

/// A contestant's median, in nanoseconds or bytes per item.
pub struct Score {
    pub library: &'static str,
    pub variant: String,
    pub in_ratio: bool,
    pub median: f64,
}

pub struct Outcome<'a> {
    pub row: &'a Row,
    /// Best first.
    pub scores: Vec<Score>,
}

impl<'a> Outcome<'a> {
    fn new(row: &'a Row, size: usize, field: &[Contestant], medians: Vec<f64>) -> Self {
        let items = row.work.items(size) as f64;
        let mut scores: Vec<Score> = (field.iter().zip(medians))
            .map(|(contestant, median)| Score {
                library: contestant.library,
                variant: contestant.variant.clone(),
                in_ratio: contestant.in_ratio,
                median: median / items,
            })
            .collect();
        scores.sort_by(|a, b| a.median.total_cmp(&b.median));
        Self { row, scores }
    }

    pub fn ours(&self) -> Option<&Score> {
        self.counted().find(|score| score.library == OURS)
    }

    pub fn best_peer(&self) -> Option<&Score> {
        self.counted().find(|score| score.library != OURS)
    }

    pub fn ratio(&self) -> Option<f64> {
        Some(self.best_peer()?.median / self.ours()?.median)
    }

    pub fn meets_target(&self) -> bool {
        self.ratio().is_some_and(|ratio| ratio >= self.row.target)
    }

    pub fn for_loop(&self, library: &str) -> Option<&Score> {
        self.scores.iter().find(|score| score.library == library && score.variant == FOR_LOOP)
    }

    fn counted(&self) -> impl Iterator<Item = &Score> {
        self.scores.iter().filter(|score| score.in_ratio)
    }
}

pub fn measure<'a>(row: &'a Row, field: &mut [Contestant]) -> Result<Outcome<'a>, Mismatch> {
    let medians = medians(row.id, row.pace, field)?;
    Ok(Outcome::new(row, row.size, field, medians))
}

/// Plays only enough for the checksums to mean something. The figures do not.
pub fn check<'a>(row: &'a Row, field: &mut [Contestant]) -> Result<Outcome<'a>, Mismatch> {
    let medians = (field.iter_mut())
        .map(|contestant| median(&mut contestant.play(row.check_rounds(), row.pace.meter)))
        .collect();
    compare_checksums(row.id, field)?;
    Ok(Outcome::new(row, Effort::Check.size(row.size), field, medians))
}

/// Each contestant's median reading of a round, in the order of `field`.
pub fn medians(
    id: &'static str,
    pace: Pace,
    field: &mut [Contestant],
) -> Result<Vec<f64>, Mismatch> {
    for contestant in field.iter_mut() {
        contestant.play(WARM_UP_ROUNDS, pace.meter);
    }

    let mut readings = vec![Vec::new(); field.len()];
    let mut order: Vec<usize> = (0..field.len()).collect();
    let mut rng = fastrand::Rng::with_seed(0);
    let start = Instant::now();
    for lap in 0..pace.max_laps {
        if lap >= MIN_LAPS && start.elapsed() > BUDGET {
            break;
        }
        rng.shuffle(&mut order);
        for &i in &order {
            thread::sleep(PAUSE);
            let turn = field[i].play(pace.discarded + pace.kept, pace.meter);
            readings[i].extend_from_slice(&turn[pace.discarded..]);
        }
    }
    compare_checksums(id, field)?;
    Ok(readings.iter_mut().map(|readings| median(readings)).collect())
}

pub fn median(readings: &mut [f64]) -> f64 {
    readings.sort_by(f64::total_cmp);
    let len = readings.len();
    readings[(len - 1) / 2].midpoint(readings[len / 2])
}

pub fn compare_checksums(id: &'static str, field: &mut [Contestant]) -> Result<(), Mismatch> {
    compare(id, field.iter_mut().map(|it| (it.name(), it.checksum())).collect())
}

pub fn compare(id: &'static str, checksums: Vec<(String, Checksum)>) -> Result<(), Mismatch> {
    if (checksums.iter()).all(|(_, sum)| sum.agrees_with(&checksums[0].1)) {
        Ok(())
    } else {
        Err(Mismatch { row: id, checksums })
    }
}

/// The contestants of a row did not all do the same work.
pub struct Mismatch {
    row: &'static str,
    checksums: Vec<(String, Checksum)>,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the checksums of `{}` disagree", self.row)?;
        for (name, checksum) in &self.checksums {
            write!(f, "\n  {checksum}  {name}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contestant::Entry;
    use crate::rows::ROWS;

    fn counter(library: &'static str, step: u64) -> Contestant {
        Entry::new(library, "counter", 0)
            .run(move |total| *total += step)
            .checksum(|total| Checksum::of_total(*total))
    }

    #[test]
    fn contestant_that_does_other_work_fails_the_row() {
        let mut field = [counter(OURS, 1), counter("peer", 2).outside_ratio()];
        assert!(measure(&ROWS[0], &mut field).is_err());
    }

    #[test]
    fn variant_outside_the_ratio_is_never_the_best_peer() {
        let mut field = [counter(OURS, 1), counter("peer", 1).outside_ratio()];
        let outcome = measure(&ROWS[0], &mut field).ok().unwrap();
        assert_eq!(outcome.scores.len(), 2);
        assert!(outcome.best_peer().is_none());
    }
}
