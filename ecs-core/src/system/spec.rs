//! What the macros say about a system, group or playback point.

use crate::access::{Signature, Term};
use crate::component::{AnyComponent, ComponentType};
use crate::error::Error;
use crate::query::{Query, QueryData, QueryFilter};
use crate::util::name::Label;
use crate::world::World;

/// The calls that a system gets, as indices into [`SystemSpec::stages`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "named after the methods")]
pub enum Stage {
    Create,
    Start,
    Update,
    Stop,
    Destroy,
}

/// The three parts of a group, which are sorted on their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "named after the arguments")]
pub enum Band {
    First,
    Ordinary,
    Last,
}

/// How often a group runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    /// Once whenever its parent does.
    EveryFrame,
    /// Once for each step of this many seconds.
    Fixed(f32),
    /// At most once, when this many seconds have gathered.
    Variable(f32),
}

/// What a member of a schedule is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "named after the macros")]
pub enum Role {
    System,
    /// A system that only schedules itself as a job, in parallel or not.
    Job {
        parallel: bool,
    },
    Group(Pace),
    PlaybackPoint,
}

/// An `in_state` or a `run_if`.
#[derive(Clone, Copy, Debug)]
pub struct RunIf {
    /// As the user wrote it.
    pub text: &'static str,
    /// Whether it reads nothing but a state.
    pub is_state: bool,
    /// Whether that state is local.
    pub is_local: bool,
    /// Whether it holds.
    pub test: fn(&World) -> Result<bool, Error>,
}

/// An `on_enter` or an `on_exit`.
#[derive(Clone, Copy, Debug)]
pub struct Transition {
    /// As the user wrote it.
    pub text: &'static str,
    /// Which of the two it is.
    pub is_enter: bool,
    /// Whether the state is local.
    pub is_local: bool,
    /// While the world is in such a state, a number for this stay in it.
    pub stay: fn(&World) -> Result<Option<u64>, Error>,
}

/// The constant description of a member of a schedule. Others are named through functions, since
/// two may name each other.
#[derive(Debug)]
#[allow(missing_docs, reason = "named after the macros' arguments")]
pub struct SystemSpec {
    pub label: Label,
    pub name: &'static str,
    pub role: Role,
    pub stages: [Option<&'static Signature>; 5],
    pub group: Option<fn() -> &'static SystemSpec>,
    pub band: Band,
    pub before: &'static [fn() -> &'static SystemSpec],
    pub after: &'static [fn() -> &'static SystemSpec],
    pub create_before: &'static [fn() -> &'static SystemSpec],
    pub create_after: &'static [fn() -> &'static SystemSpec],
    /// Each of these lists needs one term that matches an entity.
    pub require: &'static [&'static [Term]],
    pub require_queries: bool,
    pub run_if: &'static [RunIf],
    /// With one, a system has no turn in its group.
    pub transition: Option<Transition>,
    /// Whether it stays out of the simulation, wherever it runs.
    pub local: bool,
    /// The kinds of world that `bootstrap` adds it to. None means all.
    pub worlds: &'static [Label],
    /// Where it is declared, as `file:line`.
    pub source: &'static str,
    pub anchor: crate::util::anchor::AnchorFn,
}

impl SystemSpec {
    pub(crate) fn update(&self) -> Option<&'static Signature> {
        self.stages[Stage::Update as usize]
    }

    /// Whether it only schedules itself as a job.
    pub(crate) fn is_job(&self) -> bool {
        matches!(self.role, Role::Job { .. })
    }
}

/// What `require` can name: a component, or a `Query`.
#[diagnostic::on_unimplemented(
    message = "a system cannot require `{Self}`",
    label = "neither a component nor a query",
    note = "write `require = T` for a component `T`, or `require = Query<&A, Without<B>>`"
)]
pub trait Requirement {
    /// What an archetype must match.
    const TERM: Term;
}

#[diagnostic::do_not_recommend]
impl<T: AnyComponent> Requirement for T {
    const TERM: Term = Term::With(ComponentType::of::<T>());
}

impl<D: QueryData, F: QueryFilter> Requirement for Query<'_, D, F> {
    const TERM: Term = Term::All(&[Term::Matching(&D::TERM), F::TERM]);
}
