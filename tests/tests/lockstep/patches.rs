//! Patches and re-bakes, where hooks and the game get in their way.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ecs_core::Patch;

use crate::common::*;

fn worlds() -> [World; 3] {
    [(); 3].map(|()| World::with_threads(1))
}

#[test]
fn a_patch_can_spawn_while_a_discard_hook_does() {
    #[derive(Component, Clone)]
    #[component(on_discard = leave_rubble)]
    struct Wall(u32);
    fn leave_rubble(_: &mut Wall, _: Entity, mut hook: Hook) {
        hook.commands().spawn(Count(99));
    }
    let [mut old, mut new, mut world] = worlds();
    let (before, after) = ([old.spawn(Wall(1))], [new.spawn(Wall(2)), new.spawn(Count(1))]);
    let copy = world.copy_from(&old, &before).unwrap();
    let patch =
        Patch::between((&old, &before), (&new, &after), &[Some(0), None], &|_| String::new());
    world.apply_patch(&patch.unwrap(), &[&copy]).unwrap();
    assert_eq!(counts(&mut world), [1, 99]);
}

#[test]
fn a_patch_does_not_give_a_node_a_parent_that_the_game_has_despawned() {
    let [mut old, mut new, mut world] = worlds();
    let before = [old.spawn(Count(0)), old.spawn(Count(1))];
    let cart = new.spawn(Count(0));
    let after = [cart, new.spawn((Count(1), Parent(cart)))];
    let copy = world.copy_from(&old, &before).unwrap();
    world.despawn(copy[0]).unwrap();
    let patch =
        Patch::between((&old, &before), (&new, &after), &[Some(0), Some(1)], &|_| String::new());
    world.apply_patch(&patch.unwrap(), &[&copy]).unwrap();
    assert!(world.get::<Parent>(copy[1]).is_none_or(|parent| world.contains(parent.0)));
}

#[test]
fn a_rebake_whose_hook_panics_is_not_applied_twice() {
    use ecs_baking::prelude::*;
    use ecs_baking::{LiveScene, Node, Tree};
    #[derive(Resource)]
    struct Strict;
    #[derive(Component, Bake, Clone, Deserialize)]
    #[component(on_insert = check)]
    struct Loot(u32);
    fn check(loot: &mut Loot, _: Entity, mut hook: Hook) {
        assert!(hook.resource_mut::<Strict>().is_err() || loot.0 != 13);
    }
    let bake = |golds: &[u32]| {
        let mut tree = Tree::new();
        for (nth, &gold) in golds.iter().enumerate() {
            tree.add(Node::new(["Chest", "Barrel"][nth]).with(Loot(gold)));
        }
        Bakery::new().bake_tree(&tree).unwrap()
    };
    let (mut world, level) = (World::with_threads(1), LiveScene::new(bake(&[1])));
    world.insert_resource(Strict);
    level.load(&mut world).unwrap();
    let bad = level.rebake(bake(&[1, 13]));
    assert!(catch_unwind(AssertUnwindSafe(|| bad.apply(&mut world))).is_err());
    level.rebake(bake(&[1, 14])).apply(&mut world).unwrap();
    assert_eq!(Vec::from_iter(world.query::<&Loot, ()>().iter().map(|loot| loot.0)), [1, 14]);
}
