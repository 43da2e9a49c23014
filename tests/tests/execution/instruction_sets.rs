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
