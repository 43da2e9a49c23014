//! Links, as types: the edge on a source, and its entry in the list on the target.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use super::departures::Departures;
use super::kind::Guarded;
use super::relations::{Relations, Side};
use super::{AnyElement, Buffer, Component, ComponentFns, ComponentOptions, CopyProof, StateHash};
use crate::entity::{Entity, MapEntities};
use crate::util::anchor::AnchorFn;

/// A component or buffer element that names a *target*, declared with `#[component(link)]`. The entity that has
/// it is its *source*, and stands in the target's [`Sources`].
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// use ecs_core::Link;
///
/// #[derive(Component)]
/// #[component(link)]
/// struct StoredIn(Entity);
///
/// fn nesting<R: Link>(world: &World, entity: Entity) -> usize {
///     world.ancestors_by::<R>(entity).count()
/// }
///
/// let chest = world.spawn(());
/// let sword = world.spawn(StoredIn(chest));
/// assert_eq!(nesting::<StoredIn>(&world, sword), 1);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a link",
    note = "declare it with `#[derive(Component)]` and `#[component(link)]`"
)]
pub trait Link: End<Link = Self> {
    /// The component that a source has: `Self`, or `Buffer<Self>`.
    type Holder: Path<End = Self>;
    /// The element of its [`Sources`].
    type Source: SourceElement<Link = Self> + Into<Entity>;

    #[doc(hidden)]
    const IS_OWNED: bool;
    #[doc(hidden)]
    const IS_ACYCLIC: bool;
}

/// A link with `acyclic`.
///
/// See [`Link`](crate::Link) for an example.
#[diagnostic::on_unimplemented(
    message = "the link `{Self}` may form cycles, so it has no top",
    note = "declare it with `#[component(link, acyclic)]`"
)]
pub trait Acyclic: Link {}

/// The entities that link to this one with `R`, oldest link first. It is absent if there are none.
///
/// The world keeps it, so it can only be read.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// #[derive(Component)]
/// #[component(link)]
/// struct StoredIn(Entity);
///
/// let chest = world.spawn(());
/// let [sword, rope] = [(); 2].map(|()| world.spawn(StoredIn(chest)));
/// let contents = world.get::<Sources<StoredIn>>(chest).unwrap();
/// assert!(contents.iter().map(|item| item.0).eq([sword, rope]));
/// ```
pub type Sources<R> = Buffer<<R as Link>::Source>;

/// One end of an edge, which names the entity at the other.
///
/// # Safety
///
/// Only this crate and its macros implement it. `far` reads a field that no [`Edit`](crate::Edit) reaches.
#[allow(missing_docs, reason = "it is not for users")]
pub unsafe trait End: Sized + Send + Sync + 'static {
    type Link: Link;
    const IS_SOURCE: bool = false;

    fn far(&self) -> Entity;
}

/// For a single link or a unique key.
#[derive(Debug)]
pub enum One {}

/// For a buffer of edges or a key that entities share.
#[derive(Debug)]
pub enum Many {}

/// A component that leads to other entities: a single link, the `Buffer` of a buffer link, or [`Sources`].
///
/// # Safety
///
/// Only this crate and its macros implement it. `ends` gives the same for as long as the value is not written.
#[diagnostic::on_unimplemented(
    message = "`{Self}` leads to no other entity",
    note = "name a link `R` that has `#[component(link)]`, `Buffer<R>` if it has `buffer` too, or `Sources<R>`"
)]
#[allow(missing_docs, reason = "it is not for users")]
pub unsafe trait Path: Component<Kind = Guarded> + Send + Sync {
    #[doc(hidden)]
    type End: End;
    #[doc(hidden)]
    type Arity;
    #[doc(hidden)]
    const IS_MANY: bool = false;

    #[doc(hidden)]
    fn ends(&self) -> &[Self::End];
    #[doc(hidden)]
    fn ends_mut(&mut self) -> &mut [Self::End];
    #[doc(hidden)]
    fn of_end(end: Self::End) -> Self;

    /// Only a buffer does these.
    #[doc(hidden)]
    fn push_end(&mut self, _: Self::End) {}
    #[doc(hidden)]
    fn extract(&mut self, _is_gone: impl FnMut(&Self::End) -> bool, _take: impl FnMut(Self::End)) {}
}

// SAFETY: The elements of a buffer change only through `&mut`, as far as its slice shows.
unsafe impl<E: End + AnyElement<Kind = Guarded>> Path for Buffer<E> {
    type End = E;
    type Arity = Many;
    const IS_MANY: bool = true;

    #[inline(always)]
    fn ends(&self) -> &[E] {
        self
    }

    fn ends_mut(&mut self) -> &mut [E] {
        self
    }

    fn of_end(end: E) -> Self {
        Self::from([end])
    }

    fn push_end(&mut self, end: E) {
        self.push(end);
    }

    fn extract(&mut self, is_gone: impl FnMut(&E) -> bool, take: impl FnMut(E)) {
        self.extract_with(is_gone, take);
    }
}

/// The element of a list of sources.
#[allow(missing_docs, reason = "it is not for users")]
pub trait SourceElement: End + AnyElement<Kind = Guarded, Gaps = Departures<Self>> + Copy {
    fn new(source: Entity) -> Self;
}

/// An element of [`Sources<R>`], unless the link has named a type of its own with `sources = ..`.
///
/// See [`Sources`](crate::Sources) for an example.
pub struct Source<R>(pub Entity, PhantomData<fn() -> R>);

// SAFETY: The field is a plain id, and a list of sources has no `Edit`.
unsafe impl<R: Link> End for Source<R> {
    type Link = R;
    const IS_SOURCE: bool = true;

    #[inline(always)]
    fn far(&self) -> Entity {
        self.0
    }
}

/// What a link says of its list, for a [`Source`] to take over.
#[allow(missing_docs, reason = "it is not for users")]
pub trait ListsSources: Link {
    const LIST: SourcesSpec;
}

/// What the derive says of a list of sources.
#[allow(missing_docs, reason = "each is the option of that name")]
pub struct SourcesSpec {
    pub ident: &'static str,
    pub key: u64,
    pub no_save: bool,
    pub anchor: AnchorFn,
    pub rules: &'static (dyn std::any::Any + Sync),
}

impl<R: ListsSources> AnyElement for Source<R> {
    type Kind = Guarded;
    type Inline = [Self; 2];
    type Gaps = Departures<Self>;
    const SPEC: ComponentFns<Self> = source_fns::<Self>(&const { relations_of_list::<R>() });
}

impl<R: ListsSources> SourceElement for Source<R> {
    #[inline(always)]
    fn new(source: Entity) -> Self {
        Self(source, PhantomData)
    }
}

/// The relations of `Sources<R>`.
pub const fn relations_of_list<R: ListsSources>() -> Relations {
    Relations {
        side: Side::Sources { owned: R::IS_OWNED },
        rules: R::LIST.rules,
        ..Relations::NONE
    }
}

/// The description of the element of a list of sources.
pub const fn source_fns<S: SourceElement<Link: ListsSources>>(
    relations: &'static Relations,
) -> ComponentFns<S> {
    let SourcesSpec { ident, key, no_save, anchor, rules: _ } = S::Link::LIST;
    ComponentFns {
        options: ComponentOptions {
            ident,
            key,
            buffer: false,
            enableable: false,
            cleanup: false,
            derived: false,
            track_rows: false,
            no_save,
            no_snapshot: false,
            skips_state_hash: false,
            serde_skips: false,
            holds_entities: true,
            reach: None,
            write_groups: &[],
            relations,
            anchor,
        },
        clone: Some(|source| *source),
        copy: CopyProof::of_copy(),
        blank: None,
        state_hash: Some(|source, hasher| source.far().state_hash(hasher)),
        debug: Some(|source, f| fmt::Debug::fmt(&source.far(), f)),
        map_entities: Some(|source, map| *source = S::new(map(source.far()))),
        first_id: None,
    }
}

impl<R> Clone for Source<R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Source<R> {}

impl<R> PartialEq for Source<R> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<R> Eq for Source<R> {}

impl<R> PartialEq<Entity> for Source<R> {
    fn eq(&self, other: &Entity) -> bool {
        self.0 == *other
    }
}

impl<R> Hash for Source<R> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<R> fmt::Debug for Source<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<R> From<Source<R>> for Entity {
    fn from(source: Source<R>) -> Self {
        source.0
    }
}

impl<R> MapEntities for Source<R> {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.0 = map(self.0);
    }
}

/// A component with a guarded field, or the element of such a buffer, whose other fields an [`Edit`](crate::Edit) lends.
///
/// # Safety
///
/// Only this crate and its macros implement it. `edit` gives no way to write a target or a unique key.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no guarded field, so it needs no `Edit`",
    note = "take `&mut {Self}` instead; `Edit` is for links, and for components with `#[index(unique)]`"
)]
pub unsafe trait Editable: 'static {
    /// The component that is written.
    type Holder: Component<Kind = Guarded> + Send + Sync;
    /// A struct with the same fields: `&` to the guarded one, and `&mut` to the others. For a buffer, its [`EdgesMut`].
    type Fields<'a>;

    #[doc(hidden)]
    fn edit(holder: &mut Self::Holder) -> Self::Fields<'_>;
}

/// A type with a guarded field.
///
/// # Safety
///
/// As for `Editable`.
#[allow(missing_docs, reason = "it is not for users")]
pub unsafe trait OpenFields: 'static {
    type Open<'a>;

    fn open(&mut self) -> Self::Open<'_>;
}

// SAFETY: It only forwards.
unsafe impl<R: Editable<Holder = Self> + AnyElement<Kind = Guarded>> Editable for Buffer<R> {
    type Holder = Self;
    type Fields<'a> = R::Fields<'a>;

    #[inline(always)]
    fn edit(holder: &mut Self) -> R::Fields<'_> {
        R::edit(holder)
    }
}

/// The edges of a buffer link, with all but their targets open to writing.
///
/// See [`Edit`](crate::Edit) for an example.
pub struct EdgesMut<'a, R>(&'a mut [R]);

impl<'a, R: OpenFields> EdgesMut<'a, R> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn new(edges: &'a mut [R]) -> Self {
        Self(edges)
    }

    /// The fields of each edge, oldest first.
    #[inline]
    pub fn iter_mut(&mut self) -> <EdgesMut<'_, R> as IntoIterator>::IntoIter {
        EdgesMut(self.0).into_iter()
    }
}

impl<R> std::ops::Deref for EdgesMut<'_, R> {
    type Target = [R];

    #[inline]
    fn deref(&self) -> &[R] {
        self.0
    }
}

impl<'a, R: OpenFields> IntoIterator for EdgesMut<'a, R> {
    type Item = R::Open<'a>;
    type IntoIter = std::iter::Map<std::slice::IterMut<'a, R>, fn(&'a mut R) -> R::Open<'a>>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.0.iter_mut().map(R::open)
    }
}

impl<R: fmt::Debug> fmt::Debug for EdgesMut<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
