//! Takes the reading of one round.

use std::hint::black_box;
use std::time::Instant;

use crate::heap;

/// What a round measures.
#[derive(Clone, Copy, PartialEq)]
pub enum Meter {
    /// Nanoseconds per call, over this many calls of `run`. Work that is too
    /// short for the clock is repeated, with no `prepare` in between.
    Time { repeats: u32 },
    /// Nanoseconds, starting with no free pages in the allocator, so that the
    /// cost of fresh memory does not depend on who ran before.
    ColdTime,
    /// Heap bytes that `run` allocated and kept.
    Bytes,
    /// Nothing, but it tells Callgrind where the round begins and ends.
    Instructions,
}

impl Meter {
    pub fn read(self, mut run: impl FnMut()) -> f64 {
        match self {
            Self::Time { repeats } => {
                let start = Instant::now();
                for _ in 0..repeats {
                    run();
                }
                start.elapsed().as_nanos() as f64 / f64::from(repeats)
            }
            Self::ColdTime => {
                heap::release_free_pages();
                Self::Time { repeats: 1 }.read(run)
            }
            Self::Bytes => heap::bytes_kept_by(run) as f64,
            Self::Instructions => {
                round_begins();
                run();
                round_ends();
                0.0
            }
        }
    }
}

// Callgrind is given the names of these two.
#[inline(never)]
fn round_begins() {
    black_box(0);
}

#[inline(never)]
fn round_ends() {
    black_box(1);
}
