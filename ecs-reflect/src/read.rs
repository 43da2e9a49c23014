//! Reads a world by name. Nothing here changes a version, and each read waits for the jobs that write its type.

use std::any::Any;

use ecs_core::__private::{Dynamic, Reflected};
use ecs_core::{Entity, World};
use serde_json::Value;

use crate::error::{Error, ErrorKind, quoted};
use crate::json;
use crate::names::NamedComponent;
use crate::types::{TypeInfo, Types};

pub(crate) fn check_entity(world: &World, entity: Entity) -> Result<(), Error> {
    if world.contains(entity) { Ok(()) } else { Err(Error::no_such_entity(entity)) }
}

impl NamedComponent<'_> {
    /// Whether the entity exists and has it, enabled or not.
    pub fn is_on(self, world: &World, entity: Entity) -> bool {
        Dynamic::has(world, entity, self.ty)
    }

    /// The entity's value: its own, its chunk's or its shared one.
    ///
    /// # Errors
    ///
    /// If the entity does not exist or lacks it, it is not reflected, or it cannot be encoded.
    pub fn get(self, world: &World, entity: Entity) -> Result<Value, Error> {
        self.get_at(world, entity, "")
    }

    /// The part of that value at a path, such as `slots[2].position.x`.
    ///
    /// # Errors
    ///
    /// As for [`get`](Self::get), or if there is no such part.
    pub fn get_at(self, world: &World, entity: Entity, path: &str) -> Result<Value, Error> {
        self.lend(world, entity, |ty, value| json::encode_at(&ty.codec, value, path))
            .map_err(|error| error.during(format_args!("read `{}` of {entity}", self.path())))
    }

    pub(crate) fn check_on(self, world: &World, entity: Entity) -> Result<(), Error> {
        match self.is_on(world, entity) {
            true => Ok(()),
            false => check_entity(world, entity)
                .and(Err(Error::new(ErrorKind::MissingComponent, "it has no such component"))),
        }
    }

    pub(crate) fn lend<R>(
        self,
        world: &World,
        entity: Entity,
        read: impl Fn(&Reflected, &dyn Any) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.check_on(world, entity)?;
        let ((reflected, fns), mut result) = (self.reflected()?, None);
        fns.lend(world, entity, &mut |value| result = Some(read(reflected, value)));
        result.expect("the entity has the component")
    }

    pub(crate) fn bit(self, world: &World, entity: Entity) -> Result<bool, Error> {
        self.check_on(world, entity)?;
        let own = world.components_of(entity).find(|it| it.ty() == self.ty);
        own.and_then(|it| it.enabled()).ok_or_else(|| {
            let cause = "it has no enabled bit\nhelp: declare it with `#[component(enableable)]`";
            Error::new(ErrorKind::InvalidValue, cause)
        })
    }
}

/// What the name of a resource stands for.
pub(crate) enum Holder<'t> {
    World(&'t Reflected),
    /// A component, and the one entity that has it.
    Singleton(NamedComponent<'t>, Option<Entity>),
}

pub(crate) fn missing_resource() -> Error {
    Error::new(ErrorKind::MissingResource, "the world has none")
}

impl Types {
    /// The components of an entity, reflected or not, sorted by path.
    ///
    /// # Errors
    ///
    /// If the entity does not exist.
    pub fn components_of(
        &self,
        world: &World,
        entity: Entity,
    ) -> Result<Vec<NamedComponent<'_>>, Error> {
        check_entity(world, entity).map_err(|error| error.during("list components"))?;
        let mut all = Vec::from_iter(world.components_of(entity).map(|it| self.component(it.ty())));
        all.sort_by_cached_key(|it| it.path());
        Ok(all)
    }

    /// The value of an entity's component.
    ///
    /// # Errors
    ///
    /// As for [`find_component`](Self::find_component) and [`NamedComponent::get`].
    pub fn get(&self, world: &World, entity: Entity, component: &str) -> Result<Value, Error> {
        let found =
            check_entity(world, entity).and_then(|()| self.find_component(world, component));
        found
            .map_err(|error| error.during(format_args!("read {} of {entity}", quoted(component))))?
            .get(world, entity)
    }

    /// The enabled bit of an entity's component, which need not be reflected.
    ///
    /// # Errors
    ///
    /// If the entity does not exist or lacks it, or it is not enableable.
    pub fn is_enabled(
        &self,
        world: &World,
        entity: Entity,
        component: &str,
    ) -> Result<bool, Error> {
        let found =
            check_entity(world, entity).and_then(|()| self.find_component(world, component));
        found.and_then(|it| it.bit(world, entity)).map_err(|error| {
            error.during(format_args!("read the bit of {} of {entity}", quoted(component)))
        })
    }

    /// The reflected resources, states and singletons that the world has, sorted by path.
    pub fn resources(&self, world: &World) -> Vec<&TypeInfo> {
        let is_there = |info: &&TypeInfo| match self.holder_of(world, info) {
            Ok(Holder::World(ty)) => ty.resource.and_then(|it| (it.get)(world)).is_some(),
            Ok(Holder::Singleton(_, owner)) => owner.is_some(),
            Err(_) => false,
        };
        self.iter().filter(is_there).collect()
    }

    /// The value of a resource or a singleton, or the current state of a type of states.
    ///
    /// # Errors
    ///
    /// If no such type is reflected, the world has none, or it cannot be encoded.
    pub fn resource(&self, world: &World, resource: &str) -> Result<Value, Error> {
        let encode = |ty: &Reflected, value: &dyn Any| json::encode(&ty.codec, value);
        (self.holder(world, resource).and_then(|holder| holder.lend(world, encode)))
            .map_err(|error| error.during(format_args!("read the resource {}", quoted(resource))))
    }

    pub(crate) fn holder(&self, world: &World, name: &str) -> Result<Holder<'_>, Error> {
        let is_wanted = |info: &TypeInfo| info.is_resource() || info.component().is_some();
        self.holder_of(world, self.find_among(name, "reflected resource", is_wanted)?)
    }

    /// A type that is both is the resource, unless only an entity has it.
    fn holder_of<'t>(&'t self, world: &World, info: &'t TypeInfo) -> Result<Holder<'t>, Error> {
        let single = info.component().map(|ty| (ty, Dynamic::find_single(world, ty)));
        let is_absent = |ty: &Reflected| ty.resource.and_then(|it| (it.get)(world)).is_none();
        match (&info.resource, single) {
            (resource, Some((ty, Ok(owner))))
                if resource.as_ref().is_none_or(|it| owner.is_some() && is_absent(it)) =>
            {
                Ok(Holder::Singleton(self.component(ty), owner))
            }
            (Some(resource), _) => Ok(Holder::World(resource)),
            (None, Some((_, Err(error)))) => Err(Error::new(ErrorKind::MissingResource, error)),
            (None, _) => Err(missing_resource()),
        }
    }
}

impl Holder<'_> {
    pub(crate) fn lend<R>(
        &self,
        world: &World,
        read: impl Fn(&Reflected, &dyn Any) -> Result<R, Error>,
    ) -> Result<R, Error> {
        match *self {
            Self::World(ty) => {
                read(ty, ty.resource.and_then(|it| (it.get)(world)).ok_or_else(missing_resource)?)
            }
            Self::Singleton(ty, owner) => ty.lend(world, owner.ok_or_else(missing_resource)?, read),
        }
    }
}
