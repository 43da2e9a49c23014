//! What the schedule and the jobs choose by timing changes no result.

use ecs_core::prelude::*;
use ecs_tests::scaled;

#[derive(Component, Clone, Copy)]
struct Height(u32);

#[derive(Component, Clone, Copy)]
struct Sum(u32);

#[derive(Component, Clone, Copy)]
struct Looks {
    at: Option<Entity>,
}

#[system(parallel)]
fn add_up(sum: &mut Sum, looks: &Looks, others: Lookup<(Entity, &Height, Option<&Looks>)>) {
    let other = looks.at.and_then(|other| others.get(other));
    sum.0 += other.map_or(1, |(_, height, _)| height.0);
}

/// Returns the sum of each entity after `frames`, and what it should be.
fn run(threads: usize, len: u32, frames: u32) -> [Vec<u32>; 2] {
    let (mut world, mut schedule) = (World::with_threads(threads), Schedule::new());
    schedule.add(AddUpSystem);
    let mut targets = world.spawn_batch((0..len).map(Height));
    world.despawn(targets[3]).unwrap();
    (targets[4], targets[5]) = (Entity::NULL, Entity::from_bits(u64::MAX));
    let number = |row: u32| row * 7 % len;
    let looks = |row| Looks { at: (number(row) != 6).then(|| targets[number(row) as usize]) };
    world.spawn_batch((0..len).map(|row| (Sum(0), looks(row))));

    (0..frames).for_each(|_| schedule.update(&mut world, 0.01).unwrap());
    let expected =
        (0..len).map(|row| frames * if (3..=6).contains(&number(row)) { 1 } else { number(row) });
    [world.query::<&Sum, ()>().iter().map(|sum| sum.0).collect(), expected.collect()]
}

#[test]
fn a_light_frame_gives_the_same_on_one_thread_and_shared() {
    let [sums, expected] = run(3, 500, 60);
    assert_eq!(sums, expected);
}

#[test]
fn looking_ahead_to_dead_and_wild_ids_is_harmless() {
    for threads in [1, 2] {
        let [sums, expected] = run(threads, 9000, scaled(12, 2));
        assert!(sums == expected);
    }
}
