//! Compares the world with the model.

use std::collections::{BTreeMap, BTreeSet};

use ecs_core::prelude::*;
use ecs_core::{QueryFilter, Version};

use super::Trial;
use super::hierarchy::Node;
use super::hooks::{PER_ENTITY, tokens};
use super::kinds::*;
use super::model::{Model, Row};

/// The entities that have a row in the model, hidden or not.
pub type Everything = (IncludePrefabs, IncludeDisabled, IgnoreEnabled, Absent<Node>);

impl Trial<'_> {
    /// What the world holds, in the model's terms. Queries and lookups by id must agree on it.
    pub fn read_rows(&mut self) -> BTreeMap<Entity, Row> {
        let mut rows = BTreeMap::new();
        for entity in self.world.entities().filter(|&entity| !self.world.has::<Node>(entity)) {
            let row = Row {
                numbers: [None; SLOTS],
                switched_off: self.world.has::<Switch>(entity)
                    && !self.world.is_enabled::<Switch>(entity).unwrap(),
                residue: !self.world.is_living(entity),
                target: self.world.get::<Target>(entity).map(|target| target.0),
                leader: self.world.get::<Leader>(entity).map(|leader| leader.0),
                group: self.group(entity),
            };
            assert!(rows.insert(entity, row).is_none(), "{entity} is listed twice");
        }
        (0..SLOTS).for_each(|slot| with_kind!(slot, self.read_column(&mut rows)));
        rows
    }

    fn read_column<T: Modelled>(&mut self, rows: &mut BTreeMap<Entity, Row>) {
        let query = self.world.query::<(Entity, &T), Everything>();
        let found: Vec<_> = query.into_iter().map(|(id, value)| (id, value.number())).collect();
        for (entity, number) in found {
            assert_eq!(self.world.value::<T>(entity).map(|it| it.number()), Some(number));
            assert_eq!(rows.get_mut(&entity).unwrap().numbers[T::SLOT].replace(number), None);
        }
    }

    /// The entities that the model does not know of yet, in the order that queries visit them.
    pub fn newcomers(&self) -> Vec<Entity> {
        let Model { rows, nodes, .. } = &self.model;
        self.world
            .entities()
            .filter(|id| !rows.contains_key(id) && !nodes.contains_key(id))
            .collect()
    }

    /// After a change that was cut short, each entity is as before or as `intended`.
    pub fn settle(&mut self, intended: &Model) {
        let found = self.read_rows();
        for entity in found.keys().chain(self.model.rows.keys()) {
            let states = [&self.model, intended].map(|model| model.rows.get(entity));
            assert!(states.contains(&found.get(entity)), "{entity} is half changed");
        }
        self.model.rows = found;
    }

    pub fn check_entities(&mut self) {
        let found = self.read_rows();
        for (found, expected) in found.iter().zip(&self.model.rows) {
            assert_eq!(found, expected);
        }
        assert_eq!(found.len(), self.model.rows.len());
        assert_eq!(self.world.len(), found.len() + self.model.nodes.len());
        assert!(!self.model.dead.iter().any(|&entity| self.world.contains(entity)));

        let models = self.kept.iter().filter_map(|kept| kept.model()).chain([&self.model]);
        let copied: usize = models.flat_map(|it| it.rows.values()).map(Row::copied_tokens).sum();
        let expected = copied + self.model.matching(Row::has::<Cache>).len();
        assert_eq!(tokens()[PER_ENTITY], expected as isize, "each value is dropped once");
    }

    pub fn check_queries(&mut self) {
        match self.choices.below(6) {
            0 => self.check::<With<Switch>>(Row::is_on),
            1 => self.check::<Without<Switch>>(|row| !row.is_on()),
            2 => self.check::<WithDisabled<Switch>>(|row| row.switched_off),
            3 => self.check::<(Present<Switch>, Absent<Tag>)>(|row| {
                row.has::<Switch>() && !row.has::<Tag>()
            }),
            4 => {
                self.check::<Or<(With<Switch>, With<Wide>)>>(|row| row.is_on() || row.has::<Wide>())
            }
            _ => self.check::<ecs_core::Despawned>(|row| row.residue),
        }

        let team = self.choices.below(3) as u32;
        let mut query = self.world.query::<Entity, With<Team>>();
        let mut found: Vec<_> = query.set_shared_filter(Team::make(team)).iter().collect();
        found.sort();
        assert_eq!(
            found,
            self.model.matching(|it| it.is_visible() && it.get::<Team>() == Some(team))
        );

        let leaders: Vec<_> = self.model.rows.values().filter_map(|row| row.leader).collect();
        if let Some(leader) = self.choices.among(leaders.into_iter()) {
            let mut query = self.world.query::<Entity, (With<Leader>, Everything)>();
            let mut found: Vec<_> = query.set_shared_filter(Leader(leader)).iter().collect();
            found.sort();
            assert_eq!(found, self.model.matching(|row| row.leader == Some(leader)));
        }
    }

    fn check<F: QueryFilter>(&mut self, test: fn(&Row) -> bool) {
        let expected = self.model.matching(|row| row.is_visible() && test(row));
        let mut query = self.world.query::<Entity, (F, Absent<Node>)>();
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
    pub fn check_changes(&mut self, before: &Model, since: Version) {
        let mut differing: [Vec<Entity>; SLOTS] = Default::default();
        let mut reordered = self.world.query::<Entity, (OrderChanged, Everything)>();
        reordered.set_since(since);
        for (&entity, row) in &self.model.rows {
            let former = before.rows.get(&entity);
            if former == Some(row) {
                continue;
            }
            let types = |row: &Row| row.numbers.map(|number| number.is_some());
            let moved = former.map(types) != Some(types(row));
            assert!(!moved || reordered.contains(entity), "missed the move of {entity}");
            // A restore leaves a `Cache` as it is, but winds its version back.
            for slot in (0..SLOTS).filter(|&it| it != Cache::SLOT && row.numbers[it].is_some()) {
                let state =
                    |row: &Row| (row.numbers[slot], slot == Switch::SLOT && row.switched_off);
                differing[slot].extend((former.map(state) != Some(state(row))).then_some(entity));
            }
        }
        for (slot, differing) in differing.iter().enumerate() {
            with_kind!(slot, self.check_changed(differing, since));
        }
        let touched = self.touched(since);
        for entity in &differing[Tracked::SLOT] {
            assert!(touched.contains(entity), "{entity} was not marked");
        }
    }

    pub fn touched(&mut self, since: Version) -> BTreeSet<Entity> {
        let mut query = self.world.query::<&Tracked, Everything>();
        (query.set_since(since).chunks())
            .flat_map(|(chunk, _)| chunk.touched::<Tracked>().map(move |row| chunk.entities()[row]))
            .collect()
    }

    fn check_changed<T: Modelled>(&mut self, differing: &[Entity], since: Version) {
        let mut query = self.world.query::<Entity, (Changed<T>, Everything)>();
        query.set_since(since);
        for &entity in differing {
            assert!(query.contains(entity), "missed a change to slot {} of {entity}", T::SLOT);
        }
    }
}
