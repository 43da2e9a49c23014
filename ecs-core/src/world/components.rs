//! An entity's components one by one, for tools that do not know their types.

use std::fmt;
use std::hash::Hasher;

use super::World;
use crate::access::Term;
use crate::component::{AnyComponent, ComponentType, Side, StateHasher};
use crate::entity::{Entity, Location};
use crate::storage::{Column, LocalColumn};

/// One component of one entity. It prints as its value, or else as its type.
///
/// See [`World::components_of`](crate::World::components_of) for an example.
#[derive(Clone, Copy)]
pub struct ComponentInfo<'w> {
    world: &'w World,
    entity: Entity,
    home: Home<'w>,
}

#[derive(Clone, Copy)]
enum Home<'w> {
    /// With the column's place in its table.
    Table(Location, &'w Column, usize),
    /// With the value's place in the column.
    Local(&'w LocalColumn, usize),
}

impl<'w> ComponentInfo<'w> {
    /// Its type.
    pub fn ty(self) -> &'static ComponentType {
        match self.home {
            Home::Table(_, column, _) => column.ty,
            Home::Local(column, _) => column.ty,
        }
    }

    /// Whether its type is in the [write group](crate::write_group) of `T`.
    pub fn is_in_write_group<T: AnyComponent>(self) -> bool {
        self.ty().options.is_in_write_group::<T>()
    }

    /// Its enabled bit, if the type is enableable.
    pub fn enabled(self) -> Option<bool> {
        let Home::Table(at, column, _) = self.home else { return None };
        self.ty().options.enableable.then(|| {
            self.world.core.wait_for_term(Term::Read(self.ty()));
            column.bits.get(at.row as usize)
        })
    }

    /// Its value, if the type is `Debug` and not managed.
    pub fn value(self) -> Option<impl fmt::Debug + 'w> {
        (self.ty().debug.is_some() && !self.ty().managed).then(|| {
            fmt::from_fn(move |f| match self.home {
                Home::Table(at, _, index) => {
                    let values = self.world.erased_values(at.table, index);
                    values.fmt(values.index_of(at.row as usize), f)
                }
                Home::Local(column, place) => {
                    self.world.readable(column.ty);
                    column.fmt(place, f)
                }
            })
        })
    }

    /// A hash of its value, by which to tell that it has changed. `None` if it is local or managed, or a checksum cannot read
    /// all of it.
    pub fn checksum(self) -> Option<u64> {
        let (Home::Table(at, _, index), false) = (self.home, self.ty().managed) else {
            return None;
        };
        let (values, mut hasher) =
            (self.world.erased_values(at.table, index), StateHasher::default());
        values.hash(values.index_of(at.row as usize), &mut hasher);
        hasher.take_notes().0.is_none().then(|| hasher.finish())
    }

    /// The entities that it leads to, if it is a link.
    pub fn targets(self) -> Option<Vec<Entity>> {
        matches!(self.ty().relations().side, Side::Link { .. }).then(|| self.far_ends())
    }

    /// The entities that it lists, if it is the [`Sources`](crate::Sources) of a link.
    pub fn sources(self) -> Option<Vec<Entity>> {
        matches!(self.ty().relations().side, Side::Sources { .. }).then(|| self.far_ends())
    }

    fn far_ends(self) -> Vec<Entity> {
        let mut ends = Vec::new();
        self.world.far_ends(self.ty(), self.entity, &mut ends);
        ends
    }
}

impl World {
    /// The entity's components, in the order of its archetype's types, and then its local ones, which the simulation
    /// does not see. A dead entity has none.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let knight = world.spawn(Health(7));
    /// let health = world.components_of(knight).next().unwrap();
    /// assert_eq!(health.ty().to_string(), "Health");
    /// assert_eq!(format!("{:?}", health.value().unwrap()), "Health(7)");
    /// assert_eq!(health.enabled(), None); // it is not enableable
    /// ```
    pub fn components_of(&self, entity: Entity) -> impl Iterator<Item = ComponentInfo<'_>> {
        let storage = self.core.storage();
        storage.slots().locate(entity).into_iter().flat_map(move |at| {
            let columns = storage.table(at.table).columns.iter().enumerate();
            let local =
                storage.local_columns().iter().filter(|_| !self.core.activity.is_simulating);
            (columns.map(move |(index, column)| Home::Table(at, column, index)))
                .chain(local.filter_map(move |it| Some(Home::Local(it, it.place(entity)?))))
                .map(move |home| ComponentInfo { world: self, entity, home })
        })
    }

    /// Prints an entity with all its components. Those that are not `Debug` show only their names.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Armour(u32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let knight = world.spawn((Health(7), Armour(2)));
    /// let text = format!("{:?}", world.debug(knight));
    /// assert!(text.contains("Health(7)") && text.contains("Armour(2)"));
    /// ```
    pub fn debug(&self, entity: Entity) -> impl fmt::Debug + '_ {
        fmt::from_fn(move |f| {
            if !self.contains(entity) {
                return write!(f, "{entity} (no such entity)");
            }
            write!(f, "{entity} ")?;
            f.debug_set().entries(self.components_of(entity)).finish()
        })
    }
}

impl fmt::Debug for ComponentInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_list = matches!(self.ty().relations().side, Side::Sources { .. });
        match self.value() {
            Some(value) if is_list => write!(f, "{} {value:?}", self.ty())?,
            Some(value) => value.fmt(f)?,
            None => write!(f, "{}", self.ty())?,
        }
        f.write_str(if self.enabled() == Some(false) { " (disabled)" } else { "" })
    }
}
