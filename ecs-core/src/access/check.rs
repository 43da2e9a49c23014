//! Finds what is wrong with a signature, and says it in the user's names.

use super::signature::{Access, Owner, Parameter, Signature, Trait};
use super::term::Sort;
use super::text::Text;
use super::uses::{Reach, Role, Subject, Use, Uses};
use crate::component::{AwaitsCleanup, ComponentType, Place};
use crate::state::StateKind;

#[derive(Clone, Copy)]
pub(super) enum Fault {
    TooLarge,
    /// The parameter `&mut World`, and another that reaches into the world.
    BesideWorld(usize, usize),
    /// A group in which one field is `&mut World`, and another reaches into the world.
    WorldInGroup(usize),
    MainThreadOnly(usize),
    Conflict(Use, Use),
    Contradiction(Use),
    /// A type that `despawn` removes, in a view of despawned entities.
    GoneWithDespawn(Use),
    /// A chunk job writes a chunk's value from rows of which it cannot tell the matching ones.
    Unmasked(Use),
    Managed(Use),
    SharedWrite(Use),
    SharedLocal(usize),
    OrderedChunks,
    /// A job with `split` that writes enabled bits, or has an order.
    SplitBits(Use),
    SplitOrder,
    /// A `Single` with `Added` or `Entered`.
    SingleReader(usize),
}

/// Whether `check_param` has anything to report. It spares a sound signature a pass for each parameter.
pub const fn has_fault(signature: &Signature, parallel: bool) -> bool {
    let (uses, mut param) = (Uses::of(signature), 0);
    while param <= signature.params.len() {
        if find_fault(signature, &uses, param, parallel).is_some() {
            return true;
        }
        param += 1;
    }
    false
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
            Some(Subject::Component(ty)) if ty.options.buffer => ["Buffer<", ty.options.ident, ">"],
            Some(Subject::Component(ty)) => ["", ty.options.ident, ""],
            Some(Subject::Resource(ty)) if matches!(ty.kind, StateKind::Array) => {
                ["", "the array", ""]
            }
            Some(Subject::Resource(ty)) => ["", ty.ident, ""],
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
    if param < signature.params.len()
        && let Some(fault) = find_misplaced(signature, param)
    {
        return Some(fault);
    }
    if param == signature.params.len() && signature.has_order() {
        if matches!(signature.owner, Owner::ChunkJob) {
            return Some(Fault::OrderedChunks);
        } else if signature.loop_hints.splits {
            return Some(Fault::SplitOrder);
        }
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
            if signature.loop_hints.splits
                && this.site.own_rows
                && matches!(this.role, Role::WriteBits)
            {
                return Some(Fault::SplitBits(*this));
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

/// What is wrong with a parameter whatever types it names.
const fn find_misplaced(signature: &Signature, param: usize) -> Option<Fault> {
    let access = signature.params[param].access;
    if has_misplaced(access, signature.is_job()) {
        return Some(Fault::MainThreadOnly(param));
    } else if has_world_in_group(access) {
        return Some(Fault::WorldInGroup(param));
    } else if has_single_reader(access) {
        return Some(Fault::SingleReader(param));
    }
    let (before, _) = signature.params.split_at(param + 1);
    match find_beside_world(before) {
        Some((world, other)) => Some(Fault::BesideWorld(world, other)),
        None => None,
    }
}

/// Whether a part that needs the main thread lies in a job or in an output.
const fn has_misplaced(access: Access, is_elsewhere: bool) -> bool {
    if is_elsewhere || matches!(access, Access::Output(_)) {
        return access.count(Trait::MainThreadOnly) > 0;
    }
    let mut index = 0;
    while let Some(part) = access.part(index) {
        if has_misplaced(part.access, false) {
            return true;
        }
        index += 1;
    }
    false
}

/// It also fails the build for a query with two orders.
const fn has_single_reader(access: Access) -> bool {
    let mut index = 0;
    while let Some(part) = access.part(index) {
        if has_single_reader(part.access) {
            return true;
        }
        index += 1;
    }
    if let Access::Query(term) = access {
        term.order();
    }
    matches!(access, Access::Single(term) | Access::OptionalSingle(term) if term.count(Sort::Reader) > 0)
}

const fn has_world_in_group(access: Access) -> bool {
    let mut index = 0;
    while let Some(part) = access.part(index) {
        let is_here = matches!(access, Access::Group(fields) if find_beside_world(fields.split_at(index + 1).0).is_some());
        if is_here || has_world_in_group(part.access) {
            return true;
        }
        index += 1;
    }
    false
}

/// If the last of `params` and an earlier one cannot be borrowed together since one of them takes the
/// world: that one, and the other.
const fn find_beside_world(params: &[Parameter]) -> Option<(usize, usize)> {
    const fn excludes(world: &Parameter, other: &Parameter) -> bool {
        world.access.count(Trait::TakesWorld) > 0 && other.access.count(Trait::BorrowsWorld) > 0
    }
    let (mut earlier, last) = (0, params.len() - 1);
    while earlier < last {
        if excludes(&params[earlier], &params[last]) {
            return Some((earlier, last));
        } else if excludes(&params[last], &params[earlier]) {
            return Some((last, earlier));
        }
        earlier += 1;
    }
    None
}

/// Whether each call gets a `Local`.
const fn lends_local(access: Access) -> bool {
    let mut index = 0;
    while let (Access::Group(_), Some(part)) = (access, access.part(index)) {
        if lends_local(part.access) {
            return true;
        }
        index += 1;
    }
    matches!(access, Access::Local(_))
}

const fn find_serial(signature: &Signature, uses: &Uses, param: usize) -> Option<Fault> {
    if param < signature.params.len() && lends_local(signature.params[param].access) {
        return Some(Fault::SharedLocal(param));
    }
    let mut i = 0;
    while i < uses.len {
        let this = uses.get(i);
        if this.site.param == param
            && !this.site.own_rows
            && this.site.output == 0
            && writes(this.role)
        {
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
        && a.site.job.is_none()
        && matches!((a.role, b.role), (Role::Required, Role::Required))
        && let (Subject::Component(first), Subject::Component(second)) = (a.subject, b.subject)
    {
        if is_despawned_tag(first) && !second.options.cleanup {
            return Some(Fault::GoneWithDespawn(*b));
        } else if is_despawned_tag(second) && !first.options.cleanup {
            return Some(Fault::GoneWithDespawn(*a));
        }
    }
    // Jobs are ordered by their dependencies, and each is checked on its own.
    if a.key == 0 || a.key != b.key || (a.site.job.is_some() && b.site.job.is_some()) {
        return None;
    }
    // An output is borrowed alone, once the calls have returned and their jobs have been waited for.
    if a.site.output != b.site.output {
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
    if (disturbs(role_a, role_b) || disturbs(role_b, role_a))
        && !comes_before(a, b)
        && !comes_before(b, a)
        && !uses.are_alternatives(&a.site, &b.site)
        && !may_be_disjoint(uses, a.site.view, b.site.view)
        && !may_be_disjoint(uses, b.site.view, a.site.view)
    {
        Some(Fault::Conflict(*a, *b))
    } else {
        None
    }
}

/// Whether `reader` only reads what `writer` is done with or has yet to borrow.
const fn comes_before(reader: &Use, writer: &Use) -> bool {
    matches!((reader.role, writer.role), (Role::Read, Role::Write))
        && match reader.site.reach {
            Reach::Earlier => writer.site.own_rows,
            Reach::ToOrder(view) => writer.site.view == view,
            Reach::Directly | Reach::Join => false,
        }
}

const fn is_despawned_tag(ty: &ComponentType) -> bool {
    ty.options.key == ComponentType::of::<AwaitsCleanup>().options.key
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
            && match this.role {
                Role::Excluded => uses.has(requiring, this.key, Role::Required),
                Role::Required => this.set != 0 && requires_rival(uses, requiring, this),
                _ => false,
            }
        {
            return true;
        }
        i += 1;
    }
    false
}

/// Whether `view` requires another member of the set of `member`.
const fn requires_rival(uses: &Uses, view: usize, member: &Use) -> bool {
    let mut i = 0;
    while i < uses.len {
        let this = uses.get(i);
        if this.site.view == view
            && matches!(this.role, Role::Required)
            && this.set == member.set
            && (this.key != member.key || this.key == 0)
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
            | Self::SplitBits(this)
            | Self::SharedWrite(this) => Some(this.subject),
            Self::TooLarge
            | Self::BesideWorld(..)
            | Self::WorldInGroup(_)
            | Self::MainThreadOnly(_)
            | Self::SharedLocal(_)
            | Self::OrderedChunks
            | Self::SplitOrder
            | Self::SingleReader(_) => None,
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
                "component takes up to three, and 63 alternatives in `OneOf`)\nhelp: split it in two",
            ]),
            Self::BesideWorld(world, other) => text.add(&[
                "`",
                name(signature, world),
                "` borrows the whole world, so `",
                name(signature, other),
                "` cannot stand beside it\nhelp: reach the data through ",
                "the world, or borrow them in turn with `OneOf<(&mut World, ..)>`",
            ]),
            Self::WorldInGroup(param) => text.add(&[
                "one part of `",
                name(signature, param),
                "` borrows the whole world, and another reaches into it\nhelp: reach the data through ",
                "the world, or borrow them in turn with `OneOf<(&mut World, ..)>`",
            ]),
            Self::MainThreadOnly(param) => text.add(&[
                "`",
                name(signature, param),
                "` is or holds `Jobs`, `OneOf`, `SystemState`, `&mut World` or the `Removed` of a managed component, ",
                "which no job and no `Output` can have\nhelp: take it in a plain `#[system]`",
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
                "`",
                name(signature, this.site.param),
                "` can match nothing, because a `Despawned` entity has lost its `",
                subject,
                "`\nhelp: copy what you need of it into a cleanup component while the entity ",
                "lives",
            ]),
            Self::Unmasked(this) => text.add(&[
                "`",
                name(signature, this.site.param),
                "` writes the chunk's `",
                subject,
                "`, but the job cannot tell which rows of its slices are enabled\nhelp: take a ",
                "`Chunk` too, and go by `chunk.enabled()`",
            ]),
            Self::Managed(this) => text.add(&[
                "`",
                name(signature, this.site.param),
                "` uses the managed component `",
                subject,
                "`, which cannot leave the main thread\nhelp: use it through a `Query` in a plain ",
                "`#[system]`",
            ]),
            Self::SharedWrite(Use { subject: Subject::Resource(ty), site, .. })
                if matches!(ty.kind, StateKind::Resource) =>
            {
                text.add(&[
                    "`",
                    name(signature, site.param),
                    "` writes the resource `",
                    subject,
                    "`, so two threads could write it at once\nhelp: run it as `single`, or take ",
                    "`Res` and send the change through `Emit`",
                ])
            }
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
            Self::OrderedChunks => text.add(&[
                "its filter has an order, but a chunk's rows stand as they are stored\nhelp: make it a job per entity",
            ]),
            Self::SplitBits(this) => text.add(&[
                "`",
                name(signature, this.site.param),
                "` writes the enabled bit of `",
                subject,
                "`, but with `split` two threads could share the word that it is in\nhelp: call ",
                "`commands.set_enabled` instead, or remove `split`",
            ]),
            Self::SplitOrder => text.add(&[
                "its filter has an order, which decides how its rows are shared out\nhelp: remove `split` or the order",
            ]),
            Self::SingleReader(param) => text.add(&[
                "`",
                name(signature, param),
                "` is a `Single` with `Added` or `Entered`, which would lose what it is told while it has no match\nhelp: take a `Query`, and loop over it",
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

const fn names_local(signature: &Signature, param: usize) -> bool {
    param < signature.params.len()
        && matches!(signature.params[param].access, Access::Query(term) if term.count(Sort::Local) > 0)
}

/// The parameter with its field, and the job if the use is one that the parameter schedules.
const fn describe_user(text: &mut Text, signature: &Signature, this: &Use) {
    let dot = if this.site.field.is_empty() { "" } else { "." };
    text.add(&["`", name(signature, this.site.param), dot, this.site.field, "`"]);
    if let Some(job) = this.site.job {
        text.add(&[" (job `", job, "`)"]);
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
    if writer.site.param == other.site.param
        && (writer.site.view == other.site.view || other.site.field.is_empty())
    {
        text.add(&[" and also ", if writes(other.role) { "writes it again" } else { verb }]);
    } else {
        text.add(&[" while "]);
        describe_user(text, signature, other);
        text.add(&[" ", verb]);
    }
    if matches!(other.site.reach, Reach::Join | Reach::Earlier) {
        text.add(&[
            " through a join\nhelp: in a job, add `filter = ParentsFirst<R>` to read along `R` what earlier entities ",
            "have written; otherwise keep the two apart with `With<T>` on one and `Without<T>` in the join's filter, ",
            "or borrow them in turn with `OneOf<(A, B)>`",
        ]);
    } else if matches!(other.site.reach, Reach::ToOrder(_)) {
        text.add(&[" to order its entities\nhelp: borrow them in turn with `OneOf<(A, B)>`"]);
    } else if writer.site.view == other.site.view && matches!(writer.role, Role::WriteBits) {
        text.add(&["\nhelp: ask for `EnabledMut<", subject, ">` once, aspects included"]);
    } else if writer.site.view == other.site.view {
        text.add(&["\nhelp: ask for `", subject, "` once, aspects included; `&mut` can read too"]);
    } else if let Subject::Resource(ty) = writer.subject {
        text.add(match ty.kind {
            StateKind::Array => &["\nhelp: ask for the array once"],
            _ if signature.is_job() => {
                &["\nhelp: ask for the resource once; `ResMut` can read too"]
            }
            _ => {
                &["\nhelp: ask for the resource once, or borrow them in turn with `OneOf<(A, B)>`"]
            }
        });
    } else if names_local(signature, writer.site.param) && names_local(signature, other.site.param)
    {
        text.add(&[
            "\nhelp: a local component does not keep two queries apart; take one query with `Has<T>`, or borrow them in ",
            "turn with `OneOf<(A, B)>`",
        ]);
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
