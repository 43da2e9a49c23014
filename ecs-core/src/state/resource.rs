//! Resources: states that parameters borrow by type.

use std::hash::Hasher;

use super::erased::{StateKind, StateType};
use super::saved::{SaveReader, SaveWriter};
use super::world_state::WorldState;
use crate::component::StateHasher;
use crate::error::{Error, ErrorKind};
use crate::util::name::Label;

/// A value that a world has at most one of, and that belongs to no entity. Only
/// [the derive](macro@crate::Resource) implements it.
///
/// See [`Resource`](macro@crate::Resource) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    label = "not a resource",
    note = "add `#[derive(Resource)]` to it, or wrap it in a struct of your own that has that",
    note = "for a component that one entity has, take a `Single`"
)]
pub trait Resource: WorldState + Send + Sync + Sized {
    #[doc(hidden)]
    const IDENT: &'static str;
    #[doc(hidden)]
    const KEY: u64;
    #[doc(hidden)]
    const NO_SNAPSHOT: bool;
    #[doc(hidden)]
    const IS_LOCAL: bool;
    #[doc(hidden)]
    const CUSTOM_STATE: bool;
    #[doc(hidden)]
    const ANCHOR: crate::util::anchor::AnchorFn;
    #[doc(hidden)]
    const SERDE_SKIPS: bool = false;
    #[doc(hidden)]
    const ADDED_BY: &'static str = "world.insert_resource(..)";

    /// Makes the value for a world that lacks it.
    #[doc(hidden)]
    fn from_image(image: &mut Self::Image) -> Option<Self>;
}

impl StateType {
    /// The description of the resource `T`.
    pub const fn of<T: Resource>() -> &'static Self {
        const {
            &Self {
                label: Label::of::<T>(),
                kind: StateKind::Resource,
                ident: T::IDENT,
                key: T::KEY,
                no_snapshot: T::NO_SNAPSHOT || T::IS_LOCAL,
                is_local: T::IS_LOCAL,
                acts_on_clear: T::CUSTOM_STATE,
                added_by: T::ADDED_BY,
                blank: || {
                    std::hint::black_box(T::ANCHOR);
                    Box::new(ResourceValue::<T>(None))
                },
                is_present: |state| state.typed::<ResourceValue<T>>().0.is_some(),
            }
        }
    }

    /// The error for a resource that is not there. `param` is the name of the parameter that asks for it.
    #[cold]
    pub(crate) fn missing(&self, param: Option<&str>) -> Error {
        let (asks, or) = param.map_or_else(Default::default, |name| {
            (format!(", which `{name}` needs"), ", or put the parameter in an `Option`")
        });
        let Self { label, added_by, .. } = self;
        let message =
            format!("the world has no resource `{label}`{asks}\nhelp: call `{added_by}` first{or}");
        Error::new(ErrorKind::MissingResource, message)
    }
}

/// The place of a resource in a world's list.
pub(crate) struct ResourceValue<T>(pub(crate) Option<T>);

pub(crate) struct ResourceImage<T: Resource> {
    image: Option<T::Image>,
    /// What a restore took away, until it is dropped.
    removed: Option<T>,
}

impl<T: Resource> Clone for ResourceImage<T> {
    fn clone(&self) -> Self {
        Self { image: self.image.clone(), removed: None }
    }
}

impl<T: Resource> WorldState for ResourceValue<T> {
    type Image = ResourceImage<T>;

    fn snapshot(&self) -> Result<Self::Image, Error> {
        Ok(ResourceImage { image: self.0.as_ref().map(T::snapshot).transpose()?, removed: None })
    }

    fn restore(&mut self, ResourceImage { image, removed }: &mut Self::Image) {
        match (&mut self.0, image) {
            (Some(value), Some(image)) => value.restore(image),
            (None, Some(image)) => self.0 = T::from_image(image),
            (_, None) => *removed = self.0.take(),
        }
    }

    fn checksum(&self, hasher: &mut StateHasher) {
        if let Some(value) = &self.0 {
            hasher.write_u8(1);
            value.checksum(hasher);
        }
    }

    fn save(&self, to: &mut SaveWriter) -> Result<(), Error> {
        self.0.as_ref().map_or(Ok(()), |value| value.save(to))
    }

    fn load(from: &SaveReader<'_>) -> Result<Option<Self::Image>, Error> {
        Ok(T::load(from)?.map(|image| ResourceImage { image: Some(image), removed: None }))
    }

    fn clear(&mut self) {
        self.0.iter_mut().for_each(T::clear);
    }
}
