//! The schema in the form of the Bevy Remote Protocol, as its clients read it.

use std::collections::HashMap;

use ecs_reflect_serde::{ID_PATH, Schema, Shape, Variant, short_path};
use serde_json::{Map, Value, json};

use crate::types::{TypeInfo, Types};

/// Clients know an id by this path.
const BEVY_ID_PATH: &str = "bevy_ecs::entity::Entity";

impl Types {
    /// What BRP's `registry.schema` gives: an entry for each path.
    ///
    /// Only what the Skein add-on for Blender can export is marked `"Component"`. Once a bakery is registered, that is
    /// narrowed to what bakes.
    pub fn brp_schema(&self) -> Map<String, Value> {
        let (schema, mut forms) = (self.schema(), HashMap::new());
        // The inspector for VS Code refers to these whatever the types are.
        let always =
            [64, 128].map(|bits| (format!("u{bits}"), Shape::Integer { is_signed: false, bits }));
        let shapes = schema.iter().chain(always.iter().map(|(path, shape)| (path, shape)));
        let mut entries = Map::new();
        for (path, shape) in shapes {
            let info = self.at_path(path);
            let is_component = info.is_some_and(|info| self.is_for_artists(info))
                && !matches!(shape, Shape::List(_) | Shape::Map { .. })
                && has_form(schema, path, &mut forms);
            let roles = [
                (is_component, "Component"),
                (info.is_some_and(TypeInfo::is_resource), "Resource"),
            ];
            let roles = Vec::from_iter(roles.iter().filter(|it| it.0).map(|it| it.1));
            entries.insert(bevy_path(path).to_owned(), entry(bevy_path(path), shape, &roles));
            if let Some(alias) = info.and_then(TypeInfo::alias) {
                entries.insert(alias.to_owned(), entry(alias, shape, &[]));
            }
        }
        entries
    }
}

fn bevy_path(path: &str) -> &str {
    if path == ID_PATH { BEVY_ID_PATH } else { path }
}

fn reference(path: &str) -> Value {
    json!({"type": {"$ref": format!("#/$defs/{}", bevy_path(path))}})
}

fn with(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}

fn entry(path: &str, shape: &Shape, roles: &[&str]) -> Value {
    let mut names = json!({"typePath": path, "shortPath": short_path(path), "reflectTypes": roles});
    let outer = path.split(['<', '(', '[']).next().unwrap_or(path);
    if let Some((module, _)) = outer.rsplit_once("::") {
        names = with(names, json!({"modulePath": module, "crateName": module.split("::").next()}));
    }
    with(names, body(path, shape))
}

fn tuple(kind: &str, items: &[String]) -> Value {
    let items = Vec::from_iter(items.iter().map(|item| reference(item)));
    json!({"kind": kind, "type": "array", "prefixItems": items, "items": false})
}

fn structure<'a>(fields: impl Iterator<Item = (&'a str, &'a String)> + Clone) -> Value {
    let properties = Map::from_iter(fields.clone().map(|(name, ty)| (name.into(), reference(ty))));
    let required = fields.filter(|(_, ty)| !ty.starts_with("core::option::Option<"));
    let required = Vec::from_iter(required.map(|(name, _)| name));
    json!({"kind": "Struct", "type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn body(path: &str, shape: &Shape) -> Value {
    let value = |ty: &str| json!({"kind": "Value", "type": ty});
    match shape {
        Shape::Bool => value("boolean"),
        Shape::Integer { is_signed, .. } => value(if *is_signed { "int" } else { "uint" }),
        Shape::Float => value("float"),
        Shape::Text => value("string"),
        Shape::Entity | Shape::Opaque => value("object"),
        Shape::Unit => tuple("Tuple", &[]),
        Shape::Newtype(inner) => tuple("TupleStruct", std::slice::from_ref(inner)),
        Shape::Tuple(items) => tuple("Tuple", items),
        Shape::List(item) => json!({"kind": "List", "type": "array", "items": reference(item)}),
        Shape::Array { item, .. } => {
            json!({"kind": "Array", "type": "array", "items": reference(item)})
        }
        Shape::Vector { item, len } => {
            structure(["x", "y", "z", "w"][..*len].iter().map(|&axis| (axis, item)))
        }
        Shape::Map { key, value } => {
            json!({"kind": "Map", "type": "object", "keyType": reference(key), "valueType": reference(value)})
        }
        Shape::Struct(fields) => structure(fields.iter().map(|field| (field.name, &field.ty))),
        Shape::Option(inner) => {
            let some = Variant { name: "Some", fields: Some(Shape::Newtype(inner.clone())) };
            body(path, &Shape::Enum(vec![Variant { name: "None", fields: None }, some]))
        }
        Shape::Enum(variants) if variants.iter().all(|variant| variant.fields.is_none()) => {
            json!({"kind": "Enum", "type": "string", "oneOf": Vec::from_iter(variants.iter().map(|it| it.name))})
        }
        Shape::Enum(variants) => {
            json!({"kind": "Enum", "type": "object", "oneOf": Vec::from_iter(variants.iter().map(|it| variant(path, it)))})
        }
    }
}

fn variant(of: &str, Variant { name, fields }: &Variant) -> Value {
    let path = format!("{of}::{name}");
    let fields = match fields {
        None => Value::Null,
        Some(Shape::Newtype(inner)) => tuple("Tuple", std::slice::from_ref(inner)),
        Some(fields) => body(&path, fields),
    };
    with(json!({"typePath": path, "shortPath": name}), fields)
}

/// Whether Skein can export the type. Given one that it cannot, it drops all the components of the object.
fn has_form<'a>(schema: &'a Schema, path: &'a str, known: &mut HashMap<&'a str, bool>) -> bool {
    if let Some(&known) = known.get(path) {
        return known;
    }
    // It never finishes the form of a type that holds itself.
    known.insert(path, false);
    let found = shape_has_form(schema, &schema[path], known);
    known.insert(path, found);
    found
}

fn shape_has_form<'a>(
    schema: &'a Schema,
    shape: &'a Shape,
    known: &mut HashMap<&'a str, bool>,
) -> bool {
    match shape {
        Shape::Bool | Shape::Integer { .. } | Shape::Float | Shape::Text | Shape::Vector { .. } => {
            true
        }
        // It exports these empty.
        Shape::List(_) | Shape::Map { .. } => true,
        Shape::Entity | Shape::Unit | Shape::Array { .. } | Shape::Tuple(_) | Shape::Opaque => {
            false
        }
        Shape::Option(inner) | Shape::Newtype(inner) => has_form(schema, inner, known),
        Shape::Struct(fields) => fields.iter().all(|field| has_form(schema, &field.ty, known)),
        Shape::Enum(variants) => {
            let mut fields = variants.iter().filter_map(|variant| variant.fields.as_ref());
            !variants.is_empty() && fields.all(|fields| shape_has_form(schema, fields, known))
        }
    }
}
