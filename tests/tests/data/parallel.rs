//! Blocking parallel loops.

use ecs_core::prelude::*;

use crate::data::common::*;

fn crowd(threads: usize) -> (World, Vec<Entity>) {
    let mut world = World::with_threads(threads);
    let ids = world.spawn_batch((0..5000).map(|i| (Health(i), Shield(0), Team(i % 2))));
    ids.iter().step_by(3).for_each(|&id| world.set_enabled::<Shield>(id, false).unwrap());
    (world, ids)
}

#[test]
fn parallel_loops_visit_each_match_once_and_fill_in_order() {
    for threads in [1, 4] {
        let (mut world, ids) = crowd(threads);
        let mut query = world.query::<(&Health, &mut Shield), ()>();
        query.par_for_each(|(_, shield)| shield.0 += 1);
        query.par_for_each_chunk(|chunk, (_, shields)| {
            chunk.enabled().for_each(|row| shields[row].0 += 1);
        });
        let mut filled = vec![7];
        query.par_fill(&mut filled, |(health, _)| health.0);
        assert!(query.iter().map(|(health, _)| health.0).eq(filled));
        for (i, &id) in ids.iter().enumerate() {
            assert_eq!(world.get(id), Some(&Shield(if i % 3 == 0 { 0 } else { 2 })));
        }
    }
}

#[test]
fn distinct_hands_each_entity_out_once_per_round() {
    let (mut world, ids) = crowd(1);
    let mut query = world.query::<&mut Health, ()>();
    for _ in 0..300 {
        query.distinct().take(ids[0]).unwrap().0 += 1;
    }
    let distinct = query.distinct();
    std::thread::scope(|scope| {
        for half in ids.chunks(2500) {
            scope.spawn(|| half.iter().for_each(|&id| distinct.take(id).unwrap().0 += 1));
        }
    });
    assert_panics(|| distinct.take(ids[9]), &["taken twice"]);
    assert_panics(|| distinct.read(ids[9]), &["both taken and read"]);
    assert!(distinct.take(Entity::NULL).is_none());
    drop(distinct);
    let distinct = query.distinct();
    assert_eq!([(); 2].map(|()| distinct.read(ids[9])), [Some(&Health(10)); 2]);
    assert_panics(|| distinct.take(ids[9]), &["both taken and read"]);
    drop(distinct);
    assert_eq!((world.get(ids[0]), world.get(ids[9])), (Some(&Health(301)), Some(&Health(10))));
}

#[test]
fn batch_size_of_zero_is_refused() {
    assert_panics(|| World::with_threads(2).workers().for_each_range(9, 0, |_| {}), &["batch"]);
}
