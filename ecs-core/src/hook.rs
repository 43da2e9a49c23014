//! What a hook is given, and the playback of what it records.

use std::fmt;
use std::sync::Arc;

use crate::commands::{CommandBuffer, CommandList, IdSource};
use crate::component::kind::PerEntity;
use crate::component::link::{Link, Path};
use crate::component::{AnyComponent, Component, ComponentType, Enableable, ValueMut, ValueRef};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind, Outcome};
use crate::events::EventMarks;
use crate::state::{Resource, StateType};
use crate::util::name::Label;
use crate::util::panics::Panics;
use crate::world::{Beside, Occasion, Time, World};

/// The commands of hooks may run hooks that record more, this many times over.
const ROUNDS: usize = 1000;

/// The world, as the `on_insert` and `on_discard` hooks of a component see it.
///
/// A hook runs on the main thread, with no job running. It can read and write values and send events. It changes the
/// structure through [`commands`](Self::commands). Beside a declared simulation, one for a local entity or component may change
/// only what is local.
///
/// ```
/// use ecs_core::Error;
/// use ecs_core::prelude::*;
///
/// #[derive(Resource, Default)]
/// struct FreeVoices(Vec<u8>);
///
/// #[derive(Component)]
/// #[component(on_discard = give_back)]
/// struct Voice(u8);
///
/// fn give_back(voice: &mut Voice, _: Entity, mut hook: Hook) -> Result<(), Error> {
///     hook.resource_mut::<FreeVoices>()?.0.push(voice.0);
///     Ok(())
/// }
///
/// let mut world = World::new();
/// let bird = world.init_resource::<FreeVoices>().spawn(Voice(3));
/// world.despawn(bird)?;
/// assert_eq!(world.resource::<FreeVoices>()?.0, [3]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Panics
///
/// Its methods panic if they are asked for the very value that the hook was given.
pub struct Hook<'w> {
    world: Beside<'w>,
    occasion: Occasion,
    /// Whether it runs for something local beside a declared simulation, which it then must not change.
    is_local: bool,
}

impl Hook<'_> {
    /// As [`World::contains`].
    pub fn contains(&self, entity: Entity) -> bool {
        self.world.core().storage().row_of(entity).is_some()
    }

    /// As [`World::is_living`]. In `on_discard`, the entities that are about to be despawned still are.
    pub fn is_living(&self, entity: Entity) -> bool {
        self.world
            .core()
            .storage()
            .row_of(entity)
            .is_some_and(|(table, _)| !table.flags.awaits_cleanup)
    }

    /// As [`World::has`].
    pub fn has<T: AnyComponent>(&self, entity: Entity) -> bool {
        self.world.has::<T>(entity)
    }

    /// As [`World::value`], which for all but `lanes` components is [`World::get`].
    #[track_caller]
    pub fn get<T: AnyComponent>(&self, entity: Entity) -> Option<ValueRef<'_, T>> {
        self.world.read::<T>(entity)
    }

    /// As [`World::value_mut`]. In a restore, any but a `no_snapshot` component gives `None`, and is a fault.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(on_insert = bless)]
    /// struct Blessing(u32);
    ///
    /// fn bless(blessing: &mut Blessing, owner: Entity, mut hook: Hook) {
    ///     if let Some(health) = hook.get_mut::<Health>(owner) {
    ///         health.0 += blessing.0;
    ///     }
    /// }
    ///
    /// let monk = world.spawn((Health(10), Blessing(5)));
    /// assert_eq!(world.get(monk), Some(&Health(15)));
    /// ```
    #[track_caller]
    pub fn get_mut<T: AnyComponent<Kind: PerEntity<T>>>(
        &mut self,
        entity: Entity,
    ) -> Option<ValueMut<'_, T>> {
        if let Err(error) = self.check_component::<T>(entity) {
            let core = self.world.core();
            core.faults.push(core.next_sequence(), error);
            return None;
        }
        self.world.write::<T>(entity)
    }

    /// As [`World::is_enabled`].
    pub fn is_enabled<T: AnyComponent + Enableable>(&self, entity: Entity) -> Option<bool> {
        self.world.is_enabled::<T>(entity)
    }

    /// As [`World::set_enabled`].
    ///
    /// # Errors
    ///
    /// As for that, and in a restore.
    pub fn set_enabled<T: AnyComponent + Enableable>(
        &mut self,
        entity: Entity,
        enabled: bool,
    ) -> Result<(), Error> {
        self.check_write(Label::of::<T>(), false, entity.is_local())?;
        self.world.set_enabled::<T>(entity, enabled)
    }

    /// As [`World::single`].
    ///
    /// # Errors
    ///
    /// As for that.
    #[track_caller]
    pub fn single<T: Component>(&self) -> Result<&T, Error> {
        let entity = self.world.single_entity(ComponentType::of::<T>())?;
        Ok(self.world.read::<T>(entity).expect("it was just found"))
    }

    /// As [`World::single_mut`].
    ///
    /// # Errors
    ///
    /// As for that, and in a restore unless `T` is `no_snapshot`.
    #[track_caller]
    pub fn single_mut<T: Component<Kind: PerEntity<T>>>(&mut self) -> Result<&mut T, Error> {
        let entity = self.world.single_entity(ComponentType::of::<T>())?;
        self.check_component::<T>(entity)?;
        Ok(self.world.write::<T>(entity).expect("it was just found"))
    }

    /// As [`World::resource`].
    ///
    /// # Errors
    ///
    /// As for that.
    pub fn resource<T: Resource>(&self) -> Result<&T, Error> {
        self.world.resource()
    }

    /// As [`World::resource_mut`].
    ///
    /// # Errors
    ///
    /// As for that, and in a restore unless `T` is `no_snapshot`.
    pub fn resource_mut<T: Resource>(&mut self) -> Result<&mut T, Error> {
        self.check_write(Label::of::<T>(), StateType::of::<T>().no_snapshot, T::IS_LOCAL)?;
        self.world.resource_mut()
    }

    /// As [`World::time`]. Between two ticks of a declared simulation, a hook for what is not local gets the clock of the last.
    pub fn time(&self) -> Time {
        let core = self.world.core();
        let is_between =
            !(self.is_local || core.activity.is_simulating || core.activity.clock.is_some());
        core.clocks.of_simulation().filter(|_| is_between).unwrap_or(core.time)
    }

    /// As [`World::send`]. In a restore the event is dropped.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// struct Shattered;
    ///
    /// #[derive(Component)]
    /// #[component(on_discard = shatter)]
    /// struct Vase;
    ///
    /// fn shatter(_: &mut Vase, _: Entity, mut hook: Hook) {
    ///     hook.send(Shattered);
    /// }
    ///
    /// # #[system] fn listen(_: Events<Shattered>) {}
    /// # let mut test = ecs_core::SystemTest::new(ListenSystem);
    /// let vase = test.world.spawn(Vase);
    /// test.world.despawn(vase)?;
    /// assert_eq!(test.run()?.events::<Shattered>().len(), 1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn send<T: Send + Sync + 'static>(&mut self, event: T) {
        let (core, label) = (self.world.core(), Label::of::<T>());
        if self.occasion != Occasion::Change {
        } else if self.is_local && !EventMarks::is_local(label.id) {
            core.faults.push(core.next_sequence(), crossing(&format_args!("send `{label}`")));
        } else {
            core.send(event);
        }
    }

    /// Commands that play, in order, before the call or the playback that ran the hook returns. They are dropped in a
    /// restore, a reset and the drop of the world.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Gold(u32);
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(on_discard = spill)]
    /// struct Barrel;
    ///
    /// fn spill(_: &mut Barrel, _: Entity, mut hook: Hook) {
    ///     hook.commands().spawn(Gold(5));
    /// }
    ///
    /// let barrel = world.spawn(Barrel);
    /// world.despawn(barrel)?;
    /// assert_eq!(world.single::<Gold>()?.0, 5);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn commands(&mut self) -> &mut CommandList {
        let (is_kept, core) = (self.occasion == Occasion::Change, self.world.core());
        let ids = if is_kept {
            IdSource::InOrder(Arc::clone(&core.next_ids))
        } else {
            IdSource::Placeholders
        };
        if is_kept {
            core.open_ids();
            self.world.rules().play = Some(play);
        }
        let Recorded { kept, dropped } = recorded(&mut self.world.rules().commands);
        let list = if is_kept { kept } else { dropped.get_or_insert_default() };
        list.begin(&ids, None);
        list
    }

    fn check_component<T: AnyComponent>(&self, entity: Entity) -> Result<(), Error> {
        let is_local = entity.is_local() || ComponentType::of::<T>().is_local();
        self.check_write(Label::of::<T>(), T::SPEC.options.no_snapshot, is_local)
    }

    fn check_write(&self, ty: Label, is_left_out: bool, is_local: bool) -> Result<(), Error> {
        if is_left_out || is_local {
            return Ok(());
        } else if self.is_local {
            return Err(crossing(&format_args!("write `{ty}`")));
        } else if self.occasion != Occasion::Restore {
            return Ok(());
        }
        let message = format!(
            "a hook cannot write `{ty}` in a restore, since the snapshot has its value\nhelp: mark what the hook keeps up \
             with `no_snapshot`"
        );
        Err(Error::new(ErrorKind::InvalidHook, message))
    }
}

#[cold]
fn crossing(action: &dyn fmt::Display) -> Error {
    let message = format!(
        "a hook for something local cannot {action}, which is part of the simulation\nhelp: have it return early if \
         `entity.is_local()`"
    );
    Error::new(ErrorKind::LocalState, message)
}

impl Drop for Hook<'_> {
    fn drop(&mut self) {
        if let Some(recorded) =
            self.world.rules().commands.as_mut().and_then(|it| it.downcast_mut::<Recorded>())
        {
            recorded.kept.end();
            recorded.dropped = None;
        }
    }
}

impl fmt::Debug for Hook<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hook").finish_non_exhaustive()
    }
}

#[derive(Default)]
struct Recorded {
    kept: CommandBuffer,
    dropped: Option<CommandBuffer>,
}

fn recorded(place: &mut Option<Box<dyn std::any::Any + Send>>) -> &mut Recorded {
    place
        .get_or_insert_with(|| Box::<Recorded>::default())
        .downcast_mut()
        .expect("only hooks put anything there")
}

fn play(world: &mut World) {
    let (_playing, id, mut panics) =
        (Arc::clone(&world.rules.playing), world.id(), Panics::default());
    let mut round =
        world.caches.get_mut().sole::<Option<CommandBuffer>>().take().unwrap_or_default();
    for number in 0.. {
        world.rules.play = None;
        std::mem::swap(&mut round, &mut recorded(&mut world.rules.commands).kept);
        if round.is_empty() || world.id() != id {
            break;
        }
        let mut result = Ok(());
        if number < ROUNDS {
            panics.hold(|| result = round.playback(world));
        } else {
            world.core.open_ids();
            round.abandon_ids();
            panics.hold(|| round = CommandBuffer::new());
            let message = format!(
                "they were still recording more after {ROUNDS} rounds, so the rest were dropped"
            );
            result = Err(Error::new(ErrorKind::InvalidHook, message));
        }
        if let Err(error) = result {
            world
                .core
                .faults
                .push(world.core.next_sequence(), error.within(&"the commands of hooks"));
        }
    }
    *world.caches.get_mut().sole() = Some(round);
    panics.resume();
}

fn call<T: AnyComponent, R: Outcome>(
    mut world: Beside<'_>,
    entity: Entity,
    hook: impl FnOnce(Hook<'_>) -> R,
) {
    let occasion = world.rules().occasion;
    let is_local = world.core().declared.is_some()
        && (entity.is_local() || ComponentType::of::<T>().is_local());
    let count =
        |world: &mut Beside<'_>| is_local.then(|| recorded(&mut world.rules().commands).kept.len());
    let before = count(&mut world);
    let result = hook(Hook { world: world.reborrow(), occasion, is_local }).into_result();
    let has_crossed = count(&mut world) != before;
    if let Some(error) =
        result.err().or(has_crossed.then(|| crossing(&"record a command for an entity")))
    {
        let place = format_args!("a hook of `{}` on {entity}", ComponentType::of::<T>());
        world.core().faults.push(world.core().next_sequence(), error.within(&place));
    }
}

/// Runs a hook of `T`, if the entity has one.
pub fn run_hook<T: AnyComponent, R: Outcome>(
    world: &mut World,
    entity: Entity,
    hook: impl Fn(&mut T, Entity, Hook<'_>) -> R,
) {
    world.lend_beside(entity, |value, world| {
        call::<T, R>(world, entity, |it| hook(value, entity, it))
    });
}

/// Runs a hook of the link `L` for each edge of the entity, or for the one to `target`.
pub fn run_link_hook<L: Link, R: Outcome>(
    world: &mut World,
    entity: Entity,
    target: Option<Entity>,
    hook: impl Fn(&L, Entity, Hook<'_>) -> R,
) {
    world.lend_beside(entity, |holder: &mut L::Holder, mut world| {
        let mut panics = Panics::default();
        for edge in
            holder.ends().iter().filter(|edge| target.is_none_or(|target| edge.far() == target))
        {
            panics.hold(|| {
                call::<L::Holder, R>(world.reborrow(), entity, |it| hook(edge, entity, it))
            });
        }
        panics.resume();
    });
}
