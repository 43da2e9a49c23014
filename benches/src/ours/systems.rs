//! The cost of running a system.

use ecs_core::prelude::*;

use super::common::{Game, entry};
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::components::Counter;

#[system]
fn count<const TENS: usize, const ONES: usize>(mut counter: ResMut<Counter>) {
    counter.0 += 1;
}

/// A schedule holds one system of each type, so there are at most a hundred of these.
pub fn tiny(systems: usize) -> Contestant {
    let mut game = Game::new(1);
    game.world.insert_resource(Counter::default());
    macro_rules! add {
        ($($tens:literal)*) => { $(add!($tens: 0 1 2 3 4 5 6 7 8 9);)* };
        ($tens:literal: $($ones:literal)*) => {$(
            if 10 * $tens + $ones < systems {
                game.schedule.add(CountSystem::<$tens, $ones>::default());
            }
        )*};
    }
    add!(0 1 2 3 4 5 6 7 8 9);
    entry("schedule", game)
        .run(Game::frame)
        .checksum(|game| Checksum::of_total(game.world.resource::<Counter>().unwrap().0))
}
