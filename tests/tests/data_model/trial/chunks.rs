//! The values of a chunk component.
//!
//! The model does not say which chunk an entity is in. It reads that from the world, and checks
//! that each chunk's value can have come from the chunks that there were one operation earlier.

use std::cell::Cell;
use std::collections::BTreeMap;

use ecs_core::prelude::*;

use super::Trial;
use super::checks::Everything;
use super::hooks::Token;
use super::kinds::*;
use super::model::Row;

thread_local!(static MAY_RESET: Cell<bool> = const { Cell::new(false) });

/// Allows the current operation to put the default value in chunks that exist.
pub fn allow_reset() {
    MAY_RESET.set(true);
}

/// What the entities of one table have in common.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
struct Table {
    has: [bool; SLOTS],
    besides: [bool; 3],
    shared: (Option<u32>, Option<u32>, Option<Entity>),
}

impl Table {
    fn of(row: &Row) -> Self {
        Self {
            has: row.numbers.map(|number| number.is_some()),
            besides: [row.residue, row.target.is_some(), row.group.is_some()],
            shared: (row.get::<Team>(), row.get::<Layer>(), row.leader),
        }
    }
}

/// The value and the entities of each chunk that has `Bounds`, by its place in its table.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct Chunks(BTreeMap<(Table, usize), (u32, Vec<Entity>)>);

impl Chunks {
    fn value_of(&self, entity: Entity) -> Option<u32> {
        self.0.values().find(|(_, members)| members.contains(&entity)).map(|(value, _)| *value)
    }
}

impl Trial<'_> {
    fn read_chunks(&mut self) -> Chunks {
        let (mut chunks, mut counts) = (Chunks::default(), BTreeMap::new());
        for (chunk, bounds) in self.world.query::<&Bounds, Everything>().chunks() {
            let table = Table::of(&self.model.rows[&chunk.entities()[0]]);
            let place = counts.entry(table.clone()).and_modify(|last| *last += 1).or_insert(0);
            chunks.0.insert((table, *place), (bounds.0.get(), chunk.entities().to_vec()));
        }
        chunks
    }

    /// For the end of each operation.
    pub fn check_chunks(&mut self) {
        let (now, may_reset) = (self.read_chunks(), MAY_RESET.take());
        for (place, (value, members)) in &now.0 {
            let former = self.model.chunks.0.get(place);
            let has_lasted =
                former.is_some_and(|(_, old)| old.iter().any(|it| members.contains(it)));
            let is_kept = former.is_some_and(|(old, _)| old == value);
            let is_fresh = *value == 0 && (may_reset || !has_lasted);
            assert!(is_kept || is_fresh, "the chunk of {} has the value {value}", members[0]);
        }
        self.model.chunks = now;
    }

    /// A chunk that starts with one of `loaded` is new, and has the value of that one's original.
    pub fn check_loaded_chunks(&mut self, saved: &[Entity], loaded: &[Entity]) {
        let chunks = self.read_chunks();
        for (place, (value, members)) in &chunks.0 {
            let expected = match loaded.iter().position(|&copy| copy == members[0]) {
                Some(at) => self.model.chunks.value_of(saved[at]),
                None => Some(self.model.chunks.0[place].0),
            };
            assert_eq!(Some(*value), expected, "in the chunk of {}", members[0]);
        }
        self.model.chunks = chunks;
    }

    /// Gives some chunks a value of their own.
    pub fn write_chunks(&mut self) {
        if self.model.chunks.0.is_empty() {
            self.change_selection::<Bounds>();
            self.check_chunks();
        }
        let (mut dice, since) = (self.choices.dice(), self.world.checkpoint());
        let mut written = Vec::new();
        for (value, members) in self.model.chunks.0.values_mut() {
            if dice.u8(..4) != 0 {
                let entity = members[dice.usize(..members.len())];
                *value = dice.u32(1..);
                self.world.set(entity, Bounds(Token::new(*value))).unwrap();
                written.push(members[0]);
            }
        }
        assert_eq!(self.read_chunks(), self.model.chunks);
        let mut changed = self.world.query::<Entity, (Changed<Bounds>, Everything)>();
        let mut firsts: Vec<_> = changed.set_since(since).chunks().map(|(_, ids)| ids[0]).collect();
        firsts.sort();
        written.sort();
        assert_eq!(firsts, written);
    }
}
