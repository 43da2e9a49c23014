//! The ground, as a grid of cells that can be walked on or not, and the search for a way across it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use ecs_transforms::glam::IVec2;

use crate::prelude::*;

/// The cells along each side. A cell is one metre wide, and the origin is in the middle.
const SIDE: i32 = 64;

/// A point of the ground, which is the plane y = 0.
pub fn on_ground(point: Vec2) -> Vec3 {
    Vec3::new(point.x, 0.0, point.y)
}

/// A random point up to `radius` from the origin.
pub fn scatter(dice: &mut Random, radius: f32) -> Vec2 {
    let (sin, cos) = ecs_core::math::sin_cos(dice.between(0.0, std::f32::consts::TAU));
    Vec2::new(cos, sin) * radius * dice.f32().sqrt()
}

/// A bit for each cell that is blocked, row by row. It is cheap to clone, as a task must own what it reads.
#[derive(Resource, Clone, Serialize, Deserialize)]
#[resource(save = "colony.terrain")]
pub struct Terrain(Arc<[u64]>);

fn cell_of(point: Vec2) -> IVec2 {
    (point + SIDE as f32 / 2.0).floor().as_ivec2()
}

fn middle_of(cell: IVec2) -> Vec2 {
    cell.as_vec2() + 0.5 - SIDE as f32 / 2.0
}

fn index_of(cell: IVec2) -> usize {
    (cell.y * SIDE + cell.x) as usize
}

impl Terrain {
    /// `discs` are the middles and radii of the obstacles.
    pub fn around(discs: impl Iterator<Item = (Vec2, f32)>) -> Self {
        let discs = Vec::from_iter(discs);
        let is_blocked = |cell| {
            discs.iter().any(|&(middle, radius)| middle_of(cell).distance(middle) < radius + 0.2)
        };
        Self(
            (0..SIDE)
                .map(|y| (0..SIDE).map(|x| u64::from(is_blocked(IVec2::new(x, y))) << x).sum())
                .collect(),
        )
    }

    fn is_free_cell(&self, cell: IVec2) -> bool {
        (0..SIDE).contains(&cell.x)
            && self.0.get(cell.y as usize).is_some_and(|row| row >> cell.x & 1 == 0)
    }

    pub fn is_free(&self, point: Vec2) -> bool {
        self.is_free_cell(cell_of(point))
    }

    fn is_in_sight(&self, from: Vec2, to: Vec2) -> bool {
        let steps = (3.0 * from.distance(to)) as u32 + 1;
        (1..=steps).all(|step| self.is_free(from + (to - from) * (step as f32 / steps as f32)))
    }

    /// The corners of a short way, with `to` first. It is empty if there is none.
    pub fn way(&self, from: Vec2, to: Vec2) -> Vec<Vec2> {
        if self.is_in_sight(from, to) {
            return vec![to];
        }
        let cells =
            self.search(cell_of(from).clamp(IVec2::ZERO, IVec2::splat(SIDE - 1)), cell_of(to));
        // All keep to their own side of the cells, so that a crowd does not walk in single file.
        let aside = 0.8 * (to - middle_of(cell_of(to)));
        let mut points = cells.into_iter().skip(1).map(|cell| middle_of(cell) + aside).peekable();
        let mut corners = Vec::from_iter(points.peek().map(|_| to));
        while let (Some(point), Some(&next), Some(&last)) =
            (points.next(), points.peek(), corners.last())
        {
            corners.extend((!self.is_in_sight(last, next)).then_some(point));
        }
        corners
    }

    /// A* over the cells. It lists them from the goal to the start.
    fn search(&self, start: IVec2, goal: IVec2) -> Vec<IVec2> {
        let length = |step: IVec2| 5 * step.abs().max_element() + 2 * step.abs().min_element();
        let mut reached = vec![(i32::MAX, start); (SIDE * SIDE) as usize];
        let mut open = BinaryHeap::from_iter(self.is_free_cell(goal).then_some(Reverse((
            0,
            0,
            start.to_array(),
        ))));
        reached[index_of(start)].0 = 0;
        while let Some(Reverse((.., cell))) = open.pop() {
            let cell = IVec2::from(cell);
            if cell == goal {
                return std::iter::successors(Some(goal), |&it| {
                    (it != start).then(|| reached[index_of(it)].1)
                })
                .collect();
            }
            for step in (0..9).map(|nth| IVec2::new(nth % 3 - 1, nth / 3 - 1)) {
                let (next, cost) = (cell + step, reached[index_of(cell)].0 + length(step));
                let is_open = [next, cell.with_x(next.x), cell.with_y(next.y)]
                    .into_iter()
                    .all(|it| it == cell || self.is_free_cell(it));
                if is_open && cost < reached[index_of(next)].0 {
                    reached[index_of(next)] = (cost, cell);
                    let left = length(goal - next);
                    open.push(Reverse((cost + left, left, next.to_array())));
                }
            }
        }
        Vec::new()
    }
}
