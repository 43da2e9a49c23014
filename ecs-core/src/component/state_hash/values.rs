//! The standard types that a checksum reads as a whole.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::cmp::Ordering;
use std::ffi::{CStr, CString, OsStr, OsString};
use std::marker::PhantomData;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::{NonZero, Saturating, Wrapping};
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{self, Ordering::Relaxed};
use std::time::Duration;

use smallvec::SmallVec;

use super::ways::{Own, Way};
use super::{Leaf, StateHash, StateHasher};
use crate::component::ComponentType;
use crate::entity::Entity;

/// Implements `StateHash` for types that cannot change through `&self`, or that tell the hasher if they can.
macro_rules! frozen {
    ($($([$($generics:tt)*])? for $ty:ty: |$this:ident, $hasher:ident| $read:expr;)*) => {$(
        impl<$($($generics)*)?> $crate::StateHash for $ty {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn state_hash(&self, $hasher: &mut $crate::StateHasher) {
                let $this = self;
                $read
            }

            #[inline(always)]
            fn is_frozen(&self) -> bool {
                true
            }
        }
    )*};
}
pub(crate) use frozen;

/// Each type counts as the value after its arrow does.
macro_rules! read_as {
    ($($([$($generics:tt)*])? for $ty:ty: $this:ident => $value:expr;)*) => {
        frozen! { $([$($($generics)*)?] for $ty: |$this, hasher| Own::read(&$value, hasher);)* }
    };
}

/// The same, for those that can change through `&self`.
macro_rules! cells {
    ($($([$($generics:tt)*])? for $ty:ty: $this:ident => $value:expr;)*) => {$(
        impl<$($($generics)*)?> StateHash for $ty {
            #[inline]
            fn state_hash(&self, hasher: &mut StateHasher) {
                let $this = self;
                $value.state_hash(hasher);
            }
        }
    )*};
}

macro_rules! integers {
    ($($leaf:ident: $($ty:ty as $written:ty $(| $atomic:ident)?),*;)*) => {$($(
        frozen! { for $ty: |number, hasher| hasher.put(Leaf::$leaf, &(*number as $written).to_le_bytes()); }
        read_as! { for NonZero<$ty>: number => number.get(); }
        cells! { $(for atomic::$atomic: number => number.load(Relaxed);)? }
    )*)*};
}

integers! {
    Unsigned: u8 as u8 | AtomicU8, u16 as u16 | AtomicU16, u32 as u32 | AtomicU32, u64 as u64 | AtomicU64,
        u128 as u128, usize as u64 | AtomicUsize;
    Signed: i8 as i8 | AtomicI8, i16 as i16 | AtomicI16, i32 as i32 | AtomicI32, i64 as i64 | AtomicI64,
        i128 as i128, isize as i64 | AtomicIsize;
}

frozen! {
    for f32: |x, hasher| hasher.put(Leaf::F32, &float_bits(*x).to_le_bytes());
    for f64: |x, hasher| hasher.put(Leaf::F64, &if x.is_nan() { u64::MAX } else { x.to_bits() }.to_le_bytes());
    for bool: |flag, hasher| hasher.put(Leaf::Bool, &[u8::from(*flag)]);
    for Entity: |id, hasher| hasher.put(Leaf::Entity, &id.to_bits().to_le_bytes());
    for str: |text, hasher| {
        hasher.write_len(text.len());
        hasher.put(Leaf::Text, text.as_bytes())
    };
}

cells! {
    for atomic::AtomicBool: flag => flag.load(Relaxed);
    [T: StateHash + Copy] for Cell<T>: cell => cell.get();
    [T: StateHash] for OnceCell<T>: cell => cell.get();
    [T: StateHash] for OnceLock<T>: cell => cell.get();
}

/// All NaNs count as one, since their payloads depend on the instruction set.
#[inline(always)]
pub(super) fn float_bits(x: f32) -> u32 {
    if x.is_nan() { u32::MAX } else { x.to_bits() }
}

read_as! {
    for char: letter => u32::from(*letter);
    for Ordering: order => (*order as i8);
    for Duration: time => (time.as_secs(), time.subsec_nanos());
    for String: text => text.as_str();
    for CStr: text => text.to_bytes();
    for CString: text => text.as_c_str();
    for OsStr: text => text.as_encoded_bytes();
    for OsString: text => text.as_os_str();
    for Path: path => path.as_os_str();
    for PathBuf: path => path.as_path();
    for Ipv4Addr: address => address.octets();
    for Ipv6Addr: address => address.octets();
    for IpAddr: address => match address {
        IpAddr::V4(address) => Ok(address),
        IpAddr::V6(address) => Err(address),
    };
    for SocketAddr: address => (address.ip(), address.port());
    for ComponentType: ty => ty.to_string();
    [T: ?Sized] for PhantomData<T>: _marker => ();
    [T: StateHash + ?Sized] for &T: value => (**value);
    [T: StateHash + ToOwned + ?Sized] for Cow<'_, T>: value => (**value);
    [T: StateHash] for Wrapping<T>: number => number.0;
    [T: StateHash] for Saturating<T>: number => number.0;
    [T: StateHash] for Range<T>: range => (&range.start, &range.end);
    [T: StateHash + PartialOrd] for RangeInclusive<T>: range =>
        (range.start(), range.end(), range.is_empty());
    [A: smallvec::Array<Item: StateHash>] for SmallVec<A>: items => items.as_slice();
}

/// Reads a value whose type is known only by its `TypeId`.
type AnyHashFn = fn(&dyn Any, &mut StateHasher);

fn read_any<T: StateHash + Any>(value: &dyn Any, hasher: &mut StateHasher) {
    value.downcast_ref::<T>().expect("it was chosen by its `TypeId`").state_hash(hasher);
}

/// How to read the usual arguments of a generic component, for which no bound is needed then.
pub(super) fn by_type_id(id: TypeId) -> Option<AnyHashFn> {
    macro_rules! table {
        ($($ty:ty),*) => { &[$((TypeId::of::<$ty>(), read_any::<$ty>)),*] };
    }
    const KNOWN: &[(TypeId, AnyHashFn)] = table!(
        f32,
        u32,
        i32,
        f64,
        u64,
        i64,
        u8,
        i8,
        u16,
        i16,
        usize,
        isize,
        u128,
        i128,
        bool,
        char,
        String,
        &str,
        Duration,
        Entity,
        Option<Entity>,
        Vec<Entity>
    );
    #[cfg(feature = "glam")]
    const VECTORS: &[(TypeId, AnyHashFn)] = {
        use glam::*;
        table!(Vec2, Vec3, Vec3A, Vec4, Quat, Mat4, IVec2, IVec3, UVec2, UVec3, DVec2, DVec3)
    };
    #[cfg(not(feature = "glam"))]
    const VECTORS: &[(TypeId, AnyHashFn)] = &[];
    KNOWN.iter().chain(VECTORS).find(|(known, _)| *known == id).map(|&(_, read)| read)
}
