//! What the samples share.

#![forbid(unsafe_code)]
