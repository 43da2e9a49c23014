//! Copies which archetypes and tables there are, and in what order.

use super::super::archetype::Archetypes;
use super::super::column::Column;
use super::super::shared::SharedIndex;
use super::super::table::Table;
use super::super::tables::{ArchetypeTables, Status, Tables};
use super::pair::{OmittedColumn, Target};
use crate::component::ComponentType;
use crate::util::block::Spare;

impl Archetypes {
    pub(super) fn copy_from(&mut self, source: &Self) {
        self.components.copy_transitions(&source.components);
        self.edges.iter_mut().for_each(|edge| edge.noted_at = 0);
        self.list.iter_mut().for_each(|archetype| archetype.noted_at = 0);
        let same =
            self.list.iter().zip(&source.list).take_while(|(a, b)| a.types == b.types).count();
        self.truncate(same);
        for archetype in &source.list[same..] {
            self.intern(archetype.types.to_vec());
        }
    }

    pub(super) fn truncate(&mut self, same: usize) {
        let Self { list, by_types, edges, edge_index, recent, sound, numbering, components } = self;
        if same < list.len() {
            list.truncate(same);
            by_types.retain(|_, id| (*id as usize) < same);
            components
                .entries
                .iter_mut()
                .for_each(|it| it.archetypes.retain(|&id| (id as usize) < same));
            edges.clear();
            edge_index.clear();
            sound.get_mut().clear();
            recent.fill(None);
            *numbering += 1;
        }
    }
}

impl Tables {
    /// Makes each table like the source's table of that number, by replacing it with an empty one if
    /// need be. Returns whether the tables with shared values have to be indexed again.
    pub(super) fn match_up(
        &mut self,
        source: &Self,
        archetypes: &Archetypes,
        target: Target,
        spare: &mut Spare,
    ) -> bool {
        let mut rekeyed = false;
        for id in 0..self.list.len().max(source.list.len()) {
            let (old, from) = (self.list.get_mut(id), source.list.get(id));
            if let (Some(old), Some(from)) = (&old, from)
                && old.is_like(from)
            {
                rekeyed |= from.flags.shared && old.archetype != from.archetype;
                continue;
            }
            // The index goes first, so that each shared value is dropped by a table.
            (self.shared, rekeyed) = (SharedIndex::default(), true);
            if let Some(old) = old {
                old.clear(&mut self.panics);
                old.give_up(spare);
            }
            let Some(from) = from else { continue };
            let values = from.columns.iter().filter_map(|column| column.shared().cloned());
            let archetype = &archetypes.all()[from.archetype as usize];
            let mut table = Table::new(from.archetype, archetype, values);
            for column in &mut table.columns {
                if target == Target::Image && column.ty.blank.is_some() {
                    *column = Column::new(ComponentType::of::<OmittedColumn>(), None);
                }
            }
            match self.list.get_mut(id) {
                Some(old) => *old = table,
                None => self.list.push(table),
            }
        }
        self.list.truncate(source.list.len());
        rekeyed
    }

    /// Copies all but the tables themselves.
    pub(super) fn copy_lists(&mut self, source: &Self, archetypes: &Archetypes, rekeyed: bool) {
        let Self {
            list,
            status,
            unused,
            by_archetype,
            occupied,
            by_values,
            shared: _,
            idle,
            spare: _,
            panics: _,
            epoch,
            vacancies,
            numbering,
        } = self;
        (*vacancies, *numbering) = (source.vacancies, source.numbering);
        status.resize(list.len(), Status::default());
        for ((status, theirs), table) in status.iter_mut().zip(&source.status).zip(&*list) {
            let Status { position, listed: _, reserved } = status;
            (*position, *reserved) = (theirs.position, *reserved && table.len() == 0);
        }
        idle.retain(|&id| (id as usize) < list.len());
        unused.clone_from(&source.unused);
        occupied.clone_from(&source.occupied);
        by_archetype.resize_with(source.by_archetype.len(), ArchetypeTables::default);
        for (of_archetype, ArchetypeTables { sole, occupied, past_changes }) in
            by_archetype.iter_mut().zip(&source.by_archetype)
        {
            (of_archetype.sole, of_archetype.past_changes) = (*sole, *past_changes);
            of_archetype.occupied.clone_from(occupied);
        }
        epoch.raise_for_all();
        if rekeyed {
            by_values.clone_from(&source.by_values);
            self.index_shared_values();
        }
        // A table that has lost its rows this way offers its memory like any other.
        for id in 0..self.list.len() {
            let (table, status) = (&self.list[id], self.status[id]);
            if table.len() == 0 && !table.flags.shared && !status.reserved {
                self.rest(id as u32, archetypes);
            }
        }
    }
}
