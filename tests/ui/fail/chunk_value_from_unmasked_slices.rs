use ecs_core::prelude::*;

#[derive(Component)]
#[component(enableable)]
struct Weight(f32);

#[derive(Component, Default)]
#[component(chunk)]
struct Total(f32);

struct Weigh;

#[job(chunk)]
impl Weigh {
    fn execute(&self, weights: &[Weight], total: &mut Total) {
        total.0 = weights.iter().map(|weight| weight.0).sum();
    }
}

fn main() {}
