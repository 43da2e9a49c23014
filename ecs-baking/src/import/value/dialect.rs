//! The ways in which a value can be spelt.

/// Who wrote a value, which decides how it is spelt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// A person. The whole value may be text that holds JSON or RON.
    Typed,
    /// Skein, as extras.
    Json,
    /// Skein, as an extension. There Blender strips each field that is null or empty.
    Stripped,
    /// Blenvy. The value is text that holds RON.
    Ron,
}
