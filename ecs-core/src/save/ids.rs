//! Turns entity ids into the numbers of a save and back, inside `Serialize` and `Deserialize`.
//!
//! Doing it there finds every id, however it is nested, and needs no `Clone`. Serde passes no
//! context, so the thread that saves or loads holds the numbering for that long.

use std::cell::RefCell;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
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
    static CURRENT: RefCell<Option<Ids>> = const { RefCell::new(None) };
}

/// The entities of a save, which are numbered from 1. Zero stands for null.
pub(super) struct Numbering {
    pub(super) entities: Vec<Entity>,
    /// By the index of an entity, less `lowest`.
    numbers: Vec<u32>,
    lowest: u32,
    /// Whether a stranger is read as the id that it was.
    keeps: fn(Entity) -> bool,
    /// What the others have become.
    lost: Mutex<FxHashMap<Entity, Entity>>,
}

impl Numbering {
    pub(super) fn new(entities: Vec<Entity>, keeps: fn(Entity) -> bool) -> Self {
        let indices = || entities.iter().map(|entity| entity.index());
        let lowest = indices().min().unwrap_or(0);
        let mut numbers = vec![0; indices().max().map_or(0, |last| last - lowest + 1) as usize];
        indices().zip(1..).for_each(|(index, number)| numbers[(index - lowest) as usize] = number);
        Self { entities, numbers, lowest, keeps, lost: Mutex::default() }
    }

    #[inline]
    pub(super) fn number(&self, entity: Entity) -> u32 {
        let number = self.numbers.get(entity.index().wrapping_sub(self.lowest) as usize);
        number.copied().filter(|&number| self.entity(number) == entity).unwrap_or(0)
    }

    /// `number` is at most the number of entities.
    #[inline]
    pub(super) fn entity(&self, number: u32) -> Entity {
        number.checked_sub(1).map_or(Entity::NULL, |place| self.entities[place as usize])
    }

    /// How many strangers have been given another id.
    pub(super) fn strangers(&self) -> usize {
        self.lost.lock().len()
    }

    #[inline]
    fn read(&self, ty: i8, bytes: &[u8]) -> Result<Entity, String> {
        match (
            ty,
            bytes.try_into().map(u32::from_be_bytes),
            bytes.try_into().map(u64::from_be_bytes),
        ) {
            (REFERENCE, Ok(number), _) if number as usize <= self.entities.len() => {
                Ok(self.entity(number))
            }
            (REFERENCE, Ok(number), _) => Err(format!(
                "it refers to entity {number}, and the save has {}",
                self.entities.len()
            )),
            (STRANGER, _, Ok(bits)) => Ok(self.stranger(Entity::from_bits(bits))),
            _ => Err("expected a reference to an entity".to_owned()),
        }
    }

    fn stranger(&self, id: Entity) -> Entity {
        if (self.keeps)(id) {
            return id;
        }
        let mut lost = self.lost.lock();
        let next = Entity::lost(lost.len());
        *lost.entry(id).or_insert(next)
    }
}

/// A numbering, which is made when it is first needed.
#[derive(Clone)]
pub(super) struct Ids {
    numbering: Arc<LazyLock<Numbering, Box<dyn FnOnce() -> Numbering + Send>>>,
    /// Whether a stranger is written as null.
    nulls_strangers: bool,
}

impl Ids {
    pub(super) fn new(numbering: impl FnOnce() -> Numbering + Send + 'static) -> Self {
        Self { numbering: Arc::new(LazyLock::new(Box::new(numbering))), nulls_strangers: false }
    }

    pub(super) fn with_null_strangers(&self) -> Self {
        Self { nulls_strangers: true, ..self.clone() }
    }

    /// Makes the ids that `work` serializes or deserializes on this thread go through this numbering.
    pub(super) fn apply<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Restore(Option<Ids>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }
        let _restore = Restore(CURRENT.replace(Some(self.clone())));
        work()
    }
}

impl Deref for Ids {
    type Target = Numbering;

    #[inline]
    fn deref(&self) -> &Numbering {
        &self.numbering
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
            numbering.as_ref().map(|it| (it.number(*self), it.nulls_strangers))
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
        match CURRENT.with_borrow(Option::is_some) {
            true => deserializer.deserialize_newtype_struct(MSGPACK_EXT_STRUCT_NAME, Reference),
            #[cfg(feature = "reflect")]
            false => super::reflected::deserialize_id(deserializer),
            #[cfg(not(feature = "reflect"))]
            false => u64::deserialize(deserializer).map(Self::from_bits),
        }
    }
}

struct Reference;

impl<'de> Visitor<'de> for Reference {
    type Value = Entity;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a reference to an entity")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Entity, D::Error> {
        let (ty, Payload(bytes)) = Deserialize::deserialize(inner)?;
        let read = |ids: &Option<Ids>| ids.as_ref().expect("it was just seen").read(ty, &bytes);
        CURRENT.with_borrow(read).map_err(D::Error::custom)
    }
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Payload<'a>(#[serde(borrow, with = "serde_bytes")] std::borrow::Cow<'a, [u8]>);
