//! Turns entity ids into the numbers of a save and back, inside `Serialize` and `Deserialize`.
//!
//! Doing it there finds every id, however it is nested, and needs no `Clone`. Serde passes no
//! context, so the thread that saves or loads holds the numbering for that long.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;

use rmp_serde::MSGPACK_EXT_STRUCT_NAME;
use rustc_hash::FxHashMap;
use serde::de::{Error as _, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::entity::Entity;

/// The MessagePack extension type of a reference, which keeps one from being read as an integer.
const REFERENCE: i8 = 1;

/// That of a *stranger*: an id that is not null, and names no entity of the save.
const STRANGER: i8 = 2;

thread_local! {
    static CURRENT: RefCell<Option<Rc<Numbering>>> = const { RefCell::new(None) };
}

/// The entities of a save, which are numbered from 1. Zero stands for null.
pub(super) struct Numbering {
    pub(super) entities: Vec<Entity>,
    /// By the index of an entity, less `lowest`.
    numbers: Vec<u32>,
    lowest: u32,
    /// Whether a stranger is written as null.
    pub(super) nulls_strangers: Cell<bool>,
    /// Whether a stranger is read as the id that it was.
    keeps: fn(Entity) -> bool,
    /// What the others have become.
    lost: RefCell<FxHashMap<Entity, Entity>>,
}

impl Numbering {
    pub(super) fn new(entities: Vec<Entity>, keeps: fn(Entity) -> bool) -> Self {
        let indices = || entities.iter().map(|entity| entity.index());
        let lowest = indices().min().unwrap_or(0);
        let mut numbers = vec![0; indices().max().map_or(0, |last| last - lowest + 1) as usize];
        indices().zip(1..).for_each(|(index, number)| numbers[(index - lowest) as usize] = number);
        Self {
            entities,
            numbers,
            lowest,
            keeps,
            nulls_strangers: Cell::new(false),
            lost: RefCell::default(),
        }
    }

    pub(super) fn number(&self, entity: Entity) -> u32 {
        let number = self.numbers.get(entity.index().wrapping_sub(self.lowest) as usize);
        number.copied().filter(|&number| self.entity(number) == entity).unwrap_or(0)
    }

    /// `number` is at most the number of entities.
    pub(super) fn entity(&self, number: u32) -> Entity {
        number.checked_sub(1).map_or(Entity::NULL, |place| self.entities[place as usize])
    }

    /// How many strangers have been given another id.
    pub(super) fn strangers(&self) -> usize {
        self.lost.borrow().len()
    }

    fn stranger(&self, id: Entity) -> Entity {
        if (self.keeps)(id) {
            return id;
        }
        let mut lost = self.lost.borrow_mut();
        let next = Entity::lost(lost.len());
        *lost.entry(id).or_insert(next)
    }

    /// Makes the ids that `work` serializes or deserializes go through this numbering.
    pub(super) fn apply<R>(self: &Rc<Self>, work: impl FnOnce() -> R) -> R {
        struct Restore(Option<Rc<Numbering>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }
        let _restore = Restore(CURRENT.replace(Some(self.clone())));
        work()
    }
}

/// In a save, a reference to one of its entities, or else the id. Anywhere else, [`Entity::to_bits`].
impl Serialize for Entity {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let extension = |serializer: S, ty: i8, bytes: &[u8]| {
            serializer.serialize_newtype_struct(
                MSGPACK_EXT_STRUCT_NAME,
                &(ty, serde_bytes::Bytes::new(bytes)),
            )
        };
        match CURRENT.with_borrow(|numbering| {
            numbering.as_ref().map(|it| (it.number(*self), it.nulls_strangers.get()))
        }) {
            Some((0, false)) if *self != Self::NULL => {
                extension(serializer, STRANGER, &self.to_bits().to_be_bytes())
            }
            Some((number, _)) => extension(serializer, REFERENCE, &number.to_be_bytes()),
            None => serializer.serialize_u64(self.to_bits()),
        }
    }
}

/// In a load, the new id of the entity that was saved, or one that names none. Anywhere else, [`Entity::from_bits`].
impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match CURRENT.with_borrow(Clone::clone) {
            Some(numbering) => deserializer
                .deserialize_newtype_struct(MSGPACK_EXT_STRUCT_NAME, Reference(&numbering)),
            None => u64::deserialize(deserializer).map(Self::from_bits),
        }
    }
}

struct Reference<'a>(&'a Numbering);

impl<'de> Visitor<'de> for Reference<'_> {
    type Value = Entity;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a reference to an entity")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Entity, D::Error> {
        let count = self.0.entities.len();
        let (ty, Payload(bytes)) = Deserialize::deserialize(inner)?;
        match (ty, &*bytes) {
            (REFERENCE, &[a, b, c, d]) => match u32::from_be_bytes([a, b, c, d]) {
                number if number as usize <= count => Ok(self.0.entity(number)),
                number => Err(D::Error::custom(format_args!(
                    "it refers to entity {number}, and the save has {count}"
                ))),
            },
            (STRANGER, bits) if let Ok(bits) = bits.try_into() => {
                Ok(self.0.stranger(Entity::from_bits(u64::from_be_bytes(bits))))
            }
            _ => Err(D::Error::custom("expected a reference to an entity")),
        }
    }
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Payload<'a>(#[serde(borrow, with = "serde_bytes")] std::borrow::Cow<'a, [u8]>);
