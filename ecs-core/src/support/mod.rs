//! What only the macros' output calls.

pub(crate) mod gate;
pub(crate) mod habits;
mod reflect_gate;
mod save_gate;
pub(crate) mod zeros;
