//! What has to hold for a system or a group to have its turn.

use std::fmt;
use std::rc::Rc;

use super::spec::{RunIf, SystemSpec};
use crate::access::Term;
use crate::error::Error;
use crate::events::Keep;
use crate::job::JobState;
use crate::param::{ParamList, Readiness, Switch};
use crate::query::QueryState;
use crate::world::{World, WorldCore};

/// Why a member did not have its turn.
#[derive(Clone)]
pub(crate) enum Reason {
    SwitchedOff,
    /// The `in_state` or `run_if` with this text.
    Unmet(Rc<str>),
    /// None of these has rows. Without any, it is `require_queries`.
    Requirement(&'static [Term]),
    /// The `Single` of this name has no match.
    NoMatch(&'static str),
    Fault,
    /// For a group with a clock.
    NoTick,
}

impl Reason {
    /// Which of their unread events its readers keep, unless they are switched off. Without one they all wait.
    pub(crate) fn keeps(&self, core: &WorldCore) -> Option<Keep> {
        match self {
            Self::Unmet(_) => Some(Keep::IfReading),
            Self::Requirement(_) => Some(Keep::BeforeVacancy(core.storage().tables().vacancies())),
            Self::SwitchedOff | Self::NoMatch(_) | Self::Fault | Self::NoTick => None,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SwitchedOff => f.write_str("it is switched off"),
            Self::Unmet(text) => write!(f, "`{text}` does not hold"),
            Self::Requirement([]) => f.write_str("no entity has what it requires"),
            Self::Requirement(terms) => {
                let terms = Vec::from_iter(terms.iter().map(|term| format!("`{term}`")));
                write!(f, "no entity has what it requires: {}", terms.join(" or "))
            }
            Self::NoMatch(name) => write!(f, "no entity matches `{name}`"),
            Self::Fault => f.write_str("it had a fault, which `update` returned"),
            Self::NoTick => f.write_str("no tick was due"),
        }
    }
}

/// Why a system did not update.
pub(crate) enum Skipped {
    For(Reason),
    Fault(Error),
    /// One of its functions has put another world in place.
    LostWorld,
}

/// An `in_state` or a `run_if`, from an attribute or from `Schedule::configure`.
#[derive(Clone)]
pub(crate) struct WorldTest {
    pub(crate) text: Rc<str>,
    pub(crate) is_state: bool,
    pub(crate) is_local: bool,
    pub(crate) test: Rc<dyn Fn(&World) -> Result<bool, Error>>,
}

impl From<&RunIf> for WorldTest {
    fn from(&RunIf { text, is_state, is_local, test }: &RunIf) -> Self {
        Self { text: text.into(), is_state, is_local, test: Rc::new(test) }
    }
}

enum Condition {
    Enabled,
    World(WorldTest),
    /// A `require` argument: one of these has rows.
    AnyOf(&'static [Term], Vec<QueryState>),
    /// `require_queries`: a query or job of `update` has rows.
    AnyRows,
    /// Each `Single` has its match, and each resource is there. With `true`, also those of its job.
    Params(bool),
}

/// They are checked in order, and the first that fails gives the reason.
pub(crate) struct Conditions(Vec<Condition>);

/// Whose conditions they are.
pub(crate) struct Subject<'a> {
    pub(crate) switch: &'a Switch,
    /// The parameters of `update`, and the version of its last run. A group has none.
    pub(crate) update: Option<(&'a mut ParamList, u64)>,
}

impl Conditions {
    /// `added` are those that the schedule has for it.
    pub(crate) fn of(spec: &SystemSpec, added: &[WorldTest]) -> Self {
        let any_of = |terms: &&'static [Term]| {
            Condition::AnyOf(terms, terms.iter().map(|term| QueryState::new(vec![*term])).collect())
        };
        let tests = spec.run_if.iter().map(WorldTest::from).chain(added.iter().cloned());
        let mut all = vec![Condition::Enabled];
        all.extend(tests.map(Condition::World));
        all.extend(spec.require.iter().map(any_of));
        all.extend((spec.require_queries && spec.require.is_empty()).then_some(Condition::AnyRows));
        all.extend(spec.update().map(|_| Condition::Params(spec.is_job())));
        Self(all)
    }

    /// Whether nothing but its switch can hold the member back.
    #[inline(always)]
    pub(crate) fn is_only_switch(&self) -> bool {
        self.0.len() == 1
    }

    /// Whether the answer can change while the same tables have rows.
    pub(crate) fn reads_values(&self) -> bool {
        matches!(self.0.get(1), Some(Condition::World(_)))
    }

    #[track_caller]
    pub(crate) fn check(&mut self, mut subject: Subject<'_>, world: &World) -> Result<(), Skipped> {
        let (core, storage) = (&world.core, world.core.storage());
        for condition in &mut self.0 {
            let failure = match (condition, &mut subject.update) {
                (Condition::Enabled, _) => (!subject.switch.is_on()).then_some(Reason::SwitchedOff),
                (Condition::World(WorldTest { text, test, .. }), _) => {
                    let in_it =
                        |error: Error| Skipped::Fault(error.within(&format_args!("`{text}`")));
                    (!test(world).map_err(in_it)?).then(|| Reason::Unmet(Rc::clone(text)))
                }
                (Condition::AnyOf(terms, query_states), _) => {
                    query_states.iter_mut().for_each(|query_state| query_state.refresh(storage));
                    let has_rows = query_states.iter().any(QueryState::has_rows);
                    (!has_rows).then_some(Reason::Requirement(terms))
                }
                (Condition::AnyRows, Some((params, _))) => {
                    let has_rows = params.has_rows(storage)
                        || params.jobs().any(|job: &mut JobState| job.has_rows(core));
                    (!has_rows).then_some(Reason::Requirement(&[]))
                }
                (&mut Condition::Params(of_job), Some((params, since))) => {
                    check_params(params, of_job, core, *since)?;
                    None
                }
                (Condition::AnyRows | Condition::Params(_), None) => None,
            };
            failure.map_or(Ok(()), |reason| Err(Skipped::For(reason)))?;
        }
        Ok(())
    }
}

/// As `Condition::Params`.
#[track_caller]
pub(crate) fn check_params(
    params: &mut ParamList,
    of_job: bool,
    core: &WorldCore,
    since: u64,
) -> Result<(), Skipped> {
    let job: Option<&mut JobState> = params.jobs().next().filter(|_| of_job);
    match job.map(|job| job.readiness(core)).unwrap_or_else(|| params.readiness(core, since)) {
        Ok(Readiness::Ready) => Ok(()),
        Ok(Readiness::Missing(name)) => Err(Skipped::For(Reason::NoMatch(name))),
        Err(error) => Err(Skipped::Fault(error)),
    }
}
