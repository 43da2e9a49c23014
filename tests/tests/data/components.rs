//! Each kind of component, and singletons.

use std::rc::Rc;

use ecs_core::prelude::*;

use crate::data::common::*;

#[derive(Component, Clone)]
#[component(managed)]
struct Script(Rc<()>);

#[test]
fn generic_components_are_distinct_types() {
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Stat<T: Clone + Send + Sync + 'static>(T);
    let mut world = world();
    let source = world.spawn((Stat(1_u8), Stat(2_u64)));
    let copy = world.instantiate(source).unwrap();
    assert_eq!(world.get::<Stat<u8>>(copy).unwrap().0, 1);
    assert_eq!(world.get::<Stat<u64>>(copy).unwrap().0, 2);
}

#[test]
fn disabled_component_keeps_its_value_and_its_place() {
    let mut world = world();
    let entity = world.spawn(Shield(1));
    assert!(world.is_enabled::<Shield>(entity).unwrap());
    let structure = world.structure_counter::<Shield>();
    world.set_enabled::<Shield>(entity, false).unwrap();
    world.set(entity, Shield(2)).unwrap();
    assert_eq!(world.get(entity), Some(&Shield(2)));
    assert_eq!(world.structure_counter::<Shield>(), structure);
    assert!(world.has::<Shield>(entity) && !world.is_enabled::<Shield>(entity).unwrap());
}

#[test]
fn tags_and_buffers_can_be_enableable() {
    #[derive(Component)]
    #[component(enableable)]
    struct Awake;
    #[derive(Component)]
    #[component(buffer, enableable)]
    struct Step;
    let mut world = world();
    let entity = world.spawn((Awake, Buffer::from([Step])));
    world.set_enabled::<Buffer<Step>>(entity, false).unwrap();
    assert_eq!(matching::<(With<Awake>, WithDisabled<Buffer<Step>>)>(&mut world), [entity]);
}

#[test]
fn equal_shared_values_are_stored_once_and_group_entities() {
    let mut world = world();
    let [a, b] = [1, 2].map(|team| world.spawn(Team(team)));
    let other = world.spawn((Team(1), Tag));
    assert!(std::ptr::eq::<Team>(world.get(a).unwrap(), world.get(other).unwrap()));
    assert_eq!(world.archetype_of(a).unwrap().chunk_count(), 2);
    world.set(b, Team(1)).unwrap();
    assert_eq!(world.archetype_of(a).unwrap().chunk_count(), 1);
}

#[test]
fn setting_an_equal_shared_value_does_nothing() {
    let mut world = world();
    let entity = world.spawn(Team(1));
    let since = world.checkpoint();
    world.set(entity, Team(1)).unwrap();
    assert_eq!(world.change_version::<Team>(entity), Some(since));
    assert_eq!(world.order_version(entity), Some(since));
}

#[test]
fn buffer_spills_past_its_inline_capacity_and_follows_its_entity() {
    #[derive(Component)]
    #[component(buffer)]
    struct Word(u64);
    assert_eq!((Buffer::<Word>::new().capacity(), Buffer::<Item>::new().capacity()), (16, 2));
    let mut world = world();
    let entity = world.spawn(Buffer::from([Item(0), Item(1)]));
    world.get_mut::<Buffer<Item>>(entity).unwrap().push(Item(2));
    world.insert(entity, Tag).unwrap();
    let buffer = world.get::<Buffer<Item>>(entity).unwrap();
    assert_eq!((&**buffer, buffer.capacity()), (&[0, 1, 2].map(Item)[..], 8));
}

#[test]
fn chunk_value_belongs_to_the_chunk() {
    #[derive(Component, Clone, Default, Debug, PartialEq)]
    #[component(chunk)]
    struct Bounds(u32);
    let mut world = world();
    let ids = world.spawn_batch(vec![Bounds(0); 129]);
    world.get_chunk_mut::<Bounds>(ids[0]).unwrap().0 = 7;
    assert_eq!((world.get(ids[127]), world.get(ids[128])), (Some(&Bounds(7)), Some(&Bounds(0))));
    world.insert(ids[0], Tag).unwrap();
    assert_eq!((world.get(ids[0]), world.get(ids[128])), (Some(&Bounds(0)), Some(&Bounds(7))));
}

#[test]
fn cleanup_components_of_every_kind_outlive_despawn_until_the_last_is_removed() {
    #[derive(Component, PartialEq, Eq, Hash)]
    #[component(shared, cleanup)]
    struct Pool(u32);
    #[derive(Component)]
    #[component(buffer, cleanup)]
    struct Socket;
    #[derive(Component, Default)]
    #[component(chunk, cleanup)]
    struct Page;
    let mut world = world();
    let entity = world.spawn((Health(1), Handle(2), Pool(3), Buffer::from([Socket]), Page));
    world.despawn(entity).unwrap();
    world.despawn(entity).unwrap();
    assert_eq!(matching::<(With<Handle>, Without<Health>)>(&mut world), [entity]);
    assert_eq!(world.get::<Pool>(entity).unwrap().0, 3);
    assert_refused(world.instantiate(entity), &["only its cleanup components remain"]);
    world.remove::<(Handle, Pool, Page)>(entity).unwrap();
    assert!(world.contains(entity) && !world.is_living(entity));
    world.remove::<Buffer<Socket>>(entity).unwrap();
    assert!(!world.contains(entity));
}

#[test]
fn removing_cleanup_from_a_living_entity_frees_nothing() {
    let mut world = world();
    let entity = world.spawn(Handle(1));
    world.remove::<Handle>(entity).unwrap();
    assert!(world.is_living(entity));
}

#[test]
fn managed_value_is_cloned_and_released_once() {
    let (mut world, host) = (world(), Rc::new(()));
    let source = world.spawn(Script(host.clone()));
    let copy = world.instantiate(source).unwrap();
    assert_eq!(Rc::strong_count(&world.get::<Script>(copy).unwrap().0), 3);
    world.remove::<Script>(source).unwrap();
    world.despawn(copy).unwrap();
    assert_eq!(Rc::strong_count(&host), 1);
}

#[test]
fn managed_value_is_neither_used_nor_dropped_on_another_thread() {
    let (mut world, host) = (world(), Rc::new(()));
    let entity = world.spawn(Script(host.clone()));
    assert_panics(|| world.query::<&Script, ()>().par_for_each(|_| {}), &["`Script`", "managed"]);
    let abroad = std::thread::spawn(move || {
        assert_panics(|| world.get::<Script>(entity).is_some(), &["`Script` is managed"]);
        assert_panics(|| world.instantiate(entity), &["`Script` is managed"]);
    });
    abroad.join().unwrap();
    assert_eq!(Rc::strong_count(&host), 2);
    Schedule::new().update(&mut World::with_threads(1), 0.0).unwrap();
    assert_eq!(Rc::strong_count(&host), 1, "it came home");
}

#[test]
fn singleton_needs_exactly_one_visible_owner() {
    let mut world = world();
    world.spawn((Health(0), Prefab));
    assert_eq!(world.find_single::<Health>().unwrap(), None);
    assert_refused(world.single::<Health>(), &["`Health`", "no entity has it"]);
    let owner = world.spawn_single(Health(1)).unwrap().to_string();
    world.single_mut::<Health>().unwrap().0 += 1;
    assert_eq!(world.single::<Health>().unwrap(), &Health(2));
    assert_refused(world.spawn_single(Health(3)), &[&owner, "has it already"]);
    world.spawn(Health(4));
    assert_refused(world.find_single::<Health>(), &[&owner, "both"]);
    assert_refused(world.spawn_single(Shield(0)), &["`Shield`", "enableable"]);
}

#[test]
fn buffer_may_keep_nothing_inline() {
    #[derive(Component, Clone, Debug, PartialEq)]
    #[component(buffer = 0)]
    struct Name(String);
    let mut world = world();
    let source = world.spawn(Buffer::<Name>::new());
    world.get_mut::<Buffer<Name>>(source).unwrap().push(Name("orc".into()));
    let copy = world.instantiate(source).unwrap();
    assert_eq!(world.get(copy), Some(&Buffer::from([Name("orc".into())])));
}

#[test]
fn archetype_can_have_more_than_sixteen_shared_types() {
    #[derive(Component, PartialEq, Eq, Hash)]
    #[component(shared)]
    struct Layer<const N: usize>(usize);
    let mut world = world();
    let entity = world.spawn(());
    macro_rules! check {
        ($($n:literal)*) => {
            $(world.insert(entity, Layer::<$n>($n)).unwrap();)*
            $(assert_eq!(world.get::<Layer<$n>>(entity).unwrap().0, $n);)*
        };
    }
    check!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
}
