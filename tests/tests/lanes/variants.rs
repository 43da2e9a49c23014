//! Each way to run a job, against a plain loop over a vector.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ecs_core::prelude::*;
use ecs_core::{AnyComponent, Bundle, ParallelJob};
use ecs_tests::scaled;
use fastrand::Rng;

/// Eight words, with padding and a pointer among them.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Body {
    name: &'static u8,
    position: [f32; 3],
    speed: f32,
    number: u32,
    is_tired: bool,
}

/// Five words.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Field([f32; 5]);

#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Awake;

/// With it, the size of a row decides that of a chunk.
#[derive(Component, Clone, Copy, Default)]
#[component(chunk)]
struct BySize;

/// Makes the chunks of its table smaller than a tile.
#[derive(Component, Clone, Copy)]
struct Ballast([u8; 1000]);

#[derive(Component, Clone, Copy)]
struct InRows(Body);

#[derive(Component, Clone, Copy)]
#[component(lanes)]
struct InLanes(Body);

fn step(body: &mut Body, field: &Field, stop_at: u32) {
    body.speed = (body.speed + field.0[4]).abs().sqrt();
    assert!(body.number != stop_at, "the job stops here");
    if body.speed > 0.9 {
        body.is_tired = !body.is_tired;
        body.position = [0, 1, 2].map(|axis| body.position[axis] + field.0[axis] / body.speed);
    }
}

/// A job that applies `step`, and the component that it takes.
trait Way: ParallelJob + Send + Sync {
    type Stored: AnyComponent;

    fn new(stop_at: u32) -> Self;
    fn wrap(body: Body) -> Self::Stored;
    fn peel(stored: &Self::Stored) -> Body;
}

macro_rules! ways {
    ($($test:ident: $job:ident $stored:ident [$($option:tt)*];)*) => {$(
        struct $job(u32);

        #[job(filter = With<Awake>, $($option)*)]
        impl $job {
            fn execute(&self, stored: &mut $stored, field: &Field) {
                step(&mut stored.0, field, self.0);
            }
        }

        impl Way for $job {
            type Stored = $stored;

            fn new(stop_at: u32) -> Self {
                Self(stop_at)
            }

            fn wrap(body: Body) -> $stored {
                $stored(body)
            }

            fn peel(stored: &$stored) -> Body {
                stored.0
            }
        }

        mod $test {
            #[test]
            fn matches_a_plain_loop() {
                super::matches_a_plain_loop::<super::$job>();
            }

            #[test]
            fn keeps_what_was_written_before_a_panic() {
                super::keeps_what_was_written_before_a_panic::<super::$job>();
            }
        }
    )*};
}

ways! {
    rows: Rows InRows [variant = rows];
    by_rule: ByRule InRows [];
    transposed: Transposed InRows [variant = tiles];
    transposed_baseline: TransposedBaseline InRows [variant = tiles, isa = baseline];
    transposed_avx512: TransposedAvx512 InRows [variant = tiles, isa = avx512];
    stored_by_rule: StoredByRule InLanes [];
    stored_row_by_row: StoredRowByRow InLanes [variant = rows];
    stored: Stored InLanes [variant = tiles];
    stored_avx512: StoredAvx512 InLanes [variant = tiles, isa = avx512];
}

struct Row {
    entity: Entity,
    body: Body,
    field: Field,
    is_awake: bool,
}

/// `awake` is the share of the rows that match, out of eight.
fn populate<W: Way>(
    world: &mut World,
    len: u32,
    awake: u8,
    extra: impl Bundle + Copy,
    rng: &mut Rng,
) -> Vec<Row> {
    let row = |number| {
        let (position, name) = ([rng.f32(), rng.f32(), -0.0], &b"ab"[rng.usize(..2)]);
        let body = Body { name, position, speed: rng.f32(), number, is_tired: rng.bool() };
        let (field, is_awake) = (Field([(); 5].map(|()| rng.f32() - 0.3)), rng.u8(..8) < awake);
        let entity = world.spawn((W::wrap(body), field, Awake, extra));
        world.set_enabled::<Awake>(entity, is_awake).unwrap();
        Row { entity, body, field, is_awake }
    };
    (0..len).map(row).collect()
}

fn assert_same<W: Way>(world: &World, rows: &[Row], case: impl std::fmt::Debug) {
    for row in rows {
        let body = W::peel(&world.value::<W::Stored>(row.entity).unwrap());
        assert_eq!(body, row.body, "{case:?}");
        assert_eq!(
            body.position.map(f32::to_bits),
            row.body.position.map(f32::to_bits),
            "{case:?}"
        );
        assert_eq!(world.get(row.entity), Some(&row.field), "{case:?}");
    }
}

fn matches_a_plain_loop<W: Way>() {
    let mut rng = Rng::with_seed(1);
    for len in [1, 7, 8, 9, 127, 128, 129, scaled(700, 140)] {
        for (awake, threads) in [(8, 1), (8, 3), (7, 1), (4, 3), (1, 1), (0, 1)] {
            let mut world = World::with_threads(threads);
            let mut rows = populate::<W>(&mut world, len, awake, (), &mut rng);
            rows.extend(populate::<W>(
                &mut world,
                len,
                awake,
                (Ballast([0; 1000]), BySize),
                &mut rng,
            ));
            for _ in 0..2 {
                world.jobs().parallel(W::new(u32::MAX));
                rows.iter_mut()
                    .filter(|row| row.is_awake)
                    .for_each(|row| step(&mut row.body, &row.field, u32::MAX));
            }
            assert_same::<W>(&world, &rows, (len, awake, threads));
        }
    }
}

fn keeps_what_was_written_before_a_panic<W: Way>() {
    for (stop_at, awake) in [(0, 8), (70, 8), (128, 8), (299, 8), (200, 5)] {
        let mut world = World::with_threads(1);
        let mut rows = populate::<W>(&mut world, 300, awake, (), &mut Rng::with_seed(2));
        let stop_at = (stop_at..).find(|&row| rows[row as usize].is_awake).unwrap();

        assert!(catch_unwind(AssertUnwindSafe(|| world.jobs().run(W::new(stop_at)))).is_err());
        let mut awake_rows = rows.iter_mut().filter(|row| row.is_awake);
        let plain = || awake_rows.by_ref().for_each(|row| step(&mut row.body, &row.field, stop_at));
        assert!(catch_unwind(AssertUnwindSafe(plain)).is_err());
        assert_same::<W>(&world, &rows, (stop_at, awake));
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Wide<const N: usize>([u32; 16]);

#[test]
fn components_that_do_not_fit_the_tile_stay_in_their_rows() {
    #[system(parallel, variant = tiles)]
    fn pass_on(a: &mut Wide<0>, b: &mut Wide<1>, c: &mut Wide<2>, index: JobIndex) {
        (a.0, b.0, c.0) = (b.0, c.0, a.0.map(|word| word + index.in_query as u32));
    }

    let words = |first: u32| std::array::from_fn(|word| first + word as u32);
    let mut world = World::with_threads(2);
    let ids = world.spawn_batch(
        (0..300).map(|i| (Wide::<0>(words(i)), Wide::<1>(words(9 * i)), Wide::<2>(words(7 * i)))),
    );
    world.run_system(PassOnSystem).unwrap();
    for (&id, i) in ids.iter().zip(0..) {
        assert_eq!(world.get(id), Some(&Wide::<0>(words(9 * i))));
        assert_eq!(world.get(id), Some(&Wide::<1>(words(7 * i))));
        assert_eq!(world.get(id), Some(&Wide::<2>(words(2 * i))));
    }
}

#[test]
fn a_component_with_a_cell_is_not_read_as_a_copy() {
    #[derive(Component, Default)]
    struct Visits([AtomicU32; 6]);

    #[system(parallel, variant = tiles)]
    fn visit(visits: &Visits) {
        visits.0[5].fetch_add(1, Relaxed);
    }

    let mut world = World::with_threads(1);
    world.spawn_batch((0..20).map(|_| Visits::default()));
    world.run_system(VisitSystem).unwrap();
    assert!(world.query::<&Visits, ()>().iter().all(|visits| visits.0[5].load(Relaxed) == 1));
}

#[test]
fn min_and_max_return_the_same_zero_in_every_variant() {
    macro_rules! outcome {
        ($($option:tt)*) => {{
            #[system(parallel, $($option)*)]
            fn pick(field: &mut Field) {
                let [a, b, ..] = field.0;
                field.0 = [a.min(b), a.max(b), a.max(0.0), f32::min(-0.0, b), (a * b).min(a - b)];
            }

            let mut world = World::with_threads(1);
            let zero = |bit: u32| f32::from_bits(bit << 31);
            world.spawn_batch((0..scaled(17_003, 131)).map(|i| Field([zero(i), zero(i / 2), 0.0, 0.0, 0.0])));
            world.run_system(PickSystem).unwrap();
            Vec::from_iter(world.query::<&Field, ()>().iter().map(|field| field.0.map(f32::to_bits)))
        }};
    }
    let plain = outcome!(variant = rows, isa = baseline);
    assert_eq!(plain[1], [0, 0, 0, 0, 1 << 31]);
    for other in [
        outcome!(),
        outcome!(variant = tiles),
        outcome!(variant = tiles, isa = avx2),
        outcome!(variant = tiles, isa = baseline),
    ] {
        assert!(other == plain);
    }
}
