//! One library's way of doing one row's work.
//!
//! A contestant is some state and three steps. Each round calls `prepare`,
//! which is not measured, and then `run`, which is. `checksum` is called once,
//! after the last round.

use std::hint::black_box;

use crate::meter::Meter;
use crate::work::Checksum;

/// The library name that marks a contestant as ours.
pub const OURS: &str = "ours";

/// The variant that is a plain `for` loop over a query.
pub const FOR_LOOP: &str = "for loop";

/// Calls the given function on the state, on a thread of its choice.
pub type Host<S> = fn(&mut S, &mut (dyn FnMut(&mut S) + Send));

type Prepare<S> = Box<dyn Fn(&mut S, usize) + Sync>;
type Run<S> = Box<dyn Fn(&mut S) + Sync>;

/// Builds a [`Contestant`].
pub struct Entry<S> {
    library: &'static str,
    variant: String,
    state: S,
    host: Host<S>,
    prepare: Prepare<S>,
    run: Run<S>,
}

impl<S: 'static> Entry<S> {
    pub fn new(library: &'static str, variant: impl Into<String>, state: S) -> Self {
        Self {
            library,
            variant: variant.into(),
            state,
            host: |state, rounds| rounds(state),
            prepare: Box::new(|_, _| {}),
            run: Box::new(|_| panic!("an entry needs a `run` step")),
        }
    }

    /// Plays the rounds through `host` instead of on the main thread.
    pub fn host(mut self, host: Host<S>) -> Self {
        self.host = host;
        self
    }

    /// Sets the step before each round. It gets the round's number, from 0.
    pub fn prepare(mut self, prepare: impl Fn(&mut S, usize) + Sync + 'static) -> Self {
        self.prepare = Box::new(prepare);
        self
    }

    /// Sets the measured step.
    pub fn run(mut self, run: impl Fn(&mut S) + Sync + 'static) -> Self {
        self.run = Box::new(run);
        self
    }

    /// Sets the last step and finishes the contestant.
    pub fn checksum(self, checksum: impl Fn(&mut S) -> Checksum + 'static) -> Contestant {
        Contestant {
            library: self.library,
            variant: self.variant.clone(),
            in_ratio: true,
            player: Box::new(Playing { entry: self, checksum, played: 0 }),
        }
    }
}

/// State that knows its own three steps, for work that is written once for all libraries.
pub trait Script: 'static {
    fn prepare(&mut self, _round: usize) {}
    fn run(&mut self);
    fn checksum(&mut self) -> Checksum;
}

impl<S: Script> Entry<S> {
    pub fn scripted(self) -> Contestant {
        self.prepare(S::prepare).run(S::run).checksum(S::checksum)
    }
}

pub struct Contestant {
    pub library: &'static str,
    pub variant: String,
    pub in_ratio: bool,
    player: Box<dyn Player>,
}

impl Contestant {
    /// Keeps this variant in the listing and the checksum test, but out of the ratio.
    pub fn outside_ratio(mut self) -> Self {
        self.in_ratio = false;
        self
    }

    pub fn name(&self) -> String {
        format!("{} ({})", self.library, self.variant)
    }

    /// Plays `rounds` more rounds and returns the reading of each.
    pub fn play(&mut self, rounds: usize, meter: Meter) -> Vec<f64> {
        self.player.play(rounds, meter)
    }

    pub fn checksum(&mut self) -> Checksum {
        self.player.checksum()
    }
}

trait Player {
    fn play(&mut self, rounds: usize, meter: Meter) -> Vec<f64>;
    fn checksum(&mut self) -> Checksum;
}

struct Playing<S, C> {
    entry: Entry<S>,
    checksum: C,
    played: usize,
}

impl<S, C: Fn(&mut S) -> Checksum> Player for Playing<S, C> {
    fn play(&mut self, rounds: usize, meter: Meter) -> Vec<f64> {
        let (prepare, run) = (&self.entry.prepare, &self.entry.run);
        let first = self.played;
        let mut readings = Vec::with_capacity(rounds);
        (self.entry.host)(&mut self.entry.state, &mut |state| {
            for round in first..first + rounds {
                prepare(state, round);
                readings.push(meter.read(|| run(black_box(state))));
            }
        });
        self.played += rounds;
        readings
    }

    fn checksum(&mut self) -> Checksum {
        (self.checksum)(&mut self.entry.state)
    }
}
