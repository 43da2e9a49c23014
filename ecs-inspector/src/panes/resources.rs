//! The editors of the reflected resources, states and singletons.

use std::collections::HashMap;
use std::sync::Arc;

use ecs_reflect::{Edit, short_path};
use egui::{CollapsingHeader, RichText, Ui};

use super::scrolling;
use crate::editor::{Change, Editor};
use crate::game::Game;
use crate::reading::Reading;
use crate::widgets::hint;

#[derive(Default)]
pub(super) struct Resources {
    /// By the path of the type.
    readings: HashMap<String, Reading>,
}

impl Resources {
    pub(super) fn show(&mut self, ui: &mut Ui, game: &mut Game) {
        let types = Arc::clone(&game.shared.types);
        let mut present = types.resources(game.world);
        present.sort_by_key(|info| !info.is_resource());
        scrolling(ui, |ui| {
            for info in &present {
                let (path, name) = (info.path(), short_path(info.path()));
                let title =
                    if info.is_resource() { name.clone() } else { format!("{name} (singleton)") };
                let header = CollapsingHeader::new(RichText::new(title).strong()).id_salt(path);
                header.default_open(info.is_resource()).show(ui, |ui| {
                    self.show_one(ui, game, path, &name, info.is_read_only());
                });
                ui.separator();
            }
            match present.is_empty() {
                true => _ = ui.weak("The world has none that is reflected."),
                false => hint(ui, "A state that you choose is entered in the next frame."),
            }
            hint(
                ui,
                "To list a type here, give it `save`, or call `register_resource` or `register_states`.",
            );
        });
    }

    fn show_one(
        &mut self,
        ui: &mut Ui,
        game: &mut Game,
        resource: &str,
        name: &str,
        is_read_only: bool,
    ) {
        let reading = self.readings.entry(resource.to_owned()).or_default();
        let read = || game.shared.types.resource(game.world, resource);
        let outcome = match reading.get(ui, game.shared.revision, || None, read) {
            Ok(value) => {
                Editor::new(game, name).read_only_if(is_read_only).show(ui, resource, value)
            }
            Err(error) => return hint(ui, error.to_string()),
        };
        if outcome.go_to.is_some() {
            game.shared.go_to(outcome.go_to);
        }
        if let Some(Change { path, value }) = reading.settle(ui, outcome.change) {
            game.edit(Edit::SetResource { resource: resource.to_owned(), path, value });
        }
    }
}
