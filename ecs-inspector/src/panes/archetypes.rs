//! The archetypes that have entities, and how full their chunks are.

use std::cmp::Reverse;

use ecs_core::{Entity, World};
use egui::{ProgressBar, RichText, ScrollArea, Ui};

pub(super) fn show(ui: &mut Ui, world: &World, selected: Option<Entity>) {
    let selected = selected.and_then(|entity| world.archetype_of(entity));
    let mut archetypes: Vec<_> = world.archetypes().filter(|one| one.entity_count() > 0).collect();
    archetypes.sort_by_key(|archetype| Reverse(archetype.entity_count()));
    ui.weak(format!("{} in use, {} KiB of rows", archetypes.len(), world.allocated_bytes() / 1024));
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        for archetype in archetypes {
            let (entities, chunks) = (archetype.entity_count(), archetype.chunk_count());
            let capacity = archetype.chunk_capacity();
            let occupancy = entities as f32 / (chunks * capacity) as f32;
            let plural = if chunks == 1 { "" } else { "s" };
            let summary = format!(
                "{entities} in {chunks} chunk{plural} of {capacity}, {:.0}% full",
                100.0 * occupancy
            );
            ui.add(ProgressBar::new(occupancy).corner_radius(2).text(summary));

            let names: Vec<_> = archetype.types().iter().map(ToString::to_string).collect();
            let types = RichText::new(names.join(", ")).size(11.0);
            let is_selected = selected.is_some_and(|other| other.types() == archetype.types());
            ui.label(if is_selected { types.strong() } else { types });
            ui.add_space(4.0);
        }
    });
}
