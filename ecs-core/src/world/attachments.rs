//! Per-world state of the layers below, found by type.

use std::any::{Any, TypeId};

use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Attachments(FxHashMap<(TypeId, TypeId), Box<dyn Any + Send>>);

impl Attachments {
    /// The `T` filed under `key`.
    #[inline]
    pub(crate) fn get_or_insert<T: Any + Send>(
        &mut self,
        key: TypeId,
        make: impl FnOnce() -> T,
    ) -> &mut T {
        let entry = self.0.entry((key, TypeId::of::<T>())).or_insert_with(|| Box::new(make()));
        entry.downcast_mut().expect("the key holds the type")
    }

    /// The one `T` of the world.
    #[inline]
    pub(crate) fn sole<T: Any + Send + Default>(&mut self) -> &mut T {
        self.get_or_insert(TypeId::of::<T>(), T::default)
    }
}
