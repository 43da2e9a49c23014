//! What the derives implement `WorldState` with.

use std::fmt;

use crate::component::{HashFn, StateHasher, Unread};
use crate::error::{Error, ErrorKind};
use crate::util::name::ShortName;

/// The image of plain data: a clone. It holds the function that made it, since a type need not be
/// `Clone` until a snapshot is taken.
pub struct Copied<T> {
    value: Option<T>,
    clone: Option<fn(&T) -> T>,
}

impl<T> Copied<T> {
    /// For a type that snapshots leave out.
    pub const NOTHING: Self = Self { value: None, clone: None };

    /// # Errors
    ///
    /// If there is no `clone`. `attribute` is the derive's.
    pub fn of(value: &T, clone: Option<fn(&T) -> T>, attribute: &str) -> Result<Self, Error> {
        let Some(function) = clone else {
            let message = format!(
                "`{}` is not `Clone`\nhelp: derive `Clone`, and for a generic type add \
                 `#[{attribute}(clone)]`; or leave it out with `#[{attribute}(no_snapshot)]`",
                ShortName::of::<T>()
            );
            return Err(Error::new(ErrorKind::NotCloneable, message));
        };
        Ok(Self { value: Some(function(value)), clone })
    }

    /// An image that is restored once, and never cloned.
    pub fn loaded(value: T) -> Self {
        Self { value: Some(value), clone: None }
    }

    /// Trades places with `state`.
    pub fn swap(&mut self, state: &mut T) {
        self.value.iter_mut().for_each(|value| std::mem::swap(value, state));
    }

    /// The value, for a resource that has been removed since.
    pub fn take(&mut self) -> Option<T> {
        self.value.take()
    }
}

impl<T> Clone for Copied<T> {
    fn clone(&self) -> Self {
        let value = self.value.as_ref().zip(self.clone).map(|(value, clone)| clone(value));
        Self { value, clone: self.clone }
    }
}

/// Shows `value` to `hasher`, or has the checksum refused if there is no way to `read` it.
pub fn hash_with<T>(value: &T, read: Option<HashFn<T>>, hasher: &mut StateHasher) {
    match read {
        Some(read) => read(value, hasher),
        None => hasher.miss(Unread::Component(std::any::type_name::<T>())),
    }
}

/// The error for a value that `what` describes, and that `Schedule::leave_out` knows as `ty`.
#[cold]
pub(crate) fn not_clone(what: &dyn fmt::Display, ty: &dyn fmt::Display) -> Error {
    let message = format!(
        "{what} is not `Clone`\nhelp: derive `Clone`, and in generic code state it as a bound; or \
         call `schedule.leave_out::<{ty}>()`\nhelp: if it is `Clone`, its parameter is inside a tuple, a \
         `OneOf`, a `Source` or an `Output`; make it the field of a `#[derive(Param)]` struct there"
    );
    Error::new(ErrorKind::NotCloneable, message)
}
