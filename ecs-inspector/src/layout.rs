//! Puts the panes around the game's view: two columns, and the timeline between their feet.
//!
//! Each is an `Area`, which needs only a `Context` and keeps the pointer from the game, as renderers expect.

use egui::{
    Align, Area, Context, CursorIcon, Frame, Id, Rangef, Rect, RichText, Sense, Ui, UiBuilder,
    Vec2, vec2,
};

use crate::panes::Pane;

const MARGIN: f32 = 8.0;
/// How far an edge can be grabbed from.
const GRIP: f32 = 3.0;

pub(crate) struct Layout {
    columns: [Column; 2],
    /// That of the last picture.
    timeline_height: f32,
}

struct Column {
    width: f32,
    /// The upper part's share of the height.
    split: f32,
    parts: [Tabs; 2],
}

struct Tabs {
    panes: &'static [Pane],
    current: Pane,
}

impl Default for Layout {
    fn default() -> Self {
        let column = |width, split, parts: [&'static [Pane]; 2]| Column {
            width,
            split,
            parts: parts.map(|panes| Tabs { panes, current: panes[0] }),
        };
        let columns = [
            column(310.0, 0.52, [&[Pane::Entities], &[Pane::Systems, Pane::Archetypes]]),
            column(350.0, 0.8, [&[Pane::Components, Pane::Resources], &[Pane::Links]]),
        ];
        Self { columns, timeline_height: 80.0 }
    }
}

impl Layout {
    /// Returns the space that is left.
    pub(crate) fn show(&mut self, context: &Context, mut show: impl FnMut(&mut Ui, Pane)) -> Rect {
        let screen = context.content_rect();
        let mut free = screen;
        for (column, is_left) in self.columns.iter_mut().zip([true, false]) {
            let width = column.width.min(screen.width() / 3.0);
            let place = if is_left {
                free.min.x += width;
                screen.with_max_x(free.left())
            } else {
                free.max.x -= width;
                screen.with_min_x(free.right())
            };
            area(context, column.parts[0].panes[0], place, |ui| {
                column.show(ui, place, is_left, &mut show);
            });
        }
        let place = free.with_min_y(free.bottom() - self.timeline_height.min(free.height()));
        area(context, Pane::Timeline, place, |ui| {
            let height =
                inside(ui, Pane::Timeline, place, |ui| show(ui, Pane::Timeline)).y + 2.0 * MARGIN;
            if (height - self.timeline_height).abs() > 0.5 {
                self.timeline_height = height;
                context.request_repaint();
            }
        });
        free.with_max_y(place.top())
    }
}

impl Column {
    fn show(
        &mut self,
        ui: &mut Ui,
        place: Rect,
        is_left: bool,
        show: &mut impl FnMut(&mut Ui, Pane),
    ) {
        let (upper, lower) = place.split_top_bottom_at_fraction(self.split);
        for (tabs, place) in self.parts.iter_mut().zip([upper, lower]) {
            inside(ui, tabs.panes[0], place, |ui| {
                tabs.show(ui);
                show(ui, tabs.current);
            });
        }
        let stroke = ui.visuals().widgets.noninteractive.bg_stroke;
        let (x, sign) = if is_left { (place.right(), 1.0) } else { (place.left(), -1.0) };
        ui.painter().hline(place.x_range(), lower.top(), stroke);
        ui.painter().vline(x - sign * 0.5, place.y_range(), stroke);

        let across =
            Rect::from_x_y_ranges(place.x_range(), Rangef::point(lower.top()).expand(GRIP));
        let moved = drag(ui, "split", across, CursorIcon::ResizeVertical);
        self.split = (self.split + moved.y / place.height().max(1.0)).clamp(0.1, 0.9);
        let side =
            Rect::from_x_y_ranges(Rangef::point(x - sign * GRIP).expand(GRIP), place.y_range());
        let moved = drag(ui, "width", side, CursorIcon::ResizeHorizontal);
        if moved.x != 0.0 {
            self.width = (place.width() + sign * moved.x).max(200.0);
        }
    }
}

impl Tabs {
    fn show(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            for &pane in self.panes {
                let title = RichText::new(pane.title()).size(15.0);
                let title = if pane == self.current { title.strong() } else { title.weak() };
                if ui.add(egui::Button::new(title).frame_when_inactive(false)).clicked() {
                    self.current = pane;
                }
            }
        });
    }
}

fn area(context: &Context, key: Pane, place: Rect, contents: impl FnOnce(&mut Ui)) {
    let area = Area::new(Id::new(("ecs-inspector", key))).fixed_pos(place.min).constrain(false);
    area.fade_in(false).show(context, |ui| {
        ui.set_clip_rect(place);
        Frame::new().fill(ui.visuals().panel_fill).show(ui, |ui| {
            ui.set_min_size(place.size().max(Vec2::ZERO));
            contents(ui);
        });
    });
}

/// Shows `contents` within the margins of `place`, cuts off what sticks out, and returns the size that it wanted.
fn inside(ui: &mut Ui, key: Pane, place: Rect, contents: impl FnOnce(&mut Ui)) -> Vec2 {
    let size = (place.size() - Vec2::splat(2.0 * MARGIN)).max(vec2(40.0, 40.0));
    let inner = Rect::from_min_size(place.min + Vec2::splat(MARGIN), size);
    let builder =
        UiBuilder::new().id_salt(key).max_rect(inner).layout(egui::Layout::top_down(Align::Min));
    let mut child = ui.new_child(builder);
    child.shrink_clip_rect(place);
    contents(&mut child);
    child.min_size()
}

fn drag(ui: &Ui, name: &str, place: Rect, cursor: CursorIcon) -> Vec2 {
    ui.interact(place, ui.id().with(name), Sense::drag()).on_hover_cursor(cursor).drag_delta()
}
