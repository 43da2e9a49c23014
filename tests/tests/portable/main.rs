//! What makes a run the same on every platform. `.ci/platforms` compares whole runs.

mod chunks;
mod keys;
mod math;
mod random;
mod stack;
