//! Kinds of parameter that are written outside the crate.

use ecs_core::prelude::*;
use ecs_core::{Batches, CallInfo, ErrorKind, ItemOf, ParamState, Setup, WorldState};

use super::panic_of;
use super::tally::{Counted, Tally, Total};

#[derive(Component, Clone, Copy)]
struct Mass(f32);

#[derive(Clone, Default)]
struct Hits;

impl Counted for Hits {}

fn world_of(threads: usize, entities: usize) -> World {
    let mut world = World::with_threads(threads);
    world.init_resource::<Total<Hits>>();
    world.spawn_batch((0..entities).map(|i| Mass(1.0 / (1 + i % 977) as f32)));
    world
}

fn total(world: &World) -> u64 {
    world.resource::<Total<Hits>>().unwrap().0
}

#[system(no_bootstrap)]
fn in_system(mut tally: Tally<Hits>) {
    tally.add(1);
}

#[system(parallel, no_bootstrap)]
fn in_entity_job(_: &Mass, mut tally: Tally<Hits>) {
    tally.add(10);
}

#[system(once, no_bootstrap)]
fn in_once_job(mut tally: Tally<Hits>) {
    tally.add(2);
}

struct PerChunk;

#[job(chunk)]
impl PerChunk {
    fn execute(&self, masses: &[Mass], mut tally: Tally<Hits>) {
        tally.add(100 * masses.len() as u64);
    }
}

#[system(no_bootstrap)]
fn in_chunk_jobs(mut jobs: Jobs<PerChunk>) {
    jobs.parallel(PerChunk);
    jobs.parallel(PerChunk);
}

#[derive(Param)]
struct Grouped<'w> {
    first: Tally<'w, Hits>,
    second: Tally<'w, Hits>,
    total: Res<'w, Total<Hits>>,
}

#[system(parallel, no_bootstrap)]
fn in_group(_: &Mass, mut group: Grouped) {
    assert!(group.total.0 >= group.first.so_far());
    group.first.add(1000);
    group.second.add(3000);
}

#[test]
fn tally_works_in_a_system_in_each_kind_of_job_and_in_a_group() {
    for threads in [1, 2, 8] {
        let (mut world, mut schedule) = (world_of(threads, 5000), Schedule::new());
        schedule.add_all((
            InSystemSystem,
            InEntityJobSystem,
            InOnceJobSystem,
            InChunkJobsSystem,
            InGroupSystem,
        ));
        for frame in 1..=3 {
            schedule.update(&mut world, 0.0).unwrap();
            assert_eq!(
                total(&world),
                frame * (1 + 2 + 5000 * (10 + 200 + 4000)),
                "on {threads} threads"
            );
        }
    }
}

/// Each run counts one more than all runs before it.
#[system(parallel, no_bootstrap)]
fn doubling(_: &Mass, index: JobIndex, mut tally: Tally<Hits>) {
    if index.in_query == 0 {
        tally.add(tally.so_far() + 1);
    }
}

#[test]
fn state_of_a_parameter_rolls_back_and_starts_over_after_a_reset() {
    for threads in [1, 4] {
        let (mut world, mut schedule) = (world_of(threads, 1000), Schedule::new());
        schedule.add(DoublingSystem);
        let run = |world: &mut World, schedule: &mut Schedule| {
            (0..2).for_each(|_| schedule.update(world, 0.0).unwrap());
            total(world)
        };
        assert_eq!(run(&mut world, &mut schedule), 3);
        let snapshot = schedule.snapshot(&mut world).unwrap();
        for _ in 0..2 {
            assert_eq!(run(&mut world, &mut schedule), 15);
            schedule.restore(&mut world, &snapshot).unwrap();
        }
        world.reset().unwrap();
        world.init_resource::<Total<Hits>>().spawn(Mass(1.0));
        assert_eq!(run(&mut world, &mut schedule), 3);
    }
}

#[derive(Resource, Default)]
struct Sum(f32);

struct Add<'w>(&'w mut f32);

#[derive(WorldState)]
struct Adder;

impl Param for Add<'_> {
    type Source = ();
    type State = Adder;
    type Item<'w> = Add<'w>;

    fn get<'w>((): (), _: &'w Adder, sum: &'w mut f32, _: CallInfo) -> Add<'w> {
        Add(sum)
    }
}

impl ParamState for Adder {
    type Batch = f32;
    type Output = (ResMut<'static, Sum>, Commands<'static>);

    fn new(_: &mut Setup<'_>) -> Self {
        Self
    }

    fn end(&mut self, sums: Batches<'_, f32>, (mut sum, mut commands): ItemOf<'_, Self::Output>) {
        sum.0 = sums.map(|sum| *sum).sum();
        commands.spawn(Mass(sum.0));
    }
}

#[system(parallel, no_bootstrap)]
fn add_masses(mass: &Mass, add: Add) {
    *add.0 += mass.0;
}

#[test]
fn sum_of_floats_has_the_same_bits_on_any_threads_and_an_output_can_record_commands() {
    let results = [1, 2, 3, 8].map(|threads| {
        let (mut world, mut schedule) = (world_of(threads, 30_000), Schedule::new());
        world.init_resource::<Sum>();
        schedule.add(AddMassesSystem);
        (0..4).for_each(|_| schedule.update(&mut world, 0.0).unwrap());
        assert_eq!(world.len(), 30_004);
        (world.resource::<Sum>().unwrap().0.to_bits(), world.checksum())
    });
    assert_eq!(results, [results[0]; 4]);
}

#[derive(Resource, Default)]
struct Explode(bool);

#[system(parallel, no_bootstrap)]
fn count_or_panic(_: &Mass, index: JobIndex, explode: Res<Explode>, mut tally: Tally<Hits>) {
    tally.add(1);
    assert!(!(explode.0 && index.in_query == 700), "boom");
}

#[test]
fn run_that_panics_counts_nothing_then_or_later() {
    for threads in [1, 4] {
        let (mut world, mut schedule) = (world_of(threads, 1000), Schedule::new());
        schedule.add(CountOrPanicSystem);
        world.insert_resource(Explode(true));
        assert!(panic_of(|| _ = schedule.update(&mut world, 0.0)).contains("boom"));
        assert_eq!(total(&world), 0);
        world.insert_resource(Explode(false));
        schedule.update(&mut world, 0.0).unwrap();
        assert_eq!(total(&world), 1000);
    }
}

#[test]
fn missing_output_is_an_error_that_names_it() {
    let error = World::with_threads(1).run_system(InSystemSystem).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::MissingResource);
    assert!(error.message().contains("`Total<Hits>`, which `tally` needs"), "{error}");
}

#[system(no_bootstrap)]
fn beside_its_own_jobs(mut jobs: Jobs<PerChunk>, mut tally: Tally<Hits>) {
    jobs.parallel(PerChunk);
    tally.add(7);
}

#[test]
fn output_of_a_system_waits_for_the_jobs_that_it_has_scheduled() {
    let (mut world, mut schedule) = (world_of(4, 20_000), Schedule::new());
    schedule.add(BesideItsOwnJobsSystem);
    (0..20).for_each(|_| schedule.update(&mut world, 0.0).unwrap());
    assert_eq!(total(&world), 20 * (7 + 100 * 20_000));
}

/// A parameter with no state, made of others.
struct Heaviest(f32, usize);

impl Param for Heaviest {
    type Source = Query<'static, &'static Mass>;
    type State = ();
    type Item<'w> = Self;

    fn get<'w>(
        masses: ItemOf<'w, Self::Source>,
        (): &'w (),
        (): &'w mut (),
        call: CallInfo,
    ) -> Self {
        Self(masses.iter().take(3).map(|mass| mass.0).fold(0.0, f32::max), call.chunk())
    }
}

#[system(parallel, no_bootstrap)]
fn compare(_: &Mass, index: JobIndex, heaviest: Heaviest, mut tally: Tally<Hits>) {
    tally.add(u64::from(heaviest.0 == 1.0 && heaviest.1 == index.chunk));
}

#[test]
fn each_call_gets_its_source_and_its_chunk() {
    let mut world = world_of(4, 1000);
    world.run_system(CompareSystem).unwrap();
    assert_eq!(total(&world), 1000);
}
