//! The samples about chunks, commands and filters.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

use crate::common::*;
use crate::sources::destroy_dead::{Burial, Health, Playback, ReapAtBurialSystem};
use crate::sources::shared_filter::{Counts, Group, Position};
use crate::sources::velocity_batch::{Translation, Velocity};
use crate::sources::write_groups::{ApplyAngleAxisSystem, ApplyTiltSystem, Rotation, Tilt};
use crate::sources::*;

#[test]
fn velocity_batch_moves_only_what_has_a_velocity() {
    let mut app = start(velocity_batch::build, NoArgs {});
    let particles = matching::<With<Velocity>>(&mut app);
    let starts: Vec<Translation> = particles.iter().map(|&entity| get(&app, entity)).collect();
    run_to(&mut app, 90);
    for (&entity, start) in particles.iter().zip(starts) {
        let expected = start.0 + 1.5 * get::<Velocity>(&app, entity).0;
        assert_near(get::<Translation>(&app, entity).0, expected);
        assert_near(position(&app, entity), expected);
    }
    let anchor = named(&mut app, "Anchor");
    assert_eq!(get::<Translation>(&app, anchor).0, Vec3::ZERO);

    let query = app.world.query::<(&Translation, &Velocity), ()>();
    let chunks = query.chunks().map(|(chunk, _)| (chunk.index(), chunk.len()));
    assert!(chunks.eq([128, 128, 128, 128, 128, 128, 128, 104].into_iter().enumerate()));
}

/// How many units each witness saw, in the order that they ran.
struct Seen(usize);

#[system]
fn witness(units: Query<&Health>, mut seen: ArrayMut<Seen>) {
    seen.push(Seen(units.count()));
}

#[system(after = ReapAtBurialSystem, before = Burial)]
fn early_witness(units: Query<&Health>, seen: ArrayMut<Seen>) {
    witness(units, seen);
}

#[system(group = Presentation)]
fn late_witness(units: Query<&Health>, seen: ArrayMut<Seen>) {
    witness(units, seen);
}

fn seen(app: &App) -> Vec<usize> {
    app.world.array::<Seen>().iter().map(|seen| seen.0).collect()
}

#[test]
fn destroy_dead_shows_the_dead_until_their_commands_are_played() {
    for (playback, expected) in [
        (Playback::AtOnce, &[700, 700][..]),
        (Playback::EndSimulation, &[1000, 700]),
        (Playback::OwnPoint, &[1000, 700, 700]),
    ] {
        let mut app = start(destroy_dead::build, destroy_dead::Args { playback });
        if let Playback::OwnPoint = playback {
            app.schedule.add(EarlyWitnessSystem);
        }
        app.schedule.add_all((WitnessSystem, LateWitnessSystem));
        run_to(&mut app, 1);
        assert_eq!(seen(&app), expected, "{playback:?}");
        assert!(app.world.query::<&Health, ()>().iter().all(|health| health.0 > 0));
    }
}

#[test]
fn destroy_dead_waits_a_frame_for_a_point_that_comes_first() {
    let mut app = start(destroy_dead::build, destroy_dead::Args { playback: Playback::OwnPoint });
    app.schedule = Schedule::new();
    app.schedule.add_all((Burial, ReapAtBurialSystem, LateWitnessSystem));
    run_to(&mut app, 2);
    assert_eq!(seen(&app), [1000, 700]);
}

#[test]
fn destroy_dead_leaves_the_same_order_and_free_ids_on_any_threads() {
    for playback in [Playback::AtOnce, Playback::EndSimulation, Playback::OwnPoint] {
        let [one, two, eight] = [1, 2, 8].map(|threads| {
            let args = destroy_dead::Args { playback };
            let mut app = destroy_dead::build(World::with_threads(threads), args).unwrap();
            run_to(&mut app, 1);
            app.world.spawn_batch([Health(1); 300]);
            matching::<With<Health>>(&mut app)
        });
        assert_eq!(one.len(), 1000);
        assert!(one == two && one == eight, "{playback:?}");
    }
}

#[test]
fn shared_filter_counts_one_group_in_each_frame() {
    let mut app = start(shared_filter::build, shared_filter::Args {});
    for frame in 1..=3 {
        run_to(&mut app, frame);
        assert_eq!(app.world.single::<Counts>().unwrap().0, [300, 100, 300]);
    }

    let cubes = app.world.query::<(&Position, &Group), ()>();
    assert_eq!(cubes.chunk_count(), 3);
    assert!(cubes.iter().all(|(position, group)| (position.0 > 0.0) == (group.0 == 1)));
}

#[test]
fn shared_filter_does_not_run_without_entities() {
    let mut app = after(1, shared_filter::build, shared_filter::Args {});
    app.world.select::<With<Group>>().despawn().unwrap();
    run_to(&mut app, 2);
    assert_eq!(app.world.single::<Counts>().unwrap().0, [300, 100, 300]);
}

#[system(parallel)]
fn apply_tilt_to_all(rotation: &mut Rotation, tilt: &Tilt) {
    write_groups::apply_tilt(rotation, tilt);
}

#[test]
fn write_groups_overrides_in_either_order_but_only_with_the_filter() {
    let (stock, ours) = (Quat::from_rotation_z(FRAC_PI_4), Quat::from_rotation_y(FRAC_PI_2));
    let cases: [(fn(&mut Schedule) -> &mut Schedule, Quat); 4] = [
        (|schedule| schedule.add_all((ApplyTiltSystem, ApplyAngleAxisSystem)), ours),
        (|schedule| schedule.add_all((ApplyAngleAxisSystem, ApplyTiltSystem)), ours),
        (|schedule| schedule.add_all((ApplyTiltToAllSystem, ApplyAngleAxisSystem)), ours),
        (|schedule| schedule.add_all((ApplyAngleAxisSystem, ApplyTiltToAllSystem)), stock),
    ];
    for (add_systems, expected) in cases {
        let mut app = start(write_groups::build, NoArgs {});
        app.schedule = Schedule::new();
        add_systems(&mut app.schedule);
        run_to(&mut app, 1);
        let (plain, overridden) = (named(&mut app, "Stock"), named(&mut app, "Overridden"));
        assert_rotation(get::<Rotation>(&app, plain).0, stock);
        assert_rotation(get::<Rotation>(&app, overridden).0, expected);
    }

    let mut app = after(1, write_groups::build, NoArgs {});
    let overridden = named(&mut app, "Overridden");
    assert_turned(&app, overridden, FRAC_PI_2);
}
