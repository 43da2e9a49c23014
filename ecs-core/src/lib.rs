//! An entity component system with the programming model of Unity Entities, in safe Rust.
//!
//! Its goals, in order: safe code cannot cause undefined behaviour; the same program gives the same
//! bits on any number of threads; and ordinary code is fast on a stock release build.
//!
//! ```
//! use ecs_core::prelude::*;
//!
//! #[derive(Component)]
//! struct Position(f32);
//!
//! #[derive(Component)]
//! struct Velocity(f32);
//!
//! /// Runs once per matching entity, in parallel, vectorised.
//! #[system(parallel)]
//! fn advance(position: &mut Position, velocity: &Velocity, time: Time) {
//!     position.0 += velocity.0 * time.delta();
//! }
//!
//! let mut world = World::new();
//! let ball = world.spawn((Position(0.0), Velocity(8.0)));
//! let mut schedule = Schedule::new();
//! schedule.add(AdvanceSystem);
//! schedule.update(&mut world, 0.25)?;
//! assert_eq!(world.get::<Position>(ball).unwrap().0, 2.0);
//! # Ok::<(), ecs_core::Error>(())
//! ```
//!
//! A [`World`] holds the data and a [`Schedule`] the systems. The manual is in the repository's
//! `docs` folder.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `glam` | `StateHash` and `MapEntities` for glam's types. `ecs-transforms` switches it on |
//! | `libm` | `sin`, `exp` and their like in [`math`], which give the same bits on every platform |
//! | `reflect` | Access to saved types by name. `ecs-reflect` switches it on |
//! | `serde` | Saves: `World::save` and `World::load` |
//! | `tracing` | A span for each system and job |

// The macros name this crate, and it uses them itself.
extern crate self as ecs_core;

// Each layer uses only those before it, which `tests/tests/layout` checks.
#[macro_use]
mod util;

mod error;
#[allow(unsafe_code)]
mod isa;
pub mod math;

mod entity;

mod component;
mod random;

mod state;

mod access;

mod storage;

mod pool;

mod world;

mod query;

mod commands;
mod events;
mod hook;

mod game_state;
mod task;

mod param;

mod job;

mod system;

mod schedule;

#[cfg(feature = "serde")]
mod save;
mod snapshot;
mod support;
mod timeline;

pub use access::Variant;
pub use commands::{
    CommandBuffer, CommandList, DeferredSelection, EndOfTick, EndSimulation, PlaybackPoint,
};
pub use component::link::{Acyclic, EdgesMut, Editable, Link, Path, Source, Sources};
pub use component::{
    AnyComponent, AnyElement, Buffer, BufferElement, Bundle, Component, ComponentSet,
    ComponentType, Disabled, Enableable, Lane, LaneMut, LinkedEntityGroup, LocalEntity, Prefab,
    StateHash, StateHasher, ValueMut, ValueRef, kind,
};
pub use ecs_macros::{
    Bundle, Component, Event, MapEntities, Param, Resource, StateHash, States, WorldState, aspect,
    component_set, job, playback_point, system, system_group, write_group,
};
pub use entity::{Entity, MapEntities};
pub use error::{Error, ErrorKind, Outcome};
pub use game_state::{DespawnOnExit, State, States};
pub use hook::Hook;
pub use isa::Isa;
pub use job::{ClosureJob, Fill, Job, JobIndex, Jobs, ParallelJob};
pub use param::{
    Array, ArrayMut, Batches, CallInfo, Commands, Emit, EventIter, Events, Exited, Index, ItemOf,
    Local, Matches, OneOf, Param, ParamState, PerThread, Removable, Removal, Removals, Removed,
    Res, ResMut, Scratch, Setup, Single, SystemParam, SystemState, Tasks,
};
pub use pool::{JobHandle, Workers};
pub use query::{
    Absent, Added, Changed, ChildrenFirst, Chunk, ChunkData, ChunkMut, Despawned, Distinct,
    DynamicQuery, Edges, Edit, Enabled, EnabledMut, Entered, Exit, Has, IgnoreEnabled,
    IncludeDisabled, IncludePrefabs, Lookup, Or, OrderChanged, ParentsFirst, Present, Query,
    QueryBuilder, QueryData, QueryFilter, QueryIter, QueryMask, QueryRef, ReadItem, ReadOnly,
    ReadOnlyData, RowSet, Selection, SortedBy, Up, Via, With, WithAspect, WithDisabled, Without,
    WriteGroups,
};
pub use random::Random;
#[cfg(feature = "serde")]
pub use save::{DroppedLink, Loaded, Loader, OldValue, PendingSave, Save};
pub use schedule::{
    BeginFixedStep, BeginInitialization, BeginPresentation, BeginSimulation, BeginVariableRate,
    Configure, EndFixedStep, EndInitialization, EndVariableRate, FixedStep, Initialization,
    JobInfo, LateSimulation, MemberId, MemberInfo, MemberKind, NoBootstrap, Overstep, Plugin,
    Plugins, Presentation, Schedule, Simulation, Stepped, SystemTest, Systems, Timing, Transform,
    Turn, VariableRate,
};
pub use snapshot::{Desync, Difference, Digest, Replay, Snapshot, SyncReport};
pub use state::{Resource, SaveReader, SaveWriter, WorldState};
pub use storage::index::Indexed;
pub use system::{Group, System};
pub use task::{Cancellation, Task};
pub use timeline::{Divergence, Held, History, RecordOptions, Timeline, Write};
pub use util::sort_key::SortKey;
pub use world::{ArchetypeInfo, By, ComponentInfo, Patch, Patched, Time, Version, World, WorldId};

/// What most programs need: `use ecs_core::prelude::*`.
pub mod prelude {
    #[doc(hidden)]
    pub use crate::support::habits::BevyHabits as _;
    pub use crate::{
        Absent, Added, Array, ArrayMut, BeginFixedStep, BeginInitialization, BeginPresentation,
        BeginSimulation, Buffer, Bundle, Changed, ChildrenFirst, Chunk, ChunkMut, CommandBuffer,
        Commands, Component, DespawnOnExit, Despawned, Disabled, Edit, Emit, Enabled, EnabledMut,
        EndFixedStep, EndInitialization, EndSimulation, Entered, Entity, Event, Events, Exited,
        Fill, FixedStep, Has, Hook, IgnoreEnabled, IncludeDisabled, IncludePrefabs, Index,
        Initialization, JobHandle, JobIndex, Jobs, LateSimulation, LinkedEntityGroup, Local,
        LocalEntity, Lookup, MapEntities, OneOf, Or, OrderChanged, Overstep, Param, ParentsFirst,
        PerThread, Plugin, Plugins, Prefab, Present, Presentation, Query, Removed, Res, ResMut,
        Resource, Schedule, Scratch, Simulation, Single, SortedBy, Sources, State, StateHash,
        States, SystemState, Task, Tasks, Time, Transform, Up, Via, With, WithAspect, WithDisabled,
        Without, World, WriteGroups,
    };
    pub use ecs_macros::{
        aspect, component_set, job, playback_point, system, system_group, write_group,
    };
}

/// What the macros' output and the fuzzers name. It is not part of the stable API.
#[doc(hidden)]
pub mod __private {
    pub use inventory;

    pub use crate::access::{
        Access, LoopHints, Maths, Owner, Parameter, Signature, Term, blocks_parallel, check_param,
        has_fault,
    };
    pub use crate::component::link::{
        End, ListsSources, Many, One, OpenFields, SourceElement, SourcesSpec, relations_of_list,
        source_fns,
    };
    pub use crate::component::{
        Blank, BundleTypes, ComponentFns, ComponentOptions, Fallback, HashFn, Ids, Lends, NoIds,
        NoParts, PackedHash, PartsOf, Probe, Reach, Visitor, Whole, check_lanes, id_in,
        map_generic, type_key, ways,
    };
    pub use crate::component::{
        Departures, KeyKind, Relations, Required, RequiredDefault, SetName, Side,
    };
    pub use crate::entity::{IdMarker, StandsFor};
    pub use crate::events::EventMarks;
    pub use crate::game_state::{is_local_state, state_if};
    pub use crate::hook::{run_hook, run_link_hook};
    pub use crate::isa::Compiled;
    pub use crate::job::{Batch, ChunkArg, RowArg, TileScratch, Tiles};
    pub use crate::param::Args;
    pub use crate::param::ByEdge;
    pub use crate::query::{Cursor, Spot};
    #[cfg(feature = "serde")]
    pub use crate::save::{
        AfterLoad, Migrate, Saved, SavedEvent, SavedLink, SavedResource, SavedStates, SavedType,
        Serde, load_game_state, load_state, migrate, save_game_state, save_state,
    };
    #[cfg(feature = "reflect")]
    pub use crate::save::{Reflected, ReflectedResource, boxed_default};
    pub use crate::schedule::{Constructible, Registration, check_step};
    pub use crate::state::{AsState, Copied, NotSaved, hash_with, refuse_to_save};
    pub use crate::storage::index::{ByOrd, ByTotalCmp, Hashed, Ordered};
    pub use crate::support::gate::{
        Bool, LacksDefault, Otherwise, Passed, Test, VisitsRows, WritesNoField, WritesOnlyItsRow,
        never, refuse, require,
    };
    pub use crate::support::habits::OfFunction;
    pub use crate::support::zeros::Operand;
    pub use crate::system::{Band, Pace, Requirement, Role, RunIf, Stage, SystemSpec, Transition};
    pub use crate::util::anchor::{Anchor, Anchors, Mark};
    pub use crate::util::name::Label;
    pub use crate::world::Rules;
    pub use crate::world::check_invariants;
    #[cfg(feature = "reflect")]
    pub use crate::world::{Dynamic, DynamicFns, DynamicValue};
    #[cfg(feature = "serde")]
    pub use serde;
}
