//! How far a reader has come.

use std::any::TypeId;
use std::sync::Arc;

use super::Segment;
use crate::pool::TaskId;
use crate::util::origin::Origin;

#[derive(Clone)]
pub struct Cursor {
    pub(super) owner: Origin,
    /// What lies from here on is unread.
    pub(super) position: u64,
    /// Segments from before that, each with the job that fills it: those that `run` has been given,
    /// or with no `run`, those that were kept when the reader was passed over.
    pub(super) held: Vec<(Arc<Segment>, Option<TaskId>)>,
    pub(super) run: Option<u64>,
    /// Whether it has read since it was last passed over.
    pub(super) is_reading: bool,
    pub(super) one_shot: Option<TypeId>,
}

impl Cursor {
    pub(super) fn end_run(&mut self) {
        if self.run.take().is_some() {
            self.held.clear();
        }
    }
}
