//! The parameters that only systems can have.

use std::fmt;
use std::marker::PhantomData;

use super::SystemArgs;
use super::binding::{Extra, Params, RunState};
use crate::access::Need;
use crate::job::{Caller, Job, Jobs, Launcher};
use crate::param::{Param, misbound};
use crate::pool::JobHandle;
use crate::sealed::Seal;
use crate::world::{Version, World};

/// A parameter of a system.
///
/// # Safety
///
/// Only this crate implements it. An item reaches no more than `NEED` declares, and `get` takes
/// exactly what was bound for it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a system",
    label = "not a system parameter",
    note = "reach components through `Query<&T>`, `Lookup<&T>` or `Single<&T>`, or write `#[system(parallel)]` to run once per entity",
    note = "also allowed: `Time`, `Commands`, `Emit`, `Events`, `Jobs`, `OneOf`, `Local`, `Scratch`, `Array`, `ArrayMut`, `QueryMask`, `Workers`, `SystemState` and `&mut World`"
)]
pub unsafe trait SystemParam {
    /// What the function is given.
    type Item<'w>;
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    const NEED: Need;

    /// # Safety
    ///
    /// The next parameter of `args` must be bound for `NEED`.
    #[doc(hidden)]
    unsafe fn get<'w>(args: &mut SystemArgs<'w>) -> Self::Item<'w>;
}

// SAFETY: It only forwards.
unsafe impl<P: Param> SystemParam for P {
    type Item<'w> = P::Item<'w>;
    const SEAL: Seal = Seal;
    const NEED: Need = P::NEED;

    #[inline(always)]
    unsafe fn get<'w>(args: &mut SystemArgs<'w>) -> P::Item<'w> {
        // SAFETY: `Params::borrow` readied the slots, and waited for conflicting jobs.
        unsafe { P::get(&mut args.args) }
    }
}

// SAFETY: It declares the whole world.
unsafe impl SystemParam for &mut World {
    type Item<'w> = &'w mut World;
    const SEAL: Seal = Seal;
    const NEED: Need = Need::World;

    #[inline(always)]
    unsafe fn get<'w>(args: &mut SystemArgs<'w>) -> &'w mut World {
        args.args.next_slot();
        // SAFETY: The check lets no parameter that reaches into the world stand beside this one.
        unsafe { &mut *args.world }
    }
}

// SAFETY: It declares the job's signature.
unsafe impl<J: Job> SystemParam for Jobs<'_, J> {
    type Item<'w> = Jobs<'w, J>;
    const SEAL: Seal = Seal;
    const NEED: Need = Need::Jobs(J::SIGNATURE);

    #[inline(always)]
    unsafe fn get<'w>(args: &mut SystemArgs<'w>) -> Jobs<'w, J> {
        args.args.next_slot();
        let Some(Extra::Jobs(slot)) = args.extras.next() else { misbound() };
        // SAFETY: The slot is bound for `J`, and the check lets nothing that conflicts with `J`,
        // `&mut World` included, be borrowed beside it.
        unsafe { Jobs::new(Launcher::new(&(*args.world).kernel, args.caller, slot)) }
    }
}

/// A system's view of itself.
pub struct SystemState<'w> {
    run: &'w RunState,
    caller: &'w Caller,
}

impl SystemState<'_> {
    /// The version that this run stamps on what it writes.
    pub fn version(&self) -> Version {
        Version(self.run.version)
    }

    /// The version of the system's last update, or the default. "Changed" means "stamped after this".
    pub fn last_version(&self) -> Version {
        Version(self.run.last_version)
    }

    /// The jobs that the system's own jobs had to wait for when this run began, and those that it
    /// has scheduled since.
    pub fn dependency(&self) -> JobHandle {
        let tasks = self.caller.dependency.as_ref().map(|tasks| tasks.lock());
        JobHandle::new(&self.run.pool, tasks.iter().flat_map(|tasks| tasks.iter().copied()))
    }

    /// Switches the system off, or on again. The current call finishes either way.
    pub fn set_enabled(&self, enabled: bool) {
        self.run.switch.set(enabled, Some(&self.run.streams));
    }
}

// SAFETY: It reaches nothing of the world.
unsafe impl SystemParam for SystemState<'_> {
    type Item<'w> = SystemState<'w>;
    const SEAL: Seal = Seal;
    const NEED: Need = Need::State;

    #[inline(always)]
    unsafe fn get<'w>(args: &mut SystemArgs<'w>) -> SystemState<'w> {
        args.args.next_slot();
        SystemState { run: args.run, caller: args.caller }
    }
}

impl fmt::Debug for SystemState<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SystemState")
            .field("name", &self.run.name)
            .field("version", &self.run.version)
            .finish()
    }
}

/// Lends out two to four parameters in turn, so that they may conflict. Taking one first lets the
/// jobs end that use its data.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Leader;
/// #[system]
/// fn follow(mut both: OneOf<(Single<&Position, With<Leader>>, Query<&mut Position>)>) {
///     let goal = both.first().0;
///     for position in both.second() {
///         position.0 += 0.1 * (goal - position.0);
///     }
/// }
/// ```
pub struct OneOf<'w, T> {
    branches: &'w mut [Params],
    world: *mut World,
    run: &'w RunState,
    marker: PhantomData<fn(T) -> T>,
}

impl<T> OneOf<'_, T> {
    /// # Safety
    ///
    /// Branch `index` must be bound for `P`.
    #[inline]
    #[track_caller]
    unsafe fn branch<P: SystemParam>(&mut self, index: usize) -> P::Item<'_> {
        // SAFETY: No other branch is borrowed, and the check keeps this one from conflicting with
        // the system's other parameters. A branch may have swapped the world, so that is tested.
        unsafe {
            let is_bound = (*self.world).kernel.id == self.run.world_id;
            assert!(
                is_bound,
                "system `{}` replaced the world that its parameters are bound to",
                self.run.name
            );
            self.branches[index].common.refresh((*self.world).kernel.storage());
            self.branches[index].wait(&(*self.world).kernel);
            if self.branches[index].common.has_mail {
                self.branches[index].common.note_borrow(&(*self.world).kernel);
            }
            P::get(&mut self.branches[index].borrow(self.world, self.run))
        }
    }
}

macro_rules! one_of {
    ($($ty:ident $method:ident $index:literal)*) => {
        impl<$($ty: SystemParam),*> OneOf<'_, ($($ty,)*)> {$(
            #[doc = concat!("Borrows the ", stringify!($method), " parameter.")]
            #[track_caller]
            pub fn $method(&mut self) -> $ty::Item<'_> {
                // SAFETY: The branches are bound in the order of `NEED`.
                unsafe { self.branch::<$ty>($index) }
            }
        )*}

        // SAFETY: It declares every branch.
        unsafe impl<$($ty: SystemParam),*> SystemParam for OneOf<'_, ($($ty,)*)> {
            type Item<'w> = OneOf<'w, ($($ty,)*)>;
            const SEAL: Seal = Seal;
            const NEED: Need = Need::OneOf(&[$($ty::NEED),*]);

            #[inline]
            unsafe fn get<'w>(args: &mut SystemArgs<'w>) -> Self::Item<'w> {
                args.args.next_slot();
                let Some(Extra::OneOf(branches)) = args.extras.next() else { misbound() };
                OneOf { branches, world: args.world, run: args.run, marker: PhantomData }
            }
        }
    };
}
one_of!(A first 0 B second 1);
one_of!(A first 0 B second 1 C third 2);
one_of!(A first 0 B second 1 C third 2 D fourth 3);

impl<T> fmt::Debug for OneOf<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", crate::name::ShortName::of::<Self>())
    }
}
