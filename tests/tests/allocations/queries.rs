//! A warm query allocates nothing.

use ecs_core::prelude::*;
use ecs_core::{DynamicQuery, QueryBuilder};
use stats_alloc::Region;

use crate::ALLOCATOR;

#[derive(Component)]
struct Score(usize);

#[derive(Component)]
#[component(enableable)]
struct Awake;

#[derive(Component, PartialEq, Eq, Hash)]
#[component(shared)]
struct Team(usize);

fn run_queries(world: &mut World, built: &DynamicQuery, ids: &[Entity], out: &mut Vec<usize>) {
    let mut query = world.query::<&mut Score, With<Awake>>();
    query.iter_mut().for_each(|score| score.0 += 1);
    query.par_for_each(|score| score.0 += 1);
    query.par_fill(out, |score| score.0);
    assert_eq!(query.chunks().map(|(chunk, _)| chunk.enabled().len()).sum::<usize>(), 999);
    assert!(query.get_many_mut([ids[1], ids[2]]).is_ok());
    assert!(query.distinct().take(ids[1]).is_some());
    assert_eq!(query.set_shared_filter(Team(1)).set_change_filter::<Score>().count(), 500);
    assert_eq!(world.query_with::<&Score>(built).iter().count(), 1);
    assert!(world.mask::<With<Team>>().matches(ids[0]));
}

#[test]
fn warm_query_allocates_nothing() {
    let _turn = crate::take_turn();
    let mut world = World::with_threads(1);
    let ids = world.spawn_batch((0..1000).map(|i| (Score(i), Awake, Team(i % 2))));
    world.set_enabled::<Awake>(ids[0], false).unwrap();
    let (built, mut out) = (QueryBuilder::new().all::<Without<Awake>>().build(), Vec::new());
    run_queries(&mut world, &built, &ids, &mut out);

    // The test harness allocates on a thread of its own, which can spoil a round.
    let rounds = (0..20).map(|_| {
        let region = Region::new(ALLOCATOR);
        run_queries(&mut world, &built, &ids, &mut out);
        region.change().allocations + region.change().reallocations
    });
    assert!(rounds.filter(|&allocations| allocations == 0).count() >= 15);
}
