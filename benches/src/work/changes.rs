//! Reading what changed.
//!
//! `prepare` writes to 1% of the entities by id, and the measured step visits
//! whatever the library reports as changed. Libraries track changes per entity,
//! chunk or table, so some visit more than was written. Each write therefore
//! carries a stamp, and only readings with the round's stamp add to the total.

use glam::Vec3;

use super::components::components;
use super::{Checksum, random};

#[derive(Clone, Copy)]
pub enum Pattern {
    /// One run of entities that were spawned next to each other.
    Clustered,
    Scattered,
}

components! {
    /// Entities start with the default, whose stamp no round uses.
    #[derive(Default, PartialEq)]
    pub struct Reading {
        value: Vec3,
        stamp: u32,
    }
}

impl Reading {
    /// What a visit to this reading adds to [`Edits::total`].
    #[inline]
    pub fn key(&self, stamp: u32) -> u64 {
        if self.stamp == stamp { u64::from(self.value.x.to_bits()) } else { 0 }
    }
}

pub struct Edits {
    pattern: Pattern,
    size: usize,
    pub stamp: u32,
    pub total: u64,
}

impl Edits {
    pub fn new(pattern: Pattern, size: usize) -> Self {
        Self { pattern, size, stamp: 0, total: 0 }
    }

    /// Starts `round` and returns what to write to which entity.
    pub fn begin(&mut self, round: usize) -> impl Iterator<Item = (usize, Reading)> + use<> {
        let rng = &mut random::stream(round);
        let count = self.size / 100;
        let indices = match self.pattern {
            Pattern::Clustered => (rng.usize(..=self.size - count)..).take(count).collect(),
            Pattern::Scattered => random::distinct(rng, count, self.size),
        };
        self.stamp = round as u32 + 1;
        let stamp = self.stamp;
        indices.into_iter().map(move |index| {
            let value = Vec3::splat(1.0 + index as f32);
            (index, Reading { value, stamp })
        })
    }

    pub fn checksum(&self) -> Checksum {
        Checksum::of_total(self.total)
    }
}
