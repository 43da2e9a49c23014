//! What the macros test a declaration with, so that a mistake in it gives one clear error.
//!
//! Nothing here is needed for soundness. The messages that need `#[diagnostic]` are here and not in
//! the macros' output, because that name does not resolve under `no_implicit_prelude`.

use std::marker::PhantomData;

use crate::component::{AnyComponent, AnyElement};
use crate::game_state::States;
use crate::job::{ChunkArg, FromRows, Job, Jobs, RowArg};
use crate::param::{
    Array, ArrayMut, Commands, Destination, Emit, Events, Local, OneOf, PerThread, Res, ResMut,
    Scratch, Single, SystemParam,
};
use crate::query::{Enabled, EnabledMut, Has, Query, QueryData, QueryFilter, QueryMask};
use crate::schedule::Overstep;
use crate::state::Resource;
use crate::system::Group;

/// A constant as a type, for bounds that fail under `cargo check`.
#[derive(Debug)]
pub struct Bool<const VALUE: bool>;

/// Leads to a type through a constant. If that fails, the type counts as already reported.
pub trait Passed {
    /// `T` itself.
    type Type<T: ?Sized>: ?Sized;
}

impl Passed for Bool<true> {
    type Type<T: ?Sized> = T;
}

/// Fails the build with `message` unless `holds`. Naming `_contents` has tested them already.
#[track_caller]
pub const fn require(_contents: fn(), holds: bool, message: &str) -> bool {
    assert!(holds, "{}", message);
    true
}

/// Unless all `is_fine`, fails the build with the message of the first of `cases` that applies, if one does.
#[track_caller]
pub const fn refuse(is_fine: bool, mut cases: &[(bool, &str)]) -> bool {
    while let [(applies, message), rest @ ..] = cases {
        assert!(is_fine || !*applies, "{}", *message);
        cases = rest;
    }
    true
}

/// For a branch that is never taken, and is there for its type.
pub fn never<T>() -> T {
    unreachable!()
}

/// Answers questions about `T`, as a `Probe` does.
pub struct Test<T: ?Sized>(PhantomData<T>);

macro_rules! questions {
    ($($(#[$cfg:meta])? $name:ident: $bound:path;)*) => {
        $($(#[$cfg])? impl<T: $bound> Test<T> {
            #[doc = concat!("It implements `", stringify!($bound), "`.")]
            pub const $name: bool = true;
        })*

        /// The answers where `Test` has none of its own.
        pub trait Otherwise {
            $(#[doc = concat!("It lacks `", stringify!($bound), "`.")]
            const $name: bool = false;)*

            /// It holds no other types that could be wrong.
            fn contents() {}
        }
    };
}

questions! {
    IS_DATA: QueryData;
    IS_ROW: RowArg<FromRows>;
    IS_CHUNK: ChunkArg<FromRows>;
    IS_SYSTEM: SystemParam;
    IS_FILTER: QueryFilter;
    IS_COMPONENT: AnyComponent;
    IS_ELEMENT: AnyElement;
    IS_RESOURCE: Resource;
    IS_STATES: States;
    IS_DEFAULT: Default;
    #[cfg(feature = "serde")]
    IS_SERDE: crate::save::Serde;
}

impl<T: ?Sized> Otherwise for Test<T> {}

/// The bounds are those of each type's impl. Asked for that, the compiler would only say that the whole is
/// no parameter, since every `Param` is one too.
macro_rules! containers {
    ($(<$($inner:ident),*> $ty:ty where [$($bounds:tt)*];)*) => {$(
        #[allow(clippy::extra_unused_lifetimes, reason = "most of these types borrow")]
        impl<'w, $($inner),*> Test<$ty> {
            /// Naming it has the compiler look for the inner type that is wrong.
            pub fn contents() where $($bounds)* {}
        }
    )*};
}

containers! {
    <T> Has<T> where [Has<T>: QueryData];
    <T> Enabled<T> where [Enabled<T>: QueryData];
    <T> EnabledMut<'w, T> where [EnabledMut<'w, T>: QueryData];
    // In a tuple, `&T` is reported as a `T` that is no component.
    <D, F> Query<'w, D, F> where [(D,): QueryData, F: QueryFilter];
    <F> QueryMask<'w, F> where [F: QueryFilter];
    <P> Commands<'w, P> where [P: Destination];
    <T> Emit<'w, T> where [T: Send + Sync];
    <T> Events<'w, T> where [T: Send + Sync];
    <T> Array<'w, T> where [T: Send + Sync];
    <T> ArrayMut<'w, T> where [T: Send + Sync];
    <T> Local<'w, T> where [T: Default + Send];
    <T> Res<'w, T> where [T: Resource];
    <T> ResMut<'w, T> where [T: Resource];
    <T> Option<Res<'w, T>> where [T: Resource];
    <T> Option<ResMut<'w, T>> where [T: Resource];
    <T> Scratch<'w, T> where [T: Send];
    <T> PerThread<'w, T> where [T: Default + Send];
    <T> OneOf<'w, T> where [OneOf<'w, T>: SystemParam];
    <G> Overstep<G> where [G: Group];
    <J> Jobs<'w, J> where [J: Job];
}

impl<D: QueryData, F> Test<Single<'_, D, F>> {
    /// As for the other containers.
    pub fn contents()
    where
        F: QueryFilter,
    {
    }
}

macro_rules! obstacles {
    ($($name:ident: $message:literal, $help:literal;)*) => {$(
        /// What a job `J` needs to run in parallel. The constant says whether it falls short.
        #[diagnostic::on_unimplemented(
            message = $message,
            label = "two threads could write the same data",
            note = $help
        )]
        pub trait $name<J> {}

        #[diagnostic::do_not_recommend]
        impl<J> $name<J> for Bool<false> {}
    )*};
}

obstacles! {
    VisitsRows: "job `{J}` cannot run in parallel: it is a `once` job", "schedule it with `single`";
    WritesNoField:
        "job `{J}` cannot run in parallel: `execute` takes `&mut self`",
        "schedule it with `single` or `run`, or take `&self` and put results in `Fill<T>` or `Emit<T>`";
    WritesOnlyItsRow:
        "job `{J}` cannot run in parallel: the parameter shown below writes outside the entity being visited",
        "schedule it with `single`, or make the parameter read-only and send the change through `Commands` or `Emit`";
}

/// What a listed system `S` needs to be `NoBootstrap`. The constant says whether it is `Default`.
#[diagnostic::on_unimplemented(
    message = "`Schedule::bootstrap` would run `{S}` in the game as well",
    label = "this must stay out of the game's schedule",
    note = "add `no_bootstrap` to its attribute, as in `#[system(no_bootstrap)]`"
)]
pub trait LacksDefault<S> {}

#[diagnostic::do_not_recommend]
impl<S> LacksDefault<S> for Bool<false> {}
