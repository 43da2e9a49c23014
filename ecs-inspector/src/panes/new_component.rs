//! Adds a component to an entity. One without a known default is first filled in as a draft.

use std::sync::Arc;

use ecs_core::Entity;
use ecs_reflect::{Edit, Value, json, short_path};
use egui::{Button, Frame, RichText, Ui};

use crate::editor::{Editor, blank};
use crate::game::Game;
use crate::widgets::{hint, search_menu};

#[derive(Default)]
pub(super) struct NewComponent {
    /// The path of its type, and its value so far.
    draft: Option<(String, Value)>,
}

impl NewComponent {
    pub(super) fn show_menu(&mut self, ui: &mut Ui, game: &mut Game, entity: Entity) {
        let types = Arc::clone(&game.shared.types);
        search_menu(ui, Button::new("Add component"), |ui, query| {
            let query = query.trim().to_lowercase();
            let lacking = types.iter().filter(|info| {
                let is_lacking = |ty| !types.component(ty).is_on(game.world, entity);
                info.component().is_some_and(is_lacking) && !info.is_read_only()
            });
            let mut offered = Vec::from_iter(lacking.map(|info| (short_path(info.path()), info)));
            offered.retain(|(name, _)| name.to_lowercase().contains(&query));
            offered.sort_by(|a, b| a.0.cmp(&b.0));
            if offered.is_empty() {
                hint(ui, "No reflected component is left with that name.");
            }
            for (name, info) in offered {
                if ui.button(name).on_hover_text(info.path()).clicked() {
                    let value = blank(&types, info.path());
                    self.draft = None;
                    if info.default_value().is_some() || [json!({}), json!([])].contains(&value) {
                        game.edit(Edit::insert(entity, info.path(), value));
                    } else {
                        self.draft = Some((info.path().to_owned(), value));
                    }
                    ui.close();
                }
            }
        });
    }

    pub(super) fn show_draft(&mut self, ui: &mut Ui, game: &mut Game, entity: Entity) {
        self.draft.take_if(|(path, value)| {
            let shown = Frame::group(ui.style()).show(ui, |ui| {
                let title = short_path(path);
                ui.label(RichText::new(format!("New {title}")).strong());
                Editor::new(game, &title).show(ui, path, value);
                let buttons = ui.horizontal(|ui| {
                    let is_added = ui.add_enabled(game.is_editable(), Button::new("Add")).clicked()
                        && game.edit(Edit::insert(entity, &*path, value.clone())).is_some();
                    ui.button("Cancel").clicked() || is_added
                });
                buttons.inner
            });
            shown.inner
        });
    }
}
