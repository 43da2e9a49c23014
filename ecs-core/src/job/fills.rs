//! Keeps a job from overwriting an output array that nobody has read.

use crate::access::{Access, ResourceUse, Signature};
use crate::error::{Error, ErrorKind};
use crate::util::name::Label;
use crate::util::origin::Origin;
use crate::world::{UnreadFill, WorldCore};

/// The element types of the arrays that a job fills.
pub(super) fn filled_by(job: &Signature) -> impl Iterator<Item = Label> + Clone {
    job.params.iter().filter_map(|param| match param.access {
        Access::Resource(ty, ResourceUse::Fill(_)) => Some(ty.label),
        _ => None,
    })
}

/// Notes the arrays that a job within a frame is about to fill, unless that would overwrite output which
/// was made in the same turn and has not been read. `address` is that of the job's state.
pub(super) fn claim_arrays(
    (job, address): (&Signature, usize),
    core: &WorldCore,
    origin: Origin,
    sequence: u64,
) -> Result<(), Error> {
    core.activity.note_unstamped();
    if !core.is_entered() {
        return Ok(());
    }
    let (filled, filler) = (filled_by(job), (address, core.version()));
    let mut unread = core.activity.unread_fills.borrow_mut();
    // A system that derives something runs again within a turn, and then replaces its own output.
    unread
        .retain(|fill| fill.filler.0 != filler.0 || fill.filler == filler || fill.system.is_none());
    for element in filled.clone() {
        if let Some(earlier) = unread.iter().find(|fill| fill.element == element.id) {
            let earlier = Origin { system: earlier.system, job: Some(earlier.job) };
            let message = format!(
                "the job was skipped, as its `Fill<{element}>` would overwrite the output of \
                 {earlier}, which nobody has read\nhelp: give each job an element type of its own, \
                 or read `Array<{element}>` between the two"
            );
            return Err(Error::new(ErrorKind::AccessConflict, message));
        }
    }
    unread.extend(filled.map(|element| UnreadFill {
        element: element.id,
        system: origin.system,
        job: job.name,
        sequence,
        filler,
    }));
    Ok(())
}
