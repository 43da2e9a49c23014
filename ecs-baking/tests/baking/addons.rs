//! Components as the add-ons Skein and Blenvy write them.

use std::any::type_name;
use std::collections::BTreeMap;

use ecs_baking::BakeErrorKind::InvalidValue;
use ecs_baking::{Baked, ExtraOwner};

use crate::common::*;

#[derive(Component, Bake, Deserialize, Clone, Debug, PartialEq)]
struct Ship {
    name: Label,
    engine: Engine,
    heading: Vec3,
    tilt: Quat,
    cargo: Vec<(u8, bool)>,
    prices: BTreeMap<u32, f32>,
    escort: Option<Engine>,
    flag: Flag,
}

#[derive(Component, Bake, Deserialize, Clone, Debug, PartialEq)]
struct Label(String);

#[derive(Component, Bake, Deserialize, Clone, Debug, PartialEq)]
struct Flag;

#[derive(Component, Bake, Deserialize, Clone, Debug, PartialEq)]
enum Engine {
    Oars,
    Sails(u8),
    Screws(u8, f32),
    Paddles(Vec<u8>),
    Steam { pressure: f32 },
    Tuned(Health),
    Named(Label),
}

#[derive(Component, Bake, Deserialize, Clone, Debug, PartialEq)]
struct Pool<T: Clone + Send + Sync + 'static>(#[entities(skip)] T);

fn add_ons() -> Bakery {
    bakery().with::<Ship>().with::<Label>().with::<Flag>().with::<Engine>().with::<Pool<Engine>>()
}

fn bake(mut node: Value) -> Result<Baked, BakeError> {
    node["name"] = json!("Ferry");
    add_ons().keep_every_node(NONE).bake_bytes(&gltf(json!({"nodes": [node]})))
}

fn in_extras(components: Value) -> Value {
    json!({"extras": {"skein": components}})
}

fn in_extension(components: Value) -> Value {
    json!({"extensions": {"BEVY_skein": {"components": components}}})
}

fn in_blenvy(path: &str, ron: &str) -> Value {
    json!({"extras": {"bevy_components": json!({path: ron}).to_string()}})
}

fn ship() -> Ship {
    Ship {
        name: Label("2".into()),
        engine: Engine::Sails(3),
        heading: Vec3::new(1.0, 0.5, -2.0),
        tilt: Quat::IDENTITY,
        cargo: Vec::new(),
        prices: BTreeMap::new(),
        escort: None,
        flag: Flag,
    }
}

#[test]
fn skein_is_read_from_the_extras_from_the_stripped_extension_and_once_from_both() {
    let stripped =
        json!({"name": "2", "engine": {"Sails": 3}, "heading": [1, 0.5, -2], "tilt": [0, 0, 0, 1]});
    let mut whole = stripped.clone();
    for (field, empty) in
        [("cargo", json!([])), ("prices", json!({})), ("escort", json!(null)), ("flag", json!({}))]
    {
        whole[field] = empty;
    }
    let extras = in_extras(json!([{"game::sea::Ship": whole}, {"game::Flag": {}}]));
    let mut both = in_extension(json!([{"game::sea::Ship": stripped}, {}]));
    let extension = both.clone();
    both["extras"] = extras["extras"].clone();
    for (node, has_flag) in [(extras, true), (both, true), (extension, false)] {
        let baked = bake(node).unwrap();
        assert!(baked.other_extras().is_empty());
        assert_eq!(
            baked.warnings().iter().filter(|it| it.contains("dropped a tag")).count(),
            usize::from(!has_flag)
        );
        let loaded = load(Ok(baked));
        assert_eq!((loaded.get(0), loaded.get::<Flag>(0).is_some()), (Some(&ship()), has_flag));
    }
}

#[test]
fn blenvy_is_read_in_every_shape_that_it_writes() {
    let ron = r#"(name: ("2"), engine: Sails(3), heading: Vec3(x:1.0, y:0.5, z:-2.0),
        tilt: Quat(x:0.0, y:0.0, z:0.0, w:1.0), cargo: [(1, true)], prices: {7: 0.1},
        escort: Some(Oars), flag: ())"#;
    let expected = Ship {
        cargo: vec![(1, true)],
        prices: [(7, 0.1)].into(),
        escort: Some(Engine::Oars),
        ..ship()
    };
    assert_eq!(load(bake(in_blenvy("game::Ship", ron))).get(0), Some(&expected));
    assert_eq!(load(bake(in_blenvy("game::Flag", "()"))).get(0), Some(&Flag));
    assert_eq!(
        load(bake(in_blenvy("game::Label", r#"("null")"#))).get(0),
        Some(&Label("null".into()))
    );
    for (ron, engine) in [
        ("Oars", Engine::Oars),
        ("Screws(2, 0.5)", Engine::Screws(2, 0.5)),
        ("Paddles([4])", Engine::Paddles(vec![4])),
        ("Steam(pressure: 2)", Engine::Steam { pressure: 2.0 }),
        ("Tuned((hit_points: 1.0))", Engine::Tuned(Health { hit_points: 1.0 })),
        ("Tuned(Health(hit_points: 1.0))", Engine::Tuned(Health { hit_points: 1.0 })),
        (r#"Named(("a"))"#, Engine::Named(Label("a".into()))),
    ] {
        assert_eq!(load(bake(in_blenvy("game::Engine", ron))).get(0), Some(&engine));
        let pooled = in_blenvy("game::Pool<game::sea::Engine>", &format!("({ron})"));
        assert_eq!(load(bake(pooled)).get(0), Some(&Pool(engine)));
    }
}

#[test]
fn a_plain_property_can_hold_ron() {
    let loaded = load(bake(json!({"extras": {"Health": "(hit_points: 5.0)", "Label": "(a)"}})));
    assert_eq!(
        (loaded.get(0), loaded.get(0)),
        (Some(&Health { hit_points: 5.0 }), Some(&Label("(a)".into())))
    );
}

#[test]
fn an_add_on_can_set_a_flag_and_name_a_node() {
    let follow = json!([{"game::Static": {}}, {"game::Follow": {"target": "Ferry"}}]);
    let loaded = load(bake(in_extras(follow)));
    assert!(loaded.get::<Static>(0).is_some() && loaded.link(0) == loaded.entity(0));
    assert!(load(bake(in_blenvy("bevy::Disabled", "()"))).get::<Disabled>(0).is_some());
}

#[test]
fn components_are_read_from_materials_and_scenes_too() {
    let mut scene = in_blenvy("game::Flag", "()");
    scene["nodes"] = json!([0]);
    let loaded = load(add_ons().bake_bytes(&gltf(json!({
        "scenes": [scene], "nodes": [{"mesh": 0}], "meshes": [{"primitives": [{"material": 0}]}],
        "materials": [in_extension(json!([{"game::Engine": "Oars"}]))],
    }))));
    assert_eq!(loaded.get(0), Some(&Engine::Oars));
    assert!(loaded.world.has::<Flag>(loaded.scene.scene_entity().unwrap()));
}

#[test]
fn an_unknown_type_is_listed_each_time_and_warned_of_once() {
    let node = in_extras(json!([{"other::Flags": "Red"}]));
    let file = gltf(json!({"nodes": [node, node]}));
    let baked = add_ons().bake_bytes(&file).unwrap();
    let listed = baked.other_extras().iter().map(|it| (it.owner, &*it.name, &*it.json));
    assert!(listed.eq([0, 1].map(|node| (ExtraOwner::Node(node), "other::Flags", "\"Red\""))));
    assert!(matches!(baked.warnings(), [only] if only.contains("`other::Flags` is not baked")));
    assert!(
        add_ons().with_ignored("other::Flags").bake_bytes(&file).unwrap().warnings().is_empty()
    );
}

#[test]
fn the_path_of_a_type_wins_over_a_namesake() {
    let baked = bake(in_extras(json!([{"aaa::Label": 1}, {type_name::<Label>(): "own"}]))).unwrap();
    assert_eq!(baked.other_extras()[0].name, "aaa::Label");
    assert_eq!(load(Ok(baked)).get(0), Some(&Label("own".into())));
}

#[test]
fn a_component_that_does_not_fit_is_refused_with_its_node_and_its_path() {
    for (node, part) in [
        (in_extras(json!([{"game::Health": {"hit_pionts": 1}}])), "`game::Health`: unknown field"),
        (in_extension(json!([{"game::Ship": {"name": "a"}}])), "`game::Ship`: engine"),
        (in_extras(json!([{"baking::Helth": {}}])), "did you mean `Health`?"),
        (in_extras(json!({"game::Flag": {}})), "`skein` is not as its add-on writes it"),
        (in_blenvy("game::Health", "(hit_pionts: 1)"), "did you mean `hit_points`?"),
        (in_blenvy("game::Health", "(hit_points: 1e39)"), "too large"),
        (in_blenvy("game::Health", "(hit_points: inf)"), "not finite"),
        (in_blenvy("game::Health", "(hit_points: 1"), "is not RON"),
        (in_blenvy("game::Engine", &"A(".repeat(10_000)), "is not RON"),
        (in_blenvy("game::Engine", "Sales(1)"), "unknown variant `Sales`"),
        (json!({"extras": {"bevy_components": "{"}}), "`bevy_components`"),
    ] {
        assert_refused(bake(node), InvalidValue, &["\"Ferry\"", part]);
    }
}

#[test]
fn a_collection_that_blenvy_left_in_another_file_is_reported() {
    let baked =
        bake(json!({"extras": {"BlueprintInfo": r#"(name: "A", path: "A.glb")"#}})).unwrap();
    assert!(
        matches!(baked.warnings(), [only] if only.contains("\"Ferry\"") && only.contains("Embed"))
    );
}
