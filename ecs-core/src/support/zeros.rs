//! Makes `min` and `max` in the body of a job return the second of two zeros.
//!
//! Rust lets them return either, and the choice differs between the copies of a loop. A macro cannot
//! tell a float's `max` from any other, so it leaves each call as it is, shows the argument to an
//! [`Operand`], and has that mend the result. For other types all of this compiles to nothing.

use std::cell::Cell;

use crate::component::as_float;

/// The argument of one call if it is a float, and else NaN.
pub struct Operand {
    narrow: Cell<f32>,
    wide: Cell<f64>,
}

macro_rules! functions {
    ($($name:ident: $float:ident::$method:ident)*) => {$(
        /// In place of the float's own function.
        #[inline(always)]
        pub fn $name(a: $float, b: $float) -> $float {
            if a == b { b } else { a.$method(b) }
        }
    )*};
}

impl Operand {
    /// Before the call.
    #[inline(always)]
    #[expect(clippy::new_without_default, reason = "only the macros make one")]
    pub fn new() -> Self {
        Self { narrow: Cell::new(f32::NAN), wide: Cell::new(f64::NAN) }
    }

    /// Notes the argument on its way into the call.
    #[inline(always)]
    pub fn pass<T>(&self, mut argument: T) -> T {
        as_float(&mut argument).into_iter().for_each(|float| self.narrow.set(*float));
        as_float(&mut argument).into_iter().for_each(|float| self.wide.set(*float));
        argument
    }

    /// The `result` of the call, or the argument if the two are equal floats.
    #[inline(always)]
    pub fn settle<T>(mut result: T, argument: &Self) -> T {
        #[inline(always)]
        fn settle<F: Copy + PartialEq>(result: Option<&mut F>, argument: F) {
            if let Some(result) = result {
                *result = if *result == argument { argument } else { *result };
            }
        }
        settle(as_float(&mut result), argument.narrow.get());
        settle(as_float(&mut result), argument.wide.get());
        result
    }

    functions!(min_f32: f32::min max_f32: f32::max min_f64: f64::min max_f64: f64::max);
}
