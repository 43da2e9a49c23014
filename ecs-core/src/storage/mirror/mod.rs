//! Makes one storage equal to another: a world's to its [`Image`], or the other way round.
//!
//! Both sides descend from one state, and `common` is the last version of that state. A chunk that
//! neither side has stamped since is the same in both, and is skipped.
//!
//! All clones are made first, off to the side, so a panic in `Clone` changes nothing. The second
//! step runs no user code but destructors, and holds back their panics.

mod rows;
mod staged;
mod tables;

use ecs_macros::Component;

use super::Storage;
use super::block::Spare;
use crate::component::{ComponentType, Place};
use crate::entity::Entity;
use rows::Pair;
use staged::Staged;

/// A copy of a storage. It has no values of `no_snapshot` components, so nothing may query it.
pub(crate) struct Image(Storage);

/// Stands in an image for a `no_snapshot` component, whose bits and versions it keeps.
#[derive(Component, Clone, Copy)]
#[component(enableable, track_rows)]
struct Hollow;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Target {
    Image,
    World,
}

impl Default for Image {
    fn default() -> Self {
        Self(Storage::new())
    }
}

impl Image {
    pub(crate) fn len(&self) -> usize {
        self.0.slots.len()
    }

    pub(crate) fn resume_panic(&mut self) {
        self.0.resume_panic();
    }
}

impl Storage {
    /// A component that a snapshot cannot copy, and an entity that has it.
    pub(crate) fn find_uncopyable(&self) -> Option<(&'static ComponentType, Entity)> {
        self.tables.list.iter().find_map(|table| {
            let entity = *table.entities().first()?;
            let mut types = table.columns.iter().map(|column| column.ty);
            let is_copied = |ty: &ComponentType| ty.place != Place::Table && ty.blank.is_none();
            Some((types.find(|ty| is_copied(ty) && !ty.is_cloneable())?, entity))
        })
    }

    /// Makes `image` a copy. `find_uncopyable` must have found nothing.
    ///
    /// # Safety
    ///
    /// Where both sides number their tables alike, and neither has an order stamp above `common` on
    /// a chunk, both have the same entities in it.
    pub(crate) unsafe fn copy_to(&mut self, image: &mut Image, common: u64) {
        let mut spare = std::mem::take(&mut self.tables.spare);
        // SAFETY: As the caller vouches.
        unsafe { image.0.mirror(self, common, Target::Image, &mut spare) };
        self.tables.spare = spare;
    }

    /// Makes the storage what it was when `image` was copied from it.
    ///
    /// # Safety
    ///
    /// As for `copy_to`.
    pub(crate) unsafe fn copy_from(&mut self, image: &Image, common: u64) {
        let mut spare = std::mem::take(&mut self.tables.spare);
        // SAFETY: As the caller vouches.
        unsafe { self.mirror(&image.0, common, Target::World, &mut spare) };
        self.tables.spare = spare;
    }

    /// Resumes the panic of a destructor that a copy has held back.
    pub(crate) fn resume_panic(&mut self) {
        self.tables.panics.resume();
    }

    /// # Safety
    ///
    /// As for `copy_to`.
    unsafe fn mirror(&mut self, source: &Self, common: u64, target: Target, spare: &mut Spare) {
        // No stamp tells that a table has got another id.
        let common = if self.tables.numbering == source.tables.numbering { common } else { 0 };
        let (mut staged, mut moved) = (Vec::new(), 0);
        for (id, from) in source.tables.list.iter().enumerate() {
            let pair = Pair::new(self.tables.list.get(id), from, common);
            pair.each_stale(None, |rows| moved += rows.len());
            let types = &source.archetypes()[from.archetype as usize].types;
            for (column, ty) in types.iter().enumerate().filter(|_| from.len() > 0) {
                staged.extend(Staged::make(ty, (id, column), &pair, target, spare));
            }
        }

        for staged in &mut staged {
            let from = &source.tables.list[staged.table()];
            staged.take_over(&Pair::new(self.tables.list.get(staged.table()), from, common), self);
        }
        let Self { slots, archetypes, tables, last_spawn: _, despawned: _ } = self;
        let picks_slots = slots.copy_from(&source.slots, moved);
        archetypes.copy_from(&source.archetypes);
        let rekeyed = tables.match_up(&source.tables, archetypes, target, spare);
        let mut staged = staged.into_iter().peekable();
        for (id, from) in source.tables.list.iter().enumerate() {
            let table = &mut tables.list[id];
            if picks_slots {
                let copy = |rows| slots.copy_live(&source.slots, &from.entities()[rows]);
                Pair::new(Some(table), from, common).each_stale(None, copy);
            }
            let values = |column| staged.next_if(|staged| staged.is_for((id, column)));
            // SAFETY: The tables were matched up, and the values were staged for these rows: a
            // table that was replaced has none in common with `from`, before or after.
            unsafe { table.copy_from(from, common, values, spare, &mut tables.panics) };
        }
        tables.copy_lists(&source.tables, archetypes, rekeyed);
    }
}
