//! Copies what commands carry, so that a snapshot can keep those that wait for a later frame.

use std::marker::PhantomData;

use crate::component::{AnyElement, Bundle, ComponentType, Sendable};
use crate::entity::Entity;

/// Why a command cannot be copied.
pub enum Obstacle {
    NotClone(&'static ComponentType),
    Closure,
}

/// A command, or a value in one.
pub trait CommandData: Send + Sized + 'static {
    /// Whether it adds or removes a cleanup component, and so plays even if the world is cleared.
    const HAS_CLEANUP: bool = false;
    /// It leaves `self` as it is; a bundle can only be visited mutably.
    fn duplicate(&mut self) -> Result<Self, Obstacle>;
}

impl CommandData for () {
    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        Ok(())
    }
}

impl CommandData for Entity {
    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        Ok(*self)
    }
}

impl<A: CommandData, B: CommandData> CommandData for (A, B) {
    const HAS_CLEANUP: bool = A::HAS_CLEANUP || B::HAS_CLEANUP;
    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        Ok((self.0.duplicate()?, self.1.duplicate()?))
    }
}

impl<B: Bundle> CommandData for Sendable<B> {
    const HAS_CLEANUP: bool = B::TYPES.has_cleanup();
    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        self.try_clone().map_err(Obstacle::NotClone)
    }
}

/// The types that a command removes.
pub(super) struct Removed<B>(pub(super) PhantomData<fn() -> B>);

impl<B: Bundle> CommandData for Removed<B> {
    const HAS_CLEANUP: bool = B::TYPES.has_cleanup();

    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        Ok(Self(PhantomData))
    }
}

/// An element for a buffer.
pub(super) struct Element<T>(pub(super) T);

impl<T: AnyElement> CommandData for Element<T> {
    const HAS_CLEANUP: bool = T::SPEC.options.cleanup;
    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        let ty = ComponentType::of::<crate::component::Buffer<T>>();
        Ok(Self(T::SPEC.clone.ok_or(Obstacle::NotClone(ty))?(&self.0)))
    }
}

/// A user's closure. Nothing says whether it is `Clone`.
pub(super) struct Opaque<F>(pub(super) F);

impl<F: Send + 'static> CommandData for Opaque<F> {
    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        Err(Obstacle::Closure)
    }
}
