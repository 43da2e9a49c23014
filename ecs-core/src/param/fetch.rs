//! How a parameter's type takes its item from a bound list.

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use crossbeam_utils::CachePadded;

use super::list::{AnyBatch, AnyParamState, BatchParams, ParamList, Slot, misbound};
use super::run::Setup;
use super::status::SystemStatus;
use crate::access::{Access, Parameter, StateAccess};
use crate::entity::Entity;
use crate::world::{Time, World, WorldCell, WorldCore};

/// A parameter of a system, or of a job besides the data of its entities.
///
/// To group parameters, use [`#[derive(Param)]`](macro@crate::Param), and for a new kind implement
/// [`Param`](trait@crate::Param).
///
/// # Safety
///
/// Only this crate and its macros implement it. An item reaches no more than `ACCESS` declares, through
/// no other slots than those that were bound for that.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a system, or of a job that runs once",
    label = "not such a parameter",
    note = "reach components through `Query<&T>`, `Lookup<&T>` or `Single<&T>`, or write `#[system(parallel)]` to run once per entity",
    note = "also allowed: `Res`, `ResMut`, `Time`, `Commands`, `Emit`, `Events`, `Local`, `Scratch`, `Array`, `ArrayMut`, `QueryMask`, `Workers`, and structs with `#[derive(Param)]`",
    note = "only in a system: `Jobs`, `OneOf`, `SystemState` and `&mut World`",
    note = "if it is or holds one of these, then a type inside that is wrong, or a generic one lacks a bound such as `T: Component` or `T: Resource`"
)]
pub unsafe trait SystemParam {
    /// What the function is given.
    type Item<'w>;
    /// What is looked up once for all the calls of a batch.
    #[doc(hidden)]
    type Fetch;
    #[doc(hidden)]
    const ACCESS: Access;

    /// # Safety
    ///
    /// `args` must be at the slots that were bound for `ACCESS`.
    #[doc(hidden)]
    unsafe fn fetch(args: &Args<'_>) -> Self::Fetch;

    /// The item for one call, in the chunk with this number.
    ///
    /// # Safety
    ///
    /// `'a` ends before the next item is made, and within the lifetime of the `Args`.
    #[doc(hidden)]
    unsafe fn item<'a>(fetch: &mut Self::Fetch, chunk: usize) -> Self::Item<'a>;

    /// A hint that the first id will soon be looked up, and the second later.
    ///
    /// # Safety
    ///
    /// `fetch` is what this type's `fetch` gave, within the lifetime of the `Args`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn look_ahead(_fetch: &Self::Fetch, _ids: [Entity; 2]) {}
}

/// What a function is given for the parameter `P`.
///
/// See [`Param`](trait@crate::Param) for an example.
pub type ItemOf<'w, P> = <P as SystemParam>::Item<'w>;

/// What only the parameters of a system can reach.
#[derive(Clone, Copy)]
pub(crate) struct SystemCall {
    pub(crate) world: *mut World,
    pub(crate) status: *const SystemStatus,
}

/// A list that is lent to one batch, at the place of one parameter.
#[derive(Clone, Copy)]
pub struct Args<'w> {
    pub(crate) world: WorldCell<'static>,
    pub(super) time: Time,
    /// The number of a job's batch. `None` in a system.
    pub(super) batch: Option<usize>,
    pub(super) system: Option<SystemCall>,
    slots: *mut [Slot],
    values: *mut [AnyBatch],
    pub(super) at: usize,
    marker: PhantomData<&'w mut ParamList>,
}

impl<'w> Args<'w> {
    /// # Safety
    ///
    /// - The slots are those of a list that is bound to this world and refreshed, and `values` is one
    ///   of its prepared batches. `world` has the accesses of all that will be fetched.
    /// - Other batches share the slots only if the signature passed the check for parallel runs.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn new(
        world: WorldCell<'w>,
        time: Time,
        slots: *mut [Slot],
        (batch, values): (Option<usize>, &'w mut [AnyBatch]),
        system: Option<SystemCall>,
    ) -> Self {
        // SAFETY: What is fetched is used within `'w`, by the terms of `SystemParam::item`.
        let world = unsafe { world.detach() };
        Self { world, time, batch, system, slots, values, at: 0, marker: PhantomData }
    }

    /// Fetches the parameter here, and moves on to the next.
    ///
    /// # Safety
    ///
    /// The next parameter of the list must be a `P`.
    #[inline(always)]
    pub unsafe fn take<P: SystemParam>(&mut self) -> P::Fetch {
        // SAFETY: Each parameter before it has moved the place past its own slots.
        let fetch = unsafe { P::fetch(self) };
        self.at += const { P::ACCESS.slots() };
        fetch
    }

    /// As `take`, for the one call of a system or of a job that runs once.
    ///
    /// # Safety
    ///
    /// As for `take`.
    #[inline(always)]
    pub unsafe fn get<P: SystemParam>(&mut self) -> P::Item<'w> {
        // SAFETY: The caller names the next parameter, and this is its only item.
        unsafe { P::item(&mut self.take::<P>(), 0) }
    }

    /// The same list at the parameter that starts with slot `at`.
    #[inline(always)]
    pub(super) fn at(&self, at: usize) -> Self {
        Self { at, ..*self }
    }

    /// The slot here.
    ///
    /// # Safety
    ///
    /// The parameter here must have one. Only a parameter that no other batch has may write it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn slot(&self) -> *mut Slot {
        debug_assert!(self.at < self.slots.len());
        // SAFETY: The list has a slot for each that its parameters declare.
        unsafe { self.slots.cast::<Slot>().add(self.at) }
    }

    /// As `slot`, and moves past it.
    ///
    /// # Safety
    ///
    /// The parameter here must have one slot, and only read it.
    #[inline(always)]
    pub(crate) unsafe fn take_slot(&mut self) -> *const Slot {
        self.at += 1;
        // SAFETY: That is the place of the caller's slot.
        unsafe { self.at(self.at - 1).slot() }
    }

    /// This batch's value for the slot here.
    ///
    /// # Safety
    ///
    /// The slot must have been bound with batches of `B`, and be no state's.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn batch_value<B: 'static>(&self) -> *mut B {
        debug_assert!(self.at < self.values.len());
        // SAFETY: A batch has a value for each slot, and prepared ones are of their slots' types.
        unsafe {
            let value = &raw mut **self.values.cast::<AnyBatch>().add(self.at);
            debug_assert!((*value).is::<CachePadded<B>>());
            &mut **value.cast::<CachePadded<B>>()
        }
    }

    /// As `batch_value`, for a value that may have been parked, and so is checked.
    ///
    /// # Safety
    ///
    /// The parameter here must have a slot, and no item that has its value be in use.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn checked_batch_value<B: 'static>(&self) -> *mut B {
        debug_assert!(self.at < self.values.len());
        // SAFETY: A batch has a value for each slot, and nothing else borrows this one.
        let value = unsafe { &mut **self.values.cast::<AnyBatch>().add(self.at) };
        &mut **value.downcast_mut::<CachePadded<B>>().unwrap_or_else(|| misbound())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn system(&self) -> SystemCall {
        self.system.unwrap_or_else(|| misbound())
    }
}

/// How to make a `ParamState` and its batches.
pub(super) struct StateMaker {
    pub(super) id: TypeId,
    pub(super) state: fn(&mut Setup<'_>) -> Box<dyn AnyParamState>,
    pub(super) batch: fn() -> AnyBatch,
    /// Ends a run of such a state with this slot, and returns whether the batches keep much memory. The
    /// arguments must be at the slots of its `Output`, and no item of the list be in use.
    pub(super) end: unsafe fn(&mut dyn Any, &mut [BatchParams], usize, &mut Args<'_>) -> bool,
}

impl StateMaker {
    pub(super) fn of(access: &StateAccess) -> &'static Self {
        access.maker.downcast_ref().unwrap_or_else(|| misbound())
    }

    pub(super) fn is_unit(&self) -> bool {
        self.id == TypeId::of::<()>()
    }
}

macro_rules! tuple {
    ($($ty:ident $var:ident)*) => {
        #[allow(unused_unsafe, clippy::unused_unit, reason = "for the empty tuple")]
        #[diagnostic::do_not_recommend]
        // SAFETY: The elements are fetched in the order that they are declared.
        unsafe impl<$($ty: SystemParam),*> SystemParam for ($($ty,)*) {
            type Item<'w> = ($($ty::Item<'w>,)*);
            type Fetch = ($($ty::Fetch,)*);
            const ACCESS: Access = Access::Group(&[$(Parameter::unnamed($ty::ACCESS)),*]);

            #[inline(always)]
            unsafe fn fetch(args: &Args<'_>) -> Self::Fetch {
                let _args = &mut { *args };
                // SAFETY: The slots were bound in this order.
                unsafe { ($(_args.take::<$ty>(),)*) }
            }

            #[inline(always)]
            unsafe fn item<'a>(($($var,)*): &mut Self::Fetch, _chunk: usize) -> Self::Item<'a> {
                // SAFETY: The lifetime is the tuple's, and the check has kept the elements apart.
                unsafe { ($($ty::item($var, _chunk),)*) }
            }
        }
    };
}
for_tuples!(tuple);

impl ParamList {
    /// Lends the list to the call of a system.
    ///
    /// # Safety
    ///
    /// It is bound to the call's world, refreshed, prepared and waited for, and nothing else borrows that
    /// world during `'w`. If its parameters are worldless, any world will do.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn lend<'w>(&'w mut self, call: SystemCall) -> Args<'w> {
        // SAFETY: Both pointers are valid for `'w`, the caller has waited, and a system has one batch.
        unsafe {
            let core = &(*call.world).core;
            let world = core.cell((*call.status).last_version, &self.borrow.accesses);
            let values = (None, &mut self.batches[0].values[..]);
            Args::new(world, core.time, &raw mut *self.slots, values, Some(call))
        }
    }

    /// Hands the first `count` batches to each state, with its output.
    ///
    /// # Safety
    ///
    /// As for `Args::new`, where `world` has the accesses of the outputs. No item is still in use.
    pub(crate) unsafe fn end(
        &mut self,
        count: usize,
        world: WorldCell<'_>,
        time: Time,
        batch: Option<usize>,
    ) {
        for index in 0..self.layout.states.len() {
            let (slot, slots) = (self.layout.states[index], &raw mut *self.slots);
            let batches = &raw mut self.batches[..count];
            let Access::State(access) = self.layout.params[slot].access else { misbound() };
            let end = StateMaker::of(access).end;
            // SAFETY: An output's slots follow its state's, so the two reach other slots and values.
            let is_large = unsafe {
                let args = Args::new(world, time, slots, (batch, &mut (*batches)[0].values), None)
                    .at(slot);
                let Slot::State(state) = &mut *args.slot() else { misbound() };
                end(&mut **state, &mut *batches, slot, &mut args.at(slot + 1))
            };
            if is_large {
                self.park(slot);
            }
        }
    }

    /// As `end`, for a system whose call has returned. It waits for what its outputs conflict with.
    ///
    /// # Safety
    ///
    /// The list is bound to `core` unless it has no outputs, and nothing borrows the world.
    #[track_caller]
    pub(crate) unsafe fn end_on_main_thread(&mut self, core: &WorldCore, since: u64) {
        if let Some(outputs) = &self.outputs {
            core.wait_for(&outputs.access_ids);
            self.refresh(core.storage());
            for slot in &mut self.slots {
                if let Slot::Query(query_state) = slot {
                    query_state.follow_moves(core.storage());
                }
            }
        }
        let accesses: *const [_] =
            self.outputs.as_ref().map_or(&[], |outputs| &outputs.accesses[..]);
        // SAFETY: The accesses, which `end` leaves alone, have just been waited for.
        unsafe { self.end(1, core.cell(since, &*accesses), core.time, None) }
    }

    pub(crate) fn has_outputs(&self) -> bool {
        self.outputs.is_some()
    }
}
