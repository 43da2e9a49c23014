//! What parameters ask of the world, and the signature of all those of one function.

use std::any::Any;

use super::loop_hints::LoopHints;
use super::term::Term;
use crate::component::{CloneFn, ComponentType, Place};
use crate::state::{ErasedValue, StateType};
use crate::util::name::Label;

/// What a parameter of a system or job asks of the world.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each variant is named after the parameter that it describes")]
pub enum Access {
    /// Data of the entity or chunk that a job is visiting.
    Row(Term),
    JobIndex,
    Chunk,
    Query(Term),
    Single(Term),
    OptionalSingle(Term),
    QueryMask(Term),
    /// A resource or an output array.
    Resource(&'static StateType, ResourceUse),
    Local(Label),
    /// The `ParamState` of a `Param`, which reaches nothing of the world by itself.
    State(&'static StateAccess),
    Time,
    Workers,
    SystemState,
    World,
    Jobs(&'static Signature),
    OneOf(&'static [Access]),
    /// Parameters that are borrowed together.
    Group(&'static [Parameter]),
    /// What a `ParamState` borrows after the last call of a run, on one thread.
    Output(&'static Access),
}

/// How a parameter uses a resource or an output array.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum ResourceUse {
    Read {
        required: bool,
    },
    Write {
        required: bool,
    },
    /// With the function that refills the array and returns its first element.
    Fill(fn(&mut ErasedValue, usize) -> *mut ()),
}

/// The constant description of a `ParamState`.
#[derive(Debug)]
pub struct StateAccess {
    pub(crate) channel: Channel,
    /// Whether its calls need to know which chunk they are in.
    pub(crate) counts_chunks: bool,
    /// How to make it, in a type that only the parameters' layer knows.
    pub(crate) maker: &'static (dyn Any + Send + Sync),
}

/// What a `ParamState` of this crate is connected to.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each variant is named after the parameter that it describes")]
pub enum Channel {
    None,
    Commands(Label),
    Emit(Label),
    Events(Label),
    Overstep(Label),
    /// `Removed` of the component.
    Removed(&'static ComponentType),
    /// `Exited` of the filter.
    Exited(&'static Term),
    Index(&'static ComponentType),
}

/// A named parameter.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// Its name in the user's function or group. Empty for a part that has none.
    pub name: &'static str,
    /// What its type asks for.
    pub access: Access,
    /// Present if it keeps a value from run to run, and that value is `Clone`.
    pub clone_fn: Option<CloneFn>,
    /// The same, if a save can hold that value.
    pub codec: Option<&'static crate::state::ValueCodec>,
}

impl Parameter {
    pub(crate) const fn unnamed(access: Access) -> Self {
        Self { name: "", access, clone_fn: None, codec: None }
    }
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
    /// For each parameter of a job: if it is `Commands`, whether the body may do more with the id of a new
    /// entity than name it in commands.
    pub keeps_ids: &'static [bool],
    /// What is said about a job's loop.
    pub loop_hints: LoopHints,
}

impl Access {
    /// The parameter at `index` within this one.
    pub(super) const fn part(self, index: usize) -> Option<Parameter> {
        match self {
            Self::Group(parts) if index < parts.len() => Some(parts[index]),
            Self::OneOf(parts) if index < parts.len() => Some(Parameter::unnamed(parts[index])),
            Self::Output(part) if index == 0 => Some(Parameter::unnamed(*part)),
            _ => None,
        }
    }

    /// How many of it and of the parameters within it have a trait.
    pub(super) const fn count(self, wanted: Trait) -> usize {
        let (mut count, mut index) = (self.has(wanted) as usize, 0);
        while let Some(part) = self.part(index) {
            count += part.access.count(wanted);
            index += 1;
        }
        count
    }

    /// Whether it has a trait itself, whatever its parts have.
    const fn has(self, wanted: Trait) -> bool {
        use Trait::{BorrowsWorld, HasSlot, MainThreadOnly, NeedsWorld, Records, TakesWorld};
        match self {
            Self::Row(_) | Self::JobIndex | Self::Chunk | Self::Workers => {
                matches!(wanted, NeedsWorld | BorrowsWorld)
            }
            Self::Query(_)
            | Self::Single(_)
            | Self::OptionalSingle(_)
            | Self::QueryMask(_)
            | Self::Resource(..) => {
                matches!(wanted, HasSlot | NeedsWorld | BorrowsWorld)
            }
            Self::Local(_) => matches!(wanted, HasSlot),
            Self::State(state) => match state.channel {
                Channel::None => matches!(wanted, HasSlot),
                Channel::Removed(ty) if ty.managed => {
                    matches!(wanted, HasSlot | NeedsWorld | MainThreadOnly)
                }
                Channel::Overstep(_)
                | Channel::Removed(_)
                | Channel::Exited(_)
                | Channel::Index(_) => matches!(wanted, HasSlot | NeedsWorld),
                Channel::Commands(_) => {
                    matches!(wanted, HasSlot | NeedsWorld | BorrowsWorld | Records)
                }
                Channel::Emit(_) | Channel::Events(_) => {
                    matches!(wanted, HasSlot | NeedsWorld | BorrowsWorld)
                }
            },
            Self::SystemState => matches!(wanted, MainThreadOnly),
            Self::World => {
                matches!(wanted, NeedsWorld | BorrowsWorld | TakesWorld | MainThreadOnly)
            }
            Self::Jobs(_) | Self::OneOf(_) => {
                matches!(wanted, HasSlot | NeedsWorld | BorrowsWorld | MainThreadOnly)
            }
            Self::Time | Self::Group(_) | Self::Output(_) => false,
        }
    }

    /// How many places it takes in a list of bound parameters.
    pub const fn slots(self) -> usize {
        self.count(Trait::HasSlot)
    }

    /// Whether it is or holds `Commands`.
    pub(crate) const fn records(self) -> bool {
        self.count(Trait::Records) > 0
    }

    /// Whether a function can be given it when there is no world.
    pub(crate) const fn is_worldless(self) -> bool {
        self.count(Trait::NeedsWorld) == 0
    }

    pub(crate) fn channel(self) -> Channel {
        if let Self::State(state) = self { state.channel } else { Channel::None }
    }
}

/// What can be asked of a parameter.
#[derive(Clone, Copy)]
pub(super) enum Trait {
    HasSlot,
    Records,
    NeedsWorld,
    /// It cannot stand beside `&mut World`.
    BorrowsWorld,
    TakesWorld,
    MainThreadOnly,
}

impl Signature {
    /// Whether its filter puts the rows in an order.
    pub const fn has_order(&self) -> bool {
        self.filter.order().is_some()
    }

    pub(crate) const fn is_job(&self) -> bool {
        !matches!(self.owner, Owner::Query | Owner::System)
    }

    /// Whether the job needs real ids. The macro can read what a body does with plain `Commands`, but not
    /// what the methods of a parameter around them do.
    pub(crate) fn may_keep_ids(&self) -> bool {
        let is_plain = |access: Access| {
            access
                .part(0)
                .is_some_and(|first| matches!(first.access.channel(), Channel::Commands(_)))
        };
        let mut params = self.params.iter().zip(self.keeps_ids);
        params.any(|(param, &keeps)| param.access.records() && (keeps || !is_plain(param.access)))
    }

    /// Whether it is a chunk job that takes slices and no `Chunk`. It cannot see which rows match, so
    /// it is called for each run of them.
    pub const fn takes_runs(&self) -> bool {
        let (mut params, mut found) = (self.params, false);
        while let [param, rest @ ..] = params {
            match param.access {
                Access::Chunk => return false,
                Access::Row(term) => found |= term.is_slice(),
                _ => {}
            }
            params = rest;
        }
        found && matches!(self.owner, Owner::ChunkJob)
    }

    /// Whether it takes runs, and yet writes a value that stands for the whole chunk.
    pub(crate) fn needs_whole_chunks(&self) -> bool {
        let writes_chunk = |param: &Parameter| matches!(param.access, Access::Row(Term::Write(ty) | Term::Optional(&Term::Write(ty))) if ty.place == Place::Chunk);
        self.takes_runs() && self.params.iter().any(writes_chunk)
    }

    /// Whether enabled bits may pick out the rows that a job visits. It decides only whether the
    /// job has a loop for scattered rows, so a wrong answer costs time and no more.
    pub(super) const fn may_scatter(&self) -> bool {
        let (mut params, mut found) = (self.params, self.filter.may_test_bits());
        while let [param, rest @ ..] = params {
            found |= matches!(param.access, Access::Row(term) if term.may_test_bits());
            params = rest;
        }
        found
    }
}

/// The parameters that hold no others, in order. One without a name gets that of what holds it.
pub(crate) fn leaves(params: &[Parameter]) -> Vec<Parameter> {
    let mut found = Vec::new();
    params.iter().for_each(|param| param.add_leaves(&mut found));
    found
}

impl Parameter {
    /// The parameters within it.
    pub(crate) fn parts(self) -> impl Iterator<Item = Self> {
        let parts = (0..).map_while(move |index| self.access.part(index));
        parts.map(move |part| Self {
            name: if part.name.is_empty() { self.name } else { part.name },
            ..part
        })
    }

    fn add_leaves(self, found: &mut Vec<Self>) {
        match self.access {
            Access::Group(_) | Access::OneOf(_) | Access::Output(_) => {
                self.parts().for_each(|part| part.add_leaves(found))
            }
            _ => found.push(self),
        }
    }
}
