//! A small query in a world of archetypes that it does not match.
//!
//! Each of those has one entity, with one of the query's two components, so
//! that an index by component does not rule it out.

use ecs_core::prelude::*;

use super::common::{Game, entry};
use super::loops;
use crate::contestant::{Contestant, FOR_LOOP};
use crate::work::components::{Position, Velocity};
use crate::work::kernels::{Kernel, Move};

#[derive(Component)]
struct Bit<const N: usize>;

/// Ways to apply [`Move`] to `size` entities, beside `archetypes` other archetypes.
pub fn moving(archetypes: usize, size: usize) -> [Contestant; 2] {
    let variant = |name, run: fn(&mut Game)| {
        let mut game = Game::new(1).with(loops::AdvanceSystem);
        game.world.spawn_batch((0..size).map(Move::entity));
        for number in 0..archetypes {
            add_archetype(&mut game.world, number);
        }
        let filled = game.world.archetypes().filter(|it| it.entity_count() > 0).count();
        assert_eq!(filled, 1 + archetypes, "there are too few tags");
        entry(name, game).run(run).checksum(|game| {
            game.world.query::<&Position, With<Velocity>>().iter().map(Move::checksum).sum()
        })
    };
    [
        variant("frame of one job", Game::frame),
        variant(FOR_LOOP, |game| {
            for (position, velocity) in game.world.query::<(&mut Position, &Velocity), ()>() {
                Move::apply(position, velocity);
            }
        }),
    ]
}

/// Spawns an entity with a tag for each set bit of `number`.
fn add_archetype(world: &mut World, number: usize) {
    let entity = world.spawn(Position::default());
    macro_rules! tag {
        ($($bit:literal)*) => {$(
            if number & (1 << $bit) != 0 {
                world.insert(entity, Bit::<$bit>).unwrap();
            }
        )*};
    }
    tag!(0 1 2 3 4 5 6 7 8 9 10 11 12 13);
}
