//! Finds the entity ids in a value while it is decoded.
//!
//! `Entity` deserializes through this file, so no id is missed, however it is nested or buffered. Serde passes no
//! context, so the thread holds the list.

use std::cell::RefCell;
use std::fmt;

use serde::Deserializer;
use serde::de::{Error, Unexpected, Visitor};

thread_local! {
    static FOUND: RefCell<Option<Vec<u64>>> = const { RefCell::new(None) };
}

/// Returns the bits of each id that `work` deserializes on this thread. Meanwhile a placeholder is refused.
pub fn collect_ids<R>(work: impl FnOnce() -> R) -> (R, Vec<u64>) {
    struct Restore(Option<Vec<u64>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            FOUND.set(self.0.take());
        }
    }
    let _restore = Restore(FOUND.replace(Some(Vec::new())));
    (work(), FOUND.take().unwrap_or_default())
}

/// Deserializes the bits of an id, as a `u64` does.
///
/// # Errors
///
/// If it is no such number, or a placeholder within [`collect_ids`].
pub fn deserialize_id<'de, D: Deserializer<'de>>(
    deserializer: D,
    is_placeholder: fn(u64) -> bool,
) -> Result<u64, D::Error> {
    let bits = deserializer.deserialize_u64(IdVisitor)?;
    FOUND.with_borrow_mut(|found| match found {
        Some(_) if is_placeholder(bits) => Err(Error::custom(format_args!(
            "{bits} is a placeholder, which names an entity only within the commands that made it"
        ))),
        found => {
            found.iter_mut().for_each(|found| found.push(bits));
            Ok(bits)
        }
    })
}

/// The tracer knows an id by this type.
pub(crate) struct IdVisitor;

impl Visitor<'_> for IdVisitor {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the id of an entity")
    }

    fn visit_u64<E: Error>(self, bits: u64) -> Result<u64, E> {
        Ok(bits)
    }

    fn visit_i64<E: Error>(self, bits: i64) -> Result<u64, E> {
        bits.try_into().map_err(|_| E::invalid_value(Unexpected::Signed(bits), &self))
    }
}
