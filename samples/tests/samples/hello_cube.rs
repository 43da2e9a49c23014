//! The samples that turn, spawn and reparent cubes.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

use crate::common::*;
use crate::sources::custom_transforms::LocalTransform2D;
use crate::sources::enableable::Spin;
use crate::sources::game_object_sync::{Directory, Link, PublishDirectory};
use crate::sources::prefabs::Rain;
use crate::sources::*;

#[test]
fn main_thread_turns_the_root_and_the_child_follows() {
    let mut app = start(main_thread::build, NoArgs {});
    let (cube, top) = (named(&mut app, "Cube"), named(&mut app, "Top"));
    for frame in [1, 10, 100] {
        run_to(&mut app, frame);
        let a = angle(frame);
        assert_turned(&app, cube, a);
        let authored = LocalTransform::from_xyz(0.0, 0.5, 0.0).with_scale(0.5);
        assert_eq!(get::<LocalTransform>(&app, top), authored);
        assert_near(position(&app, top), [0.0, 0.5, 0.0]);
        assert_near(get::<LocalToWorld>(&app, top).left(), [0.5 * a.cos(), 0.0, -0.5 * a.sin()]);
    }
}

#[test]
fn both_kinds_of_job_give_the_bits_of_the_main_thread() {
    let expected = after(100, main_thread::build, NoArgs {}).checksum();
    let unstretched = job_entity::Args { stretch: false };
    assert_eq!(after(100, job_entity::build, unstretched).checksum(), expected);
    assert_eq!(after(100, job_chunk::build, NoArgs {}).checksum(), expected);
    assert_ne!(after(101, job_chunk::build, NoArgs {}).checksum(), expected);
}

#[test]
fn job_entity_stretches_the_child_with_the_root() {
    let mut app = start(job_entity::build, job_entity::Args { stretch: true });
    let (cube, top) = (named(&mut app, "Cube"), named(&mut app, "Top"));
    assert_eq!(get::<LocalTransform>(&app, cube).scale, 1.0);
    for frame in [1, 50, 250] {
        run_to(&mut app, frame);
        assert_near(position(&app, top), [0.0, 0.5 * seconds(frame).sin(), 0.0]);
    }
}

#[test]
fn job_chunk_stamps_only_the_column_that_it_writes() {
    let mut app = after(1, job_chunk::build, NoArgs {});
    let cube = named(&mut app, "Cube");
    let speed = app.world.change_version::<RotationSpeed>(cube).unwrap();
    let transform = app.world.change_version::<LocalTransform>(cube).unwrap();
    run_to(&mut app, 10);
    assert_eq!(app.world.change_version::<RotationSpeed>(cube), Some(speed));
    assert!(app.world.change_version::<LocalTransform>(cube).unwrap() > transform);
}

#[test]
fn aspects_bobs_the_turning_cube() {
    let mut app = start(aspects::build, NoArgs {});
    let (cube, top) = (named(&mut app, "Cube"), named(&mut app, "Top"));
    for (frame, height) in [(1, 0.0), (16, 1.0), (36, -0.5)] {
        run_to(&mut app, frame);
        assert_turned(&app, cube, angle(frame));
        assert_near(position(&app, cube), [0.0, height, 0.0]);
        assert_near(position(&app, top), [0.0, height + 0.5, 0.0]);
    }
}

#[test]
fn prefabs_gives_each_copy_a_child_of_its_own() {
    let mut app = after(1, prefabs::build, NoArgs {});
    let mut roots = matching::<With<RotationSpeed>>(&mut app);
    let mut parents: Vec<_> = app.world.query::<&Parent, ()>().iter().map(|p| p.0).collect();
    roots.sort();
    parents.sort();
    assert_eq!(roots.len(), 500);
    assert_eq!(parents, roots);

    let prefab = app.world.single::<Rain>().unwrap().prefab;
    assert_eq!(get::<LocalTransform>(&app, prefab), LocalTransform::IDENTITY);
}

#[test]
fn prefabs_drops_a_second_wave_when_the_first_has_landed() {
    let mut app = after(1, prefabs::build, NoArgs {});
    let cubes = matching::<With<RotationSpeed>>(&mut app);
    let heights: Vec<_> = cubes.iter().map(|&cube| position(&app, cube).y + 1.0 / 12.0).collect();
    let first_place = position(&app, cubes[0]);
    let second_wave = (12.0 * heights.iter().copied().fold(0.0, f32::max)) as u32 + 2;
    assert!(second_wave <= 241);

    for frame in 2..second_wave {
        run_to(&mut app, frame);
        for (&cube, height) in cubes.iter().zip(&heights) {
            let before = height - (frame - 1) as f32 / 12.0;
            if before.abs() > 1e-3 {
                assert_eq!(app.world.contains(cube), before > 0.0, "frame {frame}");
            }
            if app.world.contains(cube) {
                assert!((position(&app, cube).y - (before - 1.0 / 12.0)).abs() < 1e-3);
            }
        }
        let roots = matching::<With<RotationSpeed>>(&mut app).len();
        assert_eq!(matching::<With<Parent>>(&mut app).len(), roots);
        assert_eq!(app.world.len(), 2 * roots + 3, "the rest are the spawner and its prefab");
        assert_eq!(app.world.single::<Rain>().unwrap().waves, 1);
    }
    run_to(&mut app, second_wave);
    let cubes = matching::<With<RotationSpeed>>(&mut app);
    assert_eq!(cubes.len(), 500);
    assert_ne!(position(&app, cubes[0]), first_place);
}

#[test]
fn reparenting_alternates_every_42_frames() {
    let mut app = start(reparenting::build, NoArgs {});
    let root = named(&mut app, "Cube");
    let children = matching::<With<Parent>>(&mut app);
    let authored: Vec<LocalTransform> = children.iter().map(|&child| get(&app, child)).collect();
    for frame in 1..=180 {
        run_to(&mut app, frame);
        if frame / 42 % 2 == 0 {
            let (sin, cos) = angle(frame).sin_cos();
            assert_eq!(app.world.get::<Buffer<Child>>(root).unwrap().len(), 4);
            assert_near(position(&app, children[3]), [0.75 * cos, 2.75, -0.75 * sin]);
        } else {
            for entity in app.world.entities() {
                let components = format!("{:?}", app.world.archetype_of(entity).unwrap().types());
                assert!(!components.contains("Parent") && !components.contains("Child"));
            }
            for (&child, local) in children.iter().zip(&authored) {
                assert_eq!(get::<LocalToWorld>(&app, child).0, local.to_matrix());
            }
        }
        for (&child, &local) in children.iter().zip(&authored) {
            assert_eq!(get::<LocalTransform>(&app, child), local);
        }
    }
}

#[test]
fn enableable_flips_every_79_frames_and_moves_no_entity() {
    let mut app = after(1, enableable::build, NoArgs {});
    let (on, off) = (matching::<With<Spin>>(&mut app), matching::<WithDisabled<Spin>>(&mut app));
    let order = app.world.order_version(on[0]);
    for frame in 2..=200 {
        run_to(&mut app, frame);
        let spinning = app.world.query::<&Spin, ()>();
        let expected = if frame / 79 % 2 == 0 { 3 } else { 4 };
        assert_eq!((spinning.count(), spinning.unfiltered_count()), (expected, 7), "frame {frame}");
    }
    for (cubes, steps) in [(on, 121), (off, 79)] {
        for cube in cubes {
            assert_turned(&app, cube, angle(steps));
            assert_eq!(app.world.order_version(cube), order);
        }
    }
}

#[test]
fn game_object_sync_drives_one_host_object_while_the_toggle_is_on() {
    let mut app = after(1, game_object_sync::build, NoArgs {});
    let rotator = named(&mut app, "Rotator");
    let host = app.world.single::<Directory>().unwrap().clone();
    assert!(!app.world.has::<Link>(rotator));

    for (is_on, frame, steps) in [(true, 2, 1), (true, 20, 19), (false, 30, 19), (true, 35, 24)] {
        host.toggle.set(is_on);
        run_to(&mut app, frame);
        assert_turned(&app, rotator, angle(steps));
        let object = &app.world.get::<Link>(rotator).unwrap().0;
        assert_rotation(object.orientation(), Quat::from_rotation_y(angle(steps)));
        assert_eq!(host.made.get(), 1);
    }
}

#[test]
fn game_object_sync_fails_without_a_directory() {
    let error = World::with_threads(1).run_system(PublishDirectory(None)).unwrap_err();
    assert!(error.to_string().contains("the host has no directory"), "{error}");
}

#[test]
fn custom_transforms_places_parent_and_child_without_a_local_transform() {
    let mut app = start(custom_transforms::build, NoArgs {});
    let (circle, triangle) = (named(&mut app, "Circle"), named(&mut app, "Triangle"));
    for frame in [1, 40, 142, 200] {
        run_to(&mut app, frame);
        let (t, turn) = (seconds(frame), (3.0 * frame as f32).to_radians());
        let scale = Some((2.0 * t).sin() + 1.0).filter(|&scale| scale > 0.001).unwrap_or(0.0);
        let matrix = get::<LocalToWorld>(&app, circle);
        assert_near(matrix.position(), [2.0 * t.sin() - 1.0, 0.0, 0.0]);
        assert_near(matrix.left(), [scale * turn.cos(), scale * turn.sin(), 0.0]);
        assert_eq!(get::<LocalToWorld>(&app, triangle), matrix);
    }
    assert_eq!(get::<LocalTransform2D>(&app, triangle), LocalTransform2D::IDENTITY);
    assert_eq!(matching::<With<LocalTransform>>(&mut app), []);
}

#[test]
fn custom_transforms_keeps_the_stock_system_off_its_entities() {
    let mut app = start(custom_transforms::build, NoArgs {});
    app.schedule.set_enabled::<CustomTransformSystem<LocalTransform2D>>(false);
    let stock = LocalTransform::from_xyz(1.0, 2.0, 3.0);
    assert_eq!(app.world.select::<With<LocalTransform2D>>().insert(stock).unwrap(), 2);
    run_to(&mut app, 10);
    for shape in matching::<With<LocalTransform2D>>(&mut app) {
        assert_eq!(get::<LocalToWorld>(&app, shape), LocalToWorld::IDENTITY);
    }
}
