//! A panic while the ids in copies are rewritten, which is after the copies have become rows.

use ecs_core::prelude::*;

use crate::data::common::*;

#[derive(Component, PartialEq, Eq, Hash)]
#[component(shared)]
struct Leader(Entity);

impl Clone for Leader {
    fn clone(&self) -> Self {
        panic!("no other leader")
    }
}

#[test]
fn a_panic_in_the_clone_of_a_shared_value_that_holds_an_id_creates_nothing() {
    let mut world = world();
    let prefab = world.spawn(Health(1));
    world.insert(prefab, Leader(prefab)).unwrap();
    assert_panics(|| world.instantiate_batch(prefab, 3), &["no other leader"]);
    ecs_core::__private::check_invariants(&world);
    assert_eq!(matching::<()>(&mut world), [prefab]);
}
