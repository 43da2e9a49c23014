//! Rotations and matrices on plain `f32`.
//!
//! glam's `Quat` and `Mat4` are tied to 128-bit registers, so a loop over them gains nothing from
//! wider ones, and the platform's sine is a call that no loop can vectorise. This code has neither,
//! and gives the same bits on every platform.

use glam::{Mat4, Quat, Vec3, Vec4, Vec4Swizzles};

/// The sine and cosine, within 2e-7 for angles up to 10,000 radians.
#[inline(always)]
pub(crate) fn sin_cos(radians: f32) -> (f32, f32) {
    // Adding 1.5 * 2^23 rounds to a whole number, and leaves that number in the low bits.
    const ROUND: f32 = 12_582_912.0;
    // A quarter turn in three parts, of which the first two multiply without rounding.
    const QUARTER_TURN: [f32; 3] = [1.570_312_5, 4.837_513e-4, 7.549_79e-8];

    let shifted = radians * std::f32::consts::FRAC_2_PI + ROUND;
    let (quarters, quadrant) = (shifted - ROUND, shifted.to_bits());
    let x = radians
        - quarters * QUARTER_TURN[0]
        - quarters * QUARTER_TURN[1]
        - quarters * QUARTER_TURN[2];
    // Past a million radians the remainder is noise. It must still give a rotation.
    let x = if radians.abs() > 1e6 { 0.0 } else { x };
    // Minimax polynomials on an eighth of a turn, with the coefficients of the Cephes library. The
    // terms are paired rather than nested, since the chain of dependent steps is what costs time.
    let x2 = x * x;
    let (x3, x4) = (x2 * x, x2 * x2);
    let sin = (x + x3 * -0.166_666_55) + (x3 * x2) * (8.332_161e-3 + x2 * -1.951_529_6e-4);
    let cos =
        (1.0 + x2 * -0.5) + x4 * ((4.166_664_6e-2 + x2 * -1.388_731_6e-3) + x4 * 2.443_315_7e-5);

    let (sin, cos) = if quadrant & 1 == 0 { (sin, cos) } else { (cos, sin) };
    let negate_if =
        |value: f32, bit_one: u32| f32::from_bits(value.to_bits() ^ (bit_one & 2) << 30);
    (negate_if(sin, quadrant), negate_if(cos, quadrant.wrapping_add(1)))
}

/// The Hamilton product: `b` first, then `a`.
#[inline(always)]
pub(crate) fn multiply([ax, ay, az, aw]: [f32; 4], [bx, by, bz, bw]: [f32; 4]) -> [f32; 4] {
    [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ]
}

/// Takes out the drift of a nearly unit quaternion, by one Newton step for the inverse root.
#[inline(always)]
pub(crate) fn renormalise([x, y, z, w]: [f32; 4]) -> [f32; 4] {
    let factor = 1.5 - 0.5 * ((x * x + y * y) + (z * z + w * w));
    [x * factor, y * factor, z * factor, w * factor]
}

/// A quaternion at unit length. glam adds the squares in an order that depends on the processor.
#[inline]
pub(crate) fn normalise(rotation: Quat) -> Quat {
    let [x, y, z, w] = rotation.to_array();
    let length = ((x * x + z * z) + (y * y + w * w)).sqrt();
    Quat::from_xyzw(x / length, y / length, z / length, w / length)
}

/// `vector` turned by a unit quaternion.
#[inline(always)]
pub(crate) fn turn([x, y, z, w]: [f32; 4], vector: Vec3) -> Vec3 {
    let axis = Vec3::new(x, y, z);
    let twice_cross = 2.0 * axis.cross(vector);
    vector + w * twice_cross + axis.cross(twice_cross)
}

/// The columns of rotate * scale. They end up in a `Mat4`, so this does use 128-bit vectors.
#[inline(always)]
pub(crate) fn axes(rotation: Quat, scale: f32) -> [[f32; 3]; 3] {
    let (q, scale) = (Vec4::from(rotation), Vec4::splat(scale));
    let twice = q * (scale + scale);
    let squares = q * twice;
    let diagonal = scale - (squares.yxxw() + squares.zzyw());
    let (even, odd) = (q.xxyw() * twice.yzzw(), q.wwww() * twice.zyxw());
    let (sum, difference) = (even + odd, even - odd);
    [
        [diagonal.x, sum.x, difference.y],
        [difference.x, diagonal.y, sum.z],
        [sum.y, difference.z, diagonal.z],
    ]
}

/// The rotation whose axes are those of `matrix`, made orthonormal and right-handed: X keeps its
/// direction, and Y its plane. An axis of no length is made up from the others.
pub(crate) fn rotation_of(matrix: &Mat4) -> Quat {
    let unit = |axis: Vec3| (axis / axis.abs().max_element()).try_normalize();
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| unit(axis.truncate()));
    let across = |a: Option<Vec3>, b: Option<Vec3>| {
        Some(a?.cross(b?)).filter(|cross| cross.length_squared() > 1e-10).and_then(unit)
    };
    let x = x
        .or_else(|| across(y, z))
        .or_else(|| Some(y.or(z)?.any_orthonormal_vector()))
        .unwrap_or(Vec3::X);
    let z = across(Some(x), y)
        .or_else(|| across(across(Some(x), z), Some(x)))
        .unwrap_or_else(|| across(Some(x), Some(Vec3::Y)).unwrap_or(Vec3::Z));
    normalise(Quat::from_mat3(&glam::Mat3::from_cols(x, z.cross(x), z)))
}

#[cfg(test)]
mod tests {
    use super::sin_cos;

    #[test]
    fn sine_and_cosine_are_as_accurate_as_stated() {
        for step in -200_000..=200_000 {
            for radians in [step as f32 * 3.2e-5, step as f32 * 0.05] {
                let ((sin, cos), exact) = (sin_cos(radians), f64::from(radians).sin_cos());
                let error = (f64::from(sin) - exact.0).abs().max((f64::from(cos) - exact.1).abs());
                assert!(error < 2e-7, "{radians} is off by {error}");
            }
        }
    }

    #[test]
    fn a_huge_angle_still_gives_a_point_on_the_circle() {
        for radians in [1e6, 3e7, -1e12, f32::MAX] {
            let (sin, cos) = sin_cos(radians);
            assert!((sin * sin + cos * cos - 1.0).abs() < 1e-4, "{radians} gives {sin} and {cos}");
        }
    }
}
