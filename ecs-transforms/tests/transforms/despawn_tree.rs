//! Despawning an entity with all that lies under it.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use crate::scene::*;

#[test]
fn the_subtree_goes_and_the_rest_stays() {
    let mut scene = Scene::new();
    let [root, inner, ..] = scene.chain([1.0; 4]);
    let sibling = scene.child(root, 1.0);
    scene.update();
    scene.despawn_tree(inner).unwrap();
    scene.update();
    assert_eq!((scene.len(), scene.children(root)), (2, vec![sibling]));
    assert!(scene.despawn_tree(inner).is_err());
}

#[test]
fn links_count_as_they_are_now() {
    let mut scene = Scene::new();
    let ([doomed, leaver], [other, joiner]) = (scene.chain([1.0; 2]), scene.chain([1.0; 2]));
    scene.settle();
    scene.set(leaver, Parent(other)).unwrap();
    scene.set(joiner, Parent(doomed)).unwrap();
    let new = scene.child(joiner, 1.0);
    scene.despawn_tree(doomed).unwrap();
    let living = [doomed, joiner, new, leaver, other].map(|entity| scene.is_living(entity));
    assert_eq!(living, [false, false, false, true, true]);
}

#[test]
fn disabled_children_go_too() {
    let mut scene = Scene::new();
    let [root, hidden, _] = scene.chain([1.0; 3]);
    scene.insert(hidden, Disabled).unwrap();
    scene.settle();
    scene.despawn_tree(root).unwrap();
    scene.update();
    assert_eq!(scene.len(), 0);
}

#[test]
fn children_that_are_also_in_a_linked_group_are_despawned_once() {
    let mut scene = Scene::new();
    let members = scene.chain([1.0; 3]);
    let group = Buffer::from(members.map(LinkedEntityGroup));
    scene.insert(members[0], group).unwrap();
    scene.despawn_tree(members[0]).unwrap();
    assert_eq!(scene.len(), 0);
}

#[test]
fn the_command_takes_a_placeholder_and_does_not_mind_a_tree_that_is_gone() {
    let mut scene = Scene::new();
    let ([root, child], mut commands) = (scene.chain([1.0; 2]), CommandBuffer::new());
    let placeholder = commands.spawn(along_x(1.0));
    commands.spawn(Parent(placeholder));
    [root, child, placeholder, placeholder].into_iter().for_each(|top| commands.despawn_tree(top));
    commands.playback(&mut scene).unwrap();
    assert_eq!(scene.len(), 0);
}

#[test]
fn the_whole_tree_goes_even_if_a_destructor_panics() {
    #[derive(Component)]
    struct Fragile;
    impl Drop for Fragile {
        fn drop(&mut self) {
            panic!("it broke")
        }
    }
    let mut scene = Scene::new();
    let [root, inner, _] = scene.chain([1.0; 3]);
    scene.insert(inner, Fragile).unwrap();
    scene.update();
    let despawning = std::panic::AssertUnwindSafe(|| scene.despawn_tree(root));
    assert!(std::panic::catch_unwind(despawning).is_err());
    scene.update();
    assert_eq!(scene.len(), 0);
}

#[test]
fn clear_frees_a_hierarchy_at_once_and_keeps_what_awaits_cleanup() {
    #[derive(Component)]
    #[component(cleanup)]
    struct Sound;

    let mut scene = Scene::new();
    let [_, middle, _] = scene.chain([1.0, 2.0, 3.0]);
    scene.world.insert(middle, Sound).unwrap();
    scene.settle();
    scene.world.clear();
    assert!(scene.world.entities().eq([middle]));

    let [_, leaf] = scene.chain([4.0, 5.0]);
    scene.update();
    assert_eq!(scene.x(leaf), 9.0);
    scene.world.remove::<Sound>(middle).unwrap();
    assert_eq!(scene.world.len(), 2);
}
