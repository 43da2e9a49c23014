//! Sorts the properties of an object into authoring components, flags and the rest.

use std::any::TypeId;
use std::hash::BuildHasher;

use rustc_hash::FxHashSet;
use serde_json::value::RawValue;

use super::addons::{self, Property};
use super::document::Extensions;
use super::extras::{Extra, ExtraOwner, Notes};
use super::registry::{Meaning, Registry};
use super::value::{self, Dialect};
use crate::authoring::node::{Authoring, Node};
use crate::diagnostics::error::{BakeError, BakeErrorKind};
use crate::diagnostics::quote::quote;

/// The properties of one object that mean something to the bakery.
#[derive(Clone, Default)]
pub(super) struct Properties {
    /// Each with a hash of its text.
    authoring: Vec<(Authoring, u64)>,
    is_static: Option<bool>,
    is_disabled: Option<bool>,
}

/// What has properties.
#[derive(Clone, Copy)]
pub(super) struct Owner<'a> {
    pub(super) id: ExtraOwner,
    pub(super) name: Option<&'a str>,
}

/// Reads the properties of all objects of one file.
pub(super) struct Sorter<'a> {
    pub(super) registry: &'a Registry,
    pub(super) notes: Notes,
    /// The unknown names that have been dealt with, and whether an add-on wrote them.
    seen: FxHashSet<(String, bool)>,
}

impl<'a> Sorter<'a> {
    pub(super) fn new(registry: &'a Registry) -> Self {
        Self { registry, notes: Notes::default(), seen: FxHashSet::default() }
    }

    pub(super) fn warn(&mut self, owner: Owner, message: impl std::fmt::Display) {
        self.notes.warnings.push(owner.id.blame(owner.name, BakeError::new(message)));
    }

    /// For properties that reach no entity.
    pub(super) fn report_unbaked(&mut self, owner: Owner, properties: &Properties) {
        for name in properties.names() {
            let cause = "it is on nothing that a node uses; move it to an object or to the scene";
            self.warn(owner, format_args!("`{name}` is not baked: {cause}"));
        }
    }

    pub(super) fn read(
        &mut self,
        owner: Owner,
        extras: Option<&RawValue>,
        extensions: &Extensions,
    ) -> Result<Properties, BakeError> {
        addons::list(extras, extensions, self.registry)
            .and_then(|listing| {
                if listing.has_blank {
                    let cause = "Blender has dropped a tag or an empty component from Skein's \
                                 extension; tick Skein's option `extras`, and export again";
                    self.warn(owner, cause);
                }
                self.sort(owner, listing.properties)
            })
            .map_err(|error| owner.id.blame(owner.name, error))
    }

    fn sort(&mut self, owner: Owner, properties: Vec<Property>) -> Result<Properties, BakeError> {
        let (mut found, registry) = (Properties::default(), self.registry);
        // A type's own path wins over a namesake from another crate.
        let by_own_path: FxHashSet<_> =
            properties.iter().filter_map(|property| registry.own_path(&property.name)).collect();
        let is_taken = |meaning: &Meaning| matches!(meaning, Meaning::Authoring(ty) if by_own_path.contains(ty.path));
        for property in properties {
            let name = &property.name;
            let by_end = || registry.get_by_end(name).filter(|meaning| !is_taken(meaning));
            let is_ignored = registry.ignored.contains(name);
            match registry.get(name).or_else(by_end).filter(|_| !is_ignored) {
                Some(meaning) => found
                    .take_in(meaning, &property)
                    .map_err(|error| error.within(format_args!("`{}`", quote(name))))?,
                None => {
                    let is_add_on = property.dialect != Dialect::Typed;
                    if !is_ignored && self.seen.insert((name.clone(), is_add_on)) {
                        self.check_unknown(owner, name, is_add_on)?;
                    }
                    let (name, json) = (property.name, property.json.get().to_owned());
                    self.notes.extras.push(Extra { file: 0, owner: owner.id, name, json });
                }
            }
        }
        Ok(found)
    }

    fn check_unknown(
        &mut self,
        owner: Owner,
        name: &str,
        is_add_on: bool,
    ) -> Result<(), BakeError> {
        let shown = quote(name);
        match self.registry.meant(name) {
            Some(meant) => {
                return Err(BakeErrorKind::InvalidValue.because(format_args!(
                    "`{shown}` names no authoring type; did you mean `{meant}`? If not, give its \
                     name to `Bakery::with_ignored`"
                )));
            }
            None if is_add_on => self.warn(
                owner,
                format_args!(
                    "the component `{shown}` is not baked, here or elsewhere; register a type of \
                     that name with `Bakery::with`"
                ),
            ),
            None if name == "BlueprintInfo" && matches!(owner.id, ExtraOwner::Node(_)) => self
                .warn(
                    owner,
                    "Blenvy has left the content of this and other collection instances in other \
                 files; set its option for collection instances to Embed",
                ),
            None => {}
        }
        Ok(())
    }
}

impl Properties {
    fn take_in(&mut self, meaning: Meaning, property: &Property) -> Result<(), BakeError> {
        let (json, dialect) = (property.json.get(), property.dialect);
        // To the add-ons, a flag is a tag.
        let flag = || {
            let as_tag = |error| value::read(json, dialect).map(|()| true).map_err(|_| error);
            value::read(json, dialect).or_else(as_tag).map(Some)
        };
        match meaning {
            Meaning::Static => self.is_static = flag()?,
            Meaning::Disabled => self.is_disabled = flag()?,
            Meaning::Authoring(ty) => {
                let text = rustc_hash::FxBuildHasher.hash_one(json);
                self.authoring.push(((ty.read)(json, dialect)?, text));
            }
        }
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.authoring.is_empty() && self.is_static.is_none() && self.is_disabled.is_none()
    }

    /// The names of its components, and of the flags that are set.
    pub(super) fn names(&self) -> impl Iterator<Item = String> {
        let flags = [(self.is_static, "Static"), (self.is_disabled, "Disabled")];
        let flags = flags.into_iter().filter(|&(flag, _)| flag == Some(true));
        let authoring = self.authoring.iter().map(|(authoring, _)| authoring.name.to_string());
        authoring.chain(flags.map(|(_, name)| name.to_owned()))
    }

    fn text_of(&self, id: TypeId) -> Option<u64> {
        let mut all = self.authoring.iter();
        all.find(|(authoring, _)| authoring.id == id).map(|&(_, text)| text)
    }

    /// Adds those of `other` that it does not have itself.
    pub(super) fn inherit(&mut self, other: &Self) {
        let is_new = |(shared, _): &&(Authoring, _)| self.text_of(shared.id).is_none();
        let new: Vec<_> = other.authoring.iter().filter(is_new).cloned().collect();
        self.authoring.extend(new);
        self.is_static = self.is_static.or(other.is_static);
        self.is_disabled = self.is_disabled.or(other.is_disabled);
    }

    /// The name of one that `other` has with another value, and that `above` does not settle.
    pub(super) fn conflict(&self, other: &Self, above: &Self) -> Option<String> {
        let differs = |(authoring, text): &&(Authoring, u64)| {
            let id = authoring.id;
            above.text_of(id).is_none() && self.text_of(id).is_some_and(|own| own != *text)
        };
        let flags = [self, other, above].map(|it| [it.is_static, it.is_disabled]);
        let flag_differs = |&(flag, _): &(usize, _)| matches!(flags.map(|it| it[flag]), [Some(a), Some(b), None] if a != b);
        let flag = ["Static", "Disabled"].into_iter().enumerate().find(flag_differs);
        let authoring = other.authoring.iter().find(differs).map(|(it, _)| it.name.to_string());
        authoring.or(flag.map(|(_, name)| name.to_owned()))
    }

    pub(super) fn apply(&self, node: Node) -> Node {
        Node { authoring: self.authoring.iter().map(|(it, _)| it.clone()).collect(), ..node }
            .with_static(self.is_static == Some(true))
            .with_active(self.is_disabled != Some(true))
    }
}
