//! The trait of groups, and the way from a member's type to its description.

use super::{System, SystemSpec};

/// A group of systems. Declare one with [`system_group`](macro@crate::system_group).
///
/// See [`system_group`](macro@crate::system_group) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system group",
    note = "use a standard one such as `Simulation`, or put `#[system_group]` on a unit struct"
)]
pub trait Group: System {
    #[doc(hidden)]
    const ONLY_A_MACRO_IMPLEMENTS_THIS: ();
}

impl SystemSpec {
    /// The description of `S`.
    pub fn of<S: System>() -> &'static Self {
        S::SPEC
    }

    /// The description of `G`, which must be a group.
    pub fn of_group<G: Group>() -> &'static Self {
        G::SPEC
    }
}
