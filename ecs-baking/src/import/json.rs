//! The ways in which glTF reads JSON otherwise than serde's derive does.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::de::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::diagnostics::error::{BakeError, BakeErrorKind};

/// Declares a struct that is read from an object. Of a key that is repeated the last value counts,
/// unless `| f` names a function that merges two. An absent key gives the default, and any other key
/// is skipped.
macro_rules! object {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident $(<$text:lifetime>)? is $expecting:literal {
            $($key:literal => $field:ident: $ty:ty $(| $merge:path)?,)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Default)]
        $visibility struct $name $(<$text>)? {
            $($visibility $field: $ty,)*
        }

        impl<'de $(: $text, $text)?> serde::Deserialize<'de> for $name $(<$text>)? {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_map(Self::default())
            }
        }

        impl<'de $(: $text, $text)?> serde::de::Visitor<'de> for $name $(<$text>)? {
            type Value = Self;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str($expecting)
            }

            fn visit_map<A: serde::de::MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
                #[derive(serde::Deserialize)]
                #[serde(field_identifier)]
                #[expect(non_camel_case_types, reason = "they are named after the fields")]
                enum Key {
                    $(#[serde(rename = $key)] $field,)*
                    #[serde(other)]
                    Other,
                }
                while let Some(key) = entries.next_key()? {
                    match key {
                        $(Key::$field => {
                            let value = entries.next_value()?;
                            $(let value = $merge(self.$field, value);)?
                            self.$field = value;
                        })*
                        Key::Other => _ = entries.next_value::<serde::de::IgnoredAny>()?,
                    }
                }
                Ok(self)
            }
        }
    };
}
pub(super) use object;

/// A part of the file in which a fault need not stop a bake. It is then the default.
#[derive(Default)]
pub(super) struct Lax<T>(pub(super) T);

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Lax<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(lax).map(Self)
    }
}

pub(super) fn lax<'a, T: Deserialize<'a> + Default>(json: &'a RawValue) -> T {
    serde_json::from_str(json.get()).unwrap_or_default()
}

pub(super) fn strict<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Result<T, BakeError> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json.get()))
        .map_err(|error| BakeErrorKind::Malformed.because(format_args!("{error} of it")))
}

/// A list whose items are parsed when they are first asked for, so that a fault in another does no
/// harm, and a long one that many nodes share is parsed once.
pub(super) struct List<'a, T> {
    items: Vec<&'a RawValue>,
    parsed: FxHashMap<usize, Result<Rc<T>, BakeError>>,
}

impl<'a, T: Deserialize<'a>> List<'a, T> {
    pub(super) fn new(json: Option<&'a RawValue>) -> Self {
        Self { items: json.map(lax).unwrap_or_default(), parsed: FxHashMap::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.items.len()
    }

    pub(super) fn get(&mut self, index: usize) -> Result<Rc<T>, BakeError> {
        let json = self.items.get(index).ok_or_else(|| {
            let cause = format_args!("it does not exist; the file has {}", self.items.len());
            BakeErrorKind::Malformed.because(cause)
        })?;
        self.parsed.entry(index).or_insert_with(|| strict(json).map(Rc::new)).clone()
    }
}
