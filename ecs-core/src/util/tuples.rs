//! The tuple sizes that traits are implemented for. Larger sets nest.

/// Calls `$each!` once per size from 0 to 16, with a type name and a variable name per element.
macro_rules! for_tuples {
    ($each:ident) => {
        for_tuples!(@grow $each []
            A a B b C c D d E e F f G g H h I i J j K k L l M m N n O o P p);
    };
    (@grow $each:ident [$($done:tt)*]) => {
        $each!($($done)*);
    };
    (@grow $each:ident [$($done:tt)*] $ty:ident $var:ident $($rest:tt)*) => {
        $each!($($done)*);
        for_tuples!(@grow $each [$($done)* $ty $var] $($rest)*);
    };
}
