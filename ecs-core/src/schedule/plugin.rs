//! Plugins: what a feature needs of a world and of a schedule, as one value.
//!
//! The world and the schedule each list the plugins that they have, since a world can have several schedules, and can be
//! reset under one.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::Schedule;
use crate::component::StateHasher;
use crate::error::{Error, ErrorKind};
use crate::state::{SaveReader, SaveWriter, StateType, WorldState};
use crate::util::name::Label;
use crate::world::World;

/// A feature that [`Schedule::add_plugin`] sets up: its resources, states and systems, and the plugins that it builds on.
///
/// Its fields are its settings. It is `PartialEq` so that to add it twice can be harmless, and yet no setting be lost.
///
/// ```
/// use ecs_core::Error;
/// use ecs_core::prelude::*;
///
/// #[derive(Resource, Clone)]
/// struct Wind(f32);
///
/// #[system]
/// fn die_down(mut wind: ResMut<Wind>) {
///     wind.0 *= 0.5;
/// }
///
/// #[derive(PartialEq)]
/// struct Weather {
///     wind: f32,
/// }
///
/// impl Plugin for Weather {
///     fn set_up(&self, world: &mut World) -> Result<(), Error> {
///         world.insert_resource(Wind(self.wind));
///         Ok(())
///     }
///
///     fn add_systems(&self, schedule: &mut Schedule) {
///         schedule.add(DieDownSystem);
///     }
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// schedule.add_plugin(&mut world, Weather { wind: 8.0 })?.update(&mut world, 0.01)?;
/// assert_eq!(world.resource::<Wind>()?.0, 4.0);
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a plugin",
    note = "implement `Plugin` for it; a system goes to `add`, and a tuple of them to `add_all`"
)]
pub trait Plugin: PartialEq + Send + Sync + 'static {
    /// Names the plugins that come before this one.
    ///
    /// See [`Plugins`](crate::Plugins) for an example.
    fn dependencies(&self, _plugins: &mut Plugins) {}

    /// Called once for each world, and again if it is added after a [reset](World::reset).
    ///
    /// # Errors
    ///
    /// Those that `add_plugin` is to return. The world should then be as it was.
    fn set_up(&self, _world: &mut World) -> Result<(), Error> {
        Ok(())
    }

    /// Called once for each schedule, after `set_up`.
    fn add_systems(&self, _schedule: &mut Schedule) {}
}

trait AnyPlugin: Any + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
    fn needs(&self) -> Plugins;
    fn set_up_any(&self, world: &mut World) -> Result<(), Error>;
    fn add_systems_any(&self, schedule: &mut Schedule);
}

impl<P: Plugin> AnyPlugin for P {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn needs(&self) -> Plugins {
        let mut plugins = Plugins { by: Some(Label::of::<P>()), list: Vec::new() };
        self.dependencies(&mut plugins);
        plugins
    }

    fn set_up_any(&self, world: &mut World) -> Result<(), Error> {
        self.set_up(world)
    }

    fn add_systems_any(&self, schedule: &mut Schedule) {
        self.add_systems(schedule);
    }
}

#[derive(Clone)]
pub(super) struct Entry {
    label: Label,
    plugin: Arc<dyn AnyPlugin>,
    /// The plugin that asked for it, unless the program did.
    by: Option<Label>,
}

/// The plugins that another depends on.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// # #[derive(PartialEq)] struct Physics;
/// # impl Plugin for Physics {}
/// #[derive(PartialEq)]
/// struct Vehicles;
///
/// impl Plugin for Vehicles {
///     fn dependencies(&self, plugins: &mut Plugins) {
///         plugins.add(Physics);
///     }
/// }
///
/// schedule.add_plugin(&mut world, Vehicles)?;
/// assert!(schedule.has_plugin::<Physics>());
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Plugins {
    by: Option<Label>,
    list: Vec<Entry>,
}

impl Plugins {
    /// Has `plugin` added first. If the program has added one of its type, that one stays, with its settings.
    pub fn add<P: Plugin>(&mut self, plugin: P) -> &mut Self {
        self.list.push(Entry { label: Label::of::<P>(), plugin: Arc::new(plugin), by: self.by });
        self
    }
}

impl fmt::Debug for Plugins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.list.iter().map(|entry| entry.label.to_string())).finish()
    }
}

/// In the order that they were added.
#[derive(Clone, Default)]
pub(super) struct PluginList(Vec<Entry>);

impl PluginList {
    fn of(world: &mut World) -> &mut Self {
        world.state_of_mut(StateType::shared::<Self>()).1.typed_mut()
    }

    fn get(&self, label: Label) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.label.id == label.id)
    }

    /// Appends what `wanted` needs, and then itself, as far as they are new. `present` are those added earlier, and
    /// `path` those that are waiting for this one.
    fn plan(&mut self, wanted: Entry, present: &Self, path: &mut Vec<Label>) -> Result<(), Error> {
        let refusal = |message| Err(Error::new(ErrorKind::InvalidPlugin, message));
        let label = wanted.label;
        if let Some(start) = path.iter().position(|other| other.id == label.id) {
            let names =
                Vec::from_iter(path[start..].iter().chain([&label]).map(|it| format!("`{it}`")));
            return refusal(format!("a plugin depends on itself: {}", names.join(" needs ")));
        }
        let first = self.get(label).or(present.get(label)).unwrap_or(&wanted).clone();
        let is_settled =
            Arc::ptr_eq(&first.plugin, &wanted.plugin) || first.by.is_none() && wanted.by.is_some();
        if !(is_settled || first.plugin.equals(&*wanted.plugin)) {
            let who =
                |by: Option<Label>| by.map_or("the program".to_owned(), |by| format!("`{by}`"));
            return refusal(format!(
                "{} adds the plugin `{label}`, but {} has added it with other settings\nhelp: add it once, before the \
                 plugins that depend on it",
                who(wanted.by),
                who(first.by)
            ));
        }
        if self.get(label).is_none() {
            path.push(label);
            first
                .plugin
                .needs()
                .list
                .into_iter()
                .try_for_each(|it| self.plan(it, present, path))?;
            path.pop();
            self.0.push(first);
        }
        Ok(())
    }
}

/// What a plugin has set up goes with a restore or a reset, and so does its entry.
impl WorldState for PluginList {
    type Image = Self;

    fn snapshot(&self) -> Result<Self, Error> {
        Ok(self.clone())
    }

    fn restore(&mut self, image: &mut Self) {
        std::mem::swap(self, image);
    }

    fn checksum(&self, _: &mut StateHasher) {}

    fn save(&self, _: &mut SaveWriter) -> Result<(), Error> {
        Ok(())
    }

    fn load(_: &SaveReader<'_>) -> Result<Option<Self>, Error> {
        Ok(None)
    }

    fn clear(&mut self) {}
}

impl Schedule {
    /// Adds a plugin, after those that it depends on. Each is set up once, however often it is added.
    ///
    /// See [`Plugin`](crate::Plugin) for an example.
    ///
    /// # Errors
    ///
    /// Nothing is added if the world is another one, a plugin depends on itself, or one has been added with other settings.
    /// If a `set_up` fails, the plugins before that one stay.
    #[doc(alias = "add_plugins")]
    pub fn add_plugin<P: Plugin>(
        &mut self,
        world: &mut World,
        plugin: P,
    ) -> Result<&mut Self, Error> {
        let wanted = Entry { label: Label::of::<P>(), plugin: Arc::new(plugin), by: None };
        self.add_entry(world, wanted).map(|()| self)
    }

    fn add_entry(&mut self, world: &mut World, wanted: Entry) -> Result<(), Error> {
        self.check_world(world)?;
        let present = PluginList([&self.plugins.0[..], &PluginList::of(world).0].concat());
        let mut plan = PluginList::default();
        plan.plan(wanted, &present, &mut Vec::new())?;
        for entry in plan.0 {
            if PluginList::of(world).get(entry.label).is_none() {
                let place = format_args!("plugin `{}`", entry.label);
                entry.plugin.set_up_any(world).map_err(|error| error.within(&place))?;
                PluginList::of(world).0.push(entry.clone());
            }
            if self.plugins.get(entry.label).is_none() {
                entry.plugin.add_systems_any(self);
                self.plugins.0.push(entry);
            }
        }
        Ok(())
    }

    /// Whether a plugin of this type has been added to the schedule.
    ///
    /// See [`Plugins`](crate::Plugins) for an example.
    pub fn has_plugin<P: Plugin>(&self) -> bool {
        self.plugins.get(Label::of::<P>()).is_some()
    }
}
