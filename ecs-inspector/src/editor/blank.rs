//! The value that a new component, variant or item starts with: the type's default if that is known, and else zeros.

use ecs_reflect::{Shape, Types, Value, Variant, json};

use super::rotation::is_quaternion;

/// Deeper than this, a type is taken to hold itself.
const DEPTH: usize = 12;

pub(crate) fn blank(types: &Types, ty: &str) -> Value {
    of_type(types, ty, DEPTH).unwrap_or_default()
}

pub(super) fn blank_variant(types: &Types, variant: &Variant) -> Value {
    of_variant(types, variant, DEPTH).unwrap_or_default()
}

/// `None` if it has no end within `depth` levels.
fn of_type(types: &Types, ty: &str, depth: usize) -> Option<Value> {
    match types.find(ty).ok().filter(|info| info.path() == ty).and_then(|info| info.default_value())
    {
        Some(default) => Some(default),
        None if is_quaternion(ty) => Some(json!([0.0, 0.0, 0.0, 1.0])),
        None if ty == "char" => Some(" ".into()),
        None => of_shape(types, types.schema().get(ty)?, depth.checked_sub(1)?),
    }
}

fn of_shape(types: &Types, shape: &Shape, depth: usize) -> Option<Value> {
    let part = |ty: &String| of_type(types, ty, depth);
    Some(match shape {
        Shape::Bool => false.into(),
        Shape::Integer { .. } | Shape::Entity => 0.into(),
        Shape::Float => 0.0.into(),
        Shape::Text => "".into(),
        Shape::Unit | Shape::Option(_) | Shape::Opaque => Value::Null,
        Shape::Newtype(inner) => part(inner)?,
        Shape::List(_) => json!([]),
        Shape::Map { .. } => json!({}),
        Shape::Array { item, len } | Shape::Vector { item, len } => vec![part(item)?; *len].into(),
        Shape::Tuple(items) => items.iter().map(part).collect::<Option<_>>()?,
        Shape::Struct(fields) => fields
            .iter()
            .map(|field| Some((field.name, part(&field.ty)?)))
            .collect::<Option<_>>()?,
        Shape::Enum(variants) => {
            let plain = variants.iter().filter(|variant| variant.fields.is_none());
            // The shallowest, or a tree would grow to the limit.
            let mut tries =
                (0..=depth).flat_map(|depth| variants.iter().map(move |it| (it, depth)));
            let first = plain.map(|it| Value::from(it.name)).next();
            first.or_else(|| tries.find_map(|(it, depth)| of_variant(types, it, depth)))?
        }
    })
}

fn of_variant(types: &Types, variant: &Variant, depth: usize) -> Option<Value> {
    Some(match &variant.fields {
        None => variant.name.into(),
        Some(fields) => json!({ variant.name: of_shape(types, fields, depth)? }),
    })
}
