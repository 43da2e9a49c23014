//! The tree of entities, by their `Parent`.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use ecs_baking::prelude::NodeName;
use ecs_core::{Buffer, Disabled, Entity, Prefab, World};
use ecs_transforms::prelude::{Child, Parent};
use kiss3d::egui::{Button, RichText, ScrollArea, Ui};

/// Listing visits every entity, which is too slow for each picture of a large world.
const REFRESH: Duration = Duration::from_millis(250);
const ROW_HEIGHT: f32 = 18.0;

#[derive(Clone, Copy)]
struct Row {
    entity: Entity,
    depth: usize,
    has_children: bool,
}

#[derive(Default)]
pub(super) struct EntityTree {
    pub(super) selected: Option<Entity>,
    open: HashSet<Entity>,
    rows: Vec<Row>,
    listed_at: Option<Instant>,
}

impl EntityTree {
    pub(super) fn show(&mut self, ui: &mut Ui, world: &World) {
        if self.listed_at.is_none_or(|time| time.elapsed() > REFRESH) {
            self.list(world);
        }
        ui.weak(format!("{} in the world", world.len()));
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::both().auto_shrink(false).show_rows(
            ui,
            ROW_HEIGHT,
            self.rows.len(),
            |ui, in_view| {
                for index in in_view {
                    ui.horizontal(|ui| self.show_row(ui, world, self.rows[index]));
                }
            },
        );
    }

    /// Lists the roots, and under each open entity its children.
    fn list(&mut self, world: &World) {
        let roots = world.entities().filter(|&entity| !world.has::<Parent>(entity));
        let mut pending = Vec::from_iter(roots.map(|root| (root, 0)));
        // By index, so that a structural change does not move a row away from under the pointer.
        pending.sort_by_key(|(entity, _)| entity.index());
        pending.reverse();
        self.open.retain(|&entity| world.contains(entity));
        self.rows.clear();
        while let Some((entity, depth)) = pending.pop() {
            let own = world.get::<Buffer<Child>>(entity);
            self.rows.push(Row { entity, depth, has_children: own.is_some() });
            if let Some(own) = own.filter(|_| self.open.contains(&entity)) {
                pending.extend(own.iter().rev().map(|child| (child.0, depth + 1)));
            }
        }
        self.listed_at = Some(Instant::now());
    }

    fn show_row(&mut self, ui: &mut Ui, world: &World, Row { entity, depth, has_children }: Row) {
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.add_space(14.0 * depth as f32);
        let arrow = if self.open.contains(&entity) { "⏷" } else { "⏵" };
        let toggle = Button::new(arrow).frame(false).min_size([14.0, ROW_HEIGHT].into());
        if ui.add_visible(has_children, toggle).clicked() {
            if !self.open.remove(&entity) {
                self.open.insert(entity);
            }
            self.listed_at = None;
        }
        let is_selected = self.selected == Some(entity);
        if ui.selectable_label(is_selected, name(world, entity)).clicked() {
            self.selected = (!is_selected).then_some(entity);
        }
        let note = match (world.has::<Prefab>(entity), world.has::<Disabled>(entity)) {
            (true, _) => ", prefab",
            (false, true) => ", disabled",
            (false, false) => "",
        };
        ui.label(RichText::new(format!("{entity}{note}")).weak().small());
    }
}

/// The name of the entity's node, or else that of its first component.
pub(super) fn name(world: &World, entity: Entity) -> String {
    match (world.get::<NodeName>(entity), world.components_of(entity).next()) {
        (Some(name), _) => name.to_string(),
        (None, Some(component)) => format!("({})", component.ty()),
        (None, None) => "(empty)".to_owned(),
    }
}
