//! The rows below a value: its fields, or a page of its items.

use ecs_reflect::{Field, Shape, Value};
use egui::{Button, TextEdit, Ui};
use serde_json::Map;

use super::blank::blank;
use super::line::variant_of;
use super::path::Step;
use super::{AXES, Editor, Type};
use crate::widgets::{named, page, remembered};

impl<'a> Editor<'a> {
    /// `None` for a value that is all on its line.
    pub(super) fn count_parts(&self, ty: Type<'a>, value: &Value) -> Option<usize> {
        match (self.within_options(ty).shape, value) {
            (Shape::Enum(variants), _) if let Some(variant) = variant_of(variants, value) => {
                self.count_parts(self.fields_of(variant)?, value.get(variant.name)?)
            }
            (Shape::Vector { .. }, Value::Array(_)) => None,
            (Shape::Struct(fields), Value::Object(_)) => Some(fields.len()).filter(|&len| len > 0),
            (_, Value::Array(items)) => Some(items.len()),
            (_, Value::Object(entries)) => Some(entries.len()),
            _ => None,
        }
    }

    fn within_options(&self, ty: Type<'a>) -> Type<'a> {
        let inner = |ty: &Type<'a>| match ty.shape {
            Shape::Option(inner) => Some(self.resolve(inner)),
            _ => None,
        };
        std::iter::successors(Some(ty), inner).take(ecs_reflect::MAX_DEPTH).last().unwrap_or(ty)
    }

    pub(super) fn parts(&mut self, ui: &mut Ui, ty: Type<'a>, value: &mut Value) {
        let ty = self.within_options(ty);
        if let Shape::Enum(variants) = ty.shape
            && let Some(variant) = variant_of(variants, value)
        {
            if let Some((ty, fields)) = self.fields_of(variant).zip(value.get_mut(variant.name)) {
                self.under(Step::Key(variant.name.to_owned()), |editor| {
                    editor.parts(ui, ty, fields)
                });
            }
            return;
        }
        let is_resized = match (ty.shape, &mut *value) {
            (Shape::Struct(fields), Value::Object(entries)) => {
                return self.fields(ui, fields, entries);
            }
            (Shape::Array { item, len }, Value::Array(items))
                if let Some(height) = matrix_height(ty, *len) =>
            {
                return self.matrix(ui, self.resolve(item), height, items);
            }
            (shape, Value::Array(items)) => self.items(ui, shape, items),
            (shape, Value::Object(entries)) => self.entries(ui, shape, entries),
            _ => false,
        };
        if is_resized {
            self.changed(value);
        }
    }

    fn fields(&mut self, ui: &mut Ui, fields: &'a [Field], entries: &mut Map<String, Value>) {
        for field in fields {
            let ty = self.resolve(&field.ty);
            self.under(Step::Key(field.name.to_owned()), |editor| {
                match entries.get_mut(field.name) {
                    Some(value) => _ = editor.row(ui, field.name, ty, value, false),
                    // `skip_serializing_if` has left it out.
                    None if matches!(
                        ty.shape,
                        Shape::Option(_) | Shape::List(_) | Shape::Map { .. }
                    ) =>
                    {
                        editor.row(ui, field.name, ty, &mut blank(editor.types, &field.ty), false);
                    }
                    None => {
                        ui.horizontal(|ui| {
                            editor.label(ui, field.name, None, true);
                            ui.weak("left out by serde");
                            if ui.add_enabled(editor.is_editable, Button::new("Set")).clicked() {
                                editor.changed(&blank(editor.types, &field.ty));
                            }
                        });
                    }
                }
            });
        }
    }

    fn matrix(&mut self, ui: &mut Ui, item: Type, height: usize, items: &mut [Value]) {
        for (index, (column, axis)) in items.chunks_mut(height).zip(AXES).enumerate() {
            ui.horizontal(|ui| {
                self.label(ui, &format!("{axis}_axis"), None, false);
                self.matrix_column(ui, item, index * height, column);
            });
        }
    }

    /// Returns whether one was added or removed.
    fn items(&mut self, ui: &mut Ui, shape: &'a Shape, items: &mut Vec<Value>) -> bool {
        let (is_list, mut removed) = (matches!(shape, Shape::List(_)), None);
        for index in page(ui, items.len()) {
            let ty = match shape {
                Shape::List(item) | Shape::Array { item, .. } => Some(item),
                Shape::Tuple(types) => types.get(index),
                _ => None,
            };
            let (ty, item) = (ty.map_or(Type::UNKNOWN, |ty| self.resolve(ty)), &mut items[index]);
            if self.under(Step::Index(index), |editor| {
                editor.row(ui, &index.to_string(), ty, item, is_list)
            }) {
                removed = Some(index);
            }
        }
        if let Some(index) = removed {
            items.remove(index);
        }
        if let Shape::List(item) = shape
            && self.add_button(ui, true)
        {
            items.push(blank(self.types, item));
            return true;
        }
        removed.is_some()
    }

    /// Returns whether one was added or removed.
    fn entries(&mut self, ui: &mut Ui, shape: &'a Shape, entries: &mut Map<String, Value>) -> bool {
        let item = if let Shape::Map { value, .. } = shape { Some(value) } else { None };
        let (ty, mut removed) = (item.map_or(Type::UNKNOWN, |ty| self.resolve(ty)), None);
        let shown = page(ui, entries.len());
        for (key, value) in entries.iter_mut().skip(shown.start).take(shown.len()) {
            if self.under(Step::Key(key.clone()), |editor| {
                editor.row(ui, key, ty, value, item.is_some())
            }) {
                removed = Some(key.clone());
            }
        }
        let Some(item) = item else { return false };
        let is_added = remembered(ui, ui.id().with("new key"), String::new(), |ui, key| {
            let line = ui.horizontal(|ui| {
                let field = TextEdit::singleline(key).hint_text("New key").desired_width(100.0);
                named(
                    ui.add_enabled(self.is_editable, field),
                    &format!("New key of {}", self.name()),
                );
                self.add_button(ui, !entries.contains_key(key))
            });
            line.inner && entries.insert(std::mem::take(key), blank(self.types, item)).is_none()
        });
        removed.is_some_and(|key| entries.remove(&key).is_some()) || is_added
    }

    fn add_button(&self, ui: &mut Ui, is_possible: bool) -> bool {
        let button = ui.add_enabled(self.is_editable && is_possible, Button::new("Add").small());
        named(button, &format!("Add to {}", self.name())).clicked()
    }
}

/// The length of a column, if the type is one of glam's matrices.
fn matrix_height(ty: Type, len: usize) -> Option<usize> {
    match len {
        _ if !ty.path.starts_with("glam::") => None,
        4 | 6 => Some(2),
        9 | 12 => Some(3),
        16 => Some(4),
        _ => None,
    }
}
