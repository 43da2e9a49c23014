//! What a state writes to in a save, and reads from in a load. With the feature `serde`, the
//! module `save` gives these their methods.

use std::any::Any;
use std::cell::Cell;
use std::fmt;

use crate::error::{Error, ErrorKind};
use crate::util::name::ShortName;

/// The encoded value of one state.
#[cfg_attr(not(feature = "serde"), expect(dead_code))]
pub(crate) struct SavedValue<N, B> {
    pub(crate) name: N,
    pub(crate) version: u32,
    pub(crate) bytes: B,
}

/// Bytes, or a copy of the value from which another thread can make them.
#[cfg_attr(not(feature = "serde"), expect(dead_code))]
pub(crate) enum Encoded<T, E> {
    Done(T),
    Later(Box<dyn FnOnce() -> Result<T, E> + Send>),
}

/// Takes the values that [`WorldState::save`](crate::WorldState::save) writes.
///
/// See [`WorldState`](trait@crate::WorldState) for an example.
pub struct SaveWriter {
    pub(crate) values: Vec<SavedValue<&'static str, Encoded<Vec<u8>, Error>>>,
    /// Whether a value that can be cloned is to be encoded later.
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    pub(crate) defers: bool,
}

/// The name, version and bytes of each value that a system or one of its parameters has written.
#[cfg(feature = "serde")]
pub(crate) type StoredValues = Vec<(String, u32, serde_bytes::ByteBuf)>;

/// Writes and reads what a `Local` or an array holds.
#[derive(Debug)]
#[cfg_attr(not(feature = "serde"), expect(dead_code))]
pub struct ValueCodec {
    pub(crate) write: fn(&(dyn Any + Send), &mut SaveWriter) -> Result<(), Error>,
    pub(crate) read: fn(&SaveReader<'_>) -> Result<Option<Box<dyn Any + Send>>, Error>,
}

/// The values in a save that belong to no entity, for [`WorldState::load`](crate::WorldState::load).
///
/// See [`WorldState`](trait@crate::WorldState) for an example.
pub struct SaveReader<'a>(
    /// Sorted by name, each with whether a state has asked for it.
    pub(crate) Vec<(SavedValue<&'a str, &'a [u8]>, Cell<bool>)>,
);

impl fmt::Debug for SaveWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.values.iter().map(|value| value.name)).finish()
    }
}

impl fmt::Debug for SaveReader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|(value, _)| value.name)).finish()
    }
}

/// The derived `save` of a type whose `attribute` has neither `save` nor `no_save`.
///
/// # Errors
///
/// Always.
#[cold]
pub fn refuse_to_save<T>(attribute: &str) -> Result<(), Error> {
    let ty = ShortName::of::<T>();
    let message = format!(
        "cannot save `{ty}`: it has neither `save` nor `no_save`\n\
         help: to save it, give it `#[{attribute}(save = \"stable.name\")]`\n\
         help: to leave it out, so that a load does not bring it back, give it `#[{attribute}(no_save)]`; if another crate declares it, call \
         `leave_out_of_saves::<{ty}>()`"
    );
    Err(Error::new(ErrorKind::NotSaveable, message))
}

/// As `Fallback`, for the probes that concern saves.
pub trait NotSaved<T> {
    /// Not a parameter whose value has serde's traits.
    const CODEC: Option<&'static ValueCodec> = None;
    /// Not `WorldState`.
    const AS_STATE: Option<fn(&mut T) -> super::AsState<'_>> = None;
}

impl<T> NotSaved<T> for crate::component::Probe<T> {}
