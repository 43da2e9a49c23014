//! What one parameter keeps between runs.

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::sync::atomic::AtomicPtr;

use super::cell::{Contents, FencedCell};
use crate::access::{Need, Parameter};
use crate::commands::{CommandBuffer, CommandList, IdSource, Origin, Point, Recording};
use crate::events::{AnyEvents, Blank, Reader, Segment, Start, Stream};
use crate::name::Label;
use crate::query::{Filters, Plan};
use crate::world::{Kernel, Slack, Spares};

/// Where parameters are being bound.
#[derive(Clone, Copy)]
pub(crate) struct Setup<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) owner: Origin,
    /// The nearest group with a clock.
    pub(crate) clock: Option<Label>,
    pub(crate) start: Start,
}

impl<'a> Setup<'a> {
    /// Outside any schedule.
    pub(crate) fn new(kernel: &'a Kernel) -> Self {
        Self { kernel, owner: Origin::default(), clock: None, start: Start::default() }
    }
}

/// The state that all batches share.
pub(crate) enum Slot {
    Nothing,
    Overstep {
        group: TypeId,
        value: f32,
    },
    Query(Box<Plan>),
    Single(Box<Plan>),
    Commands {
        point: Arc<Point>,
        ids: IdSource,
        first_lane: u64,
        spares: Spares<Recording>,
        open: Option<Recording>,
    },
    Emit {
        stream: Arc<Stream>,
        position: u64,
        spares: Spares<Blank>,
        open: Option<Blank>,
    },
    Events {
        reader: Reader,
        unread: Vec<Arc<Segment>>,
    },
    Cell(Arc<FencedCell>),
    /// Batches fill disjoint parts of `array`, which is set before they start.
    Fill {
        cell: Arc<FencedCell>,
        refill: fn(&mut Contents, usize) -> *mut (),
        array: AtomicPtr<()>,
    },
}

/// The state of one batch. Each lies on cache lines of its own.
#[repr(align(128))]
pub(crate) enum Drawer {
    Nothing,
    Filters(Filters),
    Commands(CommandList),
    Events(Option<Box<dyn AnyEvents>>),
    Scratch(Option<Box<dyn AnyVec>>),
}

/// A vector of any type.
pub(crate) trait AnyVec: Any + Send {
    /// The memory that it holds, in use or not.
    fn bytes(&self) -> usize;
}

/// Where a job's commands go instead of the points that its parameters name.
pub(crate) enum Redirect<'a> {
    Point(Arc<Point>),
    Buffer(&'a mut CommandBuffer),
}

impl Slot {
    pub(super) fn bind(param: &Parameter, setup: Setup<'_>) -> Self {
        let Setup { kernel, owner, clock, start } = setup;
        let array = |label: Label| {
            let cell = kernel.channel::<FencedCell>(label.id);
            cell.element.get_or_init(|| label);
            if let Some(keeper) = param.keeper {
                cell.keeper.get_or_init(|| keeper);
            }
            cell
        };
        match param.need {
            Need::Query(term) | Need::QueryMask(term) => {
                Self::Query(Box::new(Plan::new(vec![term])))
            }
            Need::Single(term) => Self::Single(Box::new(Plan::new(vec![term]))),
            Need::Array(label) | Need::ArrayMut(label) => Self::Cell(array(label)),
            Need::Fill(label, refill) => Self::fill(array(label), refill),
            Need::Commands(label) => {
                let ids = match owner.job {
                    None => IdSource::InOrder(Arc::clone(&kernel.next_ids)),
                    Some(_) => IdSource::Placeholders,
                };
                Self::commands(Point::of(kernel, label, clock), ids, kernel.spares())
            }
            Need::Emit(label) => Self::emit(Stream::of(kernel, label), kernel.spares()),
            Need::Events(label) => {
                Self::events(Reader::new(Stream::of(kernel, label), owner, start))
            }
            Need::Overstep(group) => Self::Overstep { group: group.id, value: 0.0 },
            Need::Local => Self::Cell(Arc::default()),
            _ => Self::Nothing,
        }
    }

    /// A slot for another run of the same job that may overlap with this one.
    pub(super) fn duplicate(&self) -> Self {
        match self {
            Self::Nothing => Self::Nothing,
            Self::Query(plan) => Self::Query(Box::new(plan.duplicate())),
            Self::Single(plan) => Self::Single(Box::new(plan.duplicate())),
            Self::Overstep { group, value } => Self::Overstep { group: *group, value: *value },
            Self::Commands { point, ids, spares, .. } => {
                Self::commands(Arc::clone(point), ids.clone(), spares.clone())
            }
            Self::Emit { stream, spares, .. } => Self::emit(Arc::clone(stream), spares.clone()),
            Self::Events { reader, .. } => Self::events(reader.clone()),
            Self::Cell(cell) => Self::Cell(Arc::clone(cell)),
            Self::Fill { cell, refill, .. } => Self::fill(Arc::clone(cell), *refill),
        }
    }

    fn commands(point: Arc<Point>, ids: IdSource, spares: Spares<Recording>) -> Self {
        Self::Commands { point, ids, first_lane: 0, spares, open: None }
    }

    fn emit(stream: Arc<Stream>, spares: Spares<Blank>) -> Self {
        Self::Emit { stream, position: 0, spares, open: None }
    }

    fn events(reader: Reader) -> Self {
        Self::Events { reader, unread: Vec::new() }
    }

    fn fill(cell: Arc<FencedCell>, refill: fn(&mut Contents, usize) -> *mut ()) -> Self {
        Self::Fill { cell, refill, array: AtomicPtr::default() }
    }
}

impl Drawer {
    pub(super) fn new(need: Need) -> Self {
        match need {
            Need::Query(_) => Self::Filters(Filters::default()),
            Need::Commands(_) => Self::Commands(CommandList::new()),
            Need::Emit(_) => Self::Events(None),
            Need::Scratch => Self::Scratch(None),
            _ => Self::Nothing,
        }
    }

    /// Whether it holds commands or events.
    pub(super) fn has_mail(&self) -> bool {
        match self {
            Self::Commands(list) => !list.is_empty(),
            Self::Events(Some(list)) => list.len() > 0,
            _ => false,
        }
    }

    /// Whether it keeps so much memory that the world should be able to take it back.
    pub(super) fn is_large(&self) -> bool {
        let bytes = match self {
            Self::Commands(list) => list.kept_bytes,
            Self::Events(Some(list)) => list.bytes(),
            Self::Scratch(Some(items)) => items.bytes(),
            _ => 0,
        };
        bytes > Slack::LARGE
    }

    pub(super) fn discard_mail(&mut self) {
        match self {
            Self::Commands(list) => list.clear(),
            Self::Events(Some(list)) => list.clear(),
            _ => {}
        }
    }
}
