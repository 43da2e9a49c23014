//! The models, one file for each protocol.

mod dependencies;
mod panics;
mod sections;
mod shutdown;
mod support;
mod waking;
