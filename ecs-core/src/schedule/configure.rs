//! What a program says about a member from outside its attribute.

use std::any::TypeId;
use std::fmt;
use std::panic::Location;
use std::rc::Rc;

use super::frame::Body;
use super::order::Placement;
use super::{Schedule, standard};
use crate::error::{Error, ErrorKind};
use crate::game_state::{States, state_if};
use crate::system::condition::WorldTest;
use crate::system::{Group, Role, System, SystemSpec};
use crate::util::name::ShortName;
use crate::world::World;

/// It counts whether the member is added before or after.
pub(super) struct Config {
    pub(super) placement: Placement,
    pub(super) tests: Vec<WorldTest>,
}

/// Adds to what the attribute of one member says. [`Schedule::configure`] gives it.
pub struct Configure<'a> {
    schedule: &'a mut Schedule,
    index: usize,
}

impl Schedule {
    /// Orders, moves or gives conditions to a system, group or playback point, without a change to its code. It need not
    /// have been added yet.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # mod steering { #[ecs_core::system] pub fn steer() {} }
    /// # mod physics { #[ecs_core::system(group = ecs_core::FixedStep)] pub fn step() {} }
    /// use {physics::StepSystem, steering::SteerSystem};
    ///
    /// let mut schedule = Schedule::new();
    /// schedule.add_all((StepSystem, SteerSystem));
    /// schedule.configure::<SteerSystem>().in_group::<FixedStep>().before::<StepSystem>();
    /// assert!(schedule.explain().contains("steer\n    step\n    [EndFixedStep]"));
    /// ```
    #[doc(alias = "configure_sets")]
    pub fn configure<S: System>(&mut self) -> Configure<'_> {
        let is_its = |config: &Config| config.placement.spec.label.id == TypeId::of::<S>();
        let index = self.configs.iter().position(is_its).unwrap_or_else(|| {
            self.configs.push(Config { placement: Placement::of(S::SPEC), tests: Vec::new() });
            self.configs.len() - 1
        });
        Configure { schedule: self, index }
    }

    /// The conditions that have been added to a member.
    pub(super) fn tests_of(&self, spec: &SystemSpec) -> &[WorldTest] {
        let config = self.configs.iter().find(|it| it.placement.spec.label.id == spec.label.id);
        config.map_or(&[], |config| &config.tests)
    }
}

impl Configure<'_> {
    fn spec(&self) -> &'static SystemSpec {
        self.schedule.configs[self.index].placement.spec
    }

    fn change(self, change: impl FnOnce(&mut Config)) -> Self {
        change(&mut self.schedule.configs[self.index]);
        self.schedule.note_change();
        self
    }

    fn refuse(self, action: &str, cause: &str) -> Self {
        let message = format!("cannot {action} `{}`: {cause}", self.spec().name);
        self.schedule.mistakes.push(Error::new(ErrorKind::InvalidSchedule, message));
        self
    }

    /// As the argument `before = S`.
    #[track_caller]
    pub fn before<S: System>(self) -> Self {
        let source = Location::caller();
        self.change(|config| config.placement.before.push((S::SPEC, source)))
    }

    /// As the argument `after = S`.
    #[track_caller]
    pub fn after<S: System>(self) -> Self {
        let source = Location::caller();
        self.change(|config| config.placement.after.push((S::SPEC, source)))
    }

    /// Puts it in `G`, in place of its own group, and adds `G`. Its other arguments still hold.
    ///
    /// The next update returns an error if it is a standard member, runs on a change of state, or has met its world.
    #[doc(alias = "in_set")]
    pub fn in_group<G: Group>(self) -> Self {
        let (spec, schedule) = (self.spec(), &*self.schedule);
        let has_met_world = schedule.by_id.get(&spec.label.id).is_some_and(|&member| {
            schedule.bound_to.is_some() && !matches!(schedule.nodes[member].body, Body::Unbound(_))
        });
        let cause = match () {
            () if standard::members().any(|other| other.label.id == spec.label.id) => {
                "it is a standard member of every schedule"
            }
            () if spec.transition.is_some() => "it runs when a state changes, and so in no group",
            () if has_met_world => "it has met its world\nhelp: move it before the first update",
            () => {
                self.schedule.add_with_groups(G::SPEC);
                return self.change(|config| config.placement.group = Some(G::SPEC));
            }
        };
        self.refuse("move", cause)
    }

    /// As the argument `in_state = state`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(States, Clone, Debug, PartialEq)] enum Screen { Playing, Paused }
    /// # #[derive(Resource, Clone, Default)] struct Score(u32);
    /// # #[system] fn earn(mut score: ResMut<Score>) { score.0 += 1; }
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// world.init_resource::<Score>().set_state(Screen::Paused);
    /// schedule.add(EarnSystem).configure::<EarnSystem>().in_state(Screen::Playing);
    /// schedule.update(&mut world, 0.01)?;
    /// assert_eq!(world.resource::<Score>()?.0, 0);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn in_state<S: States>(self, state: S) -> Self {
        let text = format!("in_state({}::{state:?})", ShortName::of::<S>()).into();
        let test = move |world: &World| Ok(state_if(world, |now: &S| *now == state)?.is_some());
        self.add_test(WorldTest {
            text,
            is_state: true,
            is_local: S::IS_LOCAL,
            test: Rc::new(test),
        })
    }

    /// As the argument `run_if = condition`. The answer must follow from the world alone.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Resource, Clone, Default)] struct Score(u32);
    /// # #[system] fn earn(mut score: ResMut<Score>) { score.0 += 1; }
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// # world.init_resource::<Score>();
    /// schedule.add(EarnSystem).configure::<EarnSystem>().run_if(|world| world.time().tick() % 10 == 0);
    /// for _ in 0..30 {
    ///     schedule.update(&mut world, 0.01)?;
    /// }
    /// assert_eq!(world.resource::<Score>()?.0, 3);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    pub fn run_if<F: Fn(&World) -> bool + 'static>(self, condition: F) -> Self {
        let text = match ShortName::of::<F>().to_string() {
            name if name.contains("closure}") => {
                format!("run_if(the closure at {})", Location::caller())
            }
            name => format!("run_if({name})"),
        };
        let test = Rc::new(move |world: &World| Ok(condition(world)));
        self.add_test(WorldTest { text: text.into(), is_state: false, is_local: false, test })
    }

    fn add_test(self, test: WorldTest) -> Self {
        match self.spec().role {
            Role::PlaybackPoint => self.refuse("give a condition to", "it is a playback point"),
            _ => self.change(|config| config.tests.push(test)),
        }
    }
}

impl fmt::Debug for Configure<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Configure<{}>", self.spec().name)
    }
}
