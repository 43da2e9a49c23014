//! The components of the selected entity: an editor for each that is reflected, and the `Debug` text of the others.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::Arc;

use ecs_core::{ComponentInfo, ComponentType, Entity, World};
use ecs_reflect::{Edit, TypeInfo, Types};
use ecs_transforms::LocalTransform;
use egui::collapsing_header::CollapsingState;
use egui::{Checkbox, Label, RichText, Sense, Ui};

use super::new_component::NewComponent;
use super::{scrolling, selection};
use crate::debug_text::{debug_text, rounded};
use crate::editor::{Change, Editor, Path};
use crate::game::Game;
use crate::names::name_and_id;
use crate::reading::Reading;
use crate::widgets::{ask_button, from_left, from_right, hint, icon, named};
use crate::writer::Answer;

#[derive(Default)]
pub(super) struct Components {
    /// Whose the readings and the new component are.
    entity: Option<Entity>,
    readings: HashMap<TypeId, Reading>,
    new: NewComponent,
    answer: Option<Answer>,
}

impl Components {
    pub(super) fn show(&mut self, ui: &mut Ui, game: &mut Game) {
        if self.entity != game.shared.selected {
            *self = Self { entity: game.shared.selected, ..Self::default() };
            game.shared.errors.remove(&game.pane);
        }
        let Some(entity) = selection(ui, game) else { return self.show_answer(ui, game) };
        ui.horizontal(|ui| {
            from_right(ui, |ui| {
                ui.add_enabled_ui(game.is_editable(), |ui| self.new.show_menu(ui, game, entity));
                from_left(ui, |ui| ui.add(Label::new(name_and_id(game.world, entity)).truncate()));
            });
        });
        scrolling(ui, |ui| {
            ui.scope(|ui| self.new.show_draft(ui, game, entity));
            let mut components = Vec::from_iter(game.world.components_of(entity));
            components
                .sort_by_cached_key(|&it| (rank(&game.shared.types, it), it.ty().to_string()));
            let types = Vec::from_iter(components.into_iter().map(ComponentInfo::ty));
            if self.answer.as_ref().is_some_and(|answer| !types.contains(&answer.ty)) {
                self.show_answer(ui, game);
            }
            for ty in types {
                // The id leaves out the place in the list, which changes while a field is being edited.
                let builder = egui::UiBuilder::new().id(ui.id().with((entity, ty.id())));
                let open = ui.id().with(ty.id());
                ui.scope_builder(builder, |ui| self.show_one(ui, game, open, entity, ty));
            }
        });
    }

    fn show_answer(&mut self, ui: &mut Ui, game: &mut Game) {
        self.answer.take_if(|answer| !answer.show(ui, game));
    }

    fn show_one(
        &mut self,
        ui: &mut Ui,
        game: &mut Game,
        open: egui::Id,
        entity: Entity,
        ty: &'static ComponentType,
    ) {
        let Some(component) = find(game.world, entity, ty) else { return };
        let (enabled, title, types) =
            (component.enabled(), ty.to_string(), Arc::clone(&game.shared.types));
        let listed = types.component(ty);
        // The links have a pane of their own.
        let is_list = component.sources().is_some();
        let mut state = CollapsingState::load_with_default_open(ui.ctx(), open, !is_list);
        let (mut edit, mut question) = (None, None);
        ui.separator();
        let header = ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            state.show_toggle_button(ui, egui::collapsing_header::paint_default_icon);
            if let Some(mut enabled) = enabled {
                let bit = ui.add_enabled(game.is_editable(), Checkbox::without_text(&mut enabled));
                if named(bit, &format!("{title} is enabled")).on_hover_text("Enabled").changed() {
                    edit =
                        Some(Edit::SetEnabled { entity, component: listed.path().into(), enabled });
                }
            }
            from_right(ui, |ui| {
                question = ask_button(ui, game.can_ask(), &title).then(Path::default);
                if !is_list
                    && icon(ui, game.is_editable(), "🗑", &format!("Remove {title}")).clicked()
                {
                    edit = Some(Edit::remove(entity, listed.path()));
                }
                let label = Label::new(RichText::new(&title).strong()).truncate().selectable(false);
                if from_left(ui, |ui| ui.add(label.sense(Sense::click())))
                    .on_hover_text(listed.path())
                    .clicked()
                {
                    state.toggle(ui);
                }
            });
        });
        state.show_body_indented(&header.response, ui, |ui| match listed.info() {
            Some(info) => {
                let (change, asked) = self.show_editor(ui, game, entity, ty, info);
                edit = edit
                    .take()
                    .or(change.map(|it| Edit::set(entity, info.path(), it.path, it.value)));
                question = question.take().or(asked);
            }
            None => show_unreflected(ui, game, entity, ty, is_list),
        });
        if let Some(edit) = edit {
            game.edit(edit);
        }
        let is_asked = question.is_some();
        if let Some(path) = question {
            self.answer = Answer::find(game, entity, ty, path);
        }
        if self.answer.as_ref().is_some_and(|answer| answer.ty == ty) {
            let shown = ui.scope(|ui| self.show_answer(ui, game));
            if is_asked {
                shown.response.scroll_to_me(None);
            }
        }
    }

    fn show_editor(
        &mut self,
        ui: &mut Ui,
        game: &mut Game,
        entity: Entity,
        ty: &'static ComponentType,
        info: &TypeInfo,
    ) -> (Option<Change>, Option<Path>) {
        let (reading, title) = (self.readings.entry(ty.id()).or_default(), ty.to_string());
        let checksum = || find(game.world, entity, ty)?.checksum();
        let read = || game.shared.types.component(ty).get(game.world, entity);
        let value = match reading.get(ui, game.shared.revision, checksum, read) {
            Ok(value) => value,
            Err(error) => {
                show_debug_text(ui, game.world, entity, ty);
                hint(ui, error.to_string());
                return (None, None);
            }
        };
        let editor = Editor::new(game, &title)
            .with_questions(game.can_ask())
            .read_only_if(info.is_read_only());
        let outcome = editor.show(ui, info.path(), value);
        if outcome.go_to.is_some() {
            game.shared.go_to(outcome.go_to);
        }
        (reading.settle(ui, outcome.change), outcome.question)
    }
}

/// What the user is most likely to edit comes first: the program's own types, and the pose.
fn rank(types: &Types, component: ComponentInfo) -> u8 {
    match types.component(component.ty()).path() {
        _ if component.sources().is_some() => 3,
        _ if component.ty() == ComponentType::of::<LocalTransform>() => 1,
        path if path.trim_start_matches("Buffer<").starts_with("ecs_") => 2,
        _ => 0,
    }
}

fn find<'w>(world: &'w World, entity: Entity, ty: &ComponentType) -> Option<ComponentInfo<'w>> {
    world.components_of(entity).find(|component| component.ty() == ty)
}

fn show_debug_text(ui: &mut Ui, world: &World, entity: Entity, ty: &ComponentType) {
    if let Some(text) = find(world, entity, ty).and_then(debug_text) {
        ui.label(RichText::new(rounded(&text)).monospace().size(11.0));
    }
}

fn show_unreflected(
    ui: &mut Ui,
    game: &Game,
    entity: Entity,
    ty: &'static ComponentType,
    is_list: bool,
) {
    show_debug_text(ui, game.world, entity, ty);
    // The error of a read says what the type lacks, and whether anything can be done about that.
    let Err(error) = game.shared.types.component(ty).get(game.world, entity) else { return };
    if let Some((_, help)) = error.to_string().split_once("help: ").filter(|_| !is_list) {
        hint(ui, format!("To edit it, {help}."));
    }
}
