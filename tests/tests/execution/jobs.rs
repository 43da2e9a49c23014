//! What entity, chunk and once jobs visit, and what they can take.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ecs_core::prelude::*;
use ecs_core::{ErrorKind, QueryBuilder, Workers};

use crate::execution::support::*;

struct Add(usize);

#[job]
impl Add {
    fn execute(&self, a: &mut A) {
        a.0 += self.0;
    }
}

/// Four chunks, of which the second has no lit entity and the others every third.
fn partly_lit(world: &mut World) -> Vec<usize> {
    let is_lit = |index: &usize| index.is_multiple_of(3) && index / 128 != 1;
    for index in 0..500 {
        let entity = world.spawn((A(index), Lit));
        world.set_enabled::<Lit>(entity, is_lit(&index)).unwrap();
    }
    (0..500).filter(is_lit).collect()
}

#[test]
fn each_way_to_run_a_job_visits_each_match_once() {
    for mut world in worlds() {
        world.spawn_batch((0..1000).map(A));
        world.spawn_batch((1000..2000).map(|index| (A(index), B(0))));
        world.jobs().parallel(Add(1));
        world.jobs().single(Add(10));
        world.jobs().run(Add(100));
        assert_eq!(values(&mut world), Vec::from_iter(111..2111));
    }
}

#[test]
fn job_that_runs_at_once_is_handed_back_with_its_state() {
    struct Sum(usize);
    #[job]
    impl Sum {
        fn execute(&mut self, a: &A) {
            self.0 += a.0;
        }
    }
    for mut world in worlds() {
        world.spawn_batch((0..4).map(A));
        world.jobs().parallel(Add(1));
        assert_eq!(world.jobs().run(Sum(0)).0, 10);
    }
}

#[test]
fn indices_count_matches_rows_and_unfiltered_chunks() {
    #[system(parallel, filter = With<Lit>)]
    fn locate(index: JobIndex, mut out: Fill<[usize; 3]>) {
        *out = [index.in_query, index.in_chunk, index.chunk];
    }
    for mut world in worlds() {
        let lit = partly_lit(&mut world);
        world.run_system(LocateSystem).unwrap();
        let expected = lit.iter().enumerate().map(|(rank, row)| [rank, row % 128, row / 128]);
        assert_eq!(world.array::<[usize; 3]>(), Vec::from_iter(expected));
    }
}

#[test]
fn chunk_job_gets_all_rows_and_the_mask_of_each_chunk_with_a_match() {
    struct Survey;
    #[job(chunk, filter = With<Lit>)]
    impl Survey {
        fn execute(&self, chunk: Chunk, all: &[A], b: Option<&[B]>, mut commands: Commands) {
            assert!(b.is_none() && !chunk.has::<B>() && !chunk.all_enabled());
            let lit = chunk.enabled().filter(|&row| all[row].0.is_multiple_of(3)).count();
            let entry = format!("{}:{lit}/{}", chunk.index(), all.len());
            commands.run(move |_| log(entry));
        }
    }
    for mut world in worlds() {
        partly_lit(&mut world);
        world.jobs().parallel(Survey);
        world.playback::<EndSimulation>().unwrap();
        assert_eq!(take_log(), "0:43/128 2:42/128 3:39/116");
    }
}

#[test]
fn change_filter_sees_only_the_chunks_that_an_earlier_job_wrote() {
    struct Poke;
    #[job(chunk)]
    impl Poke {
        fn execute(&self, chunk: Chunk, mut a: ChunkMut<A>) {
            if chunk.index() == 1 {
                a[0].0 += 1;
            }
        }
    }
    #[system]
    fn poking(mut jobs: Jobs<Poke>) {
        jobs.parallel(Poke);
    }
    #[system(parallel, filter = Changed<A>)]
    fn notice(_a: &A, mut seen: Fill<u8>) {
        *seen = 1;
    }
    for mut world in worlds() {
        world.spawn_batch((0..500).map(A));
        let mut schedule = schedule_of((PokingSystem, NoticeSystem));
        for expected in [500, 128, 128] {
            schedule.update(&mut world, 0.0).unwrap();
            assert_eq!(world.array::<u8>().len(), expected);
        }
    }
}

#[test]
fn run_time_filters_narrow_one_job_only() {
    for mut world in worlds() {
        let red = world.spawn((A(0), Team(1)));
        let blue = world.spawn((A(0), Team(2), B(0)));
        let with_b = QueryBuilder::new().all::<With<B>>().build();
        world.jobs().with_shared(Team(1)).parallel(Add(1));
        world.jobs().with_query(&with_b).parallel(Add(10)).complete();
        world.jobs().parallel(Add(100));
        assert_eq!([world.get(red), world.get(blue)], [Some(&A(101)), Some(&A(110))]);
    }
}

#[test]
fn a_job_meets_all_conditions_of_its_chain() {
    for mut world in worlds() {
        let both = world.spawn((A(0), B(0), Team(1)));
        let (only_b, only_team) = (world.spawn((A(0), B(0))), world.spawn((A(0), Team(1))));
        let with_b = QueryBuilder::new().all::<With<B>>().build();
        let with_team = QueryBuilder::new().all::<With<Team>>().build();
        world.jobs().with_query(&with_b).with_query(&with_team).parallel(Add(1));
        assert_eq!([both, only_b, only_team].map(|it| world.get::<A>(it).unwrap().0), [1, 0, 0]);
    }
}

#[test]
fn lookups_reach_any_living_entity() {
    #[derive(Component)]
    struct Target(Entity);
    #[system(parallel)]
    fn pull(target: &Target, b: &mut B, all: Lookup<&A>) {
        assert!(!all.changed::<A>(Entity::NULL));
        b.0 = all.get(target.0).map_or(99, |a| a.0);
    }
    #[system(single)]
    fn push(target: &Target, mut all: Lookup<&mut A>) {
        if let Some(a) = all.get_mut(target.0) {
            a.0 += 1;
        }
    }
    for mut world in worlds() {
        let (hidden, dead) = (world.spawn((A(5), Disabled)), world.spawn(A(0)));
        world.despawn(dead).unwrap();
        let seekers = world.spawn_batch([hidden, dead].map(|entity| (Target(entity), B(0))));
        schedule_of((PushSystem, PullSystem)).update(&mut world, 0.0).unwrap();
        assert_eq!([world.get(seekers[0]), world.get(seekers[1])], [Some(&B(6)), Some(&B(99))]);
    }
}

#[test]
fn scratch_is_empty_at_the_start_of_each_chunk() {
    #[system(parallel)]
    fn count(a: &mut A, mut scratch: Scratch<u8>) {
        a.0 = scratch.len();
        scratch.push(0);
    }
    for mut world in worlds() {
        world.spawn_batch((0..1000).map(A));
        world.run_system(CountSystem).unwrap();
        assert_eq!(values(&mut world), Vec::from_iter((0..1000).map(|row| row % 128)));
    }
}

#[test]
fn output_array_passes_from_job_to_job_and_follows_the_query_s_size() {
    #[system(parallel)]
    fn gather(a: &A, mut out: Fill<usize>) {
        *out = a.0;
    }
    #[system(once)]
    fn reverse(mut array: ArrayMut<usize>) {
        array.reverse();
    }
    #[system(parallel)]
    fn scatter(a: &mut A, index: JobIndex, array: Array<usize>) {
        a.0 = array[index.in_query];
    }
    for mut world in worlds() {
        world.spawn_batch((0..1000).map(A));
        let mut schedule = schedule_of((GatherSystem, ReverseSystem, ScatterSystem));
        schedule.update(&mut world, 0.0).unwrap();
        assert_eq!(values(&mut world), Vec::from_iter((0..1000).rev()));
        world.select::<With<A>>().despawn().unwrap();
        schedule.update(&mut world, 0.0).unwrap();
        assert!(world.array::<usize>().is_empty());
    }
}

#[test]
fn failing_job_is_named_and_its_errors_keep_the_order_of_the_entities() {
    #[system(parallel)]
    fn check(a: &A) -> Result<(), String> {
        if a.0 % 400 == 1 { Err(format!("bad {}", a.0)) } else { Ok(()) }
    }
    for mut world in worlds() {
        world.spawn_batch((0..1000).map(A));
        let error = world.run_system(CheckSystem).unwrap_err().to_string();
        assert_eq!(
            error,
            "system `check`: bad 1\nsystem `check`: bad 401\nsystem `check`: bad 801"
        );
    }
}

#[test]
fn job_is_skipped_without_its_single_and_fails_with_several() {
    struct Offset;
    #[job]
    impl Offset {
        fn execute(&self, a: &mut A, by: Single<&B>) {
            a.0 += by.0;
        }
    }
    for mut world in worlds() {
        world.spawn(A(0));
        for _ in 0..3 {
            world.jobs().parallel(Offset);
            world.spawn(B(5));
        }
        assert_fails(world.complete_jobs(), ErrorKind::NotSingle, &["job `Offset`", "`by`"]);
        assert_eq!(values(&mut world), [5]);
    }
}

#[test]
fn thousands_of_jobs_with_nested_parallel_loops_finish_on_any_pool() {
    static VISITS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static IS_IN_JOB: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });
    struct Nest;
    #[job(once)]
    impl Nest {
        fn execute(&self, workers: Workers) {
            assert!(!IS_IN_JOB.replace(true), "a waiting job ran another on its stack");
            workers.for_each_range(2, 1, |_| {
                workers.for_each_range(3, 2, |range| _ = VISITS.fetch_add(range.len(), Relaxed));
            });
            IS_IN_JOB.set(false);
        }
    }
    for threads in [1, 2, 4] {
        let mut world = World::with_threads(threads);
        for _ in 0..3000 {
            world.jobs().single(Nest);
        }
        world.complete_jobs().unwrap();
        assert_eq!(VISITS.swap(0, Relaxed), 18_000);
        assert_panics(|| world.workers().for_each_range(1, 0, drop), &["batch size of zero"]);
    }
}

#[test]
fn panic_reaches_the_waiter_once_and_cancels_only_what_depends_on_it() {
    struct Explode;
    #[job]
    impl Explode {
        fn execute(&self, a: &A, mut commands: Commands) {
            commands.spawn(Lit);
            assert!(a.0 != 700, "boom at {}", a.0);
        }
    }
    struct Unrelated;
    #[job]
    impl Unrelated {
        fn execute(&self, b: &mut B) {
            b.0 += 1;
        }
    }
    for mut world in worlds() {
        world.spawn_batch((0..1000).map(A));
        let other = world.spawn(B(0));
        world.jobs().parallel(Explode);
        let dependant = world.jobs().parallel(Add(1));
        world.jobs().parallel(Unrelated);
        assert_eq!(world.get(other), Some(&B(1)));
        assert_panics(|| dependant.complete(), &["job `Explode` panicked: boom at 700"]);
        dependant.complete();
        world.playback::<EndSimulation>().unwrap();
        assert_eq!(world.len(), 1001, "its commands are dropped");
        world.jobs().parallel(Add(10));
        assert_eq!(values(&mut world), Vec::from_iter(10..1010));
    }
}

#[test]
fn a_chunk_job_without_a_chunk_is_called_for_each_run_of_matching_rows() {
    struct Count;
    #[job(chunk, filter = With<Lit>)]
    impl Count {
        fn execute(&self, ids: &[Entity], counts: &mut [B], numbers: &[A], index: JobIndex) {
            assert!(ids.len() == counts.len() && numbers[0].0 % 128 == index.in_chunk);
            counts.iter_mut().zip(index.in_query + 1..).for_each(|(count, rank)| count.0 += rank);
        }
    }
    for mut world in worlds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (ids, mut rank) = (world.spawn_batch((0..1000).map(|a| (A(a), B(0), Lit))), 0);
        let expected = Vec::from_iter(ids.iter().enumerate().map(|(row, &id)| {
            let is_lit = [true, false, rng.bool(), rng.u8(..20) > 0][row / 128 % 4];
            world.set_enabled::<Lit>(id, is_lit).unwrap();
            rank += usize::from(is_lit);
            if is_lit { rank } else { 0 }
        }));
        world.jobs().parallel(Count);
        assert_eq!(Vec::from_iter(ids.iter().map(|&id| world.get::<B>(id).unwrap().0)), expected);
    }
}

#[test]
fn a_job_that_writes_a_chunk_value_from_slices_cannot_be_narrowed_by_bits() {
    #[derive(Component, Default)]
    #[component(chunk)]
    struct Sum(usize);
    struct Add;
    #[job(chunk)]
    impl Add {
        fn execute(&self, numbers: &[A], sum: &mut Sum) {
            sum.0 = numbers.iter().map(|a| a.0).sum();
        }
    }
    let (mut world, lit) =
        (World::with_threads(1), ecs_core::QueryBuilder::new().all::<With<Lit>>().build());
    let ids = world.spawn_batch([1, 2].map(|a| (A(a), Lit, Sum(0))));
    assert_panics(|| world.jobs().with_query(&lit).single(Add), &["`Add`", "take a `Chunk`"]);
    world.jobs().single(Add);
    assert_eq!(world.get::<Sum>(ids[0]).unwrap().0, 3);
}

#[test]
fn a_fill_that_would_overwrite_unread_output_is_refused() {
    #[system(parallel, group = FixedStep)]
    fn list_a(a: &A, mut place: Fill<usize>) {
        *place = a.0;
    }
    #[system(parallel, group = FixedStep, last)]
    fn list_b(b: &B, mut place: Fill<usize>) {
        *place = b.0;
    }
    #[system(group = FixedStep, after = ListASystem)]
    fn read(array: Array<usize>) {
        log(array[0]);
    }
    for mut world in worlds() {
        world.spawn((A(1), B(2)));
        let mut schedule = schedule_of((ListASystem, ListBSystem));
        schedule.set_step::<FixedStep>(0.125);
        let parts = ["`list_b`", "`list_a`", "`Fill<usize>`"];
        assert_fails(schedule.update(&mut world, 0.0), ecs_core::ErrorKind::AccessConflict, &parts);
        assert_eq!(world.array::<usize>(), [1]);

        // The last output of a tick, a frame or a `run_system` is there for whoever wants it.
        schedule.add(ReadSystem);
        (0..2).for_each(|_| assert_eq!(frame(&mut schedule, &mut world, 0.25), "1 1"));
        (0..2).for_each(|_| world.run_system(ListBSystem).unwrap());
        assert_eq!(world.array::<usize>(), [2]);
    }
}

#[test]
fn a_job_of_the_world_cannot_overwrite_unread_output_within_a_frame() {
    struct List(usize);
    #[job]
    impl List {
        fn execute(&self, _a: &A, mut place: Fill<usize>) {
            *place = self.0;
        }
    }
    #[system]
    fn twice(world: &mut World) {
        (1..=2).for_each(|number| _ = world.jobs().parallel(List(number)));
    }
    let mut world = World::with_threads(1);
    world.spawn(A(0));
    assert_mentions(&world.run_system(TwiceSystem).unwrap_err().to_string(), &["`Fill<usize>`"]);
    assert_eq!(world.array::<usize>(), [1]);
}
