//! The schema as JSON Schema 2020-12.

use ecs_reflect_serde::{Shape, Variant};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

use crate::types::Types;

/// What a path may hold and the fragment of a URI may not.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b':').remove(b'_');

impl Types {
    /// A JSON Schema 2020-12 with an entry in `$defs` for each path. Every value that is read is valid against its type's.
    pub fn json_schema(&self) -> Value {
        let defs = self.schema().iter().map(|(path, shape)| (path.clone(), definition(shape)));
        json!({"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": Map::from_iter(defs)})
    }
}

fn reference(path: &str) -> Value {
    json!({"$ref": format!("#/$defs/{}", utf8_percent_encode(path, ESCAPED))})
}

/// An object may have further keys, since serde does not tell of a field that is written and never read.
fn definition(shape: &Shape) -> Value {
    match shape {
        Shape::Bool => json!({"type": "boolean"}),
        Shape::Integer { bits: 128, .. } => {
            json!({"type": ["integer", "string"], "pattern": "^-?[0-9]+$"})
        }
        Shape::Integer { is_signed: true, bits } => {
            json!({"type": "integer", "minimum": i64::MIN >> (64 - bits), "maximum": i64::MAX >> (64 - bits)})
        }
        Shape::Integer { bits, .. } => {
            json!({"type": "integer", "minimum": 0, "maximum": u64::MAX >> (64 - bits)})
        }
        Shape::Float => json!({"anyOf": [{"type": "number"}, {"enum": ["NaN", "inf", "-inf"]}]}),
        Shape::Text => json!({"type": "string"}),
        Shape::Entity => json!({"type": "integer", "minimum": 0}),
        Shape::Unit => json!({"type": "null"}),
        Shape::Option(inner) => json!({"anyOf": [{"type": "null"}, reference(inner)]}),
        Shape::Newtype(inner) => reference(inner),
        Shape::List(item) => json!({"type": "array", "items": reference(item)}),
        Shape::Array { item, len } | Shape::Vector { item, len } => {
            json!({"type": "array", "items": reference(item), "minItems": len, "maxItems": len})
        }
        Shape::Tuple(items) if items.is_empty() => json!({"type": "array", "items": false}),
        Shape::Tuple(items) => {
            let items = Vec::from_iter(items.iter().map(|item| reference(item)));
            json!({"type": "array", "prefixItems": items, "items": false})
        }
        Shape::Map { value, .. } => {
            json!({"type": "object", "additionalProperties": reference(value)})
        }
        Shape::Struct(fields) => {
            let properties =
                Map::from_iter(fields.iter().map(|it| (it.name.into(), reference(&it.ty))));
            let required =
                Vec::from_iter(fields.iter().filter(|it| it.is_required).map(|it| it.name));
            json!({"type": "object", "properties": properties, "required": required})
        }
        Shape::Enum(variants) if variants.is_empty() => json!(false),
        Shape::Enum(variants) => json!({"oneOf": Vec::from_iter(variants.iter().map(variant))}),
        Shape::Opaque => json!({}),
    }
}

fn variant(Variant { name, fields }: &Variant) -> Value {
    let Some(fields) = fields else { return json!({"const": name}) };
    json!({"type": "object", "properties": {*name: definition(fields)}, "required": [name], "additionalProperties": false})
}
