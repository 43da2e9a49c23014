//! Lets the derives ask, in a constant, whether a type implements a trait.
//!
//! `Probe::<T>::CLONE` finds the inherent constant where its bound holds, and the constant of
//! `Fallback` otherwise.

use std::fmt;
use std::marker::PhantomData;

use super::{Component, MapFn};
use crate::entity::MapEntities;

type DebugFn<T> = fn(&T, &mut fmt::Formatter<'_>) -> fmt::Result;

/// Answers questions about `T`.
pub struct Probe<T>(PhantomData<T>);

impl<T: Clone> Probe<T> {
    /// `T::clone`.
    pub const CLONE: Option<fn(&T) -> T> = Some(T::clone);
}

impl<T: Default> Probe<T> {
    /// `T::default`.
    pub const DEFAULT: Option<fn() -> T> = Some(T::default);
}

impl<T: fmt::Debug> Probe<T> {
    /// `T::fmt`.
    pub const DEBUG: Option<DebugFn<T>> = Some(T::fmt);
}

impl<T: MapEntities> Probe<T> {
    /// `T::map_entities`, if there can be anything to map.
    pub const MAP: Option<MapFn<T>> = if T::HOLDS_ENTITIES { Some(T::map_entities) } else { None };
}

impl<T: Component> Probe<T> {
    /// The mapping of a component that is a field of another.
    pub const MAP_COMPONENT: Option<MapFn<T>> = T::SPEC.map_entities;
}

/// The answers for a type that lacks the trait.
pub trait Fallback<T> {
    /// Not `Clone`.
    const CLONE: Option<fn(&T) -> T> = None;
    /// Not `Default`.
    const DEFAULT: Option<fn() -> T> = None;
    /// Not `Debug`.
    const DEBUG: Option<DebugFn<T>> = None;
    /// Not `MapEntities`.
    const MAP: Option<MapFn<T>> = None;
    /// Not a component.
    const MAP_COMPONENT: Option<MapFn<T>> = None;
}

impl<T> Fallback<T> for Probe<T> {}
