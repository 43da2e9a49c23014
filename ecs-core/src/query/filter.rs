//! The types that narrow a query.

use std::marker::PhantomData;

use super::QueryData;
use super::order::{InOwnOrder, KeptOrder};
use super::reader::check_watched;
use crate::access::Term;
use crate::component::link::{Acyclic, Sources};
use crate::component::{AnyComponent, AwaitsCleanup, ComponentType, Enableable};
use crate::storage::index::{InOrder, Indexed};
use crate::util::sealed::Seal;

/// A condition on the entities of a query. A tuple of filters means "and".
///
/// Only this crate implements it.
///
/// See [`QueryData`](crate::QueryData) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    label = "not a filter",
    note = "to ask for a component `T` without reading it, write `With<T>`",
    note = "data such as `&T` goes in the first argument: `Query<(&A, &mut B), (With<C>, Without<D>)>`"
)]
pub trait QueryFilter {
    #[doc(hidden)]
    const SEAL: Seal;
    /// It fetches nothing.
    #[doc(hidden)]
    const TERM: Term;
    /// What an iterator keeps for it: `()`, unless it has an order.
    type Order: KeptOrder;
}

macro_rules! any_order {
    () => { () };
    ($first:ty $(, $rest:ty)*) => { <$first as KeptOrder>::Or<any_order!($($rest),*)> };
}

macro_rules! filters {
    ($($(#[$doc:meta])* $name:ident $(<$arg:ident: $bound:path $(| $more:path)?>)? => $term:expr $(, $order:ty)?;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name $(<$arg>)? (PhantomData<fn() -> ($($arg,)?)>);

        impl $(<$arg: $bound $(+ $more)?>)? QueryFilter for $name $(<$arg>)? {
            const SEAL: Seal = Seal;
            const TERM: Term = $term;
            type Order = any_order!($($order)?);
        }
    )*};
}

filters! {
    /// The entity has `T`, and it is enabled.
    With<T: AnyComponent> => Term::With(ComponentType::of::<T>());
    /// The entity lacks `T`, or it is disabled.
    ///
    /// It is the opposite of [`With`].
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Shield;
    ///
    /// let [peasant, knight] = [world.spawn(Health(5)), world.spawn((Health(9), Shield))];
    /// assert!(world.query::<&Health, With<Shield>>().entities().eq([knight]));
    /// assert!(world.query::<&Health, Without<Shield>>().entities().eq([peasant]));
    /// world.set_enabled::<Shield>(knight, false)?;
    /// assert!(world.query::<&Health, Without<Shield>>().contains(knight));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    Without<T: AnyComponent> => Term::Without(ComponentType::of::<T>());
    /// The entity has `T`, and it is disabled. The query's data may still name `T`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Shield;
    ///
    /// let [raised, lowered] = [(); 2].map(|()| world.spawn(Shield));
    /// world.set_enabled::<Shield>(lowered, false)?;
    /// assert!(world.query::<Entity, WithDisabled<Shield>>().iter().eq([lowered]));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    WithDisabled<T: AnyComponent | Enableable> => Term::WithDisabled(ComponentType::of::<T>());
    /// The entity has `T`, enabled or not, even if the query's data names `T`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Shield;
    ///
    /// let [raised, lowered] = [(); 2].map(|()| world.spawn(Shield));
    /// world.set_enabled::<Shield>(lowered, false)?;
    /// assert!(world.query::<Entity, Present<Shield>>().iter().eq([raised, lowered]));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    Present<T: AnyComponent> => Term::Present(ComponentType::of::<T>());
    /// The entity lacks `T`. A disabled `T` does not count as lacking.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Shield;
    ///
    /// let [peasant, knight] = [world.spawn(Health(5)), world.spawn((Health(9), Shield))];
    /// world.set_enabled::<Shield>(knight, false)?;
    /// assert!(world.query::<&Health, Absent<Shield>>().entities().eq([peasant]));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    Absent<T: AnyComponent> => Term::Absent(ComponentType::of::<T>());
    /// The entity has all that the aspect `A` requires. Nothing is read, though [`WriteGroups`]
    /// counts what `A` would write.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Velocity(f32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
    /// # let mut world = World::new();
    /// #[aspect]
    /// struct Mover<'a> {
    ///     position: &'a mut Position,
    ///     velocity: &'a Velocity,
    /// }
    ///
    /// let cart = world.spawn((Position(0.0), Velocity(1.0)));
    /// world.spawn(Position(5.0));
    /// assert!(world.query::<Entity, WithAspect<Mover>>().iter().eq([cart]));
    /// ```
    WithAspect<A: QueryData> => Term::Matching(&A::TERM);
    /// The entity has `T`, and since the system last ran `T` was open to writing in its chunk, or an
    /// entity there may have begun to match the query.
    ///
    /// It lets a system skip what is as it was. It goes by whole chunks, so neighbours of a changed entity pass
    /// too.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// # #[derive(Resource, Default)] struct Redraws(usize);
    /// #[system]
    /// fn draw_bars(hurt: Query<&Health, Changed<Health>>, mut redraws: ResMut<Redraws>) {
    ///     redraws.0 = hurt.count();
    /// }
    ///
    /// # world.init_resource::<Redraws>();
    /// let orc = world.spawn(Health(10));
    /// # schedule.add(DrawBarsSystem).update(&mut world, 0.01)?;
    /// schedule.update(&mut world, 0.01)?;
    /// assert_eq!(world.resource::<Redraws>()?.0, 0);
    /// world.set(orc, Health(7))?;
    /// schedule.update(&mut world, 0.01)?;
    /// assert_eq!(world.resource::<Redraws>()?.0, 1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    Changed<T: AnyComponent> => Term::Changed(ComponentType::of::<T>());
    /// The entity has `T`, and has gained it since the last run of this parameter or job. At the first run, and
    /// outside systems, all that have it pass. Overwriting does not count, but a link's new target does.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// #[system(parallel, filter = Added<Burning>)]
    /// fn catch_fire(health: &mut Health) {
    ///     health.0 -= 3;
    /// }
    ///
    /// let orc = world.spawn((Health(10), Burning));
    /// schedule.add(CatchFireSystem).update(&mut world, 0.01)?;
    /// schedule.update(&mut world, 0.01)?;
    /// assert_eq!(world.get(orc), Some(&Health(7))); // only once
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    Added<T: AnyComponent> => Term::Added(ComponentType::of::<T>());
    /// The entity passes the filter `F`, and has started to since the last run of this parameter or job. At the first
    /// run, and outside systems, all that pass `F` do. [`Exited`](crate::Exited) lists those that stopped.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Armour(u32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// #[system(parallel, filter = Entered<(With<Burning>, Without<Armour>)>)]
    /// fn scorch(health: &mut Health) {
    ///     health.0 -= 3;
    /// }
    ///
    /// let knight = world.spawn((Health(10), Burning, Armour(1)));
    /// schedule.add(ScorchSystem).update(&mut world, 0.01)?;
    /// world.remove::<Armour>(knight)?;
    /// schedule.update(&mut world, 0.01)?;
    /// assert_eq!(world.get(knight), Some(&Health(7)));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    Entered<F: QueryFilter> => { check_watched(F::TERM); Term::Entered(&F::TERM) };
    /// Visits the entities that have `T` in the order of its `#[index(ordered)]` key, and then of their ids, as that was
    /// when the loop began.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// struct Layer(#[index(ordered)] i32);
    ///
    /// let [hero, sky, rain] = [0, -10, 5].map(|layer| world.spawn(Layer(layer)));
    /// assert!(world.query::<Entity, SortedBy<Layer>>().iter().eq([sky, hero, rain]));
    /// ```
    SortedBy<T: Sorts> => Term::SortedBy(ComponentType::of::<T>()), InOwnOrder;
    /// Visits each entity after its ancestors along the link `R`: by the longest path to a root, and then as usual.
    /// A job with it may write `T` and read `T` through joins along `R`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(link, acyclic)]
    /// struct Inside(Entity);
    ///
    /// # #[derive(Component)] struct Opacity(f32);
    /// #[system(parallel, filter = ParentsFirst<Inside>)]
    /// fn blend(opacity: &mut Opacity, outer: Via<Inside, &Opacity>) {
    ///     opacity.0 *= outer.0;
    /// }
    ///
    /// let [button, dialog, screen] = [(); 3].map(|()| world.spawn(Opacity(0.5)));
    /// world.link(button, Inside(dialog))?;
    /// world.link(dialog, Inside(screen))?;
    /// world.run_system(BlendSystem)?;
    /// assert_eq!(world.get::<Opacity>(button).unwrap().0, 0.125);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ParentsFirst<R: Acyclic> => Term::ByDepth(ComponentType::of::<R::Holder>(), ComponentType::of::<R::Holder>()), InOwnOrder;
    /// Visits each entity after its descendants along the link `R`, the deepest first. A job with it may write `T`
    /// and read `T` through joins along `Sources<R>`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(link, acyclic)]
    /// struct Inside(Entity);
    ///
    /// # #[derive(Component)] struct Weight(u32);
    /// #[system(parallel, filter = ChildrenFirst<Inside>)]
    /// fn add_up(weight: &mut Weight, contents: Via<Sources<Inside>, &Weight>) {
    ///     weight.0 += contents.iter().map(|(_, item)| item.0).sum::<u32>();
    /// }
    ///
    /// let pack = world.spawn(Weight(10));
    /// let purse = world.spawn((Weight(2), Inside(pack)));
    /// world.spawn((Weight(1), Inside(purse)));
    /// world.run_system(AddUpSystem)?;
    /// assert_eq!(world.get::<Weight>(pack).unwrap().0, 13);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ChildrenFirst<R: Acyclic> => Term::ByDepth(ComponentType::of::<R::Holder>(), ComponentType::of::<Sources<R>>()), InOwnOrder;
    /// An entity entered or left the chunk since the system last ran.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
    /// # let mut world = World::new();
    /// let [first, second] = [(); 2].map(|()| world.spawn(Enemy));
    /// let listed = world.checkpoint();
    /// assert!(world.query::<&Enemy, OrderChanged>().set_since(listed).is_empty());
    /// world.despawn(first)?;
    /// assert!(world.query::<&Enemy, OrderChanged>().set_since(listed).contains(second));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    OrderChanged => Term::OrderChanged;
    /// The entity was despawned, and only its cleanup components remain.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(cleanup)]
    /// struct Socket(u16);
    ///
    /// #[system(parallel, filter = Despawned)]
    /// fn hang_up(player: Entity, _: &Socket, mut commands: Commands) {
    ///     commands.remove::<Socket>(player);
    /// }
    ///
    /// let [gone, playing] = [80, 81].map(|port| world.spawn(Socket(port)));
    /// world.despawn(gone)?;
    /// world.run_system(HangUpSystem)?;
    /// assert!(!world.contains(gone) && world.has::<Socket>(playing));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    Despawned => Term::With(ComponentType::of::<AwaitsCleanup>());
    /// Skips entities on which another component claims a type that this query writes. See
    /// [`write_group`](crate::write_group).
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[write_group(Health)]
    /// struct Undead;
    ///
    /// #[system(parallel, filter = WriteGroups)]
    /// fn regenerate(health: &mut Health) {
    ///     health.0 += 1;
    /// }
    ///
    /// let [monk, ghoul] = [world.spawn(Health(5)), world.spawn((Health(5), Undead))];
    /// world.run_system(RegenerateSystem)?;
    /// assert_eq!([world.get(monk), world.get(ghoul)], [Some(&Health(6)), Some(&Health(5))]);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    WriteGroups => Term::WriteGroups;
    /// Entities with [`Prefab`](crate::Prefab) match too.
    IncludePrefabs => Term::IncludePrefabs;
    /// Entities with [`Disabled`](crate::Disabled) match too.
    IncludeDisabled => Term::IncludeDisabled;
    /// Data, [`With`] and [`Changed`] match disabled components too. [`Without`] and
    /// [`WithDisabled`] keep their meaning.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Shield;
    ///
    /// let knight = world.spawn(Shield);
    /// world.set_enabled::<Shield>(knight, false)?;
    /// assert_eq!(world.query::<&Shield, ()>().count(), 0);
    /// assert_eq!(world.query::<&Shield, IgnoreEnabled>().count(), 1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    IgnoreEnabled => Term::IgnoreEnabled;
}

/// A component with an `ordered` key.
pub trait Sorts: Indexed<Store: InOrder<<Self as Indexed>::Key>> {}

impl<T: Indexed<Store: InOrder<T::Key>>> Sorts for T {}

/// At least one filter of the tuple `T` holds.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Poisoned;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
/// # let mut world = World::new();
/// world.spawn((Health(10), Burning));
/// world.spawn((Health(10), Poisoned));
/// world.spawn(Health(10));
/// assert_eq!(world.query::<&Health, Or<(With<Burning>, With<Poisoned>)>>().count(), 2);
/// ```
#[derive(Debug)]
pub struct Or<T>(PhantomData<fn() -> T>);

macro_rules! tuple {
    ($($ty:ident $var:ident)*) => {
        impl<$($ty: QueryFilter),*> QueryFilter for ($($ty,)*) {
            const SEAL: Seal = Seal;
            const TERM: Term = Term::All(&[$($ty::TERM),*]);
            type Order = any_order!($($ty::Order),*);
        }

        impl<$($ty: QueryFilter),*> QueryFilter for Or<($($ty,)*)> {
            const SEAL: Seal = Seal;
            const TERM: Term = Term::Or(&[$($ty::TERM),*]);
            type Order = ();
        }
    };
}
for_tuples!(tuple);
