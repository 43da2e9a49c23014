//! Makes a list's slots from the access that its parameters declare.

use std::sync::Arc;
use std::sync::atomic::AtomicPtr;

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::fetch::StateMaker;
use super::list::{AnyBatch, AnyJob, Borrow, Layout, ParamList, Slot, misbound};
use super::run::Setup;
use crate::access::{
    Access, AccessItem, Channel, Parameter, ResourceUse, Signature, Term, accesses_of,
    check_exactly, leaves,
};
use crate::error::Error;
use crate::query::{Filters, QueryState};
use crate::state::{ErasedValue, StateKind};
use crate::util::sort;

/// Binds the job of a `Jobs` parameter. It is given what the parameters beside that one use.
pub(crate) type BindJob =
    fn(&'static Signature, &Setup<'_>, Vec<AccessItem>) -> Result<Box<dyn AnyJob>, Error>;

struct Binder<'a> {
    setup: Setup<'a>,
    bind_job: Option<BindJob>,
    slots: Vec<Slot>,
    params: Vec<Parameter>,
    new_batch: Vec<fn() -> AnyBatch>,
    states: Vec<usize>,
    outputs: Vec<Parameter>,
}

const NO_FILTER: Term = Term::All(&[]);

impl Binder<'_> {
    /// `beside` are the other parameters that are borrowed at the same time.
    fn bind_all(&mut self, params: &[Parameter], beside: &[Parameter]) -> Result<(), Error> {
        params.iter().enumerate().try_for_each(|(index, &param)| {
            self.bind(param, &[beside, &params[..index], &params[index + 1..]].concat())
        })
    }

    fn bind(&mut self, param: Parameter, beside: &[Parameter]) -> Result<(), Error> {
        let (index, mut new_batch): (_, fn() -> AnyBatch) = (self.slots.len(), || Box::new(()));
        let slot = match param.access {
            Access::Query(term) => {
                new_batch = || Box::<CachePadded<Filters>>::default();
                let mut query_state = Box::new(QueryState::new(vec![term]));
                query_state.subscribe(
                    self.setup.core.storage(),
                    self.setup.owner,
                    &mut self.setup.subscribers,
                );
                Slot::Query(query_state)
            }
            Access::Single(term) | Access::OptionalSingle(term) | Access::QueryMask(term) => {
                Slot::Query(Box::new(QueryState::new(vec![term])))
            }
            Access::Resource(ty, _) => {
                let cell = self.setup.core.state_cell(ty);
                param.clone_fn.into_iter().for_each(|clone_fn| _ = cell.clone_fn.set(clone_fn));
                Slot::Resource(cell, AtomicPtr::default())
            }
            Access::Local(_) => {
                Slot::Local(Box::new(ErasedValue::local(param.name, param.clone_fn)))
            }
            Access::State(state) => {
                let maker = StateMaker::of(state);
                (self.setup.channel, new_batch) = (state.channel, maker.batch);
                self.states.extend((!maker.is_unit()).then_some(index));
                Slot::State((maker.state)(&mut self.setup))
            }
            Access::Jobs(job) => {
                let accesses = accesses_of(&leaves(beside), NO_FILTER);
                Slot::Job(self.bind_job.unwrap_or_else(|| misbound())(job, &self.setup, accesses)?)
            }
            Access::OneOf(_) => Slot::Away,
            Access::Group(_) => return self.bind_all(&Vec::from_iter(param.parts()), beside),
            Access::Output(inner) => {
                self.outputs.extend((inner.slots() > 0).then_some(param));
                return param.parts().try_for_each(|part| self.bind(part, &[]));
            }
            Access::Row(_) | Access::JobIndex | Access::Chunk => return Ok(()),
            Access::Workers | Access::Time | Access::SystemState | Access::World => return Ok(()),
        };
        self.slots.push(slot);
        self.params.push(param);
        self.new_batch.push(new_batch);
        if let Access::OneOf(_) = param.access {
            let alternatives = param.parts().map(|part| {
                let first = self.slots.len();
                self.bind(part, beside)?;
                Ok(self.borrow(&[part], NO_FILTER, first))
            });
            self.slots[index] = Slot::OneOf(alternatives.collect::<Result<_, Error>>()?);
        }
        Ok(())
    }

    /// For `params`, whose slots are those from `first` on.
    fn borrow(&self, params: &[Parameter], filter: Term, first: usize) -> Borrow {
        let accesses = accesses_of(params, filter);
        let arrays = leaves(params).into_iter().filter_map(|param| match param.access {
            Access::Resource(ty, ResourceUse::Read { .. } | ResourceUse::Write { .. }) => {
                (ty.kind == StateKind::Array).then_some(ty.label.id)
            }
            _ => None,
        });
        Borrow {
            slots: first..self.slots.len(),
            access_ids: self.setup.core.access_ids(&accesses),
            accesses,
            arrays: arrays.collect(),
            takes_ids: self.setup.owner.job.is_none()
                && params.iter().any(|it| it.access.records()),
        }
    }
}

impl ParamList {
    /// Checks a signature, and binds its parameters. Those of a job, which has no `bind_job`, are only
    /// run as forks, and `rows` is the query for the entities that it visits.
    pub(crate) fn bind(
        signature: &Signature,
        mut setup: Setup<'_>,
        bind_job: Option<BindJob>,
        rows: Option<&mut QueryState>,
    ) -> Result<Self, Error> {
        check_exactly(signature, false)?;
        rows.into_iter().for_each(|rows| {
            rows.subscribe(setup.core.storage(), setup.owner, &mut setup.subscribers)
        });
        let (slots, params, new_batch, states, outputs) = Default::default();
        let mut binder = Binder { setup, bind_job, slots, params, new_batch, states, outputs };
        binder.bind_all(signature.params, &[])?;
        let borrow = binder.borrow(signature.params, signature.filter, 0);
        let outputs =
            (!binder.outputs.is_empty()).then(|| binder.borrow(&binder.outputs, NO_FILTER, 0));
        let Binder { setup, mut slots, params, new_batch, mut states, .. } = binder;

        let is_lasting = |slot: &Slot| match slot {
            Slot::State(state) => state.fork_any().is_none(),
            slot => matches!(slot, Slot::Local(_)),
        };
        // Commands and events end last, so that a panic in another state delivers none.
        let delivers = |index: usize| {
            matches!(params[index].access.channel(), Channel::Commands(_) | Channel::Emit(_))
        };
        sort::by_key(&mut states, |&index| (delivers(index), !is_lasting(&slots[index])));
        let lasting =
            slots.iter_mut().enumerate().filter(|(_, slot)| signature.is_job() && is_lasting(slot));
        let lasting = Vec::from_iter(
            lasting.map(|(index, slot)| (index, std::mem::replace(slot, Slot::Away))),
        );
        let is_condition = |param: &Parameter| match param.access {
            Access::Resource(
                _,
                ResourceUse::Read { required } | ResourceUse::Write { required },
            ) => required,
            access => matches!(access, Access::Single(_) | Access::OptionalSingle(_)),
        };
        let mut list = Self {
            slots,
            batches: Vec::new(),
            has_conditions: params.iter().any(is_condition),
            has_runs: !(states.is_empty()
                && borrow.arrays.is_empty()
                && setup.subscribers.is_empty()),
            has_lasting: !lasting.is_empty(),
            has_parked: false,
            borrow,
            outputs,
            layout: Arc::new(Layout {
                owner: setup.owner,
                params,
                new_batch,
                states,
                readers: setup.readers,
                subscribers: setup.subscribers,
                lasting: Mutex::new(lasting),
                parked: setup.core.spares(),
            }),
        };
        list.prepare_batches(1);
        Ok(list)
    }

    /// A list for a run of the same job that may overlap with the others.
    pub(crate) fn fork(&self) -> Self {
        Self {
            layout: Arc::clone(&self.layout),
            slots: self
                .slots
                .iter()
                .map(|slot| slot.fork().unwrap_or_else(|| misbound()))
                .collect(),
            batches: Vec::new(),
            borrow: self.borrow.clone(),
            outputs: self.outputs.clone(),
            ..*self
        }
    }

    /// Whether a state that is not ours is given the batches, so that the cut must always be the same.
    pub(crate) fn shows_batches(&self) -> bool {
        self.layout.states.iter().any(|&index| matches!(self.slots[index], Slot::Away))
    }
}

impl Slot {
    fn fork(&self) -> Option<Self> {
        Some(match self {
            Self::Query(query_state) => Self::Query(Box::new(query_state.duplicate())),
            Self::Resource(cell, _) => Self::Resource(Arc::clone(cell), AtomicPtr::default()),
            Self::State(state) => Self::State(state.fork_any()?),
            Self::Away => Self::Away,
            Self::Local(_) | Self::OneOf(_) | Self::Job(_) => return None,
        })
    }
}
