//! The JSON of values, paths into them, and what is refused.

use std::collections::BTreeMap;

use ecs_core::prelude::*;
use ecs_reflect::ErrorKind::{InvalidValue, MissingComponent, NoSuchEntity, Panicked, UnknownType};
use ecs_reflect::{Edit, Types, Value, json};
use ecs_transforms::prelude::*;
use serde::{Deserialize, Serialize};

use crate::common::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, StateHash)]
pub enum Order {
    Wait,
    Go(Vec3),
    Trade(u8, i8),
    Guard { radius: f32 },
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[component(save = "test.everything")]
pub struct Everything {
    floats: Vec<f32>,
    double: f64,
    wide: (u128, i128, u64),
    orders: Vec<Order>,
    by_number: BTreeMap<i16, char>,
    maybe: Option<Option<bool>>,
    #[serde(default, skip_serializing_if = "Option::is_none", alias = "nick")]
    title: Option<String>,
    who: Entity,
}

pub fn everything() -> Everything {
    Everything {
        floats: vec![0.1, -0.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 7.038531e-26, f32::MAX],
        double: 0.1 + 0.2,
        wide: (u128::MAX, -5, u64::MAX),
        orders: vec![
            Order::Wait,
            Order::Go(Vec3::X),
            Order::Trade(1, -1),
            Order::Guard { radius: 2.0 },
        ],
        by_number: [(-3, 'x')].into(),
        maybe: Some(Some(true)),
        title: None,
        who: Entity::NULL,
    }
}

#[test]
fn a_value_reads_as_json_and_writing_that_back_keeps_the_checksum() {
    let (types, mut world) = (Types::new(), World::new());
    let entity = world.spawn(everything());
    let (before, read) = (world.checksum(), types.get(&world, entity, "Everything").unwrap());
    assert_eq!(
        read["floats"].as_array().unwrap()[..5],
        *json!([0.1, -0.0, "NaN", "inf", "-inf"]).as_array().unwrap()
    );
    assert_eq!(read["wide"], json!([u128::MAX.to_string(), -5, u64::MAX]));
    assert_eq!(
        read["orders"],
        json!(["Wait", {"Go": [1.0, 0.0, 0.0]}, {"Trade": [1, -1]}, {"Guard": {"radius": 2.0}}])
    );
    assert_eq!(
        (&read["by_number"], &read["who"], read.get("title")),
        (&json!({"-3": "x"}), &json!(0), None)
    );

    Edit::set(entity, "Everything", "", read).apply(&types, &mut world).unwrap();
    assert_eq!(world.checksum(), before);
}

#[test]
fn a_tag_reads_as_an_empty_object_and_an_id_as_its_bits() {
    let (types, mut world) = (Types::new(), World::new());
    for tag in [json!({}), Value::Null] {
        let entity = world.spawn(());
        let components = bundle([("Burning", tag), ("Target", entity.to_bits().into())]);
        let edit = Edit::Insert { entity, components };
        assert_eq!(edit.check(&types, &world).unwrap().ids, [entity]);
        edit.apply(&types, &mut world).unwrap();
        assert_eq!(world.get(entity), Some(&Target(entity)));
        assert_eq!(types.get(&world, entity, "Burning"), Ok(json!({})));
        assert_eq!(types.get(&world, entity, "Target"), Ok(entity.to_bits().into()));
    }
}

#[test]
fn a_path_leads_through_fields_items_axes_variants_and_newtypes() {
    let (types, mut world) = (Types::new(), World::new());
    let entity = world.spawn((everything(), LocalTransform::IDENTITY));
    for (component, path, value) in [
        ("LocalTransform", "position.x", json!(4)),
        ("LocalTransform", ".rotation.w", json!(-1.0)),
        ("LocalToWorld", "[12]", json!(9.5)),
        ("Everything", "wide.1", json!("-170141183460469231731687303715884105728")),
        ("Everything", "orders[1].Go.z", json!(3)),
        ("Everything", "orders[3].radius", json!(5)),
        ("Everything", "orders[0]", json!({"Go": {"x": 1, "y": 2, "z": 3}})),
        ("Everything", "by_number[-3]", json!("y")),
        ("Everything", "title", json!("Sir")),
    ] {
        Edit::set(entity, component, path, value).apply(&types, &mut world).unwrap();
    }
    let (transform, all) =
        (world.get::<LocalTransform>(entity).unwrap(), world.get::<Everything>(entity).unwrap());
    assert_eq!((transform.position, transform.rotation.w), (Vec3::new(4.0, 0.0, 0.0), -1.0));
    assert_eq!(world.get::<LocalToWorld>(entity).unwrap().position().x, 9.5);
    let gone = [Vec3::new(1.0, 2.0, 3.0), Vec3::new(1.0, 0.0, 3.0)].map(Order::Go);
    assert_eq!((&all.orders[..2], &all.orders[3]), (&gone[..], &Order::Guard { radius: 5.0 }));
    assert_eq!(
        (all.wide.1, all.by_number[&-3], all.title.as_deref()),
        (i128::MIN, 'y', Some("Sir"))
    );
}

#[test]
fn what_lies_outside_a_path_keeps_its_bits() {
    let (types, mut world) = (Types::new(), World::new());
    let odd = f32::from_bits(0xffc1_2345);
    let entity = world.spawn(Everything { floats: vec![odd], maybe: Some(None), ..everything() });
    Edit::set(entity, "Everything", "double", 1).apply(&types, &mut world).unwrap();
    let all = world.get::<Everything>(entity).unwrap();
    assert_eq!((all.double, all.floats[0].to_bits(), all.maybe), (1.0, odd.to_bits(), Some(None)));
}

#[test]
fn a_type_with_a_skipped_field_refuses_a_path() {
    #[derive(Clone, Default, Serialize, Deserialize, StateHash)]
    struct Inner {
        #[serde(skip)]
        cache: u8,
    }
    #[derive(Component, Clone, Default, Serialize, Deserialize)]
    struct Own {
        size: u8,
        #[serde(skip_deserializing)]
        area: u8,
    }
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Nested(u8, Inner);

    let (mut types, mut world) = (Types::new(), World::new());
    types.register::<Own>().register::<Nested>();
    let entity = world.spawn((Own::default(), Nested(1, Inner { cache: 5 })));
    for (name, path) in [("Own", "size"), ("Nested", ".0")] {
        assert_refused(
            &types,
            &mut world,
            Edit::set(entity, name, path, 2),
            InvalidValue,
            &["skips", name],
        );
    }
    Edit::set(entity, "Own", "", json!({"size": 2, "area": 0})).apply(&types, &mut world).unwrap();
    assert_eq!(world.get::<Own>(entity).unwrap().size, 2);
}

#[test]
fn a_bad_write_names_the_entity_the_type_and_the_path_and_changes_nothing() {
    let (types, mut world) = (Types::new(), World::new());
    let entity = world.spawn((everything(), Health::default()));
    let (id, placeholder) = (entity.to_string(), 1_u64 << 63 | 1);
    for (name, path, value, cause) in [
        ("Health", "now", json!(256), "256"),
        ("Health", "now", json!(-1), "-1"),
        ("Health", "now", json!("full"), "expected u8"),
        ("Health", "later", json!(1), "no field `later`"),
        ("Health", "now.x", json!(1), "without parts"),
        ("Health", "now[", json!(1), "no path"),
        ("Health", "", json!({"now": 1}), "missing field `most`"),
        ("Health", "", json!({"now": 1, "mots": 1}), "unknown field `mots`"),
        ("Health", "", json!({"now": 1, "most": 1, "least": 1}), "unknown field `least`"),
        ("Everything", "floats[0]", json!(1e39), "out of range"),
        ("Everything", "floats[7]", json!(1), "the length is 7"),
        ("Everything", "orders[0]", json!("Flee"), "unknown variant `Flee`"),
        ("Everything", "orders[1]", json!({"Go": [1, 2, 3, 4]}), "invalid length 4"),
        ("Everything", "orders[3]", json!({"Guard": {"radius": 1, "x": 2}}), "unknown field `x`"),
        ("Everything", "who", json!(placeholder), "placeholder"),
    ] {
        let edit = Edit::set(entity, name, path, value);
        assert_refused(&types, &mut world, edit, InvalidValue, &[&id, name, path, cause]);
    }
    assert_refused(
        &types,
        &mut world,
        Edit::set(entity, "Mana", "", 1),
        UnknownType,
        &[&id, "Mana"],
    );
    assert_refused(
        &types,
        &mut world,
        Edit::set(entity, "Target", "", 0),
        MissingComponent,
        &[&id, "Target"],
    );
    let components = bundle([("Burning", json!({})), ("Health", json!({"now": 1, "most": []}))]);
    assert_refused(
        &types,
        &mut world,
        Edit::Insert { entity, components },
        InvalidValue,
        &[&id, "Health", ".most"],
    );
    world.despawn(entity).unwrap();
    assert_refused(&types, &mut world, Edit::set(entity, "Health", "now", 1), NoSuchEntity, &[&id]);
}

#[test]
fn an_alias_of_a_field_is_no_unknown_field() {
    let (types, mut world) = (Types::new(), World::new());
    let entity = world.spawn(everything());
    let mut value = types.get(&world, entity, "Everything").unwrap();
    value["nick"] = json!("Bo");
    Edit::set(entity, "Everything", "", value).apply(&types, &mut world).unwrap();
    assert_eq!(world.get::<Everything>(entity).unwrap().title.as_deref(), Some("Bo"));
}

#[test]
fn a_flattened_type_is_read_and_written_by_the_same_rules() {
    #[derive(Clone, Serialize, Deserialize, StateHash)]
    struct Aim {
        angle: f32,
        at: Option<u8>,
    }
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Turret {
        #[serde(flatten)]
        aim: Aim,
    }

    let (mut types, mut world) = (Types::new(), World::new());
    let entity = world.spawn(());
    Edit::insert(entity, "Turret", json!({"angle": "inf"}))
        .apply(types.register::<Turret>(), &mut world)
        .unwrap();
    Edit::set(entity, "Turret", "at", 2).apply(&types, &mut world).unwrap();
    assert_eq!(types.get(&world, entity, "Turret"), Ok(json!({"angle": "inf", "at": 2})));
    let edit = Edit::insert(entity, "Turret", json!({"angle": 1, "ta": 2}));
    assert_refused(&types, &mut world, edit, InvalidValue, &["unknown field `ta`"]);
}

#[test]
fn a_value_has_at_most_128_levels() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Tree(#[state_hash(skip)] Vec<Tree>);
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Endless(#[state_hash(skip)] Option<Box<Endless>>);

    let (mut types, mut world) = (Types::new(), World::new());
    types.register::<Tree>().register::<Endless>();
    let nested = |levels| (1..levels).fold(json!([]), |inner, _| json!([inner]));
    let entity = world.spawn(());
    Edit::insert(entity, "Tree", nested(128)).apply(&types, &mut world).unwrap();
    assert_eq!(types.get(&world, entity, "Tree"), Ok(nested(128)));
    for edit in [
        Edit::insert(entity, "Tree", nested(129)),
        Edit::set(entity, "Tree", "[0]", nested(128)),
        Edit::insert(entity, "Endless", 1),
    ] {
        assert_refused(&types, &mut world, edit, InvalidValue, &["128 levels"]);
    }
    world.insert(entity, (0..200).fold(Tree(vec![]), |inner, _| Tree(vec![inner]))).unwrap();
    assert_mentions(&types.get(&world, entity, "Tree").unwrap_err().to_string(), &["128 levels"]);
}

#[test]
fn a_panic_in_serde_code_is_an_error() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[serde(from = "u8")]
    struct Touchy(u8);
    impl From<u8> for Touchy {
        fn from(_: u8) -> Self {
            panic!("do not touch")
        }
    }

    let (mut types, mut world) = (Types::new(), World::new());
    let edit = Edit::insert(world.spawn(()), "Touchy", 1);
    assert_refused(types.register::<Touchy>(), &mut world, edit, Panicked, &["do not touch"]);
    assert_eq!(types.schema()[types.find("Touchy").unwrap().path()], ecs_reflect::Shape::Opaque);
}

#[test]
fn a_write_counts_as_a_change_and_a_read_does_not() {
    let (types, mut world) = (Types::new(), World::new());
    let entity = world.spawn(Health::default());
    let (since, version) = (world.checkpoint(), world.version());
    types.get(&world, entity, "Health").unwrap();
    Edit::set(entity, "Health", "now", 1).check(&types, &world).unwrap();
    assert!(world.change_version::<Health>(entity).unwrap() <= since && world.version() == version);
    Edit::set(entity, "Health", "now", 1).apply(&types, &mut world).unwrap();
    assert!(world.change_version::<Health>(entity).unwrap() > since);
}

#[test]
fn a_read_waits_for_the_jobs_that_write_the_type() {
    struct HealJob;
    #[job]
    impl HealJob {
        fn execute(&self, health: &mut Health) {
            std::thread::sleep(std::time::Duration::from_millis(20));
            health.now += 1;
        }
    }

    let (types, mut world) = (Types::new(), World::with_threads(2));
    let entity = world.spawn(Health::default());
    world.jobs().parallel(HealJob);
    assert_eq!(types.get(&world, entity, "Health").unwrap()["now"], 1);
}
