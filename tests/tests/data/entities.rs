//! Ids, archetypes, bundles and batches.

use ecs_core::QueryBuilder;
use ecs_core::prelude::*;

use crate::data::common::*;

#[test]
fn id_is_eight_bytes_and_null_never_exists() {
    let mut world = world();
    let entity = world.spawn(());
    assert_eq!((size_of::<Entity>(), Entity::NULL.to_bits()), (8, 0));
    assert_eq!(Entity::from_bits(entity.to_bits()), entity);
    assert!(world.contains(entity) && !world.contains(Entity::NULL));
}

#[test]
fn stale_id_does_not_reach_the_entity_that_reused_its_slot() {
    let endings: [fn(&mut World, Entity); 2] =
        [|world, old| world.despawn(old).unwrap(), |world, _| world.clear()];
    for end in endings {
        let mut world = world();
        let old = world.spawn(Health(1));
        end(&mut world, old);
        world.shrink_to_fit();
        let new = world.spawn(Health(2));
        assert_eq!(new.index(), old.index());
        assert_eq!((world.get::<Health>(old), world.get(new)), (None, Some(&Health(2))));
        assert!(!world.query::<&Health, ()>().contains(old));
    }
}

#[test]
fn archetype_ignores_order_and_nesting_and_can_be_made_ahead() {
    #[derive(Bundle)]
    struct Unit {
        rest: (Tag, (Shield,)),
        health: Health,
    }
    let mut world = world();
    world.reserve::<Unit>(100);
    let before = (world.archetypes().count(), world.allocated_bytes());
    world.spawn(Unit { rest: (Tag, (Shield(0),)), health: Health(0) });
    let ids = world.spawn_batch([(Health(1), Shield(1), Tag); 99]);
    assert_eq!(world.archetype_of(ids[0]).unwrap().entity_count(), 100);
    assert_eq!((world.archetypes().count(), world.allocated_bytes()), before);
}

#[test]
fn structural_changes_keep_other_values_and_bits() {
    let mut world = world();
    let entity = spawn_unshielded(&mut world);
    world.insert(entity, (Health(1), Team(1), Tag)).unwrap();
    world.insert(entity, Health(2)).unwrap();
    world.remove::<(Tag, Handle)>(entity).unwrap();
    assert_eq!((world.get(entity), world.get(entity)), (Some(&Health(2)), Some(&Team(1))));
    assert!(!world.has::<Tag>(entity) && !world.is_enabled::<Shield>(entity).unwrap());
}

#[test]
fn batch_spawns_what_is_yielded_whatever_the_size_hint() {
    struct Hinted(std::ops::Range<u32>, usize);
    impl Iterator for Hinted {
        type Item = Health;
        fn next(&mut self) -> Option<Health> {
            self.0.next().map(Health)
        }
        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }
    for (count, hint) in [(0, 0), (0, 9), (500, 1), (3, usize::MAX)] {
        let mut world = world();
        let ids = world.spawn_batch(Hinted(0..count, hint));
        assert_eq!((ids.len(), world.len()), (count as usize, count as usize));
        assert!(ids.iter().zip(0..).all(|(&id, i)| world.get(id) == Some(&Health(i))));
    }
}

#[test]
fn built_query_and_ids_of_another_world_read_nothing_wrong() {
    let (mut home, mut away) = (world(), world());
    let built = QueryBuilder::new().all::<With<Tag>>().build();
    let ids = home.spawn_batch([(Tag, Health(1)); 300]);
    away.spawn(Shield(7));
    assert_eq!(home.query_with::<&Health>(&built).count(), 300);
    assert!(away.query_with::<&Health>(&built).is_empty());
    assert!(ids.iter().all(|&id| away.get::<Health>(id).is_none()));
    away.spawn((Shield(8), Health(2), Tag));
    assert!(away.query_with::<&Health>(&built).iter().eq([&Health(2)]));
    assert!(!away.contains(Entity::from_bits(u64::MAX)));
}

#[test]
fn debug_shows_components_and_occupancy() {
    let mut world = world();
    let entity = spawn_unshielded(&mut world);
    assert_eq!(format!("{:?}", world.debug(entity)), format!("{entity} {{Shield(0) (disabled)}}"));
    assert!(format!("{world:?}").contains("[Shield]: 1 in 1 x 128 rows"), "{world:?}");
}

#[test]
fn schedule_refuses_another_world() {
    #[system]
    fn heal(mut wounded: Query<&mut Health>) {
        wounded.iter_mut().for_each(|health| health.0 += 1);
    }
    let (mut home, mut away, mut schedule) = (world(), world(), Schedule::new());
    let entity = away.spawn((Shield(0), Health(0)));
    schedule.add(HealSystem).update(&mut home, 0.1).unwrap();
    assert_refused(schedule.update(&mut away, 0.1), &["world"]);
    assert_eq!(away.get(entity), Some(&Health(0)));
}

#[test]
fn batch_that_no_world_can_hold_is_refused_before_any_is_spawned() {
    let mut world = world();
    assert_panics(|| world.spawn_batch((0..1 << 31).map(Health)), &["2147483648", "at most"]);
    assert_panics(|| world.spawn_batch(std::iter::repeat(Tag)), &["at most"]);
    assert!(world.is_empty());
}
