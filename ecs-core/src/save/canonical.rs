//! Stands between a value and the MessagePack serializer, to make the bytes exact and repeatable.
//!
//! It sorts the standard hash maps and sets, whose order differs from run to run. It refuses a
//! `Some` that MessagePack would write as it writes `None`, and stops a recursion before the stack
//! runs out. Everything else passes through.

use std::any::type_name;
use std::collections::{HashMap, HashSet};

use serde::ser::{self, Error as _, Serialize, Serializer};

use super::depth::{MAX_RECURSION, too_deep};

/// Where in a value the serializer is.
#[derive(Clone, Copy)]
struct At {
    depth: usize,
    /// Whether a nil here would be all that is written for a `Some`.
    in_some: bool,
}

impl At {
    /// A part of the value here.
    fn part<T: ?Sized>(self, value: &T) -> Canonical<'_, T> {
        self.wrapped(value, false)
    }

    fn wrapped<T: ?Sized>(self, value: &T, in_some: bool) -> Canonical<'_, T> {
        Canonical { value, at: Self { depth: self.depth + 1, in_some } }
    }

    /// A part that cannot be written sorts anywhere, and fails when its turn comes.
    fn sort_key(self, part: &impl Serialize) -> Vec<u8> {
        let mut bytes = Vec::new();
        write_canonical(&mut bytes, &self.part(part)).map(|()| bytes).unwrap_or_default()
    }
}

pub(super) struct Canonical<'a, T: ?Sized> {
    value: &'a T,
    at: At,
}

impl<'a, T: ?Sized> Canonical<'a, T> {
    pub(super) fn new(value: &'a T) -> Self {
        Self { value, at: At { depth: 0, in_some: false } }
    }
}

impl<T: Serialize + ?Sized> Serialize for Canonical<'_, T> {
    fn serialize<S: Serializer>(&self, inner: S) -> Result<S::Ok, S::Error> {
        if self.at.depth > MAX_RECURSION {
            return Err(S::Error::custom(too_deep()));
        }
        self.value.serialize(Filter { inner, at: self.at })
    }
}

/// Whether two types differ at most in their generic arguments. Serde says in no other way that
/// an order means nothing, and maps that keep an order must not be sorted.
pub(super) fn same_generic<A, B>() -> bool {
    let name = type_name::<B>();
    name.find('<').is_some_and(|end| type_name::<A>().starts_with(&name[..=end]))
}

/// A serializer, or one of its compound states.
struct Filter<S> {
    inner: S,
    at: At,
}

macro_rules! pass_on {
    ($($method:ident($($arg:ident: $ty:ty),*);)*) => {$(
        fn $method(self, $($arg: $ty),*) -> Result<S::Ok, S::Error> {
            self.inner.$method($($arg),*)
        }
    )*};
}

macro_rules! begin {
    ($($method:ident($($arg:ident: $ty:ty),*) -> $state:ident;)*) => {$(
        type $state = Filter<S::$state>;

        fn $method(self, $($arg: $ty),*) -> Result<Self::$state, S::Error> {
            Ok(Filter { inner: self.inner.$method($($arg),*)?, at: self.at })
        }
    )*};
}

type Name = &'static str;

impl<S: Serializer> Serializer for Filter<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    pass_on! {
        serialize_bool(value: bool);
        serialize_i8(value: i8);
        serialize_i16(value: i16);
        serialize_i32(value: i32);
        serialize_i64(value: i64);
        serialize_i128(value: i128);
        serialize_u8(value: u8);
        serialize_u16(value: u16);
        serialize_u32(value: u32);
        serialize_u64(value: u64);
        serialize_u128(value: u128);
        serialize_f32(value: f32);
        serialize_f64(value: f64);
        serialize_char(value: char);
        serialize_str(value: &str);
        serialize_bytes(value: &[u8]);
        serialize_unit_struct(name: Name);
        serialize_unit_variant(name: Name, index: u32, variant: Name);
    }

    begin! {
        serialize_seq(len: Option<usize>) -> SerializeSeq;
        serialize_tuple(len: usize) -> SerializeTuple;
        serialize_tuple_struct(name: Name, len: usize) -> SerializeTupleStruct;
        serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeTupleVariant;
        serialize_map(len: Option<usize>) -> SerializeMap;
        serialize_struct(name: Name, len: usize) -> SerializeStruct;
        serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeStructVariant;
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_unit(self) -> Result<S::Ok, S::Error> {
        if self.at.in_some {
            return Err(S::Error::custom(
                "`Some(None)` and `Some(())` would load as `None`; use an enum of your own",
            ));
        }
        self.inner.serialize_unit()
    }

    fn serialize_none(self) -> Result<S::Ok, S::Error> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.inner.serialize_some(&self.at.wrapped(value, true))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: Name,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        self.inner.serialize_newtype_struct(name, &self.at.wrapped(value, self.at.in_some))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        index: u32,
        variant: Name,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        self.inner.serialize_newtype_variant(name, index, variant, &self.at.part(value))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<S::Ok, S::Error> {
        let (at, mut items) = (self.at, Vec::from_iter(items));
        if same_generic::<I, &HashSet<()>>() {
            items.sort_by_cached_key(|item| at.sort_key(item));
        }
        self.inner.collect_seq(items.iter().map(|item| at.part(item)))
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Result<S::Ok, S::Error> {
        let (at, unordered) = (self.at, same_generic::<I, &HashMap<(), ()>>());
        let sort_key = |key: &K| if unordered { at.sort_key(key) } else { Vec::new() };
        let mut entries: Vec<_> =
            entries.into_iter().map(|(key, value)| (sort_key(&key), key, value)).collect();
        if unordered {
            entries.sort_by(|a, b| a.0.cmp(&b.0));
        }
        self.inner.collect_map(entries.iter().map(|(_, key, value)| (at.part(key), at.part(value))))
    }
}

macro_rules! compound {
    ($($state:ident { $($method:ident($($key:ident)?)),* })*) => {$(
        impl<S: ser::$state> ser::$state for Filter<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Result<(), S::Error> {
                self.inner.$method($($key,)? &self.at.part(value))
            })*

            fn end(self) -> Result<S::Ok, S::Error> {
                self.inner.end()
            }
        }
    )*};
}

compound! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(key) }
    SerializeStructVariant { serialize_field(key) }
}

pub(super) fn write_canonical<T: Serialize + ?Sized>(
    out: &mut Vec<u8>,
    value: &Canonical<'_, T>,
) -> Result<(), String> {
    let mut serializer = rmp_serde::Serializer::new(out).with_struct_map();
    value.serialize(&mut serializer).map_err(|error| error.to_string())
}
