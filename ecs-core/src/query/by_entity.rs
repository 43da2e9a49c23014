//! The items of a [`Query`] by entity.

use std::any::TypeId;

use super::lookahead::GROUP;
use super::{Changes, Cursor, Query, QueryData, QueryFilter, ReadItem, Touch};
use crate::component::{Component, ComponentType};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::name::ShortName;

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    #[inline(always)]
    fn find(&self, entity: Entity) -> Option<(Cursor<'_>, usize)> {
        // SAFETY: The finder was made with this storage and plan.
        unsafe { self.finder.find(self.view(), entity, Touch::Row) }
    }

    /// Whether the entity matches, with all filters and enabled bits.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.find(entity).is_some()
    }

    /// The read-only item of an entity, if it matches.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Option<ReadItem<'_, D>> {
        let (mut cursor, row) = self.find(entity)?;
        // SAFETY: It only reads, and nothing can write while `self` is borrowed.
        Some(unsafe { D::ReadOnly::item(D::ReadOnly::fetch(&mut cursor), row) })
    }

    /// The item of an entity, if it matches.
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        let (mut cursor, row) = self.find(entity)?;
        // SAFETY: The query has this access, and is borrowed exclusively.
        Some(unsafe { D::item(D::fetch(&mut cursor), row) })
    }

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

    /// The items of several entities at once.
    ///
    /// # Errors
    ///
    /// If an entity does not match, or is given twice.
    pub fn get_many_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[D::Item<'_>; N], Error> {
        let view = self.view();
        let found = entities.map(|entity| self.find(entity));
        for (i, &entity) in entities.iter().enumerate() {
            let action = || format!("borrow `{}` of", ShortName::of::<D>());
            if view.storage.row_of(entity).is_none() {
                return Err(Error::no_such_entity(&action(), entity));
            }
            let (kind, cause) = match found[i] {
                None => (ErrorKind::MissingComponent, "it does not match the query"),
                Some(_) if entities[..i].contains(&entity) => {
                    (ErrorKind::DuplicateEntity, "it is asked for twice")
                }
                Some(_) => continue,
            };
            return Err(Error::new(kind, format!("cannot {} {entity}: {cause}", action())));
        }
        Ok(found.map(|found| {
            let (mut cursor, row) = found.expect("checked above");
            // SAFETY: As in `get_mut`, and the rows are distinct.
            unsafe { D::item(D::fetch(&mut cursor), row) }
        }))
    }

    /// A component of the entity that is in the [write group](crate::write_group) of `T`, enabled or
    /// not. The entity need not match.
    pub fn write_group_member<T: Component>(
        &self,
        entity: Entity,
    ) -> Option<&'static ComponentType> {
        let mut types =
            self.view().storage.row_of(entity)?.0.columns.iter().map(|column| column.ty);
        types.find(|ty| ty.facts.is_in_write_group::<T>())
    }

    /// Whether the entity's chunk passes [`Changed<T>`](super::Changed). False if the entity is dead or
    /// lacks `T`.
    ///
    /// # Panics
    ///
    /// If the query does not read or write `T`.
    #[track_caller]
    pub fn changed<T: Component>(&self, entity: Entity) -> bool {
        let view = self.view();
        view.plan.check_watched(ComponentType::of::<T>());
        view.filters.note_use(view.version);
        view.storage.row_of(entity).is_some_and(|(table, row)| {
            let column =
                table.column(TypeId::of::<T>()).filter(|_| view.plan.fits(table.archetype));
            column.is_some_and(|column| {
                view.changes_in(table, row >> table.shift).column(column) != 0
            })
        })
    }
}
