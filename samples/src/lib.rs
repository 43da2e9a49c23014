//! What the samples share.

#![forbid(unsafe_code)]

pub mod checksum;
pub mod cli;
pub mod frames;
pub mod rotation;
