use ecs_baking::Bake;

#[derive(Bake, Clone)]
struct Speed(f32);

fn main() {
    _ = ecs_baking::Node::default().with(Speed(1.0));
}
