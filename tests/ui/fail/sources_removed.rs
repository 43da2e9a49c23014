use ecs_core::prelude::*;

#[derive(Component)]
#[component(link)]
struct Targets(Entity);

fn main() {
    let mut world = World::new();
    let flag = world.spawn(());
    _ = world.remove::<Sources<Targets>>(flag);
}
