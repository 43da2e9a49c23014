//! The Prefabs sample, with waves of `size` cubes.
//!
//! A cube is a root with a `RotationSpeed` and one child. A round is a frame:
//!
//! 1. Despawn the cubes that the last frame marked, with their children.
//! 2. If no cube is left, spawn the next [`wave`].
//! 3. Turn and lower every cube, and mark those below zero.
//! 4. Update the world matrices.
//!
//! The first frame, which spawns, is among the warm-up rounds. Each later one
//! despawns about one cube in 240. Checksum: as in [`forest`](super::forest).

use ecs_transforms::LocalTransform;
use std::f32::consts::TAU;

use glam::{Quat, Vec3};

use super::components::RotationSpeed;
use super::{DT, random};

pub const SPEED: RotationSpeed = RotationSpeed(TAU);

/// How far a cube falls in a frame.
pub const DROP: f32 = 5.0 * DT;

pub const CHILD: LocalTransform =
    LocalTransform { position: Vec3::new(0.0, 0.5, 0.0), scale: 0.5, rotation: Quat::IDENTITY };

/// The positions of the roots of wave `number`, counted from 0.
pub fn wave(number: usize, size: usize) -> impl ExactSizeIterator<Item = Vec3> {
    let mut rng = random::stream(number);
    (0..size).map(move |_| random::point(&mut rng) * 20.0 - Vec3::new(10.0, 0.0, 10.0))
}
