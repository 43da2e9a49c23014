//! The thread that does all the networking.
//!
//! It accepts a connection only when it has room for one, so the others wait in the system's queue and cost the game no
//! file descriptors. Each connection carries one request and is then closed: a client that kept its many connections
//! open would keep the places from its own further requests.

mod connection;
mod guard;

use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;
use tokio::sync::{Semaphore, oneshot};

use crate::limits::Limits;
use crate::queue::Inbox;

/// The connections that may wait. The system lowers it to its own limit.
const BACKLOG: u32 = 65_535;

/// After an accept has failed, as it does when the process is out of file descriptors.
const PAUSE: Duration = Duration::from_millis(20);

/// What every connection needs.
struct Shared {
    origins: Vec<String>,
    limits: Limits,
    inbox: Inbox,
}

pub(crate) struct Listener {
    pub(crate) port: u16,
    /// The thread ends when the sender is dropped.
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Listener {
    pub(crate) fn start(
        port: u16,
        origins: Vec<String>,
        limits: Limits,
        inbox: Inbox,
    ) -> io::Result<Self> {
        let ((stop, stopped), (report, started)) = (oneshot::channel(), mpsc::channel());
        // The runtime lives and dies on the thread, since the caller may be within one of its own.
        let thread =
            thread::Builder::new().name("ecs-remote".into()).spawn(move || match bind(port) {
                Err(error) => _ = report.send(Err(error)),
                Ok((runtime, listener)) => runtime.block_on(async {
                    _ = report.send(listener.local_addr());
                    tokio::spawn(accept(listener, Arc::new(Shared { origins, limits, inbox })));
                    _ = stopped.await;
                }),
            })?;
        let mut listener = Self { port, thread: Some((stop, thread)) };
        listener.port = started.recv().map_err(io::Error::other)??.port();
        Ok(listener)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

fn bind(port: u16) -> io::Result<(Runtime, TcpListener)> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (_within, socket) = (runtime.enter(), TcpSocket::new_v4()?);
    // A game that is started again gets its port at once. On Windows this would let it take another's.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    Ok((runtime, socket.listen(BACKLOG)?))
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    let places = Arc::new(Semaphore::new(shared.limits.connections.min(Semaphore::MAX_PERMITS)));
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => {
                let shared = Arc::clone(&shared);
                tokio::spawn(async move {
                    connection::serve(stream, &shared).await;
                    drop(place);
                });
            }
            Err(_) => tokio::time::sleep(PAUSE).await,
        }
    }
}
