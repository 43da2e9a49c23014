//! The run-time half of the model: the check by `TypeId`, and the accesses that order jobs.
//!
//! A `Uses` takes over 100 KB of stack. No function that holds one is inlined, since binding calls them at each level
//! of its recursion.

use std::any::TypeId;
use std::fmt;

use super::check::{Fault, compare, find_fault};
use super::uses::{Reach, Role, Subject, Use, Uses};
use super::{Parameter, Signature, Term};
use crate::error::{Error, ErrorKind};
use crate::state::{StateKind, StateType};
use crate::util::name::Label;

/// The part of a type that an access is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum AccessKind {
    Values,
    Bits,
    Resource,
    Array,
    /// The enabled bits of the members of the type's write group. A query that writes the type may
    /// test them, and cannot know the members beforehand.
    GroupBits,
}

/// A read or write that has to be ordered against jobs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AccessItem {
    pub(crate) label: Label,
    pub(crate) kind: AccessKind,
    pub(crate) write: bool,
}

impl AccessItem {
    pub(crate) const fn of_state(ty: &StateType, write: bool) -> Self {
        let is_array = matches!(ty.kind, StateKind::Array);
        Self {
            label: ty.label,
            kind: if is_array { AccessKind::Array } else { AccessKind::Resource },
            write,
        }
    }

    pub(crate) fn key(&self) -> (TypeId, AccessKind) {
        (self.label.id, self.kind)
    }

    /// Whether one who has waited for this may do `other`.
    #[cfg(debug_assertions)]
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.kind == other.kind && (self.write || !other.write) && self.label.id == other.label.id
    }

    pub(crate) fn conflicts_with(&self, other: &Self) -> bool {
        self.key() == other.key() && (self.write || other.write)
    }
}

impl fmt::Display for AccessItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            AccessKind::Values => write!(f, "{}", self.label),
            AccessKind::Bits => write!(f, "Enabled<{}>", self.label),
            AccessKind::Resource => write!(f, "Res<{}>", self.label),
            AccessKind::Array => write!(f, "Array<{}>", self.label),
            AccessKind::GroupBits => write!(f, "the write group of {}", self.label),
        }
    }
}

/// Refuses a signature whose parameters conflict.
#[inline(never)]
pub(crate) fn check_exactly(signature: &Signature, parallel: bool) -> Result<(), Error> {
    let mut uses = Uses::new();
    uses.add_params(signature.params, signature.filter);
    make_keys_exact(&mut uses);
    let mut params = 0..=signature.params.len();
    let fault = params.find_map(|param| find_fault(signature, &uses, param, parallel));
    match fault.or_else(|| find_group_conflict(&uses)) {
        None => Ok(()),
        Some(fault) => {
            let subject = fault.subject().map_or_else(String::new, |subject| match subject {
                Subject::Component(ty) => ty.to_string(),
                Subject::Resource(ty) if ty.kind == StateKind::Array => {
                    format!("Array<{}>", ty.label)
                }
                Subject::Resource(ty) => ty.label.to_string(),
            });
            let message = fault.describe(signature, &subject).as_str().to_owned();
            Err(Error::new(ErrorKind::AccessConflict, message))
        }
    }
}

/// A parameter that flips the bit of a member of a write group, beside one that tests that group.
/// A constant cannot follow a member to its groups, so only this check finds it.
fn find_group_conflict(uses: &Uses) -> Option<Fault> {
    let with_role = |role| (0..uses.len).map(|i| uses.get(i)).filter(move |this| this.role == role);
    with_role(Role::WriteBits).find_map(|writer| {
        let Subject::Component(member) = writer.subject else { return None };
        with_role(Role::TestsGroup).find_map(|tester| {
            let Subject::Component(target) = tester.subject else { return None };
            let is_tested = member.options.write_groups.iter().any(|group| group() == target)
                && !uses.has(tester.site.view, writer.key, Role::Required);
            let reader = Use { role: Role::ReadBits, site: tester.site, ..*writer };
            compare(uses, writer, &reader).filter(|_| is_tested)
        })
    })
}

/// The accesses of parameters, but for `Jobs` and `OneOf`, which make theirs when they are used.
#[inline(never)]
pub(crate) fn accesses_of(params: &[Parameter], filter: Term) -> Vec<AccessItem> {
    let mut uses = Uses::new();
    uses.add_params(params, filter);
    make_keys_exact(&mut uses);
    accesses(&uses)
}

/// The accesses of one query that is all of `terms`.
#[inline(never)]
pub(crate) fn accesses_of_terms(terms: &[Term]) -> Vec<AccessItem> {
    let mut uses = Uses::new();
    uses.add_terms(terms);
    make_keys_exact(&mut uses);
    accesses(&uses)
}

fn make_keys_exact(uses: &mut Uses) {
    let (mut seen, earlier) = (Vec::new(), uses.earlier);
    let strays = |this: &Use| {
        this.role == Role::Follows
            && !matches!(this.subject, Subject::Component(ty) if Some(ty) == earlier)
    };
    let has_strays = uses.iter_mut().any(|this| strays(this));
    let mut number = |identity| {
        let index = seen.iter().position(|other| *other == identity).unwrap_or(seen.len());
        seen.extend((index == seen.len()).then_some(identity));
        index as u64 + 1
    };
    for this in uses.iter_mut() {
        if has_strays && this.site.reach == Reach::Earlier {
            this.site.reach = Reach::Join;
        }
        if let Subject::Component(ty) = this.subject {
            this.set =
                ty.relations().set.map_or(0, |set| number((set.label.id, AccessKind::GroupBits)));
        }
        let identity = match this.subject {
            Subject::Component(ty) => (ty.id(), AccessKind::Values),
            Subject::Resource(ty) => AccessItem::of_state(ty, false).key(),
        };
        this.key = number(identity);
    }
}

fn accesses(uses: &Uses) -> Vec<AccessItem> {
    let mut accesses: Vec<AccessItem> = Vec::new();
    let mut add = |label, kind, write| {
        let access = AccessItem { label, kind, write };
        match accesses.iter_mut().find(|other| other.key() == access.key()) {
            Some(other) => other.write |= write,
            None => accesses.push(access),
        }
    };
    let direct = |this: &&Use| this.site.job.is_none() && this.site.branch == 0;
    for this in (0..uses.len).map(|i| uses.get(i)).filter(direct) {
        match (this.subject, uses.role(this)) {
            (Subject::Resource(ty), role) => {
                add(ty.label, AccessItem::of_state(ty, false).kind, role == Role::Write)
            }
            (Subject::Component(ty), Role::Read) => add(ty.label, AccessKind::Values, false),
            (Subject::Component(ty), Role::Write) => {
                add(ty.label, AccessKind::Values, true);
                add(ty.label, AccessKind::GroupBits, false);
            }
            (Subject::Component(ty), Role::TestsGroup) => {
                add(ty.label, AccessKind::GroupBits, false)
            }
            (Subject::Component(ty), Role::ReadBits) => add(ty.label, AccessKind::Bits, false),
            (Subject::Component(ty), Role::WriteBits) => {
                add(ty.label, AccessKind::Bits, true);
                add(ty.label, AccessKind::GroupBits, false);
                for group in ty.options.write_groups {
                    add(group().label, AccessKind::GroupBits, true);
                }
            }
            (Subject::Component(ty), Role::ReadVersion) => {
                add(ty.label, AccessKind::Values, false);
                if ty.options.enableable {
                    add(ty.label, AccessKind::Bits, false);
                }
            }
            (
                _,
                Role::ImpliedBits
                | Role::Required
                | Role::Excluded
                | Role::EitherState
                | Role::Follows,
            ) => {}
        }
    }
    accesses
}
