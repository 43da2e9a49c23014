//! What the steps of a bake go by.

use std::any::{Any, TypeId};

use disqualified::ShortName;
use ecs_core::{Schedule, World};
use rustc_hash::FxHashSet;

use super::baker::Baker;
use crate::authoring::usage::TransformUsage;
use crate::diagnostics::error::BakeError;
use crate::import::ImportSettings;

/// When a baking system runs.
///
/// See [`Bakery::with_system`](crate::Bakery::with_system) for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BakeStage {
    /// Before any baker, on the empty baking world. The entities that it creates are for the later
    /// stages to work with, and get [`BakingOnly`](crate::BakingOnly).
    Pre,
    /// After the bakers, once the entities have their transform components.
    Main,
    /// Last, once the linked entity groups are made.
    Post,
}

/// A baker besides the type's own.
pub(crate) struct ExtraBaker {
    pub(crate) authoring: TypeId,
    pub(crate) name: ShortName<'static>,
    pub(crate) run: Box<dyn Fn(&dyn Any, &mut Baker) -> Result<(), BakeError> + Send + Sync>,
}

#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) import: ImportSettings,
    pub(crate) bakers: Vec<ExtraBaker>,
    pub(crate) systems: Vec<(BakeStage, Box<dyn Fn(&mut Schedule) + Send + Sync>)>,
    /// Each removes one temporary type.
    pub(crate) sweeps: Vec<fn(&mut World) -> Result<usize, ecs_core::Error>>,
    pub(crate) chunk_defaults: FxHashSet<TypeId>,
    pub(crate) every_node: Option<TransformUsage>,
}
