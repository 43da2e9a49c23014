//! The keys that order commands and events. They have 64 bits on every platform.

use super::sealed::Seal;

/// The key of what was given none, which comes last.
pub(crate) const UNKEYED: u64 = u64::MAX;

/// A number that orders commands or events: any unsigned integer of up to 64 bits, or an `i32`, which
/// is what a bare literal is. A negative one panics.
///
/// Pass a `u64` as it is. `as usize` would drop its upper half on a 32-bit platform.
///
/// See [`CommandList::sort_key`](crate::CommandList::sort_key) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a sort key",
    note = "use an unsigned integer, such as a `u64`"
)]
pub trait SortKey {
    #[doc(hidden)]
    const SEAL: Seal;

    #[doc(hidden)]
    fn widen(self) -> u64;
}

macro_rules! unsigned {
    ($($ty:ty)*) => {$(
        impl SortKey for $ty {
            const SEAL: Seal = Seal;

            #[inline(always)]
            fn widen(self) -> u64 {
                self.into()
            }
        }
    )*};
}

unsigned!(u8 u16 u32 u64);

impl SortKey for usize {
    const SEAL: Seal = Seal;

    #[inline(always)]
    fn widen(self) -> u64 {
        if self == usize::MAX { UNKEYED } else { self as u64 }
    }
}

impl SortKey for i32 {
    const SEAL: Seal = Seal;

    #[inline]
    #[track_caller]
    fn widen(self) -> u64 {
        assert!(self >= 0, "the sort key {self} is negative; add an offset to all of the keys");
        self as u64
    }
}
