//! Copies of entities: instances, those from another world, and those from a save.

use ecs_core::Error;
use ecs_core::prelude::*;

use super::Trial;
use super::actions::{Action, stand_ins};
use super::kinds::Kind;
use super::model::{Model, Row};
use super::paths::assert_agree;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Route {
    Instance,
    OtherWorld,
    Save,
}

impl Model {
    pub fn copy(&mut self, originals: &[(Entity, Row)], copies: &[Entity], route: Route) {
        let copy_of = |id| originals.iter().position(|it| it.0 == id).map(|place| copies[place]);
        let outside = |id| if route == Route::Instance { id } else { Entity::NULL };
        let left_out: &[Kind] = match route {
            Route::Instance => &[Kind::Prefab, Kind::Handle],
            Route::OtherWorld => &[Kind::Handle],
            Route::Save => &[Kind::Cache],
        };
        copies.iter().for_each(|&copy| self.add(copy));
        for ((_, row), &copy) in originals.iter().zip(copies) {
            for (&kind, value) in row.values.iter().filter(|(kind, _)| !left_out.contains(kind)) {
                let mapped = value.iter().map(|&(id, n)| (copy_of(id).unwrap_or(outside(id)), n));
                let value = self.tidied(copy, kind, &Vec::from_iter(mapped));
                self.replace(copy, kind, value);
            }
        }
        for ((_, row), &copy) in originals.iter().zip(copies) {
            let Row { sources, is_switched_off, is_residue, .. } = self.row(copy);
            (*is_switched_off, *is_residue) = (row.is_switched_off, row.is_residue);
            for (&kind, list) in sources {
                *list = row.sources(kind).into_iter().filter_map(copy_of).collect();
            }
        }
    }
}

impl Trial<'_> {
    fn some_entities(&mut self, test: impl Fn(&Row) -> bool) -> Vec<Entity> {
        let (mut dice, mut entities) = (self.choices.dice(), self.model.matching(test));
        dice.shuffle(&mut entities);
        entities.truncate(self.choices.pick([1, 3, 8, 30]));
        entities
    }

    /// `arrive` makes the copies. Sometimes the originals go first, which frees their unique keys.
    fn bring_back(
        &mut self,
        originals: &[Entity],
        route: Route,
        arrive: impl FnOnce(&mut World) -> Result<Vec<Entity>, Error>,
    ) {
        self.trace.note(format_args!("copy {originals:?} by {route:?}"));
        let rows = Vec::from_iter(originals.iter().map(|it| (*it, self.model.rows[it].clone())));
        if self.choices.one_in(2) {
            self.take(&Action::DespawnBatch(originals.to_vec()));
        }
        let result = arrive(&mut self.world);
        self.trace.note(format_args!("the copies: {result:?}"));
        let copies = result.as_ref().map_or_else(|_| stand_ins(rows.len()), Vec::clone);
        let verdict = self.model.attempt(|model| {
            model.copy(&rows, &copies, route);
            Ok(())
        });
        assert_agree(&result, &verdict);
    }

    pub fn copy_through_another_world(&mut self) {
        let chosen = self.some_entities(|row| !row.is_residue);
        let mut all =
            self.model.reach(&chosen, |row| row.targets(Kind::Group).into_iter().skip(1).collect());
        all.retain(|&member| self.model.is_living(member));
        let mut other = World::with_threads(1).without_hooks();
        let abroad = other.copy_from(&self.world, &all).unwrap();
        self.bring_back(&all, Route::OtherWorld, |world| world.copy_from(&other, &abroad));
    }

    pub fn save_and_load(&mut self) {
        let whole = self.choices.one_in(4).then(|| self.world.save());
        let waits = |error: &ecs_core::Error| {
            error.iter().all(|it| it.to_string().starts_with("cannot save the commands of"))
        };
        let (save, mut expected) = if let Some(whole) =
            whole.filter(|it| !it.as_ref().is_err_and(waits))
        {
            (whole.unwrap(), self.model.matching(|_| true))
        } else {
            let chosen = self.some_entities(|_| true);
            (self.world.save_entities(&chosen).unwrap(), self.model.reach(&chosen, Row::members))
        };
        let mut saved = save.entities().to_vec();
        saved.sort();
        expected.sort();
        assert_eq!(saved, expected);
        // An empty world would also take the unread reactions of a whole save, which the model does not follow.
        let part = self.world.save_entities(save.entities()).unwrap();
        self.bring_back(save.entities(), Route::Save, |world| {
            let is_empty = !world.entities().any(|it| world.is_living(it));
            let loaded = world.load(if is_empty { &part } else { &save }.as_bytes())?;
            assert_eq!(loaded.dropped_links(), []);
            Ok(loaded.entities().to_vec())
        });
    }
}
