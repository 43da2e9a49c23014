//! The ids that a job's groups and outputs spawn are real, whatever its body looks like.

use ecs_core::prelude::*;
use ecs_core::{Batches, ItemOf};

#[derive(Component)]
struct Nest;

#[derive(Component)]
struct Egg;

#[derive(Resource, Default)]
struct Laid(Vec<Entity>);

#[derive(Param)]
struct Spawner<'w> {
    commands: Commands<'w>,
    laid: ResMut<'w, Laid>,
}

impl Spawner<'_> {
    fn spawn(&mut self, egg: Egg) {
        self.laid.0.push(self.commands.spawn(egg));
    }
}

#[system(single, no_bootstrap)]
fn through_a_group(_: &Nest, mut spawner: Spawner) {
    spawner.spawn(Egg);
}

super::gathers! {
    Order, Orders: usize => Spawner<'static>;

    fn end(&mut self, counts: Batches<'_, usize>, mut spawner: ItemOf<'_, Self::Output>) {
        counts.flat_map(|count| 0..*count).for_each(|_| spawner.spawn(Egg));
    }
}

impl Order<'_> {
    fn spawn(&mut self, count: usize) {
        *self.0 += count;
    }
}

#[system(parallel, no_bootstrap)]
fn through_an_output(_: &Nest, mut order: Order) {
    order.spawn(1);
}

#[test]
fn ids_are_real_and_dense() {
    let runs: [fn(&mut World); 2] = [
        |world| world.run_system(ThroughAGroupSystem).unwrap(),
        |world| world.run_system(ThroughAnOutputSystem).unwrap(),
    ];
    for (run, threads) in runs.iter().flat_map(|run| [(run, 1), (run, 3)]) {
        let mut world = World::with_threads(threads);
        world.init_resource::<Laid>().spawn_batch((0..1000).map(|_| Nest));
        run(&mut world);
        let laid = &world.resource::<Laid>().unwrap().0;
        assert!(laid.iter().all(|&egg| world.get::<Egg>(egg).is_some()));
        assert!(laid.iter().map(|egg| egg.index()).eq(1000..2000));
    }
}
