//! The methods on the components of one entity.

use std::borrow::Cow;
use std::collections::BTreeSet;

use ecs_reflect::{Edit, NamedComponent};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::id::Id;
use super::{Context, parse};
use crate::error::RpcError;
use crate::rpc::Reply;

/// Its path, and that of Bevy's type if it stands for one.
pub(super) fn names_of(ty: NamedComponent<'_>) -> impl Iterator<Item = Cow<'_, str>> {
    std::iter::once(ty.path()).chain(ty.info().and_then(|info| info.alias()).map(Cow::from))
}

pub(super) fn list(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        entity: Option<Id>,
    }
    let types = match parse::<Params>(params)?.entity {
        Some(Id(entity)) => context.types().components_of(context.world, entity)?,
        None => context.types().components(context.world),
    };
    Ok(Value::from_iter(BTreeSet::from_iter(types.into_iter().flat_map(names_of))).into())
}

pub(super) fn get(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        entity: Id,
        components: Vec<String>,
        #[serde(default)]
        strict: bool,
    }
    let Params { entity: Id(entity), components, strict } = parse(params)?;
    context.check_names(components.len())?;
    context.types().components_of(context.world, entity)?;
    let (mut values, mut errors) = (Map::new(), Map::new());
    for name in components {
        if values.contains_key(&name) {
            continue;
        }
        match context.types().get(context.world, entity, &name).map_err(RpcError::from) {
            Ok(value) => values.insert(name, value),
            Err(error) if strict => return Err(error),
            Err(error) => errors.insert(name, json!(error)),
        };
    }
    let lenient = |values| {
        Map::from_iter([
            ("components".into(), Value::from(values)),
            ("errors".into(), errors.into()),
        ])
    };
    Ok(if strict { values } else { lenient(values) }.into())
}

pub(super) fn mutate(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        entity: Id,
        component: String,
        path: String,
        value: Value,
    }
    let Params { entity: Id(entity), component, path, value } = parse(params)?;
    context.write_only(Edit::Set { entity, component, path, value })
}

pub(super) fn insert(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        entity: Id,
        components: Map<String, Value>,
    }
    let Params { entity: Id(entity), components } = parse(params)?;
    context.write_only(Edit::Insert { entity, components: Vec::from_iter(components) })
}

pub(super) fn remove(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        entity: Id,
        components: Vec<String>,
    }
    let Params { entity: Id(entity), components } = parse(params)?;
    context.check_names(components.len())?;
    context.write_only(Edit::Remove { entity, components })
}

pub(super) fn get_enabled(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        entity: Id,
        component: String,
    }
    let Params { entity: Id(entity), component } = parse(params)?;
    Ok(context.types().is_enabled(context.world, entity, &component)?.into())
}

pub(super) fn set_enabled(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        entity: Id,
        component: String,
        enabled: bool,
    }
    let Params { entity: Id(entity), component, enabled } = parse(params)?;
    context.write_only(Edit::SetEnabled { entity, component, enabled })
}
