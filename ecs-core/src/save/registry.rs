//! The types that have a stable name, found through a list that the linker gathers.

use std::any::TypeId;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::body::SavedKind;
use super::column::{self, Buffered, Codec, Direct, Form};
use super::saved::{AfterLoad, Saved};
use crate::component::{AnyComponent, AnyElement, ComponentType, Place};
use crate::error::{Error, ErrorKind};

/// One type in the program's list.
pub struct SavedType {
    pub(super) ty: &'static ComponentType,
    pub(super) name: &'static str,
    pub(super) version: u32,
    pub(super) migrates: bool,
    pub(super) is_lossy: bool,
    pub(super) after_load: Option<AfterLoad>,
    pub(super) codec: Codec,
}

inventory::collect!(SavedType);

impl SavedType {
    /// The entry of `T`.
    pub const fn of<T: AnyComponent + Saved>() -> Self {
        Self::new::<Direct<T>>()
    }

    /// The entry of `Buffer<T>`.
    pub const fn of_buffer<T: AnyElement + Saved>() -> Self {
        Self::new::<Buffered<T>>()
    }

    const fn new<F: Form>() -> Self {
        Self {
            ty: ComponentType::of::<F::Component>(),
            name: F::Declared::NAME,
            version: F::Declared::VERSION,
            migrates: F::Declared::MIGRATE.is_some(),
            is_lossy: F::Declared::IS_LOSSY,
            after_load: F::Declared::AFTER_LOAD,
            codec: column::codec::<F>(),
        }
    }

    pub(super) fn kind(&self) -> SavedKind {
        match self.ty.place {
            Place::Row if self.ty.options.buffer => SavedKind::Buffer,
            Place::Row | Place::Local => SavedKind::Plain,
            Place::Table => SavedKind::Shared,
            Place::Chunk => SavedKind::Chunk,
        }
    }

    fn path(&self) -> &'static str {
        (self.ty.label.path)()
    }
}

pub(super) struct Registry {
    /// Sorted by name, so the order of linking reaches no result.
    pub(super) types: Vec<&'static SavedType>,
    places: FxHashMap<TypeId, usize>,
}

impl Registry {
    /// The program's list, unless a name in it stands for two types.
    pub(super) fn get() -> Result<&'static Self, Error> {
        static REGISTRY: OnceLock<Registry> = OnceLock::new();
        let registry = REGISTRY.get_or_init(|| {
            let mut types: Vec<_> = inventory::iter::<SavedType>().collect();
            types.sort_by_key(|saved| (saved.name, saved.path()));
            Self { places: types.iter().map(|saved| saved.ty.id()).zip(0..).collect(), types }
        });
        match registry.types.array_windows().find(|[a, b]| a.name == b.name) {
            None => Ok(registry),
            Some([a, b]) => {
                let message = format!(
                    "`{}` and `{}` both have `save = {:?}`\nhelp: give the newer one another name",
                    a.path(),
                    b.path(),
                    a.name
                );
                Err(Error::new(ErrorKind::DuplicateSaveName, message))
            }
        }
    }

    /// The index of a type in `types`.
    pub(super) fn place(&self, ty: &ComponentType) -> Option<usize> {
        self.places.get(&ty.id()).copied()
    }

    pub(super) fn named(&self, name: &str) -> Option<&'static SavedType> {
        Some(self.types[self.types.binary_search_by_key(&name, |saved| saved.name).ok()?])
    }
}
