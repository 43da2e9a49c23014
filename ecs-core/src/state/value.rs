//! A value of a type that has no derive: an output array, or a `Local`.

use std::any::Any;

use super::copied::not_clone;
use super::erased::{StateKind, StateType};
use super::saved::{SaveReader, SaveWriter};
use super::world_state::WorldState;
use crate::component::{CloneFn, StateHasher};
use crate::error::Error;
use crate::util::name::Label;

type Contents = Option<Box<dyn Any + Send>>;

/// What a value is known as in messages.
#[derive(Clone, Copy)]
enum Holder {
    Array(Label),
    Local(&'static str),
}

/// It starts empty, and takes its type from the first use.
pub struct ErasedValue {
    holder: Holder,
    contents: Contents,
    /// Known only where a macro has seen a parameter that names the type.
    pub(crate) clone: Option<CloneFn>,
    shrink: fn(&mut Contents),
}

impl StateType {
    /// The description of the output array of `T`.
    pub(crate) const fn array<T: 'static>() -> &'static Self {
        const {
            &Self::plain(Label::of::<T>(), StateKind::Array, || {
                let shrink = |contents: &mut Contents| {
                    let array = contents.as_mut().and_then(|array| array.downcast_mut::<Vec<T>>());
                    array.into_iter().for_each(Vec::shrink_to_fit);
                };
                let holder = Holder::Array(Label::of::<T>());
                Box::new(ErasedValue { holder, contents: None, clone: None, shrink })
            })
        }
    }
}

impl ErasedValue {
    /// For the `Local` parameter with this name.
    pub(crate) fn local(name: &'static str, clone: Option<CloneFn>) -> Self {
        Self { holder: Holder::Local(name), contents: None, clone, shrink: |_| {} }
    }

    #[inline]
    pub(crate) fn elements<T: 'static>(&self) -> &[T] {
        let array = self.contents.as_ref().and_then(|array| array.downcast_ref::<Vec<T>>());
        array.map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub(crate) fn or_default<T: Default + Send + 'static>(&mut self) -> &mut T {
        let value = self.contents.get_or_insert_with(|| Box::<T>::default());
        value.downcast_mut().expect("a value keeps its type")
    }

    /// Writes what it holds, if anything.
    #[cfg(feature = "serde")]
    pub(crate) fn save_with(
        &self,
        codec: &super::ValueCodec,
        to: &mut SaveWriter,
    ) -> Result<(), Error> {
        self.contents.as_deref().map_or(Ok(()), |value| (codec.write)(value, to))
    }

    #[cfg(feature = "serde")]
    pub(crate) fn load_with(
        codec: &super::ValueCodec,
        from: &SaveReader<'_>,
    ) -> Result<super::Image, Error> {
        (codec.read)(from).map(|contents| super::Image::new(ValueImage(contents, None)))
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        (self.shrink)(&mut self.contents);
    }
}

/// A clone of the contents, and the function that made it.
pub struct ValueImage(Contents, Option<CloneFn>);

impl Clone for ValueImage {
    fn clone(&self) -> Self {
        Self(self.0.as_deref().zip(self.1).map(|(value, clone)| clone(value)), self.1)
    }
}

/// Checksums leave it out, as a schedule that only draws has such values too. A save holds it with its system.
impl WorldState for ErasedValue {
    type Image = ValueImage;

    fn snapshot(&self) -> Result<ValueImage, Error> {
        let Some(value) = self.contents.as_deref() else { return Ok(ValueImage(None, None)) };
        let clone = self.clone.ok_or_else(|| match self.holder {
            Holder::Array(ty) => not_clone(&format_args!("`{ty}`, the element of an array,"), &ty),
            Holder::Local(name) => {
                not_clone(&format_args!("the `T` of the `Local<T>` named `{name}`"), &"T")
            }
        })?;
        Ok(ValueImage(Some(clone(value)), self.clone))
    }

    fn restore(&mut self, image: &mut ValueImage) {
        std::mem::swap(&mut self.contents, &mut image.0);
    }

    fn checksum(&self, _: &mut StateHasher) {}

    fn save(&self, _: &mut SaveWriter) -> Result<(), Error> {
        Ok(())
    }

    fn load(_: &SaveReader<'_>) -> Result<Option<ValueImage>, Error> {
        Ok(None)
    }

    fn clear(&mut self) {}
}
