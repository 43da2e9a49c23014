//! What a trial remembers of earlier states: sightings for change filters, and snapshots.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use ecs_core::prelude::*;
use ecs_core::{Snapshot, Version};

use super::Trial;
use super::jobs::Watcher;
use super::kinds::*;
use super::model::{Model, Row};

/// The model at a checkpoint.
#[derive(Clone)]
pub struct Sighting {
    model: Rc<Model>,
    version: Version,
    structure_counter: u64,
}

/// A snapshot, and what the trial knew when it was taken.
#[derive(Default)]
pub struct Kept {
    snapshot: Snapshot,
    knowledge: Option<(Model, Vec<Sighting>)>,
}

impl Kept {
    pub fn model(&self) -> Option<&Model> {
        self.knowledge.as_ref().map(|(model, _)| model)
    }
}

impl Trial<'_> {
    /// Keeps a fresh sighting, and an older one for a reader that lags.
    pub fn take_sighting(&mut self) {
        if self.sightings.len() == 2 {
            self.sightings.remove(usize::from(!self.choices.one_in(4)));
        }
        self.sightings.push(Sighting {
            model: Rc::new(self.model.clone()),
            version: self.world.checkpoint(),
            structure_counter: self.world.structure_counter::<Team>(),
        });
    }

    pub fn check_sightings(&mut self) {
        let skipped = usize::from(self.sightings.len() == 2 && !self.choices.one_in(4));
        for sighting in self.sightings.clone().iter().skip(skipped) {
            self.check_changes(&sighting.model, sighting.version);
            if sighting.model.matching(Row::has::<Team>) != self.model.matching(Row::has::<Team>) {
                assert_ne!(self.world.structure_counter::<Team>(), sighting.structure_counter);
            }
        }
    }

    /// A hash of what a program can see of the world, versions included.
    pub fn state(&mut self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.touched(self.sightings[0].version).hash(&mut hasher);
        let world = &self.world;
        let watched = self.schedule.get::<Watcher>().unwrap().0;
        (world.checksum(), world.version(), watched).hash(&mut hasher);
        (world.structure_counter::<Team>(), world.structure_counter::<Tag>()).hash(&mut hasher);
        for archetype in world.archetypes() {
            archetype.types().iter().for_each(|ty| ty.id().hash(&mut hasher));
        }
        for entity in world.entities().step_by(7) {
            world.order_version(entity).hash(&mut hasher);
            world.change_version::<Tracked>(entity).hash(&mut hasher);
            world.change_version::<Switch>(entity).hash(&mut hasher);
            world.change_version::<Owned>(entity).hash(&mut hasher);
        }
        hasher.finish()
    }

    pub fn take_snapshot(&mut self) {
        let index = self.choices.below(self.kept.len());
        self.snapshot_into(index);
    }

    pub fn restore_snapshot(&mut self) {
        let index = self.choices.below(self.kept.len());
        self.restore_from(index);
    }

    /// Takes a snapshot. A trial with detours then runs on for a while, and comes back to it.
    pub fn detour(&mut self) {
        let index = self.choices.below(self.kept.len());
        self.snapshot_into(index);
        let length = self.choices.pick([8, 30, 90]);
        let (way_out, way_back) = (self.choices.split(length), self.choices.split(3));
        if self.takes_detours {
            let onward = std::mem::replace(&mut self.choices, way_out);
            self.in_detour = true;
            self.run_out();
            self.choices = way_back;
            self.restore_from(index);
            (self.choices, self.in_detour) = (onward, false);
        }
    }

    /// Repeats a copy that a panic stopped, once it is seen to have changed nothing. How much a
    /// copy clones depends on the detours, and the states must not.
    fn insist(&mut self, mut copy: impl FnMut(&mut World, &mut Schedule)) {
        if !self.completes(&mut copy) {
            ecs_core::__private::check_invariants(&self.world);
            assert!(self.read_rows() == self.model.rows);
            copy(&mut self.world, &mut self.schedule);
        }
    }

    fn snapshot_into(&mut self, index: usize) {
        let mut snapshot = std::mem::take(&mut self.kept[index].snapshot);
        self.insist(|world, schedule| schedule.snapshot_into(world, &mut snapshot).unwrap());
        let knowledge = Some((self.model.clone(), self.sightings.clone()));
        self.kept[index] = Kept { snapshot, knowledge };
    }

    fn restore_from(&mut self, index: usize) {
        let Some((mut model, sightings)) = self.kept[index].knowledge.clone() else { return };
        let snapshot = std::mem::take(&mut self.kept[index].snapshot);
        self.insist(|world, schedule| schedule.restore(world, &snapshot).unwrap());
        self.kept[index].snapshot = snapshot;
        for (entity, row) in &mut model.rows {
            if let Some(number) = &mut row.numbers[Cache::SLOT] {
                *number = self.model.rows.get(entity).and_then(Row::get::<Cache>).unwrap_or(0);
            }
        }
        (self.model, self.sightings) = (model, sightings);
    }
}
