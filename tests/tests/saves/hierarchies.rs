//! Transforms and their links after a load.

use ecs_tests::scaled;
use ecs_transforms::prelude::*;

use crate::saves::common::*;
use crate::saves::forge::*;

const STEP: (LocalTransform, LocalToWorld) =
    (LocalTransform { position: Vec3::X, ..LocalTransform::IDENTITY }, LocalToWorld::IDENTITY);

fn transforms() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add_all(TransformSystems);
    schedule
}

fn x(world: &World, entity: Entity) -> f32 {
    world.get::<LocalToWorld>(entity).unwrap().position().x
}

fn children(world: &World, parent: Entity) -> Vec<Entity> {
    world.get::<Buffer<Child>>(parent).into_iter().flatten().map(|child| child.0).collect()
}

#[test]
fn a_chain_100_000_deep_is_saved_loaded_moved_and_destroyed() {
    let mut source = world();
    let root = source.spawn(STEP);
    let depth = scaled(100_000, 2_000);
    let leaf = (1..depth).fold(root, |parent, _| source.spawn((STEP, Parent(parent))));
    transforms().update(&mut source, 0.0).unwrap();
    let save = source.save().unwrap();
    assert!(save.left_out().is_empty(), "{save:?}");

    let (mut world, mut schedule) = (busy_world(), transforms());
    let bystanders = world.len();
    schedule.update(&mut world, 0.0).unwrap();
    let new = load(&mut world, &save);
    assert_eq!(x(&world, new(leaf)), depth as f32);
    world.get_mut::<LocalTransform>(new(root)).unwrap().position.x = 6.0;
    schedule.update(&mut world, 0.0).unwrap();
    assert_eq!(x(&world, new(leaf)), depth as f32 + 5.0);

    world.despawn_tree(new(root)).unwrap();
    schedule.update(&mut world, 0.0).unwrap();
    assert_eq!(world.len(), bystanders);
}

#[test]
fn children_keep_their_order_and_can_be_reparented() {
    let (mut source, mut schedule) = (world(), transforms());
    let [root, a, b, c] = [(); 4].map(|()| source.spawn(STEP));
    for child in [c, a, b] {
        source.insert(child, Parent(root)).unwrap();
        schedule.update(&mut source, 0.0).unwrap();
    }
    let (mut world, mut schedule) = (busy_world(), transforms());
    let new = load(&mut world, &source.save().unwrap());
    let [root, a, b, c] = [root, a, b, c].map(new);
    assert_eq!(children(&world, root), [c, a, b]);
    schedule.update(&mut world, 0.0).unwrap();
    assert_eq!(children(&world, root), [c, a, b]);

    world.set(a, Parent(b)).unwrap();
    schedule.update(&mut world, 0.0).unwrap();
    assert_eq!((children(&world, root), children(&world, b)), (vec![c, b], vec![a]));
    assert_eq!(x(&world, a), 3.0);
}

/// The file is of format 1, from when the lists followed `Parent` an update late. Never rewrite it.
///
/// At the last update `root` had the children `first`, `moved`, `freed`, `dead` and `last`, `orphan` was under `doomed`,
/// and `egg` under `hen`. Then `moved` went under `last`, `freed` lost its parent, `late` joined `root` without a
/// matrix, `hen` went under `egg`, and `dead` and `doomed` were despawned.
#[test]
fn lists_that_lag_behind_their_links_are_put_right_by_a_load() {
    let mut world = busy_world();
    let bystanders = world.len();
    let loaded = world.load(include_bytes!("unsettled_hierarchy.save")).unwrap();
    let [root, doomed, moved, freed, last, first, orphan, late, hen, egg] =
        loaded.entities().try_into().unwrap();
    assert_eq!([root, last].map(|it| children(&world, it)), [vec![first, last, late], vec![moved]]);
    assert_eq!((world.contains(doomed), world.len()), (false, bystanders + 9));

    let [dropped] = loaded.dropped_links() else { panic!("one edge closes the cycle") };
    assert_eq!(dropped.link, "Parent");
    assert!([(hen, egg), (egg, hen)].contains(&(dropped.source, dropped.target)));
    transforms().update(&mut world, 0.0).unwrap();
    let all = [moved, freed, orphan, late, dropped.source, dropped.target];
    assert_eq!(all.map(|it| x(&world, it)), [3.0, 1.0, 1.0, 2.0, 1.0, 2.0]);
}

#[test]
fn a_part_of_a_tree_loads_as_a_tree() {
    let mut source = world();
    let root = source.spawn(STEP);
    let middle = source.spawn((STEP, Parent(root)));
    let [left, right] = [(); 2].map(|()| source.spawn((STEP, Parent(middle))));
    transforms().update(&mut source, 0.0).unwrap();

    let mut world = busy_world();
    let new = load(&mut world, &source.save_entities(&[middle]).unwrap());
    assert_eq!(children(&world, new(middle)), [left, right].map(&new));
    transforms().update(&mut world, 0.0).unwrap();
    assert!(!world.has::<Parent>(new(middle)));
    assert_eq!(x(&world, new(left)), 2.0);
}

#[test]
fn a_component_that_became_a_link_has_its_sources_in_the_order_of_the_save() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(link, save = "test.became_a_link")]
    struct Admires(Entity);

    let heading = heading("test.became_a_link", json!({"entities": [1, 2]}));
    let mut world = busy_world();
    let loaded = world.load(&forge_packed(&[(heading, array(&[reference(2); 2]))])).unwrap();
    assert_eq!(
        world.get::<Sources<Admires>>(loaded.entities()[1]).unwrap()[..],
        *loaded.entities()
    );
}

#[test]
fn two_members_of_a_set_on_one_saved_entity_are_refused() {
    #[component_set]
    struct Weather;
    #[derive(Component, Serialize, Deserialize)]
    #[component(exclusive = Weather, save = "test.rain")]
    struct Rain(u8);
    #[derive(Component, Serialize, Deserialize)]
    #[component(exclusive = Weather, save = "test.snow")]
    struct Snow(u8);

    let sections =
        ["test.rain", "test.snow"].map(|name| (heading(name, json!({})), pack(&json!([1]))));
    let mut world = world();
    let result = world.load(&forge_packed(&sections));
    ecs_tests::assert_fails(
        result,
        ecs_core::ErrorKind::ChangedComponent,
        &["Rain", "Snow", "Weather"],
    );
    assert!(world.is_empty());
}

#[test]
fn a_loaded_prefab_gives_instances_with_their_own_hierarchy() {
    let mut source = world();
    let tank = source.spawn((STEP, Prefab));
    let turret = source.spawn((STEP, Prefab, Parent(tank)));
    source.insert(tank, Buffer::from([tank, turret].map(LinkedEntityGroup))).unwrap();

    let mut world = busy_world();
    let tank = load(&mut world, &source.save().unwrap())(tank);
    let copy = world.instantiate(tank).unwrap();
    transforms().update(&mut world, 0.0).unwrap();
    let [its_turret] = children(&world, copy).try_into().unwrap();
    assert_eq!(x(&world, its_turret), 2.0);
}

#[test]
fn the_members_of_a_hierarchy_keep_their_chunk_values() {
    let mut source = world();
    let root = source.spawn(STEP);
    let members = source.spawn_batch((0..150).map(|_| (STEP, Parent(root), Bounds(0))));
    transforms().update(&mut source, 0.0).unwrap();
    members.iter().for_each(|&it| source.set(it, Bounds(it.index())).unwrap());

    let mut world = world();
    let new = load(&mut world, &source.save().unwrap());
    transforms().update(&mut world, 0.0).unwrap();
    members.iter().for_each(|&it| assert_eq!(world.get::<Bounds>(new(it)), source.get(it)));
}

#[derive(Component, Serialize, Deserialize)]
#[component(save = "test.rail")]
#[write_group(LocalToWorld)]
struct Rail(f32);

impl LocalMatrix for Rail {
    fn local_matrix(&self) -> Mat4 {
        Mat4::from_translation(self.0 * Vec3::X)
    }
}

#[test]
fn a_custom_transform_is_plugged_in_again() {
    let update = |world: &mut World| {
        transforms().add(CustomTransformSystem::<Rail>::default()).update(world, 0.0).unwrap();
    };
    let mut source = world();
    let cart = source.spawn((Rail(4.0), LocalToWorld::IDENTITY));
    let rider = source.spawn((STEP, Parent(cart)));
    update(&mut source);
    let save = source.save().unwrap();
    assert!(save.left_out().is_empty(), "{save:?}");

    let mut world = world();
    let new = load(&mut world, &save);
    world.set(new(cart), Rail(9.0)).unwrap();
    update(&mut world);
    assert_eq!(x(&world, new(rider)), 10.0);
}
