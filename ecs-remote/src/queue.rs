//! The messages on their way from the network's thread to the game's, and the replies on their way back.
//!
//! Each connection has at most one message here. Two budgets bound the memory: a message holds a share of the bytes that
//! may be parsed at once, and a reply counts as unread until its connection lets go of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use bytes::Bytes;
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::error::{INTERNAL, RpcError};
use crate::limits::Limits;
use crate::rpc::{Call, Message, Reply, write_reply};

struct Job {
    message: Message,
    /// The replies so far.
    out: Vec<u8>,
    done: oneshot::Sender<Bytes>,
    _share: OwnedSemaphorePermit,
}

/// The network's end.
pub(crate) struct Inbox {
    jobs: Sender<Job>,
    /// Parsed JSON takes many times the room of its text.
    parsed: Arc<Semaphore>,
    batch: usize,
}

/// The game's end.
pub(crate) struct Queue {
    jobs: Receiver<Job>,
    /// A batch that the last call has not finished.
    current: Option<Job>,
    unread: Arc<AtomicUsize>,
    limits: Limits,
}

pub(crate) fn open(limits: Limits) -> (Inbox, Queue) {
    let (sender, jobs) = mpsc::channel();
    let parsed = Arc::new(Semaphore::new((limits.body_bytes as usize).min(Semaphore::MAX_PERMITS)));
    let inbox = Inbox { jobs: sender, parsed, batch: limits.batch };
    (inbox, Queue { jobs, current: None, unread: Arc::default(), limits })
}

impl Inbox {
    /// The reply to a body that is within the limit, or `None` if the server is being dropped.
    pub(crate) async fn ask(&self, body: Vec<u8>) -> Option<Bytes> {
        let share = Arc::clone(&self.parsed).acquire_many_owned(body.len() as u32).await.ok()?;
        let (parsed, mut out) = (Message::parse(&body, self.batch), Vec::new());
        drop(body);
        match parsed {
            Ok(message) => {
                let (done, reply) = oneshot::channel();
                self.jobs.send(Job { message, out, done, _share: share }).ok()?;
                reply.await.ok()
            }
            Err(error) => {
                write_reply(&mut out, &Value::Null, Err(error));
                Some(out.into())
            }
        }
    }
}

/// A reply, which is counted for as long as it exists.
struct Unread(Vec<u8>, Arc<AtomicUsize>);

impl AsRef<[u8]> for Unread {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        self.1.fetch_sub(self.0.len(), Relaxed);
    }
}

impl Queue {
    /// Answers requests in order until none waits or the budget is spent, and returns how many. `answer` is told how
    /// many bytes its reply may have.
    pub(crate) fn serve(&mut self, mut answer: impl FnMut(Call, usize) -> Reply) -> usize {
        let (mut served, mut start) = (0, None);
        while self.unread.load(Relaxed) < self.limits.reply_bytes
            && let Some(mut job) = self.current.take().or_else(|| self.jobs.try_recv().ok())
        {
            let start = *start.get_or_insert_with(Instant::now);
            job.answer_next(&mut answer, self.limits.reply_bytes);
            served += 1;
            if job.message.requests.is_empty() {
                self.finish(job);
            } else {
                self.current = Some(job);
            }
            if start.elapsed() >= self.limits.budget {
                break;
            }
        }
        served
    }

    fn finish(&self, Job { message, mut out, done, .. }: Job) {
        out.extend(message.is_batch.then_some(b']'));
        self.unread.fetch_add(out.len(), Relaxed);
        // A client that has left has no use for it.
        _ = done.send(Bytes::from_owner(Unread(out, Arc::clone(&self.unread))));
    }
}

impl Job {
    fn answer_next(&mut self, answer: &mut dyn FnMut(Call, usize) -> Reply, most: usize) {
        let request = self.message.requests.pop_front().expect("a job has a request left");
        let reply = request.call.and_then(|call| match most.saturating_sub(self.out.len()) {
            0 => {
                let cause = "the request was not run, since the replies before it in the batch have reached the limit of";
                Err(RpcError::new(INTERNAL, format_args!("{cause} {most} bytes")))
            }
            room => answer(call, room),
        });
        if self.message.is_batch {
            self.out.push(if self.out.is_empty() { b'[' } else { b',' });
        }
        write_reply(&mut self.out, &request.id, reply);
    }
}
