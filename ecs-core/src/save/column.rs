//! The values of one component type on their way into a save or out of it: all that is generic.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::body::{Encoding, Section};
use super::bounded::Lengths;
use super::codec::{self, Items};
use super::ids::Numbering;
use super::migration::OldValue;
use super::packed::{Input, Shape, Unfit, pack, transcode, unpack};
use super::saved::Saved;
use super::{renames, round_trip};
use crate::component::kind::Kind;
use crate::component::{
    AnyComponent, AnyElement, AnyValue, Buffer, ComponentType, Place, Stored, ValueList,
};
use crate::entity::Entity;
use crate::state::Encoded;
use crate::world::World;

/// How the type that has `save` makes up a component.
pub(super) trait Form: 'static {
    type Declared: Saved;
    type Component: AnyComponent + Serialize + DeserializeOwned;

    fn migrate(old: OldValue<'_>) -> Result<Self::Component, String>;

    fn elements(component: &Self::Component) -> &[Self::Declared];

    /// Reads one edge of a buffer link.
    fn read_edge(_: OldValue<'_>) -> Result<Box<AnyValue>, String> {
        Err("it is no buffer".to_owned())
    }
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

    fn read_edge(old: OldValue<'_>) -> Result<Box<AnyValue>, String> {
        old.read_saved::<T>().map(|edge| Box::new(edge) as _)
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

/// The index of a value in its section, and why it cannot be written or read.
pub(super) type BadValue = (usize, String);

/// Rows of a table, by its id.
pub(super) type Span = (u32, Range<usize>);

/// The values of a section: packed, or else as an array.
pub(super) struct Written {
    pub(super) shape: Option<Shape>,
    pub(super) bytes: Vec<u8>,
}

pub(super) struct Codec {
    /// Takes the values of some rows. If it may defer and they can be cloned, it only does that.
    pub(super) write: fn(&World, &[Span], bool) -> Result<Encoded<Written, BadValue>, BadValue>,
    pub(super) read: fn(&Section<'_>) -> Result<Box<dyn Values>, BadValue>,
    /// For a value that an entity has lost. Returns whether that is one edge.
    pub(super) write_lost: fn(&dyn Any, &mut Vec<u8>) -> Result<bool, String>,
    pub(super) read_lost: fn(OldValue<'_>, bool) -> Result<Box<AnyValue>, String>,
}

pub(super) const fn codec<F: Form>() -> Codec {
    Codec {
        write: write::<F::Component, F>,
        read: |section| Ok(Box::new(Typed::<F>::read(section)?)),
        write_lost: |value, out| match value.downcast_ref::<F::Component>() {
            Some(value) => codec::write(out, value).map(|()| false),
            None => codec::write(out, value.downcast_ref::<F::Declared>().expect("it is an edge"))
                .map(|()| true),
        },
        read_lost: |old, is_edge| match is_edge {
            true => F::read_edge(old),
            false => Typed::<F>::read_one(old)
                .map(|value| Box::new(<F::Component as AnyComponent>::Kind::wrap(value)) as _),
        },
    }
}

type Visit<'a, T> = &'a mut dyn FnMut(&T) -> Result<(), String>;

/// Shows each value in turn, until one is refused.
type Each<'a, T> = &'a dyn Fn(Visit<'_, T>) -> Result<(), BadValue>;

fn write<T: AnyComponent + Serialize + DeserializeOwned, F: Form<Component = T>>(
    world: &World,
    spans: &[Span],
    defers: bool,
) -> Result<Encoded<Written, BadValue>, BadValue> {
    let len = spans.iter().map(|(_, rows)| rows.len()).sum();
    let Some(clone) = T::SPEC.clone.filter(|_| defers) else {
        return encode::<F>(len, &|visit| each_in(world, spans, visit)).map(Encoded::Done);
    };
    let mut copies = Vec::<Stored<T>>::with_capacity(len);
    each_in(world, spans, |value| {
        copies.push(T::Kind::wrap(clone(value)));
        Ok(())
    })?;
    Ok(Encoded::Later(Box::new(move || {
        encode::<F>(len, &|visit| {
            (0..)
                .zip(&copies)
                .try_for_each(|(index, it)| visit(T::Kind::peel(it)).map_err(|why| (index, why)))
        })
    })))
}

fn each_in<T: AnyComponent>(
    world: &World,
    spans: &[Span],
    mut visit: impl FnMut(&T) -> Result<(), String>,
) -> Result<(), BadValue> {
    let (values, mut index) = (world.readable(ComponentType::of::<T>()), 0);
    let mut visit = |value: &T| visit(value).map(|()| index += 1).map_err(|why| (index, why));
    for (table, mut rows) in
        spans.iter().map(|(id, rows)| (values.storage.table(*id), rows.clone()))
    {
        if T::Kind::PLACE == Place::Row {
            let value = values.rows::<T>(table).expect("the table has the type");
            rows.try_for_each(|row| visit(&value(row)))?;
        } else {
            rows.try_for_each(|row| {
                visit(&world.value::<T>(table.entities()[row]).expect("the table has the type"))
            })?;
        }
    }
    Ok(())
}

/// Either way it decodes its own output, so what it accepts will load as it was.
fn encode<F: Form>(len: usize, each: Each<'_, F::Component>) -> Result<Written, BadValue> {
    // The value of a chunk may have to be found again.
    if <F::Component as AnyComponent>::Kind::PLACE == Place::Row
        && let Ok(written) = encode_packed::<F>(len, each)
    {
        return Ok(written);
    }
    let mut bytes = Vec::new();
    codec::begin_array(&mut bytes, len);
    each(&mut |value| codec::write(&mut bytes, value))?;
    let unloadable = |(index, why)| (index, format!("it would not load: {why}"));
    let items = codec::take(&mut &bytes[..]).map_err(|error| unloadable((0, error.to_string())))?;
    let mut copies = Typed::<F> { values: Vec::new(), short: Vec::new() };
    copies
        .read_items(Items::of(items).expect("it is an array"), F::Declared::VERSION)
        .map_err(unloadable)?;
    let (mut short, mut copies) =
        (copies.short.iter().peekable(), copies.values.iter().enumerate());
    if !F::Declared::IS_LOSSY {
        each(&mut |original| {
            let (index, copy) = copies.next().expect("each was read");
            let short = short.next_if(|(at, _)| *at == index).map(|it| it.1).unwrap_or_default();
            let mut pairs = F::elements(original).iter().zip(F::elements(copy));
            pairs
                .try_for_each(|(original, copy)| round_trip::check(original, copy, short))
                .map_err(str::to_owned)
        })?;
    }
    Ok(Written { shape: None, bytes })
}

fn encode_packed<F: Form>(len: usize, each: Each<'_, F::Component>) -> Result<Written, Unfit> {
    let (mut shape, mut bytes) =
        (Shape::default(), Vec::with_capacity(len * size_of::<F::Declared>().min(64)));
    each(&mut |value| pack(value, &mut shape, &mut bytes).map_err(|Unfit| String::new()))
        .map_err(|_| Unfit)?;
    shape.is_fit().then_some(()).ok_or(Unfit)?;
    let (mut input, mut same_shape, mut again) = (Input(&bytes), shape.clone(), Vec::new());
    for _ in 0..len {
        let (before, copy) = (input.0, unpack::<F::Component>(&shape, &mut input)?);
        if !F::Declared::IS_LOSSY {
            again.clear();
            pack(&copy, &mut same_shape, &mut again)?;
            (again == before[..before.len() - input.0.len()]).then_some(()).ok_or(Unfit)?;
        }
    }
    (input.0.is_empty() && same_shape == shape)
        .then_some(Written { shape: Some(shape), bytes })
        .ok_or(Unfit)
}

/// The decoded values of a section.
pub(super) trait Values {
    /// One of them, as its component.
    fn get(&self, index: usize) -> &dyn Any;

    /// The values for the rows. Those of a chunk component stay, for `fill_chunks`.
    fn take_list(&mut self) -> ValueList;

    /// Gives each chunk that starts with one of `owners` the value of that one.
    fn fill_chunks(
        &mut self,
        world: &mut World,
        section: &Section<'_>,
        owners: &mut dyn Iterator<Item = (Entity, usize)>,
        ids: &Rc<Numbering>,
    );
}

struct Typed<F: Form> {
    values: Vec<F::Component>,
    /// The index of each value that had tuples with fields missing, rising.
    short: Vec<(usize, Lengths)>,
}

impl<F: Form> Typed<F> {
    fn read(section: &Section<'_>) -> Result<Self, BadValue> {
        let mut read = Self { values: Vec::new(), short: Vec::new() };
        let (shape, bytes) = match &section.values {
            Encoding::Items(items) => {
                return read.read_items(*items, section.version).map(|()| read);
            }
            Encoding::Packed(shape, bytes) => (shape, *bytes),
        };
        // So much is the most that is reserved on the word of the save.
        read.values.reserve(section.len.min(8 * bytes.len() / size_of::<F::Component>().max(1)));
        let (mut input, mut item) = (Input(bytes), Vec::new());
        for index in 0..section.len {
            let before = input.0;
            if section.version == F::Declared::VERSION
                && let Ok(value) = unpack(shape, &mut input)
            {
                read.values.push(value);
                continue;
            }
            input.0 = before;
            item.clear();
            transcode(shape, &mut input, &mut item).map_err(|unfit| (index, unfit.to_string()))?;
            read.read_items(Items::one(&item), section.version)?;
        }
        if input.0.is_empty() { Ok(read) } else { Err((0, Unfit.to_string())) }
    }

    #[inline(never)]
    fn read_items(&mut self, items: Items<'_>, version: u32) -> Result<(), BadValue> {
        let mut each = (self.values.len()..).zip(items.split());
        if version != F::Declared::VERSION {
            for (index, item) in each {
                self.values
                    .push(Self::read_one(OldValue { version, item }).map_err(|why| (index, why))?);
            }
            return Ok(());
        }
        for (index, value) in (self.values.len()..).zip(items.read()) {
            let (value, notes) = value.map_err(|why| (index, why))?;
            if notes.may_ignore {
                let (_, item) = each.find(|&(at, _)| at == index).expect("it was just read");
                renames::check(&value, item, codec::decode).map_err(|why| (index, why))?;
            }
            if notes.short != Lengths::default() {
                self.short.push((index, notes.short));
            }
            self.values.push(value);
        }
        Ok(())
    }

    fn read_one(old: OldValue<'_>) -> Result<F::Component, String> {
        if old.version == F::Declared::VERSION { codec::read(old.item) } else { F::migrate(old) }
    }
}

impl<T: AnyComponent, F: Form<Component = T>> Values for Typed<F> {
    fn get(&self, index: usize) -> &dyn Any {
        &self.values[index]
    }

    fn take_list(&mut self) -> ValueList {
        let is_chunk = T::Kind::PLACE == Place::Chunk;
        ValueList::new(if is_chunk { Vec::new() } else { std::mem::take(&mut self.values) })
    }

    fn fill_chunks(
        &mut self,
        world: &mut World,
        section: &Section<'_>,
        owners: &mut dyn Iterator<Item = (Entity, usize)>,
        ids: &Rc<Numbering>,
    ) {
        let Encoding::Items(items) = section.values else {
            unreachable!("the values of chunks are not packed")
        };
        let mut values = Vec::from_iter(self.values.drain(..).map(Some).zip(items.split()));
        for (entity, index) in owners {
            let (row, (value, item)) = (world.core.storage().row_of(entity), &mut values[index]);
            let starts_chunk = row.is_some_and(|(table, row)| row % (1 << table.shift) == 0);
            // Where chunks have become smaller, one value is needed several times.
            let again =
                || ids.apply(|| Self::read_one(OldValue { version: section.version, item })).ok();
            if starts_chunk
                && world.has::<T>(entity)
                && let Some(value) = value.take().or_else(again)
            {
                *world.write::<T>(entity).expect("it has the component") = value;
            }
        }
    }
}
