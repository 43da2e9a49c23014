//! Gives memory back, that of the records of tables that have gone away too.
//!
//! The tables that remain close ranks, and so get other ids. No result depends on those.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::plan::Plan;
use super::{Storage, Table};
use crate::entity::Location;
use crate::util::block::Spare;

impl Storage {
    pub(crate) fn shrink_to_fit(&mut self) {
        self.plan.assert_empty();
        self.plan = Plan::default();
        self.drop_unused_tables();
        self.slots.shrink_to_fit();
        self.despawned.shrink_to_fit();
        self.local_columns.iter_mut().for_each(super::LocalColumn::shrink_to_fit);
        let tables = &mut self.tables;
        tables.epoch.raise_for_all();
        tables.spare = Spare::default();
        tables.list.iter_mut().for_each(Table::shrink_to_fit);
        tables
            .by_archetype
            .iter_mut()
            .for_each(|of_archetype| of_archetype.occupied.shrink_to_fit());
        tables.list.shrink_to_fit();
        tables.status.shrink_to_fit();
        tables.idle.shrink_to_fit();
        tables.by_values.shrink_to_fit();
        tables.shared.shrink_to_fit();
    }

    fn drop_unused_tables(&mut self) {
        let (tables, slots) = (&mut self.tables, &mut self.slots);
        if tables.unused.is_empty() {
            return;
        }
        const GONE: u32 = u32::MAX;
        let mut new_ids = vec![0; tables.list.len()];
        std::mem::take(&mut tables.unused).into_iter().for_each(|id| new_ids[id as usize] = GONE);
        let mut kept = 0;
        for (old, new) in new_ids.iter_mut().enumerate().filter(|(_, new)| **new != GONE) {
            *new = kept as u32;
            if old != kept {
                tables.list.swap(old, kept);
                tables.status.swap(old, kept);
                slots.place(tables.list[kept].entities(), Location { table: *new, row: 0 });
            }
            kept += 1;
        }
        tables.list.truncate(kept);
        tables.status.truncate(kept);
        tables.idle.retain(|&id| new_ids[id as usize] != GONE);
        let by_archetype = tables.by_archetype.iter_mut();
        let listed = by_archetype.flat_map(|of_archetype| {
            of_archetype.sole.iter_mut().chain(&mut of_archetype.occupied)
        });
        for id in listed.chain(tables.by_values.values_mut()).chain(&mut tables.idle) {
            *id = new_ids[*id as usize];
        }
        tables.index_shared_values();
        tables.renumber();
    }
}

impl super::Tables {
    /// To be called when tables have got other ids.
    pub(super) fn renumber(&mut self) {
        static NUMBERINGS: AtomicU64 = AtomicU64::new(1);
        self.numbering = NUMBERINGS.fetch_add(1, Relaxed);
    }
}
