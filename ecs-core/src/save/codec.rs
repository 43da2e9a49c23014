//! MessagePack, with the settings and limits that the format fixes.

use std::cell::Cell;

use rmp_serde::decode;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::bounded::{Bounded, Notes};
use super::canonical::{Canonical, write_canonical};
use super::depth::{MAX_DEPTH, too_deep};
use super::envelope::damaged;
use crate::error::{Error, ErrorKind};

pub(super) fn write(out: &mut Vec<u8>, value: &impl Serialize) -> Result<(), String> {
    write_canonical(out, &Canonical::new(value))
}

/// Starts an array, whose `len` items are written next.
pub(super) fn begin_array(out: &mut Vec<u8>, len: usize) {
    let len = u32::try_from(len).expect("there is at most an item per entity");
    rmp::encode::write_array_len(out, len).expect("a `Vec` takes any write");
}

/// Takes the next item from `input`. Afterwards every length in it is known to be true, and its
/// depth to be within the limit.
pub(super) fn take<'a>(input: &mut &'a [u8]) -> Result<&'a [u8], Error> {
    let whole = *input;
    let mut deserializer = rmp_serde::Deserializer::new(&mut *input);
    deserializer.set_max_depth(MAX_DEPTH + 1);
    match IgnoredAny::deserialize(&mut deserializer) {
        Ok(_) => Ok(&whole[..whole.len() - input.len()]),
        Err(decode::Error::DepthLimitExceeded) => Err(Error::new(ErrorKind::SaveLimit, too_deep())),
        Err(decode::Error::InvalidMarkerRead(_) | decode::Error::InvalidDataRead(_)) => {
            Err(damaged("it claims more data than it holds"))
        }
        Err(error) => Err(damaged(error)),
    }
}

/// Takes the next item from `input`, and decodes it as a record of the format.
pub(super) fn next<'a, T: Deserialize<'a>>(input: &mut &'a [u8]) -> Result<T, Error> {
    read(take(input)?).map_err(damaged)
}

/// The items of an array that [`take`] has passed.
#[derive(Clone, Copy)]
pub(super) struct Items<'a> {
    pub(super) len: usize,
    bytes: &'a [u8],
}

impl<'a> Items<'a> {
    pub(super) fn of(mut bytes: &'a [u8]) -> Option<Self> {
        let len = rmp::decode::read_array_len(&mut bytes).ok()? as usize;
        Some(Self { len, bytes })
    }

    pub(super) fn one(item: &'a [u8]) -> Self {
        Self { len: 1, bytes: item }
    }

    /// The bytes of each item.
    pub(super) fn split(mut self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.len).map(move |_| take(&mut self.bytes).expect("the whole array has passed"))
    }

    /// Each item as a `T`. Those after an error mean nothing.
    pub(super) fn read<T: Deserialize<'a>>(
        self,
    ) -> impl Iterator<Item = Result<(T, Notes), String>> {
        let mut deserializer = rmp_serde::Deserializer::from_read_ref(self.bytes);
        (0..self.len).map(move |_| {
            let notes = Cell::default();
            let value = T::deserialize(Bounded::new(&mut deserializer, &notes)).map_err(explain)?;
            Ok((value, notes.get()))
        })
    }
}

/// Decodes an item that [`take`] has passed.
pub(super) fn read<'a, T: Deserialize<'a>>(item: &'a [u8]) -> Result<T, String> {
    let mut deserializer = rmp_serde::Deserializer::from_read_ref(item);
    T::deserialize(Bounded::new(&mut deserializer, &Cell::default())).map_err(explain)
}

/// Decodes an item that [`take`] has passed, and says what it saw.
pub(super) type Decode<T> = fn(&[u8]) -> Result<(T, Notes), String>;

pub(super) fn decode<T: DeserializeOwned>(item: &[u8]) -> Result<(T, Notes), String> {
    Items::one(item).read().next().expect("there is one")
}

/// For a type that may borrow from its input, which fails if it does.
pub(super) fn decode_copying<T: Deserialize<'static>>(item: &[u8]) -> Result<(T, Notes), String> {
    let notes = Cell::default();
    let value = T::deserialize(Bounded::new(&mut rmp_serde::Deserializer::new(item), &notes))
        .map_err(explain)?;
    Ok((value, notes.get()))
}

/// The message can quote a string of the save, so it is kept short.
fn explain(error: decode::Error) -> String {
    match error {
        decode::Error::TypeMismatch(found) => format!("invalid type: MessagePack {found:?}"),
        other => format!("{:.300}", other.to_string()),
    }
}
