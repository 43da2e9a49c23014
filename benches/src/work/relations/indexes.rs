//! Finding and ordering entities by a key, of which a random 1% change by id in each round.

use std::collections::HashMap;

use foldhash::fast::FixedState;

use super::{Store, Tally, placed};
use crate::contestant::Script;
use crate::work::components::Slot;
use crate::work::{Checksum, random};

const CELLS: u32 = 4_096;
const LISTED_CELLS: usize = 1_000;

pub trait Keyed: Store {
    fn spawn(&mut self, key: u32, slot: Slot) -> Self::Id;
    fn set_key(&mut self, entity: Self::Id, key: u32);
}

/// Entities with random keys up to `max`.
struct Keys<K: Keyed> {
    world: K,
    max: u32,
    ids: Vec<K::Id>,
    changes: Vec<(K::Id, u32)>,
}

impl<K: Keyed> Keys<K> {
    fn new(mut world: K, max: u32, size: usize) -> Self {
        let rng = &mut random::stream(size);
        let ids = (0..size as u32).map(|slot| world.spawn(rng.u32(..=max), Slot(slot))).collect();
        Self { world, max, ids, changes: Vec::new() }
    }

    fn draw(&mut self, rng: &mut fastrand::Rng) {
        let changed = random::distinct(rng, self.ids.len() / 100, self.ids.len());
        self.changes = changed.into_iter().map(|it| (self.ids[it], rng.u32(..=self.max))).collect();
    }

    fn change(&mut self) {
        self.changes.iter().for_each(|&(id, key)| self.world.set_key(id, key));
    }
}

pub trait Grid: Keyed {
    fn read_cells(&mut self, cells: &[u32], tally: &mut Tally);
    fn slots_in(&mut self, cell: u32) -> Vec<u32>;
}

/// The key is one of 4,096 cells. After the changes, the entities of 1,000 cells are listed.
pub struct Churn<G: Grid> {
    keys: Keys<G>,
    listed: Vec<u32>,
    tally: Tally,
}

impl<G: Grid> Churn<G> {
    pub fn new(world: G, size: usize) -> Self {
        Self {
            keys: Keys::new(world, CELLS - 1, size),
            listed: Vec::new(),
            tally: Tally::default(),
        }
    }
}

impl<G: Grid> Script for Churn<G> {
    fn prepare(&mut self, round: usize) {
        let rng = &mut random::stream(round);
        self.keys.draw(rng);
        let cells = random::distinct(rng, LISTED_CELLS, CELLS as usize);
        self.listed = cells.into_iter().map(|cell| cell as u32).collect();
    }

    fn run(&mut self) {
        self.keys.change();
        self.keys.world.read_cells(&self.listed, &mut self.tally);
    }

    fn checksum(&mut self) -> Checksum {
        let mut sum = self.tally.checksum();
        for cell in 0..CELLS {
            let slots = self.keys.world.slots_in(cell);
            sum += slots.into_iter().map(|slot| placed(slot, cell as usize)).sum();
        }
        sum
    }
}

/// The index that a peer's hooks keep. A cell's entities are in no order.
pub struct CellMap<Id>(HashMap<u32, Vec<Id>, FixedState>);

impl<Id> Default for CellMap<Id> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<Id: PartialEq> CellMap<Id> {
    pub fn insert(&mut self, cell: u32, entity: Id) {
        self.0.entry(cell).or_default().push(entity);
    }

    pub fn remove(&mut self, cell: u32, entity: Id) {
        if let Some(list) = self.0.get_mut(&cell)
            && let Some(place) = list.iter().position(|it| *it == entity)
        {
            list.swap_remove(place);
        }
    }

    pub fn get(&self, cell: u32) -> &[Id] {
        self.0.get(&cell).map_or(&[], Vec::as_slice)
    }
}

/// What a loop in order of the keys adds up. Equal keys may come in any order.
#[derive(Clone, Copy, Default, ecs_core::Resource)]
pub struct Visits {
    keys: u64,
    slots: u64,
}

impl Visits {
    #[inline]
    pub fn visit(&mut self, key: u32, slot: &Slot) {
        self.keys = self.keys.rotate_left(1).wrapping_add(key.into());
        self.slots += u64::from(key ^ slot.0);
    }
}

pub trait Sorter: Keyed {
    fn visit_in_order(&mut self) -> Visits;
}

/// The key is any `u32`. After the changes, all entities are visited in its order.
pub struct Sorting<S: Sorter> {
    keys: Keys<S>,
    sum: Checksum,
}

impl<S: Sorter> Sorting<S> {
    pub fn new(world: S, size: usize) -> Self {
        Self { keys: Keys::new(world, u32::MAX, size), sum: Checksum::default() }
    }
}

impl<S: Sorter> Script for Sorting<S> {
    fn prepare(&mut self, round: usize) {
        self.keys.draw(&mut random::stream(round));
    }

    fn run(&mut self) {
        self.keys.change();
        let visits = self.keys.world.visit_in_order();
        self.sum += Checksum::of_total(visits.keys) + Checksum::of_total(visits.slots);
    }

    fn checksum(&mut self) -> Checksum {
        self.sum
    }
}
