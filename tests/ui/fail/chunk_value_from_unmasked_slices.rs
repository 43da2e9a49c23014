use ecs_core::prelude::*;

#[derive(Component)]
#[component(enableable)]
struct Weight(f32);

#[derive(Component, Default)]
#[component(chunk)]
struct Total(f32);

#[system(parallel, chunk)]
fn weigh(weights: &[Weight], total: &mut Total) {
    total.0 = weights.iter().map(|weight| weight.0).sum();
}

fn main() {}
