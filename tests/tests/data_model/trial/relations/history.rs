//! Changes to the whole world: snapshots, restores and `clear`.

use ecs_core::Snapshot;
use ecs_core::prelude::*;

use super::kinds::Kind;
use super::model::Model;
use super::{Trial, hooks};

/// A snapshot, with the model and the checksum of its time.
#[derive(Default)]
pub struct Kept {
    snapshot: Snapshot,
    knowledge: Option<(Model, u64)>,
}

impl Trial<'_> {
    pub fn take_snapshot(&mut self) {
        let index = self.choices.below(self.kept.len());
        self.snapshot_into(index);
    }

    pub fn restore_snapshot(&mut self) {
        let index = self.choices.below(self.kept.len());
        self.restore_from(index);
    }

    /// Runs on for a while, comes back, and expects the same choices to do the same again.
    pub fn rehearse(&mut self) {
        let index = self.choices.below(self.kept.len());
        self.snapshot_into(index);
        let script = self.choices.split(40);
        let onward = std::mem::replace(&mut self.choices, script.clone());
        self.in_rehearsal = true;
        let first = (self.run_out(), self.world.checksum());
        self.restore_from(index);
        self.check();
        self.choices = script;
        assert_eq!((self.run_out(), self.world.checksum()), first, "a restore left a trace");
        (self.choices, self.in_rehearsal) = (onward, false);
    }

    fn snapshot_into(&mut self, index: usize) {
        self.trace.note(format_args!("snapshot {index}"));
        let Kept { snapshot, knowledge } = &mut self.kept[index];
        self.schedule.snapshot_into(&mut self.world, snapshot).unwrap();
        *knowledge = Some((self.model.clone(), self.world.checksum()));
    }

    fn restore_from(&mut self, index: usize) {
        let Kept { snapshot, knowledge: Some((model, checksum)) } = &self.kept[index] else {
            return;
        };
        self.trace.note(format_args!("restore {index}"));
        self.schedule.restore(&mut self.world, snapshot).unwrap();
        assert_eq!(self.world.checksum(), *checksum);

        // Only the hooks of what snapshots leave out have run.
        let is_cache = |entry: &(Kind, Entity, _)| entry.0 == Kind::Cache;
        let (before, after) = (self.model.ledger(), model.ledger());
        let hook_calls = before.symmetric_difference(&after).filter(|it| is_cache(it)).count();
        let caches = hooks::ledger().into_iter().filter(is_cache);
        hooks::set_ledger(caches.chain(after.into_iter().filter(|it| !is_cache(it))).collect());
        self.model = Model { hook_calls, ..model.clone() };
    }

    pub fn clear(&mut self) {
        self.trace.note(format_args!("clear"));
        if self.choices.one_in(2) {
            self.world.clear();
        } else {
            self.world.clear_without_cleanup();
            for entity in self.model.matching(|_| true) {
                self.model.remove(entity, &[Kind::Handle]);
            }
        }
        self.model.despawn(&self.model.matching(|_| true), None);
        self.model.pending.clear();
        self.model.play_commands_of_hooks();
    }
}
