//! The naive model: a map from each entity to its numbers.

use std::collections::BTreeMap;

use ecs_core::prelude::*;

use crate::kinds::*;

#[derive(Clone, Default, Debug)]
pub struct Row {
    pub numbers: [Option<u32>; SLOTS],
    pub switched_off: bool,
    pub residue: bool,
    pub target: Option<Entity>,
    pub group: Option<Vec<Entity>>,
}

impl Row {
    pub fn get<T: Modelled>(&self) -> Option<u32> {
        self.numbers[T::SLOT]
    }

    pub fn has<T: Modelled>(&self) -> bool {
        self.get::<T>().is_some()
    }

    pub fn is_on(&self) -> bool {
        self.has::<Switch>() && !self.switched_off
    }

    pub fn is_visible(&self) -> bool {
        !self.has::<Prefab>() && !self.has::<Disabled>()
    }
}

#[derive(Clone, Default)]
pub struct Model {
    pub rows: BTreeMap<Entity, Row>,
    pub dead: Vec<Entity>,
}

impl Model {
    pub fn row(&mut self, entity: Entity) -> &mut Row {
        self.rows.get_mut(&entity).unwrap()
    }

    pub fn add(&mut self, entity: Entity, row: Row) {
        assert!(self.rows.insert(entity, row).is_none(), "{entity} was handed out twice");
    }

    pub fn is_living(&self, entity: Entity) -> bool {
        self.rows.get(&entity).is_some_and(|row| !row.residue)
    }

    pub fn matching(&self, test: impl Fn(&Row) -> bool) -> Vec<Entity> {
        self.rows.iter().filter(|(_, row)| test(row)).map(|(&entity, _)| entity).collect()
    }

    pub fn insert<T: Modelled>(&mut self, entity: Entity, number: u32) {
        self.row(entity).numbers[T::SLOT] = Some(T::make(number).number());
    }

    pub fn remove<T: Modelled>(&mut self, entity: Entity) {
        let row = self.row(entity);
        row.numbers[T::SLOT] = None;
        row.switched_off &= row.has::<Switch>();
        if row.residue && !row.has::<Handle>() {
            self.rows.remove(&entity);
            self.dead.push(entity);
        }
    }

    pub fn despawn(&mut self, entity: Entity) {
        if !self.is_living(entity) {
            return;
        }
        let row = self.rows.remove(&entity).unwrap();
        if let Some(number) = row.get::<Handle>() {
            self.add(entity, Row { residue: true, ..Row::default() });
            self.insert::<Handle>(entity, number);
        } else {
            self.dead.push(entity);
        }
        row.group.into_iter().flatten().for_each(|member| self.despawn(member));
    }

    /// Adds `copies` as copies of `members`.
    pub fn copy(&mut self, members: &[Entity], copies: &[Entity]) {
        assert_eq!(members.len(), copies.len());
        let remap = |id: &mut Entity| {
            *id = members.iter().position(|member| member == id).map_or(*id, |at| copies[at]);
        };
        for (member, &copy) in members.iter().zip(copies) {
            let mut row = self.rows[member].clone();
            (row.numbers[Prefab::SLOT], row.numbers[Handle::SLOT]) = (None, None);
            row.target.iter_mut().chain(row.group.iter_mut().flatten()).for_each(remap);
            self.add(copy, row);
        }
    }
}
