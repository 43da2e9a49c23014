//! The requests and replies of JSON-RPC 2.0.

use std::collections::VecDeque;

use serde::Serialize;
use serde_json::Value;

use crate::error::{INVALID_REQUEST, RpcError};

pub(crate) struct Call {
    pub(crate) method: String,
    pub(crate) params: Value,
}

pub(crate) struct Request {
    /// Null if there is none. JSON-RPC would then send no reply, but Skein waits for one.
    pub(crate) id: Value,
    pub(crate) call: Result<Call, RpcError>,
}

/// The body of one HTTP request.
pub(crate) struct Message {
    pub(crate) requests: VecDeque<Request>,
    pub(crate) is_batch: bool,
}

/// What a method gives.
pub(crate) enum Output {
    Value(Value),
    /// JSON that is already written, since it may be large.
    Written(Vec<u8>),
}

impl<T: Into<Value>> From<T> for Output {
    fn from(value: T) -> Self {
        Self::Value(value.into())
    }
}

pub(crate) type Reply = Result<Output, RpcError>;

fn invalid(cause: impl std::fmt::Display) -> RpcError {
    RpcError::new(INVALID_REQUEST, cause)
}

impl Message {
    /// The error is the whole reply.
    pub(crate) fn parse(body: &[u8], most: usize) -> Result<Self, RpcError> {
        match crate::json::parse(body) {
            Err(error) => Err(invalid(format_args!("cannot read the body as JSON: {error}"))),
            Ok(Value::Array(batch)) if batch.is_empty() => Err(invalid("the batch is empty")),
            Ok(Value::Array(batch)) if batch.len() > most => Err(invalid(format_args!(
                "the batch has {} requests, and the limit is {most}",
                batch.len()
            ))),
            Ok(Value::Array(batch)) => {
                Ok(Self { requests: batch.into_iter().map(Request::of).collect(), is_batch: true })
            }
            Ok(one) => Ok(Self { requests: [Request::of(one)].into(), is_batch: false }),
        }
    }
}

impl Request {
    fn of(mut request: Value) -> Self {
        let [id, version, method, params] = ["id", "jsonrpc", "method", "params"]
            .map(|key| request.get_mut(key).map(Value::take).unwrap_or_default());
        let has_id = id.is_number() || id.is_string();
        let call = match method {
            _ if !request.is_object() => Err("a request is an object"),
            _ if !has_id && !id.is_null() => Err("`id` must be a number or a text"),
            _ if version != "2.0" => Err("`jsonrpc` must be \"2.0\""),
            Value::String(method) => Ok(Call { method, params }),
            _ => Err("`method` must be a text"),
        };
        Self { id: if has_id { id } else { Value::Null }, call: call.map_err(invalid) }
    }
}

pub(crate) fn write_json(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    serde_json::to_writer(out, value).expect("a list of bytes takes any JSON");
}

pub(crate) fn write_reply(out: &mut Vec<u8>, id: &Value, reply: Reply) {
    out.extend(br#"{"jsonrpc":"2.0","id":"#);
    write_json(out, id);
    out.extend(if reply.is_ok() { r#","result":"# } else { r#","error":"# }.as_bytes());
    match reply {
        Ok(Output::Value(value)) => write_json(out, &value),
        Ok(Output::Written(json)) => out.extend(json),
        Err(error) => write_json(out, &error),
    }
    out.push(b'}');
}
