//! Generated schedules give the same world on any number of threads.

use std::time::Duration;

use ecs_core::prelude::*;
use ecs_tests::scaled;
use fastrand::Rng;

use crate::execution::support::*;

#[derive(Component, Clone, Copy)]
struct Origin(Entity);

#[derive(Component, Default)]
struct Tally {
    sum: f32,
    heard: Vec<Entity>,
}

struct Ping(Entity, f32);

/// Whether a job picks a value. The delay is unseeded, so it differs from run to run.
fn picks(salt: usize, value: usize, one_in: usize) -> bool {
    if fastrand::usize(..1000) == 0 {
        std::thread::sleep(Duration::from_micros(fastrand::u64(..200)));
    }
    Rng::with_seed((salt ^ value) as u64).usize(..one_in) == 0
}

struct Write(usize);

#[job(filter = With<Lit>)]
impl Write {
    fn execute(&self, a: &mut A, index: JobIndex) {
        if picks(self.0, a.0, 2) {
            a.0 = a.0.wrapping_mul(31).wrapping_add(index.in_query);
        }
    }
}

struct Follow(usize);

#[job(filter = Changed<A>)]
impl Follow {
    fn execute(&self, b: &mut B, origin: &Origin, all: Lookup<&A>) {
        b.0 = b.0.rotate_left(1) ^ all.get(origin.0).map_or(self.0, |a| a.0);
    }
}

struct Spawn(usize);

#[job]
impl Spawn {
    fn execute(&self, entity: Entity, a: &A, mut commands: Commands) {
        if picks(self.0, a.0, 12) {
            let child = commands.sort_key(a.0 % 3).spawn((A(a.0 ^ self.0), Lit, Origin(entity)));
            commands.spawn((A(!a.0), B(0), Origin(child), Team(a.0 as u8 % 2)));
        }
    }
}

struct Despawn(usize);

#[job]
impl Despawn {
    fn execute(&self, entity: Entity, a: &A, mut commands: Commands<BeginSimulation>) {
        if picks(self.0, a.0, 7) {
            commands.despawn(entity);
        }
    }
}

struct Toggle(usize);

#[job(filter = IgnoreEnabled)]
impl Toggle {
    fn execute(&self, entity: Entity, mut lit: EnabledMut<Lit>) {
        if picks(self.0, entity.index() as usize, 3) {
            lit.toggle();
        }
    }
}

struct Announce(usize);

#[job(filter = With<Lit>)]
impl Announce {
    fn execute(&self, entity: Entity, a: &A, mut out: Emit<Ping>) {
        if picks(self.0, a.0, 5) {
            out.send_keyed(a.0 % 2, Ping(entity, 1.0 / (a.0 % 1000 + 1) as f32));
        }
    }
}

struct Hear;

#[job(once)]
impl Hear {
    fn execute(&self, pings: Events<Ping>, mut tally: Single<&mut Tally>) {
        for Ping(entity, weight) in pings {
            tally.sum += weight;
            tally.heard.push(*entity);
        }
    }
}

/// Schedules the jobs that its generator picks. A schedule holds one system for each `N`.
struct Director<const N: usize>(Rng);

#[system]
impl<const N: usize> Director<N> {
    fn update(
        &mut self,
        mut changes: OneOf<(Jobs<Write>, Jobs<Follow>, Jobs<Toggle>)>,
        mut mail: OneOf<(Jobs<Spawn>, Jobs<Despawn>, Jobs<Announce>, Jobs<Hear>)>,
    ) {
        for _ in 0..self.0.usize(1..4) {
            let salt = self.0.usize(..);
            let handle = match self.0.u8(..8) {
                0 => changes.first().parallel(Write(salt)),
                1 => changes.second().parallel(Follow(salt)),
                2 => changes.third().parallel(Toggle(salt)),
                3 => mail.first().parallel(Spawn(salt)),
                4 => mail.first().single(Spawn(salt)),
                5 => mail.second().parallel(Despawn(salt)),
                6 => mail.third().parallel(Announce(salt)),
                _ => mail.fourth().single(Hear),
            };
            if self.0.u8(..8) == 0 {
                handle.complete();
            }
        }
    }
}

#[derive(PartialEq)]
struct Outcome {
    rows: Vec<(Entity, A, Option<B>, Option<Entity>, Option<bool>)>,
    sum_bits: u32,
    heard: Vec<Entity>,
}

fn simulate(seed: u64, threads: usize) -> Outcome {
    let (mut world, mut rng) = (World::with_threads(threads), Rng::with_seed(seed));
    world.spawn(Tally::default());
    world.spawn_batch((0..900).map(|_| (A(rng.usize(..)), Lit)));
    let mut schedule = schedule_of((
        Director::<0>(rng.fork()),
        Director::<1>(rng.fork()),
        Director::<2>(rng.fork()),
    ));
    for _ in 0..8 {
        schedule.update(&mut world, 0.01).unwrap();
    }
    let rows = world.entities().filter_map(|entity| {
        let (a, b) = (*world.get(entity)?, world.get(entity).copied());
        let origin = world.get::<Origin>(entity).map(|origin| origin.0);
        Some((entity, a, b, origin, world.is_enabled::<Lit>(entity)))
    });
    let tally = world.single::<Tally>().unwrap();
    Outcome { rows: rows.collect(), sum_bits: tally.sum.to_bits(), heard: tally.heard.clone() }
}

#[test]
fn values_ids_and_order_are_the_same_on_any_number_of_threads() {
    for seed in 0..scaled(6, 1) {
        let expected = simulate(seed, 1);
        assert!(!expected.heard.is_empty() && expected.rows.iter().any(|row| row.3.is_some()));
        // The worlds run side by side, so that anything shared by the process would show.
        std::thread::scope(|scope| {
            for threads in [1, 2, 3, 16] {
                let expected = &expected;
                scope.spawn(move || {
                    assert!(simulate(seed, threads) == *expected, "seed {seed}, {threads} threads")
                });
            }
        });
    }
}
