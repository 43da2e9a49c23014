//! Visiting entities from a list.

use ecs_core::prelude::*;

use crate::data::common::*;

#[test]
fn a_list_gives_what_looking_up_each_entity_gives() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut world = world();
    let mut ids = world.spawn_batch((0..200).map(|n| (Health(n), Shield(n), Team(n % 3))));
    ids.extend(world.spawn_batch((0..50).map(Health)));
    ids.extend([world.spawn(Tag), Entity::NULL]);
    world.despawn(ids[0]).unwrap();
    ids[1..200].iter().step_by(3).for_each(|&id| world.set_enabled::<Shield>(id, false).unwrap());

    for len in [0, 1, 31, 32, 33, 64, 500] {
        let list: Vec<_> = (0..len).map(|_| ids[rng.usize(..ids.len())]).collect();
        let mut query = world.query::<(Entity, &Health, Option<&Team>), Without<Shield>>();
        let own =
            |(id, health, team): (Entity, &Health, Option<&Team>)| (id, *health, team.copied());
        let found = |(place, &id)| Some((place, own(query.get(id)?)));
        let expected: Vec<_> = list.iter().enumerate().filter_map(found).collect();
        let mut seen = Vec::new();
        query.for_each_of(list.iter().copied(), |place, item| seen.push((place, own(item))));
        assert_eq!(seen, expected);
    }
}

#[test]
fn a_list_marks_only_the_chunks_of_its_entities_as_changed() {
    let mut world = world();
    let ids = world.spawn_batch((0..20_000).map(Health));
    let since = world.checkpoint();
    let list = [ids[9_000], ids[19_999], ids[9_000]];
    world.query::<&mut Health, ()>().for_each_of(list, |_, health| health.0 += 1);

    assert_eq!(world.get(ids[9_000]), Some(&Health(9_002)));
    let mut changed = world.query::<(), Changed<Health>>();
    let chunks: Vec<_> = changed.set_since(since).chunks().map(|(it, ())| it.index()).collect();
    assert_eq!(chunks, [9_000 / 128, 19_999 / 128]);
}
