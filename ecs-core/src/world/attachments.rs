//! Values of the later layers that a world holds, found by type.

use std::any::{Any, TypeId};

use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Attachments(pub(crate) FxHashMap<TypeId, Box<dyn Any + Send>>);

impl Attachments {
    /// What is filed under `key`, which must always be a `T`.
    #[inline]
    pub(crate) fn get_or_insert<T: Any + Send>(
        &mut self,
        key: TypeId,
        make: impl FnOnce() -> T,
    ) -> &mut T {
        let entry = self.0.entry(key).or_insert_with(|| Box::new(make()));
        entry.downcast_mut().expect("a key has one type")
    }

    /// As `get_or_insert`, without a mutable borrow of a value that may be lent out.
    pub(crate) fn get_or_insert_shared<T: Any + Send>(
        &mut self,
        key: TypeId,
        make: impl FnOnce() -> T,
    ) -> &T {
        let entry = self.0.entry(key).or_insert_with(|| Box::new(make()));
        entry.downcast_ref().expect("a key has one type")
    }

    /// The one `T` of the world.
    #[inline]
    pub(crate) fn sole<T: Any + Send + Default>(&mut self) -> &mut T {
        self.get_or_insert(TypeId::of::<T>(), T::default)
    }
}
