//! The random operations, each applied to both the world and the model.

use ecs_core::prelude::*;
use ecs_core::{ErrorKind, QueryFilter};

use crate::Trial;
use crate::kinds::*;
use crate::model::Row;

impl Trial {
    pub fn operate(&mut self) {
        let slot = self.rng.usize(..SLOTS);
        let Some(&entity) = self.rng.choice(self.model.rows.keys()) else {
            return self.spawn_batch::<Tag>();
        };
        let (crowded, living) = (self.model.rows.len() > 500, self.model.is_living(entity));
        match self.rng.u32(..24) {
            0..3 if !crowded => with_kind!(slot, self.spawn_batch()),
            3..6 if living => with_kind!(slot, self.insert(entity)),
            6..8 => with_kind!(slot, self.remove(entity)),
            8..13 => with_kind!(slot, self.change_selection()),
            13 => self.despawn_selection(),
            14 | 15 => self.toggle(entity),
            16 if living => self.link(entity),
            17 | 18 if living => self.instantiate(entity),
            19 => self.world.shrink_to_fit(),
            20 | 21 => self.write(entity),
            22 if self.rng.u32(..20) == 0 => {
                self.world.clear();
                self.model.dead.extend(std::mem::take(&mut self.model.rows).keys());
            }
            _ => {
                self.world.despawn(entity).unwrap();
                self.model.despawn(entity);
            }
        }
    }

    fn batch_size(&mut self) -> u32 {
        self.rng.choice([0, 1, 1, 5, 63, 64, 129, 200]).unwrap()
    }

    fn spawn_batch<T: Modelled>(&mut self) {
        let (count, first) = (self.batch_size(), self.rng.u32(..1000));
        let ids = self.world.spawn_batch((first..first + count).map(T::make));
        assert_eq!(ids.len(), count as usize);
        let (tracked, switched) = (self.rng.bool(), self.rng.bool());
        for (entity, number) in ids.into_iter().zip(first..) {
            self.model.add(entity, Row::default());
            self.model.insert::<T>(entity, number);
            if tracked {
                self.insert::<Tracked>(entity);
            }
            if switched {
                self.insert::<Switch>(entity);
            }
        }
    }

    fn insert<T: Modelled>(&mut self, entity: Entity) {
        let number = self.rng.u32(..1000);
        self.world.insert(entity, T::make(number)).unwrap();
        self.model.insert::<T>(entity, number);
    }

    fn remove<T: Modelled>(&mut self, entity: Entity) {
        self.world.remove::<T>(entity).unwrap();
        self.model.remove::<T>(entity);
    }

    fn change_selection<T: Modelled>(&mut self) {
        match self.rng.u32(..4) {
            0 => self.change::<T, With<Switch>>(|row| row.is_visible() && row.is_on()),
            1 => self.change::<T, With<Tracked>>(|row| row.is_visible() && row.has::<Tracked>()),
            2 => self.change::<T, Without<Switch>>(|row| row.is_visible() && !row.is_on()),
            _ => self.change::<T, (IncludePrefabs, IncludeDisabled)>(|_| true),
        }
    }

    fn change<T: Modelled, F: QueryFilter>(&mut self, test: fn(&Row) -> bool) {
        let (selected, number) = (self.model.matching(test), self.rng.u32(..1000));
        let count = if self.rng.bool() && selected.iter().all(|&id| self.model.is_living(id)) {
            selected.iter().for_each(|&entity| self.model.insert::<T>(entity, number));
            self.world.select::<F>().insert(T::make(number))
        } else {
            selected.iter().for_each(|&entity| self.model.remove::<T>(entity));
            self.world.select::<F>().remove::<T>()
        };
        assert_eq!(count.unwrap(), selected.len());
    }

    fn despawn_selection(&mut self) {
        let selected = self.model.matching(|row| row.is_visible() && row.is_on());
        let torn = (selected.iter().flat_map(|owner| &self.model.rows[owner].group).flatten())
            .any(|member| self.model.is_living(*member) && !selected.contains(member));
        let result = self.world.select::<With<Switch>>().despawn();
        if torn {
            assert_eq!(result.unwrap_err().kind(), ErrorKind::InvalidGroup);
        } else {
            assert_eq!(result.unwrap(), selected.len());
            selected.into_iter().for_each(|entity| self.model.despawn(entity));
        }
    }

    fn toggle(&mut self, entity: Entity) {
        let (on, odds) = (self.rng.bool(), self.rng.choice([2, 40]).unwrap());
        let switches = self.model.matching(|row| row.is_visible() && row.has::<Switch>());
        match self.rng.u32(..4) {
            0 => {
                let (result, row) =
                    (self.world.set_enabled::<Switch>(entity, on), self.model.row(entity));
                assert_eq!(result.is_ok(), row.has::<Switch>());
                row.switched_off = row.has::<Switch>() && !on;
            }
            1 => {
                let count = self.world.select::<With<Switch>>().set_enabled::<Switch>(on);
                assert_eq!(count.unwrap(), switches.len());
                switches.into_iter().for_each(|entity| self.model.row(entity).switched_off = !on);
            }
            _ => {
                for (entity, mut bit) in
                    self.world.query::<(Entity, EnabledMut<Switch>), Present<Switch>>()
                {
                    if self.rng.u32(..odds) == 0 {
                        bit.toggle();
                        self.model.row(entity).switched_off ^= true;
                    }
                }
            }
        }
    }

    fn write(&mut self, entity: Entity) {
        if let Some(tracked) = self.world.get_mut::<Tracked>(entity) {
            tracked.0 += 1;
            self.model.insert::<Tracked>(entity, tracked.0);
        } else {
            for (entity, tracked) in self.world.query::<(Entity, &mut Tracked), With<Switch>>() {
                tracked.0 += 1;
                self.model.insert::<Tracked>(entity, tracked.0);
            }
        }
    }

    /// Gives `owner` a group and a target, and instantiates it.
    fn link(&mut self, owner: Entity) {
        let mut group = vec![owner];
        let living = self.model.matching(|row| !row.residue);
        for _ in 0..self.rng.usize(..4) {
            group.extend(self.rng.choice(&living).filter(|member| !group.contains(member)));
        }
        let target = *self.rng.choice(&group).unwrap();
        let buffer: Buffer<_> = group.iter().copied().map(LinkedEntityGroup).collect();
        self.world.insert(owner, (buffer, Target(target))).unwrap();
        let row = self.model.row(owner);
        (row.group, row.target) = (Some(group), Some(target));
        self.instantiate(owner);
    }

    fn instantiate(&mut self, source: Entity) {
        let count = if self.model.rows.len() > 400 { 1 } else { self.batch_size().min(70) };
        let members = self.model.rows[&source].group.clone().unwrap_or(vec![source]);
        let result = self.world.instantiate_batch(source, count as usize);
        if !members.iter().all(|&member| self.model.is_living(member)) {
            return assert_eq!(result.unwrap_err().kind(), ErrorKind::InvalidGroup);
        }
        for root in result.unwrap() {
            self.model.copy(&members, &self.group(root).unwrap_or(vec![root]));
        }
    }

    pub fn group(&self, owner: Entity) -> Option<Vec<Entity>> {
        Some(self.world.get::<Buffer<LinkedEntityGroup>>(owner)?.iter().map(|it| it.0).collect())
    }
}
