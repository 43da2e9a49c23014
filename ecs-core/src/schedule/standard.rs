//! The groups and playback points that every schedule has.

use std::any::TypeId;

use ecs_macros::{playback_point, system_group};

use crate::commands::EndSimulation;
use crate::system::{Band, System, SystemSpec};

/// The first group of a frame.
#[system_group(no_bootstrap)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Initialization;

/// The second group of a frame, and the group of a system that names none.
#[system_group(no_bootstrap)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Simulation;

/// The last group of a frame.
#[system_group(no_bootstrap)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Presentation;

/// Runs once for each 1/60 s that has passed, at the start of [`Simulation`]. See
/// [`Schedule::set_step`](crate::Schedule::set_step).
#[system_group(no_bootstrap, first, after = BeginSimulation, fixed_step = 1.0 / 60.0)]
#[derive(Clone, Copy, Debug, Default)]
pub struct FixedStep;

/// Runs at the start of [`Simulation`], in the frames that come 66 ms or more after its last run.
#[system_group(no_bootstrap, first, after = BeginSimulation, variable_rate = 0.066)]
#[derive(Clone, Copy, Debug, Default)]
pub struct VariableRate;

/// Brings world matrices up to date. It follows the systems of [`Simulation`] that do not ask to
/// come after it.
#[system_group(no_bootstrap)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Transform;

/// Runs at the end of [`Simulation`], before [`EndSimulation`].
#[system_group(no_bootstrap, last)]
#[derive(Clone, Copy, Debug, Default)]
pub struct LateSimulation;

macro_rules! points {
    ($($(#[$doc:meta])* $name:ident: $group:ident, $band:ident;)*) => {
        $(
            #[playback_point(no_bootstrap, group = $group, $band)]
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default)]
            pub struct $name;
        )*
        const POINTS: &[&SystemSpec] = &[$($name::SPEC),*];
    };
}

points! {
    /// Plays commands at the start of [`Initialization`].
    BeginInitialization: Initialization, first;
    /// Plays commands at the end of [`Initialization`].
    EndInitialization: Initialization, last;
    /// Plays commands at the start of [`Simulation`].
    BeginSimulation: Simulation, first;
    #[declared_elsewhere]
    EndSimulation: Simulation, last;
    /// Plays commands at the start of each tick of [`FixedStep`].
    BeginFixedStep: FixedStep, first;
    /// Plays commands at the end of each tick of [`FixedStep`].
    EndFixedStep: FixedStep, last;
    /// Plays commands at the start of each run of [`VariableRate`].
    BeginVariableRate: VariableRate, first;
    /// Plays commands at the end of each run of [`VariableRate`].
    EndVariableRate: VariableRate, last;
    /// Plays commands at the start of [`Presentation`].
    BeginPresentation: Presentation, first;
}

/// The groups that a frame runs. They have no parent, and are the first members of a schedule.
pub(super) const ROOTS: [&SystemSpec; 3] =
    [Initialization::SPEC, Simulation::SPEC, Presentation::SPEC];

/// All standard members, in the order they are added.
pub(super) fn members() -> impl Iterator<Item = &'static SystemSpec> {
    let inner = [FixedStep::SPEC, VariableRate::SPEC, Transform::SPEC, LateSimulation::SPEC];
    ROOTS.into_iter().chain(inner).chain(POINTS.iter().copied())
}

/// Whether a member goes as late as its constraints allow, rather than in the order added.
pub(super) fn goes_late(spec: &SystemSpec) -> bool {
    let is_end =
        spec.band == Band::Last && POINTS.iter().any(|point| point.label.id == spec.label.id);
    is_end || spec.label.id == TypeId::of::<Transform>()
}
