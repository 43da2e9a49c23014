//! The parameters that list what entities have lost: a component, or their match with a filter.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::custom::{Batches, CallInfo, Param, ParamState};
use super::list::misbound;
use super::run::{RunSetup, Setup};
use crate::access::{Channel, Term};
use crate::component::link::Link;
use crate::component::{AnyComponent, ComponentType, Place, Side};
use crate::entity::{Entity, EntitySet};
use crate::query::{Exit, QueryFilter, Reader, check_watched};
use crate::state::keeps_nothing;
use crate::storage::feed::{Happening, Inbox, Log, Subscriber};
use crate::storage::{Lost, LostEdges, Subject};
use crate::util::name::ShortName;

/// Each loss of `T` since the last run of this parameter, with the last value: by a removal, a despawn or `clear`, and
/// for a link also by its getting another target. For a buffer link it lists single edges. Prefabs are left out.
///
/// The losses wait for as long as the system does not run, and are in the order in which they happened. To keep a
/// mirror of some entities exact, apply this first and then [`Added`](crate::Added).
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Mesh(u32);
/// # #[derive(Resource)] struct Gpu(std::collections::BTreeMap<Entity, u32>);
/// #[system]
/// fn upload(gone: Removed<Mesh>, new: Query<(Entity, &Mesh), Added<Mesh>>, mut gpu: ResMut<Gpu>) {
///     for removal in gone {
///         gpu.0.remove(&removal.entity);
///     }
///     gpu.0.extend(new.iter().map(|(entity, mesh)| (entity, mesh.0)));
/// }
///
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// # world.insert_resource(Gpu(Default::default()));
/// let [rock, tree] = [1, 2].map(|mesh| world.spawn(Mesh(mesh)));
/// schedule.add(UploadSystem).update(&mut world, 0.01)?;
/// world.despawn(rock)?;
/// schedule.update(&mut world, 0.01)?;
/// assert!(world.resource::<Gpu>()?.0.keys().eq([&tree]));
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Removed<'w, T: Removable>(&'w RemovedState<T>);

/// One entry of a [`Removed`].
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Removal<'w, T> {
    /// Who lost the value. It may be dead by now.
    pub entity: Entity,
    /// The value as it last was. It is dropped once every reader has passed it.
    pub value: &'w T,
    /// Whether it had also been added since the reader's last run, which therefore never saw it.
    pub is_new: bool,
}

impl<T> Clone for Removal<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Removal<'_, T> {}

/// A component, or the edge of a buffer link.
///
/// See [`Removed`](crate::Removed) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to it; the element type `T` of a dynamic buffer is written `Buffer<T>` here"
)]
pub trait Removable: Sized + 'static {
    #[doc(hidden)]
    type Way: Way<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: AnyComponent> Removable for T {
    type Way = ByValue;
}

/// How a log holds the lost values of `T`. No other crate can name it.
pub trait Way<T> {
    const HOLDER: &'static ComponentType;
    const HAS_EDGES: bool;

    type Values: 'static;

    fn log() -> Log;
    fn values(log: &Log) -> &Self::Values;
    fn get(values: &Self::Values, index: usize) -> &T;
}

/// For a component.
#[derive(Debug)]
pub enum ByValue {}

/// For a buffer link.
#[derive(Debug)]
pub enum ByEdge {}

impl<T: AnyComponent> Way<T> for ByValue {
    const HOLDER: &'static ComponentType = {
        let ty = ComponentType::of::<T>();
        assert!(
            !matches!(ty.place, Place::Chunk),
            "the value of a `chunk` component stays with its chunk, so no entity loses it\nhelp: take `Exited<With<T>>`"
        );
        assert!(
            !(ty.options.buffer && matches!(ty.relations().side, Side::Link { .. })),
            "a buffer link loses its edges one by one\nhelp: write `Removed<R>` in place of `Removed<Buffer<R>>`"
        );
        ty
    };
    const HAS_EDGES: bool = false;
    type Values = Lost<T>;

    fn log() -> Log {
        Log::with_values(Box::new(Lost::<T>::new()))
    }

    #[inline]
    fn values(log: &Log) -> &Lost<T> {
        log.values()
    }

    #[inline]
    fn get(values: &Lost<T>, index: usize) -> &T {
        values.get(index)
    }
}

impl<R: Link> Way<R> for ByEdge {
    const HOLDER: &'static ComponentType = ComponentType::of::<R::Holder>();
    const HAS_EDGES: bool = true;
    type Values = LostEdges<R>;

    fn log() -> Log {
        Log::with_values(Box::new(LostEdges::<R>(Vec::new())))
    }

    #[inline]
    fn values(log: &Log) -> &LostEdges<R> {
        log.values()
    }

    #[inline]
    fn get(values: &LostEdges<R>, index: usize) -> &R {
        &values.0[index]
    }
}

impl<'w, T: Removable> Removed<'w, T> {
    /// The losses, oldest first.
    #[inline]
    pub fn iter(&self) -> Removals<'w, T> {
        Removals { logs: &self.0.0.logs, entries: self.0.0.entries.iter(), open: None }
    }

    /// The number of losses.
    pub fn len(&self) -> usize {
        self.0.0.entries.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the world was restored since the last run, and this system was not, as in a schedule that follows. Its
    /// `Added` filters then pass everything, so a mirror should be emptied first.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
    /// # let mut world = World::new();
    /// # #[derive(Resource, Default)] #[resource(no_snapshot)] struct Icons(Vec<Entity>);
    /// #[system]
    /// fn chart(lost: Removed<Enemy>, found: Query<Entity, Added<Enemy>>, mut icons: ResMut<Icons>) {
    ///     if lost.was_reset() {
    ///         icons.0.clear();
    ///     }
    ///     icons.0.retain(|&icon| lost.iter().all(|removal| removal.entity != icon));
    ///     icons.0.extend(found);
    /// }
    ///
    /// # let (mut game, mut view) = (Schedule::new(), Schedule::new());
    /// let orc = world.init_resource::<Icons>().spawn(Enemy);
    /// let snapshot = game.snapshot(&mut world)?;
    /// view.add(ChartSystem).follow(&mut world)?;
    /// game.restore(&mut world, &snapshot)?;
    /// view.follow(&mut world)?;
    /// assert_eq!(world.resource::<Icons>()?.0, [orc]); // and not twice
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn was_reset(&self) -> bool {
        self.0.0.was_reset
    }
}

/// The iterator of [`Removed`].
#[must_use = "an iterator does nothing until it is consumed"]
pub struct Removals<'w, T: Removable> {
    logs: &'w [Arc<Log>],
    entries: std::slice::Iter<'w, Entry>,
    /// The log of the last entry, and its values.
    open: Option<(u32, &'w <T::Way as Way<T>>::Values)>,
}

impl<'w, T: Removable> Iterator for Removals<'w, T> {
    type Item = Removal<'w, T>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let &Entry { entity, log, value, is_new } = self.entries.next()?;
        let values = match self.open {
            Some((open, values)) if open == log => values,
            _ => self.open.insert((log, T::Way::values(&self.logs[log as usize]))).1,
        };
        Some(Removal { entity, value: T::Way::get(values, value), is_new })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.entries.size_hint()
    }
}

impl<T: Removable> ExactSizeIterator for Removals<'_, T> {}

impl<'w, T: Removable> IntoIterator for Removed<'w, T> {
    type Item = Removal<'w, T>;
    type IntoIter = Removals<'w, T>;

    fn into_iter(self) -> Removals<'w, T> {
        self.iter()
    }
}

impl<'w, T: Removable> IntoIterator for &Removed<'w, T> {
    type Item = Removal<'w, T>;
    type IntoIter = Removals<'w, T>;

    fn into_iter(self) -> Removals<'w, T> {
        self.iter()
    }
}

impl<T: Removable> fmt::Debug for Removed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.0.entries.iter().map(|entry| entry.entity)).finish()
    }
}

impl<T: Removable> fmt::Debug for Removals<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Removals").finish_non_exhaustive()
    }
}

impl<T: Removable> Param for Removed<'_, T> {
    type Source = ();
    type State = RemovedState<T>;
    type Item<'w> = Removed<'w, T>;
    const CHANNEL: Channel = Channel::Removed(T::Way::HOLDER);
    const COUNTS_CHUNKS: bool = false;

    #[inline(always)]
    fn get<'w>((): (), state: &'w RemovedState<T>, (): &'w mut (), _: CallInfo) -> Removed<'w, T> {
        Removed(state)
    }
}

#[derive(Clone, Copy)]
struct Entry {
    entity: Entity,
    value: usize,
    log: u32,
    is_new: bool,
}

/// The losses of one run. The reader's place is its list's to keep.
pub struct RemovedState<T>(Losses, PhantomData<fn(T) -> T>);

keeps_nothing!([T: 'static] RemovedState<T>, [] ExitedState);

/// All of `RemovedState` that is not generic.
struct Losses {
    subscriber: Subscriber,
    logs: Vec<Arc<Log>>,
    entries: Vec<Entry>,
    was_reset: bool,
    /// Kept for their memory. What has come since the last run: entities, or edges.
    inbox: Inbox,
    fresh: (EntitySet, FxHashSet<(Entity, Entity)>),
}

impl Losses {
    fn new(subscriber: Subscriber) -> Self {
        let (logs, entries, inbox, fresh) = Default::default();
        Self { subscriber, logs, entries, was_reset: false, inbox, fresh }
    }

    fn take_turn(&mut self, has_edges: bool, sees_local: bool) {
        let Self { subscriber, logs, entries, was_reset, inbox, fresh: (entities, edges) } = self;
        entries.clear();
        subscriber.swap(inbox);
        let is_first = !std::mem::replace(&mut inbox.has_read, true);
        *was_reset = std::mem::take(&mut inbox.was_reset);
        logs.append(&mut inbox.unread);
        subscriber.swap(inbox);
        let notes = || logs.iter().map(|log| &log.notes);
        if notes().all(|notes| notes.iter().all(|note| note.what == Happening::Came)) {
            return;
        }
        for (notes, log) in notes().zip(0..) {
            let mut value = 0;
            for note in notes {
                let (entity, edge) = (note.entity, (note.entity, note.other));
                match note.what {
                    Happening::Came if !has_edges => _ = entities.insert(entity),
                    Happening::Came => _ = edges.insert(edge),
                    what @ (Happening::Went | Happening::Hidden) => {
                        let is_new = is_first
                            | if has_edges { edges.remove(&edge) } else { entities.remove(entity) };
                        if what == Happening::Went && (sees_local || !entity.is_local()) {
                            entries.push(Entry { entity, value, log, is_new });
                        }
                        value += 1;
                    }
                    Happening::WentUnseen | Happening::Nothing => {}
                }
            }
        }
        entities.clear();
        edges.clear();
    }

    fn end(&mut self) {
        self.entries.clear();
        self.subscriber.release(&mut self.logs);
    }
}

impl<T: Removable> ParamState for RemovedState<T> {
    type Batch = ();
    type Output = ();

    fn new(setup: &mut Setup<'_>) -> Self {
        let (ty, name) = (T::Way::HOLDER, ShortName::of::<T>());
        let join = |feed: &_| Subscriber::new(feed, (format!("Removed<{name}>"), setup.owner));
        let subscriber = setup.core.storage().watch(
            Term::Present(ty),
            || (Subject::Losses(ty), T::Way::log()),
            join,
        );
        setup.subscribers.push(subscriber.clone());
        Self(Losses::new(subscriber), PhantomData)
    }

    fn fork(&self) -> Option<Self> {
        Some(Self(Losses::new(self.0.subscriber.clone()), PhantomData))
    }

    fn begin(&mut self, run: &RunSetup<'_>) {
        run.core.storage().flush_watches();
        self.0.take_turn(T::Way::HAS_EDGES, !run.core.activity.is_simulating);
    }

    fn end(&mut self, _: Batches<'_, ()>, (): ()) {
        self.0.end();
    }

    fn abort(&mut self, _: Batches<'_, ()>) {
        self.0.end();
    }
}

/// Each entity that has stopped matching the filter `F` since the last run of this parameter. It derefs to a slice.
///
/// It matches as a query does, so to be despawned or `Disabled` is to exit. Exits by an enabled bit are found at the
/// reader's turn, and come last. [`Entered`](crate::Entered) is the filter for those that started to match.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Angry;
/// # struct Sighed(Entity);
/// #[system]
/// fn calm_down(calm: Exited<With<Angry>>, mut sounds: Emit<Sighed>) {
///     calm.iter().for_each(|exit| sounds.send(Sighed(exit.entity)));
/// }
///
/// # let mut world = World::new();
/// let mut test = ecs_core::SystemTest::new(CalmDownSystem);
/// let troll = test.world.spawn(Angry);
/// test.run()?.world.remove::<Angry>(troll)?;
/// assert_eq!(test.run()?.events::<Sighed>()[0].0, troll);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Exited<'w, F>(&'w Reader, PhantomData<fn() -> F>);

impl<F> Exited<'_, F> {
    /// As [`Removed::was_reset`].
    pub fn was_reset(&self) -> bool {
        self.0.was_reset
    }
}

impl<F> std::ops::Deref for Exited<'_, F> {
    type Target = [Exit];

    #[inline]
    fn deref(&self) -> &[Exit] {
        &self.0.went
    }
}

impl<'w, F> IntoIterator for Exited<'w, F> {
    type Item = &'w Exit;
    type IntoIter = std::slice::Iter<'w, Exit>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.went.iter()
    }
}

impl<'w, F> IntoIterator for &Exited<'w, F> {
    type Item = &'w Exit;
    type IntoIter = std::slice::Iter<'w, Exit>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.went.iter()
    }
}

impl<F> fmt::Debug for Exited<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.went.fmt(f)
    }
}

impl<F: QueryFilter> Param for Exited<'_, F> {
    type Source = ();
    type State = ExitedState;
    type Item<'w> = Exited<'w, F>;
    const CHANNEL: Channel = {
        check_watched(F::TERM);
        Channel::Exited(&F::TERM)
    };
    const COUNTS_CHUNKS: bool = false;

    #[inline(always)]
    fn get<'w>((): (), state: &'w ExitedState, (): &'w mut (), _: CallInfo) -> Exited<'w, F> {
        Exited(&state.0, PhantomData)
    }
}

/// The exits of one run.
pub struct ExitedState(Reader);

impl ParamState for ExitedState {
    type Batch = ();
    type Output = ();

    fn new(setup: &mut Setup<'_>) -> Self {
        let Channel::Exited(filter) = setup.channel else { misbound() };
        let reader = Reader::new(
            setup.core.storage(),
            Term::Entered(filter),
            (format!("Exited<{filter}>"), setup.owner),
        );
        setup.subscribers.push(reader.subscriber.clone());
        Self(reader)
    }

    fn fork(&self) -> Option<Self> {
        Some(Self(self.0.fork()))
    }

    fn begin(&mut self, run: &RunSetup<'_>) {
        self.0.take_turn(run.core);
    }

    fn end(&mut self, _: Batches<'_, ()>, (): ()) {}
}
