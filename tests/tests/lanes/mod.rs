//! Loops over tiles, and components that are stored as tiles.

mod choice;
mod features;
mod twins;
mod variants;
