//! Compares what a snapshot, a restore and a checksum cost with a `memcpy` of the same bytes.

use std::hint::black_box;
use std::time::Instant;

use ecs_core::Snapshot;
use ecs_core::prelude::*;
use glam::{Quat, Vec3};

use crate::markdown::{self, figure};
use crate::race::{self, Mismatch, WARM_UP_ROUNDS};
use crate::rows::Effort;
use crate::work::Checksum;

const ENTITIES: usize = 100_000;

#[derive(Component, Clone, Copy)]
struct Position(Vec3);

#[derive(Component, Clone, Copy)]
struct Velocity(Vec3);

#[derive(Component, Clone, Copy)]
struct Rotation(Quat);

#[derive(Component, Clone, Copy)]
struct Health(f32);

type Body = (Position, Velocity, Rotation, Health);
type BodyMut<'a> = (&'a mut Position, &'a mut Velocity, &'a mut Rotation, &'a mut Health);

const COMPONENT_BYTES: usize =
    size_of::<Position>() + size_of::<Velocity>() + size_of::<Rotation>() + size_of::<Health>();
/// An entity's id in its row, and the slot that leads from the id to the row.
const ID_BYTES: usize = 8 + 12;

struct Case {
    name: &'static str,
    /// What happens between two copies.
    change: fn(&mut Scene),
    /// What the `memcpy` copies for each entity.
    bytes: usize,
    /// The highest share of that `memcpy` that a copy should cost.
    target: f64,
}

const CASES: [Case; 4] = [
    Case { name: "Every value", change: write_all, bytes: COMPONENT_BYTES, target: 1.5 },
    Case {
        name: "Every entity",
        change: replace_all,
        bytes: COMPONENT_BYTES + ID_BYTES,
        target: 1.5,
    },
    Case { name: "1% of the values", change: write_some, bytes: COMPONENT_BYTES, target: 0.2 },
    Case { name: "1% of the entities", change: replace_some, bytes: COMPONENT_BYTES, target: 0.2 },
];

struct Scene {
    world: World,
    schedule: Schedule,
    snapshot: Snapshot,
    size: usize,
    /// Rises with each change, so that no two are alike.
    turn: usize,
}

impl Scene {
    fn new(size: usize, world: World) -> Self {
        let schedule = Schedule::new();
        let mut scene = Self { world, schedule, snapshot: Snapshot::default(), size, turn: 0 };
        scene.spawn(size);
        scene
    }

    fn spawn(&mut self, count: usize) {
        self.turn += 1;
        self.world.spawn_batch((self.turn..self.turn + count).map(|n| -> Body {
            let place = Vec3::splat(n as f32);
            (Position(place), Velocity(-place), Rotation(Quat::IDENTITY), Health(n as f32))
        }));
    }

    /// The entities of a hundredth of the rows, side by side and somewhere else each time.
    fn cluster(&mut self) -> Vec<Entity> {
        self.turn += 1;
        let first = self.turn * 37 % 99 * self.size / 100;
        self.world.query::<Entity, ()>().iter().skip(first).take(self.size / 100).collect()
    }

    fn snapshot(&mut self) {
        self.schedule.snapshot_into(&mut self.world, &mut self.snapshot).unwrap();
    }

    fn restore(&mut self) {
        self.schedule.restore(&mut self.world, &self.snapshot).unwrap();
    }

    fn checksum(&self, name: &str) -> (String, Checksum) {
        (name.to_owned(), Checksum::of_total(self.world.checksum()))
    }
}

fn write((position, velocity, rotation, health): BodyMut<'_>) {
    position.0.x += 1.0;
    velocity.0.y += 1.0;
    rotation.0.z += 1.0;
    health.0 += 1.0;
}

fn write_all(scene: &mut Scene) {
    scene.world.query::<BodyMut, ()>().into_iter().for_each(write);
}

fn write_some(scene: &mut Scene) {
    let (cluster, mut bodies) = (scene.cluster(), scene.world.query::<BodyMut, ()>());
    cluster.into_iter().for_each(|entity| write(bodies.get_mut(entity).unwrap()));
}

fn write_scattered(scene: &mut Scene) {
    scene.turn += 1;
    let (mut random, all) =
        (fastrand::Rng::with_seed(scene.turn as u64), Vec::from_iter(scene.world.entities()));
    let mut bodies = scene.world.query::<BodyMut, ()>();
    (0..scene.size / 100)
        .for_each(|_| write(bodies.get_mut(all[random.usize(..all.len())]).unwrap()));
}

fn replace_all(scene: &mut Scene) {
    scene.world.clear();
    scene.spawn(scene.size);
}

fn replace_some(scene: &mut Scene) {
    let cluster = scene.cluster();
    cluster.iter().for_each(|&entity| scene.world.despawn(entity).unwrap());
    scene.spawn(cluster.len());
}

fn microseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e6
}

/// The medians of a snapshot, a restore and the two `memcpy`s that stand for them.
fn measure(case: &Case, effort: Effort) -> Result<[f64; 4], Mismatch> {
    let mut scene = Scene::new(effort.size(ENTITIES), World::with_threads(1));
    let [mut live, mut kept] = [1, 2].map(|byte| vec![byte; scene.size * case.bytes]);
    let touch = |bytes: &mut [u8]| bytes.iter_mut().for_each(|byte| *byte = byte.wrapping_add(1));
    let mut readings: [Vec<f64>; 4] = Default::default();
    // Each side runs many rounds in a row, so that it has the caches to itself.
    for _ in 0..effort.pick(10, 1) {
        let rounds =
            || (0..WARM_UP_ROUNDS + effort.pick(20, 2)).map(|round| round >= WARM_UP_ROUNDS);
        for counts in rounds() {
            (case.change)(&mut scene);
            readings[0].extend(Some(microseconds(|| scene.snapshot())).filter(|_| counts));
            (case.change)(&mut scene);
            readings[1].extend(Some(microseconds(|| scene.restore())).filter(|_| counts));
        }
        for counts in rounds() {
            touch(&mut live);
            let time = microseconds(|| black_box(&mut kept).copy_from_slice(black_box(&live)));
            readings[2].extend(counts.then_some(time));
            touch(&mut live);
            let time = microseconds(|| black_box(&mut live).copy_from_slice(black_box(&kept)));
            readings[3].extend(counts.then_some(time));
        }
    }

    (case.change)(&mut scene);
    let expected = scene.checksum("at the snapshot");
    scene.snapshot();
    (case.change)(&mut scene);
    scene.restore();
    race::compare(case.name, vec![expected, scene.checksum("after the restore")])?;
    Ok(readings.map(|mut readings| race::median(&mut readings)))
}

pub fn copies(effort: Effort) -> Result<String, Mismatch> {
    let mut lines = Vec::new();
    for case in &CASES {
        let [snapshot, restore, out, back] = measure(case, effort)?;
        for (copy, time, memcpy) in [("Snapshot", snapshot, out), ("Restore", restore, back)] {
            let verdict = if time / memcpy <= case.target { "" } else { " (missed)" };
            let figures = [time, memcpy, time / memcpy].map(figure);
            let names = [case.name, copy].map(str::to_owned);
            lines.push(
                names.into_iter().chain(figures).chain([format!("{}{verdict}", case.target)]),
            );
        }
    }
    Ok(markdown::table(
        &format!(
            "A snapshot into a reused one, and a restore, of {ENTITIES} entities with \
             {COMPONENT_BYTES} bytes in four components.\nMedians in µs. The ratio is ours over \
             the `memcpy`, so lower is better:"
        ),
        ["Changed", "Copy", "Ours", "`memcpy`", "Ratio", "Target"],
        lines,
    ))
}

/// The medians of a checksum on one thread and on all, and of a `memcpy` of all that a first one reads.
fn measure_checksum(
    size: usize,
    change: fn(&mut Scene),
    effort: Effort,
) -> Result<[f64; 3], Mismatch> {
    let mut scenes = [World::with_threads(1), World::new()].map(|world| Scene::new(size, world));
    let [mut live, mut kept] =
        [1_u8, 2].map(|byte| vec![byte; size * (COMPONENT_BYTES + size_of::<Entity>())]);
    let mut readings: [Vec<f64>; 3] = Default::default();
    for _ in 0..effort.pick(5, 1) {
        let rounds =
            || (0..WARM_UP_ROUNDS + effort.pick(10, 1)).map(|round| round >= WARM_UP_ROUNDS);
        for (scene, readings) in scenes.iter_mut().zip(&mut readings) {
            for counts in rounds() {
                change(scene);
                let time = microseconds(|| _ = black_box(scene.world.checksum()));
                readings.extend(counts.then_some(time));
            }
        }
        for counts in rounds() {
            live.iter_mut().for_each(|byte| *byte = byte.wrapping_add(1));
            let time = microseconds(|| black_box(&mut kept).copy_from_slice(black_box(&live)));
            readings[2].extend(counts.then_some(time));
        }
    }
    // This makes it forget what it has read.
    scenes[0].world.shrink_to_fit();
    race::compare(
        "checksum",
        vec![scenes[0].checksum("a first one"), scenes[1].checksum("a later one")],
    )?;
    Ok(readings.map(|mut readings| race::median(&mut readings)))
}

pub fn checksums(effort: Effort) -> Result<String, Mismatch> {
    let changes: [(_, fn(&mut Scene)); 4] = [
        ("Every entity", replace_all),
        ("Every value", write_all),
        ("1% of the values, side by side", write_some),
        ("1% of the values, scattered", write_scattered),
    ];
    let mut lines = Vec::new();
    for size in [ENTITIES, 10 * ENTITIES] {
        for (name, change) in changes {
            let [one, all, memcpy] = measure_checksum(effort.size(size), change, effort)?;
            lines.push(
                [size.to_string(), name.to_owned()]
                    .into_iter()
                    .chain([one, all, memcpy, all / memcpy].map(figure)),
            );
        }
    }
    Ok(markdown::table(
        "A checksum of such a world. Medians in µs. The ratio is all threads over one `memcpy` of all values and ids, and its \
         target is at most 2:",
        ["Entities", "Changed", "One thread", "All threads", "`memcpy`", "Ratio"],
        lines,
    ))
}
