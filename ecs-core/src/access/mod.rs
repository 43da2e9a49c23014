//! Who reads and writes what.
//!
//! Every query type and parameter type describes itself as a constant tree: a [`Term`] or a
//! [`Need`]. The same trees are matched against archetypes, turned into job dependencies, and
//! checked for conflicts. The check is one `const fn` that runs twice: in the user's crate, where
//! types are told apart by a hash, and on binding to a world, where they are told apart by
//! `TypeId`. Soundness rests on the second run alone.

mod check;
mod exact;
#[cfg(test)]
mod tests;
mod text;
mod uses;

pub use check::{blocks_parallel, check_param};
pub(crate) use exact::{Claim, Resource, check_exactly, claims_of, claims_of_terms};

use std::any::Any;

use crate::component::{ComponentType, Keeper, Place};
use crate::name::Label;

type Ty = &'static ComponentType;

/// A part of a query: data to fetch, a condition, or a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant is named after the query type that it describes")]
pub enum Term {
    Entity,
    Read(Ty),
    Write(Ty),
    Enabled(Ty),
    EnabledMut(Ty),
    Has(Ty),
    Optional(&'static Term),
    /// The inner data with every write turned into a read.
    ReadOnly(&'static Term),
    /// What the inner data requires, without fetching it.
    Matching(&'static Term),
    All(&'static [Term]),
    Or(&'static [Term]),
    With(Ty),
    Without(Ty),
    WithDisabled(Ty),
    Present(Ty),
    Absent(Ty),
    Changed(Ty),
    OrderChanged,
    WriteGroups,
    IncludePrefabs,
    IncludeDisabled,
    IgnoreEnabled,
}

/// What a parameter of a system or job asks of the world.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each variant is named after the parameter that it describes")]
pub enum Need {
    Nothing,
    Overstep(Label),
    /// Data of the entity or chunk that a job is visiting.
    Row(Term),
    JobIndex,
    Chunk,
    Query(Term),
    Single(Term),
    QueryMask(Term),
    Commands(Label),
    Emit(Label),
    Events(Label),
    Local,
    Scratch,
    Array(Label),
    ArrayMut(Label),
    /// With the function that refills the array and returns its first element.
    Fill(Label, fn(&mut Option<Box<dyn Any + Send>>, usize) -> *mut ()),
    Workers,
    State,
    Jobs(&'static Signature),
    OneOf(&'static [Need]),
    World,
}

/// A named parameter.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// Its name in the user's function.
    pub name: &'static str,
    /// What its type asks for.
    pub need: Need,
    /// Present if it keeps a value from run to run, and that value is `Clone`.
    pub keeper: Option<Keeper>,
}

/// Whose signature it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Owner {
    Query,
    System,
    EntityJob,
    ChunkJob,
    OnceJob,
}

/// All that a system, job or query reaches.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    /// What it belongs to.
    pub owner: Owner,
    /// What the user declared it as, for messages. A `#[system(parallel)]` is also a job.
    pub noun: &'static str,
    /// The name in messages.
    pub name: &'static str,
    /// The parameters, without `self`.
    pub params: &'static [Parameter],
    /// Narrows the entities that a job visits.
    pub filter: Term,
    /// Whether the job takes `&mut self`.
    pub mutates_self: bool,
    /// Whether the job may do more with the id of an entity that it spawns than name it in commands.
    pub keeps_ids: bool,
}

impl Need {
    /// Whether it is that of `Commands`.
    pub const fn records(self) -> bool {
        matches!(self, Self::Commands(_))
    }

    /// Whether a function can be given it when there is no world.
    pub(crate) const fn is_worldless(self) -> bool {
        matches!(self, Self::Nothing | Self::Local | Self::Scratch | Self::State)
    }
}

impl Signature {
    pub(crate) const fn is_job(&self) -> bool {
        !matches!(self.owner, Owner::Query | Owner::System)
    }

    /// Whether it is a chunk job that takes slices and no `Chunk`. It cannot see which rows match, so
    /// it is called for each run of them.
    pub const fn takes_runs(&self) -> bool {
        let (mut params, mut found) = (self.params, false);
        while let [param, rest @ ..] = params {
            match param.need {
                Need::Chunk => return false,
                Need::Row(term) => found |= term.is_slice(),
                _ => {}
            }
            params = rest;
        }
        found && matches!(self.owner, Owner::ChunkJob)
    }

    /// Whether it takes runs, and yet writes a value that stands for the whole chunk.
    pub(crate) fn needs_whole_chunks(&self) -> bool {
        let writes_chunk = |param: &Parameter| matches!(param.need, Need::Row(Term::Write(ty) | Term::Optional(&Term::Write(ty))) if ty.place == Place::Chunk);
        self.takes_runs() && self.params.iter().any(writes_chunk)
    }

    /// Whether enabled bits may pick out the rows that a job visits. It decides only whether the
    /// job has a loop for scattered rows, so a wrong answer costs time and no more.
    pub const fn may_scatter(&self) -> bool {
        let (mut params, mut found) = (self.params, self.filter.may_test_bits());
        while let [param, rest @ ..] = params {
            found |= matches!(param.need, Need::Row(term) if term.may_test_bits());
            params = rest;
        }
        found
    }
}

impl Term {
    /// Whether a chunk job gets this as a value per row.
    const fn is_slice(self) -> bool {
        match self {
            Self::Entity => true,
            Self::Read(ty) | Self::Write(ty) => matches!(ty.place, Place::Row),
            Self::Optional(inner) => inner.is_slice(),
            _ => false,
        }
    }

    const fn may_test_bits(self) -> bool {
        match self {
            Self::Read(ty) | Self::Write(ty) | Self::With(ty) | Self::Without(ty) => {
                ty.facts.enableable
            }
            Self::Enabled(_) | Self::EnabledMut(_) | Self::WithDisabled(_) | Self::WriteGroups => {
                true
            }
            Self::ReadOnly(inner) | Self::Matching(inner) => inner.may_test_bits(),
            Self::All(mut terms) | Self::Or(mut terms) => {
                while let [first, rest @ ..] = terms {
                    if first.may_test_bits() {
                        return true;
                    }
                    terms = rest;
                }
                false
            }
            _ => false,
        }
    }
}

/// A system's parameters with each `OneOf` replaced by its branches.
pub(crate) fn flatten(params: &[Parameter]) -> Vec<Parameter> {
    let branches = |param: &Parameter| match param.need {
        Need::OneOf(needs) => {
            flatten(&needs.iter().map(|&need| Parameter { need, ..*param }).collect::<Vec<_>>())
        }
        _ => vec![*param],
    };
    params.iter().flat_map(branches).collect()
}
