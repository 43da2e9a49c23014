//! Which node of a new bake is which of the old, and who comes and goes.

use super::*;

#[test]
fn nodes_keep_their_ids_when_an_export_shifts_their_indices() {
    let mut game = Game::new(&paths(&["East", "East/Door", "West", "West/Door"]));
    let [east, east_door, west, west_door] = game.ids()[..] else { panic!() };
    let changes = game.show(&paths(&["Lamp", "West", "West/Door", "East", "East/Door"]));
    assert_eq!(game.ids()[1..], [west, west_door, east, east_door]);
    assert_eq!((changes.spawned, changes.despawned), (1, 0));
    assert_eq!(game.world.get(east), Some(&NodeIndex { file: 0, node: 3 }));
}

#[test]
fn namesakes_are_matched_by_their_order() {
    let mut game = Game::new(&paths(&["Tree", "Rock", "Tree", "Tree"]));
    let before = game.ids();
    game.show(&paths(&["Tree", "Tree"]));
    assert_eq!(game.ids(), [before[0], before[2]]);
    assert_eq!(game.world.len(), 2);
}

#[test]
fn a_moved_node_is_found_by_a_unique_name_and_takes_its_children_along() {
    let mut game = Game::new(&paths(&["A", "A/Cart", "A/Cart/Wheel", "A/Cart/Wheel", "B"]));
    let before = game.ids();
    game.show(&paths(&["A", "B", "B/Cart", "B/Cart/Wheel", "B/Cart/Wheel"]));
    assert_eq!(game.ids(), [0, 4, 1, 2, 3].map(|node| before[node]));
    assert_eq!(game.get("Cart"), Some(&Parent(before[4])));
}

#[test]
fn a_moved_node_whose_name_repeats_in_either_file_is_a_new_one() {
    let [twice, once] = [&["A", "A/Door", "A/Door", "B"][..], &["A", "B", "B/Door"]].map(paths);
    let mut game = Game::new(&twice);
    assert_eq!(counts(game.show(&once))[..2], [1, 2]);
    assert_eq!(counts(game.show(&twice))[..2], [2, 1]);
}

#[test]
fn children_outlive_a_parent_that_is_renamed_or_deleted() {
    let mut game = Game::new(&paths(&["Hut", "Hut/Door"]));
    let [hut, door] = game.ids()[..] else { panic!() };
    game.show(&paths(&["House", "House/Door"]));
    assert!(!game.world.contains(hut));
    assert_eq!(game.world.get(door), Some(&Parent(game.find("House"))));
    game.show(&paths(&["Door"]));
    assert_eq!((game.ids(), game.world.len()), (vec![door], 1));
}

#[test]
fn the_path_counts_nodes_that_have_no_entity() {
    let level = |names: [&str; 2]| {
        let guard = || Node::new("Guard").with(health(5.0));
        let [first, second] = names.map(|name| (None, Node::new(name)));
        bakery().bake_tree(&tree([first, second, (Some(0), guard()), (Some(1), guard())])).unwrap()
    };
    let mut game = Game::of(level(["East", "West"]));
    let before = game.ids();
    game.try_show(level(["West", "East"])).unwrap();
    assert_eq!(game.ids(), [before[1], before[0]]);
}

#[test]
fn additional_entities_are_matched_within_their_baker() {
    struct Extra<const N: u8>(f32);
    impl<const N: u8> Bake for Extra<N> {
        fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
            let entity = baker.additional_entity(DYNAMIC);
            baker.insert(entity, health(self.0));
            Ok(())
        }
    }
    let mut game = Game::new(&roots([Node::new("Ship").with(Extra::<0>(1.0))]));
    let gun = game.scene().entities()[1];
    game.show(&roots([Node::new("Ship").with(Extra::<1>(7.0)).with(Extra::<0>(2.0))]));
    assert_eq!((game.world.get(gun), game.world.len()), (Some(&health(2.0)), 3));
    game.show(&roots([Node::new("Ship").with(Extra::<1>(7.0))]));
    assert_eq!((game.world.contains(gun), game.world.len()), (false, 2));
}

#[test]
fn the_entities_of_the_scene_and_of_baking_systems_are_kept() {
    #[derive(Component, Clone, PartialEq, Debug)]
    struct Census(usize);
    #[system(no_bootstrap)]
    fn count(nodes: Query<&NodeIndex>, mut commands: Commands) {
        commands.spawn(Census(nodes.count()));
    }
    let level = |nodes: usize| {
        let scene =
            json!({"nodes": Vec::from_iter(0..nodes), "extras": {"Health": {"hit_points": nodes}}});
        let file = gltf(json!({"nodes": vec![json!({}); nodes], "scenes": [scene]}));
        let bakery = bakery().keep_every_node(NONE).with_system(BakeStage::Main, CountSystem);
        bakery.bake_bytes(&file).unwrap()
    };
    let mut game = Game::of(level(1));
    let (scene, census) = (game.scene().scene_entity(), *game.scene().entities().last().unwrap());
    assert_eq!(counts(game.try_show(level(3)).unwrap()), [2, 0, 2]);
    assert_eq!(game.scene().scene_entity(), scene);
    assert_eq!(game.world.get(scene.unwrap()), Some(&health(3.0)));
    assert_eq!(game.world.get(census), Some(&Census(3)));
}

#[test]
fn what_the_game_despawned_stays_so_with_its_new_children() {
    let mut game = Game::new(&paths(&["Crate", "Wall"]));
    let gone = game.find("Crate");
    game.world.despawn(gone).unwrap();
    let heir = game.world.spawn(health(1.0));
    let edited = [(None, Node::new("Crate").with(health(9.0))), (Some(0), Node::new("Lid"))];
    for _ in 0..2 {
        game.show(&tree(edited.clone().into_iter().chain([(None, Node::new("Wall"))])));
        assert_eq!((game.find("Crate"), game.world.len()), (gone, 2));
        assert!(!game.world.contains(game.find("Lid")));
    }
    game.show(&paths(&["Wall"]));
    assert_eq!(game.world.get(heir), Some(&health(1.0)));
}

#[test]
fn a_deleted_node_takes_what_the_game_attached_but_no_node_of_the_scene() {
    let mut game = Game::new(&paths(&["Cart", "Room", "Room/Key", "Coin"]));
    let [cart, room, key, coin] = game.ids()[..] else { panic!() };
    let hand = game.world.spawn(Parent(cart));
    game.world.insert(key, Parent(hand)).unwrap();
    game.world.insert(coin, Parent(cart)).unwrap();
    assert_eq!(game.show(&paths(&["Room", "Room/Key", "Coin"])).despawned, 2);
    assert!(!game.world.contains(hand));
    assert_eq!([key, coin].map(|it| game.world.get(it)), [Some(&Parent(room)), None]);
    assert_eq!(game.world.len(), 3);
}

#[test]
fn a_node_that_leaves_a_deleted_group_survives_it() {
    let owner = Node::new("Camp").with(script(|baker| {
        baker.link_descendants();
        Ok(())
    }));
    let mut game = Game::new(&tree([(None, owner), (Some(0), Node::new("Tent"))]));
    let tent = game.find("Tent");
    game.show(&paths(&["Tent"]));
    assert_eq!(Vec::from_iter(game.world.entities()), [tent]);
}

#[test]
fn every_copy_follows_and_names_its_own_entities() {
    let mut game = Game::new(&paths(&["Guard"]));
    let [second, unloaded] = [(); 2].map(|()| game.level.load(&mut game.world).unwrap());
    unloaded.unload(&mut game.world);
    let newer = roots([Node::new("Guard").with(naming("Post", Link)), Node::new("Post")]);
    assert_eq!(counts(game.show(&newer)), [2, 0, 2]);
    let later = game.level.load(&mut game.world).unwrap();
    for scene in [game.copy, second, later].map(|copy| copy.get(&game.world).unwrap()) {
        assert_eq!(game.world.get(scene.entity(0).unwrap()), scene.find("Post").map(Link).as_ref());
    }
    assert!(unloaded.get(&game.world).is_none());
    assert_eq!(game.world.len(), 6);
}

#[test]
fn unloading_a_scene_from_before_a_rebake_takes_what_that_added() {
    let mut game = Game::new(&paths(&["Door"]));
    let outdated = game.scene().clone();
    game.show(&paths(&["Door", "Lamp"]));
    outdated.unload(&mut game.world);
    assert!(game.world.is_empty() && game.copy.get(&game.world).is_none());
}

#[test]
fn clearing_the_world_forgets_the_copies() {
    let mut game = Game::new(&paths(&["Door"]));
    game.world.clear();
    assert!(game.show(&paths(&["Door", "Lamp"])).is_empty());
    assert!(game.world.is_empty());
}

#[test]
fn scenes_that_the_program_keeps_are_updated_in_place_or_refused() {
    let [old, new] = [&["Door"][..], &["Lamp", "Door"]].map(|it| bake(&paths(it)));
    let mut world = World::with_threads(1);
    let mut scenes = [(); 2].map(|()| old.load(&mut world).unwrap());
    let door = scenes[1].find("Door");
    let mut refusal =
        |scenes: &mut [Scene]| new.update_scenes(&old, scenes, &mut world).unwrap_err().to_string();
    assert!(refusal(&mut [scenes[0].clone(), scenes[0].clone()]).contains("listed twice"));
    assert!(
        refusal(&mut [old.load(&mut World::with_threads(1)).unwrap()]).contains("another world")
    );

    assert_eq!(new.update_scenes(&old, &mut scenes, &mut world).unwrap().spawned, 2);
    assert_eq!(scenes[1].entity(1), door);
    let again = new.update_scenes(&old, &mut scenes, &mut world).unwrap_err();
    assert!(again.to_string().contains("scene 0: it does not show"), "{again}");
    scenes.into_iter().for_each(|scene| scene.unload(&mut world));
    assert!(world.is_empty());
}

#[test]
fn tens_of_thousands_of_namesakes_are_matched_and_moved_to_another_parent() {
    let count = crate::scale::scaled(20_000, 300);
    let level = |parent, x: f32| {
        let twins =
            (0..count).map(|_| (Some(parent), Node::new("Twin").with_position([x, 0.0, 0.0])));
        tree(["East", "West"].map(|name| (None, Node::new(name))).into_iter().chain(twins))
    };
    let mut game = Game::new(&level(0, 0.0));
    let before = game.ids();
    assert_eq!(counts(game.show(&level(0, 1.0))), [0, 0, count]);
    assert_eq!(game.ids(), before);
    assert_eq!(counts(game.show(&level(1, 1.0)))[..2], [count, count]);
}

#[test]
fn a_very_deep_chain_is_turned_upside_down() {
    let count = crate::scale::scaled(20_000, 300);
    let node = |number: usize| Node::new(number.to_string());
    let mut game = Game::new(&chain((0..count).map(node)));
    let before = game.ids();
    game.show(&chain((0..count).rev().map(node)));
    assert!(game.world.descendants(before[count - 1]).eq(before.into_iter().rev().skip(1)));
}
