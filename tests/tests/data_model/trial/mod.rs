//! Applies operations to a world and to a naive model, and compares the two.
//!
//! Bytes choose the operations, so a seed or a fuzzer can drive a trial. Any bytes are valid.

mod checks;
mod choices;
mod chunks;
mod commands;
mod copies;
mod events;
mod hierarchy;
mod history;
mod hooks;
mod jobs;
mod kinds;
mod model;
pub mod relations;
mod structure;

use ecs_core::prelude::*;

use choices::Choices;
use history::{Kept, Sighting};
use kinds::{SLOTS, with_kind};
use model::Model;

/// No operation adds entities to a world that has more.
const CROWD: usize = 400;

/// Runs the trial twice: once straight on one thread, and once on `threads` threads with detours
/// that are rolled back. Both must pass through the same states.
pub fn run(bytes: &[u8], threads: usize) {
    let [straight, winding] = [(1, false), (threads, true)].map(|(threads, takes_detours)| {
        let mut trial = Trial {
            world: World::with_threads(threads),
            schedule: jobs::schedule(),
            model: Model::default(),
            choices: Choices::new(bytes),
            sightings: Vec::new(),
            kept: Default::default(),
            takes_detours,
            in_detour: false,
        };
        let states = trial.run_out();
        drop(trial);
        assert_eq!(hooks::tokens(), [0; 2], "dropping the world drops every value");
        states
    });
    let parting = straight.iter().zip(&winding).position(|(ours, theirs)| ours != theirs);
    assert_eq!(parting, None, "the threads or a rollback left a trace in this step");
}

/// A world, and what it should hold.
struct Trial<'a> {
    world: World,
    schedule: Schedule,
    model: Model,
    choices: Choices<'a>,
    /// Earlier states, from which every change must be noticed.
    sightings: Vec<Sighting>,
    kept: [Kept; 3],
    takes_detours: bool,
    in_detour: bool,
}

impl Trial<'_> {
    /// Takes steps until the choices run out, and returns a hash of the state after each.
    fn run_out(&mut self) -> Vec<u64> {
        let mut states = Vec::new();
        while !self.choices.is_empty() {
            self.take_sighting();
            for _ in 0..=self.choices.below(8) {
                self.operate();
                ecs_core::__private::check_invariants(&self.world);
                self.check_chunks();
            }
            self.check_entities();
            self.check_queries();
            self.check_sightings();
            states.push(self.state());
        }
        states
    }

    fn operate(&mut self) {
        let slot = self.choices.below(SLOTS);
        let Some(entity) = self.choices.among(self.model.rows.keys().copied()) else {
            return with_kind!(slot, self.spawn_batch());
        };
        let (roomy, living) = (self.model.rows.len() < CROWD, self.model.is_living(entity));
        match self.choices.below(56) {
            0..4 if roomy => with_kind!(slot, self.spawn_batch()),
            4 | 5 if roomy => with_kind!(slot, self.spawn_each()),
            6..10 => with_kind!(slot, self.insert(entity)),
            10 | 11 => with_kind!(slot, self.remove(entity)),
            12 => with_kind!(slot, self.set(entity)),
            13..20 => with_kind!(slot, self.change_selection()),
            20 => self.despawn_selection(),
            21..24 => self.toggle(entity),
            24 => self.write(entity),
            25 => with_kind!(slot, self.adjust_memory()),
            26 => self.set_active(entity),
            27 if living => self.link(entity),
            28 | 29 if living && roomy => self.instantiate(entity),
            30 if roomy => self.copy_through_another_world(),
            31 if roomy => self.save_and_load(),
            32..35 => self.play_commands(),
            35 => self.start_job(),
            36 => self.play_job_commands(),
            37 | 38 | 46 => self.run_frame(),
            39 | 40 => self.edit_hierarchy(),
            41 if !self.in_detour => self.take_snapshot(),
            42 => self.restore_snapshot(),
            43 | 44 if !self.in_detour => self.detour(),
            45 if self.choices.one_in(8) => self.clear(),
            47 | 48 => self.write_chunks(),
            49 | 50 => self.follow(entity),
            51 | 52 => self.send_events(),
            53 => self.save_and_load_nodes(),
            _ => self.despawn(entity),
        }
    }
}
