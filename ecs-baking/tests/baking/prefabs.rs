//! Prefabs of the same file and of other files, and linked entity groups.

use std::fs;

use ecs_baking::BakeErrorKind::{InvalidReference, InvalidValue, TooLarge, Unreadable};
use ecs_baking::{Limits, Node};
use tempfile::TempDir;

use crate::common::*;

fn spawner(name: &str, prefab: &str) -> Node {
    Node::new(name).with(Spawner { prefab: PrefabRef::node(prefab) })
}

/// Writes a file for each list of nodes.
fn folder(files: &[(&str, Value)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, nodes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, gltf(json!({"nodes": nodes, "meshes": [{}]}))).unwrap();
    }
    folder
}

fn spawning(prefab: impl Into<Value>) -> Value {
    json!({"name": "Spawner", "extras": {"Spawner": {"prefab": prefab.into()}}})
}

#[test]
fn a_node_named_as_a_prefab_leaves_the_scene_and_is_baked_once() {
    let mut tree = chain([
        asking(DYNAMIC).with_position([9.0; 3]).with_active(false),
        Node::new("Cube").with_position(Vec3::X),
        Node::default().with_mesh(0),
        Node::new("unused"),
    ]);
    let spawners = [tree.add(spawner("a", "Cube")), tree.add(spawner("b", "Cube"))];
    let loaded = load_tree(&tree);

    assert_eq!(loaded.world.len(), 5);
    assert_eq!(spawners.map(|node| loaded.link(node)), [loaded.entity(1); 2]);
    assert_eq!(
        [0, 1, 2, 4].map(|node| loaded.get::<Prefab>(node).is_some()),
        [false, true, true, false]
    );
    assert_eq!(loaded.get(1), Some(&LocalTransform::from_position(Vec3::X)));
    assert_eq!((loaded.get::<Parent>(1), loaded.get::<Disabled>(1)), (None, None));
    assert_eq!(loaded.group(loaded.entity(1)), [loaded.entity(1), loaded.entity(2)]);
}

#[test]
fn an_instance_of_a_baked_prefab_is_a_hierarchy_of_its_own() {
    let mut tree = chain([Node::new("Cube"), Node::default().with_mesh(0).with_position(Vec3::Y)]);
    let spawner = tree.add(spawner("Spawner", "Cube"));
    let mut loaded = load_tree(&tree);

    let instance = loaded.world.instantiate(loaded.link(spawner)).unwrap();
    loaded.world.set(instance, LocalTransform::from_xyz(5.0, 0.0, 0.0)).unwrap();
    loaded.propagate();
    let child = loaded.group(instance)[1];
    assert_eq!(
        loaded.world.get::<LocalToWorld>(child).unwrap().position(),
        Vec3::new(5.0, 1.0, 0.0)
    );

    loaded.scene.unload(&mut loaded.world);
    assert!(loaded.world.is_living(instance) && loaded.world.is_living(child));
    assert_eq!(loaded.world.len(), 2);
}

#[test]
fn a_prefab_brings_the_prefabs_that_it_asks_for_from_outside_the_scene() {
    let loaded = load(bakery().bake_bytes(&gltf(json!({
        "scenes": [{"nodes": [0]}],
        "nodes": [spawning(1), spawning("Bullet"), {"name": "Bullet"}, spawning("Nothing")],
    }))));
    assert_eq!(loaded.kept(), [0, 1, 2]);
    assert_eq!(loaded.link(1), loaded.entity(2));
    assert!(loaded.get::<Prefab>(2).is_some());
}

#[test]
fn a_prefab_under_another_is_not_part_of_it() {
    let mut tree = chain([spawner("Gun", "Bullet"), Node::new("Bullet")]);
    tree.add(spawner("Armoury", "Gun"));
    let loaded = load_tree(&tree);
    assert_eq!([0, 1].map(|node| loaded.group(loaded.entity(node)).len()), [1, 1]);
}

#[test]
fn the_null_prefab_gives_the_null_entity() {
    assert_eq!(load_tree(&chain([spawner("idle", "")])).link(0), Entity::NULL);
}

#[test]
fn a_scene_node_has_a_group_only_if_it_asks() {
    let linked = Node::default().with(script(|baker| {
        let (entity, additional) = (baker.entity(NONE), baker.additional_entity(NONE));
        baker.insert(entity, Link(additional));
        baker.link_descendants();
        Ok(())
    }));
    let mut tree = chain([asking(NONE), linked, Node::default(), asking(NONE)]);
    tree.add_child(0, asking(NONE));
    let loaded = load_tree(&tree);
    assert!(loaded.get::<Buffer<LinkedEntityGroup>>(0).is_none());
    assert_eq!(
        loaded.group(loaded.entity(1)),
        [loaded.entity(1), loaded.link(1), loaded.entity(3)]
    );
}

#[test]
fn a_prefab_that_contains_itself_is_refused() {
    let direct = chain([Node::new("Hive"), spawner("Queen", "Hive")]);
    assert_refused(
        bakery().bake_tree(&direct),
        InvalidReference,
        &["\"Queen\"", "\"Hive\"", "contains itself"],
    );

    let mut mutual = chain([spawner("Hen", "Egg")]);
    mutual.add(spawner("Egg", "Hen"));
    assert_refused(
        bakery().bake_tree(&mutual),
        InvalidReference,
        &["\"Hen\"", "\"Egg\"", "contains itself"],
    );
}

#[test]
fn files_that_contain_each_other_or_themselves_are_refused() {
    let folder = folder(&[
        ("a.gltf", json!([spawning("b.gltf")])),
        ("b.gltf", json!([spawning("./a.gltf"), {}])),
        ("self.gltf", json!([spawning("self.gltf"), {}])),
    ]);
    for name in ["a.gltf", "self.gltf"] {
        assert_refused(
            bakery().bake_file(folder.path().join(name)),
            InvalidReference,
            &[name, "contains itself"],
        );
    }
}

#[test]
fn a_prefab_file_is_baked_once_however_its_path_is_written() {
    let spellings = [
        json!("parts/cube.gltf"),
        json!("//parts\\cube.gltf"),
        json!({"file": "parts/../parts/cube.gltf"}),
    ];
    let folder = folder(&[
        ("level.gltf", spellings.map(spawning).into_iter().collect()),
        ("parts/cube.gltf", json!([spawning("spark.gltf")])),
        ("parts/spark.gltf", json!([{"mesh": 0}])),
    ]);
    let baked = bakery().bake_file(folder.path().join("level.gltf")).unwrap();
    assert_eq!(baked.file(2), Some(&*folder.path().join("parts/spark.gltf")));

    let loaded = load(Ok(baked));
    assert_eq!(loaded.world.len(), 5);
    assert_eq!([loaded.link(1), loaded.link(2)], [loaded.link(0); 2]);
    let spark = loaded.world.get::<Link>(loaded.link(0)).unwrap().0;
    assert_eq!(loaded.world.get(spark), Some(&MeshIndex { file: 2, mesh: 0 }));
    assert!(loaded.world.has::<Prefab>(spark));
}

#[test]
fn a_file_with_several_roots_gets_one_above_them_unless_a_node_is_picked() {
    let folder = folder(&[("pair.gltf", json!([{"mesh": 0}, {"name": "Right", "mesh": 0}]))]);
    let bakery = bakery().with_prefab_folder(folder.path());

    let whole = load(bakery.bake_bytes(&gltf(json!({"nodes": [spawning("pair.gltf")]}))));
    let [root, left, right] = whole.group(whole.link(0))[..] else {
        panic!("a root and two nodes")
    };
    assert_eq!([whole.world.get(left), whole.world.get(right)], [Some(&Parent(root)); 2]);

    let part = load(bakery.bake_bytes(&gltf(
        json!({"nodes": [spawning(json!({"file": "pair.gltf", "node": "Right"}))]}),
    )));
    assert_eq!(part.world.len(), 2);
    assert_eq!(part.world.get(part.link(0)), Some(&NodeIndex { file: 1, node: 1 }));
}

#[test]
fn a_fault_in_a_prefab_file_names_the_way_to_it() {
    let folder = folder(&[
        ("empty.gltf", json!([])),
        ("sick.gltf", json!([{"name": "Patient", "extras": {"Health": 3}}])),
    ]);
    for (prefab, kind, cause) in [
        ("gone.glb", Unreadable, "cannot read"),
        ("empty.gltf", InvalidReference, "no nodes"),
        ("sick.gltf", InvalidValue, "\"Patient\""),
    ] {
        let result = bakery()
            .with_prefab_folder(folder.path())
            .bake_bytes(&gltf(json!({"nodes": [spawning(prefab)]})));
        assert_refused(result, kind, &["\"Spawner\"", prefab, cause]);
    }
}

#[test]
fn a_prefab_is_never_a_url_or_an_absolute_path() {
    let folder = folder(&[("cube.gltf", json!([{}]))]);
    let absolute = folder.path().join("cube.gltf").display().to_string();
    for path in [format!("file://{absolute}"), absolute] {
        let result = bakery()
            .with_prefab_folder(folder.path())
            .bake_bytes(&gltf(json!({"nodes": [spawning(&*path)]})));
        assert_refused(result, InvalidReference, &[&path, "relative path"]);
    }
}

#[test]
fn bytes_reach_no_file_without_a_prefab_folder() {
    let result = bakery().bake_bytes(&gltf(json!({"nodes": [spawning("cube.gltf")]})));
    assert_refused(result, InvalidReference, &["cube.gltf", "prefab_folder"]);
}

#[test]
fn prefabs_count_towards_the_limits() {
    let folder = folder(&[
        ("a.gltf", json!([spawning("b.gltf")])),
        ("b.gltf", json!([{"mesh": 0}, {"mesh": 0}])),
    ]);
    let bake = |nodes, prefab_files, linked_entities| {
        let mut limits = Limits::default();
        (limits.nodes, limits.prefab_files, limits.linked_entities) =
            (nodes, prefab_files, linked_entities);
        bakery().with_limits(limits).bake_file(folder.path().join("a.gltf"))
    };
    assert_eq!(bake(3, 1, 3).unwrap().len(), 4);
    assert_refused(bake(2, 1, 3), TooLarge, &["b.gltf", "2 nodes"]);
    assert_refused(bake(3, 0, 3), TooLarge, &["0 prefab files"]);
    assert_refused(bake(3, 1, 2), TooLarge, &["2 members"]);
}
