//! Each `isa` gives the same bits. The copies exist only without debug assertions, and each runs
//! only where the processor has its instructions.

use ecs_core::prelude::*;

#[derive(Component, Clone, Copy)]
struct Wave(f32, f32);

/// A fused multiply-add would round it differently.
#[inline(always)]
fn next(Wave(height, speed): Wave) -> Wave {
    Wave(height * 0.999 + speed * 0.1, speed - height * height * 0.37)
}

macro_rules! jobs {
    ($($name:ident: $isa:ident),*) => {$(
        #[system(parallel, isa = $isa)]
        fn $name(wave: &mut Wave) {
            *wave = next(*wave);
        }
    )*};
}
jobs!(narrow: baseline, wide: avx2, widest: avx512);

#[test]
fn a_job_gives_the_bits_of_a_plain_call_whatever_set_it_asks_for() {
    let waves = || (0..1003).map(|index| Wave(index as f32 * 0.013, 1.0 / (index + 1) as f32));
    let bits = |Wave(height, speed)| (height.to_bits(), speed.to_bits());
    let runs: [fn(&mut World) -> _; 3] = [
        |world| world.run_system(NarrowSystem),
        |world| world.run_system(WideSystem),
        |world| world.run_system(WidestSystem),
    ];
    for run in runs {
        let mut world = World::with_threads(2);
        world.spawn_batch(waves());
        run(&mut world).unwrap();
        let expected = waves().map(|wave| bits(next(std::hint::black_box(wave))));
        assert!(world.query::<&Wave, ()>().iter().map(|&wave| bits(wave)).eq(expected));
    }
}

#[test]
fn min_and_max_in_a_job_return_the_second_of_two_zeros() {
    #[derive(Component)]
    struct Pair(f32, f32);
    #[derive(Component, Default)]
    struct Picked([f32; 8], [f64; 2]);
    #[system(parallel, isa = avx512)]
    fn pick(pair: &Pair, picked: &mut Picked) {
        let Pair(a, b) = pair;
        picked.0 = [
            pair.0.max(pair.1),
            a.max(*b),
            (2.0 * a).max(*b * 3.0),
            [*b].into_iter().fold(*a, f32::max),
            pair.0.min(pair.1),
            [a].map(|a| a.min(*b))[0],
            (2.0 * a).min(*b * 3.0),
            f32::min(*a, *b),
        ];
        picked.1 = [f64::from(*a).max(f64::from(*b)), f64::from(*a).min(f64::from(*b))];
    }
    // Each pair, with its greater and its lesser value.
    let cases: [[f32; 4]; 7] = [
        [0.0, -0.0, -0.0, -0.0],
        [-0.0, 0.0, 0.0, 0.0],
        [-0.0, -0.0, -0.0, -0.0],
        [0.0, 0.0, 0.0, 0.0],
        [f32::NEG_INFINITY, -0.0, -0.0, f32::NEG_INFINITY],
        [0.0, f32::INFINITY, f32::INFINITY, 0.0],
        [f32::NAN, -0.0, -0.0, -0.0],
    ];
    let mut world = World::with_threads(2);
    world.spawn_batch(
        cases.iter().cycle().take(1003).map(|case| (Pair(case[0], case[1]), Picked::default())),
    );
    world.run_system(PickSystem).unwrap();
    for (picked, &[.., max, min]) in world.query::<&Picked, ()>().iter().zip(cases.iter().cycle()) {
        assert_eq!(
            picked.0.map(f32::to_bits),
            [max, max, max, max, min, min, min, min].map(f32::to_bits)
        );
        assert_eq!(picked.1.map(f64::to_bits), [max, min].map(|it| f64::from(it).to_bits()));
    }
}

#[test]
fn other_methods_called_min_and_max_work_in_a_job_as_anywhere() {
    #[derive(Component)]
    struct Scores(Vec<u32>, f32);
    impl Scores {
        fn max(&self, skip: usize) -> &u32 {
            self.0.iter().skip(skip).max().unwrap()
        }
        fn min(&mut self, floor: u32) {
            self.0.retain(|&score| score >= floor);
        }
    }
    #[system(single)]
    fn judge(scores: &mut Scores, mut floor: Local<f32>) {
        const LEAST: f32 = 1.0_f32.max(f32::EPSILON);
        let (skip, two) = (scores.0.len().min(1), 2);
        let best = scores.max(skip);
        let best = *best.max(&two) + 1.max(two);
        scores.min(two);
        *floor = floor.max(LEAST).min(best as f32);
        scores.1 = *floor + best as f32 + [0; 3_usize.pow(1)].len().max(skip) as f32;
    }
    let mut world = World::with_threads(1);
    world.spawn(Scores(vec![9, 1, 5], 0.0));
    world.run_system(JudgeSystem).unwrap();
    let Scores(kept, sum) = world.single().unwrap();
    assert_eq!((&kept[..], *sum), (&[9, 5][..], 11.0));
}

#[test]
fn the_receiver_of_min_or_max_in_a_job_is_neither_copied_nor_borrowed() {
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Peak(u32);
    impl Peak {
        fn max(&mut self, value: u32) {
            self.0 = self.0.max(value);
        }
    }
    #[repr(C, packed)]
    struct Packed(u8, f32);
    #[derive(Component)]
    struct Record([Peak; 2], Packed, String);
    #[system(parallel)]
    fn note(record: &mut Record) {
        let other = "zebra";
        let length = record.2.to_lowercase().as_str().max(other).len();
        record.0[record.1.0 as usize].max(length as u32);
        record.1.1 = record.1.1.max(0.0);
    }
    let mut world = World::with_threads(1);
    world.spawn(Record([Peak(0); 2], Packed(1, -2.0), "Ant".into()));
    world.run_system(NoteSystem).unwrap();
    let Record(peaks, packed, _) = world.single().unwrap();
    assert_eq!((*peaks, packed.1), ([Peak(0), Peak(5)], 0.0));
}
