//! Turns a value into the bytes that a checksum covers.
//!
//! It goes field by field through typed references, so it meets neither padding nor addresses, and
//! the bytes are the same on every platform. Where a part cannot be read, the hasher notes that,
//! and the checksum is refused.

mod containers;
mod values;
pub mod ways;

use std::fmt;
use std::hash::Hasher;

use xxhash_rust::xxh3::xxh3_64;

/// Shows a `T` to a checksum.
pub type HashFn<T> = fn(&T, &mut StateHasher);

/// A value that [`World::checksum`](crate::World::checksum) can read.
///
/// Derive it for a struct or enum that sits inside a component. A component needs it only if it is
/// managed, or is to be read in another way than field by field.
///
/// Unlike `Hash`, it covers floats and hash maps. An implementation shows all that can affect the
/// game, and nothing that differs between processes, such as an address.
///
/// ```
/// use ecs_core::{StateHash, StateHasher};
///
/// struct Inventory {
///     weights: Vec<f32>,
///     cached_total: f32,
/// }
///
/// impl StateHash for Inventory {
///     fn state_hash(&self, hasher: &mut StateHasher) {
///         self.weights.state_hash(hasher);
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "a checksum cannot read `{Self}`",
    label = "not `StateHash`",
    note = "if it is a struct or enum of your own, add `#[derive(StateHash)]` to it",
    note = "for any other type, mark the field `#[state_hash(with = some_function)]`",
    note = "to leave the field out, mark it `#[state_hash(skip)]`"
)]
pub trait StateHash {
    /// Shows the value to `hasher`.
    fn state_hash(&self, hasher: &mut StateHasher);
}

/// What a [`StateHash`] writes to.
///
/// It is a `Hasher` too, so `#[state_hash(with = Hash::hash)]` reads a field through its `Hash`.
#[derive(Default)]
pub struct StateHasher {
    pub(crate) bytes: Vec<u8>,
    /// The first part that could not be read.
    pub(crate) unread: Option<Unread>,
}

/// Why a value was not read in full.
#[derive(Clone, Copy)]
pub enum Unread {
    /// There is no way to read the type of this name.
    Type(&'static str),
    /// The same, where it is known only through the bounds of a generic parameter.
    Generic(&'static str),
    /// The fields of the component of this name cannot be read one by one.
    Component(&'static str),
    /// The lock or cell of this name was in use.
    InUse(&'static str),
}

impl Unread {
    /// For a part that depends on a generic parameter.
    fn in_generic(self) -> Self {
        if let Self::Type(name) = self { Self::Generic(name) } else { self }
    }
}

impl StateHasher {
    /// Reads each of `items` with `read`, such that their order does not count.
    pub fn write_unordered<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut read: impl FnMut(T, &mut Self),
    ) {
        let (start, mut count, mut sum) = (self.bytes.len(), 0_u64, 0_u64);
        for item in items {
            read(item, self);
            count += 1;
            sum = sum.wrapping_add(xxh3_64(&self.bytes[start..]));
            self.bytes.truncate(start);
        }
        (count, sum).state_hash(self);
    }

    /// As `floats.state_hash(self)`, in one write.
    #[inline]
    pub(crate) fn write_floats<const N: usize>(&mut self, floats: &[f32; N]) {
        self.write(floats.map(|x| values::float_bits(x).to_le_bytes()).as_flattened());
    }

    #[cold]
    pub(crate) fn miss(&mut self, unread: Unread) {
        self.unread.get_or_insert(unread);
    }
}

macro_rules! numbers {
    ($($method:ident($ty:ty as $written:ty))*) => {$(
        #[inline]
        fn $method(&mut self, number: $ty) {
            self.write(&(number as $written).to_le_bytes());
        }
    )*};
}

/// Numbers are little-endian, and `usize` and `isize` have 64 bits.
impl Hasher for StateHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    numbers! {
        write_u16(u16 as u16) write_u32(u32 as u32) write_u64(u64 as u64) write_u128(u128 as u128)
        write_usize(usize as u64) write_isize(isize as i64)
    }

    fn finish(&self) -> u64 {
        xxh3_64(&self.bytes)
    }
}

impl fmt::Debug for StateHasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StateHasher").finish_non_exhaustive()
    }
}
