//! Decides from its headers whether a request is served.
//!
//! Loopback keeps other machines out, but not the pages in this machine's browser. Those cannot hide their `Origin`, nor
//! send JSON without asking first. One whose own name has been pointed at 127.0.0.1 still gives that name as `Host`.

use hyper::header::{self, HeaderMap, HeaderName, HeaderValue};
use hyper::{Method, Request, StatusCode};

/// A status, and its cause in words.
pub(super) struct Refusal(pub(super) StatusCode, pub(super) String);

fn require(holds: bool, status: StatusCode, cause: &str) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal(status, cause.to_owned())) }
}

/// The header, if it is there exactly once.
fn only(headers: &HeaderMap, name: HeaderName) -> Option<&HeaderValue> {
    let mut all = headers.get_all(name).into_iter();
    all.next().filter(|_| all.next().is_none())
}

fn is_loopback(host: &str) -> bool {
    let with_port =
        host.rsplit_once(':').filter(|(_, port)| port.bytes().all(|it| it.is_ascii_digit()));
    let name = with_port.map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|own| own.eq_ignore_ascii_case(name))
}

fn is_json(content_type: &str) -> bool {
    let mut parts = content_type.split(';').map(|part| part.trim().to_ascii_lowercase());
    parts.next().is_some_and(|ty| ty == "application/json")
        && parts.all(|it| it.starts_with("charset="))
}

pub(super) fn listed_origin<'a>(
    headers: &'a HeaderMap,
    origins: &[String],
) -> Option<&'a HeaderValue> {
    only(headers, header::ORIGIN).filter(|origin| {
        origins.iter().any(|it| it.as_bytes().eq_ignore_ascii_case(origin.as_bytes()))
    })
}

/// hyper's own limit is on its buffer, which a read can overshoot.
fn size_of_head<B>(request: &Request<B>) -> usize {
    let line = format!("{} {} {:?}\r\n\r\n", request.method(), request.uri(), request.version());
    let headers = request
        .headers()
        .iter()
        .map(|(name, value)| name.as_str().len() + value.len() + ": \r\n".len());
    line.len() + headers.sum::<usize>()
}

pub(super) fn check_sender<B>(
    request: &Request<B>,
    origins: &[String],
    most: usize,
) -> Result<(), Refusal> {
    if size_of_head(request) > most {
        let cause = format!("the headers are past the limit of {most} bytes");
        return Err(Refusal(StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE, cause));
    }
    let headers = request.headers();
    require(
        only(headers, header::HOST).is_some_and(|host| host.to_str().is_ok_and(is_loopback))
            && request.uri().authority().is_none_or(|it| is_loopback(it.as_str())),
        StatusCode::FORBIDDEN,
        "`Host` must be given once, as 127.0.0.1, localhost or [::1]",
    )?;
    require(
        !headers.contains_key(header::ORIGIN) || listed_origin(headers, origins).is_some(),
        StatusCode::FORBIDDEN,
        "the program has not given this `Origin` to `allow_origin`",
    )
}

pub(super) fn check_form<B>(request: &Request<B>) -> Result<(), Refusal> {
    require(
        request.method() == Method::POST,
        StatusCode::METHOD_NOT_ALLOWED,
        "send JSON-RPC by POST",
    )?;
    require(request.uri().path() == "/", StatusCode::NOT_FOUND, "send JSON-RPC to the path /")?;
    require(
        only(request.headers(), header::CONTENT_TYPE)
            .is_some_and(|it| it.to_str().is_ok_and(is_json)),
        StatusCode::UNSUPPORTED_MEDIA_TYPE,
        "`Content-Type` must be application/json",
    )
}
