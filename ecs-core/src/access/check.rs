//! Finds what is wrong with a signature, and says it in the user's names.

use super::text::Text;
use super::uses::{Role, Subject, Use, Uses};
use super::{Need, Owner, Signature};
use crate::component::{ComponentType, Place, Residue};

#[derive(Clone, Copy)]
pub(super) enum Fault {
    TooLarge,
    /// The parameter `&mut World`, and another that reaches into the world.
    BesideWorld(usize, usize),
    Conflict(Use, Use),
    Contradiction(Use),
    /// A type that `despawn` removes, in a view of despawned entities.
    GoneWithDespawn(Use),
    /// A chunk job writes a chunk's value from rows of which it cannot tell the matching ones.
    Unmasked(Use),
    Managed(Use),
    SharedWrite(Use),
    SharedLocal(usize),
}

/// Fails the build if parameter `param` cannot stand beside those before it. One past the last
/// parameter is the job's filter.
#[track_caller]
pub const fn check_param(signature: &Signature, param: usize, parallel: bool) {
    let uses = Uses::of(signature);
    if let Some(fault) = find_fault(signature, &uses, param, parallel) {
        let mut earlier = 0;
        while earlier < param {
            if let Some(reported) = find_fault(signature, &uses, earlier, parallel)
                && reported.has_the_cause_of(&fault)
            {
                return;
            }
            earlier += 1;
        }
        let name = match fault.subject() {
            Some(Subject::Component(ty)) if ty.facts.buffer => ["Buffer<", ty.facts.ident, ">"],
            Some(Subject::Component(ty)) => ["", ty.facts.ident, ""],
            Some(Subject::Array(_)) => ["", "the array", ""],
            None => [""; 3],
        };
        let mut subject = Text::new();
        subject.add(&name);
        panic!("{}", fault.describe(signature, subject.as_str()).as_str());
    }
}

/// Whether parameter `param` keeps a job from running in parallel.
pub const fn blocks_parallel(signature: &Signature, param: usize) -> bool {
    find_serial(signature, &Uses::of(signature), param).is_some()
}

pub(super) const fn find_fault(
    signature: &Signature,
    uses: &Uses,
    param: usize,
    parallel: bool,
) -> Option<Fault> {
    if uses.overflowed {
        return if param == 0 { Some(Fault::TooLarge) } else { None };
    }
    if let Some(fault) = find_beside_world(signature, param) {
        return Some(fault);
    }
    let mut i = 0;
    while i < uses.len {
        let this = uses.get(i);
        if this.site.param == param {
            if let (Subject::Component(ty), Role::Read | Role::Write) = (this.subject, this.role)
                && ty.managed
                && signature.is_job()
            {
                return Some(Fault::Managed(*this));
            }
            if let (Subject::Component(ty), Role::Write) = (this.subject, this.role)
                && matches!(ty.place, Place::Chunk)
                && this.site.own_rows
                && signature.takes_runs()
                && signature.may_scatter()
            {
                return Some(Fault::Unmasked(*this));
            }
            let mut j = 0;
            while j < i {
                if let Some(fault) = compare(uses, uses.get(j), this) {
                    return Some(fault);
                }
                j += 1;
            }
        }
        i += 1;
    }
    if parallel { find_serial(signature, uses, param) } else { None }
}

const fn find_beside_world(signature: &Signature, param: usize) -> Option<Fault> {
    let mut earlier = 0;
    while earlier < param && param < signature.params.len() {
        match (signature.params[earlier].need, signature.params[param].need) {
            (Need::Overstep(_), _) | (_, Need::Overstep(_)) => {}
            (first, second) if first.is_worldless() || second.is_worldless() => {}
            (need, _) if takes_world(&[need]) => return Some(Fault::BesideWorld(earlier, param)),
            (_, need) if takes_world(&[need]) => return Some(Fault::BesideWorld(param, earlier)),
            _ => {}
        }
        earlier += 1;
    }
    None
}

const fn takes_world(needs: &[Need]) -> bool {
    match needs {
        [] => false,
        [Need::World, ..] => true,
        [Need::OneOf(inner), rest @ ..] => takes_world(inner) || takes_world(rest),
        [_, rest @ ..] => takes_world(rest),
    }
}

const fn find_serial(signature: &Signature, uses: &Uses, param: usize) -> Option<Fault> {
    if param < signature.params.len() && matches!(signature.params[param].need, Need::Local) {
        return Some(Fault::SharedLocal(param));
    }
    let mut i = 0;
    while i < uses.len {
        let this = uses.get(i);
        if this.site.param == param && !this.site.own_rows && writes(this.role) {
            return Some(Fault::SharedWrite(*this));
        }
        i += 1;
    }
    None
}

const fn writes(role: Role) -> bool {
    matches!(role, Role::Write | Role::WriteBits)
}

pub(super) const fn compare(uses: &Uses, a: &Use, b: &Use) -> Option<Fault> {
    if a.site.view == b.site.view
        && !a.site.scheduled
        && matches!((a.role, b.role), (Role::Required, Role::Required))
        && let (Subject::Component(first), Subject::Component(second)) = (a.subject, b.subject)
    {
        if is_despawned_tag(first) && !second.facts.cleanup {
            return Some(Fault::GoneWithDespawn(*b));
        } else if is_despawned_tag(second) && !first.facts.cleanup {
            return Some(Fault::GoneWithDespawn(*a));
        }
    }
    // Jobs are ordered by their dependencies, and each is checked on its own.
    if a.key == 0 || a.key != b.key || (a.site.scheduled && b.site.scheduled) {
        return None;
    }
    if a.site.view == b.site.view {
        return match (a.role, b.role) {
            (Role::Write, Role::Read | Role::Write)
            | (Role::Read, Role::Write)
            | (Role::WriteBits, Role::WriteBits) => Some(Fault::Conflict(*a, *b)),
            (Role::Required, Role::Excluded) | (Role::Excluded, Role::Required) => {
                Some(Fault::Contradiction(*b))
            }
            _ => None,
        };
    }
    let (role_a, role_b) = (uses.role(a), uses.role(b));
    let alternatives = a.site.param == b.site.param && a.site.branch != b.site.branch;
    if (disturbs(role_a, role_b) || disturbs(role_b, role_a))
        && !alternatives
        && !may_be_disjoint(uses, a.site.view, b.site.view)
        && !may_be_disjoint(uses, b.site.view, a.site.view)
    {
        Some(Fault::Conflict(*a, *b))
    } else {
        None
    }
}

const fn is_despawned_tag(ty: &ComponentType) -> bool {
    ty.facts.key == ComponentType::of::<Residue>().facts.key
}

const fn disturbs(writer: Role, other: Role) -> bool {
    matches!(
        (writer, other),
        (Role::Write, Role::Read | Role::Write | Role::ReadVersion)
            | (Role::WriteBits, Role::ReadBits | Role::WriteBits | Role::ReadVersion)
    )
}

/// Whether `excluding` excludes a type that `requiring` requires. Two unknown keys may be one
/// type, so they get the benefit of the doubt; the exact check has no unknown keys.
const fn may_be_disjoint(uses: &Uses, requiring: usize, excluding: usize) -> bool {
    let mut i = 0;
    while i < uses.len {
        let this = uses.get(i);
        if this.site.view == excluding
            && matches!(this.role, Role::Excluded)
            && uses.has(requiring, this.key, Role::Required)
        {
            return true;
        }
        i += 1;
    }
    false
}

impl Fault {
    /// Whether one parameter is behind both, so that one error is enough.
    const fn has_the_cause_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::BesideWorld(a, _), Self::BesideWorld(b, _)) => *a == *b,
            (Self::Conflict(a, _), Self::Conflict(b, _)) => {
                a.key == b.key && a.site.param == b.site.param
            }
            _ => false,
        }
    }

    pub(super) const fn subject(&self) -> Option<Subject> {
        match self {
            Self::Conflict(this, _)
            | Self::Contradiction(this)
            | Self::GoneWithDespawn(this)
            | Self::Unmasked(this)
            | Self::Managed(this)
            | Self::SharedWrite(this) => Some(this.subject),
            Self::TooLarge | Self::BesideWorld(..) | Self::SharedLocal(_) => None,
        }
    }

    pub(super) const fn describe(&self, signature: &Signature, subject: &str) -> Text {
        let mut text = Text::new();
        if !matches!(signature.owner, Owner::Query) {
            text.add(&[signature.noun, " `", signature.name, "`: "]);
        }
        match *self {
            Self::TooLarge => text.add(&[
                "its parameters name too many components (the limit is 1024 terms, of which a ",
                "component takes up to three)\nhelp: split it in two",
            ]),
            Self::BesideWorld(world, other) => text.add(&[
                "`",
                name(signature, world),
                "` borrows the whole world, so `",
                name(signature, other),
                "` cannot stand beside it\nhelp: reach the data through ",
                "the world, or borrow them in turn with `OneOf<(&mut World, ..)>`",
            ]),
            Self::Conflict(a, b) if writes(a.role) => {
                describe_conflict(&mut text, signature, subject, &a, &b)
            }
            Self::Conflict(a, b) => describe_conflict(&mut text, signature, subject, &b, &a),
            Self::Contradiction(this) => text.add(&[
                "`",
                name(signature, this.site.param),
                "` can match nothing, because `",
                subject,
                "` is both required and excluded\nhelp: remove one of the two",
            ]),
            Self::GoneWithDespawn(this) => text.add(&[
"`", name(signature, this.site.param), "` can match nothing, because a `Despawned` entity has lost its `", subject,
"`\nhelp: copy what you need of it into a cleanup component while the entity lives", ]),
Self::Unmasked(this) => text.add(&[
"`", name(signature, this.site.param), "` writes the chunk's `", subject, "`, but the job cannot tell which rows of its slices are enabled\nhelp: take a ",
"`Chunk` too, and go by `chunk.enabled()`", ]),
Self::Managed(this) => text.add(&[
                "`",
                name(signature, this.site.param),
                "` uses the managed component `",
                subject,
                "`, which cannot leave the main thread\nhelp: use it through a `Query` in a plain ",
                "`#[system]`",
            ]),
            Self::SharedWrite(this) => text.add(&[
                "`",
                name(signature, this.site.param),
                "` writes `",
                subject,
                "` outside the ",
                "entity being visited, so two threads could write it at once\nhelp: run it ",
                "as `single`, or make the parameter read-only and send the change through ",
                "`Commands` or `Emit`\nnote: to write the visited entity's own component, take it as `&mut T`",
            ]),
            Self::SharedLocal(param) => text.add(&[
                "`",
                name(signature, param),
                "` is one value, so two threads could write it at ",
                "once\nhelp: run it as `single`, or use `Scratch<T>`",
            ]),
        }
        text
    }
}

const fn name(signature: &Signature, param: usize) -> &'static str {
    if param < signature.params.len() { signature.params[param].name } else { "filter" }
}

/// The parameter, and the job if the use is one that the parameter schedules.
const fn describe_user(text: &mut Text, signature: &Signature, this: &Use) {
    text.add(&["`", name(signature, this.site.param), "`"]);
    if this.site.scheduled
        && let Need::Jobs(job) = signature.params[this.site.param].need
    {
        text.add(&[" (job `", job.name, "`)"]);
    }
}

const fn describe_conflict(
    text: &mut Text,
    signature: &Signature,
    subject: &str,
    writer: &Use,
    other: &Use,
) {
    let what = if matches!(writer.role, Role::WriteBits) { "the enabled bit of `" } else { "`" };
    describe_user(text, signature, writer);
    text.add(&[" writes ", what, subject, "`"]);
    let verb = match other.role {
        Role::Write | Role::WriteBits => "writes it too",
        Role::ReadVersion => "filters on changes to it",
        _ => "reads it",
    };
    if writer.site.param == other.site.param {
        text.add(&[" and also ", if writes(other.role) { "writes it again" } else { verb }]);
    } else {
        text.add(&[" while "]);
        describe_user(text, signature, other);
        text.add(&[" ", verb]);
    }
    if writer.site.view == other.site.view && matches!(writer.role, Role::WriteBits) {
        text.add(&["\nhelp: ask for `EnabledMut<", subject, ">` once, aspects included"]);
    } else if writer.site.view == other.site.view {
        text.add(&["\nhelp: ask for `", subject, "` once, aspects included; `&mut` can read too"]);
    } else if matches!(writer.subject, Subject::Array(_)) {
        text.add(&["\nhelp: ask for the array once"]);
    } else {
        text.add(&[
            "\nhelp: keep them to different entities, with `With<T>` on one and `Without<T>` on ",
            "the other (`Absent<T>` if `T` is enableable), or ",
            if signature.is_job() {
                "read from a copy that an earlier job makes"
            } else {
                "borrow them in turn with `OneOf<(A, B)>`"
            },
        ]);
    }
}
