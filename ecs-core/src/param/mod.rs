//! The parameters that systems and jobs have in common.
//!
//! Binding turns each parameter's [`Need`] into a `Slot`, which all batches of a run share, and one
//! `Drawer` per batch, which that batch has to itself. No code here is generic but the last step,
//! in which a parameter's type takes its slot and drawer out of [`Args`].

mod array;
mod bound;
mod cell;
mod mail;
mod memory;
mod queries;
mod slot;
mod state;

pub use array::{Array, ArrayMut};
pub(crate) use bound::{Bound, Desk, Opening, Readiness, Sender};
pub(crate) use cell::{Contents, FencedCell, or_default};
pub use mail::{Commands, Emit, EventIter, Events};
pub(crate) use memory::{Held, Keeps, LeftOut, Memo, not_clone};
pub use queries::Single;
pub(crate) use slot::{AnyVec, Drawer, Redirect, Setup, Slot};
pub use state::{Local, Overstep, Scratch};

use crate::access::Need;
use crate::query::Scope;
use crate::world::Time;

/// A parameter that works in systems and in all kinds of job.
///
/// # Safety
///
/// Only this crate implements it. An item reaches no more than `NEED` declares, and `get` takes
/// exactly one slot.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a system, or of a job that runs once",
    label = "not such a parameter",
    note = "reach components through `Query<&T>`, `Lookup<&T>` or `Single<&T>`, or write `#[system(parallel)]` to run once per entity",
    note = "also allowed: `Time`, `Commands`, `Emit`, `Events`, `Local`, `Scratch`, `Array`, `ArrayMut`, `QueryMask` and `Workers`",
    note = "only in a system: `Jobs`, `OneOf`, `SystemState` and `&mut World`"
)]
pub unsafe trait Param {
    /// What the function is given.
    type Item<'w>;
    /// What it asks of the world.
    const NEED: Need;

    /// # Safety
    ///
    /// The next slot must be bound for `NEED` and ready, and the caller must have its access.
    unsafe fn get<'w>(args: &mut Args<'w>) -> Self::Item<'w>;

    /// Lends the item to one call of a job, in the chunk with index `chunk`.
    ///
    /// # Safety
    ///
    /// The item must be as `get` returned it, and never be used but through this.
    unsafe fn lend<'a>(item: &'a mut Self::Item<'_>, chunk: usize) -> Self::Item<'a>;
}

/// The slots and drawers that parameters have not taken yet.
pub struct Args<'w> {
    pub(crate) scope: Scope<'w>,
    pub(crate) time: Time,
    /// The number of a job's batch. `None` in a system.
    pub(crate) batch: Option<usize>,
    slots: std::slice::Iter<'w, Slot>,
    drawers: std::slice::IterMut<'w, Drawer>,
    /// How many of `drawers` belong to parameters that did not want theirs.
    unwanted: usize,
}

impl<'w> Args<'w> {
    #[inline(always)]
    pub(crate) fn new(
        scope: Scope<'w>,
        time: Time,
        batch: Option<usize>,
        slots: &'w [Slot],
        drawers: &'w mut [Drawer],
    ) -> Self {
        Self { scope, time, batch, slots: slots.iter(), drawers: drawers.iter_mut(), unwanted: 0 }
    }

    #[inline(always)]
    pub(crate) fn next(&mut self) -> (&'w Slot, &'w mut Drawer) {
        let drawer = self.drawers.nth(std::mem::take(&mut self.unwanted));
        self.slots.next().zip(drawer).unwrap_or_else(|| misbound())
    }

    /// As `next`, without a look at the drawer.
    #[inline(always)]
    pub(crate) fn next_slot(&mut self) -> &'w Slot {
        self.unwanted += 1;
        self.slots.next().unwrap_or_else(|| misbound())
    }
}

#[cold]
pub(crate) fn misbound() -> ! {
    unreachable!("a parameter was bound for another need than its own")
}
