//! The parameters that only jobs have.

use crate::param::KeepsValue;

/// Where the entity, or for a chunk job the chunk's first matching entity, lies in the job's query.
///
/// None of these depends on the number of threads.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
/// # let mut world = World::new();
/// #[system(parallel)]
/// fn line_up(position: &mut Position, index: JobIndex) {
///     position.0 = 2.0 * index.in_query as f32;
/// }
///
/// let soldiers = world.spawn_batch((0..200).map(|_| Position(0.0)));
/// world.run_system(LineUpSystem)?;
/// assert_eq!(world.get(soldiers[150]), Some(&Position(300.0)));
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct JobIndex {
    /// How many matching entities come before it.
    pub in_query: usize,
    /// Its row within its chunk.
    pub in_chunk: usize,
    /// How many chunks come before its own, counting those that filters and bits rule out.
    pub chunk: usize,
}

/// The entity's element of the world's array of `T`. It derefs to `T`.
///
/// Before the job runs, the array is given one default value per matching entity, in the order of
/// the query. Read it afterwards through [`Array<T>`](crate::Array) or [`World::array`](crate::World::array).
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Mass(f32);
/// # #[derive(Component)] struct Speed(f32);
/// #[derive(Default)]
/// struct Energy(f32);
///
/// #[system(parallel)]
/// fn measure(mass: &Mass, speed: &Speed, mut energy: Fill<Energy>) {
///     *energy = Energy(0.5 * mass.0 * speed.0 * speed.0);
/// }
///
/// let mut world = World::new();
/// world.spawn_batch([(Mass(2.0), Speed(1.0)), (Mass(2.0), Speed(3.0))]);
/// world.run_system(MeasureSystem)?;
/// assert_eq!(world.array::<Energy>().iter().map(|energy| energy.0).sum::<f32>(), 10.0);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Fill<'a, T>(pub(super) &'a mut T);

deref_to!(mut Fill.0: T);

impl<T> KeepsValue for Fill<'_, T> {
    type Value = Vec<T>;
}
