//! Finds by timing whether an option pays. It is only for choices on which no result depends.

/// How many runs each side is timed for. The first after a change finds the caches cold, so their median counts.
const SAMPLES: usize = 5;

/// The fewest and the most runs between two trials.
const REST: (f32, f32) = (128.0, 2048.0);

/// A side that has just won is tried again after this many runs, since a busy spell of the machine may have misled.
const RECHECK: f32 = 16.0;

/// A trial that loses time is repeated so rarely that it costs this share.
const BUDGET: f32 = 0.005;

/// Times some runs as they are and some with the option switched, keeps the faster, and rests.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    /// The side that won the last trial.
    is_on: bool,
    /// The runs until the next one.
    rest: u32,
    /// Those of the winner, and then those of the challenger.
    times: [f32; 2 * SAMPLES],
    taken: usize,
}

impl Trial {
    /// A trial that is about to begin.
    pub(crate) fn new(is_on: bool) -> Self {
        Self { is_on, rest: 0, times: [0.0; 2 * SAMPLES], taken: 0 }
    }

    /// Whether the next run is to have the option.
    #[inline]
    pub(crate) fn is_on(&self) -> bool {
        self.is_on != (self.taken >= SAMPLES)
    }

    /// Counts a run, and returns whether its time is wanted.
    #[inline]
    pub(crate) fn begin_run(&mut self) -> bool {
        let is_due = self.rest == 0;
        // Rust 1.95 optimises `rest -= u32::from(!is_due)` wrongly, as the tests below show in a release build.
        self.rest = self.rest.saturating_sub(1);
        is_due
    }

    /// Takes the time of a run for which it was wanted, in any unit.
    pub(crate) fn note(&mut self, time: f32) {
        self.times[self.taken] = time;
        self.taken += 1;
        let Some(tried @ [_, _, ..]) = self.times.get(SAMPLES..self.taken) else { return };
        let usual = median(&self.times[..SAMPLES]);
        let is_hopeless = tried.iter().all(|&time| time > 1.25 * usual);
        if is_hopeless || tried.len() == SAMPLES {
            let loss = tried.iter().map(|time| time / usual - 1.0).sum::<f32>();
            let wins = !is_hopeless && median(tried) < 0.98 * usual;
            let rest = if wins { RECHECK } else { REST.0.max(loss / BUDGET).min(REST.1) };
            *self = Self { rest: rest as u32, ..Self::new(self.is_on != wins) };
        }
    }
}

fn median(times: &[f32]) -> f32 {
    let is_middle =
        |time: &&f32| times.iter().filter(|other| other <= time).count() > times.len() / 2;
    times.iter().filter(is_middle).copied().fold(f32::INFINITY, f32::min)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mean time of a run, where `cost` gives it by the run's number and its side.
    fn mean(first: bool, runs: usize, cost: impl Fn(usize, bool) -> f32) -> f32 {
        let mut trial = Trial::new(first);
        let times = (0..runs).map(|run| {
            let time = cost(run, trial.is_on());
            if trial.begin_run() {
                trial.note(time);
            }
            time
        });
        times.sum::<f32>() / runs as f32
    }

    #[test]
    fn it_stays_within_two_percent_of_the_faster_side() {
        for (on, off) in [(1.0, 1.1), (1.1, 1.0), (1.0, 2.0), (2.0, 1.0), (1.0, 8.0), (1.0, 1.0)] {
            for first in [false, true] {
                let mean = mean(first, 10_000, |_, is_on| if is_on { on } else { off });
                assert!(mean < 1.02, "{mean} for {on} against {off}, from {first}");
            }
        }
    }

    #[test]
    fn it_follows_a_change_of_the_work() {
        let cost = |run, is_on| if is_on == (run < 10_000) { 1.0 } else { 1.5 };
        assert!(mean(true, 20_000, cost) < 1.02);
    }

    #[test]
    fn a_wrong_verdict_is_soon_put_right() {
        let cost = |run, is_on| {
            if is_on && run >= SAMPLES {
                1.0
            } else if is_on {
                3.0
            } else {
                2.0
            }
        };
        assert!(mean(true, 200, cost) < 1.25);
    }

    #[test]
    fn one_slow_run_decides_nothing() {
        let cost = |run, is_on| {
            if run % 7 == 0 {
                50.0
            } else if is_on {
                1.0
            } else {
                1.5
            }
        };
        assert!(mean(true, 70_000, cost) < (50.0 + 6.0 * 1.02) / 7.0);
    }
}
