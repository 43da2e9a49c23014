//! The errors of JSON-RPC, with the codes that BRP gives them.

use std::fmt::Display;

use ecs_reflect::ErrorKind;
use serde::Serialize;

pub(crate) const INVALID_REQUEST: i32 = -32600;
pub(crate) const UNKNOWN_METHOD: i32 = -32601;
pub(crate) const INVALID_PARAMS: i32 = -32602;
pub(crate) const INTERNAL: i32 = -32603;
pub(crate) const NO_SUCH_ENTITY: i32 = -23401;
pub(crate) const BAD_COMPONENT: i32 = -23402;
pub(crate) const MISSING_COMPONENT: i32 = -23403;
pub(crate) const CYCLE: i32 = -23404;
pub(crate) const BAD_RESOURCE: i32 = -23501;
pub(crate) const MISSING_RESOURCE: i32 = -23502;
pub(crate) const TIME_TRAVEL: i32 = -23601;

/// The most bytes of a message, which may quote the request.
const LONGEST: usize = 2000;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct RpcError {
    pub(crate) code: i32,
    pub(crate) message: String,
}

impl RpcError {
    pub(crate) fn new(code: i32, message: impl Display) -> Self {
        let message = message.to_string();
        Self { code, message: message[..message.floor_char_boundary(LONGEST)].to_owned() }
    }

    /// The same error, where a resource was asked for.
    pub(crate) fn about_resource(self) -> Self {
        let is_general = matches!(self.code, INTERNAL | INVALID_PARAMS | MISSING_RESOURCE);
        if is_general { self } else { Self { code: BAD_RESOURCE, ..self } }
    }
}

impl From<ecs_reflect::Error> for RpcError {
    fn from(error: ecs_reflect::Error) -> Self {
        let code = match error.kind() {
            ErrorKind::NoSuchEntity => NO_SUCH_ENTITY,
            ErrorKind::MissingComponent => MISSING_COMPONENT,
            ErrorKind::MissingResource => MISSING_RESOURCE,
            ErrorKind::Cycle => CYCLE,
            ErrorKind::Panicked => INTERNAL,
            _ => BAD_COMPONENT,
        };
        Self::new(code, error)
    }
}

/// What a timeline refuses, or the faults of a frame that it has run.
impl From<ecs_core::Error> for RpcError {
    fn from(error: ecs_core::Error) -> Self {
        Self::new(TIME_TRAVEL, error)
    }
}
