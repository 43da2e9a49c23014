//! What a state writes to in a save, and reads from in a load. With the feature `serde`, the
//! module `save` gives these their methods.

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

/// Takes the values that [`WorldState::save`](crate::WorldState::save) writes.
pub struct SaveWriter(pub(crate) Vec<SavedValue<&'static str, Vec<u8>>>);

/// The values in a save that belong to no entity, for [`WorldState::load`](crate::WorldState::load).
pub struct SaveReader<'a>(
    /// Sorted by name, each with whether a state has asked for it.
    pub(crate) Vec<(SavedValue<&'a str, &'a [u8]>, Cell<bool>)>,
);

impl fmt::Debug for SaveWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|value| value.name)).finish()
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
         help: to leave it out, give it `#[{attribute}(no_save)]`; if another crate declares it, call \
         `leave_out_of_saves::<{ty}>()`"
    );
    Err(Error::new(ErrorKind::NotSaveable, message))
}
