//! A component type: as a trait, and as plain data so that storage needs no generics.
//!
//! Layout, drop and identity come from `T` itself. Only the options and the safe, typed hooks
//! come from its `Component` implementation.

use std::alloc::Layout;
use std::any::{Any, TypeId};
use std::fmt;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};

use super::form::{Form, Rows, check_lanes};
use super::kind::Kind;
use super::{CopyProof, Copying, HashFn, Place, Relations, StateHasher};
use crate::entity::{Entity, MapEntities, MapFn, Mapper};
use crate::util::anchor::AnchorFn;
use crate::util::name::Label;
use crate::util::payload::dispose;

/// A type that entities can have, and that can be borrowed where it is stored. Only
/// [the derive](macro@crate::Component) implements it, for all but `lanes` components.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
/// # let mut world = World::new();
/// fn census<T: Component>(world: &mut World) -> usize {
///     world.query::<Entity, With<T>>().count()
/// }
///
/// world.spawn_batch([Enemy, Enemy]);
/// assert_eq!(census::<Enemy>(&mut world), 2);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    label = "not a component",
    note = "add `#[derive(Component)]` to it, or wrap it in a struct of your own that has that",
    note = "the element type `T` of a dynamic buffer is written `Buffer<T>` here"
)]
pub trait Component: AnyComponent<ColumnForm = Rows> {}

/// A [`Component`], or one with `#[component(lanes)]`. Generic code that needs no plain `&T` can take either.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// use ecs_core::{AnyComponent, Error};
///
/// #[derive(Component, Clone, Copy)]
/// #[component(lanes)]
/// struct Spark([f32; 4]);
///
/// fn wipe_out<T: AnyComponent>(world: &mut World) -> Result<usize, Error> {
///     world.select::<With<T>>().despawn()
/// }
///
/// world.spawn(Spark([0.0; 4]));
/// assert_eq!(wipe_out::<Spark>(&mut world)?, 1);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    label = "not a component",
    note = "add `#[derive(Component)]` to it, or wrap it in a struct of your own that has that",
    note = "the element type `T` of a dynamic buffer is written `Buffer<T>` here"
)]
pub trait AnyComponent: Sized + 'static {
    /// Where the values are kept: one of the types in [`kind`](super::kind).
    type Kind: Kind<Self>;

    /// How a column lays them out: [`Rows`] or [`Lanes`](super::kind::Lanes).
    type ColumnForm: Form<Self, Self::Kind>;

    #[doc(hidden)]
    const SPEC: ComponentFns<Self>;
}

/// Lets [`Lends`] ask something of `T`, and still be about another type.
pub trait Names {
    /// The component.
    type Value;
}

/// What a `lanes` component would need to be a `Component`. Nothing implements it; it is there for its message,
/// which the compiler would drop for that of `Component` if it were asked of the component itself.
#[diagnostic::on_unimplemented(
    message = "`{T}` is stored in lanes, so there is no `&{T}` or slice of it to borrow here",
    label = "declared with `#[component(lanes)]`",
    note = "on a world, use `value`, `value_mut` or `set`; queries and entity jobs take `&{T}` and `&mut {T}` as usual",
    note = "generic code takes it under the bound `T: AnyComponent`"
)]
pub trait Lends<T>: Names<Value = T> + Names<Value: AnyComponent<ColumnForm = Rows>> {}

/// What is lent for `&T` outside a job: that, or a [`Lane`](super::Lane).
pub type ValueRef<'a, T> =
    <<T as AnyComponent>::ColumnForm as Form<T, <T as AnyComponent>::Kind>>::Ref<'a>;

/// What is lent for `&mut T` outside a job: that, or a [`LaneMut`](super::LaneMut).
pub type ValueMut<'a, T> =
    <<T as AnyComponent>::ColumnForm as Form<T, <T as AnyComponent>::Kind>>::Mut<'a>;

/// A component with an enabled bit, declared with `#[component(enableable)]`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// use ecs_core::{Enableable, Error};
///
/// #[derive(Component)]
/// #[component(enableable)]
/// struct Shield;
///
/// fn switch_off<T: Component + Enableable>(world: &mut World) -> Result<usize, Error> {
///     world.select::<With<T>>().set_enabled::<T>(false)
/// }
///
/// let knight = world.spawn(Shield);
/// switch_off::<Shield>(&mut world)?;
/// assert_eq!(world.is_enabled::<Shield>(knight), Some(false));
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no enabled bit",
    label = "not enableable",
    note = "declare it with `#[component(enableable)]`"
)]
pub trait Enableable {
    #[doc(hidden)]
    const ONLY_A_MACRO_IMPLEMENTS_THIS: ();
}

/// The form in which a column holds `T`.
pub(crate) type Stored<T> = <<T as AnyComponent>::Kind as Kind<T>>::Stored;

/// What the derive found out about `T`. No value of any field can cause undefined behaviour.
pub struct ComponentFns<T> {
    /// What does not depend on `T`.
    pub options: ComponentOptions,
    /// `Clone::clone`.
    pub clone: Option<fn(&T) -> T>,
    /// Whether it is `Copy`.
    pub copy: CopyProof<T>,
    /// What a restore gives an entity that has lost its `no_snapshot` component.
    pub blank: Option<fn() -> T>,
    /// Absent if it is not `StateHash`, and its fields cannot be read one by one.
    pub state_hash: Option<HashFn<T>>,
    /// `Debug::fmt`.
    pub debug: Option<fn(&T, &mut fmt::Formatter<'_>) -> fmt::Result>,
    /// Present if a field can hold entities.
    pub map_entities: Option<MapFn<T>>,
    /// Present if a field is an id, which a job may be about to look up.
    pub first_id: Option<fn(&T) -> Entity>,
}

/// The name and options of a component type.
#[derive(Clone, Copy)]
pub struct ComponentOptions {
    /// The name without generic arguments, for compile-time messages.
    pub ident: &'static str,
    /// Tells types apart at compile time. Zero means that it cannot.
    pub key: u64,
    /// Whether `ident` names the element of a `Buffer`.
    pub buffer: bool,
    /// `#[component(enableable)]`.
    pub enableable: bool,
    /// `#[component(cleanup)]`.
    pub cleanup: bool,
    /// `#[component(derived)]`.
    pub derived: bool,
    /// `#[component(track_rows)]`.
    pub track_rows: bool,
    /// `#[component(no_save)]`.
    pub no_save: bool,
    /// `#[component(no_snapshot)]`.
    pub no_snapshot: bool,
    /// Whether `#[state_hash(skip)]` leaves all of it out of checksums.
    pub skips_state_hash: bool,
    /// Whether one of its own fields has `#[serde(skip)]` or the like.
    pub serde_skips: bool,
    /// Whether a field can hold entities, whatever the generic arguments are.
    pub holds_entities: bool,
    /// Present for a generic type: what its arguments add to that.
    pub reach: Option<fn() -> Reach>,
    /// The types whose write groups this one is in.
    pub write_groups: &'static [fn() -> &'static ComponentType],
    /// What it requires, excludes and links to.
    pub relations: &'static Relations,
    /// Links the systems and saved types of the crate that declares it.
    pub anchor: AnchorFn,
}

impl ComponentOptions {
    pub(crate) fn is_in_write_group<T: AnyComponent>(&self) -> bool {
        self.write_groups.iter().any(|group| group() == ComponentType::of::<T>())
    }
}

/// Hashes the place where a type is declared into a [`ComponentOptions::key`], with FNV-1a.
pub const fn type_key(place: &str) -> u64 {
    let mut key = 0xcbf2_9ce4_8422_2325_u64;
    let mut bytes = place.as_bytes();
    while let [byte, rest @ ..] = bytes {
        key = (key ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
        bytes = rest;
    }
    key | 1
}

/// Whether the ids in a type can be rewritten. Each has the name of the type that decides it.
#[derive(Clone, Copy, Debug)]
pub enum Reach {
    /// It has none.
    NoIds,
    /// They can.
    Mapped(&'static str),
    /// It may have one that cannot.
    Hidden(&'static str),
}

/// A shared value with its type erased.
pub(crate) type AnyValue = dyn Any + Send + Sync;

/// The run-time description of a component type. It prints as the type's name.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// use ecs_core::ComponentType;
///
/// #[derive(Component)]
/// #[component(cleanup)]
/// struct Socket(u16);
///
/// let player = world.spawn(Socket(80));
/// let ty = world.components_of(player).next().unwrap().ty();
/// assert_eq!(ty.id(), ComponentType::of::<Socket>().id());
/// assert!(ty.is_cleanup());
/// assert_eq!(ty.to_string(), "Socket");
/// ```
pub struct ComponentType {
    pub(crate) label: Label,
    pub(crate) options: ComponentOptions,
    pub(crate) layout: Layout,
    pub(crate) place: Place,
    pub(crate) managed: bool,
    /// Whether its columns are tiles. It is then `Copy`, has a value per row, and fits a `Room`.
    pub(crate) lanes: bool,
    pub(crate) has_first_id: bool,
    pub(crate) drop: Option<unsafe fn(*mut u8, usize)>,
    pub(crate) clone: Option<unsafe fn(Strided, Strided, usize)>,
    pub(crate) copying: Copying,
    /// Present for a component that snapshots leave out.
    pub(crate) blank: Option<unsafe fn(*mut u8)>,
    /// Whether its values count in a checksum.
    pub(crate) is_hashed: bool,
    /// Takes a value that nobody writes meanwhile.
    pub(crate) state_hash: Option<unsafe fn(*const u8, &mut StateHasher)>,
    /// Takes the first value of a column, and the indices of a block of values that nobody writes meanwhile.
    pub(crate) hash_block: Option<unsafe fn(*mut u8, Range<usize>, &mut StateHasher)>,
    pub(crate) default: Option<unsafe fn(*mut u8)>,
    pub(crate) debug: Option<unsafe fn(*const u8, &mut fmt::Formatter<'_>) -> fmt::Result>,
    pub(crate) map_entities: Option<unsafe fn(*mut u8, Mapper<'_>)>,
    pub(crate) shared: Option<SharedHooks>,
}

/// The first of several values, and how many values lie from one to the next.
pub(crate) type Strided = (*mut u8, usize);

pub(crate) struct SharedHooks {
    pub(crate) hash: fn(&AnyValue) -> u64,
    pub(crate) eq: fn(&AnyValue, &AnyValue) -> bool,
    /// Unlike `hash`, it is the same in every process.
    pub(crate) state_hash: fn(&AnyValue, &mut StateHasher),
    /// A clone with its entities mapped, or `None` if the type is not `Clone`.
    pub(crate) copy: fn(&AnyValue, Mapper<'_>) -> Option<Box<AnyValue>>,
}

impl ComponentType {
    /// The description of `T`.
    #[inline]
    pub const fn of<T: AnyComponent>() -> &'static Self {
        const { &Self::describe::<T>() }
    }

    /// Those of the components of a bundle, in its order.
    pub fn all_of<B: super::Bundle>() -> Vec<&'static Self> {
        B::TYPES.types()
    }

    /// Whether snapshots hold its values, as they do unless it is `local` or `no_snapshot`.
    pub fn is_snapshotted(&self) -> bool {
        !(self.is_local() || self.options.no_snapshot)
    }

    /// Whether it is a `chunk` component that is more than a tag.
    pub fn has_chunk_value(&self) -> bool {
        self.place == Place::Chunk && self.layout.size() > 0
    }

    const fn describe<T: AnyComponent>() -> Self {
        if T::ColumnForm::IS_LANES {
            check_lanes::<T>();
        }
        let spec = T::SPEC;
        let is_shared = matches!(T::Kind::PLACE, Place::Table);
        Self {
            label: Label::of::<T>(),
            options: spec.options,
            layout: Layout::new::<Stored<T>>(),
            place: T::Kind::PLACE,
            managed: T::Kind::MANAGED,
            lanes: T::ColumnForm::IS_LANES,
            has_first_id: spec.first_id.is_some(),
            drop: if std::mem::needs_drop::<Stored<T>>() { Some(drop_many::<T>) } else { None },
            clone: if spec.clone.is_some() { Some(clone_many::<T>) } else { None },
            copying: match spec.copy.0 {
                _ if T::ColumnForm::IS_LANES => Copying::Bits,
                Copying::Bits if T::Kind::MANAGED => Copying::Stamped,
                copying => copying,
            },
            blank: match (spec.blank, T::Kind::PLACE) {
                (Some(_), Place::Row) => Some(write_blank::<T>),
                _ => None,
            },
            is_hashed: size_of::<T>() > 0
                && !spec.options.skips_state_hash
                && !spec.options.no_snapshot,
            state_hash: match spec.state_hash {
                Some(_) if T::Kind::MANAGED => Some(hash_managed::<T>),
                // SAFETY: `&T` and `*const u8` are passed alike, and `Kind` promises that the stored
                // form is `T` itself unless it is managed.
                Some(read) => Some(unsafe {
                    std::mem::transmute::<HashFn<T>, unsafe fn(*const u8, &mut StateHasher)>(read)
                }),
                None => None,
            },
            hash_block: if spec.state_hash.is_some() && size_of::<T>() > 0 {
                Some(hash_block::<T>)
            } else {
                None
            },
            default: if T::Kind::DEFAULT.is_some() { Some(write_default::<T>) } else { None },
            debug: if spec.debug.is_some() { Some(debug::<T>) } else { None },
            map_entities: if spec.map_entities.is_some() { Some(map_entities::<T>) } else { None },
            shared: if is_shared {
                Some(SharedHooks {
                    hash: hash::<T>,
                    eq: eq::<T>,
                    state_hash: |value, hasher| {
                        T::SPEC.state_hash.iter().for_each(|read| read(typed(value), hasher))
                    },
                    copy: copy::<T>,
                })
            } else {
                None
            },
        }
    }

    /// The identity of the type.
    #[inline]
    pub fn id(&self) -> TypeId {
        self.label.id
    }

    /// The bytes that each entity's row spends on the type.
    pub(crate) const fn row_size(&self) -> usize {
        if matches!(self.place, Place::Row) { self.layout.size() } else { 0 }
    }

    /// Whether it is a `local` component.
    pub const fn is_local(&self) -> bool {
        matches!(self.place, Place::Local)
    }

    /// Whether a job can see the id in a row that it has not come to.
    pub(crate) const fn shows_id(&self) -> bool {
        self.has_first_id && matches!(self.place, Place::Row) && !self.lanes && !self.managed
    }

    /// Whether a world can copy values of the type.
    pub fn is_cloneable(&self) -> bool {
        self.clone.is_some()
    }

    /// Whether it is a `cleanup` component.
    pub fn is_cleanup(&self) -> bool {
        self.options.cleanup
    }
}

impl PartialEq for ComponentType {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for ComponentType {}

impl std::hash::Hash for ComponentType {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id().hash(state);
    }
}

impl fmt::Display for ComponentType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.label, f)
    }
}

impl fmt::Debug for ComponentType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

const DESCRIBED: &str = "`describe` installs a hook only where the type has it";

/// Drops every value, and passes the first panic on. A slice would abort at the second.
///
/// # Safety
///
/// `first` must start `count` stored `T`s that are never used again.
unsafe fn drop_many<T: AnyComponent>(first: *mut u8, count: usize) {
    for index in 0..count {
        let value = first.cast::<Stored<T>>().wrapping_add(index);
        let rest = Undropped {
            first: value.wrapping_add(1).cast(),
            count: count - index - 1,
            size: size_of::<Stored<T>>(),
            drop: drop_many::<T>,
        };
        // SAFETY: The place holds a stored `T` that its column no longer counts.
        unsafe { value.drop_in_place() };
        std::mem::forget(rest);
    }
}

/// The values after one whose destructor panics.
struct Undropped {
    first: *mut u8,
    count: usize,
    size: usize,
    drop: unsafe fn(*mut u8, usize),
}

impl Drop for Undropped {
    #[cold]
    fn drop(&mut self) {
        for value in (0..self.count).map(|index| self.first.wrapping_add(index * self.size)) {
            // SAFETY: `drop_many` was given this value, and has not come to it.
            let dropping = AssertUnwindSafe(|| unsafe { (self.drop)(value, 1) });
            panic::catch_unwind(dropping).unwrap_or_else(dispose);
        }
    }
}

/// Writes `count` clones, or none if one of them panics.
///
/// # Safety
///
/// `from` must step over `count` stored `T`s, and `to` over as many vacant places for them.
unsafe fn clone_many<T: AnyComponent>(from: Strided, to: Strided, count: usize) {
    struct Written<S>(*mut S, usize, usize);
    impl<S> Drop for Written<S> {
        fn drop(&mut self) {
            let Self(first, step, count) = *self;
            // SAFETY: These places were written below, and the caller still counts them vacant.
            (0..count).for_each(|i| unsafe { first.add(i * step).drop_in_place() });
        }
    }

    let clone = T::SPEC.clone.expect(DESCRIBED);
    let mut written = Written(to.0.cast::<Stored<T>>(), to.1, 0);
    for i in 0..count {
        // SAFETY: `i < count`, so the source holds a `T` and the target is vacant.
        unsafe {
            let original = T::Kind::peel(&*from.0.cast::<Stored<T>>().add(i * from.1));
            written.0.add(i * to.1).write(T::Kind::wrap(clone(original)));
        }
        written.2 += 1;
    }
    std::mem::forget(written);
}

/// # Safety
///
/// `place` must be a vacant place for a stored `T`.
unsafe fn write_default<T: AnyComponent>(place: *mut u8) {
    let value = T::Kind::wrap(T::Kind::DEFAULT.expect(DESCRIBED)());
    // SAFETY: The place is vacant, and laid out for a stored `T`.
    unsafe { place.cast::<Stored<T>>().write(value) }
}

/// # Safety
///
/// As for `write_default`.
unsafe fn write_blank<T: AnyComponent>(place: *mut u8) {
    let value = T::Kind::wrap(T::SPEC.blank.expect(DESCRIBED)());
    // SAFETY: The place is vacant, and laid out for a stored `T`.
    unsafe { place.cast::<Stored<T>>().write(value) }
}

/// # Safety
///
/// `value` must be a stored `T` that nobody writes meanwhile.
unsafe fn debug<T: AnyComponent>(value: *const u8, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    // SAFETY: The place holds a stored `T`, and its writers have been waited for.
    T::SPEC.debug.expect(DESCRIBED)(T::Kind::peel(unsafe { &*value.cast() }), f)
}

/// # Safety
///
/// `value` must be a stored `T` that nobody else uses meanwhile.
unsafe fn map_entities<T: AnyComponent>(value: *mut u8, map: Mapper<'_>) {
    // SAFETY: The place holds a stored `T`, which nothing else borrows.
    T::SPEC.map_entities.expect(DESCRIBED)(T::Kind::peel_mut(unsafe { &mut *value.cast() }), map);
}

/// # Safety
///
/// As for `debug`.
unsafe fn hash_managed<T: AnyComponent>(value: *const u8, hasher: &mut StateHasher) {
    // SAFETY: The caller promises a stored `T` that nobody writes.
    T::SPEC.state_hash.expect(DESCRIBED)(T::Kind::peel(unsafe { &*value.cast() }), hasher);
}

/// # Safety
///
/// `first` starts a column of `T` that has values at `indices`, which nobody writes meanwhile.
unsafe fn hash_block<T: AnyComponent>(
    first: *mut u8,
    indices: Range<usize>,
    hasher: &mut StateHasher,
) {
    let start = indices.start;
    hasher.write_block(
        indices.len(),
        #[inline(always)]
        move |nth, hasher| {
            // SAFETY: The index is one of the caller's.
            let value = unsafe { T::ColumnForm::read(first.cast(), start + nth) };
            T::SPEC.state_hash.expect(DESCRIBED)(&value, hasher);
        },
    );
}

/// The mapping of `T`, if it turns out to be one of the usual ways to hold ids.
#[inline]
pub(super) fn standard_mapping<T: ?Sized>() -> Option<MapFn<T>> {
    macro_rules! try_each {
        ($($ty:ty),*) => {$(
            if typeid::of::<T>() == TypeId::of::<$ty>() {
                return Some(|value, map| {
                    // SAFETY: Types with one id differ at most in lifetimes, and this one has none.
                    unsafe { &mut *std::ptr::from_mut(value).cast::<$ty>() }.map_entities(map);
                });
            }
        )*};
    }
    try_each!(Entity, Option<Entity>, Vec<Entity>);
    None
}

fn typed<T: AnyComponent>(value: &AnyValue) -> &T {
    value.downcast_ref().expect("a shared value is filed under its own type")
}

fn hash<T: AnyComponent>(value: &AnyValue) -> u64 {
    T::Kind::HASH.expect(DESCRIBED)(typed(value))
}

fn eq<T: AnyComponent>(a: &AnyValue, b: &AnyValue) -> bool {
    T::Kind::EQ.expect(DESCRIBED)(typed(a), typed(b))
}

fn copy<T: AnyComponent>(value: &AnyValue, map: Mapper<'_>) -> Option<Box<AnyValue>> {
    let mut copy = T::SPEC.clone?(typed(value));
    if let Some(map_entities) = T::SPEC.map_entities {
        map_entities(&mut copy, map);
    }
    Some(Box::new(T::Kind::wrap(copy)))
}

/// `value` as the float `F`, if that is its type.
#[inline(always)]
pub(crate) fn as_float<T, F: Float>(value: &mut T) -> Option<&mut F> {
    let is_float = typeid::of::<T>() == typeid::of::<F>();
    // SAFETY: The two are one type, since a float has no lifetime to differ in.
    is_float.then(|| unsafe { &mut *std::ptr::from_mut(value).cast() })
}

/// A type with no lifetime in it.
pub(crate) trait Float: 'static {}

impl Float for f32 {}
impl Float for f64 {}

/// A trait object that keeps its type's id beside it, so that a downcast takes no virtual call.
pub(crate) struct TypedBox<D: ?Sized>(TypeId, Box<D>);

impl<D: ?Sized> TypedBox<D> {
    /// `upcast` is the coercion to `dyn Any`.
    pub(crate) fn new(value: Box<D>, upcast: fn(&D) -> &dyn Any) -> Self {
        let any = upcast(&value);
        assert!(std::ptr::addr_eq(any, &*value) && size_of_val(any) == size_of_val(&*value));
        Self(any.type_id(), value)
    }

    #[inline(always)]
    pub(crate) fn is<T: 'static>(&self) -> bool {
        self.0 == TypeId::of::<T>()
    }

    #[inline(always)]
    pub(crate) fn downcast_mut<T: 'static>(&mut self) -> Option<&mut T> {
        // SAFETY: `new` found a value of this type to fill the box, and a trait object cannot change its type.
        self.is::<T>().then(|| unsafe { &mut *std::ptr::from_mut(&mut *self.1).cast() })
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self) -> &mut D {
        &mut self.1
    }
}
