//! Entity ids, and the slots that say where each entity's row is.

mod containers;
mod map;
mod marker;
mod set;
mod slots;

use std::fmt;
use std::marker::PhantomData;

pub(crate) use containers::Mapper;
pub use containers::{Container, MapFn};
pub use map::MapEntities;
pub(crate) use marker::is_unwind_safe;
pub use marker::{IdMarker, StandsFor};
pub(crate) use set::EntitySet;
#[cfg(feature = "serde")]
pub(crate) use slots::saved::{SavedIds, SlotsCopy};
pub(crate) use slots::{Entities, Location, SlotList};

use crate::error::{Error, ErrorKind};

/// The id of an entity: a slot index and the generation of that slot.
///
/// An id stays valid until its entity is despawned, and never names another entity of the same
/// world afterwards. The default is [`Entity::NULL`].
///
/// It is not `UnwindSafe`, which is how the derives find an id inside other types. Give
/// `catch_unwind` a closure that captures one in an `AssertUnwindSafe`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
/// # let mut world = World::new();
/// let orc = world.spawn(Health(10));
/// let user_data = orc.to_bits(); // as for a body of a physics engine
/// assert_eq!(Entity::from_bits(user_data), orc);
///
/// world.despawn(orc)?;
/// let troll = world.spawn(Health(50));
/// assert_eq!(troll.index(), orc.index()); // the slot is reused, but the id is not
/// assert_eq!(world.get::<Health>(orc), None);
/// assert!(Entity::NULL.is_null() && !world.contains(Entity::NULL));
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Entity(u64, marker::Marker);

/// Set in the ids of local entities, placeholders included.
const LOCAL: u64 = 1 << 31;
/// Set in placeholders and in no live id. Below it lie a lane, then an ordinal within the lane.
const PLACEHOLDER: u64 = 1 << 63;
const ORDINAL_BITS: u32 = 24;

impl Entity {
    /// The id that no entity has.
    pub const NULL: Self = Self::from_bits(0);

    pub(crate) const MAX_GENERATION: u32 = u32::MAX >> 1;
    pub(crate) const ORDINALS: u32 = 1 << ORDINAL_BITS;
    pub(crate) const LANES: u64 = PLACEHOLDER >> (ORDINAL_BITS + 1);
    /// Stands for a local entity that has no id yet.
    pub(crate) const NEW_LOCAL: Self = Self::NULL.mirrored();

    #[inline]
    pub(crate) const fn new(index: u32, generation: u32) -> Self {
        Self::from_bits((generation as u64) << 32 | index as u64)
    }

    /// The slot, which no other live entity of the world shares. Freed slots are reused.
    ///
    /// Those of [local](Self::is_local) entities count down from `u32::MAX`.
    #[inline]
    pub const fn index(self) -> u32 {
        self.0 as u32
    }

    /// Tells apart the entities that have used one slot.
    #[inline]
    pub const fn generation(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// Whether this is [`Entity::NULL`], or what a load has made of an id that named no entity of the save. Those differ
    /// from each other as the ids did.
    #[inline]
    pub const fn is_null(self) -> bool {
        self.generation() == 0 && !self.is_local()
    }

    /// What a load makes of the `nth` id that names no entity of the save.
    #[cfg(feature = "serde")]
    pub(crate) const fn lost(nth: usize) -> Self {
        Self::new(nth as u32 + 1, 0)
    }

    /// Whether this stands for an entity that a command will create at playback.
    #[inline]
    pub const fn is_placeholder(self) -> bool {
        self.0 & PLACEHOLDER != 0
    }

    /// Whether it is one player's own, as from [`World::spawn_local`](crate::World::spawn_local).
    #[inline]
    pub const fn is_local(self) -> bool {
        self.0 & LOCAL != 0
    }

    /// Turns a local id into the one that its own list of slots knows, and back.
    #[inline]
    pub(crate) const fn mirrored(self) -> Self {
        Self::from_bits(self.0 ^ u32::MAX as u64)
    }

    /// A small number that no other live entity has, local or not.
    #[inline]
    pub(crate) const fn key(self) -> usize {
        let index = self.index() as i32;
        ((index << 1) ^ (index >> 31)) as u32 as usize
    }

    /// The id as a number, for [`from_bits`](Self::from_bits). Its layout may change between releases.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The inverse of [`to_bits`](Self::to_bits). Any bits are harmless.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits, PhantomData)
    }

    /// The lane with this number, which is below `LANES`, among the local ones or the others.
    #[inline]
    pub(crate) const fn lane(number: u64, is_local: bool) -> u64 {
        let flag = LOCAL >> ORDINAL_BITS;
        number % flag + flag * is_local as u64 + 2 * flag * (number % Self::LANES / flag)
    }

    #[inline]
    pub(crate) const fn placeholder(lane: u64, ordinal: u32) -> Self {
        Self::from_bits(PLACEHOLDER | lane << ORDINAL_BITS | ordinal as u64)
    }

    #[inline]
    pub(crate) const fn lane_and_ordinal(self) -> (u64, u32) {
        ((self.0 & !PLACEHOLDER) >> ORDINAL_BITS, self.index() % Self::ORDINALS)
    }
}

impl Error {
    /// `action` completes "cannot …", as in "insert `Health` into".
    #[cold]
    pub(crate) fn no_such_entity(action: &str, entity: Entity) -> Self {
        let cause = if entity.is_placeholder() {
            "a placeholder works only in the playback that creates its entity"
        } else {
            "no such entity"
        };
        Self::new(ErrorKind::NoSuchEntity, format!("cannot {action} {entity}: {cause}"))
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::NULL {
            f.write_str("Entity(null)")
        } else if self.is_null() {
            write!(f, "Entity(null {})", self.index())
        } else if self.is_placeholder() {
            write!(f, "Entity(placeholder {})", self.lane_and_ordinal().1)
        } else if self.is_local() {
            write!(f, "Entity(local {}v{})", !self.index(), self.generation())
        } else {
            write!(f, "Entity({}v{})", self.index(), self.generation())
        }
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
