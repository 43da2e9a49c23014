//! A trial of links, requirements, exclusive sets, hooks, indexes and readers.
//!
//! Its worlds are small, so that the operations keep meeting the same entities.

mod actions;
mod checks;
mod copies;
mod counted;
mod dealer;
mod history;
mod hooks;
mod kinds;
mod model;
mod paths;
mod readers;
mod shapes;
mod trace;
mod writes;

use ecs_core::prelude::*;

use super::choices::Choices;
use history::Kept;
use model::Model;
use trace::Trace;

/// No operation adds entities to a world that has more.
const CROWD: usize = 60;

pub fn run(bytes: &[u8], threads: usize) {
    hooks::set_ledger(hooks::Ledger::new());
    hooks::take_calls();
    let alive = counted::alive();
    let mut trial = Trial {
        world: World::with_threads(threads),
        schedule: readers::schedule(),
        model: Model::default(),
        choices: Choices::new(bytes),
        kept: Default::default(),
        in_rehearsal: false,
        trace: Trace::default(),
    };
    // Readers listen from their first run.
    trial.run_frame();
    trial.run_out();
    trial.run_frame();
    drop(trial);
    assert_eq!(hooks::ledger(), hooks::Ledger::new(), "dropping the world discards every value");
    assert_eq!(counted::alive(), alive, "every value is dropped once");
}

/// A world, and what it should hold.
struct Trial<'a> {
    world: World,
    schedule: Schedule,
    model: Model,
    choices: Choices<'a>,
    kept: [Kept; 2],
    in_rehearsal: bool,
    trace: Trace,
}

impl Trial<'_> {
    /// Operates until the choices run out, and returns the order of the entities after each operation.
    fn run_out(&mut self) -> Vec<Vec<Entity>> {
        let mut orders = Vec::new();
        while !self.choices.is_empty() {
            self.operate();
            self.check();
            orders.push(self.world.entities().collect());
        }
        orders
    }

    fn operate(&mut self) {
        let is_roomy = self.model.rows.len() < CROWD;
        match self.choices.below(48) {
            0..8 => self.play_commands(),
            8..12 => self.run_frame(),
            12 if is_roomy => self.copy_through_another_world(),
            13 | 14 if is_roomy => self.save_and_load(),
            15 if !self.in_rehearsal => self.take_snapshot(),
            16 => self.restore_snapshot(),
            17 if !self.in_rehearsal => self.rehearse(),
            18 if self.choices.one_in(4) => self.clear(),
            19 => self.write_keys(),
            20 => self.deactivate(),
            21 => self.edit_edges(),
            _ => self.call_world(),
        }
    }
}
