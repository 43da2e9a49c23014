//! Timings over many frames. A sleep lasts at least as long as it was asked to, so only lower bounds are asserted.

use std::thread::sleep;
use std::time::Duration;

use ecs_core::MemberInfo;
use ecs_core::prelude::*;

use super::support::{A, Gate, schedule_of};
use super::{FRAME, worlds};

const NAP: Duration = Duration::from_millis(3);

fn member(schedule: &Schedule, name: &str) -> MemberInfo {
    let simulation = schedule.members().unwrap().swap_remove(1);
    simulation.members.into_iter().find(|member| member.name == name).unwrap()
}

#[system(parallel)]
fn dawdle(_: &mut A, time: Time) {
    sleep(if time.tick() == 2 { 4 * NAP } else { NAP });
}

#[system(run_if = |world| world.time().tick() % 2 == 0)]
fn sometimes() {}

#[test]
fn each_system_and_job_has_its_frames_its_mean_and_its_worst() {
    for mut world in worlds() {
        let mut schedule = schedule_of((DawdleSystem, SometimesSystem));
        world.spawn(A(0));
        assert!(schedule.timing_table().contains("set_timing(true)"));
        (0..6).for_each(|_| schedule.set_timing(true).update(&mut world, FRAME).unwrap());
        let dawdle = member(&schedule, "dawdle");
        for timing in
            [dawdle.timing, dawdle.jobs[0].timing, schedule.frame_timing()].map(Option::unwrap)
        {
            assert!(
                timing.frames == 6 && timing.mean >= NAP * 3 / 2 && timing.worst >= 4 * NAP,
                "{timing:?}"
            );
        }
        assert_eq!(member(&schedule, "sometimes").timing.unwrap().frames, 3);
        let table = schedule.timing_table();
        // The other members have a row only if they happened to take long.
        let is_ours = |row: &&str| {
            ["frame", " Simulation ", "dawdle", "sometimes"].iter().any(|it| row.contains(it))
        };
        let rows = Vec::from_iter(table.lines().filter(is_ours).map(|row| {
            let words = Vec::from_iter(row.split_whitespace());
            words[..words.len() - 3].join(" ")
        }));
        assert_eq!(
            rows[1..],
            ["frame 6", "Simulation 6", "dawdle 6", "job dawdle 6", "sometimes 3"],
            "{table}"
        );
    }
}

#[test]
fn jobs_overlap_in_a_timed_frame_and_the_waits_are_put_where_they_happen() {
    #[derive(Resource, Default)]
    struct Go(Gate);
    #[system(once)]
    fn write(_: Query<&mut A>, go: Res<Go>) {
        go.0.wait();
        sleep(NAP);
    }
    #[system(once)]
    fn rewrite(_: Query<&mut A>) {
        sleep(100 * NAP);
    }
    #[system]
    fn release(go: Res<Go>) {
        go.0.open();
    }
    #[system]
    fn read(_: Query<&A>) {}

    let mut schedule = schedule_of((WriteSystem, RewriteSystem, ReleaseSystem, ReadSystem));
    let mut world = World::with_threads(2);
    schedule.set_timing(true).update(world.init_resource::<Go>(), FRAME).unwrap();
    let (read, rewrite) = (member(&schedule, "read").timing.unwrap(), member(&schedule, "rewrite"));
    assert!(
        read.wait > read.mean && schedule.frame_timing().unwrap().wait >= read.wait,
        "{read:?}"
    );
    assert!(rewrite.jobs[0].timing.unwrap().wait >= NAP);
    assert_eq!(rewrite.timing.unwrap().wait, Duration::ZERO);
}

#[test]
fn only_the_last_600_frames_count() {
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((SometimesSystem,)));
    (0..700).for_each(|_| schedule.set_timing(true).update(&mut world, 0.0).unwrap());
    assert_eq!(schedule.frame_timing().unwrap().frames, 600);
    assert_eq!(member(&schedule, "sometimes").timing.unwrap().frames, 300);
    assert_eq!(schedule.set_timing(false).frame_timing(), None);
}
