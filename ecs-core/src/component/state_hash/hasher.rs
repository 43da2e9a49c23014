//! Gathers the bytes of values, and hashes them.
//!
//! Nearly all of a checksum's time is spent here. The first bytes go to an array of a fixed size, and nothing but a
//! write changes the length. So where a block of plain values is read, the compiler can tell that all of it fits, drops
//! the tests, and copies with vectors.

use std::fmt;
use std::hash::Hasher;

use twox_hash::XxHash3_64;

use super::values::float_bits;
use super::{Leaf, StateHash, Trace, Unread};

/// The size of that array.
const HEAD: usize = 16 * 1024;

/// The most values in a block. No chunk has more rows.
const BLOCK: usize = 128;

/// A longer list counts as the hashes of its blocks.
const SHORT: usize = 32;

#[inline]
pub(crate) fn hash_of(bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot(bytes)
}

/// What a [`StateHash`] writes to.
///
/// It is a `Hasher` too, so `#[state_hash(with = Hash::hash)]` reads a field through its `Hash`.
///
/// ```
/// # use ecs_core::prelude::*;
/// use ecs_core::StateHasher;
///
/// #[derive(Component)]
/// struct Keys(#[state_hash(with = any_order)] Vec<u8>);
///
/// fn any_order(keys: &Vec<u8>, hasher: &mut StateHasher) {
///     hasher.write_unordered(keys, |key, hasher| key.state_hash(hasher));
/// }
///
/// let [mut ours, mut theirs] = [World::new(), World::new()];
/// ours.spawn(Keys(vec![1, 2]));
/// theirs.spawn(Keys(vec![2, 1]));
/// assert_eq!(ours.checksum(), theirs.checksum());
/// ```
pub struct StateHasher {
    /// While it traces, this starts at `HEAD`, so that every write takes the slow way.
    len: usize,
    is_tracing: bool,
    room: Box<Room>,
}

/// All that the slow ways use. It is apart, so that the length can stay in a register.
struct Room {
    head: [u8; HEAD],
    tail: Vec<u8>,
    /// The first part that could not be read.
    unread: Option<Unread>,
    /// Whether a part may change without a write.
    is_volatile: bool,
    /// The bytes that were read and have been replaced by their hash.
    folded: usize,
    /// Whether it only counts the bytes that a clone would copy.
    is_weighing: bool,
    /// Whether a field has been passed over for its `#[state_hash(skip)]`.
    has_skipped: bool,
    trace: Option<Trace>,
    /// For the blocks of long lists.
    inner: Option<StateHasher>,
}

/// A point in what has been written.
#[derive(Clone, Copy)]
pub(super) struct Start {
    bytes: usize,
    marks: usize,
}

impl Room {
    #[inline(never)]
    fn spill(&mut self, at: usize, leaf: Leaf, bytes: &[u8]) {
        let room = &mut self.head[at.min(HEAD)..];
        let (first, rest) = bytes.split_at(room.len().min(bytes.len()));
        room[..first.len()].copy_from_slice(first);
        self.tail.extend_from_slice(rest);
        self.trace.iter_mut().for_each(|trace| trace.leaf(leaf, bytes.len()));
    }

    #[cold]
    #[inline(never)]
    fn mark(&mut self, mark: fn(&mut Trace, &'static str), name: &'static str) {
        self.trace.iter_mut().for_each(|trace| mark(trace, name));
    }
}

impl Default for StateHasher {
    fn default() -> Self {
        let (tail, unread, trace, inner) = Default::default();
        let room = Box::new(Room {
            head: [0; HEAD],
            tail,
            unread,
            is_volatile: false,
            folded: 0,
            is_weighing: false,
            has_skipped: false,
            trace,
            inner,
        });
        Self { len: 0, is_tracing: false, room }
    }
}

impl StateHasher {
    /// Reads each of `items` with `read`, such that their order does not count.
    pub fn write_unordered<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut read: impl FnMut(T, &mut Self),
    ) {
        let (start, mut count, mut sum, mut traced) = (self.start(), 0_u64, 0_u64, Vec::new());
        for item in items {
            self.item(|hasher| read(item, hasher));
            count += 1;
            sum = sum.wrapping_add(self.hash_from(start.bytes));
            if let Some(trace) = &mut self.room.trace {
                traced.push((
                    self.room.tail.split_off(start.bytes - HEAD),
                    trace.split_off(start.marks),
                ));
            }
            self.room.folded = self.room.folded.wrapping_add(self.len - start.bytes);
            self.rewind(start);
        }
        count.state_hash(self);
        match &mut self.room.trace {
            None => sum.state_hash(self),
            Some(trace) => {
                traced.sort_by(|a, b| a.0.cmp(&b.0));
                for (bytes, marks) in traced {
                    self.len += bytes.len();
                    self.room.tail.extend(bytes);
                    trace.extend(marks);
                }
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn put(&mut self, leaf: Leaf, bytes: &[u8]) {
        if bytes.len() <= HEAD && self.len <= HEAD - bytes.len() {
            self.room.head[self.len..][..bytes.len()].copy_from_slice(bytes);
        } else {
            std::hint::cold_path();
            self.room.spill(self.len, leaf, bytes);
        }
        self.len += bytes.len();
    }

    /// As `floats.state_hash(self)`, in one write.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn write_floats<const N: usize>(&mut self, floats: &[f32; N]) {
        let mut words = [[0; 4]; N];
        for (word, &float) in words.iter_mut().zip(floats) {
            *word = float_bits(float).to_le_bytes();
        }
        self.put(Leaf::F32, words.as_flattened());
    }

    /// Reads a list whose length is known or has been written.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn write_slice<T>(&mut self, items: &[T], read: impl Fn(&T, &mut Self) + Copy) {
        if items.len() > SHORT && !self.is_tracing {
            return self.write_blocks(items, read);
        }
        for item in items {
            self.mark(Trace::item, "");
            read(item, self);
            self.leave();
        }
    }

    #[inline(never)]
    fn write_blocks<T>(&mut self, items: &[T], read: impl Fn(&T, &mut Self) + Copy) {
        let mut inner = self.room.inner.take().unwrap_or_default();
        inner.room.is_weighing = self.room.is_weighing;
        for block in items.chunks(BLOCK) {
            inner.write_block(
                block.len(),
                #[inline(always)]
                |nth, hasher| read(&block[nth], hasher),
            );
            inner.finish().state_hash(self);
            self.room.folded = self.room.folded.wrapping_add(inner.take_weight());
        }
        let (unread, is_volatile) = inner.take_notes();
        self.room.unread = self.room.unread.or(unread);
        self.room.is_volatile |= is_volatile;
        self.room.has_skipped |= inner.take_skipped();
        self.room.inner = Some(inner);
    }

    /// Forgets the bytes so far, and reads `count` values. It must not be tracing.
    #[inline(never)]
    pub(crate) fn write_block(&mut self, count: usize, read: impl Fn(usize, &mut Self)) {
        assert!(count <= BLOCK);
        self.room.tail.clear();
        (self.len, self.is_tracing) = (0, false);
        for nth in 0..count {
            read(nth, self);
        }
    }

    pub(super) fn start(&self) -> Start {
        Start { bytes: self.len, marks: self.room.trace.as_ref().map_or(0, Trace::len) }
    }

    /// Takes back what was written after `start`.
    pub(super) fn rewind(&mut self, start: Start) {
        self.len = start.bytes;
        self.room.tail.truncate(start.bytes.saturating_sub(HEAD));
        self.room.trace.iter_mut().for_each(|trace| _ = trace.split_off(start.marks));
    }

    /// Forgets the bytes so far. It must not be tracing.
    pub(crate) fn clear(&mut self) {
        self.rewind(Start { bytes: 0, marks: 0 });
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    fn hash_from(&self, start: usize) -> u64 {
        let Room { head, tail, .. } = &*self.room;
        match start.checked_sub(HEAD) {
            Some(start) => hash_of(&tail[start..]),
            None if self.len <= HEAD => hash_of(&head[start..self.len]),
            None => hash_of(&[&head[start..], tail].concat()),
        }
    }

    #[inline(always)]
    pub(crate) fn miss(&mut self, unread: Unread) {
        self.room.unread.get_or_insert(unread);
    }

    pub(super) fn unread(&mut self) -> &mut Option<Unread> {
        &mut self.room.unread
    }

    /// What could not be read since the last call, and whether anything may change without a write.
    pub(crate) fn take_notes(&mut self) -> (Option<Unread>, bool) {
        (self.room.unread.take(), std::mem::take(&mut self.room.is_volatile))
    }

    /// Whether a field has been passed over since the last call.
    pub(crate) fn take_skipped(&mut self) -> bool {
        std::mem::take(&mut self.room.has_skipped)
    }

    /// Notes that a field is passed over.
    #[doc(hidden)]
    #[inline(always)]
    pub fn skipped(&mut self) {
        self.room.has_skipped = true;
    }

    /// Notes that the value may change without a write.
    #[doc(hidden)]
    #[inline(always)]
    pub fn volatile(&mut self) {
        self.room.is_volatile = true;
    }
}

/// What estimates the memory that values own.
impl StateHasher {
    pub(crate) fn weighing() -> Self {
        let mut hasher = Self::default();
        hasher.room.is_weighing = true;
        hasher
    }

    /// Reads what clones of a value share.
    #[inline]
    pub(super) fn shared(&mut self, read: impl FnOnce(&mut Self)) {
        if !self.room.is_weighing {
            read(self);
        }
    }

    /// How many bytes it has read since the last call. It forgets them.
    pub(crate) fn take_weight(&mut self) -> usize {
        let weight = self.len.wrapping_add(std::mem::take(&mut self.room.folded));
        self.clear();
        weight
    }
}

/// What tells a search for a desync which field some bytes are.
impl StateHasher {
    pub(crate) fn tracing() -> Self {
        let mut hasher = Self { len: HEAD, is_tracing: true, ..Self::default() };
        hasher.room.trace = Some(Trace::default());
        hasher
    }

    /// How many bytes it has traced.
    pub(crate) fn traced(&self) -> usize {
        self.room.tail.len()
    }

    pub(crate) fn into_trace(self) -> (Vec<u8>, Trace) {
        (self.room.tail, self.room.trace.unwrap_or_default())
    }

    #[inline(always)]
    fn mark(&mut self, mark: fn(&mut Trace, &'static str), name: &'static str) {
        if self.is_tracing {
            self.room.mark(mark, name);
        }
    }

    /// Until `leave`, what is written is of this field.
    #[doc(hidden)]
    #[inline(always)]
    pub fn enter(&mut self, field: &'static str) {
        self.mark(Trace::field, field);
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn leave(&mut self) {
        self.mark(Trace::leave, "");
    }

    /// Reads the next item of a list.
    #[inline(always)]
    pub(crate) fn item(&mut self, read: impl FnOnce(&mut Self)) {
        self.mark(Trace::item, "");
        read(self);
        self.leave();
    }

    /// Writes which variant an enum has.
    #[doc(hidden)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn variant(&mut self, index: u32, name: &'static str) {
        self.mark(Trace::variant, name);
        self.put(Leaf::Variant, &index.to_le_bytes());
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn write_len(&mut self, len: usize) {
        self.put(Leaf::Length, &(len as u64).to_le_bytes());
    }
}

macro_rules! numbers {
    ($($method:ident($ty:ty as $written:ty))*) => {$(
        #[inline]
        fn $method(&mut self, number: $ty) {
            (number as $written).state_hash(self);
        }
    )*};
}

/// Numbers are little-endian, and `usize` and `isize` have 64 bits.
impl Hasher for StateHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.put(Leaf::Bytes, bytes);
    }

    numbers! {
        write_u8(u8 as u8) write_u16(u16 as u16) write_u32(u32 as u32) write_u64(u64 as u64)
        write_u128(u128 as u128) write_usize(usize as u64) write_isize(isize as i64)
    }

    fn finish(&self) -> u64 {
        self.hash_from(if self.is_tracing { HEAD } else { 0 })
    }
}

impl fmt::Debug for StateHasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StateHasher").finish_non_exhaustive()
    }
}
