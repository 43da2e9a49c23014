//! Reads an authoring value as it comes out of Blender's custom properties.
//!
//! The type that is asked for decides how a value is taken: 0 and 1 serve as a bool, 3.0 as an
//! integer, and text that holds JSON as a whole value or a list or object within it. Unlike in plain
//! serde, a field that the type lacks is an error, and so is a number too large for an `f32`.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Error as _, IgnoredAny,
    IntoDeserializer, Unexpected, VariantAccess, Visitor,
};
use serde_json::{Error, Map, Value};

use super::json::whole;
use crate::error::{BakeError, BakeErrorKind};
use crate::spelling;

/// The most levels in a value, options and newtypes included. The parser's own limit sees neither
/// those nor the JSON within a text.
const MAX_DEPTH: usize = 256;

pub(super) fn read<T: DeserializeOwned>(json: &str) -> Result<T, BakeError> {
    let invalid = |cause: String| BakeErrorKind::InvalidValue.because(cause);
    let value =
        serde_json::from_str(json).map_err(|error| invalid(format!("{error} of the value")))?;
    serde_path_to_error::deserialize(Lenient { value, is_whole: true, depth: 0 })
        .map_err(|error| invalid(error.to_string()))
}

struct Lenient {
    value: Value,
    /// Whether this is the property itself, and no part of it.
    is_whole: bool,
    depth: usize,
}

impl Lenient {
    fn part(value: Value, depth: usize) -> Self {
        Self { value, is_whole: false, depth }
    }

    /// The depth of what is inside this value.
    fn inside(&self) -> Result<usize, Error> {
        if self.depth == MAX_DEPTH {
            let cause = format!("it is nested too deeply: the limit is {MAX_DEPTH} levels");
            return Err(Error::custom(cause));
        }
        Ok(self.depth + 1)
    }

    /// What an option or a newtype holds.
    fn unwrapped(self) -> Result<Self, Error> {
        Ok(Self { depth: self.inside()?, ..self })
    }

    /// The value, for a type that is written as a list or an object. Empty text is `empty`.
    fn compound(self, empty: Value) -> Result<Value, Error> {
        match self.value {
            Value::String(text) if text.trim().is_empty() => Ok(empty),
            Value::String(text) => serde_json::from_str(&text)
                .map_err(|error| Error::custom(format!("the text {text:?} is not JSON: {error}"))),
            value => Ok(value),
        }
    }

    /// The value, for a type that may be written otherwise than as text.
    fn scalar(self) -> Value {
        let held = self.value.as_str().filter(|_| self.is_whole).map(serde_json::from_str);
        held.and_then(Result::ok).unwrap_or(self.value)
    }
}

fn entries<'de>(
    object: Map<String, Value>,
    depth: usize,
) -> MapDeserializer<'de, impl Iterator<Item = (Lenient, Lenient)>, Error> {
    // A key is always text, even in a map of numbers.
    let key = move |key: String| Lenient { value: key.into(), is_whole: true, depth };
    MapDeserializer::new(
        object.into_iter().map(move |(name, value)| (key(name), Lenient::part(value, depth))),
    )
}

/// `depth` is that of the value's parts.
fn visit<'de, V: Visitor<'de>>(depth: usize, value: Value, visitor: V) -> Result<V::Value, Error> {
    match value {
        Value::Array(items) => {
            SeqDeserializer::new(items.into_iter().map(|item| Lenient::part(item, depth)))
                .deserialize_any(visitor)
        }
        Value::Object(object) => entries(object, depth).deserialize_any(visitor),
        value => value.deserialize_any(visitor),
    }
}

fn as_bool(value: &Value) -> Option<bool> {
    value.as_bool().or(value.as_f64().filter(|&n| n == 0.0 || n == 1.0).map(|n| n == 1.0))
}

/// Defines methods of `Deserializer` that share a body.
macro_rules! methods {
    ($($name:ident($($ty:ty),*))* => |$this:ident, $visitor:ident| $body:expr) => {$(
        fn $name<V: Visitor<'de>>($this, $(_: $ty,)* $visitor: V) -> Result<V::Value, Error> {
            $body
        }
    )*};
}

impl<'de> Deserializer<'de> for Lenient {
    type Error = Error;

    methods!(deserialize_any() deserialize_f64() => |self, visitor| visit(self.inside()?, self.scalar(), visitor));

    methods!(deserialize_char() deserialize_str() deserialize_string() deserialize_bytes()
        deserialize_byte_buf() deserialize_identifier() deserialize_ignored_any()
        => |self, visitor| visit(self.inside()?, self.value, visitor));

    methods!(deserialize_seq() deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize)
        => |self, visitor| visit(self.inside()?, self.compound(Value::Array(Vec::new()))?, visitor));

    methods!(deserialize_map() => |self, visitor| visit(self.inside()?, self.compound(Map::new().into())?, visitor));

    methods!(deserialize_newtype_struct(&'static str) => |self, visitor| visitor.visit_newtype_struct(self.unwrapped()?));

    methods!(deserialize_option() => |self, visitor| {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self.unwrapped()?) }
    });

    methods!(deserialize_bool() => |self, visitor| {
        let (depth, value) = (self.inside()?, self.scalar());
        visit(depth, as_bool(&value).map_or(value, Value::Bool), visitor)
    });

    methods!(deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        => |self, visitor| {
        let (depth, value) = (self.inside()?, self.scalar());
        match value.as_f64().and_then(whole) {
            Some(integer) => visitor.visit_i64(integer),
            None => visit(depth, value, visitor),
        }
    });

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let depth = self.inside()?;
        match self.scalar() {
            value if value.as_f64().is_some_and(|n| (n as f32).is_infinite()) => {
                Err(Error::custom(format!("{value} is too large for an f32")))
            }
            value => visit(depth, value, visitor),
        }
    }

    // Blender has no property without a value, so a tag takes whatever can mean "present".
    methods!(deserialize_unit() deserialize_unit_struct(&'static str) => |self, visitor| {
        match self.compound(Value::Null)? {
            Value::Null => visitor.visit_unit(),
            Value::Object(object) if object.is_empty() => visitor.visit_unit(),
            value if as_bool(&value) == Some(true) => visitor.visit_unit(),
            value => Err(Error::custom(format!("a tag cannot be {value}; set it to 1, or remove it"))),
        }
    });

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let depth = self.inside()?;
        if fields.is_empty() {
            Self::part(self.value, depth).deserialize_unit(IgnoredAny)?;
            return visit(depth, Map::new().into(), visitor);
        }
        let known = || fields.join("`, `");
        let object = match self.compound(Map::new().into())? {
            Value::Object(object) => object,
            other => {
                return Err(Error::custom(format!(
                    "expected an object with `{}`, found {other}",
                    known()
                )));
            }
        };
        match object.keys().find(|key| !fields.contains(&key.as_str())) {
            None => visit(depth, object.into(), visitor),
            Some(key) => Err(Error::custom(match spelling::meant(key, fields.iter().copied()) {
                Some(meant) => format!("unknown field `{key}`; did you mean `{meant}`?"),
                None => format!("unknown field `{key}`; the fields are `{}`", known()),
            })),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let depth = self.inside()?;
        match self.scalar() {
            Value::Object(object) => match <[_; 1]>::try_from(Vec::from_iter(object)) {
                Ok([(name, content)]) => {
                    visitor.visit_enum(Variant { name, content: Self::part(content, depth) })
                }
                Err(_) => Err(Error::invalid_value(Unexpected::Map, &"one key, the variant")),
            },
            value => value.deserialize_enum(name, variants, visitor),
        }
    }
}

impl IntoDeserializer<'_, Error> for Lenient {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// serde's own adapter reads a variant's fields as a map, which lets a misspelt one through.
struct Variant {
    name: String,
    content: Lenient,
}

impl<'de> EnumAccess<'de> for Variant {
    type Error = Error;
    type Variant = Lenient;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Lenient), Error> {
        Ok((seed.deserialize(Value::from(self.name))?, self.content))
    }
}

impl<'de> VariantAccess<'de> for Lenient {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        self.deserialize_unit(IgnoredAny).map(drop)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_struct("", fields, visitor)
    }
}
