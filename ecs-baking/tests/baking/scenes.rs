//! Which scene is baked, how its nodes are found, and loading and unloading.

use ecs_baking::BakeErrorKind::InvalidReference;
use ecs_baking::Node;

use crate::common::*;

fn all() -> Bakery {
    bakery().keep_every_node(DYNAMIC)
}

fn three_scenes(default: Option<usize>) -> Vec<u8> {
    gltf(
        json!({"scene": default, "scenes": [{"nodes": [0]}, {"nodes": [1]}, {}], "nodes": [{}, {"children": [2]}, {}]}),
    )
}

#[test]
fn the_scene_is_the_chosen_one_or_else_the_default_or_else_the_first() {
    assert_eq!(load(all().with_scene(0).bake_bytes(&three_scenes(Some(1)))).kept(), [0]);
    assert_eq!(load(all().bake_bytes(&three_scenes(Some(1)))).kept(), [1, 2]);
    assert_eq!(load(all().bake_bytes(&three_scenes(None))).kept(), [0]);
    assert_refused(
        all().with_scene(3).bake_bytes(&three_scenes(None)),
        InvalidReference,
        &["scene 3", "has 3"],
    );
}

#[test]
fn an_empty_scene_loads_nothing() {
    assert!(load(all().bake_bytes(&three_scenes(Some(2)))).world.is_empty());
    assert!(load(all().bake_bytes(&gltf(json!({})))).world.is_empty());
}

#[test]
fn a_file_without_scenes_gives_all_its_nodes() {
    assert_eq!(
        load(all().bake_bytes(&gltf(json!({"nodes": [{}, {"children": [0]}, {}]})))).kept(),
        [0, 1, 2]
    );
}

#[test]
fn nodes_are_told_apart_by_index_and_keep_their_names_exactly() {
    let names = [None, Some("Twin"), Some("Twin"), Some(""), Some(" Wu\u{308}rfel\n큐브 ❤")];
    let loaded =
        load(all().bake_bytes(&gltf(json!({"nodes": names.map(|name| json!({"name": name}))}))));
    for (node, name) in names.into_iter().enumerate() {
        assert_eq!(loaded.get::<NodeName>(node).map(|name| &**name), name);
        assert_eq!(loaded.get(node), Some(&NodeIndex { file: 0, node }));
    }
    assert_eq!(loaded.scene.find("Twin"), loaded.scene.entity(1));
    assert_eq!((loaded.scene.find("twin"), loaded.scene.entity(5)), (None, None));
}

#[test]
fn each_load_refers_to_its_own_entities_and_unloads_alone() {
    let baked = all()
        .bake_tree(&chain([Node::default().with(Follow { target: 1.into() }), Node::default()]))
        .unwrap();
    let mut world = World::with_threads(1);
    let bystander = world.spawn(Health { hit_points: 1.0 });
    let [first, second] = [(); 2].map(|()| baked.load(&mut world).unwrap());
    for scene in [&first, &second] {
        let [parent, child] = [0, 1].map(|node| scene.entity(node).unwrap());
        assert_eq!(
            (world.get(parent), world.get(child)),
            (Some(&Link(child)), Some(&Parent(parent)))
        );
    }

    world.despawn(first.entity(1).unwrap()).unwrap();
    first.unload(&mut world);
    assert_eq!(world.len(), 3);
    assert!(
        world.contains(bystander) && second.entities().iter().all(|&entity| world.contains(entity))
    );
}

#[test]
fn nothing_of_an_unloaded_hierarchy_outlives_the_next_frame() {
    let Loaded { mut world, scene } =
        load(all().bake_tree(&chain([Node::default(), Node::default()])));
    let mut schedule = Schedule::new();
    schedule.add_all(TransformSystems).update(&mut world, 0.0).unwrap();
    scene.unload(&mut world);
    schedule.update(&mut world, 0.0).unwrap();
    assert!(world.is_empty());
}

#[test]
#[should_panic(expected = "a world that it was not loaded into")]
fn a_scene_cannot_be_unloaded_from_another_world() {
    load_tree(&chain([asking(NONE)])).scene.unload(&mut World::with_threads(1));
}
