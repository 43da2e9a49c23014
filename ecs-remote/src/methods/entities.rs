//! The methods that spawn, despawn and reparent entities.

use ecs_reflect::Edit;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::id::{self, Id};
use super::{Context, parse};
use crate::rpc::Reply;

pub(super) fn spawn(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        components: Map<String, Value>,
    }
    let components = Vec::from_iter(parse::<Params>(params)?.components);
    Ok(json!({"entity": context.write(Edit::Spawn { components })?.map(id::to_json)}).into())
}

pub(super) fn despawn(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        entity: Id,
    }
    context.write_only(Edit::Despawn { entity: parse::<Params>(params)?.entity.0 })
}

pub(super) fn reparent(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        entities: Vec<Id>,
        parent: Option<Id>,
    }
    let Params { entities, parent } = parse(params)?;
    let entities = entities.into_iter().map(|id| id.0).collect();
    context.write_only(Edit::Reparent { entities, parent: parent.map(|id| id.0) })
}
