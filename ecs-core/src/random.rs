//! Random numbers as a plain value.
//!
//! The state is a counter, and a number is its XXH3 hash. That function's output is fixed by its
//! specification, so a saved generator goes on the same way after any update of a dependency.

use std::ops::Range;

use ecs_macros::{Component, StateHash};
use twox_hash::XxHash3_64;

use crate::entity::Entity;

/// 2⁶⁴ over the golden ratio. It is odd, so the counter visits every value before it repeats.
const STEP: u64 = 0x9e37_79b9_7f4a_7c15;

/// A seeded generator of random numbers, which gives the same ones on every platform and in every
/// release. It is not for secrets.
///
/// Keep it as a component or in a field, and it is rolled back, checksummed and saved with the rest.
/// Or keep only a seed, and derive a generator where you need one:
///
/// ```
/// use ecs_core::Random;
/// use ecs_core::prelude::*;
///
/// # #[derive(Component)] struct Position(f32);
/// #[derive(Resource, Clone)]
/// struct Seed(Random);
///
/// #[system(parallel)]
/// fn jitter(entity: Entity, position: &mut Position, seed: Res<Seed>, time: Time) {
///     let mut random = seed.0.fork(time.tick()).for_entity(entity);
///     position.0 += random.between(-1.0, 1.0);
/// }
///
/// # let mut world = World::new();
/// world.insert_resource(Seed(Random::new(7)));
/// let [fly, gnat] = [(); 2].map(|()| world.spawn(Position(0.0)));
/// world.run_system(JitterSystem)?;
/// assert_ne!(world.get::<Position>(fly).unwrap().0, world.get::<Position>(gnat).unwrap().0);
/// # Ok::<(), ecs_core::Error>(())
/// ```
///
/// A copy repeats the numbers of its original. That goes for the copies of a prefab too, so give each
/// its own with [`for_entity`](Self::for_entity).
#[derive(Component, StateHash, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.random"))]
#[doc(alias = "Rng")]
pub struct Random(u64);

/// What a generator is derived for. Equal numbers of different kinds give unrelated generators.
enum Purpose {
    Seed,
    Key,
    Entity,
    Chunk,
}

impl Random {
    /// A generator from any seed. Neighbouring seeds give unrelated numbers.
    #[inline]
    pub fn new(seed: u64) -> Self {
        Self(0).derive(Purpose::Seed, seed)
    }

    /// Another generator, which follows from this one's state and a `key`, such as a tick.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// use ecs_core::Random;
    ///
    /// let seed = Random::new(7);
    /// let (mut loot, mut weather) = (seed.fork(1), seed.fork(2));
    /// assert_ne!(loot.u64(), weather.u64());
    /// assert_eq!(seed.for_chunk(3).u64(), seed.for_chunk(3).u64());
    /// ```
    #[inline]
    #[must_use]
    pub fn fork(self, key: u64) -> Self {
        self.derive(Purpose::Key, key)
    }

    /// Another generator, which follows from this one's state and the entity's id.
    #[inline]
    #[must_use]
    pub fn for_entity(self, entity: Entity) -> Self {
        self.derive(Purpose::Entity, entity.to_bits())
    }

    /// Another generator, which follows from this one's state and a chunk's number, as
    /// [`JobIndex`](crate::JobIndex) and [`CallInfo`](crate::CallInfo) give it.
    ///
    /// See [`fork`](Self::fork) for an example.
    #[inline]
    #[must_use]
    pub fn for_chunk(self, chunk: usize) -> Self {
        self.derive(Purpose::Chunk, chunk as u64)
    }

    #[inline]
    fn derive(self, purpose: Purpose, key: u64) -> Self {
        let words = [self.0.to_le_bytes(), key.to_le_bytes()];
        Self(XxHash3_64::oneshot_with_seed(purpose as u64, words.as_flattened()))
    }

    /// Any `u64`.
    #[inline]
    pub fn u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(STEP);
        XxHash3_64::oneshot(&self.0.to_le_bytes())
    }

    /// Any `u32`.
    #[inline]
    pub fn u32(&mut self) -> u32 {
        (self.u64() >> 32) as u32
    }

    /// A number from 0 up to, but not including, 1.
    #[inline]
    pub fn f32(&mut self) -> f32 {
        (self.u32() >> 8) as f32 / (1 << 24) as f32
    }

    /// A number from 0 up to, but not including, 1.
    #[inline]
    pub fn f64(&mut self) -> f64 {
        (self.u64() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// A number from `low` to `high`. Rounding can give `high` itself.
    #[inline]
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.f32()
    }

    /// `true` with this probability: never at 0, and always at 1.
    ///
    /// See [`range`](Self::range) for an example.
    #[inline]
    pub fn chance(&mut self, probability: f32) -> bool {
        self.f32() < probability
    }

    /// A whole number in `range`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// use ecs_core::Random;
    ///
    /// let mut random = Random::new(7);
    /// let damage = random.range(1..7) * if random.chance(0.1) { 2 } else { 1 };
    /// assert!((1..=12).contains(&damage));
    /// let loot = ["sword", "rope", "torch"];
    /// assert!(random.index(loot.len()) < 3);
    /// ```
    ///
    /// # Panics
    ///
    /// If the range is empty.
    #[inline]
    #[track_caller]
    pub fn range(&mut self, range: Range<i32>) -> i32 {
        assert!(!range.is_empty(), "cannot draw a number from the empty range {range:?}");
        let count = range.end.abs_diff(range.start);
        range.start.wrapping_add_unsigned(self.below(count.into()) as u32)
    }

    /// An index into a list of `len` items.
    ///
    /// See [`range`](Self::range) for an example.
    ///
    /// # Panics
    ///
    /// If `len` is zero.
    #[inline]
    #[track_caller]
    pub fn index(&mut self, len: usize) -> usize {
        assert!(len > 0, "cannot draw an index into an empty list");
        self.below(len as u64) as usize
    }

    /// Puts the items in a random order.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// use ecs_core::Random;
    ///
    /// let [mut ours, mut theirs] = [[1, 2, 3, 4, 5, 6, 7, 8]; 2];
    /// Random::new(7).shuffle(&mut ours);
    /// Random::new(7).shuffle(&mut theirs);
    /// assert_eq!(ours, theirs); // both players have the same deck
    /// assert!(!ours.is_sorted());
    /// ```
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.index(last + 1));
        }
    }

    /// It takes one draw whatever the count. No result is likelier than another by more than 2⁻⁶⁴.
    #[inline]
    fn below(&mut self, count: u64) -> u64 {
        ((u128::from(self.u64()) * u128::from(count)) >> 64) as u64
    }
}
