//! The ways in which the derives read a field, and the choice between them.
//!
//! A derive writes `(&&&&&&&&Field::<T, _>::new(parts)).pick()`, where `parts` is a tuple of the same
//! for the parts of a container. Method resolution takes off one `&` at a time, so it picks the first
//! way in [`usual`] that `T` allows. All of that is types: the code that remains only reads.

#![allow(missing_docs, reason = "the traits are steps of the choice that the header describes")]

use std::any::{Any, TypeId, type_name};
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use super::values::by_type_id;
use super::{StateHash, StateHasher, Unread};
use crate::component::{AnyComponent, AnyElement, ComponentFns};

/// A way to read a `T`.
pub trait Way<T: ?Sized> {
    /// A type in `T` that cannot be read, whatever the value.
    #[inline]
    fn unreadable() -> Option<Unread> {
        None
    }

    fn read(value: &T, hasher: &mut StateHasher);
}

/// Stands for a `T` that is read in the way `W`.
pub struct Field<T: ?Sized, W>(PhantomData<fn(&T) -> W>);

impl<T: ?Sized, W> Field<T, W> {
    #[inline(always)]
    pub fn new(_parts: W) -> Self {
        Self(PhantomData)
    }
}

impl<T: ?Sized, W: Way<T>> Field<T, W> {
    /// Tells `hasher` if some values cannot be read, even if those at hand can.
    #[inline(always)]
    pub fn checked(self, hasher: &mut StateHasher) -> Self {
        if let Some(unread) = W::unreadable() {
            hasher.miss(unread);
        }
        self
    }

    /// For a `T` that depends on a generic parameter.
    #[inline(always)]
    pub fn generic(self) -> Field<T, Generic<W>> {
        Field(PhantomData)
    }

    #[inline(always)]
    pub fn read(&self, value: &T, hasher: &mut StateHasher) {
        W::read(value, hasher);
    }
}

macro_rules! steps {
    ($($step:ident $(<$constant:ident>)? for $receiver:ty => $way:ty where [$($bounds:tt)*];)*) => {$(
        pub trait $step<T: ?Sized, W $(, const $constant: usize)?> {
            #[inline(always)]
            fn pick(&self) -> Field<T, $way> {
                Field(PhantomData)
            }
        }

        impl<T: ?Sized, W $(, const $constant: usize)?> $step<T, W $(, $constant)?> for $receiver
        where
            $($bounds)*
        {
        }
    )*};
}

/// The choice, best first.
pub mod usual {
    pub use super::{
        AsComponent as _, AsElement as _, AsFloats as _, ByHash as _, ByParts as _,
        ByStateHash as _, Unsized as _,
    };
}

steps! {
    ByStateHash for &&&&&&&Field<T, W> => Own where [T: StateHash];
    AsComponent for &&&&&&Field<T, W> => Described where [T: AnyComponent];
    AsElement for &&&&&Field<T, W> => Element where [T: AnyElement];
    ByParts for &&&&Field<T, W> => W where [W: Way<T>];
    AsFloats<N> for &&&Field<T, W> => Floats<N> where [T: AsRef<[f32; N]> + Sized];
    ByHash for &&Field<T, W> => Hashed where [T: Hash + Sized];
    // `#[derive(Component)]` goes on with this, as a component need not be readable.
    ByTypeId for &Field<T, W> => Unknown where [T: Sized];
    Unsized for Field<T, W> => Unreadable where [];
}

/// `#[derive(StateHash)]` goes on with this, which is a compile error. It gives a way that any type
/// has, so that no further error follows from a container around `T`.
pub trait Required<T: ?Sized> {
    fn pick(&self) -> Field<T, Unreadable>
    where
        T: StateHash,
    {
        Field(PhantomData)
    }
}

impl<T: ?Sized, W> Required<T> for &Field<T, W> {}

fn no_way<T: ?Sized>() -> Unread {
    Unread::Type(type_name::<T>())
}

/// As `W`, with a refusal that asks for a bound.
pub struct Generic<W>(PhantomData<W>);

impl<T: ?Sized, W: Way<T>> Way<T> for Generic<W> {
    #[inline]
    fn unreadable() -> Option<Unread> {
        W::unreadable().map(Unread::in_generic)
    }

    #[inline]
    fn read(value: &T, hasher: &mut StateHasher) {
        let was_whole = hasher.unread().is_none();
        W::read(value, hasher);
        if was_whole && let Some(unread) = hasher.unread() {
            *unread = unread.in_generic();
        }
    }
}

/// Through `StateHash`.
pub struct Own;

impl<T: StateHash + ?Sized> Way<T> for Own {
    #[inline(always)]
    fn read(value: &T, hasher: &mut StateHasher) {
        if !value.is_frozen() {
            hasher.volatile();
        }
        value.state_hash(hasher);
    }
}

/// As the derive of the component says.
pub struct Described;

impl<T: AnyComponent> Way<T> for Described {
    #[inline(always)]
    fn read(value: &T, hasher: &mut StateHasher) {
        read_by(&T::SPEC, value, hasher);
    }
}

/// As the derive of the buffer's element says.
pub struct Element;

impl<T: AnyElement> Way<T> for Element {
    #[inline(always)]
    fn read(value: &T, hasher: &mut StateHasher) {
        read_by(&T::SPEC, value, hasher);
    }
}

#[inline(always)]
fn read_by<T>(spec: &ComponentFns<T>, value: &T, hasher: &mut StateHasher) {
    match spec.state_hash {
        Some(read) => read(value, hasher),
        None => hasher.miss(Unread::Component(type_name::<T>())),
    }
}

/// As the array of floats that the vectors of most maths crates can be seen as.
pub struct Floats<const N: usize>;

impl<T: AsRef<[f32; N]>, const N: usize> Way<T> for Floats<N> {
    #[inline]
    fn unreadable() -> Option<Unread> {
        // The floats must be all there is, but for the unused lane of a vector register.
        let is_register = N == 3 && size_of::<T>() == 16 && align_of::<T>() == 16;
        (size_of::<T>() != 4 * N && !is_register).then(no_way::<T>)
    }

    #[inline(always)]
    fn read(value: &T, hasher: &mut StateHasher) {
        hasher.write_floats(value.as_ref());
    }
}

/// Through a `Hash` that is seen to write as many bytes as the value has.
///
/// Nothing tells a derived `Hash` from one that skips a field, or that writes an address. To count
/// rules both out, and still lets enums without fields, flags and most structs of integers pass.
pub struct Hashed;

impl<T: Hash + Any> Way<T> for Hashed {
    #[inline]
    fn unreadable() -> Option<Unread> {
        if std::mem::needs_drop::<T>() { <Unknown as Way<T>>::unreadable() } else { None }
    }

    #[inline]
    fn read(value: &T, hasher: &mut StateHasher) {
        let (start, size, may_hold_usize) = (hasher.start(), size_of::<T>(), align_of::<T>() >= 4);
        let mut count = Count { hasher, size, may_hold_usize, written: 0, is_doubtful: false };
        value.hash(&mut count);
        if count.is_doubtful || count.written < size || std::mem::needs_drop::<T>() {
            // It may be a `String` or a `usize` that is known only as a `T: Hash`.
            hasher.rewind(start);
            Field::<T, _>::new(Unknown).checked(hasher).read(value, hasher);
        }
    }
}

/// Passes on what a `Hash` writes, and counts the bytes of the value that it stands for.
struct Count<'a> {
    hasher: &'a mut StateHasher,
    size: usize,
    may_hold_usize: bool,
    written: usize,
    is_doubtful: bool,
}

macro_rules! counted {
    ($($method:ident($ty:ty))*) => {$(
        #[inline]
        fn $method(&mut self, number: $ty) {
            self.written += size_of::<$ty>();
            self.hasher.$method(number);
        }
    )*};
}

impl Hasher for Count<'_> {
    counted!(write_u8(u8) write_u16(u16) write_u32(u32) write_u64(u64) write_u128(u128));

    /// An array of numbers comes as its memory, so that of `usize`s would differ by platform.
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.is_doubtful |= self.may_hold_usize;
        self.written += bytes.len();
        self.hasher.write(bytes);
    }

    /// An address, unless the value has no room for one: then it is the length of an array.
    #[inline]
    fn write_usize(&mut self, number: usize) {
        self.is_doubtful |= self.may_hold_usize;
        self.hasher.write_usize(number);
    }

    /// The variant of an enum. In more than a byte there is no telling which fields should follow.
    #[inline]
    fn write_isize(&mut self, variant: isize) {
        self.is_doubtful |= self.size > 1;
        self.written += 1;
        self.hasher.write_isize(variant);
    }

    fn finish(&self) -> u64 {
        self.hasher.finish()
    }
}

/// For a type that shows none of the traits, as a generic parameter without bounds does.
pub struct Unknown;

impl<T: Any> Way<T> for Unknown {
    #[inline]
    fn unreadable() -> Option<Unread> {
        (size_of::<T>() > 0 && by_type_id(TypeId::of::<T>()).is_none()).then(no_way::<T>)
    }

    #[inline]
    fn read(value: &T, hasher: &mut StateHasher) {
        if let Some(read) = by_type_id(TypeId::of::<T>()) {
            read(value, hasher);
        }
    }
}

/// For a trait object.
pub struct Unreadable;

impl<T: ?Sized> Way<T> for Unreadable {
    fn unreadable() -> Option<Unread> {
        Some(no_way::<T>())
    }

    fn read(_: &T, _: &mut StateHasher) {}
}
