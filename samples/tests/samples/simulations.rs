//! The samples that move many cubes about.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

use crate::common::*;
use crate::sources::closest_target::{Direction, Nearest, Search, Target};
use crate::sources::cross_query::OwnColor;
use crate::sources::fixed_timestep::Projectile;
use crate::sources::random_spawn::NewSpawn;
use crate::sources::state_change::{Click, Mode};
use crate::sources::*;

#[test]
fn cross_query_tints_the_boxes_while_the_rows_cross() {
    let mut app = start(cross_query::build, NoArgs {});
    for frame in 1..=200 {
        run_to(&mut app, frame);
        let steps = if frame <= 180 { frame } else { 360 - frame };
        let boxes = app.world.query::<(&LocalTransform, &Color, &OwnColor), ()>();
        assert_eq!(boxes.count(), 20);
        for (transform, color, own) in &boxes {
            let side = if own.0 == Color::BLACK { 1.0 } else { -1.0 };
            assert!((side * transform.position.x - (steps as f32 / 30.0 - 3.0)).abs() < 1e-3);
            match frame {
                75 | 105 => {}
                76..=104 => assert_eq!(color.0[1], 0.5, "frame {frame}"),
                _ => assert_eq!(*color, own.0, "frame {frame}"),
            }
        }
    }
}

#[test]
fn random_spawn_adds_200_every_third_frame_until_they_land() {
    let mut app = start(random_spawn::build, NoArgs {});
    for frame in 1..=160_u32 {
        run_to(&mut app, frame);
        let count = app.world.query::<&LocalTransform, ()>().count();
        assert_eq!(count as u32, 10_000.min(200 * frame.div_ceil(3)), "frame {frame}");
        assert_eq!(app.world.query::<(), With<NewSpawn>>().count(), 200);
    }
    let mut bearings = Vec::new();
    for transform in app.world.query::<&LocalTransform, ()>() {
        assert!((transform.position.with_y(0.0).length() - 50.0).abs() < 1e-3);
        bearings.push(transform.position.z.atan2(transform.position.x).to_bits());
    }
    bearings.sort();
    bearings.dedup();
    assert!(bearings.len() > 9900, "each cube must have a random stream of its own");
}

#[test]
fn fixed_timestep_fires_once_per_frame_and_once_per_tick() {
    for (rate, frames_per_tick) in [(60, 1), (30, 2)] {
        let mut app = start(fixed_timestep::build, fixed_timestep::Args { rate });
        for frame in [1, 2, 3, 77, 300_u32] {
            run_to(&mut app, frame);
            let flying = app.world.query::<(&LocalTransform, &Color), With<Projectile>>();
            let streams = [(Color::RED, 2.99, 1), (Color::BLUE, -1.41, frames_per_tick)];
            for (color, height, interval) in streams {
                let stream = || flying.iter().filter(|it| *it.1 == color).map(|it| it.0.position);
                assert_eq!(stream().count() as u32, frame.div_ceil(interval), "frame {frame}");
                let oldest = stream().max_by(|a, b| a.x.total_cmp(&b.x)).unwrap();
                assert_near(oldest, [5.0 * seconds(frame) - 6.92, height, 8.88]);
            }
        }
        run_to(&mut app, 330);
        let flying = app.world.query::<&LocalTransform, With<Projectile>>();
        assert!(flying.iter().all(|transform| transform.position.x < 25.0 - 6.92 + 1e-3));
    }
}

#[test]
fn state_change_spins_the_cubes_near_the_click_in_every_mode() {
    let by_mode = [Mode::Value, Mode::Structural, Mode::Enableable].map(|mode| {
        let mut app = start(state_change::build, state_change::Args { mode, size: 50 });
        let cubes = matching::<With<Color>>(&mut app);
        let rotations = |app: &App| -> Vec<Quat> {
            cubes.iter().map(|&cube| get::<LocalTransform>(app, cube).rotation).collect()
        };
        for frame in [1, 61] {
            run_to(&mut app, frame);
            let click = app.world.single::<Click>().unwrap().0;
            run_to(&mut app, frame + 1);
            let before = rotations(&app);
            run_to(&mut app, frame + 2);

            let mut spinning = 0;
            for (&cube, before) in cubes.iter().zip(before) {
                let is_near = position(&app, cube).distance(click) <= 80.0;
                let step = Quat::from_rotation_y(if is_near { angle(1) / 2.0 } else { 0.0 });
                assert_rotation(get::<LocalTransform>(&app, cube).rotation, before * step);
                assert_eq!(get::<Color>(&app, cube) == Color::RED, is_near);
                spinning += usize::from(is_near);
            }
            assert!(0 < spinning && spinning < cubes.len(), "{mode:?}");
        }
        rotations(&app)
    });
    assert!(by_mode[0] == by_mode[1] && by_mode[0] == by_mode[2]);
}

#[test]
fn closest_target_finds_the_nearest_with_every_search() {
    for search in [Search::BruteForce, Search::Sorted, Search::Tree] {
        let args = closest_target::Args { search, units: 400, targets: 500 };
        let mut app = after(3, closest_target::build, args);
        let targets = matching::<With<Target>>(&mut app);
        let targets: Vec<_> = targets.iter().map(|&target| position(&app, target)).collect();
        let units = matching::<With<Nearest>>(&mut app);
        assert_eq!((units.len(), targets.len()), (400, 500));
        for unit in units {
            let (from, found) = (position(&app, unit), get::<Nearest>(&app, unit));
            let least = targets.iter().map(|&to| from.distance_squared(to)).reduce(f32::min);
            assert_eq!(Some(found.distance_squared), least, "{search:?}");
            assert_eq!(Some(from.distance_squared(position(&app, found.target))), least);
        }
    }
}

#[test]
fn closest_target_moves_in_straight_lines_and_wraps() {
    let args = closest_target::Args { search: Search::Tree, units: 100, targets: 100 };
    let mut app = start(closest_target::build, args);
    let walkers = matching::<With<Direction>>(&mut app);
    let starts: Vec<LocalTransform> = walkers.iter().map(|&walker| get(&app, walker)).collect();
    run_to(&mut app, 120);
    let mut wrapped = 0;
    for (walker, start) in walkers.into_iter().zip(starts) {
        let straight = start.position + 20.0 * get::<Direction>(&app, walker).0;
        wrapped += usize::from(straight.abs().max_element() > 100.0);
        let expected = (straight + 100.0).rem_euclid(Vec3::splat(200.0)) - 100.0;
        assert_near(position(&app, walker), expected);
    }
    assert!(wrapped > 0);
}
