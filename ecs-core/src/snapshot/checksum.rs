//! Reads all of a world that two runs must agree on.
//!
//! Versions are no part of that: taking a snapshot raises them, and peers take different ones.

use std::fmt;
use std::io::Write;

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::digest::{Digest, Entry};
use crate::component::{Place, Sink};
use crate::storage::{Column, Storage, Table};
use crate::world::{Time, World};

/// The bytes that are gathered before they are hashed.
const BATCH: usize = 16 * 1024;

/// A world in which no job is running.
#[derive(Clone, Copy)]
struct Reading<'w>(&'w Storage);

impl<'w> Reading<'w> {
    #[track_caller]
    fn new(world: &'w World) -> Self {
        world.kernel.wait_all();
        Self(world.kernel.storage())
    }

    /// The tables that have rows, in the order that queries visit them.
    fn tables(self) -> impl Iterator<Item = &'w Table> {
        let ids = (0..self.0.archetypes().len()).flat_map(|index| self.0.tables().occupied(index));
        ids.map(|&id| self.0.table(id))
    }

    /// Appends one value of a column: that of a row, of a chunk or of the table.
    #[inline]
    fn value(self, table: &Table, column: &Column, index: usize, sink: &mut Sink) {
        let ty = column.ty;
        assert!(index < value_count(table, column));
        let value = column.data().wrapping_add(index * ty.layout.size());
        match (ty.feed, ty.debug) {
            _ if ty.blank.is_some() => {}
            // SAFETY: The place holds a value, no job is running, and it takes `&mut World` to
            // start one.
            (Some(feed), _) => unsafe { feed(value, sink) },
            (None, Some(debug)) if !ty.managed => {
                // SAFETY: As above.
                sink.debug(&fmt::from_fn(|f| unsafe { debug(value, f) }))
            }
            _ => sink.has_gap = true,
        }
    }

    fn order(self) -> u64 {
        let (mut hasher, mut bytes) = (Xxh3Default::new(), Vec::new());
        for table in self.tables() {
            hasher.update(&(table.len() as u64).to_le_bytes());
            for entities in table.entities().chunks(BATCH / 8) {
                bytes.clear();
                bytes.extend(entities.iter().flat_map(|entity| entity.to_bits().to_le_bytes()));
                hasher.update(&bytes);
            }
        }
        hasher.digest()
    }

    fn next_ids(self) -> u64 {
        let slots = self.0.slots();
        let ids = slots.reusable().map(|id| id.to_bits()).chain([slots.index_bound() as u64]);
        xxh3_64(&ids.flat_map(u64::to_le_bytes).collect::<Vec<_>>())
    }

    /// What belongs to no entity, in the order that a digest lists it.
    fn parts(self, Time { elapsed, tick, delta, overstep }: Time) -> [u64; 3] {
        let clock = [elapsed.to_bits(), tick, delta.to_bits().into(), overstep.to_bits().into()];
        [self.order(), self.next_ids(), xxh3_64(clock.map(u64::to_le_bytes).as_flattened())]
    }
}

fn value_count(table: &Table, column: &Column) -> usize {
    match column.ty.place {
        Place::Row => table.len(),
        Place::Chunk => table.chunk_count(),
        Place::Table => 1,
    }
}

impl World {
    /// One number for the entities, their order, components and enabled bits, the ids that come
    /// next, and the clock. It is the same in another process, and waits for all jobs.
    ///
    /// Components are read field by field, never as raw memory. A field needs no more than `Debug`.
    /// One that lacks it is left out, and so is a managed value; [`Digest::unread`] names them.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// #[derive(Component)]
    /// struct Speed(f32);
    ///
    /// let [mut ours, mut theirs] = [World::new(), World::new()];
    /// ours.spawn(Speed(1.0));
    /// let car = theirs.spawn(Speed(1.0));
    /// assert_eq!(ours.checksum(), theirs.checksum());
    /// theirs.set(car, Speed(1.5))?;
    /// assert_ne!(ours.checksum(), theirs.checksum());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    #[must_use]
    pub fn checksum(&self) -> u64 {
        let (reading, mut hasher, mut sink) =
            (Reading::new(self), Xxh3Default::new(), Sink::default());
        sink.bytes.extend(reading.parts(self.time()).map(u64::to_le_bytes).as_flattened());
        for table in reading.tables() {
            sink.count(table.columns.len());
            for column in &table.columns {
                write!(sink.bytes, "{};", column.ty).expect("a vector takes any bytes");
                if column.ty.facts.enableable {
                    sink.bytes.extend((0..table.len()).map(|row| u8::from(column.bits.get(row))));
                }
                let count =
                    if column.ty.layout.size() == 0 { 0 } else { value_count(table, column) };
                for index in 0..count {
                    reading.value(table, column, index, &mut sink);
                    if sink.bytes.len() >= BATCH {
                        hasher.update(&sink.bytes);
                        sink.bytes.clear();
                    }
                }
            }
        }
        hasher.update(&sink.bytes);
        hasher.digest()
    }

    /// What [`checksum`](Self::checksum) covers, with a hash for each component of each entity, to
    /// find where two runs differ.
    #[track_caller]
    #[must_use]
    pub fn digest(&self) -> Digest {
        let (reading, mut sink) = (Reading::new(self), Sink::default());
        let mut digest = Digest::new(reading.parts(self.time()));
        for table in reading.tables() {
            digest.entries.extend(table.entities().iter().map(|&entity| Entry::of_entity(entity)));
            for column in &table.columns {
                let (name, mut has_gap) = (column.ty.to_string().into(), false);
                for (row, &entity) in table.entities().iter().enumerate() {
                    let index = match column.ty.place {
                        Place::Row => row,
                        Place::Chunk => row >> table.shift,
                        Place::Table => 0,
                    };
                    sink.bytes.clear();
                    if column.ty.layout.size() > 0 {
                        reading.value(table, column, index, &mut sink);
                    }
                    has_gap |= std::mem::take(&mut sink.has_gap);
                    digest.entries.push(Entry {
                        entity,
                        component: Some(std::sync::Arc::clone(&name)),
                        hash: xxh3_64(&sink.bytes),
                        enabled: !column.ty.facts.enableable || column.bits.get(row),
                    });
                }
                digest.unread.extend(has_gap.then_some(name));
            }
        }
        digest.sorted()
    }
}
