//! The groups and playback points that every schedule has.

use std::any::TypeId;

use ecs_macros::{playback_point, system_group};

use crate::commands::EndSimulation;
use crate::system::{Band, System, SystemSpec};

/// The first group of a frame.
///
/// See [`Simulation`](crate::Simulation) for an example.
#[system_group(no_bootstrap)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Initialization;

/// The second group of a frame, and the group of a system that names none.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// # #[derive(Resource, Default)] struct Log(Vec<&'static str>);
/// #[system(group = Presentation)]
/// fn draw(mut log: ResMut<Log>) { log.0.push("draw") }
///
/// #[system(group = LateSimulation)]
/// fn aim_camera(mut log: ResMut<Log>) { log.0.push("camera") }
///
/// #[system]
/// fn walk(mut log: ResMut<Log>) { log.0.push("walk") }
///
/// #[system(group = Initialization)]
/// fn read_input(mut log: ResMut<Log>) { log.0.push("input") }
///
/// # world.init_resource::<Log>();
/// schedule.add_all((DrawSystem, AimCameraSystem, WalkSystem, ReadInputSystem));
/// schedule.update(&mut world, 0.01)?;
/// assert_eq!(world.resource::<Log>()?.0, ["input", "walk", "camera", "draw"]);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[system_group(no_bootstrap)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Simulation;

/// The last group of a frame.
///
/// See [`Simulation`](crate::Simulation) for an example.
#[system_group(no_bootstrap)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Presentation;

/// Runs once for each 1/60 s that has passed, at the start of [`Simulation`]. See
/// [`Schedule::set_step`](crate::Schedule::set_step).
///
/// Put in it what must not depend on the frame rate, such as physics.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// #[system(parallel, group = FixedStep)]
/// fn poison(health: &mut Health) {
///     health.0 -= 1;
/// }
///
/// world.spawn(Health(10));
/// schedule.add(PoisonSystem).set_step::<FixedStep>(0.125);
/// schedule.update(&mut world, 0.25)?; // the first tick comes at once
/// schedule.update(&mut world, 0.25)?; // two more
/// assert_eq!(world.single::<Health>()?.0, 7);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[system_group(no_bootstrap, first, after = BeginSimulation, fixed_step = 1.0 / 60.0)]
#[derive(Clone, Copy, Debug, Default)]
pub struct FixedStep;

/// Runs at the start of [`Simulation`], in the frames that come 66 ms or more after its last run.
///
/// It suits work that need not be done in every frame, such as planning.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Resource, Clone, Default)] struct Score(u32);
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// use ecs_core::VariableRate;
///
/// #[system(group = VariableRate)]
/// fn plan(mut score: ResMut<Score>) {
///     score.0 += 1;
/// }
///
/// # world.init_resource::<Score>();
/// schedule.add(PlanSystem);
/// for _ in 0..10 {
///     schedule.update(&mut world, 0.01)?;
/// }
/// assert_eq!(world.resource::<Score>()?.0, 2);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[system_group(no_bootstrap, first, after = BeginSimulation, variable_rate = 0.066)]
#[derive(Clone, Copy, Debug, Default)]
pub struct VariableRate;

/// Brings world matrices up to date. It follows the systems of [`Simulation`] that do not ask to
/// come after it.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut schedule = Schedule::new();
/// #[system(after = Transform)]
/// fn aim_camera() {} // sees this frame's matrices
///
/// #[system]
/// fn walk() {}
///
/// let frame = schedule.add_all((AimCameraSystem, WalkSystem)).explain();
/// assert!(frame.find("walk").unwrap() < frame.find("aim_camera").unwrap());
/// ```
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
    ///
    /// See [`PlaybackPoint`](crate::PlaybackPoint) for an example.
    BeginInitialization: Initialization, first;
    /// Plays commands at the end of [`Initialization`].
    ///
    /// See [`PlaybackPoint`](crate::PlaybackPoint) for an example.
    EndInitialization: Initialization, last;
    /// Plays commands at the start of [`Simulation`].
    ///
    /// See [`PlaybackPoint`](crate::PlaybackPoint) for an example.
    BeginSimulation: Simulation, first;
    #[declared_elsewhere]
    EndSimulation: Simulation, last;
    /// Plays commands at the start of each tick of [`FixedStep`].
    ///
    /// See [`PlaybackPoint`](crate::PlaybackPoint) for an example.
    BeginFixedStep: FixedStep, first;
    /// Plays commands at the end of each tick of [`FixedStep`].
    ///
    /// See [`PlaybackPoint`](crate::PlaybackPoint) for an example.
    EndFixedStep: FixedStep, last;
    /// Plays commands at the start of each run of [`VariableRate`].
    ///
    /// See [`PlaybackPoint`](crate::PlaybackPoint) for an example.
    BeginVariableRate: VariableRate, first;
    /// Plays commands at the end of each run of [`VariableRate`].
    ///
    /// See [`PlaybackPoint`](crate::PlaybackPoint) for an example.
    EndVariableRate: VariableRate, last;
    /// Plays commands at the start of [`Presentation`].
    ///
    /// See [`PlaybackPoint`](crate::PlaybackPoint) for an example.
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
