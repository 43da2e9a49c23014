//! Takes the tables of local entities out of the storage, and puts them back.
//!
//! While they are hidden the storage is that of a world without them. So no query, lookup or index of the simulation has
//! to know of them, and neither has the copy for a snapshot. It takes a time that follows the number of those tables.

use std::any::TypeId;

use super::shared::SharedValues;
use super::{Storage, Table};
use crate::component::LocalEntity;
use crate::entity::Location;

#[derive(Default)]
pub(super) struct Hidden {
    /// Each with the id that it had. The first in the order of iteration comes last.
    tables: Vec<(u32, Table)>,
    /// Empty tables that have stood in for those, kept so that hiding allocates nothing.
    stand_ins: Vec<Table>,
    /// The numbering of archetypes that the tables go by.
    numbering: u64,
}

impl Storage {
    #[inline(always)]
    pub(crate) fn hides_local(&self) -> bool {
        self.slots.hides_local
    }

    /// Whether hiding would change anything.
    #[inline]
    pub(crate) fn may_have_local(&self) -> bool {
        self.slots.pool(true).is_some()
    }

    pub(super) fn hides_all_local(&self) -> bool {
        self.tables.list.iter().all(|table| !table.flags.local || table.len() == 0)
    }

    pub(crate) fn hide_local(&mut self) {
        (self.slots.hides_local, self.hidden.numbering) = (true, self.archetypes.numbering);
        self.hide_tables_with(TypeId::of::<LocalEntity>());
    }

    /// Returns how many were hidden before.
    pub(super) fn hide_tables_with(&mut self, ty: TypeId) -> usize {
        self.plan.assert_empty();
        let Self { archetypes, tables, hidden, .. } = self;
        let before = hidden.tables.len();
        for &archetype in
            archetypes.components.get(ty).into_iter().flat_map(|entry| &entry.archetypes).rev()
        {
            while let Some(&id) = tables.occupied(archetype as usize).last() {
                let table = &mut tables.list[id as usize];
                let mut stand_in = match hidden.stand_ins.iter().rposition(|it| it.is_like(table)) {
                    Some(place) => hidden.stand_ins.remove(place),
                    None => {
                        let values = table.columns.iter().filter_map(|it| it.shared().cloned());
                        Table::new(archetype, &archetypes.all()[archetype as usize], values)
                    }
                };
                stand_in.archetype = archetype;
                hidden.tables.push((id, std::mem::replace(table, stand_in)));
                tables.emptied(id, archetypes);
            }
        }
        before
    }

    /// It runs the `Hash` and `Eq` of shared values. After a panic in one, the next call goes on from there.
    pub(crate) fn show_local(&mut self) {
        self.show_tables_from(0);
        self.slots.hides_local = false;
    }

    /// Leaves so many hidden.
    pub(super) fn show_tables_from(&mut self, first: usize) {
        let Self { slots, archetypes, tables, hidden, .. } = self;
        while let Some((_, table)) = hidden.tables[first..].last_mut() {
            // The simulation may have brought an equal value meanwhile.
            for value in table.columns.iter_mut().filter_map(|column| column.shared.as_mut()) {
                if let Ok(equal) = tables.shared.find(value.ty, value.get()) {
                    *value = equal;
                }
            }
            let (former, mut table) = hidden.tables.pop().expect("it was just seen");
            if hidden.numbering != archetypes.numbering {
                table.archetype = archetypes.intern(table.columns.iter().map(|it| it.ty).collect());
            }
            let values =
                SharedValues::from_iter(table.columns.iter().filter_map(|it| it.shared().cloned()));
            let id = tables.find(archetypes, table.archetype, &values, None);
            if id != former {
                slots.place(table.entities(), Location { table: id, row: 0 });
            }
            let stand_in = std::mem::replace(&mut tables.list[id as usize], table);
            assert_eq!(stand_in.len(), 0, "no local entity is made while they are hidden");
            hidden.stand_ins.extend((!stand_in.flags.shared).then_some(stand_in));
            tables.filled(id);
        }
    }

    /// Lets local ids start over. There must be no local entity.
    pub(crate) fn forget_local_ids(&mut self) {
        assert!(self.hidden.tables.is_empty() && self.hides_all_local());
        if self.may_have_local() {
            *self.slots.local_pool() = Default::default();
        }
    }

    /// After the versions have been wound back, while the tables are hidden: all that is local counts as written now.
    pub(crate) fn restamp_local(&mut self, version: u64) {
        for (_, table) in &mut self.hidden.tables {
            let (chunks, rows) = (0..table.chunk_count(), (table.at(0), table.len()));
            table.order.reset(0..table.order.room());
            table.order.set_all(chunks.clone(), version);
            for column in &mut table.columns {
                column.reset_stamps(chunks.clone());
                column.stamp(rows.0, rows.1, version);
                column.flips.iter().for_each(|flips| flips.set_all(chunks.clone(), version));
            }
        }
        for column in &self.local_columns {
            (0..column.owners().len()).for_each(|place| column.stamp(place, version));
        }
    }
}
