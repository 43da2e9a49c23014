//! The commands that can be recorded.

use std::fmt;
use std::marker::PhantomData;

use super::data::{CommandData, Element, Opaque, Removed};
use super::filter::{ByQuery, ByValue, DeferredFilter, Since};
use super::kinds::{Call, Despawn, Insert, Instantiate, Remove, Spawn, Write};
use super::playback::Playback;
use super::{CommandList, Standing};
use crate::access::Sort;
use crate::component::kind::{Kind, Shared};
use crate::component::{
    AnyComponent, Buffer, BufferElement, Bundle, Component, Enableable, FromUser, LocalEntity,
    Part, Place, Sendable,
};
use crate::entity::Entity;
use crate::error::{Error, Outcome};
use crate::query::{DynamicQuery, QueryFilter};
use crate::util::name::ShortName;
use crate::world::World;

#[inline]
#[track_caller]
pub(super) fn check_target(entity: Entity) {
    assert!(!entity.is_null(), "cannot record a command for the null entity");
}

/// Each command does at playback what the [`World`] method of its name does.
///
/// # Panics
///
/// Recording panics if the target is [`Entity::NULL`], a job records a managed value, or one chunk
/// of a job or one buffer creates more than 2²⁴ entities.
impl CommandList {
    #[inline]
    #[track_caller]
    fn carry<B: Bundle>(&self, bundle: B) -> Sendable<B> {
        assert!(
            !(const { B::TYPES.has_managed() } && self.in_job.is_some()),
            "a job cannot record `{}`: it is managed\nhelp: record it in a plain `#[system]`, or make the \
             value inside `commands.run(..)`",
            ShortName::of::<B>()
        );
        self.require_ids::<B>();
        Sendable::new(bundle)
    }

    /// Refuses a generic component that may hide one of the placeholders that were given out.
    #[inline]
    #[track_caller]
    pub(super) fn require_ids<B: Bundle>(&self) {
        if const { B::TYPES.has_generic_ids() } && self.gave_placeholders() {
            B::TYPES.require_ids();
        }
    }

    #[inline]
    pub(crate) fn call<C: CommandData>(
        &mut self,
        data: C,
        call: impl FnOnce(&mut Playback<'_>, C) -> Result<(), Error> + Copy + Send + 'static,
    ) {
        self.push(Call(data, call));
    }

    /// Records a call that is given its target, with a placeholder resolved.
    #[inline]
    #[track_caller]
    pub(super) fn call_on<C: CommandData>(
        &mut self,
        entity: Entity,
        data: C,
        call: impl FnOnce(&mut Playback<'_>, Entity, C) -> Result<(), Error> + Copy + Send + 'static,
    ) {
        check_target(entity);
        self.list_for(entity.is_local()).call(data, move |playback, data| {
            let target = playback.target(entity);
            call(playback, target, data).or_else(|error| playback.unless_taken(target, error))
        });
    }

    /// As `call_on`, for a call that moves no row and reaches only its target.
    #[inline]
    #[track_caller]
    fn write<C: CommandData>(
        &mut self,
        entity: Entity,
        data: C,
        call: impl FnOnce(&mut Playback<'_>, Entity, C) -> Result<(), Error> + Copy + Send + 'static,
    ) {
        check_target(entity);
        self.list_for(entity.is_local()).push(Write(entity, data, call));
    }

    /// Spawns an entity, and returns its id. The entity exists from the playback on, and the id can be
    /// kept, sent or used in other commands at once.
    ///
    /// A [`CommandBuffer`](super::CommandBuffer) belongs to no world, and returns a placeholder instead.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Arrow;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
    /// # let mut world = World::new();
    /// #[system]
    /// fn fire(mut commands: Commands) {
    ///     let arrow = commands.spawn(Arrow);
    ///     commands.insert(arrow, Burning); // the id can be used at once
    /// }
    ///
    /// world.run_system(FireSystem)?;
    /// assert_eq!(world.query::<&Arrow, With<Burning>>().count(), 1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let () = FromUser::<B>::CHECK;
        if const { B::TYPES.has_local() } {
            let (rest, local) = Part::split(bundle);
            let entity = self.spawn_row(rest, false);
            self.insert_local_part(entity, local);
            entity
        } else {
            self.spawn_row(bundle, false)
        }
    }

    /// Spawns an entity for each bundle. Call [`spawn`](Self::spawn) in a loop to get their ids: it is as fast.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component)] struct Lane(u32);
    /// # let mut world = World::new();
    /// #[system]
    /// fn line_up(mut commands: Commands) {
    ///     commands.spawn_batch((0..8).map(Lane));
    /// }
    ///
    /// world.run_system(LineUpSystem)?;
    /// assert!(world.query::<&Lane, ()>().iter().map(|lane| lane.0).eq(0..8));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) {
        for bundle in bundles {
            self.spawn(bundle);
        }
    }

    /// As [`spawn`](Self::spawn), for an entity that is [one player's own](World::spawn_local).
    ///
    /// Commands for local entities and local components play after the others of their playback point, and are skipped
    /// if their target is gone.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
    /// # let mut world = World::new();
    /// let mut commands = CommandBuffer::new();
    /// let ring = world.spawn((Prefab, Position(0.0)));
    /// commands.spawn_local(Position(3.0)); // this player's cursor
    /// commands.instantiate_local(ring);
    /// commands.playback(&mut world)?;
    /// assert_eq!(world.query::<&Position, With<LocalEntity>>().count(), 2);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    pub fn spawn_local<B: Bundle>(&mut self, bundle: B) -> Entity {
        let () = FromUser::<B>::CHECK;
        if const { B::TYPES.has_local() } {
            let (rest, local) = Part::split(bundle);
            let entity = self.spawn_row((rest, LocalEntity), true);
            self.insert_local_part(entity, local);
            entity
        } else {
            self.spawn_row((bundle, LocalEntity), true)
        }
    }

    #[inline(always)]
    #[track_caller]
    fn spawn_row<B: Bundle>(&mut self, bundle: B, is_local: bool) -> Entity {
        let bundle = self.carry(bundle);
        self.list_for(is_local).push_creating(Spawn(bundle))
    }

    #[track_caller]
    fn insert_local_part<B: Bundle>(&mut self, entity: Entity, part: Part<B, true>) {
        let part = self.carry(part);
        self.list_for(true).call_on(entity, part, |playback, entity, part| {
            if playback.target_unless_gone(entity, "insert a local component into").is_some() {
                playback.world.insert_local_part(entity, playback.unpack(part));
            }
            Ok(())
        });
    }

    /// Instantiates a prefab, and returns the id of the copy as [`spawn`](Self::spawn) does.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
    /// # let mut world = World::new();
    /// let mut commands = CommandBuffer::new();
    /// let template = world.spawn((Prefab, Position(0.0)));
    /// let orc = commands.instantiate(template);
    /// commands.set(orc, Position(8.0));
    /// commands.playback(&mut world)?;
    /// assert_eq!(world.single::<Position>()?.0, 8.0);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn instantiate(&mut self, prefab: Entity) -> Entity {
        check_target(prefab);
        self.list_for(prefab.is_local()).push_creating(Instantiate(prefab))
    }

    /// As [`instantiate`](Self::instantiate), for copies that are [local](Self::spawn_local).
    #[track_caller]
    pub fn instantiate_local(&mut self, prefab: Entity) -> Entity {
        self.list_for(true).instantiate(prefab)
    }

    /// Despawns an entity and its family, if it is still there.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
    /// # let mut world = World::new();
    /// let mut commands = CommandBuffer::new();
    /// let orc = world.spawn(Enemy);
    /// commands.despawn(orc);
    /// commands.despawn(orc); // a second arrow in the same frame is no error
    /// commands.playback(&mut world)?;
    /// assert!(!world.contains(orc));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn despawn(&mut self, entity: Entity) {
        check_target(entity);
        self.list_for(entity.is_local()).push(Despawn(entity));
    }

    /// Adds components, and overwrites those that the entity has.
    ///
    /// Cleanup components are added even if the entity has been despawned by then, so that they can
    /// be cleaned up. If its id has been reused, a new despawned entity holds them.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Poisoned;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
    /// # let mut world = World::new();
    /// let mut commands = CommandBuffer::new();
    /// let orc = world.spawn(Poisoned);
    /// commands.remove::<Poisoned>(orc);
    /// commands.insert(orc, Burning);
    /// commands.playback(&mut world)?;
    /// assert!(world.has::<Burning>(orc) && !world.has::<Poisoned>(orc));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "entity")]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        let () = FromUser::<B>::CHECK;
        if const { B::TYPES.has_local() } {
            let (rest, local) = Part::split(bundle);
            if const { !B::TYPES.is_all_local() } {
                self.insert_into_row(entity, rest);
            }
            self.insert_local_part(entity, local);
        } else {
            self.insert_into_row(entity, bundle);
        }
    }

    #[inline(always)]
    #[track_caller]
    fn insert_into_row<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        let bundle = self.carry(bundle);
        check_target(entity);
        let list = self.list_for(entity.is_local());
        list.note_insert(entity);
        list.push(Insert(entity, bundle));
    }

    /// Overwrites a component, a whole buffer for one. It is a fault if the entity then lacks it.
    ///
    /// See [`instantiate`](Self::instantiate) for an example.
    #[inline]
    #[track_caller]
    pub fn set<T: AnyComponent>(&mut self, entity: Entity, value: T) {
        let () = FromUser::<T>::CHECK;
        let value = self.carry(value);
        self.list_for(const { T::TYPES.has_local() }).write(
            entity,
            value,
            |playback, entity, value| {
                if T::Kind::PLACE == Place::Table {
                    playback.world.core.carry_out_plan();
                }
                playback.world.set(entity, playback.unpack(value))?;
                if const { T::SPEC.options.relations.is_guarded() } {
                    playback.despawn_orphans();
                }
                Ok(())
            },
        );
    }

    /// Removes the components of `B`, if the entity is still there.
    ///
    /// See [`insert`](Self::insert) for an example.
    #[inline]
    #[track_caller]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) {
        let () = FromUser::<B>::CHECK;
        check_target(entity);
        let list = self.list_for(entity.is_local());
        if const { !B::TYPES.has_local() } {
            return list.push(Remove::<B>(entity, PhantomData));
        } else if const { !B::TYPES.is_all_local() } {
            list.push(Remove::<Part<B, false>>(entity, PhantomData));
        }
        list.list_for(true).call_on(entity, (), |playback, entity, ()| {
            playback.world.remove_local_part(&[entity], Part::<B, true>::TYPES);
            Ok(())
        });
    }

    /// Adds an element to the end of a buffer. It is a fault if the entity then lacks the buffer.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Debug, PartialEq)] #[component(buffer = 4)] struct Waypoint(u32);
    /// # let mut world = World::new();
    /// let mut commands = CommandBuffer::new();
    /// let guard = world.spawn(Buffer::from([Waypoint(1)]));
    /// commands.append(guard, Waypoint(2));
    /// commands.playback(&mut world)?;
    /// assert_eq!(world.get::<Buffer<Waypoint>>(guard).unwrap()[..], [Waypoint(1), Waypoint(2)]);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn append<T: BufferElement>(&mut self, entity: Entity, element: T) {
        self.require_ids::<Buffer<T>>();
        self.write(entity, Element(element), |playback, entity, Element(mut element)| {
            if let Some(map_entities) = T::SPEC.map_entities {
                map_entities(&mut element, &mut |entity| {
                    playback.placeholders.resolve_or_null(entity)
                });
            }
            if let Some(buffer) = playback.world.get_mut::<Buffer<T>>(entity) {
                buffer.push(element);
                return Ok(());
            }
            playback.world.core.carry_out_plan();
            playback.append_to_missing(entity, element)
        });
    }

    /// Sets the enabled bit of `T`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Shield;
    ///
    /// let mut commands = CommandBuffer::new();
    /// let knight = world.spawn(Shield);
    /// commands.set_enabled::<Shield>(knight, false);
    /// commands.playback(&mut world)?;
    /// assert_eq!(world.is_enabled::<Shield>(knight), Some(false));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn set_enabled<T: AnyComponent + Enableable>(&mut self, entity: Entity, enabled: bool) {
        self.write(entity, (), move |playback, entity, ()| {
            playback.world.set_enabled::<T>(entity, enabled)
        });
    }

    /// Removes or adds [`Disabled`](crate::Disabled) on an entity and its family.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
    /// # let mut world = World::new();
    /// let mut commands = CommandBuffer::new();
    /// let ambusher = world.spawn((Enemy, Disabled));
    /// commands.set_active(ambusher, true);
    /// commands.playback(&mut world)?;
    /// assert!(world.query::<&Enemy, ()>().contains(ambusher));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn set_active(&mut self, entity: Entity, active: bool) {
        self.call_on(entity, (), move |playback, entity, ()| {
            playback.world.set_active(entity, active)
        });
    }

    /// Inserts a clone of `bundle` into the owner and each member of its group, to any depth,
    /// that passes the mask `F`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let mut commands = CommandBuffer::new();
    /// let [tank, turret] = [world.spawn(()), world.spawn(Health(10))];
    /// world.insert(tank, Buffer::from([tank, turret].map(LinkedEntityGroup)))?;
    /// commands.insert_linked::<(), _>(tank, Burning);
    /// commands.set_linked::<With<Health>, _>(tank, Health(1));
    /// commands.playback(&mut world)?;
    /// assert!(world.has::<Burning>(tank) && world.has::<Burning>(turret));
    /// assert_eq!(world.get(turret), Some(&Health(1)));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    pub fn insert_linked<F: QueryFilter + 'static, B: Bundle + Clone>(
        &mut self,
        owner: Entity,
        bundle: B,
    ) {
        let () = FromUser::<B>::CHECK;
        let bundle = self.carry(bundle);
        self.list_for(const { B::TYPES.is_all_local() }).call_on(
            owner,
            bundle,
            |playback, owner, bundle| {
                if const { B::TYPES.has_cleanup() } && !playback.world.is_living(owner) {
                    let bundle = playback.unpack(bundle);
                    return playback.insert_into_despawned(owner, bundle);
                }
                playback.for_members::<F, B>(owner, bundle, World::insert)
            },
        );
    }

    /// Sets `T` on the owner and each member of its group, to any depth, that passes the mask `F`.
    ///
    /// See [`insert_linked`](Self::insert_linked) for an example.
    #[track_caller]
    pub fn set_linked<F: QueryFilter + 'static, T: AnyComponent + Clone>(
        &mut self,
        owner: Entity,
        value: T,
    ) {
        let () = FromUser::<T>::CHECK;
        let value = self.carry(value);
        self.list_for(const { T::TYPES.has_local() }).call_on(
            owner,
            value,
            |playback, owner, value| playback.for_members::<F, T>(owner, value, World::set),
        );
    }

    /// Starts a command for all the entities that pass the filter `F` at playback.
    ///
    /// A change filter passes what changed between the recorder's previous run and the playback, so
    /// a change that comes between a recording and its playback counts for the next too. In a
    /// [`CommandBuffer`](super::CommandBuffer) everything has changed.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
    /// # let mut world = World::new();
    /// #[system]
    /// fn rain(mut commands: Commands) {
    ///     commands.select::<With<Burning>>().remove::<Burning>();
    /// }
    ///
    /// let hut = world.spawn(Burning);
    /// world.run_system(RainSystem)?;
    /// assert!(!world.has::<Burning>(hut));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn select<F: QueryFilter + 'static>(
        &mut self,
    ) -> DeferredSelection<'_, F, impl DeferredFilter<F> + use<F>> {
        // Outside the simulation any filter may pass local entities.
        let list = self.list_for(
            const { F::TERM.count(Sort::Local) > 0 || F::TERM.requires_local_entity() }
                || self.standing == Standing::Outside,
        );
        DeferredSelection { narrow: Since(list.since), list, marker: PhantomData }
    }

    /// Runs a closure with the whole world. It returns nothing, or a `Result`.
    ///
    /// No snapshot can be taken while a closure waits for its playback. To name an entity that the
    /// same [`CommandBuffer`](super::CommandBuffer) spawns, use [`run_on`](Self::run_on).
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Resource, Clone, Default)] struct Score(u32);
    /// # let mut world = World::new();
    /// #[system]
    /// fn start_round(mut commands: Commands) {
    ///     commands.run(|world| {
    ///         world.insert_resource(Score(0));
    ///     });
    /// }
    ///
    /// world.run_system(StartRoundSystem)?;
    /// assert!(world.has_resource::<Score>());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline]
    pub fn run<R: Outcome>(&mut self, closure: impl FnOnce(&mut World) -> R + Send + 'static) {
        self.call(Opaque(closure), |playback, Opaque(closure)| {
            closure(playback.world).into_result()
        });
    }

    /// Runs a closure with the whole world and an entity, which may be a placeholder. The closure
    /// runs even if the entity is gone by then.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let mut commands = CommandBuffer::new();
    /// let orc = commands.spawn(Health(10));
    /// commands.run_on(orc, |world, orc| world.get_mut::<Health>(orc).unwrap().0 *= 2);
    /// commands.playback(&mut world)?;
    /// assert_eq!(world.single::<Health>()?.0, 20);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn run_on<R: Outcome>(
        &mut self,
        entity: Entity,
        closure: impl FnOnce(&mut World, Entity) -> R + Send + 'static,
    ) {
        self.run_on_all([entity], |world, [entity]| closure(world, entity));
    }

    /// As [`run_on`](Self::run_on), for several entities.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(link)]
    /// struct StoredIn(Entity);
    ///
    /// let mut commands = CommandBuffer::new();
    /// let [chest, sword] = [(); 2].map(|()| commands.spawn(()));
    /// commands.run_on_all([chest, sword], |world, [chest, sword]| world.link(sword, StoredIn(chest)));
    /// commands.playback(&mut world)?;
    /// assert_eq!(world.query::<&StoredIn, ()>().count(), 1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    pub fn run_on_all<const N: usize, R: Outcome>(
        &mut self,
        entities: [Entity; N],
        closure: impl FnOnce(&mut World, [Entity; N]) -> R + Send + 'static,
    ) {
        for entity in entities {
            check_target(entity);
        }
        self.list_for(entities.iter().any(|it| it.is_local())).call(
            Opaque(closure),
            move |playback, Opaque(closure)| {
                let targets = entities.map(|entity| playback.target(entity));
                let result = closure(playback.world, targets).into_result();
                targets.into_iter().fold(result, |result, target| {
                    result.or_else(|error| playback.unless_taken(target, error))
                })
            },
        );
    }
}

/// A [`Selection`](crate::Selection) that is made at playback. See [`CommandList::select`].
#[must_use = "a selection records nothing until one of its methods is called"]
pub struct DeferredSelection<'a, F, N> {
    list: &'a mut CommandList,
    narrow: N,
    marker: PhantomData<fn() -> F>,
}

impl<'a, F: QueryFilter + 'static, N: DeferredFilter<F>> DeferredSelection<'a, F, N> {
    /// Keeps only the entities whose shared `T` equals `value`, in place of an earlier value of `T`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component, Clone, PartialEq, Eq, Hash)]
    /// #[component(shared)]
    /// struct Team(u8);
    ///
    /// let mut commands = CommandBuffer::new();
    /// world.spawn_batch([Team(1), Team(2), Team(2)]);
    /// commands.select::<With<Team>>().with_shared(Team(2)).despawn(); // they have lost
    /// commands.playback(&mut world)?;
    /// assert_eq!(world.len(), 1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn with_shared<T: Component<Kind = Shared> + Send + Sync>(
        self,
        value: T,
    ) -> DeferredSelection<'a, F, impl DeferredFilter<F>>
    where
        Shared: Kind<T>,
    {
        let Self { list, narrow, marker } = self;
        DeferredSelection { list, narrow: (narrow, ByValue(value)), marker }
    }

    /// Adds conditions that were built at run time.
    pub fn with_query(
        self,
        conditions: &DynamicQuery,
    ) -> DeferredSelection<'a, F, impl DeferredFilter<F> + use<F, N>> {
        let (Self { list, narrow, marker }, conditions) = (self, conditions.clone());
        DeferredSelection { list, narrow: (narrow, ByQuery(conditions)), marker }
    }

    /// Records a fault if one player's own components would choose what the simulation changes, and returns whether it has.
    fn refuse_local_choice(&mut self) -> bool {
        let is_refused = const { F::TERM.count(Sort::Local) > 0 && !F::TERM.requires_local_entity() }
            && self.list.standing == Standing::Inside;
        if is_refused {
            self.list.call((), |_, ()| {
                F::TERM.find_local().map_or(Ok(()), |ty| Err(Error::reads_local(ty)))
            });
        }
        is_refused
    }

    /// Records [`Selection::insert`](crate::Selection::insert).
    #[track_caller]
    pub fn insert<B: Bundle + Clone>(mut self, bundle: B) {
        let () = FromUser::<B>::CHECK;
        if const { !B::TYPES.is_all_local() } && self.refuse_local_choice() {
            return;
        }
        let (bundle, narrow) = (self.list.carry(bundle), self.narrow);
        self.list.list_for(const { B::TYPES.is_all_local() }).call(
            (bundle, narrow),
            |playback, (bundle, narrow)| {
                let bundle = playback.unpack(bundle);
                // A selection that is empty would leave those of an earlier call.
                playback.world.rules.orphans.clear();
                narrow.narrow(playback.world.select::<F>()).insert(bundle)?;
                playback.despawn_orphans();
                Ok(())
            },
        );
    }

    /// Records [`Selection::remove`](crate::Selection::remove).
    pub fn remove<B: Bundle>(mut self) {
        let () = FromUser::<B>::CHECK;
        if const { !B::TYPES.is_all_local() } && self.refuse_local_choice() {
            return;
        }
        self.list.list_for(const { B::TYPES.is_all_local() }).call(
            (self.narrow, Removed::<B>(PhantomData)),
            |playback, (narrow, _)| {
                narrow.narrow(playback.world.select::<F>()).remove::<B>().map(drop)
            },
        );
    }

    /// Records [`Selection::despawn`](crate::Selection::despawn).
    pub fn despawn(mut self) {
        if self.refuse_local_choice() {
            return;
        }
        self.list.call(self.narrow, |playback, narrow| {
            narrow.narrow(playback.world.select::<F>()).despawn().map(drop)
        });
    }

    /// Records [`Selection::set_enabled`](crate::Selection::set_enabled).
    pub fn set_enabled<T: AnyComponent + Enableable>(mut self, enabled: bool) {
        if self.refuse_local_choice() {
            return;
        }
        self.list.call(self.narrow, move |playback, narrow| {
            narrow.narrow(playback.world.select::<F>()).set_enabled::<T>(enabled).map(drop)
        });
    }
}

impl<F, N> fmt::Debug for DeferredSelection<'_, F, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DeferredSelection<{}>", ShortName::of::<F>())
    }
}
