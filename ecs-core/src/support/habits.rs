//! Methods that users of bevy_ecs try on a system, each of which fails the build with our way to do it.

/// The struct that `#[system] fn` declares. A user's own struct may have methods of these names, which they would hide.
pub trait OfFunction {}

/// `M` keeps the implementations apart. The methods of other traits come first, since `&mut self` is tried last.
#[allow(missing_docs, reason = "none can be called")]
pub trait BevyHabits<M>: Sized {
    fn after<T: Order>(&mut self, _: T) -> Self {
        unreachable!("no type meets the bound")
    }

    fn before<T: Order>(&mut self, _: T) -> Self {
        unreachable!("no type meets the bound")
    }

    fn in_set<T: Order>(&mut self, _: T) -> Self {
        unreachable!("no type meets the bound")
    }

    fn run_if<T: Condition>(&mut self, _: T) -> Self {
        unreachable!("no type meets the bound")
    }
}

/// Nothing implements it.
#[diagnostic::on_unimplemented(
    message = "a system is placed by its attribute, and not by a call on it",
    label = "this is how Bevy does it",
    note = "write `#[system(after = OtherSystem)]`, `before = ..` or `group = ..`; `#[system] fn other` declares `OtherSystem`",
    note = "for a system of another crate, call `schedule.configure::<ThisSystem>().after::<OtherSystem>()`"
)]
pub trait Order {}

/// Nothing implements it.
#[diagnostic::on_unimplemented(
    message = "a system gets a condition by its attribute, and not by a call on it",
    label = "this is how Bevy does it",
    note = "write `#[system(run_if = condition)]` with a `fn(&World) -> bool`, or `#[system(in_state = Screen::Playing)]`",
    note = "for a system of another crate, call `schedule.configure::<ThisSystem>().run_if(condition)`"
)]
pub trait Condition {}

impl<S: OfFunction> BevyHabits<()> for S {}

macro_rules! functions {
    ($($ty:ident $var:ident)*) => {
        impl<Function: Fn($($ty),*) -> Output, Output, $($ty),*> BevyHabits<fn($($ty),*) -> Output> for Function {}
    };
}
for_tuples!(functions);
