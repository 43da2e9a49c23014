//! Iterators, hooks and destructors that misbehave leave nothing behind.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::panic::panic_any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

use crate::data::common::*;

#[derive(Component, Clone)]
struct Counted(Arc<()>);

/// Its destructor always panics, with a counted payload.
#[derive(Component)]
struct Bomb(Arc<()>);

impl Drop for Bomb {
    fn drop(&mut self) {
        panic_any(Arc::clone(&self.0));
    }
}

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[component(shared)]
struct CountedTeam(Arc<()>);

#[derive(Component, Clone)]
#[component(chunk)]
struct NoDefault;

impl Default for NoDefault {
    fn default() -> Self {
        panic!("there is no default")
    }
}

#[test]
fn batch_ends_where_its_iterator_first_does() {
    let mut world = world();
    world.reserve::<Health>(100);
    let ids = world.spawn_batch((0..10).map_while(|n| (n != 3).then_some(Health(n))));
    assert_eq!((ids.len(), world.len()), (3, 3));
}

#[test]
fn any_number_of_destructors_can_panic_in_one_change() {
    let changes: [fn(&mut World); 4] = [
        |world| world.clear(),
        |world| _ = world.select::<()>().remove::<Bomb>(),
        |world| drop(std::mem::replace(world, World::with_threads(1))),
        |world| {
            let mut commands = CommandBuffer::new();
            world.entities().for_each(|entity| commands.despawn(entity));
            _ = commands.playback(world);
        },
    ];
    for change in changes {
        let (mut world, live) = (world(), Arc::new(()));
        world.spawn_batch((0..5).map(|_| Bomb(live.clone())));
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| change(&mut world)));
        assert!(outcome.unwrap_err().is::<Arc<()>>());
        assert_eq!(Arc::strong_count(&live), 1, "every value and every payload is dropped");
        ecs_core::__private::check_invariants(&world);
    }
}

#[test]
fn panic_in_the_default_of_a_chunk_component_drops_the_bundle() {
    type Parts = (Counted, CountedTeam, NoDefault);
    let changes: [fn(&mut World, Entity, Parts); 4] = [
        |world, _, bundle| _ = world.spawn(bundle),
        |world, _, bundle| _ = world.spawn_batch([bundle]),
        |world, entity, bundle| _ = world.insert(entity, bundle),
        |world, _, bundle| _ = world.select::<()>().insert(bundle),
    ];
    for change in changes {
        let (mut world, live) = (world(), Arc::new(()));
        let ids = world.spawn_batch((0..100).map(Health));
        let bundle = (Counted(live.clone()), CountedTeam(live.clone()), NoDefault);
        assert_panics(|| change(&mut world, ids[0], bundle), &["no default"]);
        assert_eq!((Arc::strong_count(&live), world.len()), (1, 100));
        ecs_core::__private::check_invariants(&world);
    }
}

#[test]
fn panic_of_a_destructor_does_not_wait_for_a_later_change() {
    #[derive(Component, PartialEq, Eq, Hash)]
    #[component(shared)]
    struct Fuse;

    static DROPS: AtomicU32 = AtomicU32::new(0);
    impl Drop for Fuse {
        fn drop(&mut self) {
            assert!(DROPS.fetch_add(1, Relaxed) > 0, "the first drop fails");
        }
    }
    let mut world = world();
    let failing = (0..3).inspect(|&n| assert!(n < 2, "no more")).map(|_| Fuse);
    assert_panics(|| world.spawn_batch(failing), &["no more"]);
    world.spawn(Tag);
    assert_eq!((DROPS.load(Relaxed), world.len()), (1, 3));
}

#[test]
fn panic_during_a_load_leaves_no_entity() {
    #[derive(Component, PartialEq, Eq, Serialize, Deserialize)]
    #[component(shared, save = "test.touchy")]
    struct Touchy;

    static HASHES: AtomicU32 = AtomicU32::new(0);
    impl Hash for Touchy {
        fn hash<H: Hasher>(&self, _: &mut H) {
            assert!(HASHES.fetch_add(1, Relaxed) == 0, "the second hash fails");
        }
    }
    let mut world = world();
    let original = world.spawn((Touchy, Disabled));
    let save = world.save().unwrap();
    assert_panics(|| world.load(save.as_bytes()), &["hash fails"]);
    assert_eq!(world.entities().collect::<Vec<_>>(), [original]);
}

#[test]
fn hash_order_does_not_decide_between_keys_that_map_to_one() {
    #[derive(Component, Clone)]
    struct Grudges(HashMap<Entity, u32>);

    let (mut source, mut target) = (world(), world());
    let strangers = source.spawn_batch([Tag; 20]);
    for _ in 0..20 {
        let owner = source.spawn(Grudges(strangers.iter().copied().zip(0..).collect()));
        let copy = target.copy_from(&source, &[owner]).unwrap()[0];
        assert_eq!(target.get::<Grudges>(copy).unwrap().0, HashMap::from([(Entity::NULL, 19)]));
    }
}
