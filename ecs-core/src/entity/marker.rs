//! What makes an id show through every type that holds it.
//!
//! Only auto traits look into a struct, and a crate cannot declare one of its own. So an id lends
//! itself to two of the standard ones:
//!
//! - It is not `UnwindSafe`, and neither is a struct or a container around it. That can be asked of a
//!   generic parameter too, at run time. A trait object is not `UnwindSafe` either, and may indeed hide
//!   an id. A lock is, whatever it holds.
//! - It is `Send` only as long as [`IdMarker`] stands for `()`. That is so everywhere but in a
//!   function with the bound `IdMarker: StandsFor<Type = Unknown>`. A type that is `Send` outside such
//!   a function and not inside it holds an id, be it behind a lock.

use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::panic::UnwindSafe;

pub(super) type Marker = PhantomData<(<IdMarker as StandsFor>::Type, dyn EntityId)>;

pub(super) trait EntityId: Send + Sync + Unpin {}

/// What the derives bind to another type, to find ids.
#[derive(Debug)]
pub struct IdMarker;

/// Names a type, which a bound can replace.
pub trait StandsFor {
    /// That type.
    type Type;
}

impl StandsFor for IdMarker {
    type Type = ();
}

/// Whether `T` is `UnwindSafe`, where no bound says so.
///
/// `Iterator::fuse` does nothing to a `FusedIterator`, and the standard library decides that for the
/// actual type. The optimiser makes a constant of it.
#[inline]
pub(crate) fn is_unwind_safe<T: ?Sized>() -> bool {
    /// Ends, and then goes on.
    struct Resuming<T: ?Sized>(bool, PhantomData<T>);

    impl<T: ?Sized> Iterator for Resuming<T> {
        type Item = ();

        #[inline]
        fn next(&mut self) -> Option<()> {
            std::mem::replace(&mut self.0, true).then_some(())
        }
    }

    impl<T: UnwindSafe + ?Sized> FusedIterator for Resuming<T> {}

    let mut fused = Resuming::<T>(false, PhantomData).fuse();
    fused.next().is_none() && fused.next().is_some()
}
