//! Whole numbers as files write them, for references to nodes and for glTF's own indices.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, Unexpected, Visitor};

/// A place in a list, or a size. It may be written as `100`, `100.0` or `1e2`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Index(pub(crate) usize);

impl<'de> Deserialize<'de> for Index {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_u64(Self(0))
    }
}

impl Visitor<'_> for Index {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an index")
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Self, E> {
        let too_large = |_| E::invalid_value(Unexpected::Unsigned(number), &self);
        usize::try_from(number).map(Self).map_err(too_large)
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Self, E> {
        match whole(number).map(u64::try_from) {
            Some(Ok(number)) => self.visit_u64(number),
            _ => Err(E::invalid_value(Unexpected::Float(number), &self)),
        }
    }
}

/// The integer that a number stands for. Past 2^53 a float no longer says which was meant.
pub(crate) fn whole(number: f64) -> Option<i64> {
    (number.fract() == 0.0 && number.abs() < (1u64 << 53) as f64).then_some(number as i64)
}
