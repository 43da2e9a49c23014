//! Drives the inspector as a user does, by pointer and keyboard, with no display.

mod editing;
mod entities;
mod game;
mod large;
mod rig;
mod time_travel;
