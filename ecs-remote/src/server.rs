//! Starts and stops the server, and gives its requests their turn with the world.

use std::sync::Arc;
use std::{fmt, io};

use ecs_core::{Schedule, Timeline, World};
use ecs_reflect::Types;

use crate::http::Listener;
use crate::limits::Limits;
use crate::methods::{Context, Session};
use crate::queue::{self, Queue};

/// The port at which BRP's clients look first.
pub const DEFAULT_PORT: u16 = 15702;

/// The settings of a [`Server`] that is yet to start.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    port: u16,
    origins: Vec<String>,
    limits: Limits,
}

impl Builder {
    /// Listens on another port of 127.0.0.1 than [`DEFAULT_PORT`]. With 0 it takes a free one, which [`Server::port`] tells.
    pub fn port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// Lets web pages of this origin, such as `http://localhost:5173`, send requests. Without this, none can.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }

    /// Replaces the default limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Starts to listen, if the build has `debug_assertions`. Otherwise it says on standard error that it does not, and
    /// the server does nothing, so that no game ships with one by mistake.
    ///
    /// # Errors
    ///
    /// If the port is in use, an origin is malformed, or a limit is zero.
    pub fn start(self, types: impl Into<Arc<Types>>) -> io::Result<Server> {
        if cfg!(debug_assertions) {
            return self.start_in_any_build(types);
        }
        crate::methods::warn(
            "the server is off in a release build; to have it, call `start_in_any_build`",
        );
        Ok(Server { running: None })
    }

    /// As [`start`](Self::start), but also in a release build.
    ///
    /// # Errors
    ///
    /// As for `start`.
    pub fn start_in_any_build(self, types: impl Into<Arc<Types>>) -> io::Result<Server> {
        self.check().map_err(|cause| {
            io::Error::new(io::ErrorKind::InvalidInput, format!("cannot start the server: {cause}"))
        })?;
        let Self { port, origins, limits } = self;
        let (inbox, queue) = queue::open(limits);
        let listener = Listener::start(port, origins, limits, inbox).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot listen on 127.0.0.1:{port}: {error}"))
        })?;
        let session = Session::new(types.into(), listener.port, limits);
        Ok(Server { running: Some(Running { listener, queue, session }) })
    }

    fn check(&self) -> Result<(), String> {
        let is_origin = |origin: &&String| {
            let host = origin.split_once("://").map(|(_, host)| host);
            *origin == "null" || host.is_some_and(|it| !it.is_empty() && !it.contains(['/', '*']))
        };
        match (self.origins.iter().find(|it| !is_origin(it)), self.limits.find_zero()) {
            (Some(bad), _) => {
                Err(format!("`{bad}` is no origin; write it as in `http://localhost:5173`"))
            }
            (None, Some(limit)) => Err(format!("the limit `{limit}` cannot be zero")),
            (None, None) => Ok(()),
        }
    }
}

/// Listens on loopback, and answers when the program calls [`serve`](Self::serve).
///
/// Dropping it closes every connection, frees the port and ends its thread.
pub struct Server {
    running: Option<Running>,
}

struct Running {
    listener: Listener,
    queue: Queue,
    session: Session,
}

impl Server {
    /// The default settings.
    pub fn builder() -> Builder {
        Builder { port: DEFAULT_PORT, origins: Vec::new(), limits: Limits::default() }
    }

    /// [`Builder::start`], with the default settings.
    ///
    /// # Errors
    ///
    /// If [`DEFAULT_PORT`] is in use.
    pub fn start(types: impl Into<Arc<Types>>) -> io::Result<Self> {
        Self::builder().start(types)
    }

    /// The port that it listens on, unless it is off.
    pub fn port(&self) -> Option<u16> {
        self.running.as_ref().map(|running| running.listener.port)
    }

    /// Answers the requests that wait, in order of arrival, and returns how many. Call it between frames.
    ///
    /// It never waits for a client. Once [`Limits::budget`] is spent, it leaves the rest for the next call.
    pub fn serve(&mut self, world: &mut World) -> usize {
        self.answer(None, world)
    }

    /// As [`serve`](Self::serve), for a game whose frames run through a [`Timeline`]. Clients can then pause, step and
    /// seek, and their edits are recorded. Call it in a pause too.
    pub fn serve_with(
        &mut self,
        timeline: &mut Timeline,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> usize {
        self.answer(Some((timeline, schedule)), world)
    }

    fn answer(
        &mut self,
        mut time: Option<(&mut Timeline, &mut Schedule)>,
        world: &mut World,
    ) -> usize {
        let Some(Running { queue, session, .. }) = &mut self.running else { return 0 };
        queue.serve(|call, room| {
            let time = time.as_mut().map(|(timeline, schedule)| (&mut **timeline, &mut **schedule));
            Context { session, world, time, room }.answer(call)
        })
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("port", &self.port()).finish_non_exhaustive()
    }
}
