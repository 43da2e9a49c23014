//! One connection: reads its request, waits for the game, and writes the reply.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::Shared;
use super::guard::{self, Refusal};

/// The least that hyper takes as the size of its buffer.
const LEAST_BUFFER: usize = 8192;

/// How long the rest of a refused request is read and dropped. To close with input unread resets the connection, and the
/// client may then never see why it was refused.
const LINGER: Duration = Duration::from_secs(1);

/// As good as for ever, and still a time that the clock can name.
const LONGEST: Duration = Duration::from_secs(1 << 25);

pub(super) async fn serve(mut stream: TcpStream, shared: &Shared) {
    let patience = shared.limits.timeout.min(LONGEST);
    let (deadline, replied, is_read) =
        (Instant::now() + patience, Notify::new(), AtomicBool::new(false));
    let service = service_fn(|request| async {
        let response = respond(request, deadline, shared).await;
        is_read.store(response.status().is_success(), Relaxed);
        replied.notify_one();
        Ok::<_, Infallible>(response)
    });
    _ = stream.set_nodelay(true);
    let connection = http1::Builder::new()
        .keep_alive(false)
        .half_close(true)
        .timer(TokioTimer::new())
        .header_read_timeout(patience)
        .max_buf_size(shared.limits.header_bytes.saturating_add(1).max(LEAST_BUFFER))
        .serve_connection(TokioIo::new(&mut stream), service);
    tokio::select! {
        ended = connection => if ended.is_err_and(|error| error.is_timeout()) { return },
        () = async { replied.notified().await; sleep(patience).await } => return,
    }
    if !is_read.load(Relaxed) {
        _ = timeout(LINGER.min(patience), tokio::io::copy(&mut stream, &mut tokio::io::sink()))
            .await;
    }
}

async fn respond(
    request: Request<Incoming>,
    deadline: Instant,
    shared: &Shared,
) -> Response<Full<Bytes>> {
    let origin = guard::listed_origin(request.headers(), &shared.origins).cloned();
    let mut headers = Vec::new();
    let (status, body) = match answer(request, deadline, shared).await {
        Ok(Some(json)) => {
            headers.push((header::CONTENT_TYPE, "application/json"));
            (StatusCode::OK, json)
        }
        Ok(None) => {
            headers.push((header::ACCESS_CONTROL_ALLOW_METHODS, "POST"));
            headers.push((header::ACCESS_CONTROL_ALLOW_HEADERS, "content-type"));
            (StatusCode::NO_CONTENT, Bytes::new())
        }
        Err(Refusal(status, cause)) => {
            headers.push((header::CONTENT_TYPE, "text/plain; charset=utf-8"));
            headers.extend(
                (status == StatusCode::METHOD_NOT_ALLOWED).then_some((header::ALLOW, "POST")),
            );
            (status, (cause + "\n").into())
        }
    };
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    let headers = headers.into_iter().map(|(name, value)| (name, HeaderValue::from_static(value)));
    response
        .headers_mut()
        .extend(headers.chain(origin.map(|it| (header::ACCESS_CONTROL_ALLOW_ORIGIN, it))));
    response
}

/// `None` for the question that a browser asks before a page's request.
async fn answer(
    request: Request<Incoming>,
    deadline: Instant,
    shared: &Shared,
) -> Result<Option<Bytes>, Refusal> {
    guard::check_sender(&request, &shared.origins, shared.limits.header_bytes)?;
    if request.method() == Method::OPTIONS && request.headers().contains_key(header::ORIGIN) {
        return Ok(None);
    }
    guard::check_form(&request)?;
    let body = timeout_at(deadline, read(request.into_body(), shared.limits.body_bytes.into()));
    let late = |_| {
        let cause = format!("the request took more than {:?} to arrive", shared.limits.timeout);
        Refusal(StatusCode::REQUEST_TIMEOUT, cause)
    };
    let reply = shared.inbox.ask(body.await.map_err(late)??).await;
    reply
        .map(Some)
        .ok_or_else(|| Refusal(StatusCode::SERVICE_UNAVAILABLE, "the server has stopped".into()))
}

async fn read(mut body: Incoming, most: u64) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    // The hint is what is declared and has yet to come.
    while body.size_hint().lower().saturating_add(bytes.len() as u64) <= most {
        let Some(frame) = body.frame().await else { return Ok(bytes) };
        let broken =
            |error| Refusal(StatusCode::BAD_REQUEST, format!("cannot read the body: {error}"));
        bytes.extend_from_slice(&frame.map_err(broken)?.into_data().unwrap_or_default());
    }
    Err(Refusal(
        StatusCode::PAYLOAD_TOO_LARGE,
        format!("the body is past the limit of {most} bytes"),
    ))
}
