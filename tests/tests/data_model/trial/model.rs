//! The naive model: a map from each entity to its numbers.

use std::collections::BTreeMap;

use ecs_core::prelude::*;

use super::chunks::Chunks;
use super::events::Unheard;
use super::hierarchy::Place;
use super::kinds::*;

#[derive(Clone, Default, PartialEq, Debug)]
pub struct Row {
    pub numbers: [Option<u32>; SLOTS],
    pub switched_off: bool,
    pub residue: bool,
    pub target: Option<Entity>,
    pub leader: Option<Entity>,
    pub group: Option<Vec<Entity>>,
}

impl Row {
    pub fn of<T: Modelled>(number: u32) -> Self {
        let mut row = Self::default();
        row.put::<T>(number);
        row
    }

    pub fn put<T: Modelled>(&mut self, number: u32) {
        self.numbers[T::SLOT] = Some(T::make(number).number());
    }

    pub fn get<T: Modelled>(&self) -> Option<u32> {
        self.numbers[T::SLOT]
    }

    pub fn has<T: Modelled>(&self) -> bool {
        self.numbers[T::SLOT].is_some()
    }

    pub fn is_on(&self) -> bool {
        self.has::<Switch>() && !self.switched_off
    }

    pub fn is_visible(&self) -> bool {
        !self.has::<Prefab>() && !self.has::<Disabled>()
    }

    /// The tokens in the components that a snapshot copies.
    pub fn copied_tokens(&self) -> usize {
        let singles = [Owned::SLOT, Handle::SLOT, Script::SLOT];
        singles.iter().filter(|&&slot| self.numbers[slot].is_some()).count()
            + self.get::<Buffer<Item>>().unwrap_or(0) as usize
    }
}

#[derive(Clone, Default)]
pub struct Model {
    pub rows: BTreeMap<Entity, Row>,
    /// The members of hierarchies, which have no row.
    pub nodes: BTreeMap<Entity, Place>,
    pub dead: Vec<Entity>,
    pub despawned_by_playback: Vec<Entity>,
    /// Those that a waiting command takes the `Tag` from.
    pub to_untag: Vec<Entity>,
    pub chunks: Chunks,
    pub unheard: Unheard,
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

    /// Whether the entity exists, and is living or `T` a cleanup component.
    pub fn takes<T: Modelled>(&self, entity: Entity) -> bool {
        self.rows.get(&entity).is_some_and(|row| !row.residue || T::SLOT == Handle::SLOT)
    }

    pub fn insert<T: Modelled>(&mut self, entity: Entity, number: u32) {
        self.row(entity).put::<T>(number);
    }

    pub fn remove<T: Modelled>(&mut self, entity: Entity) {
        let Some(row) = self.rows.get_mut(&entity) else { return };
        row.numbers[T::SLOT] = None;
        row.switched_off &= row.has::<Switch>();
        if row.residue && !row.has::<Handle>() {
            self.rows.remove(&entity);
            self.dead.push(entity);
        }
    }

    /// An entity, the members of its group, and in turn theirs, dead or not.
    pub fn family(&self, root: Entity) -> Vec<Entity> {
        family_by(root, |owner| self.rows.get(&owner)?.group.clone())
    }

    /// Despawns an entity with its group, and in turn with theirs.
    pub fn despawn(&mut self, entity: Entity) {
        let mut doomed = vec![entity];
        while let Some(entity) = doomed.pop() {
            if self.is_living(entity) {
                let row = self.rows.remove(&entity).unwrap();
                self.despawned_by_playback.push(entity);
                match row.get::<Handle>() {
                    Some(number) => {
                        self.add(entity, Row { residue: true, ..Row::of::<Handle>(number) })
                    }
                    None => self.dead.push(entity),
                }
                doomed.extend(row.group.into_iter().flatten());
            }
        }
    }

    /// Adds `copies` as copies of `members` that lack the `lost` slots. An id in them that names
    /// no member goes through `outside`.
    pub fn copy(
        &mut self,
        members: &[Entity],
        copies: &[Entity],
        lost: &[usize],
        outside: fn(Entity) -> Entity,
    ) {
        assert_eq!(members.len(), copies.len());
        let remap = |id: &mut Entity| {
            *id = members
                .iter()
                .position(|member| member == id)
                .map_or(outside(*id), |at| copies[at]);
        };
        for (member, &copy) in members.iter().zip(copies) {
            let mut row = self.rows[member].clone();
            lost.iter().for_each(|&slot| row.numbers[slot] = None);
            row.target
                .iter_mut()
                .chain(&mut row.leader)
                .chain(row.group.iter_mut().flatten())
                .for_each(remap);
            self.add(copy, row);
        }
    }
}

/// All that `group` leads to from `root`, breadth first and each once.
pub fn family_by(root: Entity, group: impl Fn(Entity) -> Option<Vec<Entity>>) -> Vec<Entity> {
    let (mut family, mut next) = (vec![root], 0);
    while let Some(&owner) = family.get(next) {
        for member in group(owner).into_iter().flatten() {
            family.extend((!family.contains(&member)).then_some(member));
        }
        next += 1;
    }
    family
}
