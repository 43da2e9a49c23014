//! Draws the editor of a value from the shape of its type.
//!
//! A value has a *line*, which is what fits beside its name, and *parts*, which get rows of their own below. An editor
//! changes its copy of the value, and reports the smallest part that differs, so all the rest keeps its bits.

mod blank;
mod line;
mod parts;
mod path;
mod rotation;
mod scalars;

use ecs_core::{Entity, World};
use ecs_reflect::{Shape, Types, Value};
use egui::{Align, Label, Layout, Sense, Ui, vec2};

pub(crate) use self::blank::blank;
pub(crate) use self::path::Path;
use self::path::Step;
use crate::debug_text::excerpt;
use crate::game::Game;
use crate::widgets::{ask_button, from_left, from_right, icon};

const AXES: [&str; 4] = ["x", "y", "z", "w"];
const INDENT: f32 = 10.0;

pub(crate) struct Change {
    pub(crate) path: String,
    pub(crate) value: Value,
}

/// What the user has done in an editor.
#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) change: Option<Change>,
    pub(crate) go_to: Option<Entity>,
    /// The part of which to find the last writer.
    pub(crate) question: Option<Path>,
}

pub(crate) struct Editor<'a> {
    types: &'a Types,
    world: &'a World,
    /// The name of the whole value.
    title: &'a str,
    is_editable: bool,
    /// `None` where rows have no button that asks for their last writer.
    can_ask: Option<bool>,
    path: Path,
    /// Where the lines of all rows begin.
    column: f32,
    outcome: Outcome,
}

/// A type, with the newtypes around it taken off.
#[derive(Clone, Copy)]
struct Type<'a> {
    path: &'a str,
    shape: &'a Shape,
}

impl Type<'_> {
    const UNKNOWN: Self = Self { path: "", shape: &Shape::Opaque };
}

impl<'a> Editor<'a> {
    pub(crate) fn new(game: &'a Game, title: &'a str) -> Self {
        Self {
            types: &game.shared.types,
            world: game.world,
            title,
            is_editable: game.is_editable(),
            can_ask: None,
            path: Path::default(),
            column: 0.0,
            outcome: Outcome::default(),
        }
    }

    pub(crate) fn with_questions(self, can_ask: bool) -> Self {
        Self { can_ask: Some(can_ask), ..self }
    }

    pub(crate) fn read_only_if(self, is_read_only: bool) -> Self {
        Self { is_editable: self.is_editable && !is_read_only, ..self }
    }

    pub(crate) fn show(mut self, ui: &mut Ui, ty: &'a str, value: &mut Value) -> Outcome {
        let ty = self.resolve(ty);
        self.column = ui.cursor().left() + (0.24 * ui.available_width()).clamp(60.0, 160.0);
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            ui.spacing_mut().interact_size.x = 24.0;
            ui.spacing_mut().indent = INDENT;
            match (ty.shape, &*value) {
                (Shape::Struct(_), Value::Object(_))
                | (Shape::Tuple(_) | Shape::Array { .. }, Value::Array(_)) => {
                    self.parts(ui, ty, value);
                }
                _ => _ = self.row(ui, "value", ty, value, false),
            }
        });
        self.outcome
    }

    fn resolve(&self, mut path: &'a str) -> Type<'a> {
        // A newtype can hold itself.
        for _ in 0..ecs_reflect::MAX_DEPTH {
            match self.types.schema().get(path) {
                Some(Shape::Newtype(inner)) => path = inner,
                Some(shape) => return Type { path, shape },
                None => break,
            }
        }
        Type::UNKNOWN
    }

    fn under<R>(&mut self, step: Step, work: impl FnOnce(&mut Self) -> R) -> R {
        self.path.0.push(step);
        let result = work(self);
        self.path.0.pop();
        result
    }

    /// The whole name of the current part, as in `Inventory.slots[2]`.
    fn name(&self) -> String {
        excerpt(format_args!("{}{}", self.title, self.path), 200)
    }

    /// Reports that the current part is now `value`.
    fn changed(&mut self, value: &Value) {
        self.outcome.change = Some(Change { path: self.path.to_string(), value: value.clone() });
    }

    fn replace(&mut self, value: &mut Value, new: Option<Value>) {
        if let Some(new) = new {
            *value = new;
            self.changed(value);
        }
    }

    /// Shows the current part under a label, and returns whether the user wants it removed.
    fn row(
        &mut self,
        ui: &mut Ui,
        label: &str,
        ty: Type<'a>,
        value: &mut Value,
        is_removable: bool,
    ) -> bool {
        let shown = ui.push_id(label, |ui| {
            let (id, count) = (ui.id().with("open"), self.count_parts(ty, value));
            let opens_at_first = self.path.is_empty() || self.path.0.len() < 3 && count <= Some(4);
            let mut is_open = ui.data(|data| data.get_temp(id)).unwrap_or(opens_at_first);
            let line = ui.horizontal(|ui| {
                if self.label(
                    ui,
                    label,
                    count.map(|_| is_open),
                    !matches!(ty.shape, Shape::Vector { .. }),
                ) {
                    is_open = !is_open;
                    ui.data_mut(|data| data.insert_temp(id, is_open));
                }
                from_right(ui, |ui| {
                    let name = self.name();
                    let can_ask = self.can_ask.filter(|_| !self.path.is_empty());
                    if can_ask.is_some_and(|can_ask| ask_button(ui, can_ask, &name)) {
                        self.outcome.question = Some(self.path.clone());
                    }
                    let is_removed = is_removable
                        && icon(ui, self.is_editable, "🗙", &format!("Remove {name}")).clicked();
                    from_left(ui, |ui| self.line(ui, ty, value));
                    is_removed
                })
            });
            if is_open && count.is_some() {
                ui.indent("parts", |ui| self.parts(ui, ty, value));
            }
            line.inner
        });
        shown.inner
    }

    /// Fills the row up to the column of lines, or with `may_grow` up to its middle if the label needs that. Returns
    /// whether the user has opened or closed it.
    fn label(&self, ui: &mut Ui, label: &str, is_open: Option<bool>, may_grow: bool) -> bool {
        let size = vec2((self.column - ui.cursor().left()).max(40.0), ui.spacing().interact_size.y);
        let (arrow, sense) = match is_open {
            Some(true) => ("⏷ ", Sense::click()),
            Some(false) => ("⏵ ", Sense::click()),
            None => ("", Sense::hover()),
        };
        let room = if may_grow { size.max(vec2(0.5 * ui.available_width(), 0.0)) } else { size };
        let shown = ui.allocate_ui_with_layout(room, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_size(size);
            let text = format!("{arrow}{}", excerpt(label, 200));
            ui.add(Label::new(text).truncate().selectable(false).sense(sense)).clicked()
        });
        shown.inner
    }
}
