//! What one parameter keeps between runs.

use std::sync::Arc;
use std::sync::atomic::AtomicPtr;

use super::cell::{Contents, FencedCell};
use crate::access::{Need, Parameter};
use crate::commands::{CommandBuffer, CommandList, Point, Recording, Recordings};
use crate::events::{AnyEvents, Blank, Reader, Segment, Stream};
use crate::name::Label;
use crate::query::{Filters, Plan};
use crate::world::Kernel;

/// The state that all batches share.
pub(crate) enum Slot {
    Nothing,
    Query(Box<Plan>),
    Single(Box<Plan>),
    Commands {
        point: Arc<Point>,
        first_lane: u64,
        recordings: Recordings,
        open: Option<Recording>,
    },
    Emit {
        stream: Arc<Stream>,
        position: usize,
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
    Scratch(Contents),
}

/// Where a job's commands go instead of the points that its parameters name.
pub(crate) enum Redirect<'a> {
    Point(Arc<Point>),
    Buffer(&'a mut CommandBuffer),
}

impl Slot {
    pub(super) fn bind(param: &Parameter, kernel: &Kernel) -> Self {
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
            Need::Commands(label) => Self::commands(kernel.channel(label.id)),
            Need::Emit(label) => Self::emit(Stream::of(kernel, label.id)),
            Need::Events(label) => Self::events(Reader::new(Stream::of(kernel, label.id))),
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
            Self::Commands { point, .. } => Self::commands(Arc::clone(point)),
            Self::Emit { stream, .. } => Self::emit(Arc::clone(stream)),
            Self::Events { reader, .. } => Self::events(reader.clone()),
            Self::Cell(cell) => Self::Cell(Arc::clone(cell)),
            Self::Fill { cell, refill, .. } => Self::fill(Arc::clone(cell), *refill),
        }
    }

    fn commands(point: Arc<Point>) -> Self {
        Self::Commands { point, first_lane: 0, recordings: Recordings::default(), open: None }
    }

    fn emit(stream: Arc<Stream>) -> Self {
        Self::Emit { stream, position: 0, open: None }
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
            Self::Events(Some(list)) => !list.is_empty(),
            _ => false,
        }
    }

    pub(super) fn discard_mail(&mut self) {
        match self {
            Self::Commands(list) => list.clear(),
            Self::Events(Some(list)) => list.clear(),
            _ => {}
        }
    }
}
