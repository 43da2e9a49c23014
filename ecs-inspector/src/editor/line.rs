//! The widgets that stand beside a value's name.

use ecs_core::Entity;
use ecs_reflect::{Shape, Value, Variant};
use egui::{Button, Checkbox, ComboBox, Ui};

use super::blank::{blank, blank_variant};
use super::path::Step;
use super::scalars::{self, Slot};
use super::{AXES, Editor, Type, rotation};
use crate::names::{name_and_id, search};
use crate::widgets::{entity_button, from_left, from_right, named, search_menu};

/// The most entities that a menu offers.
const OFFERED: usize = 30;

impl<'a> Editor<'a> {
    pub(super) fn line(&mut self, ui: &mut Ui, ty: Type<'a>, value: &mut Value) {
        match (ty.shape, &*value) {
            (Shape::Option(inner), _) => self.option(ui, inner, value),
            (Shape::Enum(variants), _) if variant_of(variants, value).is_some() => {
                self.variant(ui, variants, value)
            }
            (Shape::Entity, Value::Number(_)) => self.entity(ui, value),
            (Shape::Vector { item, .. }, Value::Array(_)) => self.vector(ui, ty, item, value),
            (Shape::Unit, Value::Null)
            | (Shape::Struct(_), Value::Object(_))
            | (Shape::Tuple(_), Value::Array(_)) => {}
            (_, Value::Array(items)) => _ = ui.weak(counted(items.len(), "item", "items")),
            (_, Value::Object(entries)) => _ = ui.weak(counted(entries.len(), "entry", "entries")),
            _ => self.scalar(ui, ty, value, ui.available_width()),
        }
    }

    fn scalar(&mut self, ui: &mut Ui, ty: Type, value: &mut Value, width: f32) {
        let slot = Slot { name: &self.name(), width: width.max(24.0) };
        let shown = ui.add_enabled_ui(self.is_editable, |ui| match (ty.shape, &*value) {
            (_, &Value::Bool(mut is_set)) => {
                named(ui.add(Checkbox::without_text(&mut is_set)), slot.name)
                    .changed()
                    .then(|| is_set.into())
            }
            (&Shape::Integer { is_signed, bits }, _) => {
                scalars::integer(ui, slot, value, is_signed, bits)
            }
            (Shape::Float, _) => scalars::float(ui, slot, value),
            (Shape::Text, Value::String(text)) => scalars::text(ui, slot, text).map(Value::from),
            _ => scalars::json(ui, slot, value),
        });
        self.replace(value, shown.inner);
    }

    fn vector(&mut self, ui: &mut Ui, ty: Type, item: &'a str, value: &mut Value) {
        if let Some(quaternion) =
            rotation::parse(value).filter(|_| rotation::is_quaternion(ty.path))
        {
            let slot = Slot { name: &self.name(), width: share(ui, 3) };
            let new = ui
                .add_enabled_ui(self.is_editable, |ui| rotation::show(ui, slot, quaternion))
                .inner;
            self.replace(value, new);
        } else if let Value::Array(items) = value {
            let (item, width) = (self.resolve(item), share(ui, items.len()));
            for (value, axis) in items.iter_mut().zip(AXES) {
                self.under(Step::Key(axis.to_owned()), |editor| {
                    editor.scalar(ui, item, value, width)
                });
            }
        }
    }

    /// The items of one column of a matrix, which begins at the index `first`.
    pub(super) fn matrix_column(
        &mut self,
        ui: &mut Ui,
        item: Type,
        first: usize,
        items: &mut [Value],
    ) {
        let width = share(ui, items.len());
        for (value, index) in items.iter_mut().zip(first..) {
            self.under(Step::Index(index), |editor| editor.scalar(ui, item, value, width));
        }
    }

    fn option(&mut self, ui: &mut Ui, inner: &'a str, value: &mut Value) {
        let mut is_some = !value.is_null();
        let checkbox = ui.add_enabled(self.is_editable, Checkbox::without_text(&mut is_some));
        // JSON has one null for any number of options inside each other, so they share the box.
        let (mut inner, mut depth) = (inner, 0);
        while let (Shape::Option(next), ..ecs_reflect::MAX_DEPTH) =
            (self.resolve(inner).shape, depth)
        {
            (inner, depth) = (next, depth + 1);
        }
        if named(checkbox, &format!("{} is set", self.name())).changed() {
            self.replace(value, Some(if is_some { blank(self.types, inner) } else { Value::Null }));
        }
        match self.resolve(inner) {
            _ if value.is_null() => _ = ui.weak("None"),
            Type { shape: Shape::Option(_), .. } => {}
            inner => self.line(ui, inner, value),
        }
    }

    fn variant(&mut self, ui: &mut Ui, variants: &'a [Variant], value: &mut Value) {
        let Some(current) = variant_of(variants, value) else { return };
        let mut chosen = None;
        ui.add_enabled_ui(self.is_editable, |ui| {
            let menu = ComboBox::from_id_salt("variant").width(40.0).selected_text(current.name);
            let menu = menu.show_ui(ui, |ui| {
                for variant in variants {
                    let is_current = variant.name == current.name;
                    if ui.selectable_label(is_current, variant.name).clicked() && !is_current {
                        chosen = Some(blank_variant(self.types, variant));
                    }
                }
            });
            named(menu.response, &self.name());
        });
        self.replace(value, chosen);
        if let Some((ty, fields)) = self.fields_of(current).zip(value.get_mut(current.name)) {
            self.under(Step::Key(current.name.to_owned()), |editor| editor.line(ui, ty, fields));
        }
    }

    pub(super) fn fields_of(&self, variant: &'a Variant) -> Option<Type<'a>> {
        Some(match variant.fields.as_ref()? {
            Shape::Newtype(inner) => self.resolve(inner),
            shape => Type { path: "", shape },
        })
    }

    fn entity(&mut self, ui: &mut Ui, value: &mut Value) {
        let (entity, mut chosen) = (Entity::from_bits(value.as_u64().unwrap_or_default()), None);
        from_right(ui, |ui| {
            ui.add_enabled_ui(self.is_editable, |ui| {
                let button = Button::new("✏").small().frame_when_inactive(false);
                let menu = search_menu(ui, button, |ui, query| {
                    let found = search(self.world, query).take(OFFERED);
                    let found = found.map(|entity| (name_and_id(self.world, entity), entity));
                    for (text, entity) in
                        [("No entity".to_owned(), Entity::NULL)].into_iter().chain(found)
                    {
                        if ui.button(text).clicked() {
                            chosen = Some(entity);
                            ui.close();
                        }
                    }
                });
                named(menu, &format!("Choose {}", self.name()))
                    .on_hover_text("Choose another entity");
            });
            from_left(ui, |ui| {
                if entity.is_null() {
                    ui.weak("no entity");
                } else if entity_button(ui, self.world, entity) {
                    self.outcome.go_to = Some(entity);
                }
            });
        });
        self.replace(value, chosen.filter(|&new| new != entity).map(|new| new.to_bits().into()));
    }
}

pub(super) fn variant_of<'v>(variants: &'v [Variant], value: &Value) -> Option<&'v Variant> {
    let name = value.as_str().or_else(|| Some(value.as_object()?.keys().next()?))?;
    variants.iter().find(|variant| variant.name == name)
}

/// The width of each of `count` fields that fill the rest of the row.
fn share(ui: &Ui, count: usize) -> f32 {
    let (count, gap) = (count.max(1) as f32, ui.spacing().item_spacing.x);
    ((ui.available_width() + gap) / count - gap).floor().max(24.0)
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
