//! Matching, order, run-time filters and selections.

use ecs_core::QueryBuilder;
use ecs_core::prelude::*;

use crate::data::common::*;

#[test]
fn filters_tell_missing_enabled_and_disabled_apart() {
    let world = &mut world();
    let (missing, on, off) = (world.spawn(()), world.spawn(Shield(0)), spawn_unshielded(world));
    assert_eq!(matching::<With<Shield>>(world), [on]);
    assert_eq!(matching::<Or<(With<Shield>, With<Tag>)>>(world), [on]);
    assert_eq!(matching::<Without<Shield>>(world), [missing, off]);
    assert_eq!(matching::<WithDisabled<Shield>>(world), [off]);
    assert_eq!(matching::<Present<Shield>>(world), [on, off]);
    assert_eq!(matching::<Absent<Shield>>(world), [missing]);
    assert_eq!(matching::<(With<Shield>, IgnoreEnabled)>(world), [on, off]);
    assert_eq!(matching::<(Without<Shield>, IgnoreEnabled)>(world), [missing, off]);
    assert_eq!(matching::<(WithDisabled<Shield>, IgnoreEnabled)>(world), [off]);
}

#[test]
fn data_needs_an_enabled_component_unless_a_filter_says_otherwise() {
    let mut world = world();
    let entity = spawn_unshielded(&mut world);
    assert!(world.query::<&Shield, ()>().is_empty());
    assert!(world.query::<EnabledMut<Shield>, ()>().is_empty());
    assert!(!world.query::<Enabled<Shield>, Present<Shield>>().get(entity).unwrap().get());
    for mut bit in world.query::<EnabledMut<Shield>, WithDisabled<Shield>>() {
        bit.set(true);
    }
    assert_eq!(matching::<With<Shield>>(&mut world), [entity]);
}

#[test]
fn prefabs_and_disabled_entities_are_hidden_separately() {
    let world = &mut world();
    let (prefab, disabled) = (world.spawn(Prefab), world.spawn(Disabled));
    let both = world.spawn((Prefab, Disabled, Health(1)));
    assert_eq!(matching::<()>(world), []);
    assert_eq!(matching::<IncludePrefabs>(world), [prefab]);
    assert_eq!(matching::<With<Disabled>>(world), [disabled]);
    assert_eq!(matching::<(With<Prefab>, IncludeDisabled)>(world), [prefab, both]);
    assert_eq!(world.get(both), Some(&Health(1)));
}

#[test]
fn union_visits_each_entity_once_in_archetype_order_and_sees_new_archetypes() {
    let mut world = world();
    let tagged = QueryBuilder::new().all::<With<Tag>>().build();
    let union = tagged.or(&QueryBuilder::new().any::<With<Health>>().any::<With<Team>>().build());
    assert!(world.query_with::<Entity>(&union).is_empty());
    let (a, b, c) = (world.spawn(Tag), world.spawn((Tag, Health(0))), world.spawn(Tag));
    world.spawn(Shield(0));
    assert_eq!(world.query_with::<Entity>(&union).iter().collect::<Vec<_>>(), [a, c, b]);
    assert_eq!(world.select::<()>().with_query(&union).despawn().unwrap(), 3);
}

#[test]
fn conditions_that_are_added_twice_must_both_hold() {
    let hurt = QueryBuilder::new().any::<With<Health>>().any::<With<Shield>>().build();
    let marked = QueryBuilder::new().any::<With<Tag>>().any::<With<Team>>().build();
    let bare = QueryBuilder::new().all::<(Absent<Health>, Absent<Tag>)>().build();
    for deferred in [false, true] {
        let mut world = world();
        let both = [world.spawn((Health(0), Tag)), world.spawn((Shield(0), Team(1)))];
        let rest = [world.spawn(Health(0)), world.spawn(Tag), world.spawn(())];
        assert!(world.query_with::<Entity>(&hurt.and(&marked)).iter().eq(both));
        let unions = hurt.or(&bare).and(&marked.or(&bare));
        assert!(world.query_with::<Entity>(&unions).iter().eq([rest[2], both[0], both[1]]));

        if deferred {
            let mut buffer = CommandBuffer::new();
            buffer.select::<()>().with_query(&hurt).with_query(&marked).despawn();
            buffer.playback(&mut world).unwrap();
        } else {
            world.select::<()>().with_query(&hurt).with_query(&marked).despawn().unwrap();
        }
        assert_eq!(matching::<()>(&mut world), [rest[2], rest[0], rest[1]]);
    }
}

#[test]
fn run_time_filters_combine_until_reset() {
    #[derive(Component, PartialEq, Eq, Hash)]
    #[component(shared)]
    struct Zone(u32);
    let mut world = world();
    let ids = world.spawn_batch((0..6).map(|i| (Health(0), Team(i % 2), Zone(i / 2))));
    let since = world.checkpoint();
    world.set(ids[1], Health(1)).unwrap();
    world.set(ids[2], Health(1)).unwrap();
    world.spawn((Health(0), Team(1), Zone(2)));
    let mut query = world.query::<&Health, ()>();
    assert_eq!(query.set_since(since).set_shared_filter(Team(1)).count(), 4);
    assert_eq!(query.set_order_filter().count(), 2);
    assert_eq!(query.set_change_filter::<Health>().count(), 3);
    assert_eq!(query.set_shared_filter(Zone(0)).entities().collect::<Vec<_>>(), [ids[1]]);
    assert!(query.set_shared_filter(Zone(9)).is_empty());
    assert_eq!((query.unfiltered_count(), query.reset_filters().count()), (7, 7));
    assert_panics(|| query.set_change_filter::<Shield>().count(), &["`Shield`"]);
}

#[test]
fn counts_respect_bits_and_masks_do_not() {
    let mut world = world();
    let off = spawn_unshielded(&mut world);
    assert!(world.mask::<With<Shield>>().matches(off));
    let (on, bare) = (world.spawn((Shield(1), Tag)), world.spawn(Tag));
    let query = world.query::<&Shield, ()>();
    assert_eq!((query.count(), query.chunk_count()), (1, 1));
    assert_eq!((query.unfiltered_count(), query.unfiltered_chunk_count()), (2, 2));
    assert!(query.contains(on) && !query.contains(off));
    world.despawn(off).unwrap();
    let mask = world.mask::<With<Shield>>();
    assert_eq!([on, off, bare].map(|entity| mask.matches(entity)), [true, false, false]);
}

#[test]
fn arrays_line_up_and_copy_back_only_at_the_same_length() {
    let mut world = world();
    world.spawn_batch((0..4).map(|i| (Health(i), Team(i % 2))));
    let mut query = world.query::<&mut Health, ()>();
    let ids: Vec<_> = query.entities().collect();
    let values: Vec<_> = query.iter().map(|health| Health(health.0 + 10)).collect();
    assert_panics(|| query.copy_from_slice(&values[1..]), &["3 values of `Health` to 4"]);
    query.copy_from_slice(&values);
    assert!(ids.iter().zip(&values).all(|(&id, value)| world.get(id) == Some(value)));
}

#[test]
fn two_entities_can_be_borrowed_at_once_but_not_one_twice() {
    let mut world = world();
    let [a, b] = [1, 2].map(|i| world.spawn(Health(i)));
    let mut query = world.query::<&mut Health, ()>();
    let [first, second] = query.get_many_mut([a, b]).unwrap();
    std::mem::swap(first, second);
    assert_refused(query.get_many_mut([a, b, a]), &[&a.to_string(), "twice"]);
    assert_eq!(world.get(a), Some(&Health(2)));
}

#[test]
fn selection_respects_shared_values_and_bits_except_when_enabling() {
    let mut world = world();
    let ids = world.spawn_batch((0..4).map(|i| (Shield(i), Team(i % 2))));
    world.set_enabled::<Shield>(ids[1], false).unwrap();
    assert_eq!(world.select::<With<Shield>>().with_shared(Team(1)).insert(Team(2)).unwrap(), 1);
    assert_eq!(world.get(ids[3]), Some(&Team(2)));
    let count = world.select::<With<Shield>>().with_shared(Team(1)).set_enabled::<Shield>(true);
    assert_eq!((count.unwrap(), matching::<With<Shield>>(&mut world).len()), (1, 4));
}

#[test]
fn leaky_forgotten_borrows_leave_the_world_usable() {
    let mut world = world();
    let entity = world.spawn(Health(1));
    std::mem::forget(world.query::<&mut Health, ()>().distinct());
    world.insert(entity, Tag).unwrap();
    assert_eq!(world.query::<&mut Health, ()>().distinct().take(entity), Some(&mut Health(1)));
}

#[test]
fn optional_data_narrows_nothing_and_finds_disabled_components() {
    let mut world = world();
    world.spawn(());
    spawn_unshielded(&mut world);
    let query = world.query::<(Option<&Shield>, Has<Shield>, Option<Enabled<Shield>>), ()>();
    let found: Vec<_> =
        query.iter().map(|(a, b, c)| (a.is_some(), b.get(), c.map(Enabled::get))).collect();
    assert_eq!(found, [(false, false, None), (true, true, Some(false))]);
}

#[test]
fn filter_of_a_system_ends_with_its_run() {
    #[derive(Default)]
    struct Census(Vec<usize>);
    #[system]
    impl Census {
        fn update(&mut self, mut members: Query<&Team>) {
            self.0.push(members.count());
            self.0.push(members.set_shared_filter(Team(1)).count());
        }
    }
    let (mut world, mut schedule) = (world(), Schedule::new());
    world.spawn_batch([1, 2, 2].map(Team));
    schedule.add(Census::default());
    (0..2).for_each(|_| schedule.update(&mut world, 0.1).unwrap());
    assert_eq!(schedule.get::<Census>().unwrap().0, [3, 1, 3, 1]);
}
