//! Functions of `f32` and `f64` that give the same bits on every platform.
//!
//! `f32::sin` and its like call the platform's maths library, and `f32::min` may return either of +0
//! and -0. Arithmetic, `sqrt`, `mul_add`, `abs`, `clamp` and rounding need no replacement.
//!
//! All but [`min`] and [`max`] need the feature `libm`.

#[cfg(feature = "libm")]
mod elementary;

#[cfg(feature = "libm")]
pub use elementary::*;

/// `f32` or `f64`.
pub trait Float: Copy + PartialOrd + sealed::Operations {}

impl Float for f32 {}
impl Float for f64 {}

mod sealed {
    pub trait Operations: Sized {
        fn is_not_a_number(&self) -> bool;

        /// Calls the function that is for this type.
        fn by_width<const IN: usize, const OUT: usize>(
            arguments: [Self; IN],
            narrow: impl FnOnce([f32; IN]) -> [f32; OUT],
            wide: impl FnOnce([f64; IN]) -> [f64; OUT],
        ) -> [Self; OUT];
    }

    macro_rules! operations {
        ($($float:ty: $index:tt),*) => {$(
            impl Operations for $float {
                #[inline(always)]
                fn is_not_a_number(&self) -> bool {
                    self.is_nan()
                }

                #[inline(always)]
                fn by_width<const IN: usize, const OUT: usize>(
                    arguments: [Self; IN],
                    narrow: impl FnOnce([f32; IN]) -> [f32; OUT],
                    wide: impl FnOnce([f64; IN]) -> [f64; OUT],
                ) -> [Self; OUT] {
                    ((narrow, wide).$index)(arguments)
                }
            }
        )*};
    }

    operations!(f32: 0, f64: 1);
}

/// The smaller of two numbers. Of +0 and -0 it is `b`, and a NaN counts only if both are one.
///
/// ```
/// use ecs_core::math::min;
///
/// assert_eq!(min(2.0, f32::NAN), 2.0);
/// assert!(min(-0.0_f32, 0.0).is_sign_positive());
/// ```
#[inline(always)]
pub fn min<F: Float>(a: F, b: F) -> F {
    if (a < b) | b.is_not_a_number() { a } else { b }
}

/// The larger of two numbers. Of +0 and -0 it is `b`, and a NaN counts only if both are one.
///
/// ```
/// # use ecs_core::prelude::*;
/// use ecs_core::math::max;
///
/// let (health, damage) = (3.0, 5.0);
/// assert_eq!(max(health - damage, 0.0), 0.0);
/// ```
#[inline(always)]
pub fn max<F: Float>(a: F, b: F) -> F {
    if (a > b) | b.is_not_a_number() { a } else { b }
}
