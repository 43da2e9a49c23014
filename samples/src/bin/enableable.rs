//! An enableable component: switch it off and queries skip the entity, which stays where it is in
//! memory. That is far cheaper than removing the component and adding it again.

use std::process::ExitCode;

use ecs_baking::Tree;
use ecs_baking::prelude::*;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

const INTERVAL: f32 = 1.3;

/// Radians per second, while it is enabled.
#[derive(Component, Clone, Copy, Debug)]
#[component(enableable)]
pub struct Spin(f32);

struct SpinAuthoring {
    degrees_per_second: f32,
    starts_on: bool,
}

impl Bake for SpinAuthoring {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::DYNAMIC);
        baker.insert(entity, Spin(self.degrees_per_second.to_radians()));
        baker.set_enabled::<Spin>(entity, self.starts_on);
        Ok(())
    }
}

struct Flip {
    timer: f32,
}

#[system]
impl Flip {
    /// `Present` also matches the entities whose `Spin` is off.
    fn update(&mut self, time: Time, switches: Query<EnabledMut<Spin>, Present<Spin>>) {
        self.timer -= time.delta();
        if self.timer < 0.0 {
            self.timer = INTERVAL;
            for mut switch in switches {
                switch.toggle();
            }
        }
    }
}

#[system(parallel, after = Flip)]
fn rotate(transform: &mut LocalTransform, spin: &Spin, time: Time) {
    *transform = transform.rotate_y(spin.0 * time.delta());
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, _: NoArgs) -> Outcome<App> {
    let on = [[-0.04, 2.69], [2.68, 0.0], [-2.57, 0.0]].map(|place| (place, true));
    let off = [[0.0, 0.0], [-2.57, 2.69], [2.67, 2.69], [2.67, 2.69]].map(|place| (place, false));
    let mut scene = Tree::new();
    for ([x, y], starts_on) in on.into_iter().chain(off) {
        let spin = SpinAuthoring { degrees_per_second: 360.0, starts_on };
        cubes::add_stack(&mut scene, cubes::cube("Cube").with_position([x, y, 0.0]).with(spin));
    }
    cubes::load(&scene, &mut world)?;

    let mut schedule = Schedule::new();
    schedule.add_all((Flip { timer: INTERVAL }, RotateSystem)).add_all(TransformSystems);
    Ok(App::new(world, schedule, |world| {
        let spinning = world.query::<&Spin, ()>();
        Ok(format!("{} of {} cubes are turning", spinning.count(), spinning.unfiltered_count()))
    }))
}

fn main() -> ExitCode {
    app::run(build)
}
