//! Lines that help the eye: a grid on the floor, and the axes of the selected entity.

use ecs_transforms::prelude::{LocalToWorld, Vec3};
use kiss3d::prelude::{Color, Window};

use super::camera::Bounds;

fn line(window: &mut Window, from: Vec3, to: Vec3, [r, g, b]: [f32; 3], width: f32) {
    let (from, to) = (from.to_array().into(), to.to_array().into());
    window.draw_line(from, to, Color::new(r, g, b, 1.0), width, false);
}

/// Draws a grid under `bounds`.
pub(super) fn grid(window: &mut Window, bounds: Bounds) {
    const HALF: i8 = 8;
    let (centre, radius) = (bounds.centre().with_y(bounds.min.y), bounds.radius());
    for index in -HALF..=HALF {
        let offset = radius * f32::from(index) / f32::from(HALF);
        for (along, across) in [(Vec3::X, Vec3::Z), (Vec3::Z, Vec3::X)] {
            let (middle, reach) = (centre + across * offset, along * radius);
            line(window, middle - reach, middle + reach, [0.09, 0.1, 0.13], 1.0);
        }
    }
}

/// Draws X in red, Y in green and Z in blue, long enough to stick out of a cube.
pub(super) fn axes(window: &mut Window, matrix: &LocalToWorld) {
    let origin = matrix.position();
    line(window, origin, origin + 1.5 * matrix.left(), [1.0, 0.1, 0.1], 3.0);
    line(window, origin, origin + 1.5 * matrix.up(), [0.1, 1.0, 0.1], 3.0);
    line(window, origin, origin + 1.5 * matrix.forward(), [0.1, 0.3, 1.0], 3.0);
}
