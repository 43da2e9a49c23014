//! The move loop rewritten by hand over plain floats.
//!
//! The compiler makes poor SSE2 code of a loop over `Vec3`. This variant shows
//! how much of the move rows is owed to that, and not to any library.

use std::slice;

use super::common::entry;
use super::loops;
use crate::contestant::Contestant;
use crate::work::DT;
use crate::work::components::{Position, Velocity};
use crate::work::kernels::Move;

const _: () = assert!(size_of::<Position>() == 12 && size_of::<Velocity>() == 12);

pub fn moving(size: usize) -> Contestant {
    entry("hand-flattened", loops::world::<Move>(size))
        .run(|world| loops::for_each_column::<Move>(world, advance))
        .checksum(loops::checksum::<Move>)
        .outside_ratio()
}

fn advance(positions: &mut [Position], velocities: &[Velocity]) {
    // SAFETY: Both types are transparent over `Vec3`, which is three `f32`s in
    // C layout with no padding. Each new slice covers the same bytes as the one
    // it shadows, with the same kind of borrow.
    let (positions, velocities): (&mut [f32], &[f32]) = unsafe {
        (
            slice::from_raw_parts_mut(positions.as_mut_ptr().cast(), positions.len() * 3),
            slice::from_raw_parts(velocities.as_ptr().cast(), velocities.len() * 3),
        )
    };
    for (position, velocity) in positions.iter_mut().zip(velocities) {
        *position += velocity * DT;
    }
}
