//! The shapes of types, in both forms of the schema.

use std::collections::HashMap;
use std::num::NonZeroU8;

use ecs_core::prelude::*;
use ecs_reflect::{Shape, Types, Value, json};
use ecs_transforms::prelude::*;
use serde::{Deserialize, Serialize};

use crate::common::*;
use crate::values::everything;

#[derive(Serialize, Deserialize)]
enum Expression {
    Sum(Box<Expression>, Box<Expression>),
    Negated { inner: Box<Expression> },
    Number(NonZeroU8),
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Either {
    Number(u8),
    List(Vec<u8>),
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "t", content = "c")]
enum Adjacent {
    Full(u8),
    Empty,
}

#[derive(Serialize, Deserialize)]
struct Flat {
    #[serde(flatten)]
    rest: HashMap<String, u8>,
}

#[derive(Serialize, Deserialize)]
#[serde(try_from = "u8")]
struct Even(u8);

impl TryFrom<u8> for Even {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        number.is_multiple_of(2).then_some(Self(number)).ok_or("odd")
    }
}

mod old {
    #[derive(serde::Serialize, serde::Deserialize)]
    pub struct Size(pub u8);
}

#[derive(Serialize, Deserialize)]
struct Size(f32);

#[derive(Serialize, Deserialize)]
struct Wrapper<T> {
    inner: T,
}

#[derive(Component, Serialize, Deserialize)]
struct Hard {
    even: Even,
    either: Either,
    flat: Flat,
    adjacent: Adjacent,
    pair: (Expression, bool),
    sizes: (old::Size, Size, Wrapper<u8>, Wrapper<bool>),
    #[serde(alias = "alias", alias = "zeta")]
    named: [i8; 2],
}

fn types() -> Types {
    let mut types = Types::new();
    types.register::<Hard>();
    types
}

fn reference(path: &str) -> Value {
    json!({"type": {"$ref": format!("#/$defs/{path}")}})
}

#[test]
fn what_cannot_be_traced_is_opaque_and_hides_nothing_else() {
    let types = types();
    let shape = |name: &str| &types.schema()[&format!("reflect::schema::{name}")];
    for name in ["Even", "Either", "Flat", "Adjacent"] {
        assert_eq!(shape(name), &Shape::Opaque, "{name}");
    }
    let Shape::Struct(fields) = shape("Hard") else { panic!("{:?}", shape("Hard")) };
    let names = Vec::from_iter(fields.iter().map(|field| field.name));
    assert_eq!(names, ["even", "either", "flat", "adjacent", "pair", "sizes", "named"]);
    assert_eq!(types.schema()[&fields[6].ty], Shape::Array { item: "i8".into(), len: 2 });
}

#[test]
fn the_schema_covers_every_variant_of_a_recursive_type() {
    let (types, path) = (types(), "reflect::schema::Expression");
    let Shape::Enum(variants) = &types.schema()[path] else { panic!() };
    assert_eq!(Vec::from_iter(variants.iter().map(|it| it.name)), ["Sum", "Negated", "Number"]);
    assert_eq!(variants[0].fields, Some(Shape::Tuple(vec![path.into(); 2])));
    assert_eq!(
        types.schema()[&format!("({path}, bool)")],
        Shape::Tuple(vec![path.into(), "bool".into()])
    );
}

#[test]
fn types_that_serde_calls_the_same_get_different_paths() {
    let schema = types().brp_schema();
    assert_eq!(schema["reflect::schema::old::Size"]["prefixItems"], json!([reference("u8")]));
    assert_eq!(schema["reflect::schema::Size"]["prefixItems"], json!([reference("f32")]));
    assert_eq!(schema["reflect::schema::Wrapper<bool>"]["properties"]["inner"], reference("bool"));
    assert_eq!(schema["reflect::schema::Wrapper<u8>"]["properties"]["inner"], reference("u8"));
}

#[test]
fn the_schema_is_the_same_bytes_each_time() {
    let text =
        |types: Types| format!("{} {}", types.json_schema(), Value::from(types.brp_schema()));
    assert_eq!(text(types()), text(types()));
}

#[test]
fn every_reference_of_the_brp_schema_resolves() {
    fn visit(value: &Value, found: &mut Vec<String>) {
        found.extend(
            value["$ref"].as_str().map(|it| it.strip_prefix("#/$defs/").unwrap().to_owned()),
        );
        let items = value.as_array().into_iter().flatten();
        items
            .chain(value.as_object().into_iter().flat_map(|it| it.values()))
            .for_each(|it| visit(it, found));
    }
    let (schema, mut found) = (types().brp_schema(), vec!["u64".to_owned(), "u128".to_owned()]);
    visit(&schema.clone().into(), &mut found);
    assert!(found.len() > 50);
    found.iter().for_each(|path| assert_eq!(schema[path]["typePath"], **path));
}

#[test]
fn the_brp_schema_has_the_entries_that_clients_know() {
    let schema = types().brp_schema();
    assert_eq!(
        schema["reflect::common::Health"],
        json!({
            "typePath": "reflect::common::Health", "shortPath": "Health", "crateName": "reflect",
            "modulePath": "reflect::common", "kind": "Struct", "type": "object", "reflectTypes": ["Component"],
            "properties": {"now": reference("u8"), "most": reference("u8")},
            "required": ["now", "most"], "additionalProperties": false,
        })
    );
    assert_eq!(
        schema["core::option::Option<bool>"],
        json!({
            "typePath": "core::option::Option<bool>", "shortPath": "Option<bool>", "crateName": "core",
            "modulePath": "core::option", "kind": "Enum", "type": "object", "reflectTypes": [],
            "oneOf": [
                {"typePath": "core::option::Option<bool>::None", "shortPath": "None"},
                {"typePath": "core::option::Option<bool>::Some", "shortPath": "Some", "kind": "Tuple",
                 "type": "array", "prefixItems": [reference("bool")], "items": false},
            ],
        })
    );
    assert_eq!(schema["reflect::resources::Screen"]["oneOf"], json!(["Title", "Game"]));
    assert_eq!(schema["reflect::common::Burning"]["kind"], "Struct");
    assert_eq!(schema["glam::Quat"]["required"], json!(["x", "y", "z", "w"]));
    assert_eq!(schema["glam::Mat4"]["kind"], "Array");
    for path in ["reflect::common::Target", "bevy_ecs::hierarchy::ChildOf"] {
        assert_eq!(schema[path]["prefixItems"], json!([reference("bevy_ecs::entity::Entity")]));
    }
    let map = &schema["alloc::collections::btree::map::BTreeMap<i16, char>"];
    assert_eq!([&map["keyType"], &map["valueType"]], [&reference("i16"), &reference("char")]);
    assert_eq!(
        ["u8", "i16", "f32", "bool"].map(|it| schema[it]["type"].clone()),
        ["uint", "int", "float", "boolean"]
    );
}

#[test]
fn only_what_skein_can_export_is_marked_as_a_component() {
    let types = types();
    let schema = types.brp_schema();
    let is_marked =
        |name| schema[types.find(name).unwrap().path()]["reflectTypes"] == json!(["Component"]);
    assert_eq!(["Health", "Burning", "LocalTransform"].map(is_marked), [true; 3]);
    assert_eq!(["Target", "LocalToWorld", "Hard", "Everything", "Wind"].map(is_marked), [false; 5]);
}

#[test]
fn every_value_that_is_read_is_valid_against_the_json_schema() {
    let (types, mut world) = (types(), World::new());
    let hard = Hard {
        even: Even(2),
        either: Either::List(vec![1]),
        flat: Flat { rest: [("a".into(), 1)].into() },
        adjacent: Adjacent::Empty,
        pair: (Expression::Negated { inner: Box::new(Expression::Number(NonZeroU8::MAX)) }, true),
        sizes: (old::Size(1), Size(f32::NAN), Wrapper { inner: 1 }, Wrapper { inner: false }),
        named: [-128, 127],
    };
    let top =
        world.spawn((hard, everything(), Burning, Health::default(), LocalTransform::IDENTITY));
    world.spawn((Parent(top), Target(top)));

    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    let mut is_valid = |path: &str, value: &Value| {
        let (mut document, url) = (types.json_schema(), format!("urn:test:{}", schemas.size()));
        let escaped = path.replace('<', "%3C").replace('>', "%3E");
        document["$ref"] = format!("#/$defs/{escaped}").into();
        compiler.add_resource(&url, document).unwrap();
        let schema = compiler.compile(&url, &mut schemas).unwrap();
        schemas.validate(value, schema).is_ok()
    };
    for entity in world.entities() {
        for ty in types.components_of(&world, entity).unwrap() {
            assert!(is_valid(&ty.path(), &ty.get(&world, entity).unwrap()), "{}", ty.path());
        }
    }
    for bad in [json!({"now": 1}), json!({"now": 1, "most": 256}), json!([])] {
        assert!(!is_valid("reflect::common::Health", &bad), "{bad}");
    }
}
