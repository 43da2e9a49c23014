//! The `libm` crate under the standard library's names, for either width.

use super::Float;

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*): $narrow:ident $wide:ident;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name<F: Float>($($argument: F),*) -> F {
            F::by_width(
                [$($argument),*],
                |[$($argument),*]| [libm::$narrow($($argument),*)],
                |[$($argument),*]| [libm::$wide($($argument),*)],
            )[0]
        }
    )*};
}

functions! {
    /// The sine.
    sin(radians): sinf sin;
    /// The cosine.
    cos(radians): cosf cos;
    /// The tangent.
    tan(radians): tanf tan;
    /// The angle from -π/2 to π/2 that has this sine.
    asin(sine): asinf asin;
    /// The angle from 0 to π that has this cosine.
    acos(cosine): acosf acos;
    /// The angle from -π/2 to π/2 that has this tangent.
    atan(tangent): atanf atan;
    /// The angle from the X axis to the point `(x, y)`, from -π to π.
    atan2(y, x): atan2f atan2;
    /// e to the power of `x`.
    exp(x): expf exp;
    /// 2 to the power of `x`.
    exp2(x): exp2f exp2;
    /// The natural logarithm.
    ln(x): logf log;
    /// The logarithm to base 2.
    log2(x): log2f log2;
    /// The logarithm to base 10.
    log10(x): log10f log10;
    /// `base` to the power of `exponent`.
    powf(base, exponent): powf pow;
    /// The cube root.
    cbrt(x): cbrtf cbrt;
    /// The distance of the point `(x, y)` from the origin.
    hypot(x, y): hypotf hypot;
}

/// The sine and the cosine.
///
/// ```
/// # use ecs_core::prelude::*;
/// use ecs_core::math::{atan2, hypot, sin_cos};
///
/// // Every peer aims the shot at the same bits.
/// let (east, north) = (3.0_f32, 4.0);
/// let (sin, cos) = sin_cos(atan2(north, east));
/// let range = hypot(east, north);
/// assert!((cos * range - east).abs() < 1e-5 && (sin * range - north).abs() < 1e-5);
/// ```
#[inline]
pub fn sin_cos<F: Float>(radians: F) -> (F, F) {
    F::by_width([radians], |[x]| libm::sincosf(x).into(), |[x]| libm::sincos(x).into()).into()
}
