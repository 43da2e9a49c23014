//! Hooks that keep a hash map, and `order_by`.

use std::cell::RefCell;
use std::rc::Rc;

use flecs_ecs::prelude::*;

use super::Stage;
use crate::contestant::Contestant;
use crate::peers::flecs::access;
use crate::peers::flecs::common::entry;
use crate::work::components::Slot;
use crate::work::relations::Tally;
use crate::work::relations::indexes::{CellMap, Churn, Grid, Keyed, Sorter, Sorting, Visits};

#[derive(Clone, Copy, Default, Component)]
struct Key(u32);

type Cells = Rc<RefCell<CellMap<Entity>>>;
type Sprites = Query<(&'static Key, &'static Slot)>;

pub fn churn(size: usize) -> Vec<Contestant> {
    let world = Stage::new(|world| {
        let cells = Cells::default();
        let (replaced, removed) = (cells.clone(), cells.clone());
        (world.component::<Key>())
            // It also runs for an entity's first key, with the default as the old one.
            .on_replace(move |entity, old, new| {
                let mut cells = replaced.borrow_mut();
                cells.remove(old.0, entity.id());
                cells.insert(new.0, entity.id());
            })
            .on_remove(move |entity, key| removed.borrow_mut().remove(key.0, entity.id()));
        cells
    });
    vec![entry("hooks and a hash map", Churn::new(world, size)).scripted()]
}

pub fn sort(size: usize) -> Vec<Contestant> {
    let world = Stage::<Sprites>::new(|world| {
        (world.query::<(&Key, &Slot)>())
            .order_by::<Key>(|_, a: &Key, _, b: &Key| a.0.cmp(&b.0) as i32)
            .build()
    });
    vec![entry("order_by", Sorting::new(world, size)).scripted()]
}

impl<T: 'static> Keyed for Stage<T> {
    fn spawn(&mut self, key: u32, slot: Slot) -> Entity {
        self.world.entity().set(slot).set(Key(key)).id()
    }

    fn set_key(&mut self, entity: Entity, key: u32) {
        self.at(entity).set(Key(key));
    }
}

impl Grid for Stage<Cells> {
    fn read_cells(&mut self, cells: &[u32], tally: &mut Tally) {
        let map = self.kept.borrow();
        cells.iter().for_each(|&cell| tally.read(map.get(cell).iter().map(|id| **id)));
    }

    fn slots_in(&mut self, cell: u32) -> Vec<u32> {
        self.kept.borrow().get(cell).iter().map(|&id| access::read::<Slot>(self.at(id)).0).collect()
    }
}

impl Sorter for Stage<Sprites> {
    fn visit_in_order(&mut self) -> Visits {
        let mut visits = Visits::default();
        self.kept.each(|(key, slot)| visits.visit(key.0, slot));
        visits
    }
}
