//! Sets of components that are spawned, inserted or removed together.

use std::any::Any;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::form::{Form, write_lane};
use super::kind::Kind;
use super::thread_bound::ThreadBound;
use super::{AnyComponent, AnyValue, ComponentType, LocalEntity, Place, Prefab, Side, Stored};
use crate::entity::Entity;

/// A component, a tuple of bundles, or a struct with `#[derive(Bundle)]`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Armour(u32);
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
/// # let mut world = World::new();
/// fn monster(health: u32) -> impl Bundle {
///     (Enemy, Health(health))
/// }
///
/// let knight = world.spawn((monster(10), Armour(5)));
/// assert!(world.has::<Enemy>(knight) && world.has::<Armour>(knight));
/// ```
///
/// # Safety
///
/// `visit_components` must show each component of `TYPES` once, in order, and do nothing else. The
/// value must consist of those components alone, since storage moves them out and forgets the rest.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a component nor a bundle",
    label = "not a bundle",
    note = "add `#[derive(Component)]` to it, or `#[derive(Bundle)]` if its fields are components",
    note = "the element of a dynamic buffer goes in as `Buffer::from([element])`",
    note = "in a tuple this holds for each element, and there are at most 16; nest tuples for more"
)]
pub unsafe trait Bundle: Sized + 'static {
    #[doc(hidden)]
    const TYPES: BundleTypes;

    #[doc(hidden)]
    fn visit_components<V: Visitor>(&mut self, visitor: &mut V);
}

/// Is shown the components of a bundle.
pub trait Visitor {
    /// Takes the next component.
    fn component<T: AnyComponent>(&mut self, value: &mut T);
}

/// The component types of a bundle.
#[derive(Clone, Copy)]
pub enum BundleTypes {
    /// One component.
    One(&'static ComponentType),
    /// Nested bundles.
    Many(&'static [BundleTypes]),
}

impl BundleTypes {
    pub(crate) fn types(self) -> Vec<&'static ComponentType> {
        match self {
            Self::One(ty) => vec![ty],
            Self::Many(parts) => parts.iter().flat_map(|part| part.types()).collect(),
        }
    }

    pub(crate) fn each(self, visit: &mut dyn FnMut(&'static ComponentType)) {
        match self {
            Self::One(ty) => visit(ty),
            Self::Many(parts) => parts.iter().for_each(|part| part.each(visit)),
        }
    }

    /// Whether these are its types, in order. It does not allocate.
    pub(crate) fn types_are(self, mut types: impl Iterator<Item = &'static ComponentType>) -> bool {
        self.starts(&mut types) && types.next().is_none()
    }

    fn starts(self, types: &mut dyn Iterator<Item = &'static ComponentType>) -> bool {
        match self {
            Self::One(ty) => types.next() == Some(ty),
            Self::Many(parts) => parts.iter().all(|part| part.starts(types)),
        }
    }

    /// The number of components.
    pub(crate) const fn len(self) -> usize {
        match self {
            Self::One(_) => 1,
            Self::Many([]) => 0,
            Self::Many([first, rest @ ..]) => first.len() + Self::Many(rest).len(),
        }
    }

    /// How many components are shared, how many managed, how many cleanup components, how many local, and how many
    /// `LocalEntity`.
    const fn census(self) -> [usize; 5] {
        match self {
            Self::One(ty) => [
                matches!(ty.place, Place::Table) as usize,
                ty.managed as usize,
                ty.options.cleanup as usize,
                ty.is_local() as usize,
                (ty.options.key == LocalEntity::SPEC.options.key) as usize,
            ],
            Self::Many([]) => [0; 5],
            Self::Many([first, rest @ ..]) => {
                let (a, b) = (first.census(), Self::Many(rest).census());
                [a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4] + b[4]]
            }
        }
    }

    pub(crate) const fn has_shared(self) -> bool {
        self.census()[0] > 0
    }

    pub(crate) const fn has_managed(self) -> bool {
        self.census()[1] > 0
    }

    pub(crate) const fn has_cleanup(self) -> bool {
        self.census()[2] > 0
    }

    pub(crate) const fn has_local(self) -> bool {
        self.census()[3] > 0
    }

    /// Whether it has local components, and no others.
    pub(crate) const fn is_all_local(self) -> bool {
        self.has_local() && self.census()[3] == self.len()
    }

    pub(crate) const fn makes_local_entity(self) -> bool {
        self.census()[4] > 0
    }

    /// Appends those of its components that are local, or the others.
    const fn pick(self, is_local: bool, picked: &mut PickedTypes) {
        match self {
            Self::One(ty) if ty.is_local() == is_local => {
                assert!(
                    picked.1 < picked.0.len(),
                    "a bundle with a local component holds at most 64 of each sort"
                );
                (picked.0[picked.1], picked.1) = (self, picked.1 + 1);
            }
            Self::One(_) | Self::Many([]) => {}
            Self::Many([first, rest @ ..]) => {
                first.pick(is_local, picked);
                Self::Many(rest).pick(is_local, picked);
            }
        }
    }

    /// Whether any thread can place it with none of the user's code: each value is `Send`, has a row, and holds no id.
    pub(crate) const fn is_inert(self) -> bool {
        match self {
            Self::One(ty) => {
                matches!(ty.place, Place::Row) && !ty.managed && ty.map_entities.is_none()
            }
            Self::Many([]) => true,
            Self::Many([first, rest @ ..]) => first.is_inert() && Self::Many(rest).is_inert(),
        }
    }

    pub(crate) fn has(self, wanted: &ComponentType) -> bool {
        match self {
            Self::One(ty) => ty == wanted,
            Self::Many(parts) => parts.iter().any(|part| part.has(wanted)),
        }
    }

    pub(crate) fn has_prefab(self) -> bool {
        self.has(ComponentType::of::<Prefab>())
    }

    const fn has_sources(self) -> bool {
        match self {
            Self::One(ty) => matches!(ty.relations().side, Side::Sources { .. }),
            Self::Many([]) => false,
            Self::Many([first, rest @ ..]) => first.has_sources() || Self::Many(rest).has_sources(),
        }
    }

    /// Whether it has a link, a unique key or hooks.
    pub(crate) const fn has_ruled(self) -> bool {
        match self {
            Self::One(ty) => ty.relations().is_ruled(),
            Self::Many([]) => false,
            Self::Many([first, rest @ ..]) => first.has_ruled() || Self::Many(rest).has_ruled(),
        }
    }

    /// Whether adding or removing it may be more than a move of the row. The edge of the change then says.
    pub(crate) const fn may_be_ruled(self) -> bool {
        match self {
            Self::One(ty) => {
                let relations = ty.relations();
                relations.is_ruled()
                    || relations.set.is_some()
                    || !relations.requires.is_empty()
                    || ty.options.key == Prefab::SPEC.options.key
            }
            Self::Many([]) => false,
            Self::Many([first, rest @ ..]) => {
                first.may_be_ruled() || Self::Many(rest).may_be_ruled()
            }
        }
    }

    /// Whether a despawned entity can take it.
    pub(crate) const fn is_all_cleanup(self) -> bool {
        self.census()[2] == self.len()
    }
}

#[diagnostic::do_not_recommend]
// SAFETY: The value is its one component.
unsafe impl<T: AnyComponent> Bundle for T {
    const TYPES: BundleTypes = BundleTypes::One(ComponentType::of::<T>());

    #[inline(always)]
    fn visit_components<V: Visitor>(&mut self, visitor: &mut V) {
        visitor.component(self);
    }
}

/// The functions that users give a bundle to name `CHECK` first, so that the error points to the user's own call.
pub(crate) struct FromUser<B>(std::marker::PhantomData<B>);

impl<B: Bundle> FromUser<B> {
    pub(crate) const CHECK: () = {
        assert!(
            !B::TYPES.has_sources(),
            "a list of sources cannot be inserted, set or removed, since the world keeps it\nhelp: give the sources their \
             links, or call `move_source` or `unlink_sources`"
        );
        assert!(
            !B::TYPES.makes_local_entity(),
            "an entity is local from its spawn to its end, so `LocalEntity` cannot be inserted or removed\nhelp: call `spawn_local`"
        );
    };
}

macro_rules! tuple {
    ($($ty:ident $var:ident)*) => {
        // SAFETY: Both items list the elements in order.
        unsafe impl<$($ty: Bundle),*> Bundle for ($($ty,)*) {
            const TYPES: BundleTypes = BundleTypes::Many(&[$($ty::TYPES),*]);

            #[inline(always)]
            fn visit_components<V: Visitor>(&mut self, _visitor: &mut V) {
                let ($($var,)*) = self;
                $($var.visit_components(_visitor);)*
            }
        }
    };
}
for_tuples!(tuple);

/// Some types, and their number.
type PickedTypes = ([BundleTypes; 64], usize);

/// The local components of a bundle that has some, or its others. It owns only those.
pub(crate) struct Part<B: Bundle, const LOCAL: bool>(MaybeUninit<B>);

impl<B: Bundle, const LOCAL: bool> Part<B, LOCAL> {
    const PICKED: &PickedTypes = &{
        let mut picked = ([BundleTypes::Many(&[]); 64], 0);
        if B::TYPES.has_local() {
            B::TYPES.pick(LOCAL, &mut picked);
        }
        picked
    };
}

impl<B: Bundle> Part<B, false> {
    /// The others, and the local ones.
    pub(crate) fn split(bundle: B) -> (Self, Part<B, true>) {
        assert!(B::TYPES.has_local());
        let bundle = MaybeUninit::new(bundle);
        // SAFETY: A `MaybeUninit` owns nothing, and each part takes over only its own components.
        (Self(unsafe { std::ptr::read(&bundle) }), Part(bundle))
    }
}

impl<B: Bundle> Part<B, true> {
    /// Hands over each component.
    pub(crate) fn take_each(self, taker: &mut impl Taker) {
        struct Taking<'a, K>(&'a mut K);
        impl<K: Taker> Visitor for Taking<'_, K> {
            fn component<T: AnyComponent>(&mut self, value: &mut T) {
                // SAFETY: The part is forgotten, and shows each component once.
                self.0.take(unsafe { std::ptr::read(value) });
            }
        }
        std::mem::ManuallyDrop::new(self).visit_components(&mut Taking(taker));
    }
}

/// Is given the components of a bundle.
pub(crate) trait Taker {
    fn take<T: AnyComponent>(&mut self, value: T);
}

// SAFETY: Both items keep the components of `B` that are of its sort, in order, and it owns no others.
unsafe impl<B: Bundle, const LOCAL: bool> Bundle for Part<B, LOCAL> {
    const TYPES: BundleTypes = BundleTypes::Many(Self::PICKED.0.split_at(Self::PICKED.1).0);

    #[inline(always)]
    fn visit_components<V: Visitor>(&mut self, visitor: &mut V) {
        struct Picking<'a, V, const LOCAL: bool>(&'a mut V);
        impl<V: Visitor, const LOCAL: bool> Visitor for Picking<'_, V, LOCAL> {
            #[inline(always)]
            fn component<T: AnyComponent>(&mut self, value: &mut T) {
                if const { matches!(T::Kind::PLACE, Place::Local) == LOCAL } {
                    self.0.component(value);
                }
            }
        }
        // SAFETY: A bundle only shows its components, and those of the other part are not looked at.
        unsafe { &mut *self.0.as_mut_ptr() }.visit_components(&mut Picking::<V, LOCAL>(visitor));
    }
}

impl<B: Bundle, const LOCAL: bool> Drop for Part<B, LOCAL> {
    fn drop(&mut self) {
        struct Dropping;
        impl Visitor for Dropping {
            fn component<T: AnyComponent>(&mut self, value: &mut T) {
                // SAFETY: The part owns the component, and shows it once.
                unsafe { std::ptr::drop_in_place(value) }
            }
        }
        self.visit_components(&mut Dropping);
    }
}

/// Rewrites the entity ids in every component of a bundle.
#[inline]
pub(crate) fn map_bundle<B: Bundle>(bundle: &mut B, map: &mut dyn FnMut(Entity) -> Entity) {
    struct Mapping<'a>(&'a mut dyn FnMut(Entity) -> Entity);
    impl Visitor for Mapping<'_> {
        #[inline]
        fn component<T: AnyComponent>(&mut self, value: &mut T) {
            if let Some(map_entities) = T::SPEC.map_entities {
                map_entities(value, self.0);
            }
        }
    }
    bundle.visit_components(&mut Mapping(map));
}

/// A bundle that is `Send`: one with a managed component is bound to its thread.
pub(crate) struct Sendable<B: 'static>(ThreadBound<B>);

impl<B: Bundle> Sendable<B> {
    #[inline]
    pub(crate) fn new(bundle: B) -> Self {
        if const { B::TYPES.has_managed() } {
            Self(ThreadBound::new(bundle))
        } else {
            // SAFETY: A bundle is only its components, and all but managed ones are `Send + Sync`.
            Self(unsafe { ThreadBound::unbound(bundle) })
        }
    }

    /// A clone, or a type in the bundle that cannot be cloned.
    pub(crate) fn try_clone(&mut self) -> Result<Self, &'static ComponentType> {
        match clone_bundle(self.0.get_mut()) {
            Ok(bundle) => Ok(Self::new(bundle)),
            Err(ty) => Err(ty),
        }
    }

    #[inline]
    pub(crate) fn into_inner(self) -> B {
        self.0.into_inner()
    }
}

/// Writes the clone of each component where the original has it. Dropping it drops the clones.
struct Cloning {
    /// The address and the size of the original.
    original: (usize, usize),
    copy: *mut u8,
    written: Vec<(*mut u8, unsafe fn(*mut u8))>,
    refused: Option<&'static ComponentType>,
}

impl Cloning {
    fn place(&self, address: usize, size: usize) -> *mut u8 {
        let (offset, room) = (address.wrapping_sub(self.original.0), self.original.1);
        assert!(offset <= room && size <= room - offset, "a bundle holds its components");
        self.copy.wrapping_add(offset)
    }
}

/// # Safety
///
/// `place` must hold a `T` that is never used again.
unsafe fn drop_one<T>(place: *mut u8) {
    // SAFETY: `Cloning` lists only places that it wrote a `T` to, and drops each once.
    unsafe { place.cast::<T>().drop_in_place() }
}

impl Visitor for Cloning {
    fn component<T: AnyComponent>(&mut self, value: &mut T) {
        let place = self.place((&raw const *value).addr(), size_of::<T>());
        let clone = match (T::SPEC.clone, T::SPEC.blank) {
            (Some(clone), _) => clone(value),
            (None, Some(blank)) => blank(),
            (None, None) => return self.refused = Some(ComponentType::of::<T>()),
        };
        // SAFETY: The place lies in the copy as `value` does in the original, so it is aligned.
        unsafe { place.cast::<T>().write(clone) };
        if const { std::mem::needs_drop::<T>() } {
            self.written.push((place, drop_one::<T>));
        }
    }
}

impl Drop for Cloning {
    fn drop(&mut self) {
        // SAFETY: Each place was written, and nobody has taken the copy.
        self.written.iter().for_each(|&(place, drop)| unsafe { drop(place) });
    }
}

/// Clones a bundle one component at a time, as its type is not known to be `Clone`. It may find a type in it that is neither `Clone` nor `no_snapshot`.
fn clone_bundle<B: Bundle>(bundle: &mut B) -> Result<B, &'static ComponentType> {
    let mut copy = MaybeUninit::<B>::uninit();
    let mut cloning = Cloning {
        original: ((&raw const *bundle).addr(), size_of::<B>()),
        copy: (&raw mut copy).cast(),
        written: Vec::new(),
        refused: None,
    };
    bundle.visit_components(&mut cloning);
    if let Some(ty) = cloning.refused {
        return Err(ty);
    }
    cloning.written.clear();
    // SAFETY: A bundle consists of the components that it visits, and each has been written.
    Ok(unsafe { copy.assume_init() })
}

/// Values of one component type, each for one row. It erases a `Vec<Option<Stored<T>>>`.
pub(crate) struct ValueList {
    ty: &'static ComponentType,
    values: Box<AnyValue>,
    write: unsafe fn(&mut AnyValue, Range<usize>, *mut u8, usize),
    take_boxed: fn(&mut AnyValue, usize) -> Box<AnyValue>,
    clear: fn(&mut AnyValue),
}

fn typed<T: AnyComponent>(values: &mut AnyValue) -> &mut Vec<Option<Stored<T>>> {
    (values as &mut dyn Any).downcast_mut().expect("a list has one type")
}

impl ValueList {
    pub(crate) fn of<T: AnyComponent>(values: Vec<Option<Stored<T>>>) -> Self {
        fn take<T: AnyComponent>(values: &mut AnyValue, index: usize) -> Stored<T> {
            typed::<T>(values)[index].take().expect("a value goes to one row")
        }
        Self {
            ty: ComponentType::of::<T>(),
            values: Box::new(values),
            // SAFETY: The caller of `write` gives it a vacant place in a column of `T`.
            write: |values, indices, first, row| unsafe {
                for (value, row) in typed::<T>(values)[indices].iter_mut().zip(row..) {
                    match value.take().expect("a value goes to one row") {
                        value if T::ColumnForm::IS_LANES => write_lane(first, row, value),
                        value => first.cast::<Stored<T>>().add(row).write(value),
                    }
                }
            },
            take_boxed: |values, index| Box::new(take::<T>(values, index)),
            clear: |values| typed::<T>(values).clear(),
        }
    }

    pub(crate) fn ty(&self) -> &'static ComponentType {
        self.ty
    }

    pub(super) fn push<T: AnyComponent>(&mut self, value: T) {
        typed::<T>(&mut *self.values).push(Some(T::Kind::wrap(value)));
    }

    /// Moves values to the rows from `row` on, of the column that starts at `first`.
    ///
    /// # Safety
    ///
    /// The column is of the list's type and has a value per row, and the rows are vacant and within its capacity.
    #[inline]
    pub(crate) unsafe fn write_many(&mut self, indices: Range<usize>, first: *mut u8, row: usize) {
        // SAFETY: The function was made for the list's type, and the caller has the places for it.
        unsafe { (self.write)(&mut *self.values, indices, first, row) }
    }

    pub(crate) fn take_boxed(&mut self, index: usize) -> Box<AnyValue> {
        (self.take_boxed)(&mut *self.values, index)
    }

    pub(crate) fn clear(&mut self) {
        (self.clear)(&mut *self.values);
    }
}
