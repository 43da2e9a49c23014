//! What a re-bake writes of each kind of component, and what it leaves alone.

use std::sync::Arc;

use ecs_core::ErrorKind;

use super::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(lanes)]
pub struct Drift(pub f32, pub f32);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(buffer = 2)]
pub struct Stop(pub Entity);

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[component(shared)]
pub struct Squad(pub Entity);

#[derive(Component, Clone, Debug, Default, PartialEq)]
#[component(chunk)]
pub struct Culled;

#[derive(Component, Clone, Debug, PartialEq)]
#[component(enableable)]
pub struct Alarm(pub u8);

pub fn alarm(level: u8, is_enabled: bool) -> Script {
    script(move |baker| {
        let entity = baker.entity(NONE);
        baker.insert(entity, Alarm(level));
        baker.set_enabled::<Alarm>(entity, is_enabled);
        Ok(())
    })
}

fn guard(target: &'static str, drift: f32) -> Node {
    (Node::new("Guard").with(having(Drift(drift, 2.0))).with(having(Culled)))
        .with(naming(target, Link))
        .with(naming(target, Squad))
        .with(naming(target, |it| Buffer::from([Stop(it), Stop(it), Stop(it)])))
}

#[test]
fn an_unchanged_file_changes_no_checksum_and_no_version() {
    let level =
        || tree([(None, Node::new("Post")), (Some(0), guard("Post", 1.0).with(alarm(1, false)))]);
    let mut game = Game::new(&level());
    let state = |game: &Game| {
        let (world, guard) = (&game.world, game.find("Guard"));
        let versions = [
            world.change_version::<LocalTransform>(guard),
            world.change_version::<Drift>(guard),
            world.change_version::<Link>(guard),
            world.change_version::<Squad>(guard),
            world.change_version::<Alarm>(guard),
            world.change_version::<Parent>(guard),
            world.change_version::<Buffer<Stop>>(guard),
            world.change_version::<Buffer<Child>>(game.find("Post")),
            world.order_version(guard),
        ];
        (world.checksum(), versions.map(Option::unwrap))
    };
    game.world.checkpoint();
    let (before, version) = (state(&game), game.world.version());
    assert!(game.show(&level()).is_empty());
    assert_eq!(game.world.version(), version);
    assert_eq!(state(&game), before);
}

#[test]
fn moving_a_door_writes_its_pose_and_resets_no_health() {
    let level = |x| roots([Node::new("Door").with_position([x, 0.0, 0.0]).with(health(100.0))]);
    let mut game = Game::new(&level(1.0));
    let door = game.find("Door");
    game.world.insert(door, (health(40.0), Alarm(3))).unwrap();
    let since = game.world.checkpoint();
    assert_eq!(counts(game.show(&level(2.0))), [0, 0, 1]);
    assert_eq!(game.get::<LocalTransform>("Door").unwrap().position.x, 2.0);
    assert_eq!((game.get("Door"), game.get("Door")), (Some(&health(40.0)), Some(&Alarm(3))));
    assert!(game.world.change_version::<LocalTransform>(door).unwrap() > since);
    assert!(game.world.change_version::<Health>(door).unwrap() <= since);
}

#[test]
fn every_kind_of_component_is_added_written_and_removed() {
    let level = |guard| roots([guard, Node::new("East"), Node::new("West")]);
    let mut game = Game::new(&level(Node::new("Guard")));
    let (entity, bare) = (game.find("Guard"), game.world.components_of(game.find("Guard")).count());
    for (post, drift) in [("East", 1.0), ("West", 5.0)] {
        game.show(&level(guard(post, drift)));
        let post = game.find(post);
        assert_eq!(*game.world.value::<Drift>(entity).unwrap(), Drift(drift, 2.0));
        assert_eq!((game.get("Guard"), game.get("Guard")), (Some(&Link(post)), Some(&Squad(post))));
        assert_eq!(game.get::<Buffer<Stop>>("Guard").unwrap()[..], vec![Stop(post); 3]);
        assert!(game.world.has::<Culled>(entity));
    }
    game.show(&level(Node::new("Guard")));
    assert_eq!(game.world.components_of(entity).count(), bare);
}

#[test]
fn a_reference_whose_node_has_only_another_index_resets_nothing() {
    let mut game = Game::new(&roots([guard("Post", 1.0), Node::new("Post")]));
    let entity = game.find("Guard");
    game.world.insert(entity, (Link(entity), Squad(entity), Buffer::<Stop>::new())).unwrap();
    game.show(&roots([Node::new("Lamp"), Node::new("Post"), guard("Post", 1.0)]));
    assert_eq!((game.get("Guard"), game.get("Guard")), (Some(&Link(entity)), Some(&Squad(entity))));
    assert!(game.get::<Buffer<Stop>>("Guard").unwrap().is_empty());
}

#[test]
fn a_reference_to_a_deleted_node_differs_from_the_null_that_replaces_it() {
    let mut game =
        Game::new(&roots([Node::new("Guard").with(naming("Post", Link)), Node::new("Post")]));
    game.show(&roots([Node::new("Guard").with(having(Link(Entity::NULL)))]));
    assert_eq!(game.get("Guard"), Some(&Link(Entity::NULL)));
}

#[test]
fn a_value_and_its_enabled_bit_are_written_apart() {
    let level = |level, is_enabled| roots([Node::new("Bell").with(alarm(level, is_enabled))]);
    let mut game = Game::new(&paths(&["Bell"]));
    let bell = game.find("Bell");
    let state = |game: &Game| {
        (game.get::<Alarm>("Bell").unwrap().0, game.world.is_enabled::<Alarm>(bell).unwrap())
    };
    game.show(&level(1, false));
    assert_eq!(state(&game), (1, false));
    game.world.set(bell, Alarm(9)).unwrap();
    game.show(&level(1, true));
    assert_eq!(state(&game), (9, true));
    game.world.set_enabled::<Alarm>(bell, false).unwrap();
    game.show(&level(2, true));
    assert_eq!(state(&game), (2, false));
}

#[test]
fn a_component_that_the_game_removed_comes_back_only_when_it_differs() {
    let level = |x, it| roots([Node::new("Orc").with_position([x, 0.0, 0.0]).with(health(it))]);
    let mut game = Game::new(&level(0.0, 5.0));
    game.world.remove::<Health>(game.find("Orc")).unwrap();
    game.show(&level(1.0, 5.0));
    assert_eq!(game.get::<Health>("Orc"), None);
    game.show(&level(1.0, 6.0));
    assert_eq!(game.get("Orc"), Some(&health(6.0)));
}

#[test]
fn prefabs_are_updated_and_their_instances_are_not() {
    let level = |hit_points, parts: &[&str]| {
        let mut nodes = vec![
            json!({"name": "Gun", "extras": {"Spawner": {"prefab": "Shell"}}}),
            json!({"name": "Shell", "children": Vec::from_iter(2..2 + parts.len()),
                   "extras": {"Health": {"hit_points": hit_points}}}),
        ];
        nodes.extend(parts.iter().map(|name| json!({"name": name})));
        bakery().keep_every_node(DYNAMIC).bake_bytes(&gltf(json!({"nodes": nodes}))).unwrap()
    };
    let mut game = Game::of(level(1, &["Fin"]));
    let prefab = game.find("Shell");
    let old = game.world.instantiate(prefab).unwrap();
    game.try_show(level(2, &["Fuse", "Tip"])).unwrap();
    assert_eq!(game.get("Gun"), Some(&Link(prefab)));
    assert!(game.world.has::<Prefab>(game.find("Tip")));
    let new = game.world.instantiate(prefab).unwrap();
    let state = |it| (game.world.get(it).copied(), game.world.descendants(it).count());
    assert_eq!([old, new].map(state), [(Some(health(1.0)), 1), (Some(health(2.0)), 2)]);
}

#[test]
fn what_a_checksum_does_not_read_is_compared_by_its_debug_text() {
    #[derive(Clone, Debug, PartialEq)]
    struct Opaque(f64);
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Unread(Opaque);
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Tinted(u8, #[state_hash(skip)] u8);

    let level = |it: u8| {
        roots([Node::new("Orb")
            .with(having(Unread(Opaque(it.into()))))
            .with(having(Tinted(0, it)))])
    };
    let mut game = Game::new(&level(1));
    assert!(game.show(&level(1)).is_empty());
    game.show(&level(2));
    assert_eq!(
        (game.get("Orb"), game.get("Orb")),
        (Some(&Unread(Opaque(2.0))), Some(&Tinted(0, 2)))
    );
}

#[test]
fn a_component_that_cannot_be_compared_is_refused_by_name() {
    #[derive(Clone)]
    struct Opaque(#[expect(dead_code)] f64);
    #[derive(Component, Clone)]
    struct Sealed(Opaque);

    let level = |it| roots([Node::new("Orb").with(having(Sealed(Opaque(it))))]);
    let error = Game::new(&level(1.0)).refusal(&level(2.0));
    assert_eq!(error.kind(), ErrorKind::NotHashable);
    assert!(
        ["node \"Orb\"", "`Sealed`", "`Debug`"].iter().all(|it| error.message().contains(it)),
        "{error}"
    );
}

#[test]
fn each_clone_of_a_value_is_dropped_once() {
    #[derive(Component, Clone)]
    struct Counted(u8, Arc<u8>);

    let token = Arc::new(0);
    let level = |it| roots([Node::new("Orb").with(having(Counted(it, token.clone())))]);
    let mut game = Game::new(&paths(&["Orb"]));
    for value in [1, 1, 2] {
        game.show(&level(value));
        assert_eq!(Arc::strong_count(&token), 3, "ours, that of the bake, and that of the world");
    }
    game.show(&paths(&["Orb"]));
    assert_eq!(Arc::strong_count(&token), 1);
}
