//! Transform hierarchies and what happens to them each frame.
//!
//! `prepare` only draws the [`Frame`]. The measured step applies it and then
//! propagates, so a library pays for its change tracking wherever it does it.
//! Checksum: [`checksum`] of every world matrix.

use ecs_transforms::LocalTransform;
use glam::{Quat, Vec3};

use super::{Checksum, random};

/// To move a node is to add this to the x of its local position.
pub const STEP: f32 = 0.25;

const WIDE_CHILDREN: usize = 1_000;
const CHAIN_LENGTH: usize = 100;

/// Nodes are numbered, and spawned, tree by tree and parents first.
#[derive(Clone, Copy)]
pub enum Shape {
    /// Roots only.
    Flat,
    /// Roots with 1,000 children each.
    Wide,
    /// Chains of 100.
    Deep,
    /// Roots with one child each, in four archetypes of roots and four of children.
    Pairs,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    Still,
    /// A scattered 1% is moved by id.
    Sparse,
    /// Every node is moved by a query.
    All,
    /// Every root is moved by a query.
    Roots,
    /// 1% is reparented and 1% replaced, then every node is moved. Wide only.
    Churn,
}

impl Motion {
    pub fn moves_all(self) -> bool {
        matches!(self, Self::All | Self::Churn)
    }
}

impl Shape {
    pub fn nodes(self, size: usize) -> usize {
        match self {
            Self::Flat | Self::Deep | Self::Pairs => size,
            Self::Wide => size + size / WIDE_CHILDREN,
        }
    }

    /// The node's tags, as the number of an archetype of [`fragments`](super::fragments).
    pub fn archetype(self, node: usize) -> usize {
        if let Self::Pairs = self { node / 2 % 4 } else { 0 }
    }

    pub fn parent(self, node: usize) -> Option<usize> {
        let distance = match self {
            Self::Flat => 0,
            Self::Wide => node % (WIDE_CHILDREN + 1),
            Self::Deep => (node % CHAIN_LENGTH).min(1),
            Self::Pairs => node % 2,
        };
        (distance > 0).then(|| node - distance)
    }
}

/// The transform that `node`, or its replacement, starts with.
pub fn local(node: usize) -> LocalTransform {
    let rng = &mut random::stream(node);
    let axis = (random::point(rng) + Vec3::ONE).normalize();
    LocalTransform {
        position: random::point(rng),
        scale: 0.99 + 0.02 * rng.f32(),
        rotation: Quat::from_axis_angle(axis, 0.1 * rng.f32()),
    }
}

/// The edits by id of one round, applied in the order of the fields.
#[derive(Default)]
pub struct Frame {
    /// Each child and its new parent. The child keeps its local transform.
    pub reparented: Vec<(usize, usize)>,
    /// Each child to despawn, with the parent and transform of the entity that
    /// takes over its number.
    pub replaced: Vec<(usize, usize, LocalTransform)>,
    pub moved: Vec<usize>,
}

impl Frame {
    pub fn draw(shape: Shape, motion: Motion, size: usize, round: usize) -> Self {
        let rng = &mut random::stream(round);
        let count = size / 100;
        let mut frame = Self::default();
        match motion {
            Motion::Still | Motion::All | Motion::Roots => {}
            Motion::Sparse => frame.moved = random::distinct(rng, count, shape.nodes(size)),
            Motion::Churn => {
                assert!(matches!(shape, Shape::Wide), "only wide trees churn");
                for (i, nth) in (random::distinct(rng, 2 * count, size).into_iter()).enumerate() {
                    let child = nth + nth / WIDE_CHILDREN + 1;
                    let root = rng.usize(..size / WIDE_CHILDREN) * (WIDE_CHILDREN + 1);
                    if i < count {
                        frame.reparented.push((child, root));
                    } else {
                        frame.replaced.push((child, root, local(child)));
                    }
                }
            }
        }
        frame
    }
}

/// Takes a world matrix as 16 floats, column by column.
pub fn checksum(matrix: [f32; 16]) -> Checksum {
    Checksum::approximate(&matrix)
}
