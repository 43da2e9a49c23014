//! The values of the selected entity's components.

use std::fmt::{self, Write};

use ecs_core::{ComponentInfo, Entity, World};
use kiss3d::egui::{CollapsingHeader, RichText, ScrollArea, Ui};

use super::entities;

pub(super) fn show(ui: &mut Ui, world: &World, selected: Option<Entity>) {
    match selected {
        None => _ = ui.weak("Select an entity above."),
        Some(entity) if !world.contains(entity) => _ = ui.weak(format!("{entity} is gone.")),
        Some(entity) => {
            ui.weak(format!("{}, {entity}", entities::name(world, entity)));
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                // The program's own types sort last by path, and matter most.
                let components: Vec<_> = world.components_of(entity).collect();
                components.into_iter().rev().for_each(|component| show_one(ui, component));
            });
        }
    }
}

fn show_one(ui: &mut Ui, component: ComponentInfo) {
    let ty = component.ty();
    let state = match component.enabled() {
        Some(true) => " (enabled)",
        Some(false) => " (disabled)",
        None => "",
    };
    let title = RichText::new(format!("{ty}{state}")).strong();
    CollapsingHeader::new(title).id_salt(ty.id()).default_open(true).show(ui, |ui| {
        let Some(value) = component.value() else {
            ui.weak("no value to show");
            return;
        };
        let mut text = Excerpt::default();
        let ellipsis = if write!(text, "{value:?}").is_err() { "…" } else { "" };
        let fields = text.0.strip_prefix(&ty.to_string()).filter(|rest| !rest.is_empty());
        let fields = rounded(fields.unwrap_or(&text.0).trim_start());
        ui.label(RichText::new(format!("{fields}{ellipsis}")).monospace().size(11.0));
    });
}

/// Rounds the fractions outside of quotes. A precision in the format would also cut `true` short.
fn rounded(text: &str) -> String {
    let ends_word = |letter: char| !letter.is_alphanumeric() && !"-.".contains(letter);
    let (mut result, mut quoted) = (String::new(), false);
    for piece in text.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        match word.parse::<f64>() {
            Ok(number) if !quoted && word.contains('.') && number.abs() < 1e9 => {
                result += &format!("{number:.2}{}", &piece[word.len()..]);
            }
            _ => result += piece,
        }
        quoted ^= piece.ends_with('"');
    }
    result
}

/// The start of a text. It refuses the rest, since a component may own megabytes.
#[derive(Default)]
struct Excerpt(String);

impl Write for Excerpt {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        const LIMIT: usize = 600;
        let fits = more.floor_char_boundary(LIMIT - self.0.len());
        self.0.push_str(&more[..fits]);
        if fits == more.len() { Ok(()) } else { Err(fmt::Error) }
    }
}
