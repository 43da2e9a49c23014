//! Which node a name or a pointer means.

use ecs_baking::BakeErrorKind::{InvalidReference, InvalidValue};
use ecs_baking::{Baked, Node, Tree};

use crate::common::*;
use crate::scale::scaled;

/// A reference that is the whole of its property.
#[derive(Deserialize)]
struct Target(NodeRef);

#[derive(Deserialize)]
#[serde(untagged)]
enum Targets {
    One(NodeRef),
    Many(Vec<NodeRef>),
}

impl Bake for Target {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        Follow { target: self.0.clone() }.bake(baker)
    }
}

impl Bake for Targets {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let target = match self {
            Self::One(one) => one.clone(),
            Self::Many(many) => many[1].clone(),
        };
        Follow { target }.bake(baker)
    }
}

fn bake(document: Value) -> Result<Baked, BakeError> {
    bakery().with::<Target>().with::<Targets>().bake_bytes(&gltf(document))
}

fn pointer(name: &str) -> Value {
    json!({"Target": {"name": name, "type": "Object"}})
}

/// Adds a copy of a collection, and returns its `Head` and its `Radar`, which points at that.
fn turret(tree: &mut Tree, parent: Option<usize>) -> [usize; 2] {
    let mut add = |node| match parent {
        Some(parent) => tree.add_child(parent, node),
        None => tree.add(node),
    };
    let [base, radar] = [Node::new("Base"), follower("Radar", "Head")].map(&mut add);
    [tree.add_child(base, Node::new("Head")), radar]
}

fn follower(name: &str, target: &str) -> Node {
    Node::new(name).with(Follow { target: target.into() })
}

#[test]
fn text_is_a_name_whatever_it_looks_like() {
    for name in ["2", "null", "true", "1e3", "0.5", "[0]", "\"Gate\"", "(Gate)", " 0"] {
        for extras in [json!({"Target": name}), json!({"Follow": {"target": name}})] {
            let nodes = json!([{"extras": extras}, {"name": name}, {"name": "Gate"}]);
            let loaded = load(bake(json!({"nodes": nodes})));
            assert_eq!(loaded.link(0), loaded.entity(1), "{name}");
        }
    }
}

#[test]
fn a_number_is_an_index_and_text_can_still_hold_a_pointer_or_a_list() {
    for (extras, node) in [
        (json!({"Target": 2}), 2),
        (json!({"Target": r#"{"name": "2", "type": "Object"}"#}), 1),
        (json!({"Targets": "2"}), 1),
        (json!({"Targets": r#"[0, "2"]"#}), 1),
    ] {
        let loaded = load(bake(json!({"nodes": [{"extras": extras}, {"name": "2"}, {}]})));
        assert_eq!(loaded.link(0), loaded.entity(node));
    }
}

#[test]
fn a_pointer_to_anything_but_an_object_is_refused_by_its_type() {
    for ty in ["Material", "Mesh", "Collection", "SpotLight"] {
        let pointer = json!({"name": "Door", "type": ty});
        for extras in [json!({"Target": pointer}), json!({"Spawner": {"prefab": pointer}})] {
            let result =
                bake(json!({"nodes": [{"name": "Switch", "extras": extras}, {"name": "Door"}]}));
            assert_refused(result, InvalidValue, &["\"Switch\"", &format!("the {ty} \"Door\"")]);
        }
    }
}

#[test]
fn a_pointer_to_an_object_passes_over_a_bone_of_that_name() {
    let file = |extras: Value| {
        let nodes = json!([{"children": [1, 2], "extras": extras}, {"name": "Head"}, {"name": "Jaw"}, {"name": "Head"}]);
        bake(json!({"nodes": nodes, "skins": [{"joints": [1, 2]}]}))
    };
    for (extras, node) in [(pointer("Head"), 3), (json!({"Target": "Head"}), 1)] {
        let loaded = load(file(extras));
        assert_eq!(loaded.link(0), loaded.entity(node));
    }
    assert_refused(file(pointer("Jaw")), InvalidReference, &["only a bone"]);
}

#[test]
fn a_pointer_in_a_linked_collection_passes_over_an_instance_of_the_same_name() {
    let file = |inner: Value| {
        bake(json!({"nodes": [
            {"name": "Well", "children": [1, 2]}, {"name": "Well"}, {"extras": inner},
            {"extras": pointer("Well")},
        ]}))
    };
    let loaded = load(file(pointer("Well")));
    assert_eq!([2, 3].map(|it| loaded.link(it)), [1, 0].map(|it| loaded.entity(it)));
    assert_refused(file(json!({"Target": "Well"})), InvalidReference, &["ambiguous"]);
}

#[test]
fn a_pointer_passes_over_the_node_of_a_collection_that_is_named_after_its_object() {
    let loaded = load(bake(json!({"nodes": [
        {"name": "Scene Collection", "children": [1, 4, 5, 6]},
        {"name": "Well", "children": [2]},
        {"name": "Base", "children": [3], "extras": pointer("Origin")},
        {"name": "Well"},
        {"extras": pointer("Well")},
        {"extras": {"Target": "Well"}},
        {"name": "Origin"},
    ]})));
    assert_eq!([2, 4, 5].map(|it| loaded.link(it)), [6, 3, 1].map(|it| loaded.entity(it)));
}

#[test]
fn each_copy_of_a_collection_points_within_itself_and_the_scene_at_the_original() {
    let mut tree = Tree::new();
    let [west, fort] = ["West", "Fort"].map(|name| tree.add(Node::new(name)));
    let [on_west, in_fort] = [(west, "Spare"), (fort, "Tower")]
        .map(|(parent, name)| tree.add_child(parent, Node::new(name)));
    let copies = [Some(west), Some(on_west), None, Some(in_fort)].map(|it| turret(&mut tree, it));
    let [player, guard] =
        [tree.add(follower("Player", "Head")), tree.add_child(fort, follower("Guard", "Head"))];

    let loaded = load_tree(&tree);
    for [head, radar] in copies.into_iter().chain([[copies[2][0], player], [copies[3][0], guard]]) {
        assert_eq!(loaded.link(radar), loaded.entity(head));
    }
    assert_eq!(tree.resolve("Head").unwrap_err().kind(), InvalidReference);
}

#[test]
fn a_name_that_means_several_copies_equally_is_refused_with_the_way_to_each() {
    let mut tree = chain([Node::new("Hill"), Node::new("East")]);
    let west = tree.add(Node::new("West"));
    _ = [1, west].map(|parent| turret(&mut tree, Some(parent)));
    tree.add(follower("Player", "Head"));
    let parts = ["\"Player\"", "nodes 5 and 8 (Hill/East/Base/Head, West/Base/Head)"];
    assert_refused(bakery().bake_tree(&tree), InvalidReference, &parts);
}

#[test]
fn a_name_is_looked_for_in_its_own_scene_first() {
    let file = gltf(json!({
        "scenes": [{"nodes": [0, 1]}, {"nodes": [2, 3, 4]}, {"nodes": [5, 6]}],
        "nodes": [
            {"extras": pointer("Gate")}, {"name": "Gate"},
            {"extras": pointer("Gate")}, {"name": "Gate"}, {"extras": {"Spawner": {"prefab": "Gun"}}},
            {"name": "Gun", "children": [7]}, {"name": "Barrel"},
            {"children": [8], "extras": pointer("Barrel")}, {"name": "Barrel"},
        ],
    }));
    for (scene, links) in [(0, &[[0, 1]][..]), (1, &[[2, 3], [4, 5], [7, 8]])] {
        let loaded = load(bakery().with::<Target>().with_scene(scene).bake_bytes(&file));
        for &[from, to] in links {
            assert_eq!(loaded.link(from), loaded.entity(to));
        }
    }
}

#[test]
fn each_copy_of_a_collection_has_its_own_prefab() {
    let mut tree = Tree::new();
    let copies = ["West", "East"].map(|name| {
        let copy = tree.add(Node::new(name));
        let gun = Node::default().with(Spawner { prefab: PrefabRef::node("Shell") });
        [gun, Node::new("Shell")].map(|node| tree.add_child(copy, node))
    });
    let loaded = load_tree(&tree);
    assert_eq!(copies.map(|[gun, _]| loaded.link(gun)), copies.map(|[_, it]| loaded.entity(it)));
}

#[test]
fn random_trees_resolve_as_a_comparison_of_whole_paths_does() {
    const NAMES: [&str; 4] = ["a", "b", "c", "d"];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..scaled(200, 5) {
        let (mut tree, mut paths) = (Tree::new(), Vec::<Vec<usize>>::new());
        for index in 0..random.usize(1..40) {
            let node = Node::new(random.choice(NAMES).unwrap());
            let parent = index.checked_sub(random.usize(1..6)).filter(|_| random.usize(..8) > 0);
            match parent {
                Some(parent) => tree.add_child(parent, node),
                None => tree.add(node),
            };
            paths.push([parent.map_or(&[][..], |it| &paths[it]), &[index]].concat());
        }
        for (from, name) in (0..tree.len()).flat_map(|from| NAMES.map(|name| (from, name))) {
            let shared = |node: usize| {
                paths[node].iter().zip(&paths[from]).take_while(|(a, b)| a == b).count()
            };
            let mut nearest =
                Vec::from_iter((0..tree.len()).filter(|&it| tree[it].name() == Some(name)));
            let most = nearest.iter().map(|&node| shared(node)).max().unwrap_or(0);
            nearest.retain(|&node| shared(node) == most);
            let below =
                |node: usize| Vec::from_iter(paths[node][most..].iter().map(|&it| tree[it].name()));
            let is_end_of = |a, b| {
                !below(a).is_empty() && below(b).get(1..).is_some_and(|it| it.ends_with(&below(a)))
            };
            let expected = nearest
                .iter()
                .copied()
                .find(|&a| nearest.iter().all(|&b| a == b || is_end_of(a, b)));
            assert_eq!(tree.resolve_from(from, name).ok().flatten(), expected, "{paths:?}");
        }
    }
}

#[test]
fn a_very_long_chain_of_copies_resolves() {
    let mut tree = chain((0..scaled(20_000, 200)).map(|_| Node::new("Wagon")));
    let copies: Vec<_> = (0..tree.len()).map(|wagon| turret(&mut tree, Some(wagon))).collect();
    let depot = tree.add(Node::new("Depot"));
    for [head, radar] in copies {
        assert_eq!(tree.resolve_from(radar, "Head").unwrap(), Some(head));
        assert_eq!(tree.resolve_from(radar, "Depot").unwrap(), Some(depot));
    }
}
