//! `world.query`. Its rows are written as they are found, so the reply is all that it holds in memory.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ecs_core::{Entity, World};
use ecs_reflect::{ErrorKind, NamedComponent, Types};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::components::names_of;
use super::{Context, id, parse, warn};
use crate::error::{INVALID_PARAMS, RpcError};
use crate::rpc::{Output, Reply, write_json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    data: Data,
    #[serde(default)]
    filter: Filter,
    #[serde(default)]
    strict: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Data {
    components: Vec<String>,
    /// A list, or `"all"`.
    option: Value,
    has: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Filter {
    with: Vec<String>,
    without: Vec<String>,
}

/// By the name that was asked for. An unknown type is `None`.
type Terms<'t> = BTreeMap<String, Option<NamedComponent<'t>>>;

struct Query<'t> {
    types: &'t Types,
    with: Terms<'t>,
    without: Terms<'t>,
    /// The values to give where an entity has them, beside all of its own if `gives_all`.
    values: Terms<'t>,
    gives_all: bool,
    has: Terms<'t>,
    strict: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    entity: u64,
    components: BTreeMap<Cow<'a, str>, Value>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    has: BTreeMap<&'a str, bool>,
}

impl<'t> Query<'t> {
    fn new(
        context: &'t Context<'_>,
        Params { data, filter, strict }: Params,
    ) -> Result<Self, RpcError> {
        let terms = |names: Vec<String>| {
            context.check_names(names.len())?;
            let terms = names.into_iter().map(|name| {
                match context.types().find_component(context.world, &name) {
                    // To say that an ambiguous name matches nothing would mislead.
                    Err(error) if strict || error.kind() == ErrorKind::AmbiguousName => {
                        Err(error.into())
                    }
                    found => Ok((name, found.ok())),
                }
            });
            terms.collect::<Result<Terms<'t>, RpcError>>()
        };
        let gives_all = data.option == "all";
        let optional =
            Option::<Vec<String>>::deserialize(if gives_all { Value::Null } else { data.option });
        let optional = optional.map_err(|_| {
            RpcError::new(
                INVALID_PARAMS,
                "bad parameters: `data.option` is a list of paths, or \"all\"",
            )
        })?;
        let (mut with, mut values) = (terms(filter.with)?, terms(data.components)?);
        with.extend(values.clone());
        values.extend(terms(optional.unwrap_or_default())?);
        let (without, has) = (terms(filter.without)?, terms(data.has)?);
        let mut query =
            Self { types: context.types(), with, without, values, gives_all, has, strict };
        query.without.retain(|_, ty| ty.is_some());
        query.values.retain(|_, ty| ty.is_some());
        Ok(query)
    }

    /// Tests the terms that are local components, or the others.
    fn admits(&self, world: &World, entity: Entity, is_local: bool) -> bool {
        let is_as = |ty: &Option<NamedComponent<'_>>, wanted: bool| {
            ty.is_some_and(|ty| ty.ty().is_local() != is_local || ty.is_on(world, entity) == wanted)
        };
        self.with.values().all(|ty| is_as(ty, true))
            && self.without.values().all(|ty| is_as(ty, false))
    }

    fn entities(&self, world: &'t World) -> impl Iterator<Item = Entity> {
        let archetypes = world.archetypes();
        (archetypes.filter(|it| {
            it.entities().next().is_some_and(|first| self.admits(world, first, false))
        }))
        .flat_map(|archetype| archetype.entities())
        .filter(|&entity| self.admits(world, entity, true))
    }

    fn row(&self, world: &World, entity: Entity) -> Result<Row<'_>, RpcError> {
        let named = self.values.iter().filter_map(|(name, ty)| Some((Cow::from(name), (*ty)?)));
        let own = self.gives_all.then(|| world.components_of(entity)).into_iter().flatten();
        let own = own.map(|it| self.types.component(it.ty())).filter(|ty| ty.info().is_some());
        let own = own.flat_map(|ty| names_of(ty).map(move |name| (name, ty)));
        let mut components = BTreeMap::new();
        for (name, ty) in named.filter(|(_, ty)| ty.is_on(world, entity)).chain(own) {
            match ty.get(world, entity) {
                Ok(value) => _ = components.insert(name, value),
                Err(error) if self.strict || error.kind() == ErrorKind::Panicked => {
                    return Err(error.into());
                }
                Err(_) => {}
            }
        }
        let has = self
            .has
            .iter()
            .map(|(name, ty)| (&**name, ty.is_some_and(|ty| ty.is_on(world, entity))));
        Ok(Row { entity: entity.to_bits(), components, has: has.collect() })
    }
}

pub(super) fn query(context: &mut Context<'_>, params: Value) -> Reply {
    let (query, mut out, mut left_out) = (Query::new(context, parse(params)?)?, vec![b'['], None);
    for entity in query.entities(context.world) {
        if !id::is_exact(entity) {
            left_out = Some(entity);
            continue;
        }
        out.extend((out.len() > 1).then_some(b','));
        write_json(&mut out, &query.row(context.world, entity)?);
        if out.len() >= context.room {
            return Err(context.too_large());
        }
    }
    out.push(b']');
    if let Some(entity) = left_out
        && !std::mem::replace(&mut context.session.has_warned_of_ids, true)
    {
        warn(&format!(
            "queries leave out entities such as {entity}, whose ids JavaScript would round"
        ));
    }
    Ok(Output::Written(out))
}
