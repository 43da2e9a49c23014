//! Lists a saved type for `ecs-reflect`, if this crate has the feature `reflect`.

/// Enters the type in the program's list.
#[cfg(feature = "reflect")]
#[doc(hidden)]
#[macro_export]
macro_rules! __reflect {
    (of $ty:ty) => {
        $crate::__reflect!(Reflected::saved::<$ty, $ty>, $ty);
    };
    (of_buffer $ty:ty) => {
        $crate::__reflect!(Reflected::saved::<$crate::Buffer<$ty>, $ty>, $crate::Buffer<$ty>);
    };
    (resource $ty:ty) => {
        $crate::__reflect!(Reflected::saved_resource::<$ty>, $ty);
    };
    (states $ty:ty) => {
        $crate::__reflect!(Reflected::saved_states::<$ty>, $ty);
        $crate::__reflect!(of $crate::DespawnOnExit<$ty>);
    };
    (Reflected::$entry:ident::<$($argument:ty),*>, $ty:ty) => {
        $crate::__private::inventory::submit!($crate::__private::Reflected::$entry::<$($argument),*>(|| {
            use $crate::__private::Fallback as _;
            // This keeps the import in use where the type is `Default`.
            _ = $crate::__private::Probe::<::core::convert::Infallible>::DEFAULT;
            $crate::__private::boxed_default($crate::__private::Probe::<$ty>::DEFAULT)
        }));
    };
}

/// Expands to nothing, since reflection is not compiled in.
#[cfg(not(feature = "reflect"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __reflect {
    ($($any:tt)*) => {};
}
