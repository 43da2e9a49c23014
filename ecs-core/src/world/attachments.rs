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

    /// Every `T`, with its key, in no particular order.
    pub(crate) fn all<T: Any + Send>(&mut self) -> impl Iterator<Item = (TypeId, &mut T)> {
        let entries = self.0.iter_mut().filter(|((_, ty), _)| *ty == TypeId::of::<T>());
        entries.filter_map(|((key, _), entry)| Some((*key, entry.downcast_mut()?)))
    }

    /// Takes out each `T` whose key is not `wanted`.
    pub(crate) fn extract<T: Any + Send>(
        &mut self,
        wanted: impl Fn(TypeId) -> bool,
    ) -> Vec<Box<dyn Any + Send>> {
        let unwanted = self.0.extract_if(|&(key, ty), _| ty == TypeId::of::<T>() && !wanted(key));
        unwanted.map(|(_, entry)| entry).collect()
    }

    /// The one `T` of the world, if it has been made.
    pub(crate) fn find_sole<T: Any>(&self) -> Option<&T> {
        self.0.get(&(TypeId::of::<T>(), TypeId::of::<T>()))?.downcast_ref()
    }

    /// The one `T` of the world.
    #[inline]
    pub(crate) fn sole<T: Any + Send + Default>(&mut self) -> &mut T {
        self.get_or_insert(TypeId::of::<T>(), T::default)
    }
}
