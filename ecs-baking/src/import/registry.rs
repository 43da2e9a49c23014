//! What the names in extras stand for.

use std::any::{TypeId, type_name};
use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::lenient;
use crate::bake::Bake;
use crate::error::BakeError;
use crate::node::Authoring;
use crate::spelling;

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Static,
    Disabled,
    /// A type, and how to read it from JSON text.
    Authoring(TypeId, fn(&str) -> Result<Authoring, BakeError>),
}

pub(crate) struct Registry(BTreeMap<String, Meaning>);

impl Default for Registry {
    fn default() -> Self {
        Self([("Static".into(), Meaning::Static), ("Disabled".into(), Meaning::Disabled)].into())
    }
}

impl Registry {
    #[track_caller]
    pub(crate) fn add<T: Bake + DeserializeOwned>(&mut self, name: &str) {
        let new = Meaning::Authoring(TypeId::of::<T>(), |json| {
            lenient::read::<T>(json).map(Authoring::new)
        });
        let meaning = self.0.entry(name.to_owned()).or_insert(new);
        assert!(
            matches!(meaning, Meaning::Authoring(id, _) if *id == TypeId::of::<T>()),
            "cannot register `{}` as `{name}`: the name is taken\nhelp: choose another with `with_named`",
            type_name::<T>()
        );
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn get(&self, name: &str) -> Option<Meaning> {
        self.0.get(name).copied()
    }

    /// The name that an unknown one was probably meant to be: after a slip, with a `.field` or
    /// Blender's `.001` behind it, or without its `Authoring`.
    pub(super) fn meant(&self, unknown: &str) -> Option<&str> {
        let stem = unknown.split('.').next().unwrap_or(unknown);
        spelling::meant(stem, self.names())
            .or_else(|| self.names().find(|name| name.strip_suffix("Authoring") == Some(stem)))
    }
}
