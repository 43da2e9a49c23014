//! Values with their types, for the parts of storage that follow changes: lost ones for watches, and keys for indexes.

use std::any::{Any, TypeId};
use std::ops::Range;

use super::column::Column;
use super::feed::{Happening, Note};
use super::shared::SharedValue;
use super::watch::{Disposal, Subject, Watch};
use super::{Storage, Table};
use crate::component::kind::Kind;
use crate::component::link::{Link, Path};
use crate::component::{AnyComponent, ComponentType, Place, Stored, ValueRef};
use crate::entity::Entity;

/// The values of a log.
pub(crate) trait LostValues: Any + Send + Sync {
    fn like(&self) -> Box<dyn LostValues>;
    fn append(&mut self, other: &mut dyn LostValues);
    fn clear(&mut self);
    /// Takes the value out of an `Option`, if that is of its type as it is stored.
    fn take_loose(&mut self, value: &mut dyn Any) -> bool;

    #[cfg(feature = "serde")]
    fn get_any(&self, index: usize) -> &dyn Any;

    /// Takes a value from a save, if it is of the log's type.
    #[cfg(feature = "serde")]
    fn push_any(&mut self, value: Box<crate::component::AnyValue>) -> bool;

    /// Takes the values of some rows, and appends a note for each.
    ///
    /// # Safety
    ///
    /// The rows hold values that nobody uses, and the table will not drop them or use them again.
    unsafe fn take_rows(
        &mut self,
        rows: (&Table, Range<usize>),
        what: Happening,
        notes: &mut Vec<Note>,
    );
}

/// Lost values of `T`. Those of a shared component stay shared.
pub struct Lost<T: AnyComponent>(Vec<Stored<T>>, Vec<SharedValue>);

/// Lost edges of the buffer link `R`.
pub struct LostEdges<R>(pub(crate) Vec<R>);

impl<T: AnyComponent> Lost<T> {
    pub(crate) fn new() -> Self {
        Self(Vec::new(), Vec::new())
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> &T {
        match T::Kind::PLACE {
            Place::Table => {
                self.1[index].get().downcast_ref().expect("a shared value is filed under its type")
            }
            _ => T::Kind::peel(&self.0[index]),
        }
    }
}

fn same<'a, V: LostValues>(_: &V, other: &'a mut dyn LostValues) -> &'a mut V {
    (other as &mut dyn Any).downcast_mut().expect("a watch has one type of value")
}

fn column_of<T: AnyComponent>(table: &Table) -> &Column {
    table.column(TypeId::of::<T>()).expect("only a type that is there can be lost")
}

impl<T: AnyComponent> LostValues for Lost<T> {
    fn like(&self) -> Box<dyn LostValues> {
        Box::new(Self::new())
    }

    fn append(&mut self, other: &mut dyn LostValues) {
        let other = same(self, other);
        self.0.append(&mut other.0);
        self.1.append(&mut other.1);
    }

    fn clear(&mut self) {
        self.0.clear();
        self.1.clear();
    }

    fn take_loose(&mut self, value: &mut dyn Any) -> bool {
        let value = value.downcast_mut::<Option<Stored<T>>>().and_then(Option::take);
        value.map(|value| self.0.push(value)).is_some()
    }

    #[cfg(feature = "serde")]
    fn get_any(&self, index: usize) -> &dyn Any {
        self.get(index)
    }

    #[cfg(feature = "serde")]
    fn push_any(&mut self, value: Box<crate::component::AnyValue>) -> bool {
        let Ok(value) = value.downcast::<Stored<T>>() else { return false };
        match T::Kind::PLACE {
            Place::Table => self.1.push(SharedValue::new(
                ComponentType::of::<T>(),
                0,
                std::sync::Arc::new(*value),
            )),
            _ => self.0.push(*value),
        }
        true
    }

    unsafe fn take_rows(
        &mut self,
        (table, rows): (&Table, Range<usize>),
        what: Happening,
        notes: &mut Vec<Note>,
    ) {
        assert!(T::Kind::PLACE != Place::Chunk);
        let (column, entities) = (column_of::<T>(table), &table.entities()[rows.clone()]);
        notes.extend(entities.iter().map(|&entity| Note { entity, other: Entity::NULL, what }));
        match column.shared() {
            Some(value) => self.1.extend(rows.map(|_| value.clone())),
            None => {
                // SAFETY: The column is of `T`, the rows exist, and the caller gives their values up.
                self.0.extend(rows.map(|row| unsafe {
                    column.with_value(row, |it| it.cast::<Stored<T>>().read())
                }))
            }
        }
    }
}

impl<R: Link> LostValues for LostEdges<R> {
    fn like(&self) -> Box<dyn LostValues> {
        Box::new(Self(Vec::new()))
    }

    fn append(&mut self, other: &mut dyn LostValues) {
        let other = same(self, other);
        self.0.append(&mut other.0);
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn take_loose(&mut self, value: &mut dyn Any) -> bool {
        value
            .downcast_mut::<Option<R>>()
            .and_then(Option::take)
            .map(|edge| self.0.push(edge))
            .is_some()
    }

    #[cfg(feature = "serde")]
    fn get_any(&self, index: usize) -> &dyn Any {
        &self.0[index]
    }

    #[cfg(feature = "serde")]
    fn push_any(&mut self, value: Box<crate::component::AnyValue>) -> bool {
        value.downcast().map(|edge| self.0.push(*edge)).is_ok()
    }

    unsafe fn take_rows(
        &mut self,
        (table, rows): (&Table, Range<usize>),
        what: Happening,
        notes: &mut Vec<Note>,
    ) {
        let column = column_of::<R::Holder>(table);
        for (row, &entity) in rows.clone().zip(&table.entities()[rows]) {
            // SAFETY: The column is of the holder, which is stored as itself, and the caller gives the value up.
            let mut holder = unsafe { column.with_value(row, |it| it.cast::<R::Holder>().read()) };
            holder.extract(
                |_| true,
                |edge| {
                    notes.push(Note { entity, other: edge.far(), what });
                    self.0.push(edge);
                },
            );
        }
    }
}

impl Column {
    /// For values that their entities lose: drops them, unless a watch has taken them.
    ///
    /// # Safety
    ///
    /// As for `drop_rows`.
    #[inline(always)]
    pub(super) unsafe fn lose_rows(&self, rows: Range<usize>, disposal: &mut Disposal) {
        if self.ty.drop.is_some() && !disposal.taken.contains(&self.ty.id()) {
            // SAFETY: The rows hold values, which no log owns.
            unsafe { self.drop_rows(rows, disposal) };
        }
    }
}

/// Entities on their way from one archetype to another. They have none before a spawn, and none once they are freed.
#[derive(Clone)]
pub(super) struct Passage {
    pub(super) from: Option<u32>,
    pub(super) to: Option<u32>,
    /// The table and rows that they are in, or else the one entity that has none yet.
    pub(super) who: Result<(u32, Range<usize>), Entity>,
}

impl Storage {
    /// Tells the watches of a move.
    ///
    /// # Safety
    ///
    /// The move is certain to be made, and drops each value that the entities lose through `lose_rows` alone.
    #[inline(always)]
    pub(super) unsafe fn note_passage(&mut self, passage: impl FnOnce(&Self) -> Passage) {
        if self.is_watched() {
            std::hint::cold_path();
            // SAFETY: The caller's terms are the same.
            unsafe { self.tell_watches(passage(self)) }
        }
    }

    /// For rows that have just been appended.
    #[inline(always)]
    pub(super) fn note_spawned(&mut self, table: u32, rows: Range<usize>) {
        let passage = |it: &Self| Passage {
            from: None,
            to: Some(it.table(table).archetype),
            who: Ok((table, rows)),
        };
        // SAFETY: They lose nothing.
        unsafe { self.note_passage(passage) }
    }

    /// # Safety
    ///
    /// As for `note_passage`.
    #[inline(never)]
    unsafe fn tell_watches(&mut self, Passage { from, to, who }: Passage) {
        if self.watches.is_muted {
            return;
        }
        self.update_watches();
        let Self { watches, archetypes, tables, .. } = self;
        let rows = who.clone().ok().map(|(table, rows)| (&tables.all()[table as usize], rows));
        let entities = match (&rows, &who) {
            (Some((table, rows)), _) => &table.entities()[rows.clone()],
            (None, entity) => entity.as_ref().err().map_or(&[][..], std::slice::from_ref),
        };
        let notes =
            |what| entities.iter().map(move |&entity| Note { entity, other: Entity::NULL, what });
        let archetype = |id: u32| &archetypes.all()[id as usize];
        let has = |id: Option<u32>, ty: &ComponentType| {
            id.is_some_and(|id| archetype(id).column(ty.id()).is_some())
        };
        for Watch { subject, log, .. } in watches.list.get_mut() {
            match subject {
                Subject::Gains(ty) | Subject::Losses(ty) if has(to, ty) && !has(from, ty) => {
                    log.notes.extend(notes(Happening::Came))
                }
                Subject::Losses(ty) if has(from, ty) && !has(to, ty) => {
                    assert!(tables.panics.taken.contains(&ty.id()));
                    let is_prefab = from.is_some_and(|id| archetype(id).flags.prefab);
                    let what = if is_prefab { Happening::Hidden } else { Happening::Went };
                    let (rows, values) =
                        rows.clone().zip(log.values.as_mut()).expect("a lost value is in a row");
                    // SAFETY: The type is among those that `lose_rows` leaves alone, so the log alone owns the values.
                    unsafe { values.take_rows(rows, what, &mut log.notes) };
                }
                Subject::Filter(test) => {
                    let [before, after] = [from, to].map(|id| {
                        id.map_or(Some(false), |id| {
                            test.verdict((archetypes.numbering, id), archetype(id))
                        })
                    });
                    if before.is_some() && before == after {
                        continue;
                    }
                    for (nth, mut note) in notes(Happening::Came).enumerate() {
                        // A type that the row lacks is about to be added, and starts enabled.
                        let passes = |id: Option<u32>| {
                            let id = id.expect("only an archetype tests bits");
                            test.passes(id, &|column| {
                                let ty = archetype(id).types[column].id();
                                let bit = |(table, rows): &(&Table, Range<usize>)| {
                                    Some(table.column(ty)?.bits.get(rows.start + nth))
                                };
                                rows.as_ref().and_then(bit).unwrap_or(true)
                            })
                        };
                        note.what = match (
                            before.unwrap_or_else(|| passes(from)),
                            after.unwrap_or_else(|| passes(to)),
                        ) {
                            (false, true) => Happening::Came,
                            (true, false) => Happening::Went,
                            (false, false) if after.is_some() => Happening::WentUnseen,
                            _ => continue,
                        };
                        log.notes.push(note);
                    }
                }
                Subject::Gains(_) | Subject::Losses(_) => {}
            }
        }
    }
}

/// The proof that all values of one type can be read.
#[derive(Clone, Copy)]
pub(crate) struct Readable<'w> {
    pub(crate) storage: &'w Storage,
    pub(super) ty: TypeId,
}

impl<'w> Readable<'w> {
    /// # Safety
    ///
    /// For `'w`, nobody writes a value of the type that is read through this.
    #[inline(always)]
    pub(crate) unsafe fn new(storage: &'w Storage, ty: TypeId) -> Self {
        Self { storage, ty }
    }

    /// The values of a table, if it has the type.
    #[inline(always)]
    pub(crate) fn slice<T: Path>(self, table: &'w Table) -> Option<&'w [T]> {
        assert!(self.ty == TypeId::of::<T>());
        // SAFETY: A guarded component is stored as itself, in rows, and the maker of `self` rules out writers.
        Some(unsafe { std::slice::from_raw_parts(table.value::<T>(0)?.1.cast::<T>(), table.len()) })
    }

    /// Reads the rows of a table of this storage, if it has a value of the type for each.
    #[inline(always)]
    pub(crate) fn rows<T: AnyComponent>(
        self,
        table: &'w Table,
    ) -> Option<impl Fn(usize) -> ValueRef<'w, T>> {
        use crate::component::kind::Form;
        assert!(self.ty == TypeId::of::<T>() && T::Kind::PLACE != Place::Local);
        let ((_, first, _), len) = (table.value::<T>(0)?, table.len());
        Some(move |row| {
            assert!(row < len);
            let index = match T::Kind::PLACE {
                Place::Row => row,
                Place::Chunk => row >> table.shift,
                Place::Table | Place::Local => 0,
            };
            // SAFETY: That is the value that the row sees, and the maker of `self` rules out writers.
            unsafe { T::ColumnForm::read(first, index) }
        })
    }
}
