//! Asks for changes of state, and makes them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{DespawnOnExit, State, States};
use crate::commands::{CommandData, CommandList, Obstacle};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::query::IncludeDisabled;
use crate::state::{ResourceValue, StateType, keeps_nothing};
use crate::util::name::Label;
use crate::world::World;

/// The steps of a change, for one type of states.
#[derive(Clone, Copy)]
struct StateFns {
    label: Label,
    is_local: bool,
    will_leave: fn(&World) -> bool,
    change: fn(&mut World),
    despawn_scoped: fn(&mut World),
}

/// The types of states that a world has ever had, by name, so that the order does not depend on its history.
#[derive(Default)]
struct AllStates(Mutex<Vec<StateFns>>);

keeps_nothing!([] Arc<AllStates>);

impl World {
    /// Asks for the state `state`. A schedule makes the change when its next frame begins, or within a frame at its next
    /// playback point. Of several requests the last counts, and one for the current state changes nothing. Where the program
    /// [drives](crate::Schedule::drive) a declared simulation, a state that is not local waits for the next `tick`.
    ///
    /// The first call for a type gives the world that state at once.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(States, Clone, Debug, PartialEq)] enum Screen { Playing, Paused }
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// world.set_state(Screen::Playing); // the first takes effect at once
    /// world.set_state(Screen::Paused);
    /// assert_eq!(world.state(), Some(&Screen::Playing));
    /// schedule.update(&mut world, 0.01)?;
    /// assert_eq!(world.state(), Some(&Screen::Paused));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    #[doc(alias = "init_state", alias = "insert_state")]
    pub fn set_state<S: States>(&mut self, state: S) -> &mut Self {
        self.list_states::<S>();
        self.core.activity.states_are_due = true;
        if !S::IS_LOCAL {
            self.core.activity.note_unstamped();
        }
        match unstamped::<S>(self) {
            Some(present) => present.next = Some(state),
            None => _ = self.insert_resource(State::new(state)),
        }
        self
    }

    pub(crate) fn list_states<S: States>(&mut self) {
        let (label, all) = (Label::of::<S>(), self.core.shared::<AllStates>());
        let mut all = all.0.lock();
        if !all.iter().any(|other| other.label.id == label.id) {
            let place = all.partition_point(|other| (other.label.path)() < (label.path)());
            let fns = StateFns {
                label,
                is_local: S::IS_LOCAL,
                will_leave: will_leave::<S>,
                change: change::<S>,
                despawn_scoped: despawn_scoped::<S>,
            };
            all.insert(place, fns);
        }
    }

    /// The state of type `S`, if the world has one.
    ///
    /// See [`set_state`](Self::set_state) for an example.
    #[track_caller]
    pub fn state<S: States>(&self) -> Option<&S> {
        if S::IS_LOCAL {
            self.assert_local_read(&Label::of::<S>());
        }
        let ResourceValue::<State<S>>(state) = self.state_of(StateType::of::<State<S>>()).1.typed();
        state.as_deref()
    }

    fn each_state(&mut self, half: impl Fn(&StateFns) -> Option<fn(&mut Self)>) {
        let all: SmallVec<[_; 4]> =
            self.core.shared::<AllStates>().0.lock().iter().filter_map(half).collect();
        all.into_iter().for_each(|half| half(self));
    }

    /// Whether a local state is about to end, or another.
    pub(crate) fn will_leave_a_state(&self, is_local: bool) -> bool {
        let will_leave = |fns: &StateFns| fns.is_local == is_local && (fns.will_leave)(self);
        self.core.activity.states_are_due
            && self.core.shared::<AllStates>().0.lock().iter().any(will_leave)
    }

    /// Makes the changes that were asked for.
    pub(crate) fn change_states(&mut self, only_local: bool) {
        self.core.activity.states_are_due = false;
        self.each_state(|fns| (fns.is_local || !only_local).then_some(fns.change));
    }

    /// Despawns the entities of the states that have been left.
    pub(crate) fn despawn_scoped(&mut self) {
        self.each_state(|fns| Some(fns.despawn_scoped));
    }
}

/// The state, for a write that its readers do not see.
#[track_caller]
fn unstamped<S: States>(world: &mut World) -> Option<&mut State<S>> {
    let ResourceValue(state) = world.state_of_mut(StateType::of::<State<S>>()).1.typed_mut();
    state.as_mut()
}

fn will_leave<S: States>(world: &World) -> bool {
    let ResourceValue::<State<S>>(state) = world.state_of(StateType::of::<State<S>>()).1.typed();
    state.as_ref().is_some_and(|state| state.next.as_ref().is_some_and(|next| state != next))
}

fn change<S: States>(world: &mut World) {
    if unstamped::<S>(world).is_some_and(State::change) {
        let cell = world.core.state_cell(StateType::of::<State<S>>());
        cell.changed.store(world.core.version(), Relaxed);
    }
}

fn despawn_scoped<S: States>(world: &mut World) {
    let left = unstamped::<S>(world).map(|state| std::mem::take(&mut state.left));
    let Some(left) = left.filter(|left| !left.is_empty()) else { return };
    world.outside_simulation(|world| {
        let scoped = world.query::<(Entity, &DespawnOnExit<S>), IncludeDisabled>();
        let going = scoped.iter().filter(|(_, scope)| left.contains(&scope.0));
        let mut going = Vec::from_iter(going.map(|(entity, _)| entity));
        if S::IS_LOCAL && let Some(entity) = going.iter().find(|it| !it.is_local()) {
            let message = format!(
                "the end of a `{}` cannot despawn {entity}: the state is one player's own, and the entity is not\nhelp: make it \
                 with `spawn_local`",
                Label::of::<S>()
            );
            world.core.faults.push(world.core.next_sequence(), Error::new(ErrorKind::LocalState, message));
            going.retain(|it| it.is_local());
        }
        world.despawn_batch(&going);
    });
}

/// Whether the states that a pattern tests are local.
pub const fn is_local_state<S: States>(_: fn(&S) -> bool) -> bool {
    S::IS_LOCAL
}

/// If the world's state is `wanted`, a number for this stay in it.
///
/// # Errors
///
/// If the world has no state of the type.
pub fn state_if<S: States>(
    world: &World,
    wanted: impl FnOnce(&S) -> bool,
) -> Result<Option<u64>, Error> {
    let state = world.resource::<State<S>>()?;
    Ok(wanted(state).then_some(state.stay))
}

struct Request<S>(S);

impl<S: States> CommandData for Request<S> {
    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        Ok(Self(self.0.clone()))
    }
}

impl CommandList {
    /// Changes the state, right after the other commands of the playback point. See [`World::set_state`].
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(States, Clone, Debug, PartialEq)] enum Screen { Playing, Paused }
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// #[system]
    /// fn pause(mut commands: Commands) {
    ///     commands.set_state(Screen::Paused);
    /// }
    ///
    /// world.set_state(Screen::Playing);
    /// schedule.add(PauseSystem).update(&mut world, 0.01)?;
    /// assert_eq!(world.state(), Some(&Screen::Paused));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[doc(alias = "NextState")]
    pub fn set_state<S: States>(&mut self, state: S) {
        self.list_for(S::IS_LOCAL).call(Request(state), |playback, Request(state)| {
            playback.world.set_state(state);
            Ok(())
        });
    }
}
