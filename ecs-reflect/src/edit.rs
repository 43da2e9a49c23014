//! Writes to a world by name.
//!
//! An edit is first turned into a `Change`, which only reads the world: every name is found, every value decoded, and
//! the world is asked whether it would refuse. Then the change is made, through the calls that typed code ends in.

use std::any::Any;
use std::fmt::{self, Display};

use ecs_core::__private::{Dynamic, DynamicFns, DynamicValue, Reflected, ReflectedResource};
use ecs_core::{ComponentType, Entity, World};
use ecs_reflect_serde::collect_ids;
use ecs_transforms::Parent;
use serde_json::Value;

use crate::error::{Error, ErrorKind, quoted};
use crate::json;
use crate::names::NamedComponent;
use crate::read::{Holder, check_entity};
use crate::types::Types;

/// One write to a world, as a value. Applied to equal worlds, it gives equal results.
///
/// A type is named as for [`Types::find`]. A `path` is as in `slots[2].position.x`, or empty for the whole value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are explained above")]
pub enum Edit {
    /// Writes all or part of a component that the entity has.
    Set { entity: Entity, component: String, path: String, value: Value },
    /// Adds components as one bundle, and overwrites those that the entity has.
    Insert { entity: Entity, components: Vec<(String, Value)> },
    /// Removes those of the components that the entity has, reflected or not.
    Remove { entity: Entity, components: Vec<String> },
    /// Sets the enabled bit of a component.
    SetEnabled { entity: Entity, component: String, enabled: bool },
    /// Creates an entity.
    Spawn { components: Vec<(String, Value)> },
    /// Creates a local entity.
    SpawnLocal { components: Vec<(String, Value)> },
    /// Despawns an entity and its family.
    Despawn { entity: Entity },
    /// Gives entities another `Parent`, or none. They keep their local poses.
    Reparent { entities: Vec<Entity>, parent: Option<Entity> },
    /// Writes all or part of a resource or a singleton that the world has, or asks for another state.
    SetResource { resource: String, path: String, value: Value },
    /// The same for the whole of one that the world need not have.
    InsertResource { resource: String, value: Value },
}

/// What [`Edit::check`] has found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checked {
    /// The ids inside the values that the edit would write.
    pub ids: Vec<Entity>,
    /// Whether it touches only what is local or `no_snapshot`, which no rollback undoes.
    pub is_local: bool,
}

enum Change {
    Set(Entity, DynamicValue),
    Insert(Entity, Vec<DynamicValue>),
    Remove(Entity, Vec<&'static ComponentType>),
    SetEnabled(Entity, &'static ComponentType, bool),
    Spawn { is_local: bool, parts: Vec<DynamicValue> },
    Despawn(Entity),
    Reparent(Vec<Entity>, Option<Entity>),
    Resource(ReflectedResource, Box<dyn Any>),
}

impl Edit {
    /// An estimate of the memory that its values own, for the budget of a record that keeps it.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Set { value, .. }
            | Self::SetResource { value, .. }
            | Self::InsertResource { value, .. } => json::bytes(value),
            Self::Insert { components, .. } | Self::Spawn { components } => {
                components.iter().map(|(name, value)| name.len() + json::bytes(value)).sum()
            }
            Self::Reparent { entities, .. } => size_of_val(&entities[..]),
            _ => 0,
        }
    }

    /// An [`Edit::Set`].
    pub fn set(
        entity: Entity,
        component: impl Into<String>,
        path: impl Into<String>,
        value: impl Into<Value>,
    ) -> Self {
        Self::Set { entity, component: component.into(), path: path.into(), value: value.into() }
    }

    /// An [`Edit::Insert`] of one component.
    pub fn insert(entity: Entity, component: impl Into<String>, value: impl Into<Value>) -> Self {
        Self::Insert { entity, components: vec![(component.into(), value.into())] }
    }

    /// An [`Edit::Remove`] of one component.
    pub fn remove(entity: Entity, component: impl Into<String>) -> Self {
        Self::Remove { entity, components: vec![component.into()] }
    }

    /// Makes the change, and returns the entity if it has spawned one.
    ///
    /// # Errors
    ///
    /// If a name, a path or a value is wrong, or the world refuses the change. Nothing has changed then.
    pub fn apply(&self, types: &Types, world: &mut World) -> Result<Option<Entity>, Error> {
        let (change, _) = self.prepare(types, world)?;
        change.make(world).map_err(|error| Error::of_world(error).during(self))
    }

    /// Finds whether [`apply`](Self::apply) would succeed, and changes nothing.
    ///
    /// # Errors
    ///
    /// As for `apply`.
    pub fn check(&self, types: &Types, world: &World) -> Result<Checked, Error> {
        let (change, ids) = self.prepare(types, world)?;
        Ok(Checked {
            ids: ids.into_iter().map(Entity::from_bits).collect(),
            is_local: change.is_local(),
        })
    }

    fn prepare(&self, types: &Types, world: &World) -> Result<(Change, Vec<u64>), Error> {
        let (change, ids) = collect_ids(|| self.to_change(types, world));
        Ok((change.map_err(|error| error.during(self))?, ids))
    }

    fn to_change(&self, types: &Types, world: &World) -> Result<Change, Error> {
        let find = |entity, name| {
            check_entity(world, entity).and_then(|()| types.find_component(world, name))
        };
        match self {
            Self::Set { entity, component, path, value } => {
                set(world, *entity, find(*entity, component)?, path, value)
            }
            Self::Insert { entity, components } => {
                check_entity(world, *entity)?;
                Ok(Change::Insert(*entity, bundle(types, world, *entity, components)?))
            }
            Self::Remove { entity, components } => {
                let mut removed = Vec::new();
                check_entity(world, *entity)?;
                for name in components {
                    let ty = types.find_component(world, name)?.ty;
                    removed.extend(Some(ty).filter(|ty| !removed.contains(ty)));
                }
                Dynamic::check_remove(world, *entity, &removed).map_err(Error::of_world)?;
                Ok(Change::Remove(*entity, removed))
            }
            Self::SetEnabled { entity, component, enabled } => {
                let found = find(*entity, component)?;
                found.bit(world, *entity).map(|_| Change::SetEnabled(*entity, found.ty, *enabled))
            }
            Self::Spawn { components } | Self::SpawnLocal { components } => {
                let is_local = matches!(self, Self::SpawnLocal { .. });
                let parts = bundle(types, world, Dynamic::new_entity(is_local), components)?;
                Ok(Change::Spawn { is_local, parts })
            }
            Self::Despawn { entity } => {
                check_entity(world, *entity).map(|()| Change::Despawn(*entity))
            }
            Self::Reparent { entities, parent } => reparent(world, entities, *parent),
            Self::SetResource { resource, path, value } => match types.holder(world, resource)? {
                Holder::Singleton(ty, Some(owner)) => set(world, owner, ty, path, value),
                holder => {
                    holder.lend(world, |ty, old| Ok(to_resource(ty, patch(ty, old, path, value)?)))
                }
            },
            Self::InsertResource { resource, value } => match types.holder(world, resource)? {
                Holder::World(ty) => Ok(to_resource(ty, json::decode(&ty.codec, value)?)),
                Holder::Singleton(ty, Some(owner)) => set(world, owner, ty, "", value),
                Holder::Singleton(ty, None) => {
                    Self::Spawn { components: vec![(ty.path().into(), value.clone())] }
                        .to_change(types, world)
                }
            },
        }
    }
}

fn to_resource(ty: &Reflected, value: Box<dyn Any>) -> Change {
    Change::Resource(ty.resource.expect("it was found as a resource"), value)
}

/// A copy of `old` with `value` at `path`.
fn patch(ty: &Reflected, old: &dyn Any, path: &str, value: &Value) -> Result<Box<dyn Any>, Error> {
    if path.is_empty() {
        return json::decode(&ty.codec, value);
    }
    // The derive sees only the type's own fields. One further in shows by what a copy has lost.
    let copy = || ty.codec.copy(old).map_err(Error::of_value);
    if ty.skips_fields || (ty.hash)(&*copy()?) != (ty.hash)(old) {
        let cause = "serde skips a field of the type, which a write to a path would reset\nhelp: write the whole value";
        return Err(Error::new(ErrorKind::InvalidValue, cause));
    }
    json::patch(&ty.codec, old, path, value)
}

fn set(
    world: &World,
    entity: Entity,
    ty: NamedComponent<'_>,
    path: &str,
    value: &Value,
) -> Result<Change, Error> {
    let new = ty.lend(world, entity, |ty, old| patch(ty, old, path, value))?;
    let new = DynamicValue(ty.reflected()?.1, new);
    Dynamic::check_insert(world, entity, std::slice::from_ref(&new)).map_err(Error::of_world)?;
    Ok(Change::Set(entity, new))
}

fn bundle(
    types: &Types,
    world: &World,
    entity: Entity,
    components: &[(String, Value)],
) -> Result<Vec<DynamicValue>, Error> {
    let mut parts = Vec::<DynamicValue>::new();
    for (name, value) in components {
        let found = types.find_component(world, name)?;
        if parts.iter().any(|part| part.0.ty() == found.ty) {
            return Err(Error::new(
                ErrorKind::Refused,
                format_args!("`{}` is given twice", found.path()),
            ));
        }
        let part = found
            .reflected()
            .and_then(|(ty, fns)| Ok(DynamicValue(fns, json::decode(&ty.codec, value)?)));
        parts.push(
            part.map_err(|it| Error::new(it.kind(), format_args!("`{}`: {it}", found.path())))?,
        );
    }
    Dynamic::check_insert(world, entity, &parts).map_err(Error::of_world)?;
    Ok(parts)
}

/// All get the same parent, so none of the new links can close a cycle together with another.
fn reparent(world: &World, entities: &[Entity], parent: Option<Entity>) -> Result<Change, Error> {
    if let Some(parent) = parent.filter(|&parent| !world.is_living(parent)) {
        return Err(Error::no_such_entity(parent));
    }
    let link = parent.map(|it| DynamicValue(DynamicFns::of::<Parent>(), Box::new(Parent(it))));
    for &entity in entities {
        check_entity(world, entity)?;
        Dynamic::check_insert(world, entity, link.as_slice()).map_err(Error::of_world)?;
    }
    Ok(Change::Reparent(entities.to_vec(), parent))
}

impl Change {
    fn is_local(&self) -> bool {
        match self {
            Self::Set(entity, value) => entity.is_local() || !value.0.ty().is_snapshotted(),
            Self::Insert(entity, parts) => {
                entity.is_local() || parts.iter().all(|it| it.0.ty().is_local())
            }
            Self::Remove(entity, types) => {
                entity.is_local() || types.iter().all(|ty| ty.is_local())
            }
            Self::SetEnabled(entity, ..) | Self::Despawn(entity) => entity.is_local(),
            Self::Spawn { is_local, .. } => *is_local,
            Self::Reparent(entities, _) => entities.iter().all(|entity| entity.is_local()),
            Self::Resource(resource, _) => resource.is_local,
        }
    }

    fn make(self, world: &mut World) -> Result<Option<Entity>, ecs_core::Error> {
        match self {
            Self::Set(entity, value) => Dynamic::set(world, entity, value)?,
            Self::Insert(entity, parts) => Dynamic::insert(world, entity, parts)?,
            Self::Remove(entity, types) => Dynamic::remove(world, entity, types)?,
            Self::SetEnabled(entity, ty, enabled) => {
                Dynamic::set_enabled(world, entity, ty, enabled)
            }
            Self::Spawn { is_local, parts } => {
                return Dynamic::spawn(world, is_local, parts).map(Some);
            }
            Self::Despawn(entity) => world.despawn(entity)?,
            Self::Reparent(entities, parent) => {
                entities.into_iter().try_for_each(|entity| match parent {
                    Some(parent) => world.insert(entity, Parent(parent)),
                    None => world.remove::<Parent>(entity),
                })?
            }
            Self::Resource(resource, value) => (resource.set)(world, value),
        }
        Ok(None)
    }
}

/// Says what it does, as in "write `now` of `Health` of 3v1".
impl Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |path: &str| {
            if path.is_empty() { String::new() } else { format!("{} of ", quoted(path)) }
        };
        match self {
            Self::Set { entity, component, path, .. } => {
                write!(f, "write {}{} of {entity}", part(path), quoted(component))
            }
            Self::Insert { entity, .. } => write!(f, "insert into {entity}"),
            Self::Remove { entity, .. } => write!(f, "remove from {entity}"),
            Self::SetEnabled { entity, component, enabled } => {
                let verb = if *enabled { "enable" } else { "disable" };
                write!(f, "{verb} {} of {entity}", quoted(component))
            }
            Self::Spawn { .. } => f.write_str("spawn an entity"),
            Self::SpawnLocal { .. } => f.write_str("spawn a local entity"),
            Self::Despawn { entity } => write!(f, "despawn {entity}"),
            Self::Reparent { entities, .. } => match entities[..] {
                [entity] => write!(f, "reparent {entity}"),
                _ => write!(f, "reparent {} entities", entities.len()),
            },
            Self::SetResource { resource, path, .. } => {
                write!(f, "write {}the resource {}", part(path), quoted(resource))
            }
            Self::InsertResource { resource, .. } => {
                write!(f, "insert the resource {}", quoted(resource))
            }
        }
    }
}
