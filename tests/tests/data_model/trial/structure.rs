//! Spawning, despawning, and changes to the components of one entity or of a selection.

use ecs_core::prelude::*;
use ecs_core::{ErrorKind, QueryFilter};

use super::Trial;
use super::hierarchy::Node;
use super::hooks::Hook;
use super::kinds::*;
use super::model::Row;

/// An iterator whose size hint is any number.
struct Boasting<I>(I, usize);

impl<I: Iterator> Iterator for Boasting<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.1, Some(self.1))
    }
}

impl Trial<'_> {
    pub fn batch_size(&mut self) -> u32 {
        self.choices.pick([1, 0, 2, 5, 63, 64, 129, 200])
    }

    pub fn spawn_batch<T: Modelled>(&mut self) {
        let (count, first) = (self.batch_size(), self.choices.number());
        let hint = self.choices.pick([count as usize, 0, 3, 1000]);
        // It would go on after its end.
        let values =
            (first..first + count + 3).map_while(|n| (n != first + count).then(|| T::make(n)));
        let outcome = self.attempt(|world, _| world.spawn_batch(Boasting(values, hint)));
        let mut ids = self.newcomers();
        assert_eq!(ids.len() == count as usize, matches!(outcome, Ok(_) | Err(Hook::Drop)));
        match outcome {
            Ok(in_order) => ids = in_order,
            // Shared values spread a batch over tables, so queries do not show its order.
            Err(_) => {
                let (mut left, mut sorted) = (ids, Vec::new());
                for number in first..first + left.len() as u32 {
                    let number = Some(T::make(number).number());
                    let holds =
                        |&id: &Entity| self.world.value::<T>(id).map(|it| it.number()) == number;
                    sorted.push(left.remove(left.iter().position(holds).expect("it has no gap")));
                }
                ids = sorted;
            }
        }
        let (tracked, switched) = (self.choices.one_in(2), self.choices.one_in(2));
        for (entity, number) in ids.into_iter().zip(first..) {
            self.model.add(entity, Row::of::<T>(number));
            if tracked {
                self.world.insert(entity, Tracked(number)).unwrap();
                self.model.insert::<Tracked>(entity, number);
            }
            if switched {
                self.world.insert(entity, Switch(number)).unwrap();
                self.model.insert::<Switch>(entity, number);
            }
        }
    }

    pub fn spawn_each<T: Modelled>(&mut self) {
        for _ in 0..self.choices.pick([1, 2, 5]) {
            let number = self.choices.number();
            let bundle = (Target(Entity::NULL), T::make(number));
            let is_spawned = self.completes(|world, _| _ = world.spawn(bundle));
            let ids = self.newcomers();
            assert_eq!(ids.len(), usize::from(is_spawned));
            for entity in ids {
                self.model.add(entity, Row { target: Some(Entity::NULL), ..Row::of::<T>(number) });
            }
        }
    }

    pub fn insert<T: Modelled>(&mut self, entity: Entity) {
        let number = self.choices.number();
        if !self.model.takes::<T>(entity) {
            let refusal =
                |world: &mut World| world.insert(entity, T::make(number)).unwrap_err().kind();
            self.completes(|world, _| assert_eq!(refusal(world), ErrorKind::NoSuchEntity));
        } else if self.choices.one_in(4) && self.model.is_living(entity) {
            let bundle = (Owned::make(number), (Team::make(number), Bounds::make(number)));
            if self.completes(|world, _| world.insert(entity, bundle).unwrap()) {
                let row = self.model.row(entity);
                _ = (row.put::<Owned>(number), row.put::<Team>(number), row.put::<Bounds>(number));
            }
        } else if self.completes(|world, _| world.insert(entity, T::make(number)).unwrap()) {
            self.model.insert::<T>(entity, number);
        }
    }

    pub fn set<T: Modelled>(&mut self, entity: Entity) {
        let (number, has_it) = (self.choices.number(), self.model.rows[&entity].has::<T>());
        let set = |world: &mut World| world.set(entity, T::make(number));
        if self.completes(|world, _| assert_eq!(set(world).is_ok(), has_it)) && has_it {
            self.model.insert::<T>(entity, number);
        }
    }

    pub fn remove<T: Modelled>(&mut self, entity: Entity) {
        if self.completes(|world, _| world.remove::<T>(entity).unwrap()) {
            self.model.remove::<T>(entity);
        }
    }

    pub fn despawn(&mut self, entity: Entity) {
        assert!(self.completes(|world, _| world.despawn(entity).unwrap()));
        self.model.despawn(entity);
    }

    pub fn clear(&mut self) {
        assert!(self.completes(|world, _| world.clear_without_cleanup()));
        self.model.unheard.forget();
        self.model.to_untag.clear();
        self.model.dead.extend(std::mem::take(&mut self.model.rows).keys());
        self.model.dead.extend(std::mem::take(&mut self.model.nodes).keys());
    }

    pub fn adjust_memory<T: Modelled>(&mut self) {
        match self.choices.pick([None, Some(0), Some(3000)]) {
            None => self.world.shrink_to_fit(),
            Some(count) => self.world.reserve::<T>(count),
        }
    }

    pub fn change_selection<T: Modelled>(&mut self) {
        match self.choices.below(4) {
            0 => self.change::<T, With<Switch>>(|row| row.is_visible() && row.is_on()),
            1 => self.change::<T, With<Tracked>>(|row| row.is_visible() && row.has::<Tracked>()),
            2 => self.change::<T, Without<Switch>>(|row| row.is_visible() && !row.is_on()),
            _ => self.change::<T, (IncludePrefabs, IncludeDisabled)>(|_| true),
        }
    }

    fn change<T: Modelled, F: QueryFilter>(&mut self, test: fn(&Row) -> bool) {
        let (mut selected, number) = (self.model.matching(test), self.choices.number());
        // Entities that are hidden take part in little else.
        let hides = [Prefab::SLOT, Disabled::SLOT].contains(&T::SLOT);
        let (inserts, mut intended) =
            (self.choices.one_in(if hides { 6 } else { 2 }), self.model.clone());
        selected.retain(|&entity| !inserts || self.model.takes::<T>(entity));
        for &entity in &selected {
            if inserts {
                intended.insert::<T>(entity, number)
            } else {
                intended.remove::<T>(entity)
            }
        }
        let outcome = self.attempt(|world, _| {
            let selection = world.select::<(F, Absent<Node>)>();
            let count =
                if inserts { selection.insert(T::make(number)) } else { selection.remove::<T>() };
            assert_eq!(count.unwrap(), selected.len());
        });
        match outcome {
            Ok(()) | Err(Hook::Drop) => self.model = intended,
            Err(Hook::Clone | Hook::Hash) => {}
            Err(Hook::Default) => self.settle(&intended),
        }
    }

    pub fn despawn_selection(&mut self) {
        let selected = self.model.matching(|row| row.is_visible() && row.is_on());
        let torn = (selected.iter().flat_map(|owner| &self.model.rows[owner].group).flatten())
            .any(|member| self.model.is_living(*member) && !selected.contains(member));
        let expected = if torn { Err(ErrorKind::InvalidGroup) } else { Ok(selected.len()) };
        assert!(self.completes(|world, _| {
            let result = world.select::<With<Switch>>().despawn();
            assert_eq!(result.map_err(|error| error.kind()), expected);
        }));
        if !torn {
            selected.into_iter().for_each(|entity| self.model.despawn(entity));
        }
    }

    pub fn toggle(&mut self, entity: Entity) {
        let on = self.choices.one_in(2);
        match self.choices.below(4) {
            0 => {
                let (result, row) =
                    (self.world.set_enabled::<Switch>(entity, on), self.model.row(entity));
                assert_eq!(result.is_ok(), row.has::<Switch>());
                row.switched_off = row.has::<Switch>() && !on;
            }
            1 => {
                let switches = self.model.matching(|row| row.is_visible() && row.has::<Switch>());
                let count = self.world.select::<With<Switch>>().set_enabled::<Switch>(on);
                assert_eq!(count.unwrap(), switches.len());
                switches.into_iter().for_each(|entity| self.model.row(entity).switched_off = !on);
            }
            _ => {
                let (mut dice, odds) = (self.choices.dice(), self.choices.pick([2, 40]));
                for (entity, mut bit) in
                    self.world.query::<(Entity, EnabledMut<Switch>), Present<Switch>>()
                {
                    if dice.u32(..odds) == 0 {
                        bit.toggle();
                        self.model.row(entity).switched_off ^= true;
                    }
                }
            }
        }
    }

    pub fn write(&mut self, entity: Entity) {
        if self.choices.one_in(2) {
            for (entity, tracked) in self.world.query::<(Entity, &mut Tracked), With<Switch>>() {
                tracked.0 += 1;
                self.model.insert::<Tracked>(entity, tracked.0);
            }
        } else if let Some(tracked) = self.world.get_mut::<Tracked>(entity) {
            tracked.0 += 1;
            self.model.insert::<Tracked>(entity, tracked.0);
        }
    }

    pub fn set_active(&mut self, entity: Entity) {
        let (active, mut family) =
            (self.model.rows[&entity].has::<Disabled>(), self.model.family(entity));
        family.retain(|&member| self.model.is_living(member));
        // Members that differ from their owner are left with a mark, which the model does not know.
        if family.iter().all(|member| self.model.rows[member].has::<Disabled>() == active) {
            self.world.set_active(entity, active).unwrap();
            for member in family {
                self.model.row(member).numbers[Disabled::SLOT] = (!active).then_some(0);
            }
        }
    }
}
