//! Queries from a shared borrow of a world.

use ecs_core::ReadOnly;
use ecs_core::prelude::*;

#[derive(Component)]
struct Position(u32);

#[derive(Component)]
struct Tag;

#[aspect]
struct Body<'a> {
    position: &'a mut Position,
}

#[system(parallel, no_bootstrap)]
fn step(position: &mut Position) {
    position.0 += 1;
}

fn sum(world: &World) -> u32 {
    world.query_ref::<&Position, ()>().iter().map(|position| position.0).sum()
}

#[test]
fn they_nest_with_each_other_and_with_get() {
    let mut world = World::new();
    world.spawn_batch((1..=3).map(Position));
    let mut products = 0;
    for (entity, outer) in world.query_ref::<(Entity, &Position), ()>() {
        for (_, inner) in &world.query_ref::<(Entity, &Position), ()>() {
            products += outer.0 * inner.0;
        }
        assert_eq!(world.get::<Position>(entity).unwrap().0, outer.0);
        assert_eq!(
            world.query_ref::<ReadOnly<Body>, ()>().get(entity).unwrap().position.0,
            outer.0
        );
        assert_eq!(sum(&world), 6);
    }
    assert_eq!(products, 36);
    world.query::<Body, ()>().iter_mut().for_each(|body| body.position.0 = 0);
    assert_eq!(sum(&world), 0);
}

#[test]
fn they_wait_for_jobs_and_follow_structural_changes() {
    let mut world = World::with_threads(4);
    let first = world.spawn_batch((0..50_000).map(|_| Position(0)))[0];
    for round in 1..=5 {
        world.jobs().parallel(StepSystem);
        assert_eq!(sum(&world), round * 50_000);
        if round % 2 == 1 { world.insert(first, Tag) } else { world.remove::<Tag>(first) }.unwrap();
        assert_eq!(sum(&world), round * 50_000);
        world.shrink_to_fit();
    }
}

#[test]
fn they_change_nothing_and_can_look_back() {
    let mut world = World::new();
    let (tagged, _) = (world.spawn((Position(1), Tag)), world.spawn(Position(2)));
    let before = world.checkpoint();
    let changed = |world: &World| {
        Vec::from_iter(world.query_ref::<Entity, Changed<Position>>().since(before))
    };
    assert_eq!((sum(&world), changed(&world)), (3, vec![]));
    world.set(tagged, Position(5)).unwrap();
    assert_eq!(changed(&world), [tagged]);
}
