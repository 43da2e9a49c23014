//! Keeps other crates from implementing the extension traits, so that they can still grow.

use ecs_core::{CommandList, Query, World};

pub trait Sealed {}

impl Sealed for World {}
impl Sealed for CommandList {}
impl<D, F> Sealed for Query<'_, D, F> {}
