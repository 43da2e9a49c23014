//! The parameters of one function of a system, bound to a world.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::access::{Need, Parameter, Term, claims_of, flatten};
use crate::commands::Origin;
use crate::error::Error;
use crate::events::{AllStreams, Keep};
use crate::job::{Caller, JobSlot};
use crate::param::{Args, Bound, Setup};
use crate::pool::{Fence, Shared};
use crate::query::Scope;
use crate::world::{Kernel, World};

/// Parameters that are borrowed together: those of a function, or one branch of a `OneOf`.
pub(super) struct Params {
    pub(super) common: Bound,
    pub(super) fences: Vec<Fence>,
    /// What only systems have, in the order of the parameters.
    extras: Vec<Extra>,
    pub(super) caller: Caller,
}

pub(super) enum Extra {
    Jobs(Box<JobSlot>),
    OneOf(Vec<Params>),
}

/// What `SystemState` shows of a run.
pub(super) struct RunState {
    pub(super) name: &'static str,
    pub(super) world_id: u64,
    pub(super) pool: Arc<Shared>,
    pub(super) version: u64,
    pub(super) last_version: u64,
    pub(super) switch: Switch,
    pub(super) streams: Arc<AllStreams>,
}

/// Whether a member is switched on, and if not, since when.
#[derive(Clone, Default)]
pub(super) struct Switch(Cell<Option<u64>>);

impl Switch {
    #[inline(always)]
    pub(super) fn is_on(&self) -> bool {
        self.0.get().is_none()
    }

    /// `streams` are those of the world, if the member has met it.
    pub(super) fn set(&self, on: bool, streams: Option<&AllStreams>) {
        if on != self.is_on() {
            self.0.set((!on).then(|| streams.map_or(0, AllStreams::now)));
        }
    }

    /// The events that are kept for its readers, if it is off.
    pub(super) fn keeps(&self) -> Option<Keep> {
        self.0.get().map(Keep::Before)
    }
}

impl RunState {
    pub(super) fn origin(&self) -> Origin {
        Origin { system: Some(self.name), job: None }
    }

    #[cold]
    pub(super) fn log(&self, kernel: &Kernel, sequence: u64, error: Error) {
        kernel.faults.push(sequence, error.within(&self.origin()));
    }
}

impl Params {
    pub(super) fn bind(
        params: &[Parameter],
        setup: Setup<'_>,
        outer: &Caller,
    ) -> Result<Self, Error> {
        let beside = |params: &[Parameter]| {
            let claims =
                [outer.claims.clone(), claims_of(&flatten(params), Term::All(&[]))].concat();
            Caller { claims, ..outer.clone() }
        };
        let (claims, caller) = (claims_of(params, Term::All(&[])), beside(params));
        let mut extras = Vec::new();
        for (index, param) in params.iter().enumerate() {
            match param.need {
                Need::Jobs(job) => extras.push(Extra::Jobs(Box::new(JobSlot::bind(job, setup)?))),
                Need::OneOf(needs) => {
                    let caller = beside(&[&params[..index], &params[index + 1..]].concat());
                    let branch =
                        |&need| Self::bind(&[Parameter { need, ..*param }], setup, &caller);
                    extras.push(Extra::OneOf(needs.iter().map(branch).collect::<Result<_, _>>()?));
                }
                _ => {}
            }
        }
        Ok(Self {
            common: Bound::new(params, setup),
            fences: setup.kernel.fences_for(&claims),
            extras,
            caller,
        })
    }

    /// Calls `visit` with these parameters and with each branch within them.
    pub(super) fn each(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        for extra in &mut self.extras {
            if let Extra::OneOf(branches) = extra {
                branches.iter_mut().for_each(|branch| branch.each(visit));
            }
        }
    }

    pub(super) fn jobs(&mut self) -> impl Iterator<Item = &mut JobSlot> {
        self.extras.iter_mut().filter_map(|extra| {
            if let Extra::Jobs(slot) = extra { Some(&mut **slot) } else { None }
        })
    }

    /// Waits for the jobs that the parameters conflict with.
    #[inline(always)]
    #[track_caller]
    pub(super) fn wait(&self, kernel: &Kernel) {
        kernel.wait_for(&self.fences);
    }

    /// Lends the parameters out.
    ///
    /// # Safety
    ///
    /// They must be bound to `world`, refreshed and waited for, and nothing that they conflict with
    /// may be borrowed during `'w`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn borrow<'w>(
        &'w mut self,
        world: *mut World,
        run: &'w RunState,
    ) -> SystemArgs<'w> {
        // SAFETY: The world is valid. No reference into the `World` itself is kept: the storage and
        // the pool are allocations of their own.
        let (scope, time): (Scope<'w>, _) = unsafe {
            let kernel = &(*world).kernel;
            (kernel.scope(run.last_version), kernel.time)
        };
        let args =
            Args::new(scope, time, None, &self.common.slots, &mut self.common.desks[0].drawers);
        SystemArgs {
            args,
            extras: self.extras.iter_mut(),
            world,
            caller: &self.caller,
            run,
            marker: PhantomData,
        }
    }
}

/// What the parameters of a system have not taken yet.
pub struct SystemArgs<'w> {
    pub(super) args: Args<'w>,
    pub(super) extras: std::slice::IterMut<'w, Extra>,
    pub(super) world: *mut World,
    pub(super) caller: &'w Caller,
    pub(super) run: &'w RunState,
    marker: PhantomData<&'w mut World>,
}
