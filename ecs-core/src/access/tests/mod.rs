//! Tests of the access model on signatures that are written out as data.
//!
//! Through the macros, each refused signature would take a compiler run of its own.

mod accesses;
mod conflicts;
mod messages;

use std::panic;

use ecs_macros::{Component, write_group};

use super::term::Ty;
use super::{Access, Owner, Parameter, ResourceUse, Signature, Term, check_exactly, check_param};
use crate::component::ComponentType;
use crate::error::ErrorKind;
use crate::state::StateType;
use crate::util::name::Label;

#[derive(Component)]
struct Pos;

#[derive(Component)]
struct Tag;

#[derive(Component)]
#[component(enableable)]
struct Lit;

#[derive(Component)]
#[component(enableable)]
#[write_group(Pos)]
struct Rival;

#[derive(Component)]
#[component(managed)]
struct Window;

const POS: Ty = ComponentType::of::<Pos>();
const TAG: Ty = ComponentType::of::<Tag>();
const LIT: Ty = ComponentType::of::<Lit>();
const RIVAL: Ty = ComponentType::of::<Rival>();
const WINDOW: Ty = ComponentType::of::<Window>();

const BYTES: &StateType = StateType::array::<u8>();
const ARRAY: Access = Access::Resource(BYTES, ResourceUse::Read { required: false });
const ARRAY_MUT: Access = Access::Resource(BYTES, ResourceUse::Write { required: false });
const FILL: Access = Access::Resource(BYTES, ResourceUse::Fill(|_, _| std::ptr::null_mut()));
const LOCAL: Access = Access::Local(Label::of::<u8>());
const NO_FILTER: Term = Term::All(&[]);

/// Parameters that are named `a`, `b` and so on.
const fn params<const N: usize>(needs: [Access; N]) -> [Parameter; N] {
    let mut params = [Parameter { name: "", access: Access::Time, clone_fn: None, codec: None }; N];
    let mut i = 0;
    while i < N {
        (params[i].name, params[i].access) = (["a", "b", "c", "d"][i], needs[i]);
        i += 1;
    }
    params
}

const fn signature(owner: Owner, params: &'static [Parameter], filter: Term) -> Signature {
    let noun = if matches!(owner, Owner::System) { "system" } else { "job" };
    Signature {
        owner,
        noun,
        name: "f",
        params,
        filter,
        mutates_self: false,
        keeps_ids: &[],
        loop_hints: crate::access::LoopHints::NONE,
    }
}

macro_rules! system {
    ($($need:expr),*) => {
        const { &signature(Owner::System, const { &params([$($need),*]) }, NO_FILTER) }
    };
}
use system;

macro_rules! job {
    ($($need:expr),*) => { job!($($need),*; NO_FILTER) };
    ($($need:expr),*; $filter:expr) => {
        const { &signature(Owner::EntityJob, const { &params([$($need),*]) }, $filter) }
    };
}
use job;

/// What `cargo check` reports: a message for each parameter that it refuses.
fn build_errors(signature: &Signature, parallel: bool) -> Vec<String> {
    let check = |param| {
        panic::catch_unwind(panic::AssertUnwindSafe(|| check_param(signature, param, parallel)))
            .err()
    };
    (0..=signature.params.len()).filter_map(check).map(|error| *error.downcast().unwrap()).collect()
}

/// What binding to a world reports.
fn bind_error(signature: &Signature, parallel: bool) -> Option<String> {
    let error = check_exactly(signature, parallel).err()?;
    assert_eq!(error.kind(), ErrorKind::AccessConflict);
    Some(error.to_string())
}

/// The one message that both checks give, if they refuse the signature.
#[track_caller]
fn refusal(signature: &Signature, parallel: bool) -> Option<String> {
    let error = bind_error(signature, parallel);
    assert_eq!(build_errors(signature, parallel), error.as_slice(), "the checks must agree");
    error
}
