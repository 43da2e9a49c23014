//! Hooks and observers, for a component in tables or outside them.

use std::cell::Cell;
use std::rc::Rc;

use flecs_ecs::prelude::*;

use super::Stage;
use crate::contestant::Contestant;
use crate::peers::flecs::common::{Storage, entry};
use crate::work::components::Position;
use crate::work::relations::reactions::{Bulk, Charge, Reactor, Sparse, Totals};

pub fn sparse(size: usize) -> Vec<Contestant> {
    let mut variants = Vec::new();
    for (way, listen) in [("hooks", hook as Listen), ("observers", observe)] {
        for (name, storage) in Storage::BOTH {
            let script = Sparse::new(charges(storage, listen), size);
            variants.push(entry(format!("{way}, {name}"), script).scripted());
        }
    }
    variants
}

/// The binding's hooks are called only for the first entity of a batch, so they sit this out.
pub fn bulk(size: usize) -> Vec<Contestant> {
    vec![entry("observers", Bulk::new(charges(Storage::Table, observe_tables), size)).scripted()]
}

#[derive(Clone, Default)]
struct Sum(Rc<Cell<u64>>);

impl Sum {
    #[inline]
    fn add(&self, charges: &[Charge]) {
        self.0.update(|sum| sum + charges.iter().map(|it| u64::from(it.0)).sum::<u64>());
    }

    fn add_tables<Event: ComponentId>(&self, mut tables: TableIter<true, Event>) {
        while tables.next() {
            self.add(tables.field::<Charge>(0).as_slice());
        }
    }
}

#[derive(Clone, Default)]
struct Sums {
    gained: Sum,
    lost: Sum,
}

type Listen = fn(&World, Sums);

fn charges(storage: Storage, listen: Listen) -> Stage<Sums> {
    Stage::new(|world| {
        storage.choose_for::<Charge>(world);
        let sums = Sums::default();
        listen(world, sums.clone());
        sums
    })
}

fn hook(world: &World, Sums { gained, lost }: Sums) {
    (world.component::<Charge>())
        .on_set(move |_, charge| gained.add(&[*charge]))
        .on_remove(move |_, charge| lost.add(&[*charge]));
}

fn observe(world: &World, Sums { gained, lost }: Sums) {
    world.observer::<flecs::OnSet, &Charge>().each(move |charge| gained.add(&[*charge]));
    world.observer::<flecs::OnRemove, &Charge>().each(move |charge| lost.add(&[*charge]));
}

fn observe_tables(world: &World, Sums { gained, lost }: Sums) {
    world.observer::<flecs::OnSet, &Charge>().run(move |tables| gained.add_tables(tables));
    world.observer::<flecs::OnRemove, &Charge>().run(move |tables| lost.add_tables(tables));
}

impl Reactor for Stage<Sums> {
    fn spawn(&mut self, position: Position) -> Entity {
        self.world.entity().set(position).id()
    }

    fn give(&mut self, entity: Entity, charge: Charge) {
        self.at(entity).set(charge);
    }

    fn take(&mut self, entity: Entity) {
        self.at(entity).remove(Charge::id());
    }

    fn spawn_charged(&mut self, positions: &[Position], charges: &[Charge]) {
        self.world.entity_bulk(charges.len() as u32).set(positions).set(charges).build();
    }

    fn despawn_charged(&mut self) {
        self.world.delete_entities_with(Charge::id());
    }

    fn react(&mut self) -> Totals {
        Totals { gained: self.kept.gained.0.get(), lost: self.kept.lost.0.get() }
    }
}
