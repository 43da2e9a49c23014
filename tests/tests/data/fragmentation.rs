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

#[test]
fn a_query_follows_its_tables_however_many_others_change_between_its_uses() {
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    struct Watched(usize);
    #[derive(Component)]
    struct Flag;
    let mut world = World::with_threads(1);
    let (bystander, mut expected) = (world.spawn(()), Vec::new());
    for others in [0, 1, 60, 63, 64, 65, 300] {
        // Each batch moves the column, and is followed by four changes to other tables at a time.
        let batch = expected.len()..2 * expected.len() + 10;
        world.spawn_batch(batch.clone().map(Watched));
        expected.extend(batch.map(Watched));
        for _ in 0..others {
            world.insert(bystander, Flag).unwrap();
            world.remove::<Flag>(bystander).unwrap();
        }
        assert!(world.query::<&Watched, ()>().iter().eq(&expected));
    }
}

#[test]
fn run_time_queries_that_take_turns_each_keep_up_with_the_world() {
    #[derive(Component)]
    struct Red;
    #[derive(Component)]
    struct Blue;
    let builder = ecs_core::QueryBuilder::new;
    let queries = [builder().all::<With<Red>>().build(), builder().all::<With<Blue>>().build()];
    let mut world = World::with_threads(1);
    for round in 1..=3 {
        world.spawn(Red);
        world.spawn_batch([Blue, Blue]);
        let counts = queries.each_ref().map(|query| world.query_with::<Entity>(query).count());
        assert_eq!(counts, [round, 2 * round]);
    }
}
