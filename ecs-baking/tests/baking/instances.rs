//! `EXT_mesh_gpu_instancing`.

use std::fs;

use ecs_baking::BakeErrorKind::{
    self, InvalidReference, Malformed, TooLarge, Unreadable, Unsupported,
};
use ecs_baking::{Baked, Hidden, InstanceIndex, Limits};

use crate::common::*;

const ATTRIBUTES: &str = "/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes";

/// A file whose node 0, "Forest", holds instances, with all their data in buffer 0.
#[derive(Clone)]
struct Forest {
    document: Value,
    bytes: Vec<u8>,
}

fn floats<const N: usize>(elements: &[[f32; N]]) -> Vec<u8> {
    elements.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect()
}

impl Forest {
    fn empty() -> Self {
        let extensions = json!({"EXT_mesh_gpu_instancing": {"attributes": {}}});
        let document = json!({
            "extensionsRequired": ["EXT_mesh_gpu_instancing"],
            "nodes": [{"name": "Forest", "mesh": 0, "extensions": extensions}],
            "meshes": [{"name": "Pine"}], "accessors": [], "bufferViews": [], "buffers": [{"byteLength": 0}],
        });
        Self { document, bytes: Vec::new() }
    }

    /// Three pines along X.
    fn new() -> Self {
        let mut forest = Self::empty();
        let view = forest.view(&floats(&[[1.0, 0.0, 0.0], [2.0, 0.0, 0.0], [3.0, 0.0, 0.0]]));
        forest.attribute("TRANSLATION", json!({"bufferView": view}));
        forest
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.document[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len()});
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.document["buffers"][0]["byteLength"] = self.bytes.len().into();
        self.push("bufferViews", view)
    }

    /// By default, the accessor has three VEC3s of floats.
    fn attribute(&mut self, name: &str, mut accessor: Value) {
        for (key, default) in
            [("count", json!(3)), ("type", json!("VEC3")), ("componentType", json!(5126))]
        {
            accessor.as_object_mut().unwrap().entry(key).or_insert(default);
        }
        let index = self.push("accessors", accessor);
        self.document.pointer_mut(ATTRIBUTES).unwrap()[name] = index.into();
    }

    fn with(mut self, object: &str, key: &str, value: impl Into<Value>) -> Self {
        self.document.pointer_mut(object).unwrap()[key] = value.into();
        self
    }

    fn glb(&self) -> Vec<u8> {
        glb_with(gltf(self.document.clone()), &self.bytes)
    }

    fn bake(&self) -> Result<Baked, BakeError> {
        bakery().bake_bytes(&self.glb())
    }
}

impl Loaded {
    fn instances(&self) -> Vec<Entity> {
        self.scene.instances().map(|(.., entity)| entity).collect()
    }

    fn matrices(&self) -> Vec<Mat4> {
        self.instances().iter().map(|&it| self.world.get::<LocalToWorld>(it).unwrap().0).collect()
    }

    fn xs(&self) -> Vec<f32> {
        self.matrices().iter().map(|matrix| matrix.w_axis.x).collect()
    }
}

#[test]
fn each_instance_is_an_entity_with_the_mesh_and_the_node_that_holds_them_has_none() {
    let baked = Forest::new().with("/nodes/0", "scale", [2, 1, 1]).bake().unwrap();
    let mesh = MeshIndex { file: 0, mesh: 0 };
    assert_eq!((baked.mesh_name(mesh), baked.warnings().len()), (Some("Pine"), 0));
    let loaded = load(Ok(baked));
    assert_eq!((loaded.xs(), loaded.kept(), loaded.world.len()), (vec![2.0, 4.0, 6.0], vec![0], 4));
    assert_eq!(loaded.get::<MeshIndex>(0), None);
    for (expected, (node, number, entity)) in loaded.scene.instances().enumerate() {
        assert_eq!((node, number), (0, expected));
        assert_eq!(loaded.world.get(entity), Some(&mesh));
        assert_eq!(loaded.world.get(entity), Some(&InstanceIndex(number)));
        assert_eq!(loaded.world.get(entity), Some(&NodeIndex { file: 0, node: 0 }));
    }
}

#[test]
fn the_properties_of_the_mesh_go_to_the_instances_and_those_of_the_node_stay_on_it() {
    let forest = Forest::new()
        .with("/meshes/0", "extras", json!({"Follow": {"target": "Forest"}}))
        .with("/nodes/0", "extras", json!({"Health": {"hit_points": 1}}))
        .with("/nodes/0/extensions", "KHR_node_visibility", json!({"visible": false}));
    let mut loaded = load(forest.bake());
    let holder = loaded.entity(0);
    assert!(!loaded.world.has::<Link>(holder));
    for entity in loaded.instances() {
        assert_eq!(loaded.world.get(entity), Some(&Link(holder)));
        assert!(loaded.world.has::<Hidden>(entity) && !loaded.world.has::<Health>(entity));
    }
    loaded.world.set(holder, LocalTransform::from_xyz(10.0, 0.0, 0.0)).unwrap();
    loaded.propagate();
    assert_eq!(loaded.xs(), [11.0, 12.0, 13.0]);
}

#[test]
fn a_prefab_has_its_instances_and_reads_the_buffer_beside_its_own_file() {
    let (folder, forest) =
        (tempfile::tempdir().unwrap(), Forest::new().with("/buffers/0", "uri", "poses.bin"));
    fs::create_dir(folder.path().join("props")).unwrap();
    fs::write(folder.path().join("props/poses.bin"), &forest.bytes).unwrap();
    fs::write(folder.path().join("props/forest.gltf"), gltf(forest.document)).unwrap();
    let file = gltf(json!({"nodes": [{"extras": {"Spawner": {"prefab": "props/forest.gltf"}}}]}));
    let mut loaded = load(bakery().with_prefab_folder(folder.path()).bake_bytes(&file));
    loaded.world.instantiate(loaded.link(0)).unwrap();
    let query = loaded.world.query::<&LocalToWorld, With<InstanceIndex>>();
    assert_eq!(Vec::from_iter(query.iter().map(|it| it.position().x)), [1.0, 2.0, 3.0]);
}

#[test]
fn a_buffer_may_be_embedded_or_a_file_and_no_other_is_opened() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("späte poses.bin"), Forest::new().bytes).unwrap();
    let base64 = "AACAPwAAAAAAAAAAAAAAQAAAAAAAAAAAAABAQAAAAAAAAAAA";
    let embedded =
        ["octet-stream", "gltf-buffer"].map(|it| format!("data:application/{it};base64,{base64}"));
    for uri in [&embedded[0], &embedded[1], "sp%C3%A4te%20poses.bin", "./späte poses.bin"] {
        let mut forest = Forest::new().with("/buffers/0", "uri", uri);
        forest.push("buffers", json!({"uri": "absent.bin", "byteLength": 4}));
        forest.push("accessors", json!("broken"));
        let (path, text) = (folder.path().join("forest.gltf"), gltf(forest.document));
        fs::write(&path, &text).unwrap();
        assert_eq!(load(bakery().bake_file(path)).xs(), [1.0, 2.0, 3.0]);
        assert_eq!(
            load(bakery().with_prefab_folder(folder.path()).bake_bytes(&text)).xs(),
            [1.0, 2.0, 3.0]
        );
    }
}

#[cfg(unix)]
#[test]
fn the_name_of_a_buffer_may_have_a_colon() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("take:2.bin"), Forest::new().bytes).unwrap();
    for uri in ["take%3A2.bin", "./take:2.bin"] {
        let file = Forest::new().with("/buffers/0", "uri", uri).glb();
        let baked = bakery().with_prefab_folder(folder.path()).bake_bytes(&file);
        assert_eq!(load(baked).xs(), [1.0, 2.0, 3.0]);
    }
}

#[test]
fn rotations_may_be_normalised_integers() {
    let shorts =
        [0_i16, 23170, 0, 23170, 0, 0, 0, 32767, -32768, 0, 0, 0].map(i16::to_le_bytes).concat();
    let bytes = [0_i8, 90, 0, 90, 0, 0, 0, 127, -128, 0, 0, 0].map(i8::cast_unsigned).to_vec();
    for (data, ty) in [(shorts, 5122), (bytes, 5120)] {
        let mut forest = Forest::empty();
        let view = forest.view(&data);
        forest.attribute(
            "ROTATION",
            json!({"bufferView": view, "type": "VEC4", "componentType": ty, "normalized": true}),
        );
        let half = std::f32::consts::PI;
        let expected =
            [Mat4::from_rotation_y(half / 2.0), Mat4::IDENTITY, Mat4::from_rotation_x(half)];
        let matrices = load(forest.bake()).matrices();
        (0..3).for_each(|number| assert_near(matrices[number], expected[number]));
    }
}

#[test]
fn attributes_may_be_interleaved() {
    let mut forest = Forest::empty();
    let view = forest.view(&floats(&[1.0, 2.0, 3.0].map(|x| [x, 0.0, 0.0, -x, 1.0, 1.0])));
    forest.attribute("TRANSLATION", json!({"bufferView": view}));
    forest.attribute("SCALE", json!({"bufferView": view, "byteOffset": 12.0}));
    let matrices = load(forest.with("/bufferViews/0", "byteStride", 24).bake()).matrices();
    assert_eq!(
        Vec::from_iter(matrices.iter().map(|it| [it.w_axis.x, it.x_axis.x])),
        [[1.0, -1.0], [2.0, -2.0], [3.0, -3.0]]
    );
}

fn sparse(indices: &[u8], ty: u32) -> Forest {
    let mut forest = Forest::new();
    let [indices, values] =
        [indices, &floats(&[[7.0, 0.0, 0.0], [9.0, 0.0, 0.0]])].map(|it| forest.view(it));
    let parts = json!({"count": 2, "indices": {"bufferView": indices, "componentType": ty}, "values": {"bufferView": values}});
    forest.with("/accessors/0", "sparse", parts)
}

#[test]
fn a_sparse_accessor_replaces_elements_of_its_view_or_of_zeros() {
    for (indices, ty) in
        [(&[0, 2][..], 5121), (&[0, 0, 2, 0], 5123), (&[0, 0, 0, 0, 2, 0, 0, 0], 5125)]
    {
        let forest = sparse(indices, ty);
        assert_eq!(load(forest.bake()).xs(), [7.0, 2.0, 9.0]);
        assert_eq!(
            load(forest.with("/accessors/0", "bufferView", ()).bake()).xs(),
            [7.0, 0.0, 9.0]
        );
    }
}

#[test]
fn poses_that_cannot_be_read_are_refused_with_the_node_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("short.bin"), [0; 35]).unwrap();
    let with = |object, key, value: Value| Forest::new().with(object, key, value);
    let uri = |uri: &str| with("/buffers/0", "uri", uri.into());
    let [mut uneven, mut endless, mut packed] = [(); 3].map(|()| Forest::new());
    uneven.attribute("SCALE", json!({"count": 2}));
    endless.bytes[12..16].copy_from_slice(&f32::NAN.to_le_bytes());
    packed.push(
        "buffers",
        json!({"byteLength": 36, "extensions": {"EXT_meshopt_compression": {"fallback": true}}}),
    );
    let cases: [(Forest, BakeErrorKind, &str); _] = [
        (uri("gone.bin"), Unreadable, "gone.bin: cannot read"),
        (uri("."), Unreadable, "not a regular file"),
        (uri("short.bin"), Malformed, "short.bin: it is too short: it has 35 of its 36 bytes"),
        (uri("data:;base64,AAAA"), Malformed, "3 of its 36 bytes"),
        (uri("data:;base64,A!"), Malformed, "not base64"),
        (uri("file:poses.bin"), InvalidReference, "no URL"),
        (uri("%2Fposes.bin"), InvalidReference, "relative path"),
        (with("/buffers/0", "byteLength", json!(35)), Malformed, "its view needs 36"),
        (with("/bufferViews/0", "byteLength", json!(35)), Malformed, "35 bytes, of 36 needed"),
        (with("/bufferViews/0", "byteOffset", json!(u32::MAX)), Malformed, "too short"),
        (with("/bufferViews/0", "byteStride", json!(0)), Malformed, "stride of 0"),
        (with("/bufferViews/0", "buffer", json!(5)), Malformed, "buffer 5: it does not exist"),
        (with("/accessors/0", "bufferView", json!(5)), Malformed, "view 5: it does not exist"),
        (with("/accessors/0", "count", json!(4)), Malformed, "of 48 needed"),
        (with("/accessors/0", "type", json!("VEC2")), Malformed, "found a VEC2"),
        (with(ATTRIBUTES, "SCALE", json!(5)), Malformed, "SCALE: accessor 5: it does not exist"),
        (with(ATTRIBUTES, "ROTATION", json!(0)), Malformed, "expected a VEC4"),
        (sparse(&[2, 0], 5121), Malformed, "ascending"),
        (sparse(&[0, 3], 5121), Malformed, "element 3"),
        (uneven, Malformed, "its SCALE has 2 elements, and its TRANSLATION has 3"),
        (endless, Malformed, "instance 1: its translation is not finite"),
        (Forest::empty(), Malformed, "no attributes"),
        (packed.with("/bufferViews/0", "buffer", 1), Unsupported, "EXT_meshopt_compression"),
    ];
    for (forest, kind, part) in cases {
        let result = bakery().with_prefab_folder(folder.path()).bake_bytes(&forest.glb());
        assert_refused(result, kind, &["node 0 \"Forest\"", part]);
    }
    assert_refused(uri("short.bin").bake(), InvalidReference, &["with_prefab_folder"]);
}

#[test]
fn any_numbers_in_an_accessor_or_a_view_bake_or_are_refused() {
    let mut random = fastrand::Rng::with_seed(5);
    let objects = [
        "/accessors/0",
        "/accessors/0/sparse",
        "/accessors/0/sparse/indices",
        "/accessors/0/sparse/values",
        "/bufferViews/0",
        "/bufferViews/1",
        "/bufferViews/2",
        "/buffers/0",
    ];
    let keys = ["count", "byteOffset", "byteLength", "byteStride", "bufferView", "componentType"];
    let numbers = [0, 1, 2, 3, 4, 12, 13, 36, 252, 5123, 5125, 1 << 32, 1 << 62, u64::MAX];
    for _ in 0..crate::scale::scaled(1500, 20) {
        let forest = (0..2).fold(sparse(&[0, 2], 5121), |forest, _| {
            let [object, key] = [&objects[..], &keys].map(|list| *random.choice(list).unwrap());
            forest.with(object, key, random.choice(numbers).unwrap())
        });
        match forest.bake() {
            Ok(baked) => {
                assert_eq!(json!(baked.len() - 1), forest.document["accessors"][0]["count"])
            }
            Err(error) => assert!(matches!(error.kind(), Malformed | TooLarge), "{error}"),
        }
    }
}

#[test]
fn a_buffer_that_only_another_scene_needs_may_be_missing() {
    let mut forest = Forest::new().with("/buffers/0", "uri", "gone.bin");
    forest.push("nodes", json!({"mesh": 0}));
    let file = forest.with("", "scenes", json!([{"nodes": [1]}, {"nodes": [0]}])).glb();
    assert_eq!(load(bakery().bake_bytes(&file)).kept(), [1]);
    assert_refused(bakery().with_scene(1).bake_bytes(&file), InvalidReference, &["gone.bin"]);
}

#[test]
fn a_scene_whose_nodes_blender_has_misnumbered_is_refused() {
    let asset = json!({"version": "2.0", "generator": "Khronos glTF Blender I/O v5.0.21"});
    let mut forest = Forest::new().with("", "asset", asset);
    forest.push("nodes", json!({}));
    forest = forest.with("", "scenes", json!([{"nodes": [0]}, {"nodes": [1]}]));
    assert_eq!(load(forest.bake()).xs(), [1.0, 2.0, 3.0]);
    forest.push("nodes", json!({"name": "Left over", "mesh": 0}));
    assert_refused(forest.bake(), Malformed, &["scene 0", "Active Scene"]);
    assert!(bakery().with_scene(1).bake_bytes(&forest.glb()).is_ok());
}

#[test]
fn the_last_scene_of_a_misnumbered_file_bakes_and_takes_no_prefab_from_another() {
    let bake = |children: Value, extras: Value| {
        let asset = json!({"version": "2.0", "generator": "Khronos glTF Blender I/O v5.0.21"});
        let mut forest = Forest::new().with("", "asset", asset).with("/nodes/0", "extras", extras);
        forest.push("nodes", json!({"name": "Cart", "children": children}));
        forest.push("nodes", json!({"name": "Left over"}));
        forest.push("nodes", json!({}));
        let forest = forest.with("", "scenes", json!([{"nodes": [1]}, {"nodes": [0]}]));
        forest.with("", "skins", json!([{"joints": [0]}])).with("", "scene", 1).bake()
    };
    for children in [0, 1, 3, 9] {
        assert_eq!(load(bake(json!([children]), json!({}))).xs(), [1.0, 2.0, 3.0]);
        let result = bake(json!([children]), json!({"Spawner": {"prefab": "Cart"}}));
        assert_refused(result, Malformed, &["\"Cart\"", "Active Scene"]);
    }
}

#[test]
fn instances_count_towards_the_limit_before_any_is_read() {
    let bake = |nodes, forest: Forest| {
        let mut limits = Limits::default();
        limits.nodes = nodes;
        bakery().with_limits(limits).bake_bytes(&forest.glb())
    };
    assert_eq!(bake(4, Forest::new()).unwrap().len(), 4);
    assert_refused(bake(3, Forest::new()), TooLarge, &["3 nodes and instances"]);
    let mut zeros = Forest::empty();
    zeros.attribute("TRANSLATION", json!({"count": u32::MAX}));
    assert_refused(zeros.bake(), TooLarge, &["instances"]);
}

#[test]
fn the_instances_of_a_prefab_file_are_counted_with_the_earlier_files_before_any_is_read() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("copse.glb"), Forest::new().glb()).unwrap();
    let level =
        Forest::new().with("/nodes/0", "extras", json!({"Spawner": {"prefab": "copse.glb"}}));
    let bake = |nodes| {
        let mut limits = Limits::default();
        limits.nodes = nodes;
        bakery().with_limits(limits).with_prefab_folder(folder.path()).bake_bytes(&level.glb())
    };
    assert_eq!(bake(8).unwrap().len(), 8);
    assert_refused(bake(7), TooLarge, &["copse.glb", "7 nodes and instances"]);
}

/// Parsing them for each node would take many minutes.
#[test]
fn very_many_nodes_can_share_a_very_long_accessor_and_view() {
    let count = crate::scale::scaled(5_000, 10);
    let notes = json!(vec![0; 40 * count]);
    let forest = Forest::new().with("/accessors/0", "extras", notes.clone());
    let nodes = vec![forest.document["nodes"][0].clone(); count];
    let forest = forest.with("/bufferViews/0", "extras", notes).with("", "nodes", nodes);
    assert_eq!(forest.bake().unwrap().len(), 4 * count);
}

#[test]
fn what_is_not_read_of_an_instancing_node_is_reported() {
    let mut custom = Forest::new();
    custom.attribute("_COLOR", json!({}));
    let ignored = bakery().with_ignored("_COLOR").bake_bytes(&custom.glb()).unwrap();
    assert!(ignored.warnings().is_empty());
    for (forest, part) in
        [(custom, "`_COLOR`"), (Forest::new().with("/nodes/0", "mesh", ()), "no mesh")]
    {
        let baked = forest.bake().unwrap();
        assert!(
            matches!(baked.warnings(), [it] if it.contains("\"Forest\"") && it.contains(part)),
            "{baked:?}"
        );
    }
}

#[test]
fn a_file_cannot_refer_to_an_instance_and_an_error_of_one_has_its_number() {
    for (target, part) in [(json!(1), "no node 1, only 1"), (json!("Pine.001"), "drops the names")]
    {
        let forest =
            Forest::new().with("/meshes/0", "extras", json!({"Follow": {"target": target}}));
        assert_refused(forest.bake(), InvalidReference, &["node 0 \"Forest\": instance 0", part]);
    }
}

#[test]
fn a_pointer_in_a_copy_finds_the_instance_that_its_object_has_become() {
    let owl = json!({"name": "Owl", "extras": {"Follow": {"target": {"name": "Pine 1", "type": "Object"}}}});
    let level = |xs: [f32; 3], original: &str, has_own_holder: bool| {
        let mut forest = Forest::new();
        for (number, x) in xs.into_iter().enumerate() {
            let name = format!("Pine {number}");
            forest.push("nodes", json!({"name": name, "mesh": 0, "translation": [x, 0, 0]}));
        }
        let [_, copy] = [(); 2].map(|()| forest.push("nodes", owl.clone()));
        if has_own_holder {
            forest.push("nodes", json!({"children": [copy, 0]}));
        } else {
            forest = forest.with("/nodes/0", "children", [copy]);
        }
        load(forest.with("/nodes/4", "name", original).bake())
    };
    for has_own_holder in [false, true] {
        let loaded = level([2.0, 3.0001, 1.0], "Owl", has_own_holder);
        assert_eq!([4, 5].map(|it| loaded.link(it)), [loaded.entity(2), loaded.instances()[2]]);
        // These are no copies, though some pines have the same pose.
        for (xs, original) in [([2.0, 3.0, 1.5], "Owl"), ([2.0, 3.0, 1.0], "Crow")] {
            let loaded = level(xs, original, has_own_holder);
            assert_eq!(loaded.link(5), loaded.entity(2));
        }
    }
}

#[test]
fn a_baker_sees_the_instances_as_children() {
    let count = |_: &Health, baker: &mut Baker| {
        let (tree, entity) = (baker.tree(), baker.entity(NONE));
        let last = *tree.children(baker.index()).last().unwrap();
        assert_eq!((tree[last].instance(), tree[last].matrix().w_axis.x), (Some(2), 3.0));
        let target = baker.entity_of(last, NONE)?;
        baker.insert(entity, Link(target));
        Ok(())
    };
    let forest = Forest::new().with("/nodes/0", "extras", json!({"Health": {"hit_points": 1}}));
    let loaded = load(bakery().with_baker(count).bake_bytes(&forest.glb()));
    assert_eq!(loaded.link(0), loaded.instances()[2]);
}

#[cfg(feature = "serde")]
#[test]
fn a_save_keeps_the_numbers_of_instances_and_what_is_hidden() {
    let forest =
        Forest::new().with("/nodes/0/extensions", "KHR_node_visibility", json!({"visible": false}));
    let mut world = World::with_threads(1);
    world.load(forest.bake().unwrap().save().unwrap().as_bytes()).unwrap();
    let query = world.query::<&InstanceIndex, With<Hidden>>();
    assert_eq!(Vec::from_iter(query.iter().map(|index| index.0)), [0, 1, 2]);
}
