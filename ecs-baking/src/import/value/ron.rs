//! Turns RON into JSON, so that one reader serves both.
//!
//! `(a: 1)` becomes an object, `(1, 2)` and `(1)` lists, `Name` a text, and `Name(..)` an object
//! with that one key. Only the type that is read can tell a variant from a named struct.

use serde::Deserialize;
use serde_json::{Number, Value};

use crate::diagnostics::quote::quote;

/// RON passes on the names of variants only when it is read for an untagged enum.
#[derive(Deserialize)]
#[serde(untagged)]
enum WithNames {
    Any(ron::Value),
}

pub(super) fn parse(text: &str) -> Result<Value, String> {
    match ron::from_str(text) {
        Ok(WithNames::Any(value)) => to_json(value),
        Err(error) => Err(format!("the text {:?} is not RON: {error}", quote(text))),
    }
}

fn to_json(value: ron::Value) -> Result<Value, String> {
    Ok(match value {
        ron::Value::Unit | ron::Value::Option(None) => Value::Null,
        ron::Value::Option(Some(content)) => to_json(*content)?,
        ron::Value::Bool(flag) => flag.into(),
        ron::Value::Char(letter) => letter.to_string().into(),
        ron::Value::String(text) => text.into(),
        ron::Value::Bytes(bytes) => bytes.into(),
        number @ ron::Value::Number(_) => {
            Value::Number(Number::deserialize(number).map_err(|_| "a number is not finite")?)
        }
        ron::Value::Seq(items) => items.into_iter().map(to_json).collect::<Result<_, _>>()?,
        ron::Value::Map(entries) => {
            let entry = |(key, value)| match to_json(key)? {
                Value::String(key) => Ok((key, to_json(value)?)),
                key => Ok((key.to_string(), to_json(value)?)),
            };
            Value::Object(entries.into_iter().map(entry).collect::<Result<_, String>>()?)
        }
    })
}
