//! Falling cubes, instantiated from a prefab.

use std::sync::{Arc, Mutex};

use flecs_ecs::prelude::*;

use super::access;
use super::common::{cached, entry, progress};
use super::forest::{self, Global, Mode};
use crate::contestant::Contestant;
use crate::work::DT;
use crate::work::components::{Local, RotationSpeed};
use crate::work::cubes::{self, CHILD, DROP, SPEED};

struct State {
    cubes: Query<&'static RotationSpeed>,
    world: World,
    prefab: Entity,
    waves: usize,
    /// Few cubes land in a frame, so the lock is hardly ever contended.
    landed: Arc<Mutex<Vec<Entity>>>,
}

/// Every cube moves in every frame, so there are no unchanged tables to skip.
pub fn frame(size: usize) -> Vec<Contestant> {
    let mode = Mode::Parallel;
    vec![
        entry(mode.name(), State::new(mode))
            .run(move |state| state.run_frame(size))
            .checksum(|state| forest::checksum(&state.world)),
    ]
}

impl State {
    fn new(mode: Mode) -> Self {
        let world = mode.world();
        let prefab = world.prefab().set(Local::default()).set(Global::default()).set(SPEED).id();
        world.prefab().child_of(prefab).set(Local(CHILD)).set(Global::default());

        let landed = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::clone(&landed);
        (world.system::<(&mut Local, &RotationSpeed)>()).par_each_entity(
            move |cube, (local, speed)| {
                local.0 = local.0.rotate_y(speed.0 * DT);
                local.0.position.y -= DROP;
                if local.0.position.y < 0.0 {
                    shared.lock().unwrap().push(cube.id());
                }
            },
        );
        forest::add_propagation(&world, mode);
        Self { cubes: cached(&world), world, prefab, waves: 0, landed }
    }

    fn run_frame(&mut self, size: usize) {
        for cube in self.landed.lock().unwrap().drain(..) {
            self.world.entity_from_id(cube).destruct();
        }
        if !self.cubes.is_true() {
            for position in cubes::wave(self.waves, size) {
                let cube = self.world.entity().is_a(self.prefab);
                // SAFETY: No query runs until `progress`.
                unsafe { access::update::<Local>(cube, |local| local.0.position = position) };
            }
            self.waves += 1;
        }
        progress(&self.world);
    }
}
