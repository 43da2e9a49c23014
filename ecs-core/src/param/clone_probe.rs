//! Lets the macros find out whether the value that a parameter keeps is `Clone`, for snapshots.

use std::any::Any;

use super::items::{Array, ArrayMut, Local};
use crate::component::{CloneFn, Probe};

/// A parameter that keeps a `Clone` value.
pub trait ProbesClone {
    /// What it keeps.
    type Value: Clone + Send + 'static;
}

impl<T: Clone + Send + 'static> ProbesClone for Local<'_, T> {
    type Value = T;
}

impl<T: Clone + Send + 'static> ProbesClone for Array<'_, T> {
    type Value = Vec<T>;
}

impl<T: Clone + Send + 'static> ProbesClone for ArrayMut<'_, T> {
    type Value = Vec<T>;
}

impl<P: ProbesClone> Probe<P> {
    /// Clones the parameter's value.
    pub const CLONE_FN: Option<CloneFn> = Some(keep::<P::Value>);
}

fn keep<T: Clone + Send + 'static>(value: &(dyn Any + Send)) -> Box<dyn Any + Send> {
    Box::new(value.downcast_ref::<T>().expect("a value keeps its type").clone())
}
