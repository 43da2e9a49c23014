//! The method that says who last changed a value.

use std::sync::Arc;

use ecs_core::{By, Held, World, Write};
use serde::Deserialize;
use serde_json::{Value, json};

use super::id::Id;
use super::{Context, parse};
use crate::rpc::Reply;

pub(super) fn last_writer(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        entity: Id,
        component: String,
        #[serde(default)]
        path: String,
    }
    let (Params { entity: Id(entity), component, path }, types) =
        (parse(params)?, Arc::clone(&context.session.types));
    let component = types.find_component(context.world, &component)?;
    let (ty, now) = (component.ty(), component.get_at(context.world, entity, &path));
    // As text, since that tells any two floats apart. A part that is not there, as past the end of a list, is `None`.
    let read = move |world: &World| {
        types.component(ty).get_at(world, entity, &path).ok().map(|it| it.to_string())
    };
    let (timeline, schedule, world) = context.timeline()?;
    let write = timeline.last_writer_by(schedule, world, (entity, ty), read)?;
    let was_read = |write: &Write<Option<String>>| {
        [&write.before, &write.after].into_iter().flatten().any(|it| it.value.is_some())
    };
    let Some(Write { tick, by, before, after, .. }) = write.filter(was_read) else {
        // What could never be read is a mistake in the request, unless the entity only lacks it.
        if let Err(error) = now
            && error.kind() != ecs_reflect::ErrorKind::MissingComponent
        {
            return Err(error.into());
        }
        return Ok(json!({"change": "none", "first": timeline.history()?.first}).into());
    };
    let change = match (&before, &after) {
        (None, _) => "inserted",
        (_, None) => "removed",
        (Some(old), Some(new)) if old.value != new.value => "written",
        (_, Some(new)) if new.is_enabled => "enabled",
        _ => "disabled",
    };
    let (system, point) = match &by {
        By::System(name) => (Some(*name), None),
        By::Commands { point, system } => (*system, Some(point)),
        _ => (None, None),
    };
    let [before, after] = [before, after].map(|held| {
        held.and_then(|Held { value, .. }| serde_json::from_str::<Value>(&value?).ok())
    });
    Ok(json!({"change": change, "tick": tick, "by": by.to_string(), "system": system, "point": point, "before": before, "after": after}).into())
}
