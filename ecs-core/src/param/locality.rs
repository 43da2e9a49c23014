//! Finds what a function reads that the simulation may not.

use crate::access::{Access, Channel, Signature, Term, leaves};
use crate::error::{Error, ErrorKind};
use crate::events::EventMarks;

/// The first thing of one player's own that a function reads.
pub(crate) fn local_read(function: &Signature, has_own_time: bool) -> Option<Error> {
    let in_term = |term: Term| term.find_local().map(|ty| Error::reads_local(ty));
    let frame_clock = |name: &str| {
        let message = format!(
            "the simulation cannot read the frame's clock, as `{name}` does\nhelp: take `Time` in a group with a fixed step, \
             and outside `on_create`; or move the system out of the simulation"
        );
        Some(Error::new(ErrorKind::LocalState, message))
    };
    let in_params = leaves(function.params).into_iter().find_map(|param| match param.access {
        Access::Row(term)
        | Access::Query(term)
        | Access::Single(term)
        | Access::OptionalSingle(term) => in_term(term),
        Access::Resource(ty, _) => ty.is_local.then(|| Error::reads_local(&ty.label)),
        Access::Jobs(job) => local_read(job, has_own_time),
        Access::Time if !has_own_time => frame_clock(param.name),
        access => match access.channel() {
            Channel::Events(label) => {
                EventMarks::is_local(label.id).then(|| Error::reads_local(&label))
            }
            Channel::Removed(ty) => ty.is_local().then(|| Error::reads_local(ty)),
            Channel::Overstep(_) => frame_clock(param.name),
            _ => None,
        },
    });
    in_params.or_else(|| in_term(function.filter))
}
