//! What the parameters of a list keep from frame to frame, as a snapshot keeps it.

use std::any::{Any, TypeId};

use crossbeam_utils::CachePadded;

use super::fetch::StateMaker;
use super::list::{ParamList, Slot};
use crate::access::{Access, Parameter};
use crate::error::Error;
use crate::query::{Filters, LastSeen};
use crate::state::{AnyState, Image};
use crate::util::panics::Panics;

/// An image for each slot of some lists, or `None` where there is nothing to keep.
#[derive(Clone, Default)]
pub(crate) struct ParamImages(pub(super) Vec<Option<Image>>);

impl ParamImages {
    /// For `ParamList::restore`, which must be called on the same lists in the same order.
    pub(crate) fn iter_mut(&mut self) -> std::slice::IterMut<'_, Option<Image>> {
        self.0.iter_mut()
    }
}

/// What a slot keeps, unless that is left out.
pub(super) enum Kept<'a> {
    State(&'a mut dyn AnyState),
    Filters(&'a mut Filters),
    Job(&'a mut ParamList, &'a mut LastSeen),
    Nothing,
}

fn kept<'a>(
    slot: &'a mut Slot,
    batch: &'a mut dyn Any,
    param: &Parameter,
    left_out: &[TypeId],
) -> Kept<'a> {
    match (slot, param.access) {
        (Slot::Local(value), Access::Local(ty)) if !left_out.contains(&ty.id) => {
            Kept::State(&mut **value)
        }
        (Slot::State(state), Access::State(access))
            if !left_out.contains(&StateMaker::of(access).id) =>
        {
            Kept::State(&mut **state)
        }
        (Slot::Query(_), _) => batch
            .downcast_mut::<CachePadded<Filters>>()
            .map_or(Kept::Nothing, |it| Kept::Filters(it)),
        (Slot::Job(job), _) => {
            let (params, scheduled) = job.lasting();
            Kept::Job(params, scheduled)
        }
        // Resources are the world's.
        (Slot::Resource(..) | Slot::Local(_) | Slot::State(_) | Slot::OneOf(_) | Slot::Away, _) => {
            Kept::Nothing
        }
    }
}

/// No job of the list's world may be running during any of these.
impl ParamList {
    pub(super) fn each_kept(
        &mut self,
        left_out: &[TypeId],
        mut visit: impl FnMut(Kept<'_>, &Parameter),
    ) {
        let mut lasting = self.layout.lasting.lock();
        let slots = self.slots.iter_mut().zip(&mut self.batches[0].values).zip(&self.layout.params);
        for (index, ((slot, batch), param)) in slots.enumerate() {
            let away = lasting.iter_mut().find(|(other, _)| *other == index);
            visit(kept(away.map_or(slot, |(_, slot)| slot), &mut **batch, param, left_out), param);
        }
    }

    /// Appends an image for each slot, and for those of its jobs.
    pub(crate) fn snapshot(
        &mut self,
        left_out: &[TypeId],
        images: &mut ParamImages,
    ) -> Result<(), Error> {
        let (owner, mut result) = (self.layout.owner, Ok(()));
        images.0.extend(self.layout.subscribers.iter().map(|it| Some(Image::new(it.inbox()))));
        self.each_kept(left_out, |kept, _| match kept {
            _ if result.is_err() => {}
            Kept::State(state) => {
                let image = state.snapshot_any().map_err(|error| error.within(&owner));
                result = image.map(|image| images.0.push(Some(image)));
            }
            Kept::Filters(filters) => {
                images.0.push(filters.has_history().then(|| Image::new(filters.clone())))
            }
            Kept::Job(params, scheduled) => {
                images.0.push(Some(Image::new(scheduled.clone())));
                result = params.snapshot(left_out, images);
            }
            Kept::Nothing => images.0.push(None),
        });
        result
    }

    /// Takes the images that `snapshot` made of it, and leaves what they replace.
    pub(crate) fn restore(
        &mut self,
        left_out: &[TypeId],
        images: &mut std::slice::IterMut<'_, Option<Image>>,
        panics: &mut Panics,
    ) {
        for (subscriber, image) in self.layout.subscribers.iter().zip(images.by_ref()) {
            image.iter_mut().for_each(|image| subscriber.restore(image.get()));
        }
        self.each_kept(left_out, |kept, _| {
            match (kept, images.next().expect("each slot has an image")) {
                (Kept::State(state), Some(image)) => panics.hold(|| state.restore_any(image)),
                (Kept::Filters(filters), Some(image)) => std::mem::swap(filters, image.get()),
                (Kept::Filters(filters), None) => panics.hold(|| *filters = Filters::default()),
                (Kept::Job(params, scheduled), Some(image)) => {
                    std::mem::swap(scheduled, image.get());
                    params.restore(left_out, images, panics);
                }
                (Kept::State(_) | Kept::Job(..) | Kept::Nothing, _) => {}
            }
        });
    }

    /// Makes its queries and jobs see everything as changed.
    pub(crate) fn forget_versions(&mut self) {
        self.each_kept(&[], |kept, _| match kept {
            Kept::Filters(filters) => *filters = Filters::default(),
            Kept::Job(_, scheduled) => *scheduled = LastSeen::default(),
            Kept::State(_) | Kept::Nothing => {}
        });
    }
}
