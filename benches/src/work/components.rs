//! Component types that all libraries store, so that all move the same bytes.

use ecs_transforms::LocalTransform;
use glam::{Mat4, Vec3};

use super::Checksum;

/// Declares types that are components in every library.
macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, ecs_core::Component)]
        #[derive(bevy_ecs::component::Component, flecs_ecs::macros::Component)]
        $item
    )*};
}
pub(crate) use components;

/// What generic code needs to store a type in every library.
pub trait Universal:
    Copy
    + ecs_core::Component<Kind = ecs_core::kind::Plain>
    + bevy_ecs::component::Component<Mutability = bevy_ecs::component::Mutable>
    + flecs_ecs::core::ComponentId<UnderlyingType = Self>
    + flecs_ecs::core::DataComponent
{
}

impl<T> Universal for T where
    T: Copy
        + ecs_core::Component<Kind = ecs_core::kind::Plain>
        + bevy_ecs::component::Component<Mutability = bevy_ecs::component::Mutable>
        + flecs_ecs::core::ComponentId<UnderlyingType = T>
        + flecs_ecs::core::DataComponent
{
}

components! {
    #[derive(Default)]
    #[repr(transparent)]
    pub struct Position(pub Vec3);

    #[derive(Default)]
    #[repr(transparent)]
    pub struct Velocity(pub Vec3);

    #[derive(Default)]
    pub struct Heading(pub Vec3);

    #[derive(Default)]
    pub struct Matrix(pub Mat4);

    #[derive(Default)]
    pub struct Local(pub LocalTransform);

    /// Radians per second.
    #[derive(Default)]
    pub struct RotationSpeed(pub f32);

    #[derive(Default)]
    pub struct Health(pub f32);

    /// An entity's index in its row's inputs.
    #[derive(Default)]
    pub struct Slot(pub u32);
}

pub const ADDED_HEALTH: Health = Health(100.0);

#[derive(
    Clone,
    Copy,
    Default,
    ecs_core::Resource,
    bevy_ecs::resource::Resource,
    flecs_ecs::macros::Component,
)]
pub struct Counter(pub u64);

impl Position {
    /// Something to add up that costs next to nothing and ignores order.
    #[inline]
    pub fn key(&self) -> u64 {
        u64::from(self.0.x.to_bits())
    }

    pub fn checksum(&self) -> Checksum {
        Checksum::exact(&self.0.to_array())
    }
}

impl Health {
    pub fn checksum(&self) -> Checksum {
        Checksum::exact(&[self.0])
    }
}
