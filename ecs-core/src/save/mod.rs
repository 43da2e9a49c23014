//! Saves: entities as bytes that later builds of a program can load.

/// Keeps the first block if saves are compiled in, and else the second.
#[doc(hidden)]
#[macro_export]
macro_rules! __if_saves {
    ({ $($on:tt)* } else { $($off:tt)* }) => { $($off)* };
}
