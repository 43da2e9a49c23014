//! What bakers see, and what they may do.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ecs_baking::BakeErrorKind::{Failed, InvalidReference};
use ecs_baking::{Baked, Node};

use crate::common::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
struct Armour(f32);

fn add_armour(health: &Health, baker: &mut Baker) -> Result<(), BakeError> {
    let entity = baker.entity(NONE);
    baker.insert(entity, Armour(health.hit_points / 2.0));
    Ok(())
}

fn healthy(name: &str) -> Node {
    Node::new(name).with(Health { hit_points: 8.0 })
}

#[test]
fn each_baker_of_a_type_runs_once_per_component() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    let bakery = Bakery::new().with_baker(add_armour).with_baker(move |_: &Health, _| {
        counter.fetch_add(1, Ordering::Relaxed);
        Ok(())
    });
    let loaded = load(bakery.bake_tree(&chain([healthy("a"), asking(NONE), healthy("b")])));
    assert_eq!(calls.load(Ordering::Relaxed), 2);
    assert_eq!(loaded.world.len(), 3);
    assert_eq!(
        (loaded.get(2), loaded.get(2)),
        (Some(&Health { hit_points: 8.0 }), Some(&Armour(4.0)))
    );
}

#[test]
fn a_baker_sees_its_node_and_the_tree() {
    let child = Node::new("wheel").with_mesh(4).with_position(Vec3::X).with(script(|baker| {
        assert_eq!(
            (baker.index(), baker.name(), baker.mesh(), baker.parent()),
            (1, Some("wheel"), Some(4), Some(0))
        );
        assert_eq!(baker.node().matrix(), Mat4::from_translation(Vec3::X));
        assert_eq!(baker.tree().children(0), [1]);
        let (entity, inherited) = (baker.entity(NONE), baker.tree()[0].get::<Health>().unwrap());
        baker.insert(entity, *inherited);
        Ok(())
    }));
    let loaded = load_tree(&chain([healthy("cart"), child]));
    assert_eq!(loaded.get(1), Some(&Health { hit_points: 8.0 }));
    assert_eq!(loaded.get(1), Some(&MeshIndex { file: 0, mesh: 4 }));
}

#[test]
fn adding_a_type_twice_names_both_bakers() {
    let node =
        healthy("knight").with(script(|baker| add_armour(&Health { hit_points: 1.0 }, baker)));
    let result = Bakery::new().with_baker(add_armour).bake_tree(&chain([node]));
    assert_refused(result, Failed, &["\"knight\"", "`Armour`", "`add_armour`", "`Script`"]);
}

#[test]
fn a_baker_cannot_add_to_the_entity_of_another_node_or_to_null() {
    for target in [Some(0), None] {
        let meddler = Node::new("meddler").with(script(move |baker| {
            let other = baker.entity_of(target, NONE)?;
            baker.insert(other, Armour(1.0));
            Ok(())
        }));
        assert_refused(
            bakery().bake_tree(&chain([Node::default(), meddler])),
            Failed,
            &["\"meddler\"", "cannot add `Armour`"],
        );
    }
}

#[test]
fn a_baker_changes_what_it_added() {
    let loaded = load_tree(&chain([Node::default().with(script(|baker| {
        let entity = baker.entity(NONE);
        baker.insert(entity, Armour(1.0));
        baker.get_mut::<Armour>(entity).unwrap().0 = 5.0;
        baker.set_enabled::<Armour>(entity, false);
        Ok(())
    }))]));
    assert_eq!(loaded.get(0), Some(&Armour(5.0)));
    assert!(!loaded.world.is_enabled::<Armour>(loaded.entity(0)).unwrap());
}

#[test]
fn a_baker_cannot_change_what_another_added() {
    let node = healthy("knight").with(script(|baker| {
        let entity = baker.entity(NONE);
        assert_eq!(baker.get_mut::<Armour>(entity), None);
        baker.set_enabled::<Armour>(entity, false);
        Ok(())
    }));
    let result = Bakery::new().with_baker(add_armour).bake_tree(&chain([node]));
    assert_refused(result, Failed, &["`Armour`", "did not add"]);
}

#[test]
fn errors_and_warnings_of_a_baker_name_it_and_its_node() {
    let error = bakery()
        .bake_tree(&chain([Node::new("door").with(script(|_| Err(BakeError::new("no hinge"))))]))
        .unwrap_err();
    assert_eq!(
        (error.to_string().as_str(), error.node()),
        ("node 0 \"door\": `Script`: no hinge", Some(0))
    );

    let baked = bakery().bake_tree(&chain([Node::new("door").with(script(|baker| {
        baker.warn("it creaks");
        Ok(())
    }))]));
    assert_eq!(baked.unwrap().warnings(), ["node 0 \"door\": `Script`: it creaks"]);
}

#[test]
fn a_component_that_cannot_be_copied_fails_the_bake_and_not_the_load() {
    #[derive(Component)]
    struct Unique(u32);

    let node = Node::new("relic").with(script(|baker| {
        let entity = baker.entity(NONE);
        baker.insert(entity, Unique(1));
        Ok(())
    }));
    assert_refused(bakery().bake_tree(&chain([node])), Failed, &["\"relic\"", "`Unique`", "Clone"]);
}

fn following(target: Value) -> Result<Baked, BakeError> {
    bakery().bake_bytes(&gltf(json!({
        "scenes": [{"nodes": [0, 1, 2, 3]}],
        "nodes": [
            {"name": "Camera", "extras": {"Follow": {"target": target}}},
            {"name": "Player"}, {"name": "Twin"}, {"name": "Twin"}, {"name": "Offstage"},
        ],
    })))
}

#[test]
fn a_node_is_referred_to_by_name_index_or_pointer() {
    for target in [json!("Player"), json!(1), json!({"name": "Player", "type": "Object"})] {
        let loaded = load(following(target));
        assert_eq!(loaded.link(0), loaded.entity(1));
        assert!(loaded.get::<LocalToWorld>(1).is_some());
    }
}

#[test]
fn the_null_reference_gives_the_null_entity() {
    for target in [json!(null), json!("")] {
        assert_eq!(load(following(target)).link(0), Entity::NULL);
    }
}

#[test]
fn a_reference_that_is_dangling_ambiguous_or_outside_the_scene_is_refused() {
    for (target, part) in [
        (json!("player"), "did you mean `Player`?"),
        (json!(9), "no node 9"),
        (json!("Twin"), "nodes 2 and 3"),
        (json!("Offstage"), "\"Offstage\", which is neither in the scene"),
    ] {
        assert_refused(following(target), InvalidReference, &["\"Camera\"", part]);
    }
}
