//! What `ecs-reflect` needs of a type, and the list of the saved ones that the linker gathers.

use std::any::{Any, TypeId};
use std::hash::Hasher;

use ecs_reflect_serde::Codec;
use serde::Deserializer;

use super::saved::{Saved, Serde};
use crate::component::{AnyComponent, AnyElement, Buffer, HashFn, StateHasher};
use crate::entity::Entity;
use crate::game_state::{State, States};
use crate::state::Resource;
use crate::world::{DynamicFns, World};

/// Makes the default of a type, if it has one.
type DefaultFn = fn() -> Option<Box<dyn Any>>;

/// One type, as a component or as a resource. Its functions take its values as `Any`.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Reflected {
    pub id: TypeId,
    pub codec: Codec,
    pub save_name: Option<&'static str>,
    pub default: DefaultFn,
    /// Whether serde leaves out one of its own fields.
    pub skips_fields: bool,
    /// Covers what a checksum does, so it tells whether serde has lost a part of a value.
    pub hash: fn(&dyn Any) -> u64,
    pub component: Option<&'static DynamicFns>,
    pub resource: Option<ReflectedResource>,
}

inventory::collect!(Reflected);

/// For a resource or a type of states.
#[derive(Clone, Copy)]
pub struct ReflectedResource {
    /// Whether snapshots leave it out.
    pub is_local: bool,
    /// The world's value.
    pub get: fn(&World) -> Option<&dyn Any>,
    /// `insert_resource` or `set_state`.
    pub set: fn(&mut World, Box<dyn Any>),
}

const TYPED: &str = "a value goes with the functions of its type";

fn hash<T: 'static>(value: &dyn Any, read: Option<HashFn<T>>) -> u64 {
    let mut hasher = StateHasher::default();
    read.into_iter().for_each(|read| read(value.downcast_ref().expect(TYPED), &mut hasher));
    hasher.finish()
}

/// Erases what `Probe::DEFAULT` has found.
pub fn boxed_default<T: 'static>(default: Option<fn() -> T>) -> Option<Box<dyn Any>> {
    Some(Box::new(default?()))
}

pub(super) fn deserialize_id<'de, D: Deserializer<'de>>(from: D) -> Result<Entity, D::Error> {
    let is_placeholder = |bits| Entity::from_bits(bits).is_placeholder();
    ecs_reflect_serde::deserialize_id(from, is_placeholder).map(Entity::from_bits)
}

impl Reflected {
    /// The types that have `save`, in no fixed order.
    pub fn all_saved() -> impl Iterator<Item = &'static Self> {
        inventory::iter::<Self>.into_iter()
    }

    const fn new<T: Serde + 'static>(hash: fn(&dyn Any) -> u64) -> Self {
        Self {
            id: TypeId::of::<T>(),
            codec: Codec::of::<T>(),
            save_name: None,
            default: || None,
            skips_fields: false,
            hash,
            component: None,
            resource: None,
        }
    }

    /// The component `T`.
    pub const fn component<T: AnyComponent + Serde>() -> Self {
        Self {
            skips_fields: T::SPEC.options.serde_skips,
            component: Some(DynamicFns::of::<T>()),
            ..Self::new::<T>(|value| hash(value, T::SPEC.state_hash))
        }
    }

    /// The resource `T`.
    pub const fn resource<T: Resource + Serde>() -> Self {
        Self {
            skips_fields: T::SERDE_SKIPS,
            resource: Some(ReflectedResource {
                is_local: T::IS_LOCAL || T::NO_SNAPSHOT,
                get: |world| Some(world.resource::<T>().ok()?),
                set: |world, value| _ = world.insert_resource::<T>(*value.downcast().expect(TYPED)),
            }),
            ..Self::new::<T>(|value| hash(value, Some(T::checksum)))
        }
    }

    /// The states `S`.
    pub const fn states<S: States + Serde>() -> Self {
        Self {
            resource: Some(ReflectedResource {
                is_local: S::IS_LOCAL,
                get: |world| Some(world.resource::<State<S>>().ok()?.get()),
                set: |world, value| _ = world.set_state::<S>(*value.downcast().expect(TYPED)),
            }),
            ..Self::new::<S>(|value| hash(value, S::STATE_HASH))
        }
    }

    /// As `component`, with the name in saves.
    pub const fn saved<T: AnyComponent + Saved>(default: DefaultFn) -> Self {
        Self { save_name: Some(T::NAME), default, ..Self::component::<T>() }
    }

    /// The same for `Buffer<T>`.
    pub const fn saved_buffer<T: AnyElement + Saved>(default: DefaultFn) -> Self {
        Self { save_name: Some(T::NAME), default, ..Self::component::<Buffer<T>>() }
    }

    /// As `resource`, with the name in saves.
    pub const fn saved_resource<T: Resource + Saved>(default: DefaultFn) -> Self {
        Self { save_name: Some(T::NAME), default, ..Self::resource::<T>() }
    }

    /// As `states`, with the name in saves.
    pub const fn saved_states<S: States + Saved>(default: DefaultFn) -> Self {
        Self { save_name: Some(S::NAME), default, ..Self::states::<S>() }
    }
}
