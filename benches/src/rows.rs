//! The rows of the race: what each does, at what size, and the ratio it aims for.

use crate::meter::Meter;
use crate::work::Layout::{Lanes, Rows};
use crate::work::Work::{self, *};
use crate::work::bodies::Start::{Cold, Warm};
use crate::work::changes::Pattern::{Clustered, Scattered};
use crate::work::forest::Motion::{All, Churn, Roots, Sparse, Still};
use crate::work::forest::Shape::{Deep, Flat, Pairs, Wide};
use crate::work::relations::Relation::*;
use crate::work::relations::families::Order::{Any, Kept};

pub struct Row {
    pub id: &'static str,
    pub work: Work,
    pub size: usize,
    pub pace: Pace,
    /// The best peer's figure over ours should be at least this.
    pub target: f64,
}

#[rustfmt::skip]
pub static ROWS: &[Row] = &[
    row("frame_small",       Units,                               2_000, repeated(10),   2.0),
    row("frame_large",       Units,                             100_000, FRAMES,         3.5),
    row("pairs_moving",      Propagate(Pairs, Roots),           100_000, FRAMES,         2.0),
    row("steer_100k",        Steer(Rows),                       102_400, FRAMES,         5.5),
    row("lanes_steer",       Steer(Lanes),                      102_400, FRAMES,        12.0),
    row("lanes_rotate",      Rotate(Lanes),                     102_400, FRAMES,         5.0),
    row("lanes_advance",     Drift,                             102_400, FRAMES,         4.5),
    row("move_10k",          Move,                               10_000, repeated(20),   6.0),
    row("move_1m",           Move,                            1_000_000, FRAMES,         1.7),
    row("fragments_26",      Fragments { archetypes: 26 },          520, repeated(500),  1.0),
    row("fragments_1000",    Fragments { archetypes: 1_000 },   100_000, repeated(10),   2.0),
    row("rotate_1t",         Rotate(Rows),                      100_000, FRAMES,         2.0),
    row("rotate_2t",         RotateParallel,                    100_000, FRAMES,         1.8),
    row("heavy_2t",          InvertParallel,                      1_000, FRAMES,         1.0),
    row("spawn_batch_cold",  SpawnBatch(Cold),                  100_000, COLD,           1.1),
    row("spawn_batch_warm",  SpawnBatch(Warm),                  100_000, REBUILT,        2.0),
    row("spawn_one_cold",    SpawnOne(Cold),                    100_000, COLD,           1.4),
    row("spawn_one_warm",    SpawnOne(Warm),                    100_000, REBUILT,        3.0),
    row("despawn_random",    DespawnRandom,                     100_000, REBUILT,        1.5),
    row("despawn_query",     DespawnQuery,                      100_000, REBUILT,       15.0),
    row("add_remove_one",    AddRemoveOne,                       10_000, FRAMES,         2.0),
    row("add_remove_query",  AddRemoveQuery,                     10_000, FRAMES,       200.0),
    row("random_get",        RandomGet,                         100_000, FRAMES,         1.0),
    row("deferred_despawn",  DeferredDespawn,                   100_000, REBUILT,        5.0),
    row("deferred_spawn",    DeferredSpawn,                     100_000, REBUILT,        4.0),
    row("changed_clustered", Changed(Clustered),                100_000, FRAMES,        25.0),
    row("changed_scattered", Changed(Scattered),                100_000, FRAMES,         1.0),
    row("tiny_systems",      TinySystems,                           100, repeated(20),   2.5),
    row("flat_moving",       Propagate(Flat, All),              100_000, FRAMES,         1.4),
    row("wide_moving",       Propagate(Wide, All),              100_000, FRAMES,         2.5),
    row("deep_moving",       Propagate(Deep, All),              100_000, FRAMES,         3.0),
    row("flat_sparse",       Propagate(Flat, Sparse),           100_000, FRAMES,         5.0),
    row("wide_sparse",       Propagate(Wide, Sparse),           100_000, FRAMES,        12.0),
    row("deep_sparse",       Propagate(Deep, Sparse),           100_000, FRAMES,         4.0),
    row("wide_still",        Propagate(Wide, Still),            100_000, FRAMES,        15.0),
    row("wide_churn",        Propagate(Wide, Churn),            100_000, FRAMES,         2.0),
    row("toggle_half",       ToggleHalf,                        100_000, FRAMES,         2.0),
    row("cubes_frame",       Cubes,                             100_000, EARLY_FRAMES,   3.0),
    row("memory",            Memory,                            100_000, BYTES,         0.95),
    row("link_churn",        Relations(LinkChurn),               100_000, FRAMES,        1.5),
    row("unlink_wide",       Relations(Unlink(Kept)),            100_000, REBUILT,       5.0),
    row("unlink_unordered",  Relations(Unlink(Any)),             100_000, REBUILT,       0.7),
    row("family_copy",       Relations(FamilyCopy),                1_000, REBUILT,       2.0),
    row("edges_many",        Relations(EdgesMany),                10_000, REBUILT,       2.0),
    row("join",              Relations(Join(10_000)),            100_000, FRAMES,        1.0),
    row("join_few",          Relations(Join(100)),               100_000, FRAMES,        0.3),
    row("parents_first",     Relations(ParentsFirst),            100_000, FRAMES,        1.5),
    row("state_switch",      Relations(StateSwitch),              10_000, FRAMES,        1.0),
    row("react_sparse",      Relations(ReactSparse),           1_000_000, FRAMES,        1.2),
    row("react_hooks",       Relations(ReactHooks),            1_000_000, FRAMES,        1.0),
    row("react_bulk",        Relations(ReactBulk),               100_000, FRAMES,        2.0),
    row("index_churn",       Relations(IndexChurn),              100_000, FRAMES,        1.0),
    row("sorted",            Relations(Sorted),                  100_000, FRAMES,        3.0),
];

const fn row(id: &'static str, work: Work, size: usize, pace: Pace, target: f64) -> Row {
    Row { id, work, size, pace, target }
}

/// # Panics
///
/// If there is no such row.
pub fn find(id: &str) -> &'static Row {
    ROWS.iter().find(|row| row.id == id).unwrap_or_else(|| panic!("there is no row `{id}`"))
}

/// Small, yet enough for two wide trees and a score of changed entities.
const CHECK_SIZE: usize = 2_000;

/// Whether a tool measures, or only shows that it works.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Full,
    Check,
}

impl Effort {
    pub fn pick<T>(self, full: T, check: T) -> T {
        if self == Self::Full { full } else { check }
    }

    pub fn size(self, full: usize) -> usize {
        self.pick(full, full.min(CHECK_SIZE))
    }

    pub fn pace(self, full: Pace) -> Pace {
        self.pick(full, Pace { discarded: 0, kept: 1, max_laps: 1, ..full })
    }
}

impl Row {
    pub fn matches(&self, filter: &str) -> bool {
        self.id.contains(filter) || (filter == "relations" && matches!(self.work, Relations(_)))
    }

    pub fn check_rounds(&self) -> usize {
        match self.work {
            // Far enough to be well into the second wave.
            Cubes => 300,
            _ => 4,
        }
    }
}

/// How a row's turns are played.
#[derive(Clone, Copy)]
pub struct Pace {
    pub meter: Meter,
    /// Rounds at the start of each turn that only win back the processor's caches.
    pub discarded: usize,
    /// Rounds of each turn that count.
    pub kept: usize,
    pub max_laps: usize,
}

/// For work that a program does frame after frame on the same entities.
pub const FRAMES: Pace = repeated(1);

/// Stops after 27 frames, when nine cubes in ten are still falling.
const EARLY_FRAMES: Pace = Pace { max_laps: 5, ..FRAMES };

/// For work whose `prepare` step goes over the whole world anyway.
const REBUILT: Pace = Pace { discarded: 0, kept: 1, ..FRAMES };

const COLD: Pace = Pace { meter: Meter::ColdTime, ..REBUILT };

const BYTES: Pace = Pace { meter: Meter::Bytes, max_laps: 1, ..REBUILT };

pub const fn repeated(repeats: u32) -> Pace {
    Pace { meter: Meter::Time { repeats }, discarded: 1, kept: 4, max_laps: 40 }
}
