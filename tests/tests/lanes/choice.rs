//! Which loop a job gets, and how a user finds that out.

use ecs_core::prelude::*;
use ecs_core::{Isa, JobInfo, MemberInfo, Variant};

#[derive(Component, Clone, Copy)]
struct Wide([f32; 8]);

#[derive(Component, Clone, Copy)]
struct Narrow([f32; 3]);

#[derive(Component, Clone, Copy)]
#[component(lanes)]
struct Stored([f32; 8]);

#[system(parallel)]
fn heavy(wide: &mut Wide) {
    wide.0[0] = wide.0[1].sqrt() / wide.0[2];
}

#[system(parallel)]
fn light(wide: &mut Wide) {
    wide.0[0] += 1.0;
}

#[system(parallel)]
fn heavy_and_narrow(narrow: &mut Narrow) {
    narrow.0[0] = narrow.0[1].sqrt() / narrow.0[2];
}

#[system(parallel)]
fn with_sine(wide: &mut Wide) {
    wide.0[0] = wide.0[1].sqrt() / wide.0[2].sin();
}

#[system(parallel)]
fn with_commands(entity: Entity, stored: &mut Stored, mut commands: Commands) {
    stored.0[0] = stored.0[1].sqrt();
    commands.despawn(entity);
}

#[system(parallel)]
fn light_and_stored(stored: &mut Stored) {
    stored.0[0] += 1.0;
}

#[system(parallel, variant = tiles, isa = baseline)]
fn by_choice(wide: &mut Wide) {
    wide.0[0] += 1.0;
}

#[system(once)]
fn just_once() {}

fn jobs(members: Vec<MemberInfo>) -> Vec<JobInfo> {
    members
        .into_iter()
        .flat_map(|member| member.jobs.into_iter().chain(jobs(member.members)))
        .collect()
}

#[test]
fn the_rule_picks_tiles_for_wide_heavy_work_and_for_stored_lanes() {
    let mut schedule = Schedule::new();
    schedule.add_all((
        HeavySystem,
        LightSystem,
        HeavyAndNarrowSystem,
        WithSineSystem,
        WithCommandsSystem,
    ));
    schedule.add_all((LightAndStoredSystem, ByChoiceSystem, JustOnceSystem));
    let jobs = jobs(schedule.members().unwrap());

    let (rows, tiles) = (Some(Variant::Rows), Some(Variant::Tiles));
    let if_optimised = if cfg!(debug_assertions) { rows } else { tiles };
    assert_eq!(
        Vec::from_iter(jobs.iter().map(|job| (job.name, job.variant))),
        [
            ("heavy", if_optimised),
            ("light", rows),
            ("heavy_and_narrow", rows),
            ("with_sine", rows),
            ("with_commands", rows),
            ("light_and_stored", if_optimised),
            ("by_choice", tiles),
            ("just_once", None),
        ]
    );
    let usual = if cfg!(debug_assertions) { Isa::Baseline } else { Isa::current().unwrap() };
    assert_eq!((jobs[1].isa, jobs[6].isa), (usual, Isa::Baseline));

    let explanation = schedule.explain();
    let line = |job: &str| explanation.lines().find(|line| line.contains(job)).unwrap();
    assert!(line("job by_choice:").ends_with("; runs in tiles"), "{explanation}");
    assert!(!line("job light:").contains("tiles"), "{explanation}");
}
