//! One game on peers that differ: driven ticks, local state, saves that continue, checksums, and the search for a desync.

#![forbid(unsafe_code)]

mod border;
mod checksums;
mod common;
mod desyncs;
mod game;
mod local;
mod mixture;
mod patches;
mod peers;
mod player;
mod record;
mod resuming;
mod stepping;
mod ticks;
mod transforms;
mod travel;
mod writers;
