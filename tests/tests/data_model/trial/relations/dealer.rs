//! Turns choices into actions.

use ecs_core::prelude::*;

use super::actions::Action;
use super::kinds::{Kind, Value};
use super::model::Model;
use super::shapes::{PAIRS, RELATIONS, SOLES, Shape};
use super::{CROWD, Choices};

/// Keys lie below this.
pub const KEYS: u32 = 12;

pub struct Dealer<'a> {
    model: &'a Model,
    placeholders: &'a [Entity],
    dice: fastrand::Rng,
}

impl<'a> Dealer<'a> {
    pub fn new(model: &'a Model, placeholders: &'a [Entity], choices: &mut Choices<'_>) -> Self {
        let dice = fastrand::Rng::with_seed(choices.below(1 << 16) as u64);
        Self { model, placeholders, dice }
    }

    /// Mostly one that exists, and null only if there has never been one.
    fn entity(&mut self) -> Entity {
        let unusual = match self.dice.u8(..16) {
            0 => self.model.last_dead,
            1 => self.dice.choice(&self.model.pending).copied(),
            2..7 => self.dice.choice(self.placeholders).copied(),
            _ => None,
        };
        let usual = self.dice.choice(self.model.rows.keys()).copied();
        unusual.or(usual).or(self.model.last_dead).unwrap_or(Entity::NULL)
    }

    fn target(&mut self) -> Entity {
        match self.dice.u8(..16) {
            0 => Entity::NULL,
            1 => self.dice.choice(&self.model.pending).copied().unwrap_or_else(|| self.entity()),
            // One entity gathers long lists.
            2..5 => self.model.rows.keys().next().copied().unwrap_or(Entity::NULL),
            _ => self.entity(),
        }
    }

    /// Mostly one that has the kind.
    fn holder(&mut self, kind: Kind) -> Entity {
        let holder = self.dice.choice(self.model.matching(|row| row.has(kind)));
        holder.filter(|_| self.dice.u8(..4) > 0).unwrap_or_else(|| self.entity())
    }

    /// Mostly one that `source` has an edge to.
    fn target_of(&mut self, source: Entity, kind: Kind) -> Entity {
        let targets = self.model.rows.get(&source).map_or(vec![], |row| row.targets(kind));
        let target = self.dice.choice(targets).filter(|_| self.dice.u8(..4) > 0);
        target.unwrap_or_else(|| self.entity())
    }

    fn value(&mut self, owner: Entity, kind: Kind) -> Value {
        if kind == Kind::Group {
            return vec![(owner, 0), (self.entity(), 0)];
        }
        let count =
            if kind.is_buffer() { [0, 1, 1, 2, 2, 3, 5, 20][self.dice.usize(..8)] } else { 1 };
        let edge = |_| {
            let target = if kind.is_link() { self.target() } else { Entity::NULL };
            (target, if kind.is_tag() { 0 } else { self.dice.u32(..KEYS) })
        };
        (0..count).map(edge).collect()
    }

    fn values(&mut self, owner: Entity, shape: &Shape) -> Vec<Value> {
        shape.kinds.iter().map(|&kind| self.value(owner, kind)).collect()
    }

    /// A command makes at most one entity or family.
    pub fn action(&mut self, choice: usize, is_command: bool) -> Action {
        let (sole, link) =
            (self.dice.choice(&SOLES).unwrap(), self.dice.choice(&RELATIONS).unwrap());
        let shape =
            if self.dice.u8(..3) == 0 { self.dice.choice(&PAIRS).unwrap() } else { &sole.shape };
        let (entity, source) = (self.entity(), self.holder(link.kind));
        let count = if is_command { 1 } else { [1, 1, 1, 1, 2, 2, 4, 20][self.dice.usize(..8)] };
        let is_roomy = self.model.rows.len() < CROWD;
        // The model does not bring a despawned entity back for a cleanup component.
        let may_insert = !(is_command && shape.kinds.contains(&Kind::Handle));
        match if self.model.rows.is_empty() { 0 } else { choice % 40 } {
            0..6 if is_roomy => {
                Action::Spawn(shape, (0..count).map(|_| self.values(entity, shape)).collect())
            }
            6 | 7 if is_roomy => Action::Instantiate(entity, count.min(2)),
            8..15 if may_insert => Action::Insert(entity, shape, self.values(entity, shape)),
            15 | 16 => {
                let (holder, kind) = (self.holder(sole.shape.kinds[0]), sole.shape.kinds[0]);
                Action::Set(holder, sole, self.value(holder, kind))
            }
            17..21 => Action::Remove(self.holder(shape.kinds[0]), shape),
            21 => Action::Switch(self.holder(Kind::Switch), self.dice.bool()),
            22 => Action::DespawnTree(self.target_of(source, link.kind), link),
            23 if !is_command => {
                Action::DespawnBatch((0..count.min(4)).map(|_| self.entity()).collect())
            }
            24 | 25 => Action::InsertAll(shape, self.values(entity, shape)),
            26 => Action::RemoveAll(shape),
            27 if self.dice.bool() => Action::DespawnAll,
            28..32 => Action::Link(entity, link, (self.target(), self.dice.u32(..KEYS))),
            32 | 33 => Action::Link(
                source,
                link,
                (self.target_of(source, link.kind), self.dice.u32(..KEYS)),
            ),
            34 | 35 => Action::Unlink(source, link, self.target_of(source, link.kind)),
            36 => Action::UnlinkSources(self.target_of(source, link.kind), link),
            37 | 38 => Action::MoveSource(
                source,
                link,
                self.target_of(source, link.kind),
                self.dice.usize(..4),
            ),
            _ => Action::Despawn(entity),
        }
    }
}
