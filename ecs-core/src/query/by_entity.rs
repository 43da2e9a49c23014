//! What a [`Query`] can tell of lists of entities, and of their changes.

use std::any::TypeId;

use super::prefetch::GROUP;
use super::{Changes, Query, QueryData, QueryFilter};
use crate::component::{AnyComponent, ComponentType};
use crate::entity::Entity;

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Calls `body` with the item of each of `entities` that matches, and its place in that list.
    ///
    /// It gives what [`get_mut`](Self::get_mut) would. For scattered entities it is faster, since
    /// it asks for the memory of many at once, and so it reads the list a little ahead.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component)] struct Health(u32);
    /// let mut world = World::new();
    /// let [knight, archer] = [Health(9), Health(5)].map(|health| world.spawn(health));
    /// let hits = [(archer, 1), (knight, 4), (archer, 2)];
    /// world.query::<&mut Health, ()>().for_each_of(hits.map(|hit| hit.0), |place, health| {
    ///     health.0 -= hits[place].1;
    /// });
    /// assert_eq!(world.get::<Health>(archer).unwrap().0, 2);
    /// ```
    #[inline]
    pub fn for_each_of(
        &mut self,
        entities: impl IntoIterator<Item = Entity>,
        mut body: impl FnMut(usize, D::Item<'_>),
    ) {
        let (mut entities, mut group) = (entities.into_iter(), [Entity::NULL; GROUP]);
        for first in (0..).step_by(GROUP) {
            let len =
                group.iter_mut().zip(&mut entities).map(|(place, next)| *place = next).count();
            self.view().prefetch_entities(&group[..len]);
            for (place, &entity) in (first..).zip(&group[..len]) {
                if let Some(item) = self.get_mut(entity) {
                    body(place, item);
                }
            }
            if len < GROUP {
                return;
            }
        }
    }

    /// A component of the entity that is in the [write group](crate::write_group) of `T`, enabled or
    /// not. The entity need not match.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[write_group(Health)]
    /// struct Undead;
    ///
    /// let ghoul = world.spawn((Health(5), Undead));
    /// let patients = world.query::<&Health, ()>();
    /// assert_eq!(patients.write_group_member::<Health>(ghoul).unwrap().to_string(), "Undead");
    /// ```
    pub fn write_group_member<T: AnyComponent>(
        &self,
        entity: Entity,
    ) -> Option<&'static ComponentType> {
        let mut types =
            self.view().storage.row_of(entity)?.0.columns.iter().map(|column| column.ty);
        types.find(|ty| ty.options.is_in_write_group::<T>())
    }

    /// Whether the entity's chunk passes [`Changed<T>`](super::Changed). False if the entity is dead or
    /// lacks `T`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Armour(u32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let [orc, knight] = [world.spawn(Health(10)), world.spawn((Health(10), Armour(1)))];
    /// let drawn = world.checkpoint();
    /// world.set(orc, Health(7))?;
    /// let mut units = world.query::<&Health, ()>();
    /// units.set_since(drawn);
    /// assert!(units.changed::<Health>(orc) && !units.changed::<Health>(knight));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If the query does not read or write `T`.
    #[track_caller]
    pub fn changed<T: AnyComponent>(&self, entity: Entity) -> bool {
        let view = self.view();
        view.query_state.check_watched(ComponentType::of::<T>());
        view.filters.note_use(view.version);
        if let Some((column, place)) = view.storage.local_value(TypeId::of::<T>(), entity) {
            return column.version(place) > view.since;
        }
        view.storage.row_of(entity).is_some_and(|(table, row)| {
            let column =
                table.column(TypeId::of::<T>()).filter(|_| view.query_state.fits(table.archetype));
            column.is_some_and(|column| {
                view.changes_in(table, row >> table.shift).column(column) != 0
            })
        })
    }
}
