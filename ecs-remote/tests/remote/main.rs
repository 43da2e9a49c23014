//! The server, over real connections. Each test starts its own on a free port of loopback.

mod client;
mod components;
mod entities;
mod guards;
mod limits;
mod protocol;
mod queries;
mod registry;
mod resources;
mod serving;
mod time;
