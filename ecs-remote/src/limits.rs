//! How much the server takes from its clients, and how much of a frame it gives them.

use std::time::Duration;

/// The limits of a server. Start from the default, and change the fields that you need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The bytes of a request's line and headers: 16 KiB. More is status 431.
    pub header_bytes: usize,
    /// The bytes of its body: 4 MiB. More is status 413.
    pub body_bytes: u32,
    /// The requests in a batch: 1,000.
    pub batch: usize,
    /// The names of types in one list of a request: 1,000.
    pub names: usize,
    /// The frames that one `ecs.step_frame` runs: 3,600.
    pub frames: u32,
    /// The most that `ecs.record` may set as its budget of bytes: 4 GiB.
    pub record_bytes: u64,
    /// The bytes of a reply: 64 MiB. A query that would give more is an error, and so is the rest of a batch that has
    /// given as much. While this much is unread, further requests wait.
    pub reply_bytes: usize,
    /// The time that a client has to send its request, and again to read the reply: 10 s.
    pub timeout: Duration,
    /// The connections that are served at once: 64. Others wait their turn.
    pub connections: usize,
    /// The time after which [`Server::serve`](crate::Server::serve) begins no further request: 5 ms.
    pub budget: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            header_bytes: 16 << 10,
            body_bytes: 4 << 20,
            batch: 1000,
            names: 1000,
            frames: 3600,
            record_bytes: 4 << 30,
            reply_bytes: 64 << 20,
            timeout: Duration::from_secs(10),
            connections: 64,
            budget: Duration::from_millis(5),
        }
    }
}

impl Limits {
    /// The name of a limit under which no request could be served.
    pub(crate) fn find_zero(&self) -> Option<&'static str> {
        let zeros = [
            ("header_bytes", self.header_bytes == 0),
            ("body_bytes", self.body_bytes == 0),
            ("reply_bytes", self.reply_bytes == 0),
            ("timeout", self.timeout.is_zero()),
            ("connections", self.connections == 0),
        ];
        zeros.into_iter().find_map(|(name, is_zero)| is_zero.then_some(name))
    }
}
