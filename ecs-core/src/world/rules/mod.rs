//! What a structural change does beside moving rows: it keeps both sides of links, refuses cycles and taken keys,
//! and runs hooks.
//!
//! Only the types that have such [`Rules`] come here. Each change is one *step*: it is checked first, then the
//! `on_discard` hooks run, then the rows move, the lists and keys follow, and the `on_insert` hooks run. Storage
//! moves the rows and knows nothing of this.

mod adopt;
mod changes;
mod despawn;
#[cfg(feature = "reflect")]
mod dynamic;
mod keys;
mod links;
mod local;
mod patch;
mod waiting;
mod whole_world;

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

#[cfg(feature = "reflect")]
pub use dynamic::{Dynamic, DynamicFns, DynamicValue};
pub(crate) use keys::Claims;
use keys::KeyFns;
use links::LinkFns;
pub(super) use links::{check_cycle, is_target, list_source};
pub(crate) use waiting::Waiting;

use super::World;
use crate::component::ComponentType;
use crate::component::link::{End, Link, Path, Sources};
use crate::entity::Entity;
use crate::storage::index::Indexed;
use crate::storage::{Readable, Table};

type Ty = &'static ComponentType;

/// Calls a hook for an entity's value, or with a target for one edge of its buffer link.
pub type HookFn = fn(&mut World, Entity, Option<Entity>);

/// Visits the far ends of some rows of a table, each with its row.
pub(crate) type EndsFn = fn(Readable<'_>, &Table, Range<usize>, &mut dyn FnMut(usize, Entity));

/// The functions of one component type, with the type erased. The derive builds it.
pub struct Rules {
    link: Option<&'static LinkFns>,
    pub(crate) ends: Option<EndsFn>,
    pub(crate) key: Option<&'static KeyFns>,
    on_insert: Option<HookFn>,
    on_discard: Option<HookFn>,
}

#[allow(missing_docs, reason = "each is named after the option that it stands for")]
impl Rules {
    pub const NONE: Self =
        Self { link: None, ends: None, key: None, on_insert: None, on_discard: None };

    pub const fn link<R: Link>(self) -> Self {
        Self {
            link: Some(&const { LinkFns::of::<R>() }),
            ends: Some(visit_ends::<R::Holder>),
            ..self
        }
    }

    pub const fn sources<R: Link>(self) -> Self {
        Self { ends: Some(visit_ends::<Sources<R>>), ..self.link::<R>() }
    }

    pub const fn index<T: Indexed>(self) -> Self {
        Self { key: Some(&const { KeyFns::of::<T>() }), ..self }
    }

    pub const fn on_insert(self, hook: HookFn) -> Self {
        Self { on_insert: Some(hook), ..self }
    }

    pub const fn on_discard(self, hook: HookFn) -> Self {
        Self { on_discard: Some(hook), ..self }
    }

    #[inline]
    pub(crate) fn of(ty: &ComponentType) -> &'static Self {
        (ty.relations().rules as &dyn Any).downcast_ref().unwrap_or(&Self::NONE)
    }
}

fn visit_ends<P: Path>(
    values: Readable<'_>,
    table: &Table,
    rows: Range<usize>,
    visit: &mut dyn FnMut(usize, Entity),
) {
    let paths = values.slice::<P>(table).map_or(&[][..], |all| &all[rows.clone()]);
    rows.zip(paths)
        .for_each(|(row, path)| path.ends().iter().for_each(|end| visit(row, end.far())));
}

/// Why hooks are running, which decides what they may do.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Occasion {
    #[default]
    Change,
    /// They write only what snapshots leave out, and their commands and events are dropped.
    Restore,
    /// The world is being dropped or reset, so their commands are dropped.
    End,
}

/// What a world keeps for its rules. Only `waiting` and `local_edges` outlast a call or a playback.
#[derive(Default)]
pub(crate) struct RuleState {
    pub(super) waiting: Waiting,
    /// The edges from local entities to others, which no list of sources has: by target, source and link.
    local_edges: BTreeMap<(Entity, Entity, TypeId), &'static LinkFns>,
    /// The `on_insert` hooks that are due.
    entered: Vec<(HookFn, Entity, Option<Entity>)>,
    /// The sources that the last change gave an `owned` link to a despawned target.
    pub(crate) orphans: Vec<Entity>,
    pub(crate) occasion: Occasion,
    skips_hooks: bool,
    /// What hooks have recorded, in a type of a later layer, and the function that plays it if there is any.
    pub(crate) commands: Option<Box<dyn Any + Send>>,
    pub(crate) play: Option<fn(&mut World)>,
    /// Each playback holds a clone, since the commands of hooks wait for its end.
    pub(crate) playing: Arc<()>,
}

impl World {
    /// The same world, in which no `on_insert` or `on_discard` hook runs from now on. This suits one that only holds
    /// entities to be copied elsewhere, as baking's worlds do.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// #[derive(Component)]
    /// #[component(on_insert = grow)]
    /// struct Tree(u32);
    ///
    /// fn grow(tree: &mut Tree, _: Entity, _: Hook) {
    ///     tree.0 += 1;
    /// }
    ///
    /// let mut templates = World::new().without_hooks();
    /// let oak = templates.spawn(Tree(0));
    /// assert_eq!(templates.get::<Tree>(oak).unwrap().0, 0);
    /// ```
    #[must_use]
    pub fn without_hooks(mut self) -> Self {
        self.rules.skips_hooks = true;
        self
    }

    /// Makes all that `work` does one step, and runs the `on_insert` hooks that it has made due. It must not give the
    /// world to the user's code.
    pub(crate) fn step<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        self.core.carry_out_plan();
        self.core.storage_mut().begin_step();
        let result = self.holding_panics(work);
        self.end_step();
        result.expect("a step that panicked has passed that on")
    }

    /// Within a step: none of the `on_insert` hooks that are due will run.
    #[cfg(feature = "serde")]
    pub(crate) fn forget_due_hooks(&mut self) {
        self.rules.entered.clear();
    }

    fn end_step(&mut self) {
        let mut entered = std::mem::take(&mut self.rules.entered);
        entered.drain(..).for_each(|(hook, entity, edge)| self.run_hook(hook, entity, edge));
        self.rules.entered = entered;
        match self.core.storage_mut().end_step() {
            Some(mut panics) => {
                if self.rules.play.is_some() {
                    panics.hold(|| self.play_commands_of_hooks());
                }
                if self.has_local_remains() {
                    panics.hold(|| self.drop_local_remains());
                }
                panics.resume();
            }
            None => self.core.storage_mut().panics().resume(),
        }
    }

    /// Within a step: a panic waits for its end.
    #[inline]
    fn holding_panics<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> Option<R> {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(self)));
        outcome.map_err(|payload| self.core.storage_mut().panics().keep(payload)).ok()
    }

    fn run_hook(&mut self, hook: HookFn, entity: Entity, edge: Option<Entity>) {
        if !self.rules.skips_hooks {
            self.holding_panics(|world| hook(world, entity, edge));
        }
    }

    pub(super) fn run_discard_hook(&mut self, ty: Ty, entity: Entity, edge: Option<Entity>) {
        if let Some(hook) = ty.relations().has_hooks.then(|| Rules::of(ty).on_discard).flatten() {
            self.run_hook(hook, entity, edge);
        }
    }

    pub(super) fn note_entered(&mut self, ty: Ty, entity: Entity, edge: Option<Entity>) {
        if let Some(hook) = ty.relations().has_hooks.then(|| Rules::of(ty).on_insert).flatten() {
            self.rules.entered.push((hook, entity, edge));
        }
    }

    /// Unless a playback is under way, which does this at its end.
    pub(crate) fn play_commands_of_hooks(&mut self) {
        if Arc::strong_count(&self.rules.playing) == 1
            && let Some(play) = self.rules.play.take()
        {
            play(self);
        }
    }

    /// Appends the entities that an entity's link or list of sources names.
    #[inline]
    pub(crate) fn far_ends(&self, ty: Ty, entity: Entity, ends: &mut Vec<Entity>) {
        if let (Some(visit), Some((table, row))) =
            (Rules::of(ty).ends, self.core.storage().row_of(entity))
        {
            visit(self.readable(ty), table, row..row + 1, &mut |_, far| ends.push(far));
        }
    }
}
