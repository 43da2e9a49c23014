//! Adding and removing a component, stored in tables or outside them.

use flecs_ecs::prelude::*;

use super::common::{Storage, cached, entry, sum};
use super::loops;
use crate::contestant::Contestant;
use crate::work::components::{ADDED_HEALTH, Health, Position};
use crate::work::kernels::Move;

struct State {
    query: Query<&'static Position>,
    world: World,
    ids: Vec<Entity>,
}

impl State {
    /// Lists the last row first, so that no row has to fill a gap.
    fn collect(&mut self) -> &mut Self {
        self.ids.clear();
        self.query.each_entity(|entity, _| self.ids.push(entity.id()));
        self.ids.reverse();
        self
    }

    fn set_each(&mut self) {
        for &id in &self.ids {
            self.world.entity_from_id(id).set(ADDED_HEALTH);
        }
    }

    fn remove_each(&mut self) {
        for &id in &self.ids {
            self.world.entity_from_id(id).remove(Health::id());
        }
    }
}

pub fn by_id(size: usize) -> Vec<Contestant> {
    let (add, remove) = (State::set_each, State::remove_each);
    vec![
        variant("table", Storage::Table, size, add, remove),
        variant("DontFragment", Storage::DontFragment, size, add, remove),
    ]
}

pub fn by_query(size: usize) -> Vec<Contestant> {
    let add = |state: &mut State| state.collect().set_each();
    let remove = |state: &mut State| state.collect().remove_each();
    let remove_all = |state: &mut State| state.world.remove_all(Health::id());
    vec![
        variant("remove_all", Storage::Table, size, add, remove_all),
        variant("collect, table", Storage::Table, size, add, remove),
        variant("collect, DontFragment", Storage::DontFragment, size, add, remove),
    ]
}

fn variant(
    name: &str,
    storage: Storage,
    size: usize,
    add: fn(&mut State),
    remove: fn(&mut State),
) -> Contestant {
    let world = World::new();
    storage.choose_for::<Health>(&world);
    let ids = loops::populate::<Move>(&world, size);
    let query = cached(&world);
    entry(name, State { query, world, ids })
        .run(move |state| {
            add(state);
            remove(state);
        })
        .checksum(move |state| {
            add(state);
            let added = sum(&state.world, Health::checksum);
            remove(state);
            added + sum(&state.world, Health::checksum) + sum(&state.world, Position::checksum)
        })
}
