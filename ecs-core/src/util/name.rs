//! Type names as the user wrote them, for messages.

use std::any::TypeId;
use std::fmt;

/// Prints a type's name without module paths: `Buffer<Child>`.
#[derive(Clone, Copy)]
pub(crate) struct ShortName(pub(crate) &'static str);

impl ShortName {
    pub(crate) fn of<T: ?Sized>() -> Self {
        Self(std::any::type_name::<T>())
    }
}

impl fmt::Display for ShortName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .split_inclusive(['<', '>', '(', ')', '[', ']', ' ', ',', ';', '&'])
            .try_for_each(|path| f.write_str(path.rsplit("::").next().unwrap_or(path)))
    }
}

/// The identity and name of a type that is only ever used as a key.
#[derive(Clone, Copy, Debug)]
pub struct Label {
    pub(crate) id: TypeId,
    pub(crate) path: fn() -> &'static str,
}

impl Label {
    /// The label of `T`.
    pub const fn of<T: 'static>() -> Self {
        Self { id: TypeId::of::<T>(), path: std::any::type_name::<T> }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        ShortName((self.path)()).fmt(f)
    }
}
