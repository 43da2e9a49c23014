use ecs_baking::Bake;
use ecs_core::Component;

#[derive(Component, Bake)]
struct Speed(f32);

fn main() {
    _ = ecs_baking::Node::default().with(Speed(1.0));
}
