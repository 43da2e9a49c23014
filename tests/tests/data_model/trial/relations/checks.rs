//! Compares the world with the model.

use std::collections::BTreeMap;

use ecs_core::prelude::*;

use super::Trial;
use super::dealer::KEYS;
use super::hooks::{self, Ledger};
use super::kinds::*;
use super::model::{Model, Row};
use super::shapes::{RELATIONS, SOLES};

pub fn read_row(world: &World, entity: Entity) -> Row {
    let values = SOLES.iter().filter_map(|it| Some((it.shape.kinds[0], (it.get)(world, entity)?)));
    let sources = RELATIONS.iter().filter_map(|it| Some((it.kind, (it.sources)(world, entity)?)));
    Row {
        values: values.collect(),
        sources: sources.collect(),
        is_switched_off: world.is_enabled::<Switch>(entity) == Some(false),
        is_residue: !world.is_living(entity),
    }
}

impl Model {
    /// The values that have hooks.
    pub fn ledger(&self) -> Ledger {
        let mut ledger = Ledger::new();
        for (&entity, row) in &self.rows {
            for (&kind, value) in row.values.iter().filter(|(kind, _)| kind.has_hooks()) {
                ledger.extend(value.iter().map(|&edge| (kind, entity, edge)));
            }
        }
        ledger
    }

    /// The holders that pass `test`, by key.
    fn scan(&self, kind: Kind, test: impl Fn(&Row) -> bool) -> BTreeMap<u32, Vec<Entity>> {
        let mut holders = BTreeMap::from_iter((0..KEYS).map(|key| (key, Vec::new())));
        for entity in self.matching(|row| row.has(kind) && test(row)) {
            holders.get_mut(&self.rows[&entity].edges(kind)[0].1).unwrap().push(entity);
        }
        holders
    }

    /// Appends all below `entity` that are not yet listed, depth first.
    fn descend(&self, kind: Kind, entity: Entity, listed: &mut Vec<Entity>) {
        if !listed.contains(&entity) {
            listed.push(entity);
            self.rows[&entity]
                .sources(kind)
                .into_iter()
                .for_each(|it| self.descend(kind, it, listed));
        }
    }
}

impl Trial<'_> {
    pub fn check(&mut self) {
        ecs_core::__private::check_invariants(&self.world);
        self.world.complete_jobs().unwrap();
        self.check_rows();
        // An index that is read less often has more to catch up with.
        if self.choices.one_in(3) {
            self.check_indexes();
            self.check_walks();
            self.check_joins();
        }
        let (found, expected) = (hooks::ledger(), self.model.ledger());
        let differences = Vec::from_iter(found.symmetric_difference(&expected));
        assert!(differences.is_empty(), "the hooks are wrong about {differences:?}");
        assert_eq!(hooks::take_calls(), std::mem::take(&mut self.model.hook_calls), "hook calls");
    }

    fn check_rows(&self) {
        let mut entities = Vec::from_iter(self.world.entities());
        entities.sort();
        assert_eq!(entities, self.model.matching(|_| true));
        for (&entity, row) in &self.model.rows {
            assert_eq!(&read_row(&self.world, entity), row, "{entity}");
        }
    }

    fn check_indexes(&mut self) {
        let (world, model) = (&mut self.world, &self.model);
        let cells = world.index::<Cell, Without<Idle>>();
        for (key, holders) in model.scan(Kind::Cell, |it| it.is_visible() && !it.has(Kind::Idle)) {
            assert_eq!(Vec::from_iter(cells.get(&key)), holders, "cell {key}");
        }
        drop(cells);

        let names = world.index::<Name, (IncludeDisabled, IncludePrefabs)>();
        for (key, holders) in model.scan(Kind::Name, |row| !row.has(Kind::Prefab)) {
            assert_eq!(Vec::from_iter(names.get(&key)), holders, "name {key}");
        }
        drop(names);

        let spouses = world.index::<Wed, ()>();
        for (entity, row) in &model.rows {
            let mut expected = row.sources(Kind::Wed);
            expected.retain(|source| model.rows[source].is_visible());
            assert_eq!(Vec::from_iter(spouses.get(entity)), expected, "the spouse of {entity}");
        }
        drop(spouses);

        let holders = model.scan(Kind::Depth, Row::is_visible);
        let expected = holders.range(2..9).flat_map(|(_, holders)| holders.clone());
        let found = Vec::from_iter(world.index::<Depth, ()>().range(2..9).rev());
        assert_eq!(found, Vec::from_iter(expected.rev()));
        let found = Vec::from_iter(world.query::<Entity, (With<Depth>, SortedBy<Depth>)>().iter());
        assert_eq!(found, Vec::from_iter(holders.into_values().flatten()));
    }

    fn check_walks(&mut self) {
        let (world, model) = (&mut self.world, &self.model);
        for (&root, row) in &model.rows {
            for link in RELATIONS.iter().filter(|link| row.sources.contains_key(&link.kind)) {
                let mut expected = Vec::new();
                model.descend(link.kind, root, &mut expected);
                assert_eq!((link.descendants)(world, root), expected[1..], "{link:?} of {root}");
            }
        }

        let mut order = Vec::from_iter(world.query::<Entity, ParentsFirst<Needs>>().iter());
        for (place, entity) in order.iter().enumerate() {
            let above = model.reach(&[*entity], |row| row.targets(Kind::Needs));
            assert!(order[place + 1..].iter().all(|it| !above.contains(it)), "{entity} is early");
        }
        order.sort();
        assert_eq!(order, model.matching(Row::is_visible));
    }

    fn check_joins(&mut self) {
        let (world, model) = (&mut self.world, &self.model);
        // Like a lookup, a join reaches prefabs and disabled entities.
        let depth_of =
            |entity: &Entity| Some(model.rows.get(entity)?.edges(Kind::Depth).first()?.1);
        let joins = world.query::<(
            Entity,
            Option<Via<Aims, &Depth>>,
            Option<Up<Inside, &Depth>>,
            Option<Via<Buffer<Likes>, &Depth>>,
            Option<Via<Sources<Likes>, &Depth>>,
        ), ()>();
        for (entity, aimed, above, liked, liking) in joins {
            let row = &model.rows[&entity];
            let depths = |ends: Vec<Entity>| Vec::from_iter(ends.iter().filter_map(depth_of));
            let ancestors = model.reach(&row.targets(Kind::Inside), |it| it.targets(Kind::Inside));
            assert_eq!(aimed.map(|it| it.0), depths(row.targets(Kind::Aims)).pop(), "{entity}");
            assert_eq!(above.map(|it| it.0), depths(ancestors).first().copied(), "{entity}");
            let liked = Vec::from_iter(liked.into_iter().flatten().map(|(_, depth)| depth.0));
            assert_eq!(liked, depths(row.targets(Kind::Likes)), "{entity}");
            let liking = Vec::from_iter(liking.into_iter().flatten().map(|(_, depth)| depth.0));
            assert_eq!(liking, depths(row.sources(Kind::Likes)), "{entity}");
        }
    }
}
