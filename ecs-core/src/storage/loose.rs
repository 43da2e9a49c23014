//! Component values outside any table, with their types erased, and the change that gives some to an entity.
//!
//! Making a [`Loose`] runs the user's `Clone` and `MapEntities`, so a caller makes all that it needs before it
//! changes the first row.

use std::fmt;

use super::archetype::Change;
use super::shared::SharedValues;
use super::{Readable, Storage};
use crate::component::{AnyValue, BundleTypes, ComponentType, Place, StateHasher, Unread};
use crate::entity::{Entity, Location, Mapper};
use crate::util::block::Block;

type Ty = &'static ComponentType;

/// A clone of one component of one entity.
pub(crate) struct Loose {
    ty: Ty,
    value: Value,
}

enum Value {
    /// The block starts with a value in its stored form.
    Row(Block),
    Shared(Box<AnyValue>),
    /// The type has no value per entity, or the value has moved to a row.
    None,
}

impl Loose {
    /// Clones the value that `entity` has among `values`, and rewrites the ids in the clone.
    ///
    /// # Panics
    ///
    /// If it has none, or the type is not `Clone`.
    pub(crate) fn of(values: Readable<'_>, entity: Entity, map: Mapper<'_>) -> Self {
        const CLONE: &str = "the type has been checked to be `Clone`";
        let (table, row) = values.storage.row_of(entity).expect("the original is alive");
        let column = table.column(values.ty).expect("the original has the type");
        let ty = column.ty;
        if let Some((hooks, value)) = ty.shared.as_ref().zip(column.shared()) {
            return Self { ty, value: Value::Shared((hooks.copy)(value.get(), map).expect(CLONE)) };
        } else if ty.place != Place::Row {
            return Self { ty, value: Value::None };
        }
        let mut block = Block::new(ty.layout);
        block.resize(ty.layout.size().max(1), 0);
        let place = block.data();
        // SAFETY: The row has a value, which nobody writes while `values` lasts. The block is vacant and
        // laid out for one, and a `lanes` component is `Copy`.
        unsafe {
            column.with_value(row, |value| match ty.lanes {
                true => place.copy_from_nonoverlapping(value, ty.layout.size()),
                false => ty.clone.expect(CLONE)((value, 0), (place, 0), 1),
            });
        }
        let loose = Self { ty, value: Value::Row(block) };
        if let Some(map_entities) = ty.map_entities.filter(|_| ty.has_ids()) {
            // SAFETY: The block holds a value that nothing else can reach yet.
            unsafe { map_entities(place, map) };
        }
        loose
    }

    pub(crate) fn shared(&self) -> Option<&AnyValue> {
        if let Value::Shared(value) = &self.value { Some(&**value) } else { None }
    }

    /// Shows `hasher` a value that belongs in a row.
    pub(crate) fn hash(&self, hasher: &mut StateHasher) {
        match (&self.value, self.ty.state_hash) {
            // SAFETY: The block holds a value of the type, which only `&mut self` can write.
            (Value::Row(block), Some(read)) => unsafe { read(block.data(), hasher) },
            _ => hasher.miss(Unread::Component((self.ty.label.path)())),
        }
    }

    /// What a value that belongs in a row prints as, if it is `Debug`.
    pub(crate) fn debug_text(&self) -> Option<String> {
        let (Value::Row(block), Some(debug)) = (&self.value, self.ty.debug) else { return None };
        // SAFETY: As in `hash`.
        Some(fmt::from_fn(|f| unsafe { debug(block.data(), f) }).to_string())
    }

    fn take(&mut self) -> Value {
        std::mem::replace(&mut self.value, Value::None)
    }
}

impl Drop for Loose {
    fn drop(&mut self) {
        if let (Value::Row(block), Some(drop)) = (&self.value, self.ty.drop) {
            // SAFETY: The block holds a value of the type, which is never used again.
            unsafe { drop(block.data(), 1) };
        }
    }
}

impl Storage {
    /// As `Rewrite`.
    pub(super) fn rewrite(
        &mut self,
        entity: Entity,
        removed: &[Ty],
        mut values: Vec<Loose>,
        version: u64,
    ) {
        let mut at = self.slots.locate(entity).expect("the entity is alive");
        let from = self.table(at.table).archetype;
        let held = self.archetypes()[from as usize].types.clone();
        let stays =
            |ty: &Ty| !removed.contains(ty) && !values.iter().any(|new| new.ty.shares_set_with(ty));
        let mut types = Vec::from_iter(held.iter().copied().filter(stays));
        for (nth, value) in values.iter().enumerate() {
            assert!(
                values[..nth].iter().all(|other| other.ty != value.ty),
                "a type has two values"
            );
            types.extend((!types.contains(&value.ty)).then_some(value.ty));
        }
        let mut shared = SharedValues::new();
        for value in values.iter_mut().filter(|value| value.ty.place == Place::Table) {
            let Value::Shared(boxed) = value.take() else { unreachable!("the type is shared") };
            shared.push(self.tables.shared.intern(value.ty, boxed));
        }

        let to = self.archetypes.intern(types);
        if to != from {
            let edge = self.archetypes.follow_plain(from, Change::Become(to));
            // SAFETY: The edge starts at the row's archetype. It adds only types of `values`, and the loop
            // below, which cannot unwind, writes each of those that has a place in the row.
            at = unsafe { self.move_row((entity, at), edge, &shared, version) };
        }
        let Location { table, row } = at;
        let (table, row) = (&self.tables.list[table as usize], row as usize);
        for value in &mut values {
            let (Value::Row(block), Some(column)) = (value.take(), table.column(value.ty.id()))
            else {
                continue;
            };
            // SAFETY: The row holds a value just if it had the type, and `&mut self` rules out other users.
            // The block has one of the column's type, which the `Loose` no longer counts.
            unsafe {
                if held.contains(&value.ty) {
                    column.drop_rows(row..row + 1, &mut self.tables.panics);
                }
                column.write_each(std::iter::once((block.data().cast_const(), row)));
            }
            column.stamp(table.at(row), 1, version);
        }
        // Only the edge of an insertion says that a shared component has another value.
        for value in shared.iter().filter(|value| held.contains(&value.ty)) {
            let (change, parts) = (Change::Insert(value.ty.id()), BundleTypes::One(value.ty));
            let edge = self.archetypes.follow(to, change, &parts).expect("it has the type");
            assert_eq!(self.archetypes.edge(edge).to, to, "the entity lacks what it requires");
            let at = self.slots.locate(entity).expect("it has only moved");
            self.strip_row((entity, at), edge, std::slice::from_ref(value), version);
        }
    }
}
