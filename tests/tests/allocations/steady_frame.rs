//! A steady frame allocates nothing.

use ecs_core::prelude::*;
use stats_alloc::Region;

use crate::ALLOCATOR;

#[derive(Component)]
struct Position(usize);

#[derive(Component)]
struct Spark;

#[derive(Component)]
struct Heard(usize);

struct Ping;

#[system(parallel)]
fn advance(position: &mut Position, mut scratch: Scratch<usize>, mut out: Fill<usize>) {
    scratch.push(position.0);
    position.0 += 100;
    *out = scratch.len();
}

#[system(parallel)]
fn ignite(position: &Position, mut commands: Commands, mut pings: Emit<Ping>) {
    if position.0.is_multiple_of(100) {
        commands.sort_key(position.0 % 7).spawn(Spark);
        pings.send_keyed(position.0 % 7, Ping);
    }
}

#[system(parallel, filter = With<Spark>)]
fn fade(entity: Entity, mut commands: Commands) {
    commands.despawn(entity);
}

#[system(once)]
fn listen(pings: Events<Ping>, mut heard: Single<&mut Heard>) {
    heard.0 = pings.len();
}

#[system]
fn on_main(heard: Single<Entity, With<Heard>>, mut commands: Commands, mut pings: Emit<Ping>) {
    commands.set(*heard, Heard(0));
    pings.send(Ping);
}

/// Warms a world up, and returns a function that counts the allocations of some more frames.
fn allocations_on(threads: usize) -> impl FnMut(usize) -> usize {
    let (mut world, mut schedule) = (World::with_threads(threads), Schedule::new());
    world.spawn(Heard(0));
    world.spawn_batch((0..2000).map(Position));
    schedule.add_all((AdvanceSystem, IgniteSystem, FadeSystem, OnMainSystem, ListenSystem));
    let mut count = move |frames| {
        let region = Region::new(ALLOCATOR);
        for _ in 0..frames {
            schedule.update(&mut world, 1.0 / 60.0).unwrap();
        }
        let change = region.change();
        assert_eq!(world.len(), 2021, "each frame replaces its 20 sparks");
        change.allocations + change.reallocations
    };
    count(10);
    count
}

#[test]
fn steady_frame_allocates_nothing() {
    let _turn = crate::take_turn();
    // The test harness allocates on a thread of its own, which can spoil the first round.
    let mut count = allocations_on(1);
    assert!((0..2).any(|_| count(200) == 0));
    // With workers, timing decides which jobs overlap and how they are cut, and a new pattern may
    // grow a reused buffer once. The patterns are finite, so a long quiet stretch must come.
    for threads in [2, 4] {
        let mut count = allocations_on(threads);
        assert!((0..50).any(|_| count(200) == 0), "{threads} threads never stop allocating");
    }
}
