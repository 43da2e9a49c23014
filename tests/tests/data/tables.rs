//! Chunk sizes, alignment, bulk moves and memory.

use std::sync::Arc;

use ecs_core::prelude::*;

use crate::data::common::*;

#[derive(Component, Clone)]
struct Bytes<const N: usize>([u8; N]);

/// With it, the size of a row decides that of a chunk.
#[derive(Component, Clone, Copy, Default)]
#[component(chunk)]
struct BySize;

#[test]
fn chunk_with_a_value_holds_a_power_of_two_of_rows_and_at_least_one() {
    fn check<const N: usize>(capacity: usize) {
        let mut world = world();
        let ids = world.spawn_batch((0..130).map(|i| (Bytes([i; N]), Tag, Team(0), BySize)));
        let info = world.archetype_of(ids[0]).unwrap();
        assert_eq!(
            (info.chunk_capacity(), info.chunk_count()),
            (capacity, 130_usize.div_ceil(capacity))
        );
        world.despawn(ids[0]).unwrap();
        let first = world.query::<&Bytes<N>, ()>().iter().next().unwrap().0[N - 1];
        assert_eq!(first, 129, "the last row fills the hole");
    }
    check::<96>(128);
    check::<200>(64);
    check::<1000>(16);
    check::<20_000>(1);
}

#[test]
fn over_aligned_components_are_aligned() {
    #[derive(Component, Clone)]
    #[repr(align(32))]
    struct Empty;
    #[derive(Component, Clone)]
    #[repr(align(128))]
    struct Line(u8);
    #[system]
    fn record(mut commands: Commands) {
        commands.spawn((Health(0), Empty, Line(7)));
    }
    let mut world = world();
    world.spawn_batch(vec![(Empty, Line(7)); 200]);
    world.run_system(RecordSystem).unwrap();
    let query = world.query::<(&Empty, &Line), ()>();
    assert!(query.chunks().all(|(_, (a, b))| a.as_ptr().is_aligned() && b.as_ptr().is_aligned()));
    assert_eq!(query.iter().filter(|(_, line)| line.0 == 7).count(), 201);
}

#[test]
fn whole_tables_and_partial_runs_move_with_their_values_and_bits() {
    for count in [63, 64, 65, 300] {
        let mut world = world();
        let ids = world.spawn_batch((0..count).map(|i| (Health(i), Shield(i))));
        let is_on = |i: u32| i % 50 < 37;
        ids.iter().zip(0..).for_each(|(&id, i)| world.set_enabled::<Shield>(id, is_on(i)).unwrap());
        world.select::<()>().insert(Bytes([1; 900])).unwrap();
        world.select::<With<Shield>>().insert(Tag).unwrap();
        world.select::<()>().remove::<Bytes<900>>().unwrap();
        for (&id, i) in ids.iter().zip(0..) {
            assert_eq!(world.get(id), Some(&Health(i)));
            assert_eq!(
                [world.has::<Tag>(id), world.is_enabled::<Shield>(id).unwrap()],
                [is_on(i); 2]
            );
        }
    }
}

#[test]
fn unused_shared_values_are_freed_with_their_chunks() {
    #[derive(Component, PartialEq, Eq, Hash)]
    #[component(shared)]
    struct Mesh(u32, Arc<()>);
    let (mut world, live) = (world(), Arc::new(()));
    world.spawn_batch((0..500).map(|i| (Health(i), Mesh(i, live.clone()))));
    assert_eq!(world.query::<&Health, ()>().chunk_count(), 500);
    world.select::<()>().remove::<Mesh>().unwrap();
    assert_eq!(world.query::<&Health, ()>().unfiltered_chunk_count(), 4);
    assert_eq!(Arc::strong_count(&live), 1);
}

#[test]
fn queries_follow_tables_that_fill_and_empty_and_a_shared_filter_finds_its_own() {
    let (mut world, mut random) = (world(), fastrand::Rng::with_seed(11));
    let mut living = Vec::new();
    for _ in 0..ecs_tests::scaled(300, 20) {
        // Now and then more changes than the journal holds.
        for _ in 0..if random.u8(..30) == 0 { 600 } else { 3 } {
            let team = Team(random.u32(..20));
            match random.u8(..4) {
                0 => living.push(world.spawn((Bytes([0]), team))),
                1 => living.push(world.spawn((Bytes([0]), team, Tag))),
                _ if living.is_empty() => {}
                _ => world.despawn(living.swap_remove(random.usize(..living.len()))).unwrap(),
            }
        }
        let in_order = Vec::from_iter(world.archetypes().flat_map(|it| it.entities()));
        let team = Team(random.u32(..20));
        let mut query = world.query::<&Team, With<Bytes<1>>>();
        assert_eq!(Vec::from_iter(query.entities()), in_order);
        let describe = |chunk: Chunk<'_>| (chunk.index(), chunk.entities().to_vec());
        let of_team = query.chunks().filter(|(_, own)| **own == team);
        let expected = Vec::from_iter(of_team.map(|(chunk, _)| describe(chunk)));
        query.set_shared_filter(team);
        assert_eq!(Vec::from_iter(query.chunks().map(|(chunk, _)| describe(chunk))), expected);
    }
}
