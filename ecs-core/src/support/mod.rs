//! What only the macros' output calls.

pub(crate) mod gate;
mod save_gate;
pub(crate) mod zeros;
