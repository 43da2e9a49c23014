//! The copy of a component or resource that an editor works on.
//!
//! To read a value is to encode all of it, and to write a part is to decode all of it. So a large one is read at a slower
//! pace and only when its checksum differs, and a drag writes it once, at the end.

use ecs_reflect::{Error, Value};
use egui::Ui;

use crate::editor::Change;
use crate::pace::Pace;

#[derive(Default)]
pub(crate) struct Reading {
    value: Option<Result<Value, Error>>,
    weight: usize,
    /// That of the original, while the copy is equal to it.
    checksum: Option<u64>,
    pace: Pace,
    /// What a drag that is still going on has come to.
    held: Option<Change>,
}

impl Reading {
    /// The copy, which is brought up to date if that is due.
    pub(crate) fn get(
        &mut self,
        ui: &Ui,
        revision: u64,
        checksum: impl FnOnce() -> Option<u64>,
        read: impl FnOnce() -> Result<Value, Error>,
    ) -> &mut Result<Value, Error> {
        if self.held.is_none() && self.pace.is_due(ui, revision) {
            let now = checksum();
            if !self.pace.is_large() || now.is_none() || now != self.checksum {
                let value = read();
                self.weight = value.as_ref().map_or(0, weight);
                (self.value, self.checksum) = (Some(value), now);
            }
            self.pace.note(ui, revision, self.weight);
        }
        self.value.as_mut().expect("the first call reads it")
    }

    /// Takes what an editor has done to the copy, and returns what is to be written now.
    pub(crate) fn settle(&mut self, ui: &Ui, change: Option<Change>) -> Option<Change> {
        if change.is_some() {
            (self.held, self.checksum) = (change, None);
        }
        self.held.take_if(|_| !self.pace.is_large() || ui.ctx().dragged_id().is_none())
    }
}

/// The size of a value, in scalars.
pub(crate) fn weight(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(entries) => entries.values().map(weight).sum(),
        Value::String(text) => text.len() / size_of::<Value>(),
        _ => 0,
    }
}
