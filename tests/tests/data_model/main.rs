//! Runs seeded random operations on a world and on a naive model, and compares the two.

mod checks;
mod kinds;
mod model;
mod operations;

use ecs_core::prelude::*;

/// A world, and what it should hold.
struct Trial {
    world: World,
    model: model::Model,
    rng: fastrand::Rng,
}

#[test]
fn random_operations_agree_with_a_naive_model() {
    for seed in 0..12 {
        let mut trial = Trial {
            world: World::with_threads(1 + seed as usize % 2),
            model: model::Model::default(),
            rng: fastrand::Rng::with_seed(seed),
        };
        let mut lagging = (trial.model.clone(), trial.world.checkpoint());
        for step in 0..30 {
            println!("seed {seed}, step {step}");
            let (before, since) = (trial.model.clone(), trial.world.checkpoint());
            let structure = trial.world.structure_version::<kinds::Team>();
            for _ in 0..trial.rng.usize(1..12) {
                trial.operate();
            }
            trial.check_entities();
            trial.check_queries();
            trial.check_changes(&before, since);
            trial.check_structure_version(&before, structure);
            if step % 4 == 3 {
                trial.check_changes(&lagging.0, lagging.1);
                lagging = (trial.model.clone(), trial.world.checkpoint());
            }
        }
        drop(trial);
        assert_eq!(kinds::tokens(), 0, "dropping the world drops every value");
    }
}
