//! The classic batch job, over plain components of your own: position += velocity * time.
//!
//! The loop is compiled for several instruction sets, and the best one is picked at run time.

use std::process::ExitCode;

use ecs_baking::prelude::*;
use ecs_baking::{Node, Tree};
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

/// Where a particle is.
#[derive(Component, Bake, Clone, Copy, Debug, PartialEq)]
#[bake(usage = RENDERABLE)]
pub struct Translation(pub Vec3);

/// How far it goes in a second.
#[derive(Component, Bake, Clone, Copy, Debug)]
#[bake(usage = NONE)]
pub struct Velocity(pub Vec3);

struct Integrate {
    delta: f32,
}

#[job(chunk)]
impl Integrate {
    fn execute(&self, translations: &mut [Translation], velocities: &[Velocity]) {
        for (translation, velocity) in translations.iter_mut().zip(velocities) {
            translation.0 += velocity.0 * self.delta;
        }
    }
}

#[system]
fn advance(time: Time, mut jobs: Jobs<Integrate>) {
    jobs.parallel(Integrate { delta: time.delta() });
}

#[system(parallel, group = Presentation)]
fn show(translation: &Translation, matrix: &mut LocalToWorld) {
    matrix.0 = Mat4::from_translation(translation.0);
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, _: NoArgs) -> Outcome<App> {
    let mut scene = Tree::new();
    for i in 0..1000 {
        let start = 2.0 * (Vec3::from([i % 10, i / 10 % 10, i / 100].map(|n| n as f32)) - 4.5);
        let particle = Node::default().with_mesh(0).with_position(start);
        scene.add(particle.with(Translation(start)).with(Velocity(0.1 * start)));
    }
    scene.add(cubes::cube("Anchor").with(Translation(Vec3::ZERO)).with(Color::RED));
    cubes::load(&scene, &mut world)?;

    let mut schedule = Schedule::new();
    schedule.add_all((AdvanceSystem, ShowSystem));
    Ok(App::new(world, schedule, |world| {
        let moving = world.query::<&Translation, With<Velocity>>();
        let reach = moving.iter().map(|at| at.0.length()).fold(0.0, math::max);
        let (count, chunks) = (moving.count(), moving.chunk_count());
        Ok(format!("{count} particles in {chunks} chunks, the farthest {reach:.2} from the anchor"))
    }))
}

fn main() -> ExitCode {
    app::run(build)
}
