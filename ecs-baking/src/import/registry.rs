//! What the names in extras stand for.

use std::any::{TypeId, type_name};
use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;

use super::value::{self, Dialect};
use crate::authoring::node::Authoring;
use crate::diagnostics::error::BakeError;
use crate::diagnostics::spelling;

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Static,
    Disabled,
    Authoring(AuthoringType),
}

#[derive(Clone, Copy)]
pub(super) struct AuthoringType {
    id: TypeId,
    /// With its crate and modules.
    pub(super) path: &'static str,
    /// Reads it from JSON text.
    pub(super) read: fn(&str, Dialect) -> Result<Authoring, BakeError>,
    #[cfg(feature = "reflect")]
    traceable: ecs_reflect_serde::Traceable,
}

pub(crate) struct Registry {
    by_name: BTreeMap<String, Meaning>,
    by_path: BTreeMap<&'static str, AuthoringType>,
    /// Properties, add-ons' types and extensions that the program knows it does not read.
    pub(crate) ignored: BTreeSet<String>,
}

impl Default for Registry {
    fn default() -> Self {
        let flags = [("Static".into(), Meaning::Static), ("Disabled".into(), Meaning::Disabled)];
        Self { by_name: flags.into(), by_path: BTreeMap::new(), ignored: BTreeSet::new() }
    }
}

impl Registry {
    #[track_caller]
    pub(crate) fn add<T: Into<Authoring> + DeserializeOwned + 'static>(&mut self, name: &str) {
        let new = AuthoringType {
            id: TypeId::of::<T>(),
            path: type_name::<T>(),
            read: |json, dialect| value::read::<T>(json, dialect).map(T::into),
            #[cfg(feature = "reflect")]
            traceable: ecs_reflect_serde::Traceable::of::<T>(),
        };
        let meaning = self.by_name.entry(name.to_owned()).or_insert(Meaning::Authoring(new));
        assert!(
            matches!(meaning, Meaning::Authoring(known) if known.id == new.id),
            "cannot register `{}` as `{name}`: the name is taken\nhelp: choose another with `with_named`",
            new.path
        );
        self.by_path.insert(new.path, new);
    }

    #[cfg(feature = "reflect")]
    pub(crate) fn traceables(&self) -> impl Iterator<Item = ecs_reflect_serde::Traceable> {
        self.by_path.values().map(|ty| ty.traceable)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// What is registered under this very name, or has this very path.
    pub(super) fn get(&self, name: &str) -> Option<Meaning> {
        let by_path = || self.by_path.get(name).copied().map(Meaning::Authoring);
        self.by_name.get(name).copied().or_else(by_path)
    }

    /// What is registered under the end of a type's path. The add-ons learn their types from another
    /// program than the one that bakes, so the crate and the modules may differ.
    pub(super) fn get_by_end(&self, path: &str) -> Option<Meaning> {
        path.contains("::").then(|| self.get(&without_modules(path)))?
    }

    /// The same text, if it is the path of a registered type.
    pub(super) fn own_path(&self, name: &str) -> Option<&'static str> {
        self.by_path.get(name).map(|ty| ty.path)
    }

    /// The name that an unknown one was probably meant to be: after a slip, with a `.field` or
    /// Blender's `.001` behind it, or with an `Authoring` too many or too few. A path is compared
    /// only with the types of its own crate, since those of others are near by chance.
    pub(super) fn meant(&self, unknown: &str) -> Option<&str> {
        let names = self.by_name.iter().filter(|(_, meaning)| match (crate_of(unknown), meaning) {
            (None, _) => true,
            (krate, Meaning::Authoring(ty)) => krate == crate_of(ty.path),
            _ => false,
        });
        let names = names.map(|(name, _)| name.as_str());
        let short = without_modules(unknown);
        let typed = short.split('.').next().unwrap_or_default();
        let initial = |name: &str| name.chars().next().map(|c| c.to_ascii_lowercase());
        let meant = spelling::meant(typed, names.clone()).or_else(|| {
            let alike = names.filter(|name| initial(name) == initial(typed));
            let near = |name| Some((spelling::slips(stem(typed), stem(name))?, name));
            alike.filter_map(near).min().map(|(_, name)| name)
        });
        meant.filter(|&meant| meant != short)
    }
}

fn stem(name: &str) -> &str {
    name.strip_suffix("Authoring").or(name.strip_suffix("authoring")).unwrap_or(name)
}

fn crate_of(path: &str) -> Option<&str> {
    path.split_once("::").map(|(krate, _)| krate)
}

/// `Pool<Arrow>` for `game::Pool<game::ammo::Arrow>`.
fn without_modules(path: &str) -> String {
    let paths = path.split_inclusive(['<', '>', '(', ')', '[', ']', ' ', ',', ';']);
    paths.filter_map(|path| path.rsplit("::").next()).collect()
}
