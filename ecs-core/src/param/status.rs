//! What a system knows of itself, and the parameter that shows it.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::sync::Arc;

use crate::error::Error;
use crate::events::{AllStreams, Keep};
use crate::pool::{JobHandle, Shared, TaskId};
use crate::util::origin::Origin;
use crate::world::{Version, WorldCore};

/// What the runner of a system shares with its parameters.
pub(crate) struct SystemStatus {
    pub(crate) name: &'static str,
    pub(crate) world_id: u64,
    pub(crate) version: u64,
    pub(crate) last_version: u64,
    pub(crate) switch: Switch,
    pub(crate) streams: Arc<AllStreams>,
    pool: Arc<Shared>,
    /// The tasks that its jobs wait for, and those jobs. Only kept if it has a `SystemState`.
    pub(crate) dependency: Option<RefCell<Vec<TaskId>>>,
}

impl SystemStatus {
    pub(crate) fn new(name: &'static str, core: &WorldCore, keeps_dependency: bool) -> Self {
        Self {
            name,
            world_id: core.id,
            version: 0,
            last_version: 0,
            switch: Switch::default(),
            streams: AllStreams::of(core),
            pool: Arc::clone(core.pool()),
            dependency: keeps_dependency.then(RefCell::default),
        }
    }

    pub(crate) fn origin(&self) -> Origin {
        Origin { system: Some(self.name), job: None }
    }

    #[cold]
    pub(crate) fn log(&self, core: &WorldCore, sequence: u64, error: Error) {
        core.faults.push(sequence, error.within(&self.origin()));
    }
}

/// Whether a member is switched on, and if not, since when.
#[derive(Clone, Default)]
pub(crate) struct Switch(Cell<Option<u64>>);

impl Switch {
    /// For a member that has not met its world.
    pub(crate) fn new(on: bool) -> Self {
        Self(Cell::new((!on).then_some(0)))
    }

    #[inline(always)]
    pub(crate) fn is_on(&self) -> bool {
        self.0.get().is_none()
    }

    /// `streams` are those of the world, if the member has met it.
    pub(crate) fn set(&self, on: bool, streams: Option<&AllStreams>) {
        if on != self.is_on() {
            self.0.set((!on).then(|| streams.map_or(0, AllStreams::now)));
        }
    }

    /// For one that has been off since this position of the events, or is on.
    #[cfg(feature = "serde")]
    pub(crate) fn off_since(position: Option<u64>) -> Self {
        Self(Cell::new(position))
    }

    #[cfg(feature = "serde")]
    pub(crate) fn position(&self) -> Option<u64> {
        self.0.get()
    }

    /// The events that are kept for its readers, if it is off.
    pub(crate) fn keeps(&self) -> Option<Keep> {
        self.0.get().map(Keep::Before)
    }
}

/// A system's view of itself.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Gold(u32);
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// #[system]
/// fn welcome_gift(state: SystemState, mut commands: Commands) {
///     commands.spawn(Gold(100));
///     state.set_enabled(false); // once is enough
/// }
///
/// schedule.add(WelcomeGiftSystem).update(&mut world, 0.01)?;
/// schedule.update(&mut world, 0.01)?;
/// assert_eq!(world.len(), 1);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct SystemState<'w>(pub(super) &'w SystemStatus);

impl SystemState<'_> {
    /// The version that this run stamps on what it writes.
    pub fn version(&self) -> Version {
        Version(self.0.version)
    }

    /// The version of the system's last update, or the default. "Changed" means "stamped after this".
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// use ecs_core::{SystemTest, Version};
    ///
    /// # #[derive(Debug, PartialEq)] struct ShowTutorial;
    /// #[system]
    /// fn greet(state: SystemState, mut ui: Emit<ShowTutorial>) {
    ///     if state.last_version() == Version::default() {
    ///         ui.send(ShowTutorial);
    ///     }
    /// }
    ///
    /// let mut test = SystemTest::new(GreetSystem);
    /// assert_eq!(test.run()?.events::<ShowTutorial>().len(), 1);
    /// assert_eq!(test.run()?.events::<ShowTutorial>().len(), 0);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn last_version(&self) -> Version {
        Version(self.0.last_version)
    }

    /// The jobs that the system's own jobs had to wait for when this run began, and those that it
    /// has scheduled since.
    pub fn dependency(&self) -> JobHandle {
        let tasks = self.0.dependency.as_ref().map(RefCell::borrow);
        JobHandle::new(&self.0.pool, tasks.iter().flat_map(|tasks| tasks.iter().copied()))
    }

    /// Switches the system off, or on again. The current call finishes either way.
    pub fn set_enabled(&self, enabled: bool) {
        self.0.switch.set(enabled, Some(&self.0.streams));
    }
}

impl fmt::Debug for SystemState<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let SystemStatus { name, version, .. } = self.0;
        f.debug_struct("SystemState").field("name", name).field("version", version).finish()
    }
}
