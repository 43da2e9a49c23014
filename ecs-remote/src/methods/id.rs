//! Entity ids on the wire.
//!
//! JavaScript rounds a number from 2^53 up, and a rounded id may be that of another entity. Such an id is therefore
//! never taken as a number. It can be given as a text.

use ecs_core::{Entity, World};
use ecs_reflect::{Edit, Types};
use serde::Deserialize;
use serde_json::Value;

use crate::error::{INVALID_PARAMS, RpcError};

const ROUNDED: u64 = 1 << 53;

pub(super) fn is_exact(entity: Entity) -> bool {
    entity.to_bits() < ROUNDED
}

pub(super) fn to_json(entity: Entity) -> Value {
    if is_exact(entity) { entity.to_bits().into() } else { entity.to_bits().to_string().into() }
}

fn may_be_rounded(bits: u64) -> String {
    format!("the id {bits} is 2^53 or more, so it may have been rounded")
}

/// An id among the parameters.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Id(pub(super) Entity);

impl TryFrom<Value> for Id {
    type Error = String;

    fn try_from(json: Value) -> Result<Self, String> {
        match (json.as_u64(), json.as_str().and_then(|text| text.parse().ok())) {
            (Some(bits @ ROUNDED..), _) => Err(may_be_rounded(bits) + "; send it as a text"),
            (Some(bits), _) | (_, Some(bits)) => Ok(Self(Entity::from_bits(bits))),
            (None, None) => Err("expected the id of an entity, which is a whole number".to_owned()),
        }
    }
}

fn find_large(json: &Value, found: &mut Vec<u64>) {
    match json {
        Value::Array(items) => items.iter().for_each(|item| find_large(item, found)),
        Value::Object(entries) => entries.values().for_each(|value| find_large(value, found)),
        _ => found.extend(json.as_u64().filter(|&number| number >= ROUNDED)),
    }
}

/// Refuses an edit whose values have such a number where their types have an id.
pub(super) fn check_ids_in(edit: &Edit, types: &Types, world: &World) -> Result<(), RpcError> {
    let mut large = Vec::new();
    match edit {
        Edit::Set { value, .. }
        | Edit::SetResource { value, .. }
        | Edit::InsertResource { value, .. } => {
            find_large(value, &mut large);
        }
        Edit::Insert { components, .. } | Edit::Spawn { components } => {
            components.iter().for_each(|(_, value)| find_large(value, &mut large));
        }
        _ => {}
    }
    if large.is_empty() {
        return Ok(());
    }
    large.sort_unstable();
    let mut ids = edit.check(types, world)?.ids.into_iter().map(Entity::to_bits);
    match ids.find(|bits| large.binary_search(bits).is_ok()) {
        Some(bits) => Err(RpcError::new(
            INVALID_PARAMS,
            format_args!("cannot {edit}: {}", may_be_rounded(bits)),
        )),
        None => Ok(()),
    }
}
