#[derive(ecs_core::Component)]
#[component(save = "game.health")]
struct Health(u32);

fn main() {
    ecs_core::World::new().spawn(Health(1));
}
