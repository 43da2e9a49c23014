//! Stands between the MessagePack deserializer and a value, to stop a recursion before the stack
//! runs out.
//!
//! Checking the depth of the bytes is not enough. An option or a newtype takes no byte, so
//! `struct Chain(Option<Box<Chain>>)` would unwrap anything but nil for ever. Levels are counted as
//! [`Canonical`](super::canonical::Canonical) counts them on the way out.
//!
//! It also [notes](Notes) the signs that a value and its bytes may not say the same.

use std::cell::Cell;
use std::fmt;

use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::depth::{MAX_RECURSION, too_deep};

/// A set of lengths of tuples. The longest count as one.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Lengths(u32);

impl Lengths {
    pub(super) fn with(self, len: usize) -> Self {
        Self(self.0 | 1 << len.min(31))
    }

    pub(super) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// What was seen while a value was decoded.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Notes {
    /// It passed over an item, or took one without saying as what, to read it later.
    pub(super) may_ignore: bool,
    /// The tuples that had fewer fields than their types.
    pub(super) short: Lengths,
}

/// A deserializer, a visitor, a seed or an access, and how deep in the value it is.
pub(super) struct Bounded<'n, T> {
    inner: T,
    depth: usize,
    notes: &'n Cell<Notes>,
    /// For the visitor of a tuple, how many fields it has.
    fields: usize,
}

impl<'n, T> Bounded<'n, T> {
    pub(super) fn new(inner: T, notes: &'n Cell<Notes>) -> Self {
        Self { inner, depth: 0, notes, fields: 0 }
    }

    /// For the same level.
    fn wrap<U>(&self, inner: U) -> Bounded<'n, U> {
        Bounded { inner, depth: self.depth, notes: self.notes, fields: 0 }
    }

    /// For a part of the value here.
    fn part<U>(&self, inner: U) -> Bounded<'n, U> {
        Bounded { depth: self.depth + 1, ..self.wrap(inner) }
    }

    fn tuple<V>(&self, visitor: V, fields: usize) -> Bounded<'n, V> {
        Bounded { fields, ..self.wrap(visitor) }
    }

    fn untyped<V>(&self, visitor: V) -> Bounded<'n, V> {
        self.notes.update(|notes| Notes { may_ignore: true, ..notes });
        self.wrap(visitor)
    }
}

type Name = &'static str;
type Names = &'static [&'static str];

/// `$wrap` is the method that wraps the visitor.
macro_rules! ask {
    ($error:ty, $wrap:ident: $($method:ident($($arg:ident: $ty:ty),*) $([$len:ident])?)*) => {$(
        fn $method<V: Visitor<'de>>(self, $($arg: $ty,)* visitor: V) -> Result<V::Value, $error> {
            if self.depth > MAX_RECURSION {
                return Err(Error::custom(too_deep()));
            }
            let visitor = self.$wrap(visitor $(, $len)?);
            self.inner.$method($($arg,)* visitor)
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Bounded<'_, D> {
    type Error = D::Error;

    ask!(D::Error, untyped: deserialize_any() deserialize_ignored_any());

    ask! {
        D::Error, tuple:
        deserialize_tuple(len: usize)[len] deserialize_tuple_struct(name: Name, len: usize)[len]
    }

    ask! {
        D::Error, wrap:
        deserialize_identifier() deserialize_bool()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_f32() deserialize_f64() deserialize_char() deserialize_str() deserialize_string()
        deserialize_bytes() deserialize_byte_buf() deserialize_option() deserialize_unit()
        deserialize_seq() deserialize_map()
        deserialize_unit_struct(name: Name) deserialize_newtype_struct(name: Name)
        deserialize_struct(name: Name, fields: Names) deserialize_enum(name: Name, variants: Names)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! pass_on {
    ($($method:ident($($value:ident: $ty:ty)?))*) => {$(
        fn $method<E: Error>(self $(, $value: $ty)?) -> Result<V::Value, E> {
            self.inner.$method($($value)?)
        }
    )*};
}

macro_rules! enter {
    ($($method:ident($bound:ident) at $level:ident;)*) => {$(
        fn $method<A: $bound<'de>>(self, contents: A) -> Result<V::Value, A::Error> {
            let contents = self.$level(contents);
            self.inner.$method(contents)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Bounded<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    pass_on! {
        visit_none() visit_unit() visit_bool(value: bool) visit_char(value: char)
        visit_i8(value: i8) visit_i16(value: i16) visit_i32(value: i32) visit_i64(value: i64)
        visit_u8(value: u8) visit_u16(value: u16) visit_u32(value: u32) visit_u64(value: u64)
        visit_i128(value: i128) visit_u128(value: u128) visit_f32(value: f32) visit_f64(value: f64)
        visit_str(value: &str) visit_borrowed_str(value: &'de str) visit_string(value: String)
        visit_bytes(value: &[u8]) visit_borrowed_bytes(value: &'de [u8]) visit_byte_buf(value: Vec<u8>)
    }

    enter! {
        visit_some(Deserializer) at part;
        visit_newtype_struct(Deserializer) at part;
        visit_map(MapAccess) at wrap;
        visit_enum(EnumAccess) at wrap;
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<V::Value, A::Error> {
        if let Some(len) = items.size_hint().filter(|&len| len < self.fields) {
            self.notes.update(|notes| Notes { short: notes.short.with(len), ..notes });
        }
        let items = self.wrap(items);
        self.inner.visit_seq(items)
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Bounded<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        let deserializer = self.wrap(deserializer);
        self.inner.deserialize(deserializer)
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Bounded<'_, A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.inner.next_element_seed(self.part(seed))
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Bounded<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.inner.next_key_seed(self.part(seed))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.next_value_seed(self.part(seed))
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint()
    }
}

impl<'de, 'n, A: EnumAccess<'de>> EnumAccess<'de> for Bounded<'n, A> {
    type Error = A::Error;
    type Variant = Bounded<'n, A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), A::Error> {
        let (Bounded { depth, notes, fields, .. }, seed) = (self.wrap(()), self.wrap(seed));
        self.inner
            .variant_seed(seed)
            .map(|(name, inner)| (name, Bounded { inner, depth, notes, fields }))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Bounded<'_, A> {
    type Error = A::Error;

    ask!(A::Error, tuple: tuple_variant(len: usize)[len]);
    ask!(A::Error, wrap: struct_variant(fields: Names));

    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        let seed = self.part(seed);
        self.inner.newtype_variant_seed(seed)
    }
}
