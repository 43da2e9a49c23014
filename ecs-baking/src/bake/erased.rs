//! Puts authoring components into the opaque values that nodes hold, and takes them out.
//!
//! [`Bake`] names the [`Baker`](crate::Baker), which shows nodes and reads files. So neither nodes
//! nor the importer can know the trait, and the methods of [`Node`] that need it are here.

use std::any::{Any, TypeId};
use std::sync::Arc;

use disqualified::ShortName;

use super::baker::Bake;
use crate::authoring::node::{Authoring, Node};

impl<T: Bake> From<T> for Authoring {
    fn from(component: T) -> Self {
        let component: Box<dyn Bake> = Box::new(component);
        Self { name: ShortName::of::<T>(), id: TypeId::of::<T>(), value: Arc::new(component) }
    }
}

impl Authoring {
    pub(super) fn as_bake(&self) -> &dyn Bake {
        &**self.value.downcast_ref::<Box<dyn Bake>>().expect("made by `from`")
    }

    pub(super) fn as_any(&self) -> &dyn Any {
        self.as_bake()
    }
}

impl Node {
    /// Adds an authoring component. Its type need not be registered with the bakery.
    pub fn with(mut self, authoring: impl Bake) -> Self {
        self.authoring.push(Authoring::from(authoring));
        self
    }

    /// Its first authoring component of type `T`.
    pub fn get<T: Bake>(&self) -> Option<&T> {
        self.authoring.iter().find_map(|authoring| authoring.as_any().downcast_ref())
    }
}
