//! [`Jobs`]: how a system or a caller schedules a job.

use std::any::{Any, TypeId};
use std::fmt;
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use super::run::{Entry, Job};
use super::state::{JobState, Mode, PreparedJob, Settings};
use crate::access::Access;
use crate::commands::{CommandBuffer, PlaybackPoint, Point};
use crate::component::Component;
use crate::component::kind::{Kind, Shared};
use crate::param::{Args, Redirect, Sender, Slot, SystemParam, SystemStatus, misbound};
use crate::pool::{Failure, JobHandle, TaskId};
use crate::query::DynamicQuery;
use crate::util::name::Label;
use crate::world::{Version, World, WorldCore};

/// A job that [`Jobs::parallel`] accepts: it takes `&self`, and writes only the entity that it visits.
///
/// The macro implements it. The same is checked again when the job is scheduled.
///
/// See [`job`](macro@crate::job) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot run in parallel",
    note = "use `single` or `run`"
)]
pub trait ParallelJob: Job {
    #[doc(hidden)]
    const ONLY_A_MACRO_IMPLEMENTS_THIS: ();
}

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
///
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// world.spawn(Health(1.0));
/// schedule.add(RegenerateSystem).update(&mut world, 0.25)?;
/// assert_eq!(world.single::<Health>()?.0, 2.25);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Jobs<'w, J> {
    launcher: Launcher<'w>,
    /// Invariant, since a subtype of `J` is another job.
    marker: PhantomData<fn(J) -> J>,
}

/// All of `Jobs` that is not generic. Whoever makes one vouches that the state is bound to the core,
/// and that nothing which conflicts with the job is borrowed during `'w`.
struct Launcher<'w> {
    core: &'w WorldCore,
    /// `None` outside systems.
    system: Option<&'w SystemStatus>,
    state: &'w mut JobState,
    /// `Some` in the middle of a chain, when the state has begun a job.
    settings: Option<Settings<'w>>,
}

impl<'w> Launcher<'w> {
    /// Runs or schedules the job that has begun, and returns its task if it may not have finished.
    ///
    /// # Safety
    ///
    /// The job is `borrowed` if the mode is `Now`, and else in the run's payload. It is of the
    /// state's type, and `Sync` if the mode is parallel.
    #[track_caller]
    unsafe fn launch(
        &mut self,
        mode: Mode,
        borrowed: Option<Entry>,
        settings: Settings<'_>,
    ) -> Option<TaskId> {
        let PreparedJob { origin, sequence, is_inline } =
            self.state.prepare(self.core, mode, &settings)?;
        let sender =
            Sender { core: self.core, origin, sequence, task: None, redirect: settings.redirect };
        let task = if is_inline {
            // SAFETY: `prepare` has readied the run, and found its prerequisites finished.
            unsafe { self.run_inline(borrowed, sender) }
        } else {
            Some(self.submit(sender))
        };
        if let Some(dependency) = self.system.and_then(|system| system.dependency.as_ref()) {
            dependency.borrow_mut().extend(task);
        }
        task
    }

    /// Returns a task only if the job has panicked, and is not `borrowed`.
    ///
    /// # Safety
    ///
    /// As for `launch`, and the run is prepared to run inline.
    #[inline]
    #[track_caller]
    unsafe fn run_inline(
        &mut self,
        borrowed: Option<Entry>,
        mut sender: Sender<'_, '_>,
    ) -> Option<TaskId> {
        let (core, name, job_run) = (self.core, self.state.signature.name, self.state.job_run());
        let (storage, workers) = (core.storage(), core.pool().workers());
        // SAFETY: The run is ready, and the job is where the caller says.
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| unsafe {
            match borrowed {
                Some(entry) => job_run.run(entry, storage, workers),
                None => job_run.run_payload(storage, workers),
            }
        }));
        if let Err(payload) = outcome {
            if borrowed.is_some() {
                Failure { name, payload }.resume();
            }
            let task = core.pool().submit_failure(Failure { name, payload });
            core.record(&job_run.access_ids, task);
            sender.task = Some(task);
        }
        let task = sender.task;
        if job_run.params.has_runs {
            job_run.params.post(sender);
        }
        task
    }

    fn submit(&mut self, sender: Sender<'_, '_>) -> TaskId {
        let (core, job_run) = (self.core, self.state.current.take());
        // The lock keeps the task from starting until it has been recorded and posted.
        let mut locked = self.state.task().job_run.lock();
        let job_run = locked.insert(job_run.expect("`begin` picked a run"));
        job_run.storage = Some(core.share_storage());
        let task =
            core.pool().submit(Arc::clone(self.state.task()) as _, &self.state.prerequisites);
        core.record(&job_run.access_ids, task);
        if job_run.params.has_runs {
            job_run.params.post(Sender { task: Some(task), ..sender });
        }
        task
    }

    /// Takes the settings so far, and begins a job if there are none.
    #[inline]
    fn take_settings(&mut self) -> Settings<'w> {
        self.settings.take().unwrap_or_else(|| {
            self.state.begin(self.core);
            Settings::default()
        })
    }
}

impl<J: Job> Jobs<'_, J> {
    fn chain<'a>(&'a mut self, set: impl FnOnce(&mut Settings<'a>, &mut JobState)) -> Jobs<'a, J> {
        let mut settings = self.launcher.take_settings();
        let Launcher { core, system, state, .. } = &mut self.launcher;
        set(&mut settings, state);
        Jobs {
            launcher: Launcher { core, system: *system, state, settings: Some(settings) },
            marker: PhantomData,
        }
    }

    /// Makes the job wait for the jobs of `handle` too.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// use ecs_core::ClosureJob;
    ///
    /// let (log, lines) = std::sync::mpsc::channel();
    /// let second_log = log.clone();
    /// let write = world.jobs().single(ClosureJob::new(move |_| log.send("written").unwrap()));
    /// let upload = ClosureJob::new(move |_| second_log.send("uploaded").unwrap());
    /// world.jobs().after(write).single(upload).complete();
    /// assert!(lines.try_iter().eq(["written", "uploaded"]));
    /// ```
    #[must_use = "this applies only to a job at the end of the chain"]
    pub fn after(&mut self, handle: impl std::borrow::Borrow<JobHandle>) -> Jobs<'_, J> {
        let pool = self.launcher.core.pool();
        self.chain(|_, state| handle.borrow().add_to(&mut state.prerequisites, pool))
    }

    /// Visits only the entities whose shared `T` equals `value`, in place of an earlier value of `T`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # struct Heal(u32);
    /// # #[job] impl Heal { fn execute(&self, health: &mut Health) { health.0 += self.0; } }
    /// # let mut world = World::new();
    /// #[derive(Component, Clone, PartialEq, Eq, Hash)]
    /// #[component(shared)]
    /// struct Team(u8);
    ///
    /// let [ours, theirs] = [1, 2].map(|team| world.spawn((Health(10), Team(team))));
    /// world.jobs().with_shared(Team(1)).parallel(Heal(5));
    /// assert_eq!([world.get(ours), world.get(theirs)], [Some(&Health(15)), Some(&Health(10))]);
    /// ```
    #[must_use = "this applies only to a job at the end of the chain"]
    pub fn with_shared<T: Component<Kind = Shared> + Send + Sync>(
        &mut self,
        value: T,
    ) -> Jobs<'_, J>
    where
        Shared: Kind<T>,
    {
        self.chain(|_, state| state.job_run().filters.set_shared(value))
    }

    /// Visits only the entities that also meet conditions that were built at run time.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # struct Heal(u32);
    /// # #[job] impl Heal { fn execute(&self, health: &mut Health) { health.0 += self.0; } }
    /// # let mut world = World::new();
    /// use ecs_core::QueryBuilder;
    ///
    /// let [monk, orc] = [world.spawn(Health(10)), world.spawn((Health(10), Enemy))];
    /// let friends = QueryBuilder::new().all::<Without<Enemy>>().build();
    /// world.jobs().with_query(&friends).parallel(Heal(5));
    /// assert_eq!([world.get(monk), world.get(orc)], [Some(&Health(15)), Some(&Health(10))]);
    /// ```
    #[must_use = "this applies only to a job at the end of the chain"]
    pub fn with_query(&mut self, conditions: &DynamicQuery) -> Jobs<'_, J> {
        self.chain(|settings, _| conditions.add_to(&mut settings.narrowed_by))
    }

    /// Makes "changed" mean "after `version`". In a system it otherwise means "since the last run
    /// that scheduled this job for these entities", and elsewhere everything has changed.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// struct CountUnsent(usize);
    ///
    /// #[job(filter = Changed<Health>)]
    /// impl CountUnsent {
    ///     fn execute(&mut self, _: &Health) {
    ///         self.0 += 1;
    ///     }
    /// }
    ///
    /// world.spawn(Health(10));
    /// let sent = world.checkpoint();
    /// assert_eq!(world.jobs().since(sent).run(CountUnsent(0)).0, 0);
    /// assert_eq!(world.jobs().run(CountUnsent(0)).0, 1);
    /// ```
    #[must_use = "this applies only to a job at the end of the chain"]
    pub fn since(&mut self, version: Version) -> Jobs<'_, J> {
        self.chain(|settings, _| settings.since = Some(version.0))
    }

    /// Sends the job's commands to `buffer`, whatever point its `Commands` name.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
    /// # let mut world = World::new();
    /// # struct Demolish;
    /// # #[job] impl Demolish {
    /// #     fn execute(&self, it: Entity, _: &Burning, mut commands: Commands) { commands.despawn(it); }
    /// # }
    /// let hut = world.spawn(Burning);
    /// let mut when_confirmed = CommandBuffer::new();
    /// world.jobs().record_into(&mut when_confirmed).parallel(Demolish);
    /// assert!(world.contains(hut));
    /// when_confirmed.playback(&mut world)?;
    /// assert!(!world.contains(hut));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[must_use = "this applies only to a job at the end of the chain"]
    pub fn record_into<'a>(&'a mut self, buffer: &'a mut CommandBuffer) -> Jobs<'a, J> {
        self.chain(|settings, _| settings.redirect = Some(Redirect::Buffer(buffer)))
    }

    /// Sends the job's commands to the point `P`, whatever point its `Commands` name.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
    /// # let mut world = World::new();
    /// # struct Demolish;
    /// # #[job] impl Demolish {
    /// #     fn execute(&self, it: Entity, _: &Burning, mut commands: Commands) { commands.despawn(it); }
    /// # }
    /// let hut = world.spawn(Burning);
    /// world.jobs().record_at::<BeginPresentation>().parallel(Demolish);
    /// world.playback::<BeginPresentation>()?;
    /// assert!(!world.contains(hut));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[must_use = "this applies only to a job at the end of the chain"]
    pub fn record_at<P: PlaybackPoint>(&mut self) -> Jobs<'_, J> {
        let point = Point::of(self.launcher.core, Label::of::<P>(), self.launcher.state.clock);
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
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Resource, Clone, Default)] struct Score(u32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Gold(u32);
    /// # let mut world = World::new();
    /// struct Rob;
    ///
    /// #[job]
    /// impl Rob {
    ///     // It writes a resource, so `parallel` would not compile.
    ///     fn execute(&self, gold: &mut Gold, mut score: ResMut<Score>) {
    ///         score.0 += std::mem::take(&mut gold.0);
    ///     }
    /// }
    ///
    /// world.init_resource::<Score>().spawn_batch([Gold(2), Gold(5)]);
    /// world.jobs().single(Rob);
    /// assert_eq!(world.resource::<Score>()?.0, 7);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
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
        let payload = &mut self.launcher.state.job_run().payload;
        let payload: &mut dyn Any = &mut **payload.get_or_insert_with(|| Box::new(None::<J>));
        *payload.downcast_mut().expect("a state has one job type") = Some(job);
        // SAFETY: The job is in the payload, and `parallel` asks for `Sync`.
        let task = unsafe { self.launcher.launch(mode, None, settings) };
        JobHandle::new(self.launcher.core.pool(), task)
    }

    /// Waits for the jobs that this one conflicts with, runs it on this thread, and gives it back.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Gold(u32);
    /// # let mut world = World::new();
    /// struct Richest(u32);
    ///
    /// #[job]
    /// impl Richest {
    ///     fn execute(&mut self, gold: &Gold) {
    ///         self.0 = self.0.max(gold.0);
    ///     }
    /// }
    ///
    /// world.spawn_batch([Gold(2), Gold(50), Gold(7)]);
    /// assert_eq!(world.jobs().run(Richest(0)).0, 50);
    /// ```
    #[track_caller]
    pub fn run(&mut self, mut job: J) -> J {
        let settings = self.launcher.take_settings();
        // SAFETY: The job outlives the call, which runs it at once.
        unsafe { self.launcher.launch(Mode::Now, Some(Entry::new(&mut job)), settings) };
        job
    }
}

// SAFETY: It declares the job's signature.
unsafe impl<J: Job> SystemParam for Jobs<'_, J> {
    type Item<'w> = Jobs<'w, J>;
    type Fetch = (*mut World, *const (), *mut ());
    const ACCESS: Access = Access::Jobs(J::SIGNATURE);

    #[inline(always)]
    unsafe fn fetch(args: &Args<'_>) -> Self::Fetch {
        // SAFETY: The slot is this parameter's, and a system has one batch.
        let Slot::Job(job) = (unsafe { &mut *args.slot() }) else { misbound() };
        debug_assert!((&**job as &dyn Any).is::<JobState>());
        (args.system().world, args.system().status.cast(), (&raw mut **job).cast())
    }

    #[inline(always)]
    unsafe fn item<'a>(&mut (world, status, state): &mut Self::Fetch, _: usize) -> Jobs<'a, J> {
        // SAFETY: The state is bound for `J` to this world, and the check lets nothing that conflicts with
        // `J`, `&mut World` included, be borrowed beside it.
        let (core, status, state) =
            unsafe { (&(*world).core, &*status.cast(), &mut *state.cast()) };
        Jobs {
            launcher: Launcher { core, system: Some(status), state, settings: None },
            marker: PhantomData,
        }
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
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # struct Heal(u32);
    /// # #[job] impl Heal { fn execute(&self, health: &mut Health) { health.0 += self.0; } }
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// world.jobs().parallel(Heal(5));
    /// assert_eq!(world.get(orc), Some(&Health(15))); // waits for the job
    /// ```
    ///
    /// # Panics
    ///
    /// If the parameters of `J` conflict, or it would show the simulation something local.
    #[inline]
    #[track_caller]
    pub fn jobs<J: Job>(&mut self) -> Jobs<'_, J> {
        if self.core.activity.is_simulating
            && let Some(error) = crate::param::local_read(J::SIGNATURE, true)
        {
            panic!("{error}");
        }
        let state = self.jobs.get_or_insert(TypeId::of::<J>(), || {
            JobState::for_world(J::SIGNATURE, &self.core).unwrap_or_else(|error| panic!("{error}"))
        });
        // The state is this world's for `J`, and the world stays borrowed.
        let launcher = Launcher { core: &self.core, system: None, state, settings: None };
        Jobs { launcher, marker: PhantomData }
    }
}
