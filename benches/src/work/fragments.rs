//! One float per entity, spread evenly over many archetypes.
//!
//! Archetype `n` has one tag for each set bit of `n`. Adding the tags from the
//! lowest bit up passes only through smaller numbers, so it leaves no empty
//! archetypes behind for a query to skip.

use super::Checksum;
use super::components::components;

components! {
    #[derive(Default)]
    pub struct Value(pub f32);

    pub struct Bit0;
    pub struct Bit1;
    pub struct Bit2;
    pub struct Bit3;
    pub struct Bit4;
    pub struct Bit5;
    pub struct Bit6;
    pub struct Bit7;
    pub struct Bit8;
    pub struct Bit9;
}

impl Value {
    /// Changes the bits every time, yet stays finite for millions of rounds.
    #[inline]
    pub fn scale(&mut self) {
        self.0 *= 1.0 + f32::EPSILON;
    }

    pub fn checksum(&self) -> Checksum {
        Checksum::exact(&[self.0])
    }
}

/// The archetype number and first value of each entity.
pub fn entities(archetypes: usize, size: usize) -> impl Iterator<Item = (usize, Value)> {
    assert!(archetypes <= 1 << 10, "there are only ten tags");
    (0..size).map(move |index| (index * archetypes / size, Value(1.0 + index as f32)))
}

/// Evaluates the expression once for each tag of an archetype number.
macro_rules! for_each_tag {
    ($archetype:expr, |$tag:ident| $add:expr) => {
        for_each_tag!($archetype, $tag, $add, 0 Bit0 1 Bit1 2 Bit2 3 Bit3 4 Bit4 5 Bit5 6 Bit6 7 Bit7 8 Bit8 9 Bit9)
    };
    ($archetype:expr, $tag:ident, $add:expr, $($bit:literal $name:ident)*) => {$(
        if $archetype & (1 << $bit) != 0 {
            let $tag = $crate::work::fragments::$name;
            $add;
        }
    )*};
}
pub(crate) use for_each_tag;
