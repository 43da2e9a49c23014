//! The methods on resources, which in BRP's sense include states and singletons.

use ecs_reflect::Edit;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Context, parse};
use crate::error::RpcError;
use crate::rpc::Reply;

pub(super) fn list(context: &mut Context<'_>, _: Value) -> Reply {
    Ok(Value::from_iter(context.types().resources(context.world).iter().map(|ty| ty.path())).into())
}

pub(super) fn get(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        resource: String,
    }
    match context.types().resource(context.world, &parse::<Params>(params)?.resource) {
        Ok(value) => Ok(Map::from_iter([("value".to_owned(), value)]).into()),
        Err(error) => Err(RpcError::from(error).about_resource()),
    }
}

pub(super) fn insert(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        resource: String,
        value: Value,
    }
    let Params { resource, value } = parse(params)?;
    context.write_only(Edit::InsertResource { resource, value }).map_err(RpcError::about_resource)
}

pub(super) fn mutate(context: &mut Context<'_>, params: Value) -> Reply {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Params {
        resource: String,
        path: String,
        value: Value,
    }
    let Params { resource, path, value } = parse(params)?;
    context
        .write_only(Edit::SetResource { resource, path, value })
        .map_err(RpcError::about_resource)
}
