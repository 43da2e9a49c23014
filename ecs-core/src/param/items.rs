//! What the parameters that borrow one value give to a function.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::query::QueryData;

/// Reads the world's [resource](macro@crate::Resource) `T`. It derefs to `T`.
///
/// If the world has none, the system or job does not run, and the frame's error names both. Take an
/// `Option<Res<T>>` where that is no fault.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Velocity(f32);
/// #[derive(Resource)]
/// struct Gravity(f32);
///
/// #[system(parallel)]
/// fn fall(velocity: &mut Velocity, gravity: Res<Gravity>, time: Time) {
///     velocity.0 += gravity.0 * time.delta();
/// }
///
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// world.insert_resource(Gravity(-8.0));
/// world.spawn(Velocity(0.0));
/// schedule.add(FallSystem).update(&mut world, 0.25)?;
/// assert_eq!(world.single::<Velocity>()?.0, -2.0);
/// # Ok::<(), ecs_core::Error>(())
/// ```
// Not `Clone`, so that `res.clone()` clones the value.
pub struct Res<'w, T> {
    pub(super) value: &'w T,
    pub(super) is_changed: bool,
}

deref_to!(Res.value: T);

impl<'w, T> Res<'w, T> {
    /// Whether it has been inserted or written since the last run of this system or job.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Resource, Clone, Default)] struct Score(u32);
    /// use ecs_core::SystemTest;
    ///
    /// # #[derive(Debug, PartialEq)] struct Redraw;
    /// #[system]
    /// fn watch_score(score: Res<Score>, mut redraws: Emit<Redraw>) {
    ///     if score.is_changed() {
    ///         redraws.send(Redraw);
    ///     }
    /// }
    ///
    /// let mut test = SystemTest::new(WatchScoreSystem);
    /// test.world.insert_resource(Score(0));
    /// assert_eq!(test.run()?.events::<Redraw>(), [&Redraw]);
    /// assert!(test.run()?.events::<Redraw>().is_empty());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline]
    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// The reference, for as long as the parameter is lent.
    #[inline]
    pub fn into_inner(self) -> &'w T {
        self.value
    }
}

/// Writes the world's [resource](macro@crate::Resource) `T`. It derefs to `T`, and only a mutable
/// deref counts as a change.
///
/// A missing one is an error, as for [`Res`]. A job that takes it cannot run in parallel.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Resource, Clone, Default)] struct Score(u32);
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Gold(u32);
/// # let mut world = World::new();
/// #[system]
/// fn count_loot(purses: Query<&Gold>, mut score: ResMut<Score>) {
///     score.0 = purses.iter().map(|gold| gold.0).sum();
/// }
///
/// world.init_resource::<Score>().spawn_batch([Gold(2), Gold(5)]);
/// world.run_system(CountLootSystem)?;
/// assert_eq!(world.resource::<Score>()?.0, 7);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct ResMut<'w, T> {
    pub(super) value: &'w mut T,
    pub(super) changed: &'w AtomicU64,
    pub(super) version: u64,
    pub(super) since: u64,
}

deref_to!(ResMut.value: T);

impl<'w, T> ResMut<'w, T> {
    /// Whether it has been inserted or written since the last run of this system or job.
    ///
    /// See [`Res::is_changed`](crate::Res::is_changed) for an example.
    #[inline]
    pub fn is_changed(&self) -> bool {
        self.changed.load(Relaxed) > self.since
    }

    /// The reference, for as long as the parameter is lent. It counts as a change.
    #[inline]
    pub fn into_inner(self) -> &'w mut T {
        self.changed.store(self.version, Relaxed);
        self.value
    }
}

impl<T> DerefMut for ResMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.changed.store(self.version, Relaxed);
        self.value
    }
}

/// Reads the world's array of `T`, after the jobs that write it. It derefs to `[T]`.
///
/// A job fills the array through [`Fill<T>`](crate::Fill), or a system through [`ArrayMut<T>`].
/// Until then it is empty. Give each array an element type of its own.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Resource, Clone, Default)] struct Score(u32);
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Gold(u32);
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// #[derive(Clone, Default)]
/// struct Income(u32);
///
/// #[system(parallel)]
/// fn assess(gold: &Gold, mut income: Fill<Income>) {
///     income.0 = gold.0 / 10;
/// }
///
/// #[system(after = AssessSystem)]
/// fn collect(incomes: Array<Income>, mut score: ResMut<Score>) {
///     score.0 += incomes.iter().map(|income| income.0).sum::<u32>();
/// }
///
/// world.init_resource::<Score>().spawn_batch([Gold(20), Gold(50)]);
/// schedule.add_all((AssessSystem, CollectSystem)).update(&mut world, 0.01)?;
/// assert_eq!(world.resource::<Score>()?.0, 7);
/// assert_eq!(world.array::<Income>().len(), 2);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Array<'w, T>(pub(super) &'w [T]);

deref_to!(Array.0: [T]);

/// Changes the world's array of `T`. It derefs to `Vec<T>`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
/// # let mut world = World::new();
/// struct DrawCall(f32);
///
/// #[system]
/// fn list_sprites(sprites: Query<&Position>, mut calls: ArrayMut<DrawCall>) {
///     calls.clear();
///     calls.extend(sprites.iter().map(|position| DrawCall(position.0)));
/// }
///
/// world.spawn(Position(4.0));
/// world.run_system(ListSpritesSystem)?;
/// assert_eq!(world.array::<DrawCall>()[0].0, 4.0);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct ArrayMut<'w, T>(pub(super) &'w mut Vec<T>);

deref_to!(mut ArrayMut.0: Vec<T>);

/// A value that one system or job keeps from run to run. It starts as `T::default()`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// #[system]
/// fn send_wave(mut wave: Local<u32>, mut commands: Commands) {
///     *wave += 1;
///     commands.spawn((Enemy, Health(10 * *wave)));
/// }
///
/// schedule.add(SendWaveSystem).update(&mut world, 0.01)?;
/// schedule.update(&mut world, 0.01)?;
/// assert!(world.query::<&Health, ()>().iter().eq(&[Health(10), Health(20)]));
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Local<'w, T>(pub(super) &'w mut T);

deref_to!(mut Local.0: T);

/// The one entity that matches a query. It derefs to the item.
///
/// While there is no match the system or job is skipped, unless it takes an `Option<Single<..>>`. Several are an
/// error.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Score(u32);
/// #[system]
/// fn reward(mut score: Single<&mut Score>) {
///     score.0 += 1;
/// }
///
/// # let mut world = World::new();
/// world.spawn(Score(0));
/// world.run_system(RewardSystem)?;
/// assert_eq!(world.single::<Score>()?.0, 1);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Single<'w, D: QueryData, F = ()> {
    pub(super) item: D::Item<'w>,
    pub(super) marker: PhantomData<fn(F) -> F>,
}

impl<'w, D: QueryData, F> Single<'w, D, F> {
    /// The item, for instance to take a tuple apart.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Player;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Velocity(f32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
    /// # let mut world = World::new();
    /// #[system]
    /// fn walk(player: Single<(&mut Position, &Velocity), With<Player>>) {
    ///     let (position, velocity) = player.into_inner();
    ///     position.0 += velocity.0;
    /// }
    ///
    /// world.spawn((Player, Position(0.0), Velocity(2.0)));
    /// world.run_system(WalkSystem)?;
    /// assert_eq!(world.single::<Position>()?.0, 2.0);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline]
    pub fn into_inner(self) -> D::Item<'w> {
        self.item
    }
}

impl<'w, D: QueryData, F> Deref for Single<'w, D, F> {
    type Target = D::Item<'w>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.item
    }
}

impl<D: QueryData, F> DerefMut for Single<'_, D, F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.item
    }
}

impl<'w, D: QueryData<Item<'w>: fmt::Debug>, F> fmt::Debug for Single<'w, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.item.fmt(f)
    }
}
