//! The entities that the selected one links to, and those that link to it.

use egui::{RichText, Ui};

use super::{scrolling, selection};
use crate::game::Game;
use crate::widgets::{entity_button, page};

pub(super) fn show(ui: &mut Ui, game: &mut Game) {
    let Some(entity) = selection(ui, game) else { return };
    let world = &*game.world;
    let targets =
        world.components_of(entity).filter_map(|it| Some((it.ty(), "target", it.targets()?)));
    let sources =
        world.components_of(entity).filter_map(|it| Some((it.ty(), "source", it.sources()?)));
    let links = Vec::from_iter(targets.chain(sources));
    if links.is_empty() {
        ui.weak("It has no links, and none leads to it.");
    }
    scrolling(ui, |ui| {
        for (ty, role, ends) in links {
            ui.push_id((entity, ty.id()), |ui| {
                ui.horizontal(|ui| {
                    ui.label(RichText::new(ty.to_string()).strong());
                    ui.weak(format!(
                        "{} {role}{}",
                        ends.len(),
                        if ends.len() == 1 { "" } else { "s" }
                    ));
                });
                let shown = page(ui, ends.len());
                ui.indent("ends", |ui| {
                    for &end in &ends[shown] {
                        if entity_button(ui, world, end) {
                            game.shared.go_to(Some(end));
                        }
                    }
                });
            });
        }
    });
}
