//! `Deref` for the parameters that only wrap a reference.

/// Makes `$name<'_, T>` deref to `$target` through `$field`, and print as it does.
macro_rules! deref_to {
    ($name:ident.$field:tt: $target:ty) => {
        impl<T> std::ops::Deref for $name<'_, T> {
            type Target = $target;

            #[inline(always)]
            fn deref(&self) -> &$target {
                self.$field
            }
        }

        impl<T: std::fmt::Debug> std::fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.$field.fmt(f)
            }
        }
    };
    (mut $name:ident.$field:tt: $target:ty) => {
        deref_to!($name.$field: $target);

        impl<T> std::ops::DerefMut for $name<'_, T> {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut $target {
                self.$field
            }
        }
    };
}
