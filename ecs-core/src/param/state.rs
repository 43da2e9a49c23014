//! The parameters that reach no entity: the clock, the threads and private memory.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;

use crossbeam_utils::CachePadded;

use super::{AnyVec, Args, Drawer, Param, Slot, misbound, or_default};
use crate::access::Need;
use crate::name::Label;
use crate::pool::Workers;
use crate::world::Time;

// SAFETY: It is a copy.
unsafe impl Param for Time {
    type Item<'w> = Self;
    const NEED: Need = Need::Nothing;

    #[inline(always)]
    unsafe fn get(args: &mut Args<'_>) -> Self {
        args.next_slot();
        args.time
    }

    #[inline(always)]
    unsafe fn lend<'a>(time: &'a mut Self::Item<'_>, _chunk: usize) -> Self::Item<'a> {
        *time
    }
}

/// The [`overstep`](Time::overstep) of the fixed-step group `G`, for a program that has several.
///
/// ```
/// # use ecs_core::prelude::*;
/// #[system_group(fixed_step = 0.5)]
/// struct Economy;
///
/// #[system(group = Presentation)]
/// fn draw_progress(economy: Overstep<Economy>) {
///     println!("{:.0}% of the way to pay day", 100.0 * economy.get());
/// }
/// ```
pub struct Overstep<G>(f32, PhantomData<fn() -> G>);

impl<G> Overstep<G> {
    /// How far the frame is ahead of the group's last tick, in steps. It is zero before the first.
    #[inline]
    pub fn get(self) -> f32 {
        self.0
    }
}

impl<G> Clone for Overstep<G> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<G> Copy for Overstep<G> {}

impl<G> fmt::Debug for Overstep<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

// SAFETY: It is a copy.
unsafe impl<G: crate::Group> Param for Overstep<G> {
    type Item<'w> = Self;

    const NEED: Need = Need::Overstep(Label::of::<G>());

    #[inline(always)]
    unsafe fn get(args: &mut Args<'_>) -> Self {
        let &Slot::Overstep { value, .. } = args.next_slot() else { misbound() };
        Self(value, PhantomData)
    }

    #[inline(always)]
    unsafe fn lend<'a>(overstep: &'a mut Self::Item<'_>, _chunk: usize) -> Self::Item<'a> {
        *overstep
    }
}

// SAFETY: It reaches only the pool.
unsafe impl Param for Workers<'_> {
    type Item<'w> = Workers<'w>;
    const NEED: Need = Need::Workers;

    #[inline(always)]
    unsafe fn get<'w>(args: &mut Args<'w>) -> Workers<'w> {
        args.next_slot();
        args.scope.workers
    }

    #[inline(always)]
    unsafe fn lend<'a>(workers: &'a mut Workers<'_>, _chunk: usize) -> Workers<'a> {
        *workers
    }
}

/// A value that one system or job keeps from run to run. It starts as `T::default()`.
pub struct Local<'w, T>(&'w mut T);

deref_to!(mut Local.0: T);

// SAFETY: It reaches only its own cell.
unsafe impl<T: Default + Send + 'static> Param for Local<'_, T> {
    type Item<'w> = Local<'w, T>;
    const NEED: Need = Need::Local;

    #[inline(always)]
    unsafe fn get<'w>(args: &mut Args<'w>) -> Self::Item<'w> {
        let Slot::Cell(cell) = args.next_slot() else { misbound() };
        // SAFETY: A job with a `Local` runs on one thread, and after its own last run.
        Local(or_default(unsafe { cell.write() }))
    }

    #[inline(always)]
    unsafe fn lend<'a>(local: &'a mut Self::Item<'_>, _chunk: usize) -> Self::Item<'a> {
        Local(local.0)
    }
}

/// A vector that keeps its memory, and is empty at the start of each chunk or system run.
pub struct Scratch<'w, T> {
    items: &'w mut Vec<T>,
    chunk: usize,
}

deref_to!(mut Scratch.items: Vec<T>);

impl<T: Send + 'static> AnyVec for CachePadded<Vec<T>> {
    fn bytes(&self) -> usize {
        self.capacity() * size_of::<T>()
    }
}

// SAFETY: It reaches only its own drawer.
unsafe impl<T: Send + 'static> Param for Scratch<'_, T> {
    type Item<'w> = Scratch<'w, T>;
    const NEED: Need = Need::Scratch;

    #[inline(always)]
    unsafe fn get<'w>(args: &mut Args<'w>) -> Self::Item<'w> {
        let (_, Drawer::Scratch(items)) = args.next() else { misbound() };
        let items: &mut dyn Any =
            &mut **items.get_or_insert_with(|| Box::<CachePadded<Vec<T>>>::default());
        let items = items.downcast_mut::<CachePadded<Vec<T>>>().expect("a drawer has one type");
        items.clear();
        Scratch { items, chunk: 0 }
    }

    #[inline(always)]
    unsafe fn lend<'a>(scratch: &'a mut Self::Item<'_>, chunk: usize) -> Self::Item<'a> {
        if std::mem::replace(&mut scratch.chunk, chunk) != chunk {
            scratch.items.clear();
        }
        Scratch { items: scratch.items, chunk }
    }
}
