//! Worlds with very many archetypes.

use ecs_core::prelude::*;
use ecs_tests::scaled;

use crate::data::common::{Health, world};

#[derive(Component)]
struct Bit<const N: usize>;

#[test]
fn ten_thousand_empty_archetypes_add_no_chunk_to_a_query() {
    let mut world = world();
    let entity = world.spawn(Health(7));
    assert_eq!(world.query::<&Health, ()>().chunk_count(), 1);
    macro_rules! toggle {
        ($bit:expr, $($n:literal)*) => {
            match $bit {
                $($n if world.has::<Bit<$n>>(entity) => world.remove::<Bit<$n>>(entity),
                $n => world.insert(entity, Bit::<$n>),)*
                _ => unreachable!(),
            }
        };
    }
    // A Gray code reaches a new set of tags with each step.
    let steps: usize = scaled(10_000, 500);
    for step in 1..=steps {
        toggle!(step.trailing_zeros(), 0 1 2 3 4 5 6 7 8 9 10 11 12 13).unwrap();
    }

    assert_eq!(
        world.archetypes().filter(|archetype| archetype.entity_count() == 0).count(),
        steps + 1
    );
    let query = world.query::<&Health, ()>();
    assert_eq!(query.unfiltered_chunk_count(), 1);
    assert_eq!(query.iter().collect::<Vec<_>>(), [&Health(7)]);
}
