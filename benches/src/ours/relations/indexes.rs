//! `Index` and `SortedBy`.

use ecs_core::prelude::*;

use crate::contestant::Contestant;
use crate::ours::common::{Game, entry};
use crate::work::components::Slot;
use crate::work::relations::indexes::{Churn, Grid, Keyed, Sorter, Sorting, Visits};
use crate::work::relations::{Store, Tally};

#[derive(Component)]
#[component(track_rows)]
struct Cell(#[index] u32);

#[derive(Component)]
#[component(track_rows)]
struct Depth(#[index(ordered)] u32);

#[system]
fn draw(sprites: Query<(&Depth, &Slot), SortedBy<Depth>>, mut result: ResMut<Visits>) {
    let mut visits = Visits::default();
    sprites.iter().for_each(|(depth, slot)| visits.visit(depth.0, slot));
    *result = visits;
}

pub fn churn(size: usize) -> Vec<Contestant> {
    vec![entry("Index", Churn::new(Keys { game: Game::new(1), key: Cell }, size)).scripted()]
}

pub fn sort(size: usize) -> Vec<Contestant> {
    let mut game = Game::new(1).with(DrawSystem);
    game.world.insert_resource(Visits::default());
    vec![entry("SortedBy", Sorting::new(Keys { game, key: Depth }, size)).scripted()]
}

struct Keys<F> {
    game: Game,
    /// Makes the component from its key.
    key: F,
}

impl<F: 'static> Store for Keys<F> {
    type Id = Entity;
}

impl<T: Component, F: Fn(u32) -> T + 'static> Keyed for Keys<F> {
    fn spawn(&mut self, key: u32, slot: Slot) -> Entity {
        self.game.world.spawn(((self.key)(key), slot))
    }

    fn set_key(&mut self, entity: Entity, key: u32) {
        self.game.world.set(entity, (self.key)(key)).unwrap();
    }
}

impl<F: Fn(u32) -> Cell + 'static> Grid for Keys<F> {
    fn read_cells(&mut self, cells: &[u32], tally: &mut Tally) {
        let index = self.game.world.index::<Cell, ()>();
        cells.iter().for_each(|cell| tally.read(index.get(cell).map(Entity::to_bits)));
    }

    fn slots_in(&mut self, cell: u32) -> Vec<u32> {
        let ids = Vec::from_iter(self.game.world.index::<Cell, ()>().get(&cell));
        ids.into_iter().map(|id| self.game.world.get::<Slot>(id).unwrap().0).collect()
    }
}

impl<F: Fn(u32) -> Depth + 'static> Sorter for Keys<F> {
    fn visit_in_order(&mut self) -> Visits {
        self.game.frame();
        *self.game.world.resource::<Visits>().unwrap()
    }
}
