//! A million entities come and go.

use ecs_core::prelude::*;
use ecs_tests::scaled;

use crate::data::common::*;

/// Both lie just below a power of two, which is what a table that grows row by row ends with.
fn count() -> usize {
    scaled(1_000_000, 125_000)
}

#[derive(Component, Clone, Copy)]
struct Byte<const N: usize>(u8);

/// The bytes of the tables while the entities exist.
fn peak(world: &mut World, bundle: impl Bundle + Clone) -> usize {
    let entities = world.spawn_batch(std::iter::repeat_n(bundle, count()));
    assert!(entities.iter().all(|entity| entity.index() as usize <= count()), "ids are reused");
    let bytes = world.allocated_bytes();
    assert_eq!(world.select::<()>().despawn().unwrap(), count());
    bytes
}

#[test]
fn a_million_entities_of_other_components_reuse_the_memory_which_can_be_given_back() {
    let mut world = world();
    let first = peak(&mut world, (Byte::<0>(0), Byte::<1>(0)));
    assert!(first >= count() * (size_of::<Entity>() + 2), "{first} bytes cannot hold them");
    let later = [
        peak(&mut world, (Byte::<2>(0), Byte::<3>(0))),
        peak(&mut world, (Byte::<4>(0), Tag)),
        peak(&mut world, (Byte::<0>(0), Byte::<5>(0), Team(0))),
    ];
    assert!(later.iter().all(|&bytes| bytes <= first + first / 10), "{first}, then {later:?}");
    world.shrink_to_fit();
    assert_eq!(world.allocated_bytes(), 0);
}
