//! Samples that are rolled back at random frames, after wrong inputs, match their straight runs.

use ecs_core::Snapshot;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use fastrand::Rng;
use samples::frames::DELTA;
use samples::prelude::*;

use crate::common::*;
use crate::sources::{prefabs, reparenting, tower_defence};

#[derive(Component, Clone, Copy, Debug)]
struct Stray;

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(shared)]
struct Faction(u8);

/// A frame of another length, after changes that the sample would never make.
fn play_wrong_frame(App { world, schedule, .. }: &mut App, random: &mut Rng) {
    let placed: Vec<_> = world.query::<Entity, With<LocalTransform>>().iter().collect();
    for _ in 0..4 {
        let [entity, other] = [(); 2].map(|()| random.choice(&placed).copied().unwrap_or_default());
        // The entity may have been despawned by now.
        _ = match random.u8(..8) {
            0 => world.despawn(entity),
            1 => world.insert(entity, Stray),
            2 => world.insert(entity, Faction(random.u8(..3))),
            3 => world.insert(entity, Parent(other)),
            4 => world.remove::<Parent>(entity),
            5 => world.instantiate(entity).map(drop),
            6 => world.set_active(entity, false),
            _ => world.set(entity, LocalTransform::from_position(Vec3::splat(random.f32()))),
        };
    }
    if random.u8(..10) == 0 {
        schedule.set_enabled::<Transform>(false);
    }
    // Such changes can double a singleton, which is an error of the frame.
    _ = schedule.update(world, 10.0 * DELTA * random.f32());
}

fn assert_matches_straight_run<A: Default>(build: fn(World, A) -> Outcome<App>, frames: u32) {
    let mut straight = build(World::with_threads(1), A::default()).unwrap();
    let checksums = Vec::from_iter((0..=frames).map(|frame| {
        run_to(&mut straight, frame);
        straight.world.checksum()
    }));

    let (mut app, mut random) = (start(build, A::default()), Rng::with_seed(frames.into()));
    let mut ring: [Snapshot; 3] = [(); 3].map(|()| app.schedule.snapshot(&mut app.world).unwrap());
    let (mut rollbacks, mut furthest) = (0, 0);
    while furthest < frames {
        let frame = app.world.time().tick() as u32 + 1;
        run_to(&mut app, frame);
        assert_eq!(app.world.checksum(), checksums[frame as usize], "frame {frame}");
        furthest = furthest.max(frame);
        if frame < frames && random.bool() {
            ring.rotate_left(1);
            app.schedule.snapshot_into(&mut app.world, &mut ring[0]).unwrap();
        }
        if frame < frames && random.u8(..12) == 0 {
            (0..random.u8(1..5)).for_each(|_| play_wrong_frame(&mut app, &mut random));
            assert!(!checksums.contains(&app.world.checksum()));
            app.schedule.restore(&mut app.world, &ring[random.usize(..3)]).unwrap();
            rollbacks += 1;
        }
    }
    assert!(rollbacks >= 10, "{rollbacks}");
    assert_eq!(app.world.digest().first_difference(&straight.world.digest()), None);
    assert_eq!(app.checksum(), straight.checksum());
    assert_eq!(app.report().unwrap(), straight.report().unwrap());
}

/// Far enough for the second wave to reuse the ids of the first.
#[test]
fn prefabs() {
    assert_matches_straight_run(prefabs::build, 260);
}

#[test]
fn reparenting() {
    assert_matches_straight_run(reparenting::build, 300);
}

/// To the end of the game, when the level is unloaded.
#[test]
fn tower_defence() {
    assert_matches_straight_run(tower_defence::build, 1800);
}
