//! The parameters that reach no entity: the clock, the threads and private memory.

use crossbeam_utils::CachePadded;

use super::{Args, Drawer, Param, Slot, misbound, or_default};
use crate::access::Need;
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

// SAFETY: It reaches only its own drawer.
unsafe impl<T: Send + 'static> Param for Scratch<'_, T> {
    type Item<'w> = Scratch<'w, T>;
    const NEED: Need = Need::Scratch;

    #[inline(always)]
    unsafe fn get<'w>(args: &mut Args<'w>) -> Self::Item<'w> {
        let (_, Drawer::Scratch(contents)) = args.next() else { misbound() };
        let items = or_default::<CachePadded<Vec<T>>>(contents);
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
