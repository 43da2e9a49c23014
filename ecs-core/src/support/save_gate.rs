//! Lets the derive's output depend on whether this crate has the feature `serde`.

/// Keeps the first block, since saves are compiled in.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_saves {
    ({ $($on:tt)* } else { $($off:tt)* }) => { $($on)* };
}

/// Keeps the second block, since saves are not compiled in.
#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_saves {
    ({ $($on:tt)* } else { $($off:tt)* }) => { $($off)* };
}
