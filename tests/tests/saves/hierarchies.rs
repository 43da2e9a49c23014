//! Transforms and their links after a load.

use ecs_tests::scaled;
use ecs_transforms::prelude::*;

use crate::saves::common::*;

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

#[test]
fn links_that_changed_since_the_last_update_settle_as_they_would_have() {
    let (mut source, mut schedule) = (world(), transforms());
    let [root, doomed] = [(); 2].map(|()| source.spawn(STEP));
    let [moved, freed, dead, stays] = [(); 4].map(|()| source.spawn((STEP, Parent(root))));
    let orphan = source.spawn((STEP, Parent(doomed)));
    schedule.update(&mut source, 0.0).unwrap();
    source.set(moved, Parent(stays)).unwrap();
    source.remove::<Parent>(freed).unwrap();
    [dead, doomed].into_iter().for_each(|entity| source.despawn(entity).unwrap());
    source.spawn((STEP, Parent(root)));

    let mut world = world();
    let new = load(&mut world, &source.save().unwrap());
    transforms().update(&mut world, 0.0).unwrap();
    schedule.update(&mut source, 0.0).unwrap();
    assert_eq!([moved, freed, orphan].map(|old| x(&world, new(old))), [3.0, 1.0, 1.0]);
    assert_eq!(world.save().unwrap().as_bytes(), source.save().unwrap().as_bytes());
}

#[test]
fn a_part_of_a_tree_loads_as_a_tree() {
    let mut source = world();
    let root = source.spawn(STEP);
    let middle = source.spawn((STEP, Parent(root)));
    let [left, _right] = [(); 2].map(|()| source.spawn((STEP, Parent(middle))));
    transforms().update(&mut source, 0.0).unwrap();

    let mut world = busy_world();
    let new = load(&mut world, &source.save_entities(&[middle, left]).unwrap());
    assert_eq!(children(&world, new(middle)), [new(left)]);
    transforms().update(&mut world, 0.0).unwrap();
    assert!(!world.has::<Parent>(new(middle)));
    assert_eq!(x(&world, new(left)), 2.0);
}

#[test]
fn a_cycle_whose_lists_agree_with_it_is_still_found() {
    let mut source = world();
    let [a, b] = [(); 2].map(|()| source.spawn(STEP));
    source.insert(a, (Parent(b), Buffer::from([Child(b), Child(b)]))).unwrap();
    source.insert(b, (Parent(a), Buffer::from([Child(a)]))).unwrap();

    let (mut world, mut schedule) = (world(), transforms());
    let new = load(&mut world, &source.save().unwrap());
    assert!(schedule.update(&mut world, 0.0).unwrap_err().to_string().contains("cycle"));
    schedule.update(&mut world, 0.0).unwrap();
    assert_eq!(x(&world, new(a)) + x(&world, new(b)), 3.0);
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
