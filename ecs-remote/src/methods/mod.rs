//! The table of methods, and what each is given.
//!
//! A method reads the world as it likes, and changes it only through [`Context::write`].

mod components;
mod entities;
mod id;
mod query;
mod registry;
mod resources;
mod time;
mod writers;

use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use ecs_core::{Entity, Schedule, Timeline, World};
use ecs_reflect::{Edit, Types};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::{INTERNAL, INVALID_PARAMS, RpcError, TIME_TRAVEL, UNKNOWN_METHOD};
use crate::limits::Limits;
use crate::rpc::{Call, Reply};

type Method = fn(&mut Context<'_>, Value) -> Reply;

/// Every method, as `rpc.discover` lists them.
const METHODS: &[(&str, Method)] = &[
    ("rpc.discover", registry::discover),
    ("registry.schema", registry::schema),
    ("skein/presets", registry::presets),
    ("world.query", query::query),
    ("world.list_components", components::list),
    ("world.get_components", components::get),
    ("world.mutate_components", components::mutate),
    ("world.insert_components", components::insert),
    ("world.remove_components", components::remove),
    ("world.spawn_entity", entities::spawn),
    ("world.despawn_entity", entities::despawn),
    ("world.reparent_entities", entities::reparent),
    ("world.list_resources", resources::list),
    ("world.get_resources", resources::get),
    ("world.insert_resources", resources::insert),
    ("world.mutate_resources", resources::mutate),
    ("ecs.get_enabled", components::get_enabled),
    ("ecs.set_enabled", components::set_enabled),
    ("ecs.pause", time::pause),
    ("ecs.resume", time::resume),
    ("ecs.step_frame", time::step_frame),
    ("ecs.step_system", time::step_system),
    ("ecs.record", time::record),
    ("ecs.stop_recording", time::stop_recording),
    ("ecs.history", time::history),
    ("ecs.seek", time::seek),
    ("ecs.last_writer", writers::last_writer),
];

/// What lasts from one request to the next.
pub(crate) struct Session {
    types: Arc<Types>,
    port: u16,
    limits: Limits,
    schema: Option<Map<String, Value>>,
    has_warned_of_ids: bool,
}

impl Session {
    pub(crate) fn new(types: Arc<Types>, port: u16, limits: Limits) -> Self {
        Self { types, port, limits, schema: None, has_warned_of_ids: false }
    }
}

/// What one request works with.
pub(crate) struct Context<'a> {
    pub(crate) session: &'a mut Session,
    pub(crate) world: &'a mut World,
    pub(crate) time: Option<(&'a mut Timeline, &'a mut Schedule)>,
    /// The bytes that are left for its reply.
    pub(crate) room: usize,
}

impl Context<'_> {
    pub(crate) fn answer(&mut self, Call { method, params }: Call) -> Reply {
        let Some((_, run)) = METHODS.iter().find(|(name, _)| *name == method) else {
            let message = format_args!("there is no method `{method}`; `rpc.discover` lists them");
            return Err(RpcError::new(UNKNOWN_METHOD, message));
        };
        // A hook or a destructor may panic. The world completes its change before it passes that on.
        panic::catch_unwind(AssertUnwindSafe(|| run(self, params))).unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Err(RpcError::new(
                INTERNAL,
                format_args!("the game's code panicked in `{method}`: {text}"),
            ))
        })
    }

    fn types(&self) -> &Types {
        &self.session.types
    }

    /// The one way in which a request changes the world. It returns the entity of a spawn.
    fn write(&mut self, edit: Edit) -> Result<Option<Entity>, RpcError> {
        id::check_ids_in(&edit, self.types(), self.world)?;
        let Some((timeline, schedule)) = &mut self.time else {
            return Ok(edit.apply(&self.session.types, self.world)?);
        };
        let (types, bytes) = (Arc::clone(&self.session.types), edit.bytes());
        let apply = move |_: &mut Schedule, world: &mut World| {
            edit.apply(&types, world).map_err(RpcError::from)
        };
        timeline
            .edit(schedule, self.world, "remote", apply)
            .inspect(|_| timeline.count_bytes(bytes))
    }

    fn timeline(&mut self) -> Result<(&mut Timeline, &mut Schedule, &mut World), RpcError> {
        let cause = "this game does not offer time travel\nhelp: run its frames through a `Timeline`, and call `serve_with`";
        let (timeline, schedule) =
            self.time.as_mut().ok_or_else(|| RpcError::new(TIME_TRAVEL, cause))?;
        Ok((timeline, schedule, self.world))
    }

    /// `write`, for a method whose result is null.
    fn write_only(&mut self, edit: Edit) -> Reply {
        self.write(edit).map(|_| Value::Null.into())
    }

    /// Each name that is not a path is a search among the types.
    fn check_names(&self, count: usize) -> Result<(), RpcError> {
        match self.session.limits.names {
            most if count > most => Err(RpcError::new(
                INVALID_PARAMS,
                format_args!("a list names {count} types, and the limit is {most}"),
            )),
            _ => Ok(()),
        }
    }

    fn too_large(&self) -> RpcError {
        let most = self.session.limits.reply_bytes;
        RpcError::new(
            INTERNAL,
            format_args!("the reply would be past the limit of {most} bytes; ask for less at once"),
        )
    }
}

/// Absent parameters count as `{}`.
fn parse<P: DeserializeOwned>(params: Value) -> Result<P, RpcError> {
    let params = if params.is_null() { Map::new().into() } else { params };
    serde_path_to_error::deserialize(params)
        .map_err(|error| RpcError::new(INVALID_PARAMS, format_args!("bad parameters: {error}")))
}

pub(crate) fn warn(message: &str) {
    // If standard error is closed, there is nobody to tell.
    _ = writeln!(std::io::stderr(), "warning: ecs-remote: {message}");
}
