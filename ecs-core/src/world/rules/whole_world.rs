//! The hooks of changes to a whole world: `clear`, a restore, `reset` and its drop.

use std::panic::{self, AssertUnwindSafe};

use rustc_hash::FxHashSet;

use super::{Occasion, Ty, Waiting, World};
use crate::entity::Entity;
use crate::storage::operations::Abandon;
use crate::util::panics::Panics;

impl World {
    /// Each value with hooks that `is_wanted` picks: in the order of a query, and for one entity by name.
    fn hooked_values(&self, is_wanted: impl Fn(Ty) -> bool) -> Vec<(Entity, Ty)> {
        let (storage, mut values) = (self.core.storage(), Vec::new());
        for (id, archetype) in
            storage.archetypes().iter().enumerate().filter(|(_, it)| it.flags.ruled)
        {
            let types = || {
                archetype
                    .ruled
                    .iter()
                    .copied()
                    .filter(|ty| ty.relations().has_hooks && is_wanted(ty))
            };
            for &table in storage.tables().occupied(id).iter().filter(|_| types().next().is_some())
            {
                values.extend(
                    storage
                        .table(table)
                        .entities()
                        .iter()
                        .flat_map(|&entity| types().map(move |ty| (entity, ty))),
                );
            }
        }
        values
    }

    /// Within a step: before every entity loses the types that `is_lost` picks, which include all links.
    pub(crate) fn discard_all(&mut self, is_lost: impl Fn(Ty) -> bool) {
        self.hooked_values(is_lost)
            .into_iter()
            .for_each(|(entity, ty)| self.run_discard_hook(ty, entity, None));
        self.rules.waiting = Waiting::default();
        self.core.storage_mut().has_loose_ends = false;
        self.core.storage_mut().relinks += 1;
    }

    fn on_occasion(&mut self, occasion: Occasion, work: impl FnOnce(&mut Self)) -> Panics {
        let (former, mut panics) =
            (std::mem::replace(&mut self.rules.occasion, occasion), Panics::default());
        panics.hold(|| self.step(work));
        self.rules.occasion = former;
        panics
    }

    /// For a reset or a drop. Returns the panics of the hooks.
    pub(crate) fn discard_for_good(&mut self) -> Panics {
        self.on_occasion(Occasion::End, |world| {
            if !world.core.storage().hides_local() {
                world.drop_local_where(|_, _| true);
            }
            world.discard_all(|_| true)
        })
    }

    /// For a reset: takes away all that is local, as a drop of the world would. Returns the panics of the hooks.
    pub(crate) fn discard_local(&mut self) -> Panics {
        let mut panics = self.on_occasion(Occasion::End, |world| {
            world.drop_local_where(|_, _| true);
            let local = Vec::from_iter(world.entities().filter(|entity| entity.is_local()));
            for (entity, ty) in
                world.hooked_values(|_| true).into_iter().filter(|it| it.0.is_local())
            {
                world.run_discard_hook(ty, entity, None);
            }
            world.core.apply(Abandon(&local));
        });
        panics.hold(|| self.core.storage_mut().forget_local_ids());
        panics
    }

    /// Calls `restore`, with the hooks of the `no_snapshot` values that it drops before, and of those that it makes
    /// after. `will_have` says what an entity has then. Returns the panics of the hooks.
    pub(crate) fn restoring(
        &mut self,
        will_have: impl Fn(Entity, Ty) -> bool,
        restore: impl FnOnce(&mut Self),
    ) -> Panics {
        let values = |world: &Self| world.hooked_values(|ty| ty.options.no_snapshot);
        let (kept, dropped): (Vec<_>, Vec<_>) =
            values(self).into_iter().partition(|&(entity, ty)| will_have(entity, ty));
        let discard = |world: &mut Self| {
            dropped.iter().for_each(|&(entity, ty)| world.run_discard_hook(ty, entity, None))
        };
        let mut panics = self.on_occasion(Occasion::Restore, discard);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| restore(self)));
        // If a `Clone` has cut it short, these are the values that were to be dropped.
        let kept = FxHashSet::from_iter(kept);
        let made = Vec::from_iter(values(self).into_iter().filter(|value| !kept.contains(value)));
        let insert = |world: &mut Self| {
            made.iter().for_each(|&(entity, ty)| world.note_entered(ty, entity, None))
        };
        let mut later = self.on_occasion(Occasion::Restore, insert);
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload));
        panics.hold(|| later.resume());
        panics
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let has_hooks = self
            .core
            .storage()
            .archetypes()
            .iter()
            .flat_map(|it| it.ruled.iter().copied())
            .chain(self.core.storage().local_columns().iter().map(|column| column.ty))
            .any(|ty| ty.relations().has_hooks);
        // A job that drops its own world cannot wait for the others, so no hook can run.
        if has_hooks && !self.core.pool().is_running_here() {
            self.core.drain();
            let mut panics = self.discard_for_good();
            if std::thread::panicking() { panics.discard() } else { panics.resume() }
        }
    }
}
