//! The tree of entities by their `Parent`, or the list of those that a search finds. Only the rows in view are drawn.

use std::collections::HashSet;

use ecs_core::{Buffer, ComponentType, Disabled, Entity, Prefab, World};
use ecs_reflect::Edit;
use ecs_transforms::{Child, Parent};
use egui::{Button, RichText, ScrollArea, TextEdit, Ui};

use crate::game::Game;
use crate::names::{name, search, short_id};
use crate::pace::Pace;
use crate::widgets::{from_right, named};

#[derive(Clone, Copy)]
struct Row {
    entity: Entity,
    depth: usize,
}

#[derive(Default)]
pub(super) struct Entities {
    query: String,
    open: HashSet<Entity>,
    rows: Vec<Row>,
    pace: Pace,
}

impl Entities {
    pub(super) fn show(&mut self, ui: &mut Ui, game: &mut Game) {
        let field =
            TextEdit::singleline(&mut self.query).hint_text("Search by name, component or id");
        if named(ui.add(field.desired_width(f32::INFINITY)), "Search entities").changed() {
            self.pace = Pace::default();
        }
        ui.horizontal(|ui| {
            match self.is_searching() {
                true => ui.weak(format!("{} of {}", self.rows.len(), game.world.len())),
                false => ui.weak(format!("{} in the world", game.world.len())),
            };
            from_right(ui, |ui| ui.add_enabled_ui(game.is_editable(), |ui| show_buttons(ui, game)));
        });

        let must_reveal = std::mem::take(&mut game.shared.must_reveal);
        let revealed = game.shared.selected.filter(|_| must_reveal);
        if let Some(entity) = revealed {
            let world = &*game.world;
            self.open.extend(std::iter::successors(parent(world, entity), |&it| parent(world, it)));
        }
        if revealed.is_some() || self.pace.is_due(ui, game.shared.revision) {
            self.list(game.world);
            self.pace.note(ui, game.shared.revision, game.world.len());
        }

        ui.spacing_mut().item_spacing.y = 0.0;
        let height = ui.spacing().interact_size.y;
        let mut area = ScrollArea::both().auto_shrink(false);
        if let Some(index) =
            revealed.and_then(|it| self.rows.iter().position(|row| row.entity == it))
        {
            area = area.vertical_scroll_offset(
                (height * index as f32 - ui.available_height() / 2.0).max(0.0),
            );
        }
        area.show_rows(ui, height, self.rows.len(), |ui, in_view| {
            for index in in_view {
                ui.horizontal(|ui| self.show_row(ui, game, self.rows[index]));
            }
        });
    }

    fn is_searching(&self) -> bool {
        !self.query.trim().is_empty()
    }

    /// Lists what the search finds, or else the roots, and under each open entity its children.
    fn list(&mut self, world: &World) {
        let mut tops = match self.is_searching() {
            true => Vec::from_iter(search(world, &self.query)),
            false => roots(world),
        };
        // By index, so that a structural change does not move a row away from under the pointer.
        tops.sort_by_key(|entity| entity.index());
        let mut pending =
            Vec::from_iter(tops.into_iter().rev().map(|entity| Row { entity, depth: 0 }));
        let has_branches = !self.is_searching() && !self.open.is_empty();
        self.rows.clear();
        while let Some(row) = pending.pop() {
            self.rows.push(row);
            if has_branches
                && self.open.contains(&row.entity)
                && let Some(children) = world.get::<Buffer<Child>>(row.entity)
            {
                pending.extend(
                    children
                        .iter()
                        .rev()
                        .map(|child| Row { entity: child.0, depth: row.depth + 1 }),
                );
            }
        }
    }

    fn show_row(&mut self, ui: &mut Ui, game: &mut Game, Row { entity, depth }: Row) {
        let world = &*game.world;
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.add_space(14.0 * depth as f32);
        let arrow = if self.open.contains(&entity) { "⏷" } else { "⏵" };
        let toggle =
            Button::new(arrow).frame(false).min_size([14.0, ui.spacing().interact_size.y].into());
        if ui
            .add_visible(!self.is_searching() && world.has::<Buffer<Child>>(entity), toggle)
            .clicked()
        {
            if !self.open.remove(&entity) {
                self.open.insert(entity);
            }
            self.pace = Pace::default();
        }
        let is_selected = game.shared.selected == Some(entity);
        if ui.selectable_label(is_selected, name(world, entity)).clicked() {
            game.shared.selected = (!is_selected).then_some(entity);
        }
        let note = match (world.has::<Prefab>(entity), world.has::<Disabled>(entity)) {
            (true, _) => ", prefab",
            (false, true) => ", disabled",
            (false, false) => "",
        };
        ui.label(RichText::new(format!("{}{note}", short_id(entity))).weak().small());
    }
}

fn show_buttons(ui: &mut Ui, game: &mut Game) {
    let selected = game.shared.selected.filter(|&entity| game.world.contains(entity));
    let despawn = ui.add_enabled(selected.is_some(), Button::new("Despawn"));
    if despawn.on_hover_text("The selected entity, with its children").clicked()
        && let Some(entity) = selected
    {
        game.edit(Edit::Despawn { entity });
    }
    if ui.button("Spawn").on_hover_text("An entity without components").clicked()
        && let Some(spawned) = game.edit(Edit::Spawn { components: Vec::new() })
    {
        game.shared.go_to(spawned);
    }
}

/// The entity that lists this one as its child. One of the simulation lists no local entity.
fn parent(world: &World, entity: Entity) -> Option<Entity> {
    world
        .get::<Parent>(entity)
        .map(|parent| parent.0)
        .filter(|it| it.is_local() == entity.is_local())
}

fn roots(world: &World) -> Vec<Entity> {
    let roots = world.archetypes().flat_map(|archetype| {
        let has_parent = archetype.types().contains(&ComponentType::of::<Parent>());
        archetype
            .entities()
            .filter(move |&it| !has_parent || it.is_local() && parent(world, it).is_none())
    });
    roots.collect()
}
