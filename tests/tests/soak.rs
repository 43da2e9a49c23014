//! Long runs, crowded pools and many worlds. Each has a short form, and `.ci/slow` runs the long one.
//!
//! Memory and threads are counted for the whole process, so the tests take turns.

#![forbid(unsafe_code)]

use std::alloc::System;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use ecs_core::Workers;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// What the test harness, and a buffer that reaches a new high, may add to the heap.
const SLACK: isize = 32 * 1024;

fn live_bytes() -> isize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated as isize - stats.bytes_deallocated as isize
}

fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Frames left to live, on the heap so that a missed drop shows.
#[derive(Component)]
struct Life(Box<usize>);

/// A parent always has a lower rank than its child, so there is no cycle.
#[derive(Component)]
struct Rank(usize);

/// It takes ever new values, so tables come and go.
#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[component(shared)]
struct Cohort(usize);

#[derive(Component)]
struct Deaths(usize);

struct Died;

fn node(rank: usize) -> (Rank, Life, LocalTransform, LocalToWorld) {
    let life = Life(Box::new(1 + rank * 7 % 61));
    (Rank(rank), life, LocalTransform::from_xyz(1.0, 0.0, 0.0), LocalToWorld::IDENTITY)
}

#[system(parallel)]
fn age(entity: Entity, rank: &Rank, life: &mut Life, mut commands: Commands, mut died: Emit<Died>) {
    *life.0 -= 1;
    if *life.0 == 0 {
        commands.unlink_sources::<Parent>(entity);
        commands.despawn(entity);
        commands.spawn(node(rank.0));
        died.send(Died);
    }
}

#[system(parallel)]
fn drift(transform: &mut LocalTransform) {
    transform.position.y += 1.0;
}

/// A `once` job always goes to the pool, however small it is.
#[system(once)]
fn count(died: Events<Died>, mut deaths: Single<&mut Deaths>, workers: Workers) {
    let mut shares = [0; 4];
    let total = died.len();
    workers.for_each_mut(&mut shares, 1, |index, share| *share = (total + index) / 4);
    deaths.0 += shares.iter().sum::<usize>();
}

/// A forest of constant size, whose nodes die, are replaced and change parents.
struct Forest {
    world: World,
    schedule: Schedule,
    random: fastrand::Rng,
    nodes: Vec<Entity>,
    frames: usize,
}

impl Forest {
    fn new(threads: usize, size: usize, seed: u64) -> Self {
        let (mut world, mut schedule) = (World::with_threads(threads), Schedule::new());
        schedule.add_all((AgeSystem, DriftSystem, CountSystem)).add_all(TransformSystems);
        world.spawn(Deaths(0));
        let nodes = world.spawn_batch((0..size).map(node));
        Self { world, schedule, random: fastrand::Rng::with_seed(seed), nodes, frames: 0 }
    }

    fn run(&mut self, frames: usize) -> &mut Self {
        let Self { world, schedule, random, nodes, .. } = self;
        for frame in self.frames..self.frames + frames {
            for _ in 0..nodes.len() / 16 {
                let child = random.usize(1..nodes.len());
                let (child, parent) = (nodes[child], nodes[random.usize(..child)]);
                match random.u8(..8) {
                    0 => world.remove::<Parent>(child).unwrap(),
                    1 => world.insert(child, Cohort(frame / 100)).unwrap(),
                    _ => world.insert(child, Parent(parent)).unwrap(),
                }
            }
            schedule.update(world, 1.0 / 60.0).unwrap();
            for (entity, rank) in world.query::<(Entity, &Rank), ()>().iter() {
                nodes[rank.0] = entity;
            }
        }
        self.frames += frames;
        self
    }

    /// Checks the population and the matrices, and hashes them.
    fn outcome(&mut self) -> u64 {
        let (world, mut hasher) = (&mut self.world, DefaultHasher::new());
        world.run_system(ecs_transforms::ParentSystem::default()).unwrap();
        world.run_system(ecs_transforms::LocalToWorldSystem::default()).unwrap();
        assert_eq!(world.query::<&Rank, ()>().count(), self.nodes.len());
        let deaths: usize = (0..self.nodes.len()).map(|rank| self.frames / *node(rank).1.0).sum();
        assert_eq!(world.query::<&Deaths, ()>().iter().next().unwrap().0, deaths);
        for &entity in &self.nodes {
            let matrix = world.compute_world_matrix(entity).unwrap();
            let position = world.get::<LocalToWorld>(entity).unwrap().position();
            assert_eq!(position, matrix.w_axis.truncate());
            (entity, position.to_array().map(f32::to_bits)).hash(&mut hasher);
        }
        hasher.finish()
    }
}

/// The first tenth of the frames is for warming up. Tables take some 1,000 to reach their sizes.
fn memory_stays_flat(frames: usize) {
    let _turn = take_turn();
    let mut forest = Forest::new(2, 64, 1);
    forest.run((frames / 10).max(1_000)).outcome();
    let warm = live_bytes();
    for tenth in 2..=10 {
        forest.run(frames / 10).outcome();
        let growth = live_bytes() - warm;
        assert!(growth < SLACK, "the heap grew by {growth} bytes in {tenth} tenths of the run");
    }
}

/// It has 32 threads for each core, and from 64 to 256.
fn crowded_pool_agrees_with_one_thread(frames: usize) {
    let _turn = take_turn();
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let [crowded, alone] = [(32 * cores).clamp(64, 256), 1]
        .map(|threads| Forest::new(threads, 2000, 1).run(frames).outcome());
    assert_eq!(crowded, alone);
}

fn worlds_at_once_agree_with_worlds_in_turn(frames: usize) {
    let _turn = take_turn();
    let outcome = |threads, seed| Forest::new(threads, 600, seed).run(frames).outcome();
    let seeds = [1, 2, 3, 4];
    let at_once = thread::scope(|scope| {
        let runs = seeds.map(|seed| scope.spawn(move || outcome(1 + seed as usize, seed)));
        runs.map(|run| run.join().unwrap())
    });
    assert_eq!(at_once, seeds.map(|seed| outcome(1, seed)));
    assert_ne!(at_once[0], at_once[1], "the outcome must depend on the history");
}

/// Each world is dropped with a job in flight. Its workers are known by a value that they hold
/// until they end.
fn dropped_worlds_leave_nothing(worlds: usize) {
    use std::cell::Cell;
    use std::sync::{Arc, Barrier};

    thread_local!(static HELD: Cell<Option<Arc<()>>> = const { Cell::new(None) });
    let _turn = take_turn();
    let (token, mut warm) = (Arc::new(()), None);
    for index in 0..worlds {
        let threads = 2 + index % 3;
        let mut forest = Forest::new(threads, 32, index as u64);
        let all_threads = Barrier::new(threads);
        forest.run(2).world.workers().for_each_range(threads, 1, |_| {
            all_threads.wait();
            HELD.set(Some(Arc::clone(&token)));
        });
        HELD.take();
        assert_eq!(Arc::strong_count(&token), threads, "each worker holds the token");
        let in_flight = Arc::clone(&token);
        forest.world.jobs().single(ecs_core::ClosureJob::new(move |_| drop(in_flight)));
        drop(forest);
        assert_eq!(Arc::strong_count(&token), 1, "a thread or job outlives world {index}");
        let growth = live_bytes() - *warm.get_or_insert_with(live_bytes);
        assert!(growth < SLACK, "the heap grew by {growth} bytes in {index} worlds");
    }
}

fn one_off_systems_leave_nothing(runs: usize) {
    #[system(once)]
    fn remember(mut calls: Local<usize>, mut deaths: Single<&mut Deaths>) {
        *calls += 1;
        deaths.0 += *calls;
    }
    let _turn = take_turn();
    let (mut world, mut warm) = (World::with_threads(2), None);
    let counter = world.spawn(Deaths(0));
    for run in 1..=runs {
        world.run_system(RememberSystem).unwrap();
        assert_eq!(world.get::<Deaths>(counter).unwrap().0, run);
        let growth = live_bytes() - *warm.get_or_insert_with(live_bytes);
        assert!(growth < SLACK, "the heap grew by {growth} bytes in {run} runs");
    }
}

macro_rules! soaks {
    ($($name:ident: $short:literal, $long:literal;)*) => {
        mod short {$(
            #[test]
            #[cfg_attr(miri, ignore = "it takes too long")]
            fn $name() {
                super::$name($short);
            }
        )*}

        mod long {$(
            #[test]
            #[ignore = "it takes too long"]
            fn $name() {
                super::$name($long);
            }
        )*}
    };
}

soaks! {
    memory_stays_flat: 1_000, 1_000_000;
    crowded_pool_agrees_with_one_thread: 10, 5_000;
    worlds_at_once_agree_with_worlds_in_turn: 10, 5_000;
    dropped_worlds_leave_nothing: 30, 10_000;
    one_off_systems_leave_nothing: 2_000, 100_000;
}
