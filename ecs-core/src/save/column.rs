//! The values of one component type on their way into a save or out of it: all that is generic.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::body::{Encoding, Section};
use super::bounded::Lengths;
use super::codec::{self, Items};
use super::ids::Ids;
use super::migration::OldValue;
use super::packed::{Input, Shape, Unfit, pack, transcode, unpack};
use super::saved::Saved;
use super::{renames, round_trip};
use crate::component::kind::Kind;
use crate::component::{
    AnyComponent, AnyElement, AnyValue, Buffer, ComponentType, Place, Stored, ValueList,
};
use crate::entity::Entity;
use crate::storage::Readable;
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

/// Encodes a section, on any thread and as often as it is called.
pub(super) type Writing<'w> = Box<dyn FnMut() -> Result<Written, BadValue> + Send + 'w>;

pub(super) struct Codec {
    /// Borrows the values of some rows.
    pub(super) write: for<'w> fn(&'w World, &'w [Span]) -> Writing<'w>,
    /// The same with a copy of them, if they can be cloned.
    pub(super) copy: fn(&World, &[Span]) -> Option<Writing<'static>>,
    pub(super) read: fn(&Section<'_>) -> Result<Box<dyn Values>, BadValue>,
    /// For a value that an entity has lost. Returns whether that is one edge.
    pub(super) write_lost: fn(&dyn Any, &mut Vec<u8>) -> Result<bool, String>,
    pub(super) read_lost: fn(OldValue<'_>, bool) -> Result<Box<AnyValue>, String>,
}

pub(super) const fn codec<F: Form>() -> Codec {
    Codec {
        write: |world, spans| {
            let values = world.readable(ComponentType::of::<F::Component>());
            Box::new(move || encode::<F>(&InWorld(values, spans)))
        },
        copy: copy::<F::Component, F>,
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

/// The values of a section, wherever they are.
trait Source<T> {
    fn len(&self) -> usize;

    /// Shows each in turn, until one is refused.
    fn each<E>(&self, visit: impl FnMut(&T) -> Result<(), E>) -> Result<(), E>;
}

struct InWorld<'w>(Readable<'w>, &'w [Span]);

impl<T: AnyComponent> Source<T> for InWorld<'_> {
    fn len(&self) -> usize {
        self.1.iter().map(|(_, rows)| rows.len()).sum()
    }

    #[inline]
    fn each<E>(&self, mut visit: impl FnMut(&T) -> Result<(), E>) -> Result<(), E> {
        for (table, rows) in self.1 {
            let value =
                self.0.rows::<T>(self.0.storage.table(*table)).expect("the table has the type");
            for row in rows.clone() {
                visit(&value(row))?;
            }
        }
        Ok(())
    }
}

impl<T: AnyComponent> Source<T> for Vec<Stored<T>> {
    fn len(&self) -> usize {
        self.len()
    }

    #[inline]
    fn each<E>(&self, visit: impl FnMut(&T) -> Result<(), E>) -> Result<(), E> {
        self.iter().map(T::Kind::peel).try_for_each(visit)
    }
}

fn copy<T: AnyComponent, F: Form<Component = T>>(
    world: &World,
    spans: &[Span],
) -> Option<Writing<'static>> {
    let (clone, values) = (T::SPEC.clone?, world.readable(ComponentType::of::<T>()));
    let mut copies = Vec::<Stored<T>>::with_capacity(Source::<T>::len(&InWorld(values, spans)));
    for (table, rows) in spans {
        let value = values.rows::<T>(values.storage.table(*table)).expect("the table has the type");
        copies.extend(rows.clone().map(|row| T::Kind::wrap(clone(&value(row)))));
    }
    Some(Box::new(move || encode::<F>(&copies)))
}

/// Either way it decodes its own output, so what it accepts will load as it was.
fn encode<F: Form>(values: &impl Source<F::Component>) -> Result<Written, BadValue> {
    // The value of a chunk may have to be found again.
    if <F::Component as AnyComponent>::Kind::PLACE == Place::Row {
        let (mut shape, mut bytes) =
            (Shape::default(), Vec::with_capacity(values.len() * size_of::<F::Declared>().min(64)));
        if values.each(|value| pack(value, &mut shape, &mut bytes)).is_ok()
            && check_packed::<F>(values.len(), &shape, &bytes).is_ok()
        {
            return Ok(Written { shape: Some(shape), bytes });
        }
    }
    encode_items::<F>(values.len(), &|visit| {
        let mut indices = 0..;
        values
            .each(|value| (indices.next(), visit(value)).1.map_err(|why| (indices.start - 1, why)))
    })
}

type Each<'a, T> = &'a dyn Fn(&mut dyn FnMut(&T) -> Result<(), String>) -> Result<(), BadValue>;

fn encode_items<F: Form>(len: usize, each: Each<'_, F::Component>) -> Result<Written, BadValue> {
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
        (copies.short.iter().peekable(), (0..len).map(|index| (index, copies.value(index))));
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

fn check_packed<F: Form>(len: usize, shape: &Shape, bytes: &[u8]) -> Result<(), Unfit> {
    const BATCH: usize = 256;
    let holds = |condition: bool| if condition { Ok(()) } else { Err(Unfit) };
    holds(shape.is_fit())?;
    let (mut input, mut same_shape, mut again) = (Input(bytes), shape.clone(), Vec::new());
    for first in (0..len).step_by(BATCH) {
        let before = input.0;
        again.clear();
        for _ in first..len.min(first + BATCH) {
            let copy = unpack::<F::Component>(shape, &mut input)?;
            if !F::Declared::IS_LOSSY {
                pack(&copy, &mut same_shape, &mut again)?;
            }
        }
        holds(F::Declared::IS_LOSSY || again == before[..before.len() - input.0.len()])?;
    }
    holds(input.0.is_empty() && same_shape == *shape)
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
        ids: &Ids,
    );
}

struct Typed<F: Form> {
    /// As a `ValueList` has them, so that they need not be copied. Each is there until it is taken.
    values: Vec<Option<Stored<F::Component>>>,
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
                read.push(value);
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
                self.push(Self::read_one(OldValue { version, item }).map_err(|why| (index, why))?);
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
            self.push(value);
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, value: F::Component) {
        self.values.push(Some(<F::Component as AnyComponent>::Kind::wrap(value)));
    }

    fn value(&self, index: usize) -> &F::Component {
        <F::Component as AnyComponent>::Kind::peel(
            self.values[index].as_ref().expect("it has not been taken"),
        )
    }

    fn read_one(old: OldValue<'_>) -> Result<F::Component, String> {
        if old.version == F::Declared::VERSION { codec::read(old.item) } else { F::migrate(old) }
    }
}

impl<T: AnyComponent, F: Form<Component = T>> Values for Typed<F> {
    fn get(&self, index: usize) -> &dyn Any {
        self.value(index)
    }

    fn take_list(&mut self) -> ValueList {
        let is_chunk = T::Kind::PLACE == Place::Chunk;
        ValueList::of::<T>(if is_chunk { Vec::new() } else { std::mem::take(&mut self.values) })
    }

    fn fill_chunks(
        &mut self,
        world: &mut World,
        section: &Section<'_>,
        owners: &mut dyn Iterator<Item = (Entity, usize)>,
        ids: &Ids,
    ) {
        let Encoding::Items(items) = section.values else {
            unreachable!("the values of chunks are not packed")
        };
        let mut values = Vec::from_iter(self.values.drain(..).zip(items.split()));
        for (entity, index) in owners {
            let (row, (value, item)) = (world.core.storage().row_of(entity), &mut values[index]);
            let starts_chunk = row.is_some_and(|(table, row)| row % (1 << table.shift) == 0);
            // Where chunks have become smaller, one value is needed several times.
            let again =
                || ids.apply(|| Self::read_one(OldValue { version: section.version, item })).ok();
            if starts_chunk
                && world.has::<T>(entity)
                && let Some(mut value) = value.take().or_else(|| again().map(T::Kind::wrap))
            {
                std::mem::swap(
                    &mut *world.write::<T>(entity).expect("it has the component"),
                    T::Kind::peel_mut(&mut value),
                );
            }
        }
    }
}
