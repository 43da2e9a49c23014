use ecs_core::prelude::*;

#[derive(Component, Clone, Copy)]
#[component(lanes)]
struct Boid([f32; 8]);

#[derive(Component, Clone)]
#[component(lanes)]
struct Named(String);

#[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
#[component(shared, lanes)]
struct Team(u32);

struct Slices;

#[job(chunk)]
impl Slices {
    fn execute(&self, _boids: &mut [Boid]) {}
}

#[system(parallel, variant = columns)]
fn unknown_variant(_boid: &Boid) {}

#[system(once, variant = tiles)]
fn no_rows() {}

fn main() {
    let mut world = World::new();
    let boid = world.spawn(Boid([0.0; 8]));
    world.get::<Boid>(boid);
}
