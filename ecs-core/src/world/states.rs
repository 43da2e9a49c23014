//! The loops over a world's list of states, for snapshots, `clear` and `shrink_to_fit`.

use std::any::{Any, TypeId};
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::World;
use crate::error::Error;
use crate::state::{ErasedValue, Image, StateKind, StateType};
use crate::util::panics::Panics;
use crate::util::sort;

/// An image of some of a world's states, each with the version at which it was last written.
#[derive(Clone, Default)]
pub(crate) struct StateImages(Vec<(&'static StateType, Image, u64)>);

impl World {
    /// The types of all states, in an order that depends on nothing but their names.
    pub(crate) fn state_types(&self) -> SmallVec<[&'static StateType; 16]> {
        let mut types: SmallVec<_> =
            self.core.states.borrow().values().map(|cell| cell.ty).collect();
        sort::by_key(&mut types, |ty: &&StateType| ((ty.label.path)(), ty.kind));
        types
    }

    /// Tells each state that the entities are going.
    pub(crate) fn clear_states(&mut self, is_due: impl Fn(StateKind) -> bool, panics: &mut Panics) {
        for ty in self.state_types().into_iter().filter(|ty| is_due(ty.kind)) {
            let version = self.core.version();
            let (cell, state) = self.state_of_mut(ty);
            if ty.acts_on_clear {
                cell.changed.store(version, Relaxed);
            }
            panics.hold(|| state.clear_any());
        }
    }

    pub(super) fn shrink_arrays(&mut self) {
        for ty in self.state_types().into_iter().filter(|ty| ty.kind == StateKind::Array) {
            self.state_of_mut(ty).1.typed_mut::<ErasedValue>().shrink_to_fit();
        }
    }
}

fn is_left_out(ty: &StateType, left_out: &[TypeId]) -> bool {
    ty.no_snapshot || left_out.contains(&ty.label.id)
}

impl StateImages {
    pub(crate) fn of(world: &mut World, left_out: &[TypeId]) -> Result<Self, Error> {
        let types = world.state_types().into_iter().filter(|ty| !is_left_out(ty, left_out));
        let images = types.map(|ty| {
            let (cell, state) = world.state_of_mut(ty);
            if let Some(array) = (state as &mut dyn Any).downcast_mut::<ErasedValue>() {
                array.clone = cell.clone_fn.get().copied();
            }
            Ok((ty, state.snapshot_any()?, cell.changed.load(Relaxed)))
        });
        Ok(Self(images.collect::<Result<_, Error>>()?))
    }

    /// Adds the image of a new world for each state that has none, and is `wanted`.
    fn fill_up(&mut self, world: &World, wanted: impl Fn(&StateType) -> bool) {
        let known = self.0.len();
        for ty in world.state_types().into_iter().filter(|ty| wanted(ty)) {
            let is_same =
                |other: &StateType| other.label.id == ty.label.id && other.kind == ty.kind;
            if !self.0[..known].iter().any(|(other, ..)| is_same(other)) {
                let image = (ty.blank)().snapshot_any().expect("a new world holds nothing");
                self.0.push((ty, image, 0));
            }
        }
    }

    /// A copy that is ready for `commit`. States that are newer than it will be as in a new world.
    pub(crate) fn stage(&self, world: &World, left_out: &[TypeId]) -> Self {
        let images = self.0.iter().filter(|(ty, ..)| !is_left_out(ty, left_out));
        let mut staged = Self(images.cloned().collect());
        staged.fill_up(world, |ty| !is_left_out(ty, left_out));
        staged
    }

    /// What makes every state as it is in a new world.
    pub(crate) fn blank(world: &World) -> Self {
        let mut blank = Self::default();
        blank.fill_up(world, |_| true);
        blank
    }

    #[cfg(feature = "serde")]
    pub(crate) fn push(&mut self, ty: &'static StateType, image: Image, changed: u64) {
        self.0.push((ty, image, changed));
    }

    /// Adds the image of a new world.
    #[cfg(feature = "serde")]
    pub(crate) fn push_blank(&mut self, ty: &'static StateType) {
        self.push(ty, (ty.blank)().snapshot_any().expect("a new world holds nothing"), 0);
    }

    /// Swaps the images in. What they replace is dropped with `self`.
    pub(crate) fn commit(&mut self, world: &mut World, panics: &mut Panics) {
        for (ty, image, changed) in &mut self.0 {
            world.change_state(ty, |cell, state| {
                panics.hold(|| state.restore_any(image));
                cell.changed.store(*changed, Relaxed);
            });
        }
    }
}
