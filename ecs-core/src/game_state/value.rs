//! The resource that holds one state.

use std::fmt;
use std::hash::Hasher;
use std::ops::Deref;

use super::{States, hash_state};
use crate::component::{StateHash, StateHasher};
use crate::error::Error;
use crate::state::{Copied, Resource, SaveReader, SaveWriter, WorldState};
use crate::util::anchor::AnchorFn;

/// The state of type `S` that the world is in. It derefs to `S`.
///
/// Read it as `Res<State<S>>`, and change it with `set_state`, on [`Commands`](crate::CommandList::set_state) or on the
/// [`World`](crate::World::set_state).
///
/// ```
/// # use ecs_core::prelude::*;
/// #[derive(States, Clone, Debug, PartialEq)]
/// enum Turn { White, Black }
///
/// #[system]
/// fn pass(turn: Res<State<Turn>>, mut commands: Commands) {
///     commands.set_state(if *turn == Turn::White { Turn::Black } else { Turn::White });
/// }
///
/// let mut world = World::new();
/// Schedule::new().add(PassSystem).update(world.set_state(Turn::White), 0.01)?;
/// assert_eq!(world.state(), Some(&Turn::Black));
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct State<S> {
    pub(crate) current: S,
    pub(crate) next: Option<S>,
    pub(crate) previous: Option<S>,
    /// The states that were left, until their entities are despawned.
    pub(crate) left: Vec<S>,
    /// Tells two stays apart, also across a restore: it is a hash of all the states so far.
    pub(crate) stay: u64,
}

impl<S> Deref for State<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.current
    }
}

impl<S: fmt::Debug> fmt::Debug for State<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.current.fmt(f)
    }
}

impl<S: States> State<S> {
    pub(super) fn new(current: S) -> Self {
        Self { current, next: None, previous: None, left: Vec::new(), stay: 0 }
    }

    /// The state. In an `on_exit` system it is the new one already.
    pub fn get(&self) -> &S {
        &self.current
    }

    /// The state before the last change.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(States, Clone, Debug, PartialEq)] enum Screen { Playing, Paused }
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// world.set_state(Screen::Playing).set_state(Screen::Paused);
    /// schedule.update(&mut world, 0.01)?;
    /// let screen = world.resource::<State<Screen>>()?;
    /// assert_eq!((screen.previous(), screen.get()), (Some(&Screen::Playing), &Screen::Paused));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn previous(&self) -> Option<&S> {
        self.previous.as_ref()
    }

    /// Makes the change that was asked for, and returns whether there was one.
    pub(super) fn change(&mut self) -> bool {
        let Some(next) = self.next.take().filter(|next| *next != self.current) else {
            return false;
        };
        self.left.push(self.current.clone());
        self.previous = Some(std::mem::replace(&mut self.current, next));
        let mut hasher = StateHasher::default();
        (self.stay, format!("{self:?}")).state_hash(&mut hasher);
        self.stay = hasher.finish();
        true
    }

    fn duplicate(&self) -> Self {
        let Self { current, next, previous, left, stay } = self;
        let (current, next, previous) = (current.clone(), next.clone(), previous.clone());
        Self { current, next, previous, left: left.clone(), stay: *stay }
    }
}

impl<S: PartialEq> PartialEq<S> for State<S> {
    fn eq(&self, other: &S) -> bool {
        self.current == *other
    }
}

impl<S: States> WorldState for State<S> {
    type Image = Copied<Self>;

    fn snapshot(&self) -> Result<Copied<Self>, Error> {
        Copied::of(self, Some(Self::duplicate), "")
    }

    fn restore(&mut self, image: &mut Copied<Self>) {
        image.swap(self);
    }

    fn checksum(&self, hasher: &mut StateHasher) {
        // A request stamps nothing.
        hasher.volatile();
        for state in [Some(&self.current), self.next.as_ref(), self.previous.as_ref()] {
            hasher.write_u8(state.is_some().into());
            state.into_iter().for_each(|state| hash_state(state, hasher));
        }
    }

    fn save(&self, to: &mut SaveWriter) -> Result<(), Error> {
        S::__save(self, to)
    }

    fn load(from: &SaveReader<'_>) -> Result<Option<Copied<Self>>, Error> {
        Ok(S::__load(from)?.map(Copied::loaded))
    }

    fn clear(&mut self) {}
}

impl<S: States> Resource for State<S> {
    const IDENT: &'static str = "State";
    const KEY: u64 = 0;
    const NO_SNAPSHOT: bool = false;
    const IS_LOCAL: bool = S::IS_LOCAL;
    const CUSTOM_STATE: bool = false;
    const ANCHOR: AnchorFn = || None;
    const ADDED_BY: &'static str = "world.set_state(..)";

    fn from_image(image: &mut Copied<Self>) -> Option<Self> {
        image.take()
    }
}
