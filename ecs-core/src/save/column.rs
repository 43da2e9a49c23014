//! The values of one component type on their way into a save or out of it: all that is generic.

use std::any::Any;
use std::marker::PhantomData;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::body::Section;
use super::bounded::Lengths;
use super::codec::{self, Items};
use super::ids::Numbering;
use super::migration::OldValue;
use super::saved::Saved;
use super::{renames, round_trip};
use crate::component::kind::Kind;
use crate::component::{AnyComponent, AnyElement, Buffer, Place, ValueList};
use crate::entity::Entity;
use crate::world::World;

/// How the type that has `save` makes up a component.
pub(super) trait Form: 'static {
    type Declared: Saved;
    type Component: AnyComponent + Serialize + DeserializeOwned;

    fn migrate(old: OldValue<'_>) -> Result<Self::Component, String>;

    fn elements(component: &Self::Component) -> &[Self::Declared];
}

pub(super) struct Direct<T>(PhantomData<T>);

impl<T: AnyComponent + Saved> Form for Direct<T> {
    type Declared = T;
    type Component = T;

    fn migrate(old: OldValue<'_>) -> Result<T, String> {
        T::MIGRATE.expect(HAS_HOOK)(old)
    }

    fn elements(component: &T) -> &[T] {
        std::slice::from_ref(component)
    }
}

pub(super) struct Buffered<T>(PhantomData<T>);

impl<T: AnyElement + Saved> Form for Buffered<T> {
    type Declared = T;
    type Component = Buffer<T>;

    fn migrate(old: OldValue<'_>) -> Result<Buffer<T>, String> {
        let elements = Items::of(old.item).ok_or("a buffer is not an array")?.split();
        elements.map(|item| T::MIGRATE.expect(HAS_HOOK)(OldValue { item, ..old })).collect()
    }

    fn elements(buffer: &Buffer<T>) -> &[T] {
        buffer
    }
}

const HAS_HOOK: &str = "an older version is refused unless the type has a hook";

impl<T: AnyElement + Serialize> Serialize for Buffer<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self[..])
    }
}

impl<'de, T: AnyElement + Deserialize<'de>> Deserialize<'de> for Buffer<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().collect())
    }
}

/// The index of a value in its section, and why it cannot be read.
pub(super) type BadValue = (usize, String);

pub(super) struct Codec {
    /// Appends the value of an entity that has one.
    pub(super) write: fn(&World, Entity, &mut Vec<u8>) -> Result<(), String>,
    pub(super) read: fn(&Section<'_>) -> Result<Box<dyn Values>, BadValue>,
}

pub(super) const fn codec<F: Form>() -> Codec {
    Codec {
        write: |world, entity, out| {
            codec::write(
                out,
                &*world.value::<F::Component>(entity).expect("it is listed as an owner"),
            )
        },
        read: |section| Ok(Box::new(Typed::<F>::read(section)?)),
    }
}

/// The decoded values of a section.
pub(super) trait Values {
    /// Compares each with the one in `world` that it was just saved from.
    fn check_round_trip(
        &self,
        world: &World,
        section: &Section<'_>,
        ids: &Numbering,
    ) -> Result<(), (Entity, round_trip::Cause)>;

    /// One of them, as its component.
    fn get(&self, index: usize) -> &dyn std::any::Any;

    /// The values for the rows. Those of a chunk component stay, for `fill_chunks`.
    fn take_list(&mut self) -> ValueList;

    /// Gives each chunk that starts with a loaded entity the value that was saved for that entity.
    fn fill_chunks(&mut self, world: &mut World, section: &Section<'_>, ids: &Rc<Numbering>);
}

struct Typed<F: Form> {
    values: Vec<F::Component>,
    /// The index of each value that had tuples with fields missing, rising.
    short: Vec<(usize, Lengths)>,
}

impl<F: Form> Typed<F> {
    fn read(section: &Section<'_>) -> Result<Self, BadValue> {
        let (version, mut items) = (section.heading.version, section.values.split().enumerate());
        let (mut values, mut short) = (Vec::new(), Vec::new());
        if version != F::Declared::VERSION {
            for (index, item) in items {
                values.push(Self::read_one(item, version).map_err(|why| (index, why))?);
            }
            return Ok(Self { values, short });
        }
        for (index, value) in section.values.read().enumerate() {
            let (value, notes) = value.map_err(|why| (index, why))?;
            if notes.may_ignore {
                let (_, item) = items.find(|&(at, _)| at == index).expect("it was just read");
                renames::check(&value, item).map_err(|why| (index, why))?;
            }
            if notes.short != Lengths::default() {
                short.push((index, notes.short));
            }
            values.push(value);
        }
        Ok(Self { values, short })
    }

    fn read_one(item: &[u8], version: u32) -> Result<F::Component, String> {
        if version == F::Declared::VERSION {
            codec::read(item)
        } else {
            F::migrate(OldValue { version, item })
        }
    }
}

impl<T: AnyComponent, F: Form<Component = T>> Values for Typed<F> {
    fn check_round_trip(
        &self,
        world: &World,
        section: &Section<'_>,
        ids: &Numbering,
    ) -> Result<(), (Entity, round_trip::Cause)> {
        if F::Declared::IS_LOSSY {
            return Ok(());
        }
        let mut short = self.short.iter().peekable();
        for (index, (owners, copy)) in section.heading.owners().zip(&self.values).enumerate() {
            let entity = ids.entity(owners[0]);
            let original = world.value::<T>(entity).expect("it is listed as an owner");
            let short = short.next_if(|(at, _)| *at == index).map(|it| it.1).unwrap_or_default();
            for (original, copy) in F::elements(&original).iter().zip(F::elements(copy)) {
                round_trip::check(original, copy, short).map_err(|cause| (entity, cause))?;
            }
        }
        Ok(())
    }

    fn get(&self, index: usize) -> &dyn Any {
        &self.values[index]
    }

    fn take_list(&mut self) -> ValueList {
        let is_chunk = T::Kind::PLACE == Place::Chunk;
        ValueList::new(if is_chunk { Vec::new() } else { std::mem::take(&mut self.values) })
    }

    fn fill_chunks(&mut self, world: &mut World, section: &Section<'_>, ids: &Rc<Numbering>) {
        let values = self.values.drain(..).zip(section.values.split());
        for (owners, (value, item)) in section.heading.owners().zip(values) {
            let mut value = Some(value);
            for entity in owners.iter().map(|&number| ids.entity(number)) {
                let row = world.core.storage().row_of(entity);
                let starts_chunk = row.is_some_and(|(table, row)| row % (1 << table.shift) == 0);
                // Where chunks have become smaller, one value is needed several times.
                let again = || ids.apply(|| Self::read_one(item, section.heading.version)).ok();
                if starts_chunk
                    && world.has::<T>(entity)
                    && let Some(value) = value.take().or_else(again)
                {
                    *world.write::<T>(entity).expect("it has the component") = value;
                }
            }
        }
    }
}
