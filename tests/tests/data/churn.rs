//! A million entities come and go.

use ecs_core::prelude::*;

use crate::common::*;

const MILLION: usize = if cfg!(miri) { 2_000 } else { 1_000_000 };

#[derive(Component, Clone, Copy)]
struct Byte<const N: usize>(u8);

/// The bytes of the tables while the entities exist.
fn peak(world: &mut World, bundle: impl Bundle + Clone) -> usize {
    let entities = world.spawn_batch(std::iter::repeat_n(bundle, MILLION));
    assert!(entities.iter().all(|entity| entity.index() as usize <= MILLION), "ids are reused");
    let bytes = world.allocated_bytes();
    assert_eq!(world.select::<()>().despawn().unwrap(), MILLION);
    bytes
}

#[test]
fn a_million_entities_of_other_components_reuse_the_memory_which_can_be_given_back() {
    let mut world = world();
    let first = peak(&mut world, (Byte::<0>(0), Byte::<1>(0)));
    assert!(first >= MILLION * (size_of::<Entity>() + 2), "{first} bytes cannot hold them");
    let later = [
        peak(&mut world, (Byte::<2>(0), Byte::<3>(0))),
        peak(&mut world, (Byte::<4>(0), Tag)),
        peak(&mut world, (Byte::<0>(0), Byte::<5>(0), Team(0))),
    ];
    assert!(later.iter().all(|&bytes| bytes <= first + first / 10), "{first}, then {later:?}");
    world.shrink_to_fit();
    assert_eq!(world.allocated_bytes(), 0);
}
