//! What a component type says of others: what it requires, excludes and links to, and who acts on its changes.

use std::any::Any;

use super::kind::Kind;
use super::{AnyComponent, ComponentType, Place, ValueList};
use crate::util::name::Label;

/// The part of a type's options that structural changes act on.
#[derive(Clone, Copy)]
pub struct Relations {
    /// `#[component(requires(..))]`.
    pub requires: &'static [Required],
    /// `#[component(exclusive = ..)]`.
    pub set: Option<SetName>,
    /// Its side of a link.
    pub side: Side,
    /// `#[index]`.
    pub key: KeyKind,
    /// Whether it has `on_insert` or `on_discard`.
    pub has_hooks: bool,
    /// The functions for all that, in a type that only the world's layer knows.
    pub rules: &'static (dyn Any + Sync),
}

/// Which end of a link a component is on.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are named after the options of a link")]
pub enum Side {
    Neither,
    Link { owned: bool, acyclic: bool },
    Sources { owned: bool },
}

/// Whether a component has a key.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum KeyKind {
    None,
    Plain,
    Unique,
}

impl Relations {
    /// For a type that has none.
    pub const NONE: Self = Self {
        requires: &[],
        set: None,
        side: Side::Neither,
        key: KeyKind::None,
        has_hooks: false,
        rules: &(),
    };

    /// Whether only the world may write a part of it.
    pub(crate) const fn is_guarded(&self) -> bool {
        !matches!(self.side, Side::Neither) || matches!(self.key, KeyKind::Unique)
    }

    /// Whether it is a link whose changes concern only the lists of its targets.
    pub(crate) const fn is_plain_link(&self) -> bool {
        matches!(self.side, Side::Link { .. })
            && !self.has_hooks
            && !matches!(self.key, KeyKind::Unique)
    }

    /// Whether the world has more to do than move a row when a value comes or goes.
    pub(crate) const fn is_ruled(&self) -> bool {
        self.is_guarded() || self.has_hooks
    }
}

/// Components of which an entity has at most one. Declare it with [`#[component_set]`](macro@crate::component_set).
///
/// See [`component_set`](macro@crate::component_set) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a set of components",
    note = "declare it as `#[component_set] struct {Self};`"
)]
pub trait ComponentSet: 'static {
    #[doc(hidden)]
    const KEY: u64;
}

/// A [`ComponentSet`] as plain data.
#[derive(Clone, Copy)]
pub struct SetName {
    pub(crate) label: Label,
    pub(crate) key: u64,
}

impl SetName {
    /// The name of `S`.
    pub const fn of<S: ComponentSet>() -> Self {
        Self { label: Label::of::<S>(), key: S::KEY }
    }
}

/// One entry of `requires(..)`.
pub struct Required(&'static dyn MakeValue);

trait MakeValue: Sync {
    fn ty(&self) -> &'static ComponentType;
    fn list(&self) -> ValueList;
    fn push_to(&self, list: &mut ValueList);
}

impl<T: AnyComponent> MakeValue for fn() -> T {
    fn ty(&self) -> &'static ComponentType {
        ComponentType::of::<T>()
    }

    fn list(&self) -> ValueList {
        ValueList::of::<T>(Vec::new())
    }

    fn push_to(&self, list: &mut ValueList) {
        list.push(self());
    }
}

impl Required {
    /// `make` is called for each entity that lacks a `T`.
    pub const fn new<T: AnyComponent>(make: &'static fn() -> T) -> Self {
        Self(make)
    }

    /// Fails the build unless `T` can be required, with a value of its own or without.
    pub const fn check<T: AnyComponent>(has_value: bool) {
        assert!(
            !T::SPEC.options.relations.is_guarded(),
            "a link or a component with a unique key cannot be required, since no one value suits every entity; \
             put it in a bundle instead"
        );
        assert!(
            !matches!(T::Kind::PLACE, Place::Local)
                && T::SPEC.options.key != super::LocalEntity::SPEC.options.key,
            "what is local cannot be required, since a restore or a save does not bring it back; insert it where \
             `Added` finds the other component"
        );
        assert!(
            !(has_value && matches!(T::Kind::PLACE, Place::Chunk)),
            "a `chunk` component starts as its default in each chunk; require it without a value"
        );
    }

    pub(crate) fn ty(&self) -> &'static ComponentType {
        self.0.ty()
    }

    pub(crate) fn list(&self) -> ValueList {
        self.0.list()
    }

    pub(crate) fn push_to(&self, list: &mut ValueList) {
        self.0.push_to(list);
    }
}

/// `Default`, with a message for required components.
#[diagnostic::on_unimplemented(
    message = "the required component `{Self}` has no default",
    label = "not `Default`",
    note = "derive `Default` for it, or give a value, as in `requires({Self} = ..)`"
)]
pub trait RequiredDefault: Sized {
    /// `Default::default`.
    fn make() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> RequiredDefault for T {
    fn make() -> Self {
        Self::default()
    }
}

impl ComponentType {
    #[inline(always)]
    pub(crate) const fn relations(&self) -> &'static Relations {
        self.options.relations
    }

    /// Whether both are members of one [set](macro@crate::component_set).
    pub fn shares_set_with(&self, other: &Self) -> bool {
        matches!((self.relations().set, other.relations().set), (Some(a), Some(b)) if a.label.id == b.label.id)
    }

    /// Whether an entity with these types meets a requirement for this one.
    pub(crate) fn is_met_by(&self, types: &[&'static Self]) -> bool {
        types.iter().any(|&ty| ty == self || ty.shares_set_with(self))
    }
}

/// The first two of `types` that are members of one set, in words.
pub(crate) fn find_rivals(types: &[&'static ComponentType]) -> Option<String> {
    types.iter().enumerate().find_map(|(place, second)| {
        let set = second.relations().set?.label;
        let first = types[..place].iter().find(|first| first.shares_set_with(second))?;
        Some(format!("`{first}` and `{second}`, which exclude each other as members of `{set}`"))
    })
}
