//! Parses JSON so that each float is the nearest to its digits.
//!
//! `serde_json` may be off in the last bit, and then a value that is written back would change. Its feature
//! `float_roundtrip` would mend that for the whole program, and so change what a scene bakes to when the server is
//! linked. Instead, a second cursor goes from number to number in the text.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

pub(crate) fn parse(text: &[u8]) -> serde_json::Result<Value> {
    let mut parser = serde_json::Deserializer::from_slice(text);
    let value = Numbers(text).deserialize(&mut parser)?;
    parser.end().map(|()| value)
}

/// The text after the last number that the parser has passed.
struct Numbers<'a>(&'a [u8]);

impl Numbers<'_> {
    /// The digits of the number that the parser has just read.
    fn next(&mut self) -> &[u8] {
        let (mut in_text, mut is_escaped) = (false, false);
        let start = self.0.iter().position(|&byte| {
            in_text ^= byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            !in_text && matches!(byte, b'-' | b'0'..=b'9')
        });
        let rest = &self.0[start.unwrap_or(self.0.len())..];
        let len = rest.iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
        self.0 = &rest[len..];
        &rest[..len]
    }
}

impl<'de> DeserializeSeed<'de> for &mut Numbers<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Numbers<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        self.next();
        Ok(number.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        self.next();
        Ok(number.into())
    }

    fn visit_f64<E>(self, near: f64) -> Result<Value, E> {
        let exact = str::from_utf8(self.next()).ok().and_then(|digits| digits.parse::<f64>().ok());
        Ok(exact.filter(|exact| exact.is_finite()).unwrap_or(near).into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(&mut *self).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = entries.next_key()? {
            object.insert(key, entries.next_value_seed(&mut *self)?);
        }
        Ok(object.into())
    }
}
