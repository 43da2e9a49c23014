//! Serves a world to editors and inspectors over the Bevy Remote Protocol (BRP), which is JSON-RPC over HTTP.
//!
//! ```
//! use ecs_core::prelude::*;
//! use ecs_reflect::Types;
//! use ecs_remote::Server;
//!
//! let (mut world, mut schedule) = (World::new(), Schedule::new());
//! let mut server = Server::builder().port(0).start(Types::new())?;
//! for _ in 0..3 {
//!     schedule.update(&mut world, 1.0 / 60.0)?;
//!     server.serve(&mut world);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! It listens on loopback only, and has no login: **any program on the machine can read and change the world.**
//!
//! One thread does all the networking (`http`), and hands each parsed message (`rpc`) to a queue. [`Server::serve`]
//! takes them from there, and calls the `methods`. The manual has more, in `docs/remote.md`.

mod error;
mod http;
mod json;
mod limits;
mod methods;
mod queue;
mod rpc;
mod server;

pub use limits::Limits;
pub use server::{Builder, DEFAULT_PORT, Server};
