//! Keeps other crates from implementing a public trait, so that it can still grow.

/// The type of a required constant. No other crate can name it, and so none can supply one.
#[derive(Debug)]
pub struct Seal;
