//! What only the macros' output calls.

pub(crate) mod gate;
pub(crate) mod habits;
mod save_gate;
pub(crate) mod zeros;
