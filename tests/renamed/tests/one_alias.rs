//! One `extern crate` line spares every macro its `crate = path`.

#![deny(warnings)]

extern crate runtime as ecs_core;

mod game {
    use runtime::prelude::*;

    #[derive(Component)]
    pub struct Count(pub u32);

    #[system(parallel)]
    pub fn count(count: &mut Count) {
        count.0 += 1;
    }
}

#[test]
fn an_alias_in_the_crate_root_serves_every_module() {
    let mut world = runtime::World::new();
    let entity = world.spawn(game::Count(0));
    world.run_system(game::CountSystem).unwrap();
    assert_eq!(world.get::<game::Count>(entity).unwrap().0, 1);
}
