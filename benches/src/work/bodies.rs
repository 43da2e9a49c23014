//! The 100-byte entity of the spawn, despawn, lookup and memory rows.

use glam::{Mat4, Vec3};

use super::Checksum;
use super::components::{Heading, Matrix, Position, Velocity};

pub type Body = (Matrix, Position, Heading, Velocity);
pub type BodyRef<'a> = (&'a Matrix, &'a Position, &'a Heading, &'a Velocity);

/// The world that `prepare` leaves for a round of spawning.
#[derive(Clone, Copy)]
pub enum Start {
    /// A new one.
    Cold,
    /// That of the last round, emptied.
    Warm,
}

#[inline]
pub fn body(index: usize) -> Body {
    (
        Matrix(Mat4::IDENTITY),
        Position(Vec3::new(index as f32, 0.0, 0.0)),
        Heading(Vec3::Z),
        Velocity(Vec3::X),
    )
}

pub fn bodies(count: usize) -> impl ExactSizeIterator<Item = Body> {
    (0..count).map(body)
}

pub type Columns = (Vec<Matrix>, Vec<Position>, Vec<Heading>, Vec<Velocity>);

pub fn columns(count: usize) -> Columns {
    bodies(count).collect()
}

/// Entities with only a position, which the despawn rows must spare.
pub fn bystanders() -> impl Iterator<Item = Position> {
    (0..100).map(|index| Position(Vec3::new(0.0, index as f32, 1.0)))
}

pub fn checksum((matrix, position, heading, velocity): BodyRef) -> Checksum {
    let vectors = [position.0, heading.0, velocity.0].map(|vector| vector.to_array());
    Checksum::exact(&matrix.0.to_cols_array()) + Checksum::exact(vectors.as_flattened())
}
