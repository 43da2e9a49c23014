//! [`Jobs`]: how a system or a caller schedules a job.

use std::any::{Any, TypeId};
use std::fmt;
use std::marker::PhantomData;

use super::instance::Entry;
use super::slot::{Mode, Settings};
use super::{Caller, Job, JobSlot, ParallelJob};
use crate::commands::{CommandBuffer, PlaybackPoint, Point};
use crate::component::Component;
use crate::component::kind::{Kind, Shared};
use crate::name::Label;
use crate::param::{Redirect, Setup};
use crate::pool::JobHandle;
use crate::query::DynamicQuery;
use crate::world::{Kernel, Version, World};

/// Schedules jobs of type `J`.
///
/// Take it as a parameter of a system, or get it from [`World::jobs`]. A job starts once the earlier
/// ones that it conflicts with have ended: those that share data with it which either writes.
///
/// The methods that return `Jobs` apply to the one job that ends the chain.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Health(f32);
/// struct Heal {
///     amount: f32,
/// }
///
/// #[job]
/// impl Heal {
///     fn execute(&self, health: &mut Health) {
///         health.0 += self.amount;
///     }
/// }
///
/// #[system]
/// fn regenerate(time: Time, mut jobs: Jobs<Heal>) {
///     jobs.parallel(Heal { amount: 5.0 * time.delta() });
/// }
/// ```
pub struct Jobs<'w, J> {
    launcher: Launcher<'w>,
    /// Invariant, since a subtype of `J` is another job.
    marker: PhantomData<fn(J) -> J>,
}

/// All of `Jobs` that is not generic.
pub(crate) struct Launcher<'w> {
    kernel: &'w Kernel,
    caller: &'w Caller,
    slot: &'w mut JobSlot,
    /// `Some` in the middle of a chain, when the slot has begun a job.
    settings: Option<Settings<'w>>,
}

impl<'w> Launcher<'w> {
    #[inline(always)]
    pub(crate) fn new(kernel: &'w Kernel, caller: &'w Caller, slot: &'w mut JobSlot) -> Self {
        Self { kernel, caller, slot, settings: None }
    }

    /// Takes the settings so far, and begins a job if there are none.
    #[inline]
    fn take_settings(&mut self) -> Settings<'w> {
        self.settings.take().unwrap_or_else(|| {
            self.slot.begin(self.kernel);
            Settings::default()
        })
    }
}

impl<'w, J: Job> Jobs<'w, J> {
    /// # Safety
    ///
    /// The slot must be bound for `J` to the kernel, and nothing that conflicts with `J` may be
    /// borrowed during `'w`.
    #[inline(always)]
    pub(crate) unsafe fn new(launcher: Launcher<'w>) -> Self {
        Self { launcher, marker: PhantomData }
    }

    fn chain<'a>(&'a mut self, set: impl FnOnce(&mut Settings<'a>, &mut JobSlot)) -> Jobs<'a, J> {
        let mut settings = self.launcher.take_settings();
        let Launcher { kernel, caller, slot, .. } = &mut self.launcher;
        set(&mut settings, slot);
        Jobs {
            launcher: Launcher { kernel, caller, slot, settings: Some(settings) },
            marker: PhantomData,
        }
    }

    /// Makes the job wait for the jobs of `handle` too.
    #[must_use = "this applies only to a job at the end of the chain"]
    pub fn after(&mut self, handle: impl std::borrow::Borrow<JobHandle>) -> Jobs<'_, J> {
        let pool = self.launcher.kernel.pool();
        self.chain(|_, slot| handle.borrow().add_to(&mut slot.prerequisites, pool))
    }

    /// Visits only the entities whose shared `T` equals `value`, in place of an earlier value of `T`.
    #[must_use = "this applies only to a job at the end of the chain"]
    pub fn with_shared<T: Component<Kind = Shared> + Send + Sync>(
        &mut self,
        value: T,
    ) -> Jobs<'_, J>
    where
        Shared: Kind<T>,
    {
        self.chain(|_, slot| slot.instance().filters.set_shared(value))
    }

    /// Visits only the entities that also meet conditions that were built at run time.
    #[must_use = "this applies only to a job at the end of the chain"]
    pub fn with_query(&mut self, conditions: &DynamicQuery) -> Jobs<'_, J> {
        self.chain(|settings, _| conditions.add_to(&mut settings.narrowed_by))
    }

    /// Makes "changed" mean "after `version`". In a system it otherwise means "since the last run
    /// that scheduled this job for these entities", and elsewhere everything has changed.
    #[must_use = "this applies only to a job at the end of the chain"]
    pub fn since(&mut self, version: Version) -> Jobs<'_, J> {
        self.chain(|settings, _| settings.since = Some(version.0))
    }

    /// Sends the job's commands to `buffer`, whatever point its `Commands` name.
    #[must_use = "this applies only to a job at the end of the chain"]
    pub fn record_into<'a>(&'a mut self, buffer: &'a mut CommandBuffer) -> Jobs<'a, J> {
        self.chain(|settings, _| settings.redirect = Some(Redirect::Buffer(buffer)))
    }

    /// Sends the job's commands to the point `P`, whatever point its `Commands` name.
    #[must_use = "this applies only to a job at the end of the chain"]
    pub fn record_at<P: PlaybackPoint>(&mut self) -> Jobs<'_, J> {
        let point = Point::of(self.launcher.kernel, Label::of::<P>(), self.launcher.caller.clock);
        self.chain(|settings, _| settings.redirect = Some(Redirect::Point(point)))
    }

    /// Runs the job on all threads, with a chunk as the least that a thread takes.
    #[inline]
    #[track_caller]
    pub fn parallel(&mut self, job: J) -> JobHandle
    where
        J: ParallelJob + Send + Sync,
    {
        self.schedule(job, Mode::Parallel)
    }

    /// Runs the job on one thread.
    #[inline]
    #[track_caller]
    pub fn single(&mut self, job: J) -> JobHandle
    where
        J: Send,
    {
        self.schedule(job, Mode::Single)
    }

    #[inline]
    #[track_caller]
    fn schedule(&mut self, job: J, mode: Mode) -> JobHandle
    where
        J: Send,
    {
        let settings = self.launcher.take_settings();
        let Launcher { kernel, caller, slot, .. } = &mut self.launcher;
        let payload: &mut dyn Any =
            &mut **slot.instance().payload.get_or_insert_with(|| Box::new(None::<J>));
        *payload.downcast_mut().expect("a slot has one job type") = Some(job);
        // SAFETY: A job has begun, `parallel` asks for `Sync`, and `new` vouches for the rest.
        let task = unsafe { slot.launch(kernel, caller, mode, settings) };
        JobHandle::new(kernel.pool(), task)
    }

    /// Waits for the jobs that this one conflicts with, runs it on this thread, and gives it back.
    #[track_caller]
    pub fn run(&mut self, mut job: J) -> J {
        let settings = self.launcher.take_settings();
        let Launcher { kernel, caller, slot, .. } = &mut self.launcher;
        // SAFETY: A job has begun, it outlives the call, and `new` vouches for the rest.
        unsafe { slot.launch(kernel, caller, Mode::Now(Entry::new(&mut job)), settings) };
        job
    }
}

impl<J: Job> fmt::Debug for Jobs<'_, J> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Jobs<{}>", J::SIGNATURE.name)
    }
}

impl World {
    /// Schedules jobs of type `J` from outside a system.
    ///
    /// Their commands wait for [`playback`](Self::playback), and their errors for
    /// [`complete_jobs`](Self::complete_jobs) or the next update.
    ///
    /// # Panics
    ///
    /// If the parameters of `J` conflict.
    #[inline]
    #[track_caller]
    pub fn jobs<J: Job>(&mut self) -> Jobs<'_, J> {
        let (slot, caller) = self.attachments.get_or_insert(TypeId::of::<J>(), || {
            match JobSlot::bind(J::SIGNATURE, Setup::new(&self.kernel)) {
                Ok(slot) => (slot, Caller::default()),
                Err(error) => panic!("{error}"),
            }
        });
        // SAFETY: The slot is this world's for `J`, and the world stays borrowed.
        unsafe { Jobs::new(Launcher::new(&self.kernel, caller, slot)) }
    }
}
