//! What has to hold for a system or a group to have its turn.

use super::spec::SystemSpec;
use crate::error::Error;
use crate::events::Keep;
use crate::job::JobSlot;
use crate::param::{ParamList, Readiness, Switch};
use crate::query::Plan;
use crate::world::Kernel;

/// Why a system did not update.
pub(super) enum Skipped {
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
    AnyOf(Vec<Plan>),
    /// `require_queries`: a query or job of `update` has rows.
    AnyRows,
    /// Each `Single` has its match, and each resource is there. With `true`, also those of its job.
    Params(bool),
}

/// They are checked in order, and the first that fails gives the reason.
pub(super) struct Conditions(Vec<Condition>);

/// Whose conditions they are.
pub(super) struct Subject<'a> {
    pub(super) switch: &'a Switch,
    /// The parameters of `update`, and the version of its last run. A group has none.
    pub(super) update: Option<(&'a mut ParamList, u64)>,
}

impl Conditions {
    pub(super) fn of(spec: &SystemSpec) -> Self {
        let plans = |terms: &&[_]| terms.iter().map(|term| Plan::new(vec![*term])).collect();
        let mut all = vec![Condition::Enabled];
        all.extend(spec.require.iter().map(plans).map(Condition::AnyOf));
        all.extend((spec.require_queries && spec.require.is_empty()).then_some(Condition::AnyRows));
        all.extend(spec.update().map(|_| Condition::Params(spec.is_job())));
        Self(all)
    }

    /// Whether nothing but its switch can hold the member back.
    #[inline(always)]
    pub(super) fn is_only_switch(&self) -> bool {
        self.0.len() == 1
    }

    #[track_caller]
    pub(super) fn check(
        &mut self,
        mut subject: Subject<'_>,
        kernel: &Kernel,
    ) -> Result<(), Skipped> {
        let holds = |holds: bool, otherwise| if holds { Ok(()) } else { Err(otherwise) };
        for condition in &mut self.0 {
            match (condition, &mut subject.update) {
                (Condition::Enabled, _) => holds(subject.switch.is_on(), Skipped::SwitchedOff)?,
                (Condition::AnyOf(plans), _) => {
                    plans.iter_mut().for_each(|plan| plan.refresh(kernel.storage()));
                    holds(plans.iter().any(Plan::has_rows), Skipped::Requirement)?;
                }
                (Condition::AnyRows, Some((params, _))) => {
                    let has_rows = params.has_rows(kernel.storage())
                        || params.jobs().any(|job: &mut JobSlot| job.has_rows(kernel));
                    holds(has_rows, Skipped::Requirement)?;
                }
                (&mut Condition::Params(of_job), Some((params, since))) => {
                    check_params(params, of_job, kernel, *since)?
                }
                (Condition::AnyRows | Condition::Params(_), None) => {}
            }
        }
        Ok(())
    }
}

/// As `Condition::Params`.
#[track_caller]
pub(super) fn check_params(
    params: &mut ParamList,
    of_job: bool,
    kernel: &Kernel,
    since: u64,
) -> Result<(), Skipped> {
    let job: Option<&mut JobSlot> = params.jobs().next().filter(|_| of_job);
    match job.map(|job| job.readiness(kernel)).unwrap_or_else(|| params.readiness(kernel, since)) {
        Ok(Readiness::Ready) => Ok(()),
        Ok(Readiness::Missing(name)) => Err(Skipped::NoMatch(name)),
        Err(error) => Err(Skipped::Fault(error)),
    }
}

/// The events that a reader keeps when a requirement holds it back.
pub(super) fn kept_without_requirement(kernel: &Kernel) -> Keep {
    Keep::BeforeVacancy(kernel.storage().tables().vacancies())
}
