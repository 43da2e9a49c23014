//! Turns glTF scenes into entities.

#![forbid(unsafe_code)]
