//! What has to hold for a system or a group to have its turn.

use super::spec::SystemSpec;
use crate::error::Error;
use crate::events::Keep;
use crate::job::JobState;
use crate::param::{ParamList, Readiness, Switch};
use crate::query::QueryState;
use crate::world::WorldCore;

/// Why a system did not update.
pub(crate) enum Skipped {
    SwitchedOff,
    Requirement,
    /// The `Single` of this name has no match.
    NoMatch(&'static str),
    Fault(Error),
    /// One of its functions has put another world in place.
    LostWorld,
}

enum Condition {
    Enabled,
    /// A `require` argument: one of these has rows.
    AnyOf(Vec<QueryState>),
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
    pub(crate) fn of(spec: &SystemSpec) -> Self {
        let query_states =
            |terms: &&[_]| terms.iter().map(|term| QueryState::new(vec![*term])).collect();
        let mut all = vec![Condition::Enabled];
        all.extend(spec.require.iter().map(query_states).map(Condition::AnyOf));
        all.extend((spec.require_queries && spec.require.is_empty()).then_some(Condition::AnyRows));
        all.extend(spec.update().map(|_| Condition::Params(spec.is_job())));
        Self(all)
    }

    /// Whether nothing but its switch can hold the member back.
    #[inline(always)]
    pub(crate) fn is_only_switch(&self) -> bool {
        self.0.len() == 1
    }

    #[track_caller]
    pub(crate) fn check(
        &mut self,
        mut subject: Subject<'_>,
        core: &WorldCore,
    ) -> Result<(), Skipped> {
        let holds = |holds: bool, otherwise| if holds { Ok(()) } else { Err(otherwise) };
        for condition in &mut self.0 {
            match (condition, &mut subject.update) {
                (Condition::Enabled, _) => holds(subject.switch.is_on(), Skipped::SwitchedOff)?,
                (Condition::AnyOf(query_states), _) => {
                    query_states
                        .iter_mut()
                        .for_each(|query_state| query_state.refresh(core.storage()));
                    holds(query_states.iter().any(QueryState::has_rows), Skipped::Requirement)?;
                }
                (Condition::AnyRows, Some((params, _))) => {
                    let has_rows = params.has_rows(core.storage())
                        || params.jobs().any(|job: &mut JobState| job.has_rows(core));
                    holds(has_rows, Skipped::Requirement)?;
                }
                (&mut Condition::Params(of_job), Some((params, since))) => {
                    check_params(params, of_job, core, *since)?
                }
                (Condition::AnyRows | Condition::Params(_), None) => {}
            }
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
        Ok(Readiness::Missing(name)) => Err(Skipped::NoMatch(name)),
        Err(error) => Err(Skipped::Fault(error)),
    }
}

/// The events that a reader keeps when a requirement holds it back.
pub(crate) fn kept_without_requirement(core: &WorldCore) -> Keep {
    Keep::BeforeVacancy(core.storage().tables().vacancies())
}
