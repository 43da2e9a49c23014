//! Lets the macros find out whether the value that a parameter keeps is `Clone`, for snapshots.

use std::any::Any;

use super::items::{Array, ArrayMut, Local};
use crate::component::{CloneFn, Probe};

/// A parameter that keeps a value.
pub trait KeepsValue {
    /// What it keeps.
    type Value;
}

impl<T> KeepsValue for Local<'_, T> {
    type Value = T;
}

impl<T> KeepsValue for Array<'_, T> {
    type Value = Vec<T>;
}

impl<T> KeepsValue for ArrayMut<'_, T> {
    type Value = Vec<T>;
}

impl<P: KeepsValue<Value: Clone + Send + 'static>> Probe<P> {
    /// Clones the parameter's value.
    pub const CLONE_FN: Option<CloneFn> = Some(keep::<P::Value>);
}

fn keep<T: Clone + Send + 'static>(value: &(dyn Any + Send)) -> Box<dyn Any + Send> {
    Box::new(value.downcast_ref::<T>().expect("a value keeps its type").clone())
}
