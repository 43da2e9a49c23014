//! Values as JSON: that of `serde_json`, but for tags, and for the numbers that it has no form for.

use std::any::Any;

use ecs_reflect_serde::{Codec, Error, MAX_DEPTH, Node, non_finite, too_deep};
use serde_json::{Number, Value};

pub(crate) fn encode(codec: &Codec, value: &dyn Any) -> Result<Value, crate::Error> {
    encode_at(codec, value, "")
}

pub(crate) fn encode_at(codec: &Codec, value: &dyn Any, path: &str) -> Result<Value, crate::Error> {
    codec.encode_at(value, path).and_then(|node| to_json(&node)).map_err(crate::Error::of_value)
}

pub(crate) fn decode(codec: &Codec, json: &Value) -> Result<Box<dyn Any>, crate::Error> {
    codec.decode(|guesses| from_json(json, 0, guesses)).map_err(crate::Error::of_value)
}

/// A copy of `value` that has `json` at `path`. The rest never becomes JSON, so it keeps its bits.
pub(crate) fn patch(
    codec: &Codec,
    value: &dyn Any,
    path: &str,
    json: &Value,
) -> Result<Box<dyn Any>, crate::Error> {
    codec
        .patch(value, path, |depth, guesses| from_json(json, depth, guesses))
        .map_err(crate::Error::of_value)
}

fn float_to_json(float: f64) -> Value {
    Number::from_f64(float).map_or_else(|| float.to_string().into(), Value::Number)
}

/// `depth` levels lie around it. With `guesses`, what looks like a float or a tag becomes one.
fn from_json(json: &Value, depth: usize, guesses: bool) -> Result<Node, Error> {
    let inner = |json| from_json(json, depth + 1, guesses);
    Ok(match json {
        Value::Array(_) | Value::Object(_) if depth >= MAX_DEPTH => return Err(too_deep()),
        Value::Null => Node::Null,
        Value::Bool(value) => Node::Bool(*value),
        Value::Number(number) => (number.as_u128().map(Node::Unsigned))
            .or(number.as_i128().map(Node::Signed))
            .or(number.as_f64().map(Node::F64))
            .ok_or_else(|| Error::new(format_args!("{number} is out of range")))?,
        Value::String(text) => match non_finite(text) {
            Some(float) if guesses => Node::F64(float),
            _ => Node::Text(text.clone().into()),
        },
        Value::Array(items) => Node::List(items.iter().map(inner).collect::<Result<_, _>>()?),
        Value::Object(entries) if guesses && entries.is_empty() => Node::Tag,
        Value::Object(entries) => Node::Map(
            (entries.iter())
                .map(|(key, value)| Ok((Node::Text(key.clone().into()), inner(value)?)))
                .collect::<Result<_, Error>>()?,
        ),
    })
}

fn to_json(node: &Node) -> Result<Value, Error> {
    let wide = |number: Option<Number>, text: &dyn ToString| {
        number.map_or_else(|| text.to_string().into(), Value::Number)
    };
    Ok(match node {
        Node::Null | Node::Absent => Value::Null,
        Node::Tag => Value::Object(Default::default()),
        Node::Some(inner) => to_json(inner)?,
        Node::Bool(value) => (*value).into(),
        Node::Unsigned(number) => wide(Number::from_u128(*number), number),
        Node::Signed(number) => wide(Number::from_i128(*number), number),
        // The shortest digits, as serde_json prints them, unless rounding twice would change the value.
        Node::F32(float) => float_to_json(match format!("{float:e}").parse::<f64>() {
            Ok(short) if short as f32 == *float => short,
            _ => f64::from(*float),
        }),
        Node::F64(float) => float_to_json(*float),
        Node::Text(text) => (**text).into(),
        Node::List(items) | Node::Vector(items) => {
            items.iter().map(to_json).collect::<Result<_, _>>()?
        }
        Node::Map(_) | Node::Variant(_) => {
            let present = node.entries().iter().filter(|it| !matches!(it.1, Node::Absent));
            let entries = present.map(|(key, value)| {
                let key = key.as_key().ok_or_else(|| {
                    Error::new("JSON has no form for a map whose keys have several parts")
                })?;
                let value = to_json(value).map_err(|it| it.under(format_args!(".{key}")))?;
                Ok((key.into_owned(), value))
            });
            Value::Object(entries.collect::<Result<_, Error>>()?)
        }
    })
}

pub(crate) fn bytes(json: &Value) -> usize {
    size_of::<Value>()
        + match json {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(bytes).sum(),
            Value::Object(entries) => {
                entries.iter().map(|(key, value)| key.len() + bytes(value)).sum()
            }
            _ => 0,
        }
}
