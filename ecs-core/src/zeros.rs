//! Makes `min` and `max` in the body of a job order the two zeros, with -0 below +0.
//!
//! Rust lets them return either, and the choice differs between the copies of a loop. A macro cannot
//! tell a float's `max` from any other, so it leaves each call as it is, shows both operands to an
//! [`Operands`], and has that mend the result. For other types all of this compiles to nothing.

use std::cell::Cell;

/// The operands of one call, as far as they are floats.
#[derive(Default)]
pub struct Operands {
    narrow: [Cell<Option<f32>>; 2],
    wide: [Cell<Option<f64>>; 2],
}

/// `value` as a `U`, if that is its type.
#[inline(always)]
fn cast<T: ?Sized, U: 'static>(value: &T) -> Option<&U> {
    // SAFETY: The two are one type, since the `U`s used here have no lifetime to differ in.
    (typeid::of::<T>() == typeid::of::<U>()).then(|| unsafe { &*std::ptr::from_ref(value).cast() })
}

/// The float that `value` is, or refers to.
#[inline(always)]
fn float<T: ?Sized, F: Copy + 'static>(value: &T) -> Option<F> {
    let is_reference =
        typeid::of::<T>() == typeid::of::<&F>() || typeid::of::<T>() == typeid::of::<&mut F>();
    // SAFETY: `T` is a reference to an `F`, with the layout of a pointer, and is valid as it is borrowed.
    let referent = is_reference.then(|| unsafe { **std::ptr::from_ref(value).cast::<*const F>() });
    referent.or(cast(value).copied())
}

macro_rules! choices {
    ($($name:ident: $narrow:ident $wide:ident $bits:tt;)*) => {$(
        impl Operands {
            /// The `result` of the call, with the right sign if both operands are zeros.
            #[inline(always)]
            pub fn $name<T>(mut result: T, operands: &Self) -> T {
                choices!(@mend result, operands.narrow, f32, $bits);
                choices!(@mend result, operands.wide, f64, $bits);
                result
            }

            /// In place of the function of `f32`.
            #[inline(always)]
            pub fn $narrow(a: f32, b: f32) -> f32 {
                if a == b { f32::from_bits(a.to_bits() $bits b.to_bits()) } else { a.$name(b) }
            }

            /// In place of the function of `f64`.
            #[inline(always)]
            pub fn $wide(a: f64, b: f64) -> f64 {
                if a == b { f64::from_bits(a.to_bits() $bits b.to_bits()) } else { a.$name(b) }
            }
        }
    )*};
    (@mend $result:ident, $operands:expr, $float:ty, $bits:tt) => {
        if let (Some(&got), Some(b)) = (cast::<T, $float>(&$result), $operands[1].get()) {
            // A receiver behind a smart pointer is not seen. If it may be a zero, it counts as +0.
            let a = $operands[0].get().unwrap_or(if got == 0.0 { 0.0 } else { <$float>::NAN });
            let mended = if a == b && got == b { <$float>::from_bits(a.to_bits() $bits b.to_bits()) } else { got };
            // SAFETY: `cast` has shown that `T` is this float.
            unsafe { (&raw mut $result).cast::<$float>().write(mended) };
        }
    };
}

choices! {
    min: min_f32 min_f64 |;
    max: max_f32 max_f64 &;
}

impl Operands {
    /// Notes operand number `INDEX`, which stays where it is.
    #[inline(always)]
    pub fn peek<const INDEX: usize, T: ?Sized>(&self, operand: &T) {
        self.narrow[INDEX].set(float(operand));
        self.wide[INDEX].set(float(operand));
    }

    /// Notes operand number `INDEX` on its way into the call.
    #[inline(always)]
    pub fn pass<const INDEX: usize, T>(&self, operand: T) -> T {
        self.peek::<INDEX, T>(&operand);
        operand
    }
}
