//! Hooks that keep a hash map, and a query that sorts at each call.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;

use super::Stage;
use crate::contestant::Contestant;
use crate::peers::bevy::common::entry;
use crate::work::components::Slot;
use crate::work::relations::Tally;
use crate::work::relations::indexes::{CellMap, Churn, Grid, Keyed, Sorter, Sorting, Visits};

pub fn churn(size: usize) -> Vec<Contestant> {
    let world = Stage::new(|world| {
        world.init_resource::<Cells>();
        Hooked
    });
    vec![entry("hooks and a hash map", Churn::new(world, size)).scripted()]
}

pub fn sort(size: usize) -> Vec<Contestant> {
    vec![entry("sort_unstable", Sorting::new(Stage::<Sprites>::new(World::query), size)).scripted()]
}

#[derive(Component)]
#[component(immutable, on_insert = enter, on_discard = leave)]
struct Cell(u32);

#[derive(Default, Resource)]
struct Cells(CellMap<Entity>);

fn enter(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let cell = world.get::<Cell>(entity).unwrap().0;
    world.resource_mut::<Cells>().0.insert(cell, entity);
}

fn leave(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let cell = world.get::<Cell>(entity).unwrap().0;
    world.resource_mut::<Cells>().0.remove(cell, entity);
}

struct Hooked;

impl Keyed for Stage<Hooked> {
    fn spawn(&mut self, key: u32, slot: Slot) -> Entity {
        self.world.spawn((Cell(key), slot)).id()
    }

    fn set_key(&mut self, entity: Entity, key: u32) {
        self.world.entity_mut(entity).insert(Cell(key));
    }
}

impl Grid for Stage<Hooked> {
    fn read_cells(&mut self, cells: &[u32], tally: &mut Tally) {
        let Cells(map) = self.world.resource();
        cells.iter().for_each(|&cell| tally.read(map.get(cell).iter().map(|id| id.to_bits())));
    }

    fn slots_in(&mut self, cell: u32) -> Vec<u32> {
        let Cells(map) = self.world.resource();
        map.get(cell).iter().map(|&id| self.world.get::<Slot>(id).unwrap().0).collect()
    }
}

#[derive(Component, PartialEq, Eq, PartialOrd, Ord)]
struct Depth(u32);

type Sprites = QueryState<(&'static Depth, &'static Slot)>;

impl Keyed for Stage<Sprites> {
    fn spawn(&mut self, key: u32, slot: Slot) -> Entity {
        self.world.spawn((Depth(key), slot)).id()
    }

    fn set_key(&mut self, entity: Entity, key: u32) {
        self.world.get_mut::<Depth>(entity).unwrap().0 = key;
    }
}

impl Sorter for Stage<Sprites> {
    fn visit_in_order(&mut self) -> Visits {
        let mut visits = Visits::default();
        (self.kept.iter(&self.world).sort_unstable::<&Depth>())
            .for_each(|(depth, slot)| visits.visit(depth.0, slot));
        visits
    }
}
