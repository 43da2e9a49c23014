//! States and their images with the types erased, for the loops over all of them.

use std::any::Any;

use super::saved::{SaveReader, SaveWriter};
use super::world_state::WorldState;
use crate::component::StateHasher;
use crate::error::Error;
use crate::util::name::Label;

/// What an entry of a world's list of states is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum StateKind {
    Resource,
    /// An output array. Its label is that of the element.
    Array,
    /// A handle to something of this crate, which no parameter borrows.
    Shared,
}

/// The constant description of an entry of a world's list of states.
#[derive(Debug)]
pub struct StateType {
    pub(crate) label: Label,
    pub(crate) kind: StateKind,
    /// The name and the key for the compile-time check, as a component has them.
    pub(crate) ident: &'static str,
    pub(crate) key: u64,
    pub(crate) no_snapshot: bool,
    /// Whether it is one player's own. It is then `no_snapshot` too.
    pub(crate) is_local: bool,
    /// Whether `WorldState::clear` counts as a write to the resource.
    pub(crate) acts_on_clear: bool,
    /// The call that gives a world such a resource.
    pub(crate) added_by: &'static str,
    /// Makes the state that a new world has.
    pub(crate) blank: fn() -> Box<dyn AnyState>,
    /// False for a resource that has not been inserted.
    pub(crate) is_present: fn(&dyn AnyState) -> bool,
}

impl StateType {
    pub(crate) const fn shared<S: WorldState + Default + Send>() -> &'static Self {
        const { &Self::plain(Label::of::<S>(), StateKind::Shared, || Box::<S>::default()) }
    }

    pub(super) const fn plain(
        label: Label,
        kind: StateKind,
        blank: fn() -> Box<dyn AnyState>,
    ) -> Self {
        Self {
            label,
            kind,
            ident: "",
            key: 0,
            no_snapshot: false,
            is_local: false,
            acts_on_clear: false,
            added_by: "",
            blank,
            is_present: |_| true,
        }
    }
}

trait AnyImage: Any {
    fn duplicate(&self) -> Image;
}

impl<T: Clone + 'static> AnyImage for T {
    fn duplicate(&self) -> Image {
        Image::new(self.clone())
    }
}

/// The image of any state.
pub(crate) struct Image(Box<dyn AnyImage>);

impl Image {
    pub(crate) fn new<T: Clone + 'static>(image: T) -> Self {
        Self(Box::new(image))
    }

    pub(crate) fn get<T: 'static>(&mut self) -> &mut T {
        (&mut *self.0 as &mut dyn Any).downcast_mut().expect("an image goes back to its own state")
    }
}

impl Clone for Image {
    fn clone(&self) -> Self {
        (*self.0).duplicate()
    }
}

/// As `WorldState`.
#[cfg_attr(not(feature = "serde"), expect(dead_code))]
pub(crate) trait AnyState: Any + Send {
    fn snapshot_any(&self) -> Result<Image, Error>;
    fn restore_any(&mut self, image: &mut Image);
    fn checksum_any(&self, hasher: &mut StateHasher);
    fn save_any(&self, to: &mut SaveWriter) -> Result<(), Error>;
    fn load_any(&self, from: &SaveReader<'_>) -> Result<Option<Image>, Error>;
    fn clear_any(&mut self);
}

impl<S: WorldState + Send> AnyState for S {
    fn snapshot_any(&self) -> Result<Image, Error> {
        self.snapshot().map(Image::new)
    }

    fn restore_any(&mut self, image: &mut Image) {
        self.restore(image.get());
    }

    fn checksum_any(&self, hasher: &mut StateHasher) {
        self.checksum(hasher);
    }

    fn save_any(&self, to: &mut SaveWriter) -> Result<(), Error> {
        self.save(to)
    }

    fn load_any(&self, from: &SaveReader<'_>) -> Result<Option<Image>, Error> {
        Ok(S::load(from)?.map(Image::new))
    }

    fn clear_any(&mut self) {
        self.clear();
    }
}

impl dyn AnyState {
    #[inline]
    pub(crate) fn typed<S: 'static>(&self) -> &S {
        (self as &dyn Any).downcast_ref().expect("a state is filed under its own type")
    }

    #[inline]
    pub(crate) fn typed_mut<S: 'static>(&mut self) -> &mut S {
        (self as &mut dyn Any).downcast_mut().expect("a state is filed under its own type")
    }
}

/// A system as its `WorldState`.
#[cfg_attr(not(feature = "serde"), expect(dead_code))]
pub struct AsState<'a>(pub(crate) &'a mut dyn AnyState);

impl<T: WorldState + Send> crate::component::Probe<T> {
    /// It is `WorldState`.
    pub const AS_STATE: Option<fn(&mut T) -> AsState<'_>> = Some(|state| AsState(state));
}
