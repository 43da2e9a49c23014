//! Four panes that show a world and its schedule. They use only the public API of ecs-core.

mod archetypes;
mod components;
mod entities;
mod systems;

use ecs_core::{Entity, Schedule, World};
use kiss3d::egui::{Area, Context, Frame, Id, Rect, RichText, Ui};

use self::entities::EntityTree;

const WIDTH: f32 = 320.0;
const MARGIN: f32 = 8.0;

#[derive(Default)]
pub(super) struct Inspector {
    tree: EntityTree,
}

impl Inspector {
    pub(super) fn selected(&self) -> Option<Entity> {
        self.tree.selected
    }

    pub(super) fn show(&mut self, context: &Context, schedule: &mut Schedule, world: &World) {
        let screen = context.content_rect();
        let width = WIDTH.min(screen.width() / 3.0);
        let (left, right) =
            (screen.with_max_x(screen.left() + width), screen.with_min_x(screen.right() - width));

        let (top, bottom) = left.split_top_bottom_at_fraction(0.42);
        pane(context, "Entities", top, |ui| self.tree.show(ui, world));
        pane(context, "Components", bottom, |ui| components::show(ui, world, self.selected()));

        let (top, bottom) = right.split_top_bottom_at_fraction(0.55);
        pane(context, "Systems", top, |ui| systems::show(ui, schedule));
        pane(context, "Archetypes", bottom, |ui| archetypes::show(ui, world, self.selected()));
    }
}

fn pane(context: &Context, title: &str, place: Rect, contents: impl FnOnce(&mut Ui)) {
    Area::new(Id::new(title)).fixed_pos(place.min).constrain(false).show(context, |ui| {
        ui.set_clip_rect(place);
        Frame::new().fill(ui.visuals().panel_fill).inner_margin(MARGIN).show(ui, |ui| {
            let size = place.shrink(MARGIN).size().max([0.0; 2].into());
            ui.set_width(size.x);
            ui.set_height(size.y);
            ui.label(RichText::new(title).strong().size(15.0));
            ui.separator();
            contents(ui);
        });
    });
}
