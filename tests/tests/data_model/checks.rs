//! Compares the world with the model.

use std::collections::BTreeSet;

use ecs_core::QueryFilter;
use ecs_core::prelude::*;

use crate::Trial;
use crate::kinds::*;
use crate::model::{Model, Row};

type Everything = (IncludePrefabs, IncludeDisabled, IgnoreEnabled);

impl Trial {
    pub fn check_entities(&mut self) {
        assert_eq!(self.world.len(), self.model.rows.len());
        assert!(!self.model.dead.iter().any(|&entity| self.world.contains(entity)));
        let mut owned = 0;
        for (&entity, row) in &self.model.rows {
            assert_eq!(self.world.is_living(entity), !row.residue);
            assert_eq!(self.world.get::<Target>(entity).map(|target| target.0), row.target);
            assert_eq!(self.group(entity), row.group);
            assert_eq!(self.world.get::<Tracked>(entity).map(|it| it.0), row.get::<Tracked>());
            owned += row.get::<Buffer<Item>>().unwrap_or(0) as isize;
            owned += [row.has::<Owned>(), row.has::<Handle>(), row.has::<Script>()]
                .map(isize::from)
                .iter()
                .sum::<isize>();
        }
        assert_eq!(tokens(), owned, "each value is dropped once");
        (0..SLOTS).for_each(|slot| with_kind!(slot, self.check_column()));
    }

    fn check_column<T: Modelled>(&mut self) {
        let mut count = 0;
        for (entity, value) in self.world.query::<(Entity, &T), Everything>() {
            let expected = self.model.rows[&entity].get::<T>();
            assert_eq!(Some(value.number()), expected, "slot {} of {entity}", T::SLOT);
            count += 1;
        }
        assert_eq!(count, self.model.matching(Row::has::<T>).len(), "slot {}", T::SLOT);
    }

    pub fn check_queries(&mut self) {
        self.check::<With<Switch>>(Row::is_on);
        self.check::<Without<Switch>>(|row| !row.is_on());
        self.check::<WithDisabled<Switch>>(|row| row.switched_off);
        self.check::<(Present<Switch>, Absent<Tag>)>(|row| {
            row.has::<Switch>() && !row.has::<Tag>()
        });
        self.check::<Or<(With<Switch>, With<Wide>)>>(|row| row.is_on() || row.has::<Wide>());
        self.check::<ecs_core::Despawned>(|row| row.residue);

        let team = self.rng.u32(..3);
        let mut query = self.world.query::<Entity, With<Team>>();
        let mut found: Vec<_> = query.set_shared_filter(Team(team)).iter().collect();
        found.sort();
        assert_eq!(
            found,
            self.model.matching(|it| it.is_visible() && it.get::<Team>() == Some(team))
        );
    }

    fn check<F: QueryFilter>(&mut self, test: fn(&Row) -> bool) {
        let expected = self.model.matching(|row| row.is_visible() && test(row));
        let mut query = self.world.query::<Entity, F>();
        let mut found: Vec<_> = query.iter().collect();
        let by_chunk = query.chunks().flat_map(|(chunk, ids)| chunk.enabled().map(|row| ids[row]));
        assert_eq!(by_chunk.collect::<Vec<_>>(), found);
        let mut filled = Vec::new();
        query.par_fill(&mut filled, |entity| entity);
        assert_eq!(filled, found);
        found.sort();
        assert_eq!(found, expected, "{query:?}");
        assert_eq!((query.count(), query.is_empty()), (expected.len(), expected.is_empty()));
    }

    /// Whatever differs from `before` must pass the change filters.
    pub fn check_changes(&mut self, before: &Model, since: u64) {
        let mut reordered = self.world.query::<Entity, (OrderChanged, Everything)>();
        reordered.set_since(since);
        for (entity, row) in &self.model.rows {
            let types = |row: &Row| row.numbers.map(|number| number.is_some());
            let moved = before.rows.get(entity).map(types) != Some(types(row));
            assert!(!moved || reordered.contains(*entity), "missed the move of {entity}");
        }
        for slot in 0..SLOTS {
            with_kind!(slot, self.check_changed(before, since));
        }
        let mut query = self.world.query::<&Tracked, Everything>();
        let touched: BTreeSet<_> = (query.set_since(since).chunks())
            .flat_map(|(chunk, _)| chunk.touched::<Tracked>().map(move |row| chunk.entities()[row]))
            .collect();
        for entity in self.differing::<Tracked>(before) {
            assert!(touched.contains(&entity), "{entity} was not marked");
        }
    }

    pub fn check_structure_version(&self, before: &Model, version: u64) {
        if before.matching(Row::has::<Team>) != self.model.matching(Row::has::<Team>) {
            assert_ne!(self.world.structure_version::<Team>(), version);
        }
    }

    fn check_changed<T: Modelled>(&mut self, before: &Model, since: u64) {
        let differing = self.differing::<T>(before);
        let mut query = self.world.query::<Entity, (Changed<T>, Everything)>();
        query.set_since(since);
        for entity in differing {
            assert!(query.contains(entity), "missed a change to slot {} of {entity}", T::SLOT);
        }
    }

    fn differing<T: Modelled>(&self, before: &Model) -> Vec<Entity> {
        let state = |row: &Row| (row.get::<T>(), T::SLOT == Switch::SLOT && row.switched_off);
        let rows = self.model.rows.iter().filter(|(_, row)| row.has::<T>());
        rows.filter(|(entity, row)| before.rows.get(entity).map(state) != Some(state(row)))
            .map(|(&entity, _)| entity)
            .collect()
    }
}
