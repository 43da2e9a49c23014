//! Clones a bundle whose type is not known to be `Clone`, one component at a time.

use std::mem::MaybeUninit;

use super::{Bundle, Component, ComponentType, Visitor};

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
    // SAFETY: As the caller vouches.
    unsafe { place.cast::<T>().drop_in_place() }
}

impl Visitor for Cloning {
    fn component<T: Component>(&mut self, value: &mut T) {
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

/// A clone of `bundle`, or a type in it that is neither `Clone` nor `no_snapshot`.
pub(super) fn clone_bundle<B: Bundle>(bundle: &mut B) -> Result<B, &'static ComponentType> {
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
