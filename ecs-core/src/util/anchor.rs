//! Keeps a crate's systems and saved types in a program that links it as a static library.
//!
//! Each of them enters a list from a constructor in the object file of its module. A C linker takes
//! from an archive only the object files that something refers to, and nothing refers to a system
//! that only `Schedule::bootstrap` is to find.
//!
//! The compiler puts a method in the object file of its `Self` type, whichever module has the `impl`.
//! So the macros implement [`Anchors`] for [`Anchor`], once for each component and system, and all
//! those methods of a crate share one object file. Each refers to a static of its own module, and
//! the description of the component or system refers to the method. To use one of them thus links
//! all that its crate has listed.

use std::sync::atomic::AtomicBool;

/// A static beside an entry of a list. It can be written, so the optimiser never copies it elsewhere.
pub type Mark = AtomicBool;

/// It is never called. To refer to it is what counts.
pub type AnchorFn = fn() -> Option<&'static Mark>;

/// The type whose methods share an object file.
#[derive(Debug)]
pub struct Anchor;

/// Implemented for [`Anchor`], where `T` is declared.
pub trait Anchors<T> {
    /// The static beside the entry of `T`, if it has one.
    fn mark() -> Option<&'static Mark>;
}

impl Anchor {
    /// For the entry of `T`. An incremental build keeps generic methods in a second object file, and
    /// this leads from there to the first.
    #[inline(never)]
    pub fn of<T>() -> Option<&'static Mark>
    where
        Self: Anchors<T>,
    {
        <Self as Anchors<T>>::mark()
    }

    /// Links all that the crate has listed into which this is inlined.
    #[inline(always)]
    pub(crate) fn calling_crate() {
        // This crate never makes the instance, so the caller's has to.
        std::hint::black_box(Self::of::<Self> as AnchorFn);
    }
}

impl Anchors<Self> for Anchor {
    fn mark() -> Option<&'static Mark> {
        None
    }
}
