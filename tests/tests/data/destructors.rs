//! Each value is dropped once, even when `Drop` or `Clone` panics.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ecs_core::prelude::*;

use crate::data::common::*;

/// Counted by its `Arc`, which holds the number of clones that may still be made.
#[derive(Component)]
struct Counted {
    clones_left: Arc<AtomicUsize>,
    explodes: bool,
}

fn counted(clones_left: &Arc<AtomicUsize>, explodes: bool) -> Counted {
    Counted { clones_left: clones_left.clone(), explodes }
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        assert!(self.clones_left.fetch_sub(1, Relaxed) > 0, "clone failed");
        counted(&self.clones_left, false)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        assert!(!self.explodes, "drop failed");
    }
}

#[test]
fn panic_in_drop_leaves_every_entity_whole() {
    let changes: [fn(&mut World, Entity); 7] = [
        |world, id| world.insert(id, (counted(&Arc::default(), false), Tag)).unwrap(),
        |world, id| world.set(id, counted(&Arc::default(), false)).unwrap(),
        |world, id| world.remove::<Counted>(id).unwrap(),
        |world, id| world.despawn(id).unwrap(),
        |world, _| _ = world.select::<()>().remove::<Counted>(),
        |world, _| _ = world.select::<()>().despawn(),
        |world, _| world.clear(),
    ];
    for (change, count) in changes.into_iter().flat_map(|change| [(change, 5), (change, 200)]) {
        let (mut world, live) = (world(), Arc::default());
        let ids = world.spawn_batch((0..count).map(|i| (Health(i), counted(&live, i == 2))));
        assert_panics(|| change(&mut world, ids[2]), &["drop failed"]);
        assert_eq!(world.query::<&Health, ()>().count(), world.len());
        for (&id, i) in ids.iter().zip(0..).filter(|(id, _)| world.contains(**id)) {
            assert_eq!(world.get(id), Some(&Health(i)));
        }
        drop(world);
        assert_eq!(Arc::strong_count(&live), 1);
    }
}

#[test]
fn panic_in_clone_creates_nothing() {
    let (mut world, live) = (world(), Arc::new(AtomicUsize::new(2)));
    let source = world.spawn((Health(1), counted(&live, false), Buffer::from([Item(0); 9])));
    assert_panics(|| world.instantiate_batch(source, 5), &["clone failed"]);
    assert_eq!((world.len(), matching::<With<Counted>>(&mut world)), (1, vec![source]));
    assert_eq!(Arc::strong_count(&live), 2);
}

#[test]
fn overwritten_unplayed_and_half_built_values_are_dropped_once() {
    let (mut world, live) = (world(), Arc::default());
    let entity = world.spawn(counted(&live, false));
    world.insert(entity, counted(&live, false)).unwrap();
    let mut commands = CommandBuffer::new();
    commands.spawn(counted(&live, false));
    drop(commands);
    assert_eq!(Arc::strong_count(&live), 2);
    let failing = (0..5).inspect(|&i| assert!(i < 3, "no more")).map(|_| counted(&live, false));
    assert_panics(|| world.spawn_batch(failing), &["no more"]);
    assert_eq!((world.len(), Arc::strong_count(&live)), (4, 5));
    drop(world);
    assert_eq!(Arc::strong_count(&live), 1);
}

/// LeakSanitizer also sees whether the errors are freed.
#[test]
fn a_refused_value_whose_destructor_panics_changes_nothing() {
    #[derive(Component, Clone)]
    struct Fuse(bool);
    impl Drop for Fuse {
        fn drop(&mut self) {
            assert!(!self.0, "it went off");
        }
    }
    let mut world = world();
    let [owner, other] = [world.spawn(Fuse(false)), world.spawn(Tag)];
    let refusals: [&dyn Fn(&mut World) -> bool; 5] = [
        &|world| world.set(other, Fuse(true)).is_ok(),
        &|world| world.insert(Entity::NULL, Fuse(true)).is_ok(),
        &|world| world.insert(other, (Fuse(true), Tag, Tag)).is_ok(),
        &|world| world.select::<()>().insert((Fuse(true), Tag, Tag)).is_ok(),
        &|world| world.spawn_single(Fuse(true)).is_ok(),
    ];
    for refusal in refusals {
        assert_panics(|| refusal(&mut world), &["it went off"]);
        assert_eq!(matching::<With<Fuse>>(&mut world), [owner]);
    }
}

#[test]
fn a_managed_value_that_another_thread_lets_go_of_is_dropped_on_its_own() {
    #[derive(Component)]
    #[component(managed)]
    #[expect(clippy::redundant_allocation, reason = "one is not `Send`, and the other is counted")]
    struct Window(std::rc::Rc<std::sync::Arc<()>>);
    let token = std::sync::Arc::new(());
    let drop_abroad = || {
        let mut world = world();
        world.spawn(Window(token.clone().into()));
        std::thread::spawn(move || drop(world)).join().unwrap();
        assert_eq!(std::sync::Arc::strong_count(&token), 2);
    };
    drop_abroad();
    Schedule::new().update(&mut world(), 0.0).unwrap();
    assert_eq!(std::sync::Arc::strong_count(&token), 1, "at its thread's next frame");
    std::thread::scope(|scope| scope.spawn(drop_abroad).join().unwrap());
    assert_eq!(std::sync::Arc::strong_count(&token), 1, "or at its thread's end");
}

#[test]
fn par_fill_drops_the_values_that_it_has_made_if_one_panics() {
    let (mut world, token, mut output) =
        (World::with_threads(3), std::sync::Arc::new(()), Vec::new());
    world.spawn_batch((0..2000).map(Health));
    let make =
        |health: &Health| if health.0 == 1500 { panic!("on purpose") } else { token.clone() };
    assert_panics(|| world.query::<&Health, ()>().par_fill(&mut output, make), &["on purpose"]);
    assert_eq!((output.len(), std::sync::Arc::strong_count(&token)), (0, 1));
}

#[test]
fn a_linked_change_reaches_every_member_although_a_drop_panics() {
    #[derive(Component, Clone)]
    struct Fuse(bool);
    impl Drop for Fuse {
        fn drop(&mut self) {
            assert!(!self.0, "lit");
        }
    }
    let (mut world, mut buffer) = (World::with_threads(1), CommandBuffer::new());
    let group = [(); 3].map(|()| world.spawn(Fuse(true)));
    world.insert(group[0], Buffer::from(group.map(LinkedEntityGroup))).unwrap();
    buffer.set_linked::<(), _>(group[0], Fuse(false));
    ecs_tests::assert_panics(|| buffer.playback(&mut world), &["lit"]);
    assert_eq!(world.query::<&Fuse, ()>().iter().filter(|fuse| !fuse.0).count(), 3);
}
