use ecs_core::math;
use ecs_core::prelude::*;

/// Two arguments, their minimum and their maximum.
const CHOICES: [[f32; 4]; 8] = [
    [1.0, 2.0, 1.0, 2.0],
    [2.0, -1.0, -1.0, 2.0],
    [0.0, -0.0, -0.0, -0.0],
    [-0.0, 0.0, 0.0, 0.0],
    [f32::NAN, -3.0, -3.0, -3.0],
    [3.0, f32::NAN, 3.0, 3.0],
    [f32::NAN, f32::NAN, f32::NAN, f32::NAN],
    [f32::INFINITY, f32::NEG_INFINITY, f32::NEG_INFINITY, f32::INFINITY],
];

#[test]
fn min_and_max_are_defined_for_zeros_and_nan() {
    for [a, b, least, most] in CHOICES.map(|row| row.map(f64::from)) {
        let found = [math::min(a, b), math::max(a, b)];
        assert_eq!(format!("{found:?}"), format!("{:?}", [least, most]), "of {a} and {b}");
    }
}

#[test]
fn min_and_max_give_the_same_in_the_loop_of_a_job() {
    #[derive(Component, Clone, Copy)]
    struct Row([f32; 4]);
    #[system(parallel)]
    fn choose(Row([a, b, least, most]): &mut Row) {
        (*least, *most) = (math::min(*a, *b), math::max(*a, *b));
    }
    let (mut world, rows) = (World::with_threads(2), || CHOICES.into_iter().cycle().take(301));
    world.spawn_batch(rows().map(|[a, b, ..]| Row([a, b, 9.0, 9.0])));
    world.run_system(ChooseSystem).unwrap();
    let found = Vec::from_iter(world.query::<&Row, ()>().iter().map(|row| row.0.map(f32::to_bits)));
    assert_eq!(found, Vec::from_iter(rows().map(|row| row.map(f32::to_bits))));
}

#[test]
fn each_function_is_close_to_its_namesake_in_the_standard_library() {
    macro_rules! compare {
        ($float:ty) => {
            for step in 1..200 {
                let (x, y) = (step as $float / 200.0, 3.0 - step as $float / 37.0);
                compare!($float: sin(y) cos(y) tan(x) asin(x) acos(x) atan(y) atan2(y, x) exp(y) exp2(y)
                    ln(x) log2(x) log10(x) powf(x, y) cbrt(y) hypot(x, y));
                assert_eq!(math::sin_cos(y), (math::sin(y), math::cos(y)));
            }
        };
        ($float:ty: $($name:ident($($argument:ident),*))*) => {$(
            let (ours, theirs) = (math::$name($($argument),*), <$float>::$name($($argument),*));
            let is_close = (ours - theirs).abs() <= 4.0 * <$float>::EPSILON * theirs.abs();
            assert!(is_close, "{} gives {ours}, not {theirs}", stringify!($name));
        )*};
    }
    compare!(f32);
    compare!(f64);
}
