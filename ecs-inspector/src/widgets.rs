//! The small widgets that several panes use.

use std::ops::Range;

use ecs_core::{Entity, World};
use egui::containers::menu::{MenuButton, MenuConfig};
use egui::{
    Align, Button, DragValue, Id, Layout, PopupCloseBehavior, Response, RichText, TextEdit, Ui,
};

use crate::names::name_and_id;

/// The items on a page of a list.
const PAGE: usize = 16;

/// A button without a frame. `purpose` is its tooltip, and its name for a screen reader.
pub(crate) fn icon(ui: &mut Ui, is_enabled: bool, icon: &str, purpose: &str) -> Response {
    let button = Button::new(icon).small().frame_when_inactive(false);
    named(ui.add_enabled(is_enabled, button), purpose).on_hover_text(purpose)
}

/// Gives a widget without a text its name for a screen reader.
pub(crate) fn named(response: Response, name: &str) -> Response {
    response.ctx.accesskit_node_builder(response.id, |node| node.set_label(name));
    response
}

/// The button that asks who changed `what`. Returns whether it was clicked.
pub(crate) fn ask_button(ui: &mut Ui, can_ask: bool, what: &str) -> bool {
    icon(ui, can_ask, "?", &format!("Who changed {what}?"))
        .on_disabled_hover_text("To ask who changed this, record the game and finish the frame")
        .clicked()
}

/// A button with an entity's name. Returns whether it was clicked.
pub(crate) fn entity_button(ui: &mut Ui, world: &World, entity: Entity) -> bool {
    let text = RichText::new(name_and_id(world, entity)).color(ui.visuals().hyperlink_color);
    ui.add_enabled(world.contains(entity), Button::new(text).truncate()).clicked()
}

pub(crate) fn hint(ui: &mut Ui, text: impl Into<String>) {
    ui.add(egui::Label::new(RichText::new(text).weak().size(11.0)).wrap());
}

/// Lays out the rest of a row from its right end.
pub(crate) fn from_right<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::right_to_left(Align::Center), contents).inner
}

/// Within [`from_right`], lays out what is left of the row from its start.
pub(crate) fn from_left<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::left_to_right(Align::Center), contents).inner
}

/// A value that egui keeps from one picture to the next.
pub(crate) fn remembered<T: Clone + Send + Sync + 'static, R>(
    ui: &mut Ui,
    id: Id,
    first: T,
    contents: impl FnOnce(&mut Ui, &mut T) -> R,
) -> R {
    let mut value = ui.data(|data| data.get_temp(id)).unwrap_or(first);
    let result = contents(ui, &mut value);
    ui.data_mut(|data| data.insert_temp(id, value));
    result
}

/// A menu that begins with a search field. `entries` gets its text.
pub(crate) fn search_menu(
    ui: &mut Ui,
    button: Button,
    entries: impl FnOnce(&mut Ui, &str),
) -> Response {
    let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let (response, _) = MenuButton::from_button(button).config(config).ui(ui, |ui| {
        ui.set_width(220.0);
        remembered(ui, ui.id().with("query"), String::new(), |ui, query| {
            let field = ui.add(TextEdit::singleline(query).hint_text("Search"));
            if ui.memory(|memory| memory.focused().is_none()) {
                field.request_focus();
            }
            egui::ScrollArea::vertical().max_height(260.0).show(ui, |ui| entries(ui, query));
        });
    });
    response
}

/// Shows the buttons that turn the pages of a long list, and returns the items of the current one.
pub(crate) fn page(ui: &mut Ui, len: usize) -> Range<usize> {
    if len <= PAGE {
        return 0..len;
    }
    let last = (len - 1) / PAGE * PAGE;
    remembered(ui, ui.id().with("page"), 0, |ui, first: &mut usize| {
        *first = if *first < len { *first } else { last };
        ui.horizontal(|ui| {
            if icon(ui, *first > 0, "⏴", "Previous page").clicked() {
                *first = first.saturating_sub(PAGE);
            }
            if icon(ui, *first + PAGE < len, "⏵", "Next page").clicked() {
                *first += PAGE;
            }
            ui.weak("from");
            let start = DragValue::new(first).range(0..=len - 1).update_while_editing(false);
            named(ui.add(start), "First item");
        });
        *first..len.min(*first + PAGE)
    })
}
