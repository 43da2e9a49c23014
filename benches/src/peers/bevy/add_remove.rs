//! Adding and removing a component, stored in tables or in a sparse set.

use bevy_ecs::prelude::*;

use super::common::entry;
use super::loops;
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::components::{ADDED_HEALTH, Health, Position};
use crate::work::kernels::{Kernel, Move};

#[derive(Clone, Copy, Component)]
#[component(storage = "SparseSet")]
struct SparseHealth(Health);

trait Added: Component + Copy {
    const VALUE: Self;
    fn checksum(&self) -> Checksum;
}

impl Added for Health {
    const VALUE: Self = ADDED_HEALTH;

    fn checksum(&self) -> Checksum {
        Health::checksum(self)
    }
}

impl Added for SparseHealth {
    const VALUE: Self = Self(ADDED_HEALTH);

    fn checksum(&self) -> Checksum {
        self.0.checksum()
    }
}

struct State {
    world: World,
    ids: Vec<Entity>,
    query: QueryState<Entity, With<Position>>,
}

impl State {
    /// Lists the last row first, so that no row has to fill a gap.
    fn collect(&mut self) -> &mut Self {
        self.ids.clear();
        self.query.iter(&self.world).for_each(|id| self.ids.push(id));
        self.ids.reverse();
        self
    }

    fn insert_each<T: Added>(&mut self) {
        for &id in &self.ids {
            self.world.entity_mut(id).insert(T::VALUE);
        }
    }

    fn insert_batch<T: Added>(&mut self) {
        self.world.insert_batch(self.ids.iter().map(|&id| (id, T::VALUE)));
    }

    fn remove_each<T: Added>(&mut self) {
        for &id in &self.ids {
            self.world.entity_mut(id).remove::<T>();
        }
    }

    fn sum<T: Added>(&mut self) -> Checksum {
        self.world.query::<&T>().iter(&self.world).map(T::checksum).sum()
    }
}

pub fn by_id(size: usize) -> Vec<Contestant> {
    fn stored<T: Added>(name: &str, size: usize) -> Contestant {
        variant::<T>(name, size, State::insert_each::<T>, State::remove_each::<T>)
    }
    vec![stored::<Health>("table", size), stored::<SparseHealth>("sparse set", size)]
}

pub fn by_query(size: usize) -> Vec<Contestant> {
    fn stored<T: Added>(name: &str, size: usize) -> Contestant {
        variant::<T>(
            name,
            size,
            |state| state.collect().insert_batch::<T>(),
            |state| state.collect().remove_each::<T>(),
        )
    }
    vec![
        stored::<Health>("insert_batch, table", size),
        stored::<SparseHealth>("insert_batch, sparse set", size),
    ]
}

fn variant<T: Added>(
    name: &str,
    size: usize,
    add: fn(&mut State),
    remove: fn(&mut State),
) -> Contestant {
    let mut world = World::new();
    let ids = world.spawn_batch((0..size).map(Move::entity)).collect();
    let query = world.query_filtered();
    entry(name, State { world, ids, query })
        .prepare(|state, _| state.world.clear_trackers())
        .run(move |state| {
            add(state);
            remove(state);
        })
        .checksum(move |state| {
            add(state);
            let added = state.sum::<T>();
            remove(state);
            added + state.sum::<T>() + loops::checksum::<Move>(&mut state.world)
        })
}
