//! A shared component: entities with the same value share chunks, so a filter on the value skips
//! the others a chunk at a time. Here it makes one group of three bob.

use std::process::ExitCode;

use ecs_baking::prelude::*;
use ecs_baking::{Node, Tree};
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

/// Stored once per value, not once per entity.
#[derive(Component, Bake, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(shared)]
#[bake(usage = NONE)]
pub struct Group(pub usize);

/// A height above the ground.
#[derive(Component, Bake, Clone, Copy, Debug)]
#[bake(usage = RENDERABLE)]
pub struct Position(pub f32);

#[derive(Component, Bake, Clone, Copy, Debug)]
#[bake(usage = NONE)]
struct Displacement(f32);

/// How many entities the query had in the last frame: before filtering, after, and regardless.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Counts(pub [usize; 3]);

#[system(require = Group)]
fn bob_group_one(
    time: Time,
    mut cubes: Query<(&mut Position, &Displacement), With<Group>>,
    mut counts: Single<&mut Counts>,
) {
    let before = cubes.count();
    // The filter lasts until the system returns.
    cubes.set_shared_filter(Group(1));
    counts.0 = [before, cubes.count(), cubes.unfiltered_count()];

    for (position, displacement) in cubes {
        position.0 += displacement.0 * math::cos(time.elapsed()) as f32 * time.delta();
    }
}

#[system(parallel, group = Presentation)]
fn show(position: &Position, matrix: &mut LocalToWorld) {
    matrix.0.w_axis.y = position.0;
}

/// Filters a query by the value of a shared component.
#[derive(clap::Args)]
pub struct Args {}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, _: Args) -> Outcome<App> {
    let mut scene = Tree::new();
    for i in 0..300 {
        let place = 1.5 * Vec3::new((i % 20) as f32 - 9.5, 0.0, (i / 20) as f32 - 7.0);
        let color = [Color::WHITE, Color::RED, Color::BLUE][i % 3];
        let cube = Node::default().with_mesh(0).with_position(place).with(color);
        scene.add(cube.with(Group(i % 3)).with(Position(0.0)).with(Displacement(3.0)));
    }
    cubes::load(&scene, &mut world)?;
    world.spawn(Counts::default());

    let mut schedule = Schedule::new();
    schedule.add_all((BobGroupOneSystem, ShowSystem));
    Ok(App::new(world, schedule, |world| {
        let [before, after, all] = world.single::<Counts>()?.0;
        Ok(format!("{before} entities before filtering, {after} in group 1, {all} in all"))
    }))
}

fn main() -> ExitCode {
    app::run(build)
}
