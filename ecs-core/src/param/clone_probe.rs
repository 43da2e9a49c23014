//! Lets the macros find out whether the value that a parameter keeps is `Clone`, for snapshots.

use std::any::Any;

use super::items::{Array, ArrayMut, Local};
use crate::component::{Keeper, Probe};

/// A parameter that keeps a `Clone` value.
pub trait Keeps {
    /// What it keeps.
    type Value: Clone + Send + 'static;
}

impl<T: Clone + Send + 'static> Keeps for Local<'_, T> {
    type Value = T;
}

impl<T: Clone + Send + 'static> Keeps for Array<'_, T> {
    type Value = Vec<T>;
}

impl<T: Clone + Send + 'static> Keeps for ArrayMut<'_, T> {
    type Value = Vec<T>;
}

impl<P: Keeps> Probe<P> {
    /// Clones the parameter's value.
    pub const KEEPER: Option<Keeper> = Some(keep::<P::Value>);
}

fn keep<T: Clone + Send + 'static>(value: &(dyn Any + Send)) -> Box<dyn Any + Send> {
    Box::new(value.downcast_ref::<T>().expect("a value keeps its type").clone())
}
