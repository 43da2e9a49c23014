//! Adding up the values that entities gain and lose.

use std::mem;

use super::Store;
use crate::contestant::Script;
use crate::work::components::{Position, components};
use crate::work::{Checksum, random};

components! {
    #[derive(Default)]
    pub struct Charge(pub u32);
}

#[derive(Clone, Copy, Default, ecs_core::Resource, bevy_ecs::resource::Resource)]
pub struct Totals {
    pub gained: u64,
    pub lost: u64,
}

impl Totals {
    fn checksum(self) -> Checksum {
        Checksum::of_total(self.gained) + Checksum::of_total(self.lost.rotate_left(17))
    }
}

pub trait Reactor: Store {
    fn spawn(&mut self, position: Position) -> Self::Id;
    fn give(&mut self, entity: Self::Id, charge: Charge);
    fn take(&mut self, entity: Self::Id);
    fn spawn_charged(&mut self, positions: &[Position], charges: &[Charge]);
    fn despawn_charged(&mut self);
    /// Runs any system that has to catch up, and returns the totals so far.
    fn react(&mut self) -> Totals;
}

/// How many entities gain a charge in a round of [`Sparse`], and how many lose one.
pub fn changes(size: usize) -> usize {
    size / 1_000
}

/// A random half of the entities have a charge. Some of the others gain one by id, and as many
/// lose theirs.
pub struct Sparse<R: Reactor> {
    world: R,
    charged: Vec<R::Id>,
    empty: Vec<R::Id>,
    gains: Vec<(R::Id, Charge)>,
    losses: Vec<R::Id>,
    totals: Totals,
}

impl<R: Reactor> Sparse<R> {
    pub fn new(mut world: R, size: usize) -> Self {
        let rng = &mut random::stream(size);
        let ids = (0..size).map(|_| world.spawn(Position(random::point(rng))));
        let mut charged = random::shuffled(ids.collect());
        let empty = charged.split_off(size / 2);
        charged.iter().for_each(|&id| world.give(id, Charge(rng.u32(..))));
        let totals = world.react();
        Self { world, charged, empty, gains: Vec::new(), losses: Vec::new(), totals }
    }
}

impl<R: Reactor> Script for Sparse<R> {
    fn prepare(&mut self, round: usize) {
        self.world.tidy();
        let (rng, count) = (&mut random::stream(round), changes(2 * self.charged.len()));
        let losers = random::distinct(rng, count, self.charged.len());
        let gainers = random::distinct(rng, count, self.empty.len());
        self.gains.clear();
        self.losses.clear();
        for (loser, gainer) in losers.into_iter().zip(gainers) {
            self.gains.push((self.empty[gainer], Charge(rng.u32(..))));
            self.losses.push(self.charged[loser]);
            mem::swap(&mut self.charged[loser], &mut self.empty[gainer]);
        }
    }

    fn run(&mut self) {
        self.gains.iter().for_each(|&(id, charge)| self.world.give(id, charge));
        self.losses.iter().for_each(|&id| self.world.take(id));
        self.totals = self.world.react();
    }

    fn checksum(&mut self) -> Checksum {
        self.totals.checksum()
    }
}

/// Spawns charged entities in a batch and reacts, then despawns them by query and reacts.
pub struct Bulk<R> {
    world: R,
    positions: Vec<Position>,
    charges: Vec<Charge>,
    /// After each of the two steps.
    totals: [Totals; 2],
}

impl<R: Reactor> Bulk<R> {
    pub fn new(world: R, size: usize) -> Self {
        let rng = &mut random::stream(size);
        let (positions, charges) =
            (0..size).map(|_| (Position(random::point(rng)), Charge(rng.u32(..)))).unzip();
        Self { world, positions, charges, totals: Default::default() }
    }
}

impl<R: Reactor> Script for Bulk<R> {
    fn prepare(&mut self, _: usize) {
        self.world.tidy();
    }

    fn run(&mut self) {
        self.world.spawn_charged(&self.positions, &self.charges);
        self.totals[0] = self.world.react();
        self.world.despawn_charged();
        self.totals[1] = self.world.react();
    }

    fn checksum(&mut self) -> Checksum {
        self.totals.map(Totals::checksum).into_iter().sum()
    }
}
