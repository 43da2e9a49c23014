//! The naive model. A change is simply made, and is refused if the result breaks a rule.

use std::collections::{BTreeMap, BTreeSet};

use ecs_core::ErrorKind;
use ecs_core::prelude::*;

use super::kinds::{Edge, Kind, Value};
use super::readers::Unread;

#[derive(Clone, Default, PartialEq, Debug)]
pub struct Row {
    pub values: BTreeMap<Kind, Value>,
    /// No list is empty.
    pub sources: BTreeMap<Kind, Vec<Entity>>,
    pub is_switched_off: bool,
    /// Whether only a cleanup component keeps it.
    pub is_residue: bool,
}

impl Row {
    pub fn has(&self, kind: Kind) -> bool {
        self.values.contains_key(&kind)
    }

    pub fn edges(&self, kind: Kind) -> &[Edge] {
        self.values.get(&kind).map_or(&[], |value| value)
    }

    pub fn targets(&self, kind: Kind) -> Vec<Entity> {
        self.edges(kind).iter().map(|edge| edge.0).collect()
    }

    pub fn sources(&self, kind: Kind) -> Vec<Entity> {
        self.sources.get(&kind).cloned().unwrap_or_default()
    }

    pub fn is_visible(&self) -> bool {
        !self.has(Kind::Prefab) && !self.has(Kind::Disabled)
    }

    /// Those that belong to the entity itself.
    pub fn members(&self) -> Vec<Entity> {
        let owned = Kind::OWNED.into_iter().flat_map(|kind| self.sources(kind));
        owned.chain(self.targets(Kind::Group).into_iter().skip(1)).collect()
    }

    fn meets(&self, required: Kind) -> bool {
        self.has(required)
            || Kind::STANCES.contains(&required) && Kind::STANCES.iter().any(|&it| self.has(it))
    }
}

/// `roots` and all that `next` leads to from them, breadth first and each once.
pub fn reach(roots: &[Entity], next: impl Fn(Entity) -> Vec<Entity>) -> Vec<Entity> {
    let (mut found, mut queue) = (Vec::new(), std::collections::VecDeque::from(roots.to_vec()));
    while let Some(entity) = queue.pop_front() {
        if !found.contains(&entity) {
            found.push(entity);
            queue.extend(next(entity));
        }
    }
    found
}

#[derive(Clone, Default)]
pub struct Model {
    pub rows: BTreeMap<Entity, Row>,
    pub last_dead: Option<Entity>,
    /// The ids that a command has yet to spawn.
    pub pending: Vec<Entity>,
    /// The edges to those, oldest first: each link, source and target.
    pub waiting: Vec<(Kind, Entity, Entity)>,
    /// The sources that were given an owned link to a despawned target.
    pub orphans: Vec<Entity>,
    /// Those that a hook has recorded a despawn for.
    pub doomed: Vec<Entity>,
    /// How many hooks have run since the last check.
    pub hook_calls: usize,
    pub unread: Unread,
}

impl Model {
    pub fn row(&mut self, entity: Entity) -> &mut Row {
        self.rows.get_mut(&entity).unwrap()
    }

    pub fn is_living(&self, entity: Entity) -> bool {
        self.rows.get(&entity).is_some_and(|row| !row.is_residue)
    }

    pub fn is_target(&self, entity: Entity) -> bool {
        self.is_living(entity) || self.pending.contains(&entity)
    }

    pub fn matching(&self, test: impl Fn(&Row) -> bool) -> Vec<Entity> {
        self.rows.iter().filter(|(_, row)| test(row)).map(|(&entity, _)| entity).collect()
    }

    /// As `reach`, for the entities that exist.
    pub fn reach(&self, roots: &[Entity], next: impl Fn(&Row) -> Vec<Entity>) -> Vec<Entity> {
        let mut found = reach(roots, |entity| self.rows.get(&entity).map_or(vec![], &next));
        found.retain(|entity| self.rows.contains_key(entity));
        found
    }

    /// The rules that the model breaks as it stands.
    pub fn breaches(&self) -> Vec<ErrorKind> {
        let (mut breaches, mut keys) = (Vec::new(), BTreeSet::new());
        for (entity, row) in &self.rows {
            for kind in Kind::ACYCLIC.into_iter().filter(|kind| row.sources.contains_key(kind)) {
                if self.reach(&row.targets(kind), |above| above.targets(kind)).contains(entity) {
                    breaches.push(ErrorKind::Cycle);
                }
            }
            let mut required = row.values.keys().flat_map(|kind| kind.requires());
            if required.any(|&(kind, _)| !row.meets(kind)) {
                breaches.push(ErrorKind::RequiredComponent);
            }
            let spouses = row.edges(Kind::Wed).iter().map(|edge| (edge.0, 0));
            let mut own = spouses.chain(row.edges(Kind::Name).iter().copied());
            if !row.has(Kind::Prefab) && own.any(|key| !keys.insert(key)) {
                breaches.push(ErrorKind::DuplicateKey);
            }
        }
        breaches
    }

    pub fn add(&mut self, entity: Entity) {
        self.pending.retain(|&it| it != entity);
        assert_eq!(self.rows.insert(entity, Row::default()), None, "{entity} was handed out twice");
    }

    pub fn list(&mut self, kind: Kind, source: Entity, target: Entity) {
        match self.rows.get_mut(&target) {
            Some(row) => row.sources.entry(kind).or_default().push(source),
            None => self.waiting.push((kind, source, target)),
        }
    }

    fn unlist(&mut self, kind: Kind, source: Entity, target: Entity) {
        self.waiting.retain(|&edge| edge != (kind, source, target));
        if let Some(Row { sources, .. }) = self.rows.get_mut(&target) {
            sources.entry(kind).or_default().retain(|&it| it != source);
            sources.retain(|_, list| !list.is_empty());
        }
    }

    /// Gives an entity a value or takes it away, with all that follows for lists, hooks and readers.
    pub fn replace(&mut self, entity: Entity, kind: Kind, new: Option<Value>) {
        let row = self.row(entity);
        let is_prefab = row.has(Kind::Prefab);
        let old = match new.clone() {
            Some(value) => row.values.insert(kind, value),
            None => row.values.remove(&kind),
        };
        row.is_switched_off &= row.has(Kind::Switch);
        if old.is_none() && new.is_some() {
            self.unread.added.insert((kind, entity));
        }
        let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
        self.hook_calls += usize::from(kind.has_hooks()) * (old.len() + new.len());
        self.doomed.extend((kind == Kind::Fuse && !old.is_empty()).then_some(entity));
        let lacks = |value: &Value, edge: &Edge| value.iter().all(|other| other.0 != edge.0);
        for &edge in old.iter().filter(|edge| lacks(&new, edge)) {
            self.unread.lose(kind, entity, edge, is_prefab);
            self.unlist(kind, entity, edge.0);
        }
        for &edge in new.iter().filter(|edge| lacks(&old, edge)) {
            self.unread.gain(kind, entity, edge.0);
            if kind.is_link() {
                self.list(kind, entity, edge.0);
            }
        }
    }

    /// Changes the edge to one target, so that the hooks of the others do not run.
    pub fn replace_edge(&mut self, source: Entity, kind: Kind, target: Entity, new: Option<u32>) {
        let mut edges = self.rows[&source].edges(kind).to_vec();
        let others = edges.iter().filter(|edge| edge.0 != target).count();
        match (edges.iter().position(|edge| edge.0 == target), new) {
            (Some(place), Some(number)) => edges[place].1 = number,
            (Some(place), None) => _ = edges.remove(place),
            (None, Some(number)) => edges.push((target, number)),
            (None, None) => return,
        }
        self.replace(source, kind, kind.is_buffer().then_some(edges));
        self.hook_calls -= usize::from(kind.has_hooks()) * 2 * others;
    }

    pub fn note_void(&mut self, source: Entity, kind: Kind, target: Entity) {
        self.orphans.extend((Kind::OWNED.contains(&kind) && !target.is_null()).then_some(source));
    }

    /// What remains of a value once edges that are void or repeated have gone.
    pub fn tidied(&mut self, source: Entity, kind: Kind, value: &[Edge]) -> Option<Value> {
        if !kind.is_link() {
            return Some(value.to_vec());
        }
        let mut edges = Value::new();
        for &edge in value {
            match edges.iter_mut().find(|earlier| earlier.0 == edge.0) {
                Some(earlier) => *earlier = edge,
                None if self.is_target(edge.0) => edges.push(edge),
                None => self.note_void(source, kind, edge.0),
            }
        }
        (kind.is_buffer() || !edges.is_empty()).then_some(edges)
    }

    pub fn insert(&mut self, entity: Entity, kinds: &[Kind], values: &[Value]) {
        for (&kind, value) in kinds.iter().zip(values) {
            if Kind::STANCES.contains(&kind) {
                let rivals = Kind::STANCES.into_iter().filter(|&rival| rival != kind);
                rivals.for_each(|rival| self.replace(entity, rival, None));
            }
            let value = self.tidied(entity, kind, value);
            self.replace(entity, kind, value);
        }
        let mut requirers = std::collections::VecDeque::from(kinds.to_vec());
        while let Some(requirer) = requirers.pop_front() {
            for &(kind, number) in requirer.requires() {
                if !self.rows[&entity].meets(kind) {
                    self.replace(entity, kind, Some(vec![(Entity::NULL, number)]));
                    requirers.push_back(kind);
                }
            }
        }
    }

    pub fn remove(&mut self, entity: Entity, kinds: &[Kind]) {
        kinds.iter().for_each(|&kind| self.replace(entity, kind, None));
        if self.rows[&entity].is_residue && !self.rows[&entity].has(Kind::Handle) {
            self.rows.remove(&entity);
        }
    }

    pub fn unlink_sources(&mut self, kind: Kind, target: Entity) {
        for source in self.rows[&target].sources(kind) {
            self.replace_edge(source, kind, target, None);
        }
    }

    /// With `tree`, that link counts as owned.
    pub fn despawn(&mut self, roots: &[Entity], tree: Option<Kind>) {
        let below = |row: &Row| tree.map_or(vec![], |kind| row.sources(kind));
        for member in self.reach(roots, |row| [row.members(), below(row)].concat()) {
            let Row { values, sources, .. } = self.rows[&member].clone();
            sources.into_keys().for_each(|kind| self.unlink_sources(kind, member));
            // It must be a prefab until it has lost the rest.
            let mut lost = Vec::from_iter(values.into_keys().filter(|&kind| kind != Kind::Handle));
            lost.sort_by_key(|&kind| kind == Kind::Prefab);
            self.row(member).is_residue = true;
            self.remove(member, &lost);
            self.last_dead = Some(member);
        }
    }

    /// At the end of a playback, for ids that have been spawned or never will be.
    pub fn stop_waiting_for(&mut self, ids: &[Entity]) {
        self.pending.retain(|id| !ids.contains(id));
        while let Some(place) = self.waiting.iter().position(|edge| ids.contains(&edge.2)) {
            let (kind, source, target) = self.waiting.remove(place);
            if self.is_living(target) {
                self.list(kind, source, target);
            } else if Kind::OWNED.contains(&kind) {
                self.despawn(&[source], None);
            } else {
                self.replace_edge(source, kind, target, None);
            }
        }
    }

    pub fn play_commands_of_hooks(&mut self) {
        while !self.doomed.is_empty() {
            let doomed = std::mem::take(&mut self.doomed);
            doomed.into_iter().for_each(|entity| self.despawn(&[entity], None));
        }
    }
}
