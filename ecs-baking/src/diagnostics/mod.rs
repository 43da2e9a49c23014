//! Errors, and the parts of their messages.

pub(crate) mod error;
pub(crate) mod quote;
pub(crate) mod spelling;
