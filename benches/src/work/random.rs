//! Repeatable random inputs.

use fastrand::Rng;
use glam::Vec3;

/// The generator for one entity, round or wave.
pub fn stream(number: usize) -> Rng {
    // Forking scrambles the seed, so neighbouring streams are unrelated.
    Rng::with_seed(number as u64).fork()
}

/// A point with each coordinate in `[0, 1)`.
pub fn point(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32())
}

/// Puts `items` in an order that depends only on their number.
pub fn shuffled<T>(mut items: Vec<T>) -> Vec<T> {
    stream(items.len()).shuffle(&mut items);
    items
}

/// `count` different indices below `len`, in random order.
pub fn distinct(rng: &mut Rng, count: usize, len: usize) -> Vec<usize> {
    assert!(count <= len, "cannot pick {count} of {len}");
    let mut taken = vec![false; len];
    std::iter::repeat_with(|| rng.usize(..len))
        .filter(|&index| !std::mem::replace(&mut taken[index], true))
        .take(count)
        .collect()
}
