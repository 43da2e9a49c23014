//! The changes that are both methods of a world and commands, and what each does to the model.

use ecs_core::ErrorKind;
use ecs_core::prelude::*;

use super::copies::Route;
use super::kinds::{Edge, Kind, Value};
use super::model::Model;
use super::shapes::{Relation, Shape, Sole};

#[derive(Clone, Debug)]
pub enum Action {
    Spawn(&'static Shape, Vec<Vec<Value>>),
    Instantiate(Entity, usize),
    Insert(Entity, &'static Shape, Vec<Value>),
    Set(Entity, &'static Sole, Value),
    Remove(Entity, &'static Shape),
    Switch(Entity, bool),
    Despawn(Entity),
    DespawnBatch(Vec<Entity>),
    DespawnTree(Entity, &'static Relation),
    InsertAll(&'static Shape, Vec<Value>),
    RemoveAll(&'static Shape),
    DespawnAll,
    Link(Entity, &'static Relation, Edge),
    Unlink(Entity, &'static Relation, Entity),
    UnlinkSources(Entity, &'static Relation),
    MoveSource(Entity, &'static Relation, Entity, usize),
}

/// The reasons to refuse a change, of which the world may give any.
pub type Verdict = Result<(), Vec<ErrorKind>>;

fn require(holds: bool, otherwise: ErrorKind) -> Verdict {
    if holds { Ok(()) } else { Err(vec![otherwise]) }
}

/// Ids for a change that the world has not made.
pub fn stand_ins(count: usize) -> Vec<Entity> {
    (0..count as u64).map(|nth| Entity::from_bits(1 << 52 | 1 << 32 | 1 << 20 | nth)).collect()
}

impl Action {
    /// Whether its command does nothing, and is no fault, if this entity is gone.
    pub fn harmless_without(&self) -> Option<Entity> {
        match *self {
            Self::Remove(entity, _)
            | Self::Despawn(entity)
            | Self::DespawnTree(entity, _)
            | Self::Unlink(entity, ..)
            | Self::UnlinkSources(entity, _) => Some(entity),
            _ => None,
        }
    }

    /// Rewrites the ids of one that was recorded.
    pub fn map(&mut self, map: impl Fn(Entity) -> Entity) {
        let (ids, edges): (Vec<_>, Vec<_>) = match self {
            Self::Spawn(_, all) => (vec![], all.iter_mut().flatten().flatten().collect()),
            Self::Insert(entity, _, values) => {
                (vec![entity], values.iter_mut().flatten().collect())
            }
            Self::InsertAll(_, values) => (vec![], values.iter_mut().flatten().collect()),
            Self::Set(entity, _, value) => (vec![entity], value.iter_mut().collect()),
            Self::Link(entity, _, edge) => (vec![entity], vec![edge]),
            Self::Unlink(source, _, target) | Self::MoveSource(source, _, target, _) => {
                (vec![source, target], vec![])
            }
            Self::Instantiate(entity, _)
            | Self::Remove(entity, _)
            | Self::Switch(entity, _)
            | Self::Despawn(entity)
            | Self::DespawnTree(entity, _)
            | Self::UnlinkSources(entity, _) => (vec![entity], vec![]),
            Self::DespawnBatch(_) | Self::RemoveAll(_) | Self::DespawnAll => return,
        };
        let targets = edges.into_iter().map(|edge| &mut edge.0);
        ids.into_iter().chain(targets).for_each(|id| *id = map(*id));
    }
}

impl Model {
    /// Makes a change, or none of it.
    pub fn attempt(&mut self, change: impl FnOnce(&mut Self) -> Verdict) -> Verdict {
        let mut changed = self.clone();
        changed.unread.step += 1;
        change(&mut changed)?;
        let breaches = changed.breaches();
        if !breaches.is_empty() {
            return Err(breaches);
        }
        *self = changed;
        Ok(())
    }

    /// `seen` has what only the world can tell: the ids of new entities, or the order of a selection.
    pub fn apply(&mut self, action: &Action, seen: &[Entity]) -> Verdict {
        self.orphans.clear();
        self.attempt(|model| model.carry_out(action, seen))
    }

    fn find(&self, entity: Entity) -> Verdict {
        require(self.rows.contains_key(&entity), ErrorKind::NoSuchEntity)
    }

    fn find_value(&self, entity: Entity, kind: Kind) -> Verdict {
        self.find(entity)?;
        let kinds = vec![ErrorKind::MissingComponent, ErrorKind::NoSuchEntity];
        if self.rows[&entity].has(kind) { Ok(()) } else { Err(kinds) }
    }

    fn try_insert(&mut self, entity: Entity, kinds: &[Kind], values: &[Value]) -> Verdict {
        self.find(entity)?;
        let mut refusals = Vec::new();
        if !self.is_living(entity) && kinds != [Kind::Handle] {
            refusals.push(ErrorKind::NoSuchEntity);
        }
        refusals.extend((kinds == Kind::STANCES).then_some(ErrorKind::DuplicateComponent));
        if !refusals.is_empty() {
            return Err(refusals);
        }
        self.insert(entity, kinds, values);
        Ok(())
    }

    fn carry_out(&mut self, action: &Action, seen: &[Entity]) -> Verdict {
        if let Some(entity) = action.harmless_without() {
            self.find(entity)?;
        }
        if let Action::InsertAll(..) | Action::RemoveAll(_) | Action::DespawnAll = action {
            let mut sorted = seen.to_vec();
            sorted.sort();
            assert_eq!(sorted, self.matching(|row| row.has(Kind::Depth)));
        }
        match *action {
            Action::Spawn(shape, ref all) => {
                for (&entity, values) in seen.iter().zip(all) {
                    self.add(entity);
                    self.try_insert(entity, shape.kinds, values)?;
                }
            }
            Action::Instantiate(prefab, count) => self.instantiate(prefab, count, seen)?,
            Action::Insert(entity, shape, ref values) => {
                self.try_insert(entity, shape.kinds, values)?;
            }
            Action::Set(entity, sole, ref value) => {
                self.find_value(entity, sole.shape.kinds[0])?;
                self.insert(entity, sole.shape.kinds, std::slice::from_ref(value));
            }
            Action::Remove(entity, shape) => self.remove(entity, shape.kinds),
            Action::Switch(entity, on) => {
                self.find_value(entity, Kind::Switch)?;
                self.row(entity).is_switched_off = !on;
            }
            Action::Despawn(entity) => self.despawn(&[entity], None),
            Action::DespawnBatch(ref entities) => self.despawn(entities, None),
            Action::DespawnTree(root, link) => self.despawn(&[root], Some(link.kind)),
            Action::InsertAll(shape, ref values) => {
                require(shape.kinds != Kind::STANCES, ErrorKind::DuplicateComponent)?;
                seen.iter().try_for_each(|&it| self.try_insert(it, shape.kinds, values))?;
            }
            Action::RemoveAll(shape) => seen.iter().for_each(|&it| self.remove(it, shape.kinds)),
            Action::DespawnAll => {
                let going = self.reach(seen, |row| Kind::OWNED.map(|it| row.sources(it)).concat());
                let mut listed = seen.iter().flat_map(|it| self.rows[it].targets(Kind::Group));
                let is_whole = listed.all(|it| going.contains(&it) || !self.is_living(it));
                require(is_whole, ErrorKind::InvalidGroup)?;
                self.despawn(seen, None);
            }
            Action::Link(source, &Relation { kind, .. }, edge @ (target, number)) => {
                require(self.is_living(source), ErrorKind::NoSuchEntity)?;
                match (kind.is_buffer(), self.is_target(target)) {
                    (false, _) => self.insert(source, &[kind], &[vec![edge]]),
                    (true, true) => self.replace_edge(source, kind, target, Some(number)),
                    (true, false) => self.note_void(source, kind, target),
                }
            }
            Action::Unlink(source, link, target) => {
                self.replace_edge(source, link.kind, target, None);
            }
            Action::UnlinkSources(target, link) => self.unlink_sources(link.kind, target),
            Action::MoveSource(source, link, target, place) => {
                self.find(source).and(self.find(target))?;
                let mut list = self.rows[&target].sources(link.kind);
                require(list.contains(&source), ErrorKind::MissingComponent)?;
                list.retain(|&it| it != source);
                list.insert(place.min(list.len()), source);
                self.row(target).sources.insert(link.kind, list);
            }
        }
        Ok(())
    }

    fn instantiate(&mut self, prefab: Entity, count: usize, seen: &[Entity]) -> Verdict {
        require(self.is_living(prefab), ErrorKind::NoSuchEntity)?;
        let family = self.reach(&[prefab], |row| row.members());
        for &owner in family.iter().filter(|owner| self.rows[owner].has(Kind::Group)) {
            let group = self.rows[&owner].targets(Kind::Group);
            let is_valid = group[0] == owner && group.iter().all(|&it| self.is_living(it));
            require(is_valid, ErrorKind::InvalidGroup)?;
        }
        let rows = Vec::from_iter(family.iter().map(|it| (*it, self.rows[it].clone())));
        let ids = if seen.is_empty() { stand_ins(count * rows.len()) } else { seen.to_vec() };
        assert_eq!(ids.len(), count * rows.len(), "{ids:?} are no copies of {family:?}");
        ids.chunks(rows.len()).for_each(|copies| self.copy(&rows, copies, Route::Instance));
        Ok(())
    }
}
