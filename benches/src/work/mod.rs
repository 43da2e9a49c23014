//! What the contestants are asked to do, and the inputs they share.
//!
//! Every input is a pure function of the size and the round, so each
//! contestant makes its own copy and all get the same.

pub mod bodies;
pub mod changes;
mod checksum;
pub mod components;
pub mod cubes;
pub mod forest;
pub mod fragments;
pub mod kernels;
pub mod movers;
pub mod random;
pub mod relations;
pub mod saving;
pub mod toggles;
pub mod units;

pub use checksum::Checksum;

use bodies::Start;
use changes::Pattern;
use forest::{Motion, Shape};
use relations::Relation;

/// The length of a frame in seconds.
pub const DT: f32 = 1.0 / 60.0;

/// Busy threads, the caller's included, wherever work may be parallel.
pub const THREADS: usize = 2;

/// One round's work on `size` items. It is for one thread unless it says otherwise.
#[derive(Clone, Copy)]
pub enum Work {
    /// One frame of a game, on up to [`THREADS`] threads. See [`units`].
    Units,
    /// Apply [`movers::Steer`] to every entity.
    Steer(Layout),
    /// Apply [`movers::Drift`] to every entity. Ours has `#[component(lanes)]`.
    Drift,
    /// Apply [`kernels::Move`] to every entity.
    Move,
    /// Scale one float per entity, across many archetypes. See [`fragments`].
    Fragments { archetypes: usize },
    /// Apply [`kernels::Rotate`] to every entity.
    Rotate(Layout),
    /// The same on [`THREADS`] threads.
    RotateParallel,
    /// Apply [`kernels::Invert`] to every entity, on [`THREADS`] threads.
    InvertParallel,
    /// Spawn [`bodies::body`] for each index in one call. The values may be laid
    /// out beforehand in plain arrays, but not in the world's own storage.
    /// Checksum: [`bodies::checksum`] of each.
    SpawnBatch(Start),
    /// The same with one call per entity.
    SpawnOne(Start),
    /// Despawn all bodies by id, in [`random::shuffled`] order. `prepare` spawns
    /// them again in the same world, beside the [`bodies::bystanders`].
    /// Checksum: every `Position` that is left.
    DespawnRandom,
    /// The same, but despawn whatever has a `Matrix`.
    DespawnQuery,
    /// Give [`components::ADDED_HEALTH`] to each [`kernels::Move`] entity by id,
    /// then take it from each. Checksum: add once more and take every `Health`,
    /// then remove and take every `Health` and every `Position`.
    AddRemoveOne,
    /// The same for whatever has a `Position`, with no list of ids at hand.
    AddRemoveQuery,
    /// Look up each body's `Position` in [`random::shuffled`] order.
    /// Checksum: the total of `Position::key` over all rounds.
    RandomGet,
    /// As `DespawnQuery`, but [`THREADS`] threads record one command per entity
    /// in the library's command buffers, which are then played back.
    DeferredDespawn,
    /// For each entity with a `Slot`, [`THREADS`] threads record one command that
    /// spawns that slot's body; then play back. `prepare` despawns the bodies.
    /// Checksum: as `SpawnBatch`.
    DeferredSpawn,
    /// Find the entities that `prepare` wrote to. See [`changes`].
    Changed(Pattern),
    /// Run `size` systems that each add one to the same `Counter`, a resource or
    /// singleton. Checksum: the counter as a total.
    TinySystems,
    /// Move nodes, then update world matrices, on up to [`THREADS`] threads.
    /// See [`forest`].
    Propagate(Shape, Motion),
    /// Switch entities on and off, then move those that are on. See [`toggles`].
    ToggleHalf,
    /// One frame of falling cubes, on up to [`THREADS`] threads. See [`cubes`].
    Cubes,
    /// Create a world and spawn the bodies in it; `prepare` drops the last one.
    /// Checksum: as `SpawnBatch`.
    Memory,
    /// Links, exclusive components, reactions and indexes.
    Relations(Relation),
}

/// How we store the component that a loop writes. The peers have only rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Rows,
    /// With `#[component(lanes)]`.
    Lanes,
}

impl Work {
    /// What a round's reading is divided by.
    pub fn items(self, size: usize) -> usize {
        match self {
            Self::Propagate(shape, _) => shape.nodes(size),
            Self::Relations(Relation::FamilyCopy) => size * relations::families::TREE_NODES,
            Self::Relations(Relation::ReactSparse | Relation::ReactHooks) => {
                2 * relations::reactions::changes(size)
            }
            _ => size,
        }
    }
}
