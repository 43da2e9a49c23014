//! The deserializer that makes a value of a tree. Its errors say where they arose.

use std::slice;
use std::str::FromStr;

use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Unexpected, Visitor};

use super::{MAX_CALLS, Node, non_finite, too_deep};
use crate::error::Error;
use crate::names::{AXES, is_vector};

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    node: &'a Node,
    calls: usize,
    /// JSON writes every key as a text, also a number.
    is_key: bool,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(node: &'a Node) -> Self {
        Self { node, calls: 0, is_key: false }
    }

    /// A type that holds itself in an option would otherwise never finish with a number.
    fn inner(self, node: &'a Node) -> Result<Self, Error> {
        match self.calls {
            MAX_CALLS => Err(too_deep()),
            calls => Ok(Self { node, calls: calls + 1, ..self }),
        }
    }

    /// The value that a text spells, where a text may stand for one.
    fn parsed<T: FromStr>(self, is_wide: bool) -> Option<T> {
        match self.node {
            Node::Text(text) if self.is_key || is_wide => text.parse().ok(),
            _ => None,
        }
    }

    fn float(self) -> Option<f64> {
        match self.node {
            Node::F64(float) => Some(*float),
            Node::Text(text) => non_finite(text).or(self.parsed(false)),
            _ => None,
        }
    }

    fn is_empty(self) -> bool {
        matches!(self.node, Node::Null | Node::Tag)
            || matches!(self.node, Node::Map(entries) if entries.is_empty())
    }

    fn items<'de, V: Visitor<'de>>(
        self,
        items: &mut dyn ExactSizeIterator<Item = &'a Node>,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let mut items = Items { reader: self, items, taken: 0 };
        let value = visitor.visit_seq(&mut items)?;
        match (items.taken, items.items.len()) {
            (_, 0) => Ok(value),
            (taken, left) => Err(Error::invalid_length(taken + left, &&*format!("{taken} items"))),
        }
    }

    fn entries(self) -> Entries<'a> {
        Entries { reader: self, entries: self.node.entries().iter(), current: None }
    }

    /// A field with a slip in its name is missing too, and the slip says more.
    fn explain(self, error: Error, fields: &'static [&'static str]) -> Error {
        let mut keys = self.node.entries().iter().filter_map(|(key, _)| key.as_key());
        let is_own = error.is_missing_field && error.path.is_empty();
        match keys.find(|key| is_own && !fields.contains(&&**key)) {
            Some(key) => Error::unknown_field(&key, fields),
            None => error,
        }
    }
}

macro_rules! parsing {
    ($($method:ident $visit:ident $is_wide:literal,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            match self.parsed($is_wide) {
                Some(value) => visitor.$visit(value),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.node {
            Node::Null | Node::Tag | Node::Absent => visitor.visit_unit(),
            Node::Some(inner) => visitor.visit_some(self.inner(inner)?),
            Node::Bool(value) => visitor.visit_bool(*value),
            Node::Unsigned(wide) => match u64::try_from(*wide) {
                Ok(number) => visitor.visit_u64(number),
                Err(_) => visitor.visit_u128(*wide),
            },
            Node::Signed(wide) => match i64::try_from(*wide) {
                Ok(number) => visitor.visit_i64(number),
                Err(_) => visitor.visit_i128(*wide),
            },
            Node::F32(float) => visitor.visit_f32(*float),
            Node::F64(float) => visitor.visit_f64(*float),
            Node::Text(text) => visitor.visit_str(text),
            Node::List(items) | Node::Vector(items) => self.items(&mut items.iter(), visitor),
            Node::Map(_) | Node::Variant(_) => visitor.visit_map(self.entries()),
        }
    }

    parsing! {
        deserialize_bool visit_bool false,
        deserialize_u8 visit_u64 false,
        deserialize_u16 visit_u64 false,
        deserialize_u32 visit_u64 false,
        deserialize_u64 visit_u64 false,
        deserialize_u128 visit_u128 true,
        deserialize_i8 visit_i64 false,
        deserialize_i16 visit_i64 false,
        deserialize_i32 visit_i64 false,
        deserialize_i64 visit_i64 false,
        deserialize_i128 visit_i128 true,
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.float() {
            Some(float) if float.is_nan() => visitor.visit_f32(f32::NAN),
            Some(float) if float.is_finite() && (float as f32).is_infinite() => {
                Err(Error::new(format_args!("{float:e} is out of range for f32")))
            }
            Some(float) => visitor.visit_f32(float as f32),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.float() {
            Some(float) => visitor.visit_f64(float),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.node {
            Node::Null => visitor.visit_none(),
            Node::Some(inner) => visitor.visit_some(self.inner(inner)?),
            node => visitor.visit_some(self.inner(node)?),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.is_empty() { visitor.visit_unit() } else { self.deserialize_any(visitor) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self.inner(self.node)?)
    }

    /// BRP's schema shows a vector as a struct, so clients may send one.
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let entries = self.node.entries();
        let part = |axis: &&str| {
            entries.iter().find(|(key, _)| key.as_key().as_deref() == Some(axis)).map(|it| &it.1)
        };
        let parts = (entries.len() == len && is_vector(name, len))
            .then(|| AXES[..len].iter().map(part).collect::<Option<Vec<_>>>());
        match parts.flatten() {
            Some(parts) => self.items(&mut parts.into_iter(), visitor),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.node {
            Node::Tag => visitor.visit_map(self.entries()),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.node {
            Node::Null if fields.is_empty() => visitor.visit_map(self.entries()),
            _ => self.deserialize_map(visitor).map_err(|error| self.explain(error, fields)),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match (self.node, self.node.entries()) {
            (Node::Text(_), _) => visitor.visit_enum(Choice(self, self.node, &Node::Null)),
            (_, [(name, fields)]) => visitor.visit_enum(Choice(self, name, fields)),
            _ => Err(Error::invalid_type(
                Unexpected::Other("value"),
                &"the name of a variant, or an object with that as its one key",
            )),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any!(char str string bytes byte_buf unit seq tuple identifier);
}

struct Items<'a, 'i> {
    reader: Reader<'a>,
    items: &'i mut dyn ExactSizeIterator<Item = &'a Node>,
    taken: usize,
}

impl<'de> de::SeqAccess<'de> for Items<'_, '_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Error> {
        let Some(item) = self.items.next() else { return Ok(None) };
        self.taken += 1;
        let item = seed.deserialize(self.reader.inner(item)?);
        item.map(Some).map_err(|error| error.under(format_args!("[{}]", self.taken - 1)))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.items.len())
    }
}

struct Entries<'a> {
    reader: Reader<'a>,
    entries: slice::Iter<'a, (Node, Node)>,
    current: Option<&'a (Node, Node)>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Error> {
        self.current = self.entries.find(|(_, value)| !matches!(value, Node::Absent));
        let Some((key, _)) = self.current else { return Ok(None) };
        seed.deserialize(Reader { is_key: true, ..self.reader.inner(key)? }).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        let (key, value) = self.current.take().ok_or_else(|| Error::new("a value has no key"))?;
        seed.deserialize(self.reader.inner(value)?).map_err(|error| error.under(key.as_step()))
    }
}

/// The name of a variant, and its fields.
struct Choice<'a>(Reader<'a>, &'a Node, &'a Node);

impl<'a> Choice<'a> {
    fn fields<R>(self, read: impl FnOnce(Reader<'a>) -> Result<R, Error>) -> Result<R, Error> {
        read(self.0.inner(self.2)?).map_err(|error| error.under(self.1.as_step()))
    }
}

impl<'de> de::EnumAccess<'de> for Choice<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self), Error> {
        Ok((seed.deserialize(self.0.inner(self.1)?)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Choice<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        self.fields(de::Deserialize::deserialize)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Error> {
        self.fields(|fields| seed.deserialize(fields))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.fields(|fields| fields.deserialize_any(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.fields(|fields| fields.deserialize_struct("", names, visitor))
    }
}
