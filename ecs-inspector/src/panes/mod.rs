//! The list of panes, and what is the same around each: its ids, and the error of its last action.

mod archetypes;
mod components;
mod entities;
mod links;
mod new_component;
mod resources;
mod systems;
mod timeline;

use egui::style::ScrollStyle;
use egui::{Frame, Label, Panel, RichText, ScrollArea, Ui};

use crate::debug_text::excerpt;
use crate::game::Game;
use crate::widgets::icon;

/// One part of the inspector, for [`Inspector::show_pane`](crate::Inspector::show_pane).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pane {
    /// The tree of entities, with a search.
    Entities,
    /// The editors of the selected entity's components.
    Components,
    /// The targets and sources of the selected entity.
    Links,
    /// The editors of resources, states and singletons.
    Resources,
    /// The schedule, with each member's switch and times.
    Systems,
    /// The archetypes, and how full their chunks are.
    Archetypes,
    /// Pausing, stepping, recording and seeking.
    Timeline,
}

impl Pane {
    /// Every pane, as for a row of tabs.
    pub const ALL: &[Self] = &[
        Self::Entities,
        Self::Components,
        Self::Links,
        Self::Resources,
        Self::Systems,
        Self::Archetypes,
        Self::Timeline,
    ];

    /// Its name, as for a tab or a window.
    pub fn title(self) -> &'static str {
        match self {
            Self::Entities => "Entities",
            Self::Components => "Components",
            Self::Links => "Links",
            Self::Resources => "Resources",
            Self::Systems => "Systems",
            Self::Archetypes => "Archetypes",
            Self::Timeline => "Timeline",
        }
    }
}

#[derive(Default)]
pub(crate) struct Panes {
    entities: entities::Entities,
    components: components::Components,
    resources: resources::Resources,
    timeline: timeline::Controls,
}

impl Panes {
    pub(crate) fn show(&mut self, ui: &mut Ui, game: &mut Game) {
        game.note_stop();
        let revision = game.shared.revision;
        ui.push_id(game.pane, |ui| {
            if game.pane != Pane::Timeline && !game.is_editable() {
                // A frame is stepped through to read the values.
                ui.visuals_mut().disabled_alpha = 0.8;
            }
            // At the foot, where it moves no field from under the pointer.
            if game.pane != Pane::Timeline && game.shared.errors.contains_key(&game.pane) {
                let foot = Panel::bottom(ui.id().with("error"))
                    .frame(Frame::NONE)
                    .show_separator_line(false);
                foot.show(ui, |ui| show_error(ui, game));
            }
            // With an id of its own, its widgets keep theirs when an error comes or goes.
            ui.scope_builder(egui::UiBuilder::new().id(ui.id().with("body")), |ui| {
                match game.pane {
                    Pane::Entities => self.entities.show(ui, game),
                    Pane::Components => self.components.show(ui, game),
                    Pane::Links => links::show(ui, game),
                    Pane::Resources => self.resources.show(ui, game),
                    Pane::Systems => systems::show(ui, game),
                    Pane::Archetypes => archetypes::show(ui, game.world, game.shared.selected),
                    Pane::Timeline => {
                        show_error(ui, game);
                        ui.scope_builder(
                            egui::UiBuilder::new().id(ui.id().with("controls")),
                            |ui| self.timeline.show(ui, game),
                        );
                    }
                }
            });
        });
        if game.shared.revision != revision {
            ui.ctx().request_repaint();
        }
    }
}

fn show_error(ui: &mut Ui, game: &mut Game) {
    let Some(error) = game.shared.errors.get(&game.pane) else { return };
    let color = ui.visuals().error_fg_color;
    let text = RichText::new(excerpt(error, 1_000)).color(ui.visuals().strong_text_color());
    Frame::group(ui.style()).fill(color.gamma_multiply(0.15)).stroke((1.0, color)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.horizontal_top(|ui| {
            if icon(ui, true, "🗙", "Dismiss the error").clicked() {
                game.shared.errors.remove(&game.pane);
            }
            ui.add(Label::new(text).wrap());
        });
    });
}

/// Fills the rest of a pane.
fn scrolling(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    // A floating bar would cover the buttons at the end of each row.
    ui.spacing_mut().scroll = ScrollStyle::solid();
    ScrollArea::vertical().auto_shrink(false).show(ui, contents);
}

/// The selected entity, or else a line that says why there is none.
fn selection(ui: &mut Ui, game: &Game) -> Option<ecs_core::Entity> {
    match game.shared.selected {
        Some(entity) if game.world.contains(entity) => return Some(entity),
        Some(entity) => ui.weak(format!("{entity} does not exist at this tick.")),
        None => ui.weak("Select an entity."),
    };
    None
}
