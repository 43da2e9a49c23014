//! Makes one storage equal to another: a world's to its [`Image`], or the other way round.
//!
//! Both sides descend from one state, and `common` is the last version of that state. A chunk that
//! neither side has stamped since is the same in both, and is skipped.
//!
//! All clones are made first, off to the side, so a panic in `Clone` changes nothing. The second
//! step runs no user code but destructors, and holds back their panics.

#[allow(unsafe_code)]
mod copy;
mod pair;
mod tables;

pub(crate) use copy::Image;

use super::Storage;
use crate::component::{ComponentType, Place};
use crate::entity::Entity;

impl Storage {
    /// A component that a snapshot cannot copy, and an entity that has it.
    pub(crate) fn find_uncopyable(&self) -> Option<(&'static ComponentType, Entity)> {
        self.tables.list.iter().find_map(|table| {
            let entity = *table.entities().first()?;
            let mut types = table.columns.iter().map(|column| column.ty);
            let is_copied =
                |ty: &ComponentType| ty.place != Place::Table && ty.blank.is_none() && !ty.lanes;
            Some((types.find(|ty| is_copied(ty) && !ty.is_cloneable())?, entity))
        })
    }

    /// Tells each index of the entities whose keys a restore is about to copy.
    fn note_restored(&mut self, source: &Self, common: u64) {
        for (&ty, index) in self.indexes.get_mut().iter() {
            index.rewind(common);
            for (id, from) in source.tables.list.iter().enumerate() {
                if let Some(column) = source.archetypes()[from.archetype as usize].column(ty) {
                    let pair = pair::Pair::new(self.tables.list.get(id), from, common);
                    pair.each_to_copy(column, |rows| index.suspect(&from.entities()[rows]));
                }
            }
        }
    }

    /// Forgets the order that archetypes were made in, and makes these first. Local entities must be hidden, and all
    /// others despawned.
    #[cfg(feature = "serde")]
    pub(crate) fn order_archetypes(
        &mut self,
        first: impl Iterator<Item = Vec<&'static ComponentType>>,
    ) {
        for index in 0..self.archetypes.components.entries.len() {
            let changes = self.changes_of(self.archetypes.components.entries[index].ty.id(), false);
            self.archetypes.components.entries[index].past_changes = changes;
        }
        let local =
            self.hide_tables_with(std::any::TypeId::of::<crate::component::AwaitsCleanup>());
        assert!(
            self.hides_local() && self.tables.list.iter().all(|table| table.len() == 0),
            "a row would be lost"
        );
        let Self { archetypes, tables, .. } = self;
        let mut none = super::Tables::default();
        none.vacancies = tables.vacancies;
        archetypes.truncate(1);
        // The hidden tables go by this, and have all lost their ids.
        archetypes.numbering += 1;
        tables.match_up(&none, archetypes, pair::Target::World, &mut Default::default());
        tables.copy_lists(&none, archetypes, true);
        tables.renumber();
        first.for_each(|types| _ = archetypes.intern(types));
        self.show_tables_from(local);
    }

    /// Resumes the panic of a destructor that a copy has held back.
    pub(crate) fn resume_panic(&mut self) {
        self.tables.panics.resume();
    }
}
