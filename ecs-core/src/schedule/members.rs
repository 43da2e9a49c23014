//! The [`Schedule`]: which systems there are, and their settings.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::clock::{Clock, is_step};
use super::configure::Config;
use super::frame::{Body, Node, Tick};
use super::gates::Gates;
use super::order::{Layout, lay_out, parent_of};
use super::plugin::PluginList;
use super::probe::Probe;
use super::sharing::SharingTrial;
use super::standard;
use super::stepping::Stepping;
use super::times::Times;
use crate::error::{Error, ErrorKind, Faults};
use crate::events::AllStreams;
use crate::param::Switch;
use crate::system::condition::Conditions;
use crate::system::{AnySystem, Group, Role, System, SystemSpec};
use crate::util::name::ShortName;
use crate::world::{Moment, Time};

/// Systems in their groups, which [`update`](Self::update) runs on a world.
///
/// It calls them one after another on the caller's thread, and does not wait for a system's jobs
/// before it calls the next. A schedule is bound to the first world that it updates.
///
/// ```
/// use ecs_core::prelude::*;
///
/// #[derive(Component)]
/// struct Age(f32);
///
/// #[system(parallel)]
/// fn grow_older(age: &mut Age, time: Time) {
///     age.0 += time.delta();
/// }
///
/// let mut world = World::new();
/// let tree = world.spawn(Age(0.0));
/// let mut schedule = Schedule::new();
/// schedule.add(GrowOlderSystem);
/// schedule.update(&mut world, 0.25)?;
/// assert_eq!(world.get::<Age>(tree).unwrap().0, 0.25);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Schedule {
    pub(super) nodes: Vec<Node>,
    pub(super) by_id: FxHashMap<TypeId, usize>,
    pub(super) configs: Vec<Config>,
    pub(super) plugins: PluginList,
    /// `None` after a change to the members.
    pub(super) layout: Option<Layout>,
    /// Whether every member has been bound and created.
    pub(super) created: bool,
    /// The world's id and its event streams.
    pub(super) bound_to: Option<(u64, Arc<AllStreams>)>,
    pub(super) max_delta: f32,
    /// The world's clock when the schedule last ran.
    pub(super) last_time: Time,
    /// The world's own, while the groups of a frame that follows stand in for them.
    pub(super) driver_oversteps: Vec<(TypeId, f32)>,
    /// The world refers to this while it is this schedule that moves its clock.
    pub(super) token: Arc<()>,
    /// Where the faults begin of a frame that a panic kept from returning them.
    pub(super) unreported_from: Option<u64>,
    pub(super) backlog_limit: usize,
    /// How often it has been updated. No restore winds this back.
    pub(super) updates: u64,
    /// Mistakes in calls that return no `Result`, for the next update.
    pub(super) mistakes: Faults,
    pub(super) printed: Vec<String>,
    /// `None` unless frames are timed.
    pub(super) times: Option<Times>,
    /// For frames, and for the ticks that the program asks for.
    pub(super) sharing: [SharingTrial; 2],
    /// The groups that have been declared the simulation.
    pub(super) simulation: Vec<TypeId>,
    /// The groups with clocks, in the order that they run.
    pub(super) clocked: Vec<usize>,
    /// How many ticks the program has asked for since the last frame.
    pub(super) ticks_in_a_row: u64,
    pub(crate) probe: Option<Probe>,
    /// A timeline has them note or replay one pass.
    pub(crate) gates: Gates,
    /// The frame that is being stepped through, between two steps.
    pub(super) stepping: Option<Box<Stepping>>,
    /// Whether one of those steps is running.
    pub(super) is_in_step: bool,
    /// Rises when the program may have changed the state of a member.
    pub(crate) touches: u64,
    /// Tells this schedule from all others.
    pub(super) id: u64,
    /// Rises when a member is added, removed or configured.
    pub(super) revision: u64,
    /// How often its world had been reset when it last looked.
    pub(super) resets: u64,
    /// The point in the world's history that the systems' versions refer to.
    pub(super) seen: Moment,
    /// The types that snapshots leave out.
    pub(crate) left_out: Vec<TypeId>,
}

/// Several systems that are added together: a tuple of them, or a type of your own.
///
/// ```
/// # use ecs_core::prelude::*;
/// use ecs_core::Systems;
///
/// # #[system] fn aim() {}
/// # #[system] fn shoot() {}
/// struct Combat;
///
/// impl Systems for Combat {
///     fn add_to(self, schedule: &mut Schedule) {
///         schedule.add_all((AimSystem, ShootSystem));
///     }
/// }
///
/// assert!(Schedule::new().add_all(Combat).contains::<ShootSystem>());
/// ```
pub trait Systems {
    /// Adds the systems.
    fn add_to(self, schedule: &mut Schedule);
}

macro_rules! tuple {
    ($($ty:ident $var:ident)*) => {
        impl<$($ty: System),*> Systems for ($($ty,)*) {
            fn add_to(self, _schedule: &mut Schedule) {
                let ($($var,)*) = self;
                $(_schedule.add($var);)*
            }
        }
    };
}
for_tuples!(tuple);

impl Schedule {
    /// A schedule with the standard groups and playback points, and no systems.
    pub fn new() -> Self {
        static SCHEDULES: AtomicU64 = AtomicU64::new(0);
        let mut schedule = Self {
            nodes: Vec::new(),
            by_id: FxHashMap::default(),
            configs: Vec::new(),
            plugins: PluginList::default(),
            layout: None,
            created: false,
            bound_to: None,
            max_delta: 1.0 / 3.0,
            last_time: Time::default(),
            driver_oversteps: Vec::new(),
            token: Arc::new(()),
            unreported_from: None,
            backlog_limit: 1 << 16,
            updates: 0,
            mistakes: Faults::default(),
            printed: Vec::new(),
            times: None,
            sharing: [SharingTrial::new(), SharingTrial::new()],
            simulation: Vec::new(),
            clocked: Vec::new(),
            ticks_in_a_row: 0,
            probe: None,
            gates: Gates::default(),
            stepping: None,
            is_in_step: false,
            touches: 0,
            id: SCHEDULES.fetch_add(1, Relaxed),
            revision: 0,
            resets: 0,
            seen: Moment::default(),
            left_out: Vec::new(),
        };
        standard::members().for_each(|spec| schedule.push(spec, None, true));
        schedule
    }

    /// Adds a system, group or playback point, and the groups that it is in.
    ///
    /// A schedule holds one system of each type. This value replaces one that
    /// [`bootstrap`](Self::bootstrap) made and that has not run yet. Adding a unit struct again does
    /// nothing, and adding any other system again is an error of the next update.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// #[system]
    /// fn walk() {}
    ///
    /// let mut schedule = Schedule::new();
    /// schedule.add(WalkSystem);
    /// assert!(schedule.contains::<WalkSystem>());
    /// ```
    pub fn add<S: System>(&mut self, system: S) -> &mut Self {
        self.add_boxed(Box::new(system), false);
        self
    }

    /// Adds a tuple of systems, or a set such as a crate provides.
    ///
    /// See [`Systems`](crate::Systems) for an example.
    #[doc(alias = "add_systems")]
    pub fn add_all(&mut self, systems: impl Systems) -> &mut Self {
        systems.add_to(self);
        self
    }

    pub(super) fn add_boxed(&mut self, system: Box<dyn AnySystem>, implicit: bool) {
        let spec = system.spec();
        match self.by_id.get(&spec.label.id).map(|&index| &mut self.nodes[index]) {
            None => self.push(spec, Some(system), implicit),
            Some(_) if size_of_val(&*system) == 0 => {}
            Some(Node { body: Body::Unbound(old), implicit: replaceable @ true, .. }) => {
                (*old, *replaceable) = (system, implicit)
            }
            Some(_) => {
                let message =
                    format!("system `{}` was added twice; the second value was dropped", spec.name);
                self.mistakes.push(Error::new(ErrorKind::InvalidSchedule, message));
            }
        }
        self.add_with_groups(parent_of(spec));
    }

    /// Adds a group and those around it, as far as they are missing.
    pub(super) fn add_with_groups(&mut self, mut group: &'static SystemSpec) {
        while !self.by_id.contains_key(&group.label.id) {
            self.push(group, None, true);
            group = parent_of(group);
        }
    }

    /// Has the members laid out and bound again.
    pub(super) fn note_change(&mut self) {
        (self.layout, self.created, self.revision) = (None, false, self.revision + 1);
        self.clocked.clear();
    }

    fn push(
        &mut self,
        spec: &'static SystemSpec,
        system: Option<Box<dyn AnySystem>>,
        implicit: bool,
    ) {
        let body = match spec.role {
            Role::Group(pace) => Body::Group {
                conditions: Conditions::of(spec, &[]),
                clock: Clock::new(pace),
                tick: Tick::default(),
                skipped: None,
            },
            Role::PlaybackPoint => Body::Point(None),
            Role::System | Role::Job { .. } => system.map_or(Body::Vacant, Body::Unbound),
        };
        self.by_id.insert(spec.label.id, self.nodes.len());
        self.nodes.push(Node {
            spec,
            body,
            switch: Switch::default(),
            implicit,
            stay: None,
            is_simulated: false,
            is_border: false,
            is_gate: false,
            is_kept: true,
            derived: Vec::new(),
        });
        self.note_change();
    }

    fn node<S: System>(&self) -> Option<&Node> {
        Some(&self.nodes[*self.by_id.get(&TypeId::of::<S>())?])
    }

    #[track_caller]
    pub(super) fn index_of<S: System>(&self) -> usize {
        match self.by_id.get(&TypeId::of::<S>()) {
            Some(&index) => index,
            None => panic!("`{}` is not in the schedule", ShortName::of::<S>()),
        }
    }

    pub(super) fn switch(&mut self, member: usize, on: bool) {
        self.touches +=
            u64::from(on != self.nodes[member].is_enabled() && self.nodes[member].keeps_switch());
        self.nodes[member].switch().set(on, self.bound_to.as_ref().map(|(_, streams)| &**streams));
    }

    /// Whether the schedule has the system, group or playback point `S`.
    ///
    /// See [`add`](Self::add) for an example.
    pub fn contains<S: System>(&self) -> bool {
        self.node::<S>().is_some()
    }

    /// The system `S`, to read its fields.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// struct Spawner { left: u32 }
    ///
    /// #[system]
    /// impl Spawner {
    ///     fn update(&mut self) {
    ///         self.left -= 1;
    ///     }
    /// }
    ///
    /// schedule.add(Spawner { left: 5 });
    /// schedule.get_mut::<Spawner>().unwrap().left *= 2; // hard mode
    /// schedule.update(&mut world, 0.01)?;
    /// assert_eq!(schedule.get::<Spawner>().unwrap().left, 9);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn get<S: System>(&self) -> Option<&S> {
        let system: &dyn Any = match &self.node::<S>()?.body {
            Body::Unbound(system) => &**system,
            Body::System(runner) => runner.system(),
            _ => return None,
        };
        system.downcast_ref()
    }

    /// The system `S`, to change its fields.
    ///
    /// See [`get`](Self::get) for an example.
    pub fn get_mut<S: System>(&mut self) -> Option<&mut S> {
        self.touches += 1;
        let system: &mut dyn Any = match &mut self.nodes[*self.by_id.get(&TypeId::of::<S>())?].body
        {
            Body::Unbound(system) => &mut **system,
            Body::System(runner) => runner.system_mut(),
            _ => return None,
        };
        system.downcast_mut()
    }

    /// Switches a system or playback point off, or pauses a group; or undoes that. A system that
    /// was running is stopped at its next turn.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Resource, Clone, Default)] struct Score(u32);
    /// # #[system] fn earn(mut score: ResMut<Score>) { score.0 += 1; }
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// # world.init_resource::<Score>();
    /// schedule.add(EarnSystem).set_enabled::<Simulation>(false); // a pause
    /// schedule.update(&mut world, 0.01)?;
    /// assert_eq!(world.resource::<Score>()?.0, 0);
    /// assert!(schedule.is_enabled::<EarnSystem>() && !schedule.is_enabled::<Simulation>());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `S` is not in the schedule.
    #[track_caller]
    pub fn set_enabled<S: System>(&mut self, enabled: bool) -> &mut Self {
        self.switch(self.index_of::<S>(), enabled);
        self
    }

    /// Whether `S` is in the schedule and switched on. The groups around it play no part.
    ///
    /// See [`set_enabled`](Self::set_enabled) for an example.
    pub fn is_enabled<S: System>(&self) -> bool {
        self.node::<S>().is_some_and(Node::is_enabled)
    }

    /// Sets the seconds per tick of a group with a fixed step, or the least time between the runs of
    /// one with a variable rate.
    ///
    /// See [`FixedStep`](crate::FixedStep) for an example.
    ///
    /// # Panics
    ///
    /// If `G` is not in the schedule or has neither, or `seconds` is below 0.0001 or not finite.
    #[track_caller]
    pub fn set_step<G: Group>(&mut self, seconds: f32) -> &mut Self {
        assert!(
            is_step(seconds),
            "the step of `{}` cannot be {seconds} s: it must be finite, and at least 0.0001",
            G::SPEC.name
        );
        self.clock_of::<G>().set_step(seconds);
        self.touches += 1;
        self
    }

    #[track_caller]
    pub(super) fn clock_of<G: Group>(&mut self) -> &mut Clock {
        let index = self.index_of::<G>();
        match &mut self.nodes[index].body {
            Body::Group { clock: Some(clock), .. } => clock,
            _ => panic!(
                "group `{}` runs every frame; declare it with `fixed_step` or `variable_rate`",
                G::SPEC.name
            ),
        }
    }

    /// Caps the time that one frame covers, and so how many fixed steps it can take. The default
    /// is 1/3 s.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// schedule.set_max_delta(0.1).update(&mut world, 5.0)?; // after a stall
    /// assert_eq!(world.time().delta(), 0.1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `seconds` is not above zero.
    #[track_caller]
    pub fn set_max_delta(&mut self, seconds: f32) -> &mut Self {
        assert!(seconds > 0.0, "the longest frame cannot be {seconds} s: it must be above zero");
        (self.max_delta, self.touches) = (seconds, self.touches + 1);
        self
    }

    /// Sets how many commands may pile up at one playback point, and how many events for one reader. The
    /// default is 65,536.
    ///
    /// Past that, once the oldest has waited for 32 frames and for two steps of the slowest
    /// group, every eighth update returns an error that names the point or the event. Nothing is
    /// dropped.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Arrow;
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// #[playback_point]
    /// struct Forgotten;
    ///
    /// #[system]
    /// fn fire(mut commands: Commands<Forgotten>) {
    ///     commands.spawn(Arrow);
    /// }
    ///
    /// schedule.add_all((FireSystem, Forgotten)).set_enabled::<Forgotten>(false);
    /// schedule.set_backlog_limit(10);
    /// let error = (0..100).find_map(|_| schedule.update(&mut world, 0.01).err()).unwrap();
    /// assert!(error.to_string().contains("Forgotten"));
    /// ```
    pub fn set_backlog_limit(&mut self, values: usize) -> &mut Self {
        self.backlog_limit = values;
        self
    }

    pub(super) fn lay_out(&self) -> Result<Layout, Error> {
        let specs = Vec::from_iter(self.nodes.iter().map(|node| node.spec));
        lay_out(&specs, &Vec::from_iter(self.configs.iter().map(|config| &config.placement)))
    }

    /// The ordering constraints that name the member itself, and all that name one that is not in the schedule. An
    /// update prints each once to standard error.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut schedule = Schedule::new();
    /// # #[system] fn aim() {}
    /// #[system(after = AimSystem)]
    /// fn shoot() {}
    ///
    /// assert_eq!(schedule.add(ShootSystem).warnings().len(), 1);
    /// assert!(schedule.add(AimSystem).warnings().is_empty());
    /// ```
    pub fn warnings(&self) -> Vec<String> {
        self.lay_out().map_or(Vec::new(), |layout| layout.warnings)
    }
}

impl Default for Schedule {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let systems = self
            .nodes
            .iter()
            .filter(|node| matches!(node.spec.role, Role::System | Role::Job { .. }));
        f.write_str("Schedule ")?;
        f.debug_list().entries(systems.map(|node| node.spec.name)).finish()
    }
}
