//! Asks the record who last changed a component or a part of one, and shows the answer.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use ecs_core::{By, ComponentType, Entity, Held, World, Write};
use ecs_reflect::Types;
use egui::{Button, Frame, Label, RichText, Ui};

use crate::debug_text::{debug_text, excerpt};
use crate::editor::Path;
use crate::game::Game;
use crate::widgets::{from_left, from_right, icon};

/// A hash of a whole value, and the start of its text.
type Seen = (u64, String);

pub(crate) struct Answer {
    pub(crate) ty: &'static ComponentType,
    subject: String,
    /// The ticks that were searched.
    ticks: (u64, u64),
    write: Option<Write<Seen>>,
}

impl Answer {
    pub(crate) fn find(
        game: &mut Game,
        entity: Entity,
        ty: &'static ComponentType,
        path: Path,
    ) -> Option<Self> {
        let subject = format!("{ty}{path}");
        let types = Arc::clone(&game.shared.types);
        // The search reads after every system. A checksum spares it the encoding of a value that is as it was.
        let last = RefCell::new((None, Seen::default()));
        let read = move |world: &World| {
            let checksum =
                world.components_of(entity).find(|it| it.ty() == ty).and_then(|it| it.checksum());
            let mut last = last.borrow_mut();
            if checksum.is_none() || checksum != last.0 {
                let (hash, text) = see(&types, world, entity, ty, &path);
                *last = (checksum, (checksum.filter(|_| path.is_empty()).unwrap_or(hash), text));
            }
            last.1.clone()
        };
        game.attempt(|timeline, schedule, world| {
            let history = timeline.history()?;
            let write = timeline.last_writer_by(schedule, world, (entity, ty), read)?;
            Ok::<_, ecs_core::Error>(Self {
                ty,
                subject,
                ticks: (history.first, history.current),
                write,
            })
        })
    }

    /// Returns whether it stays.
    pub(crate) fn show(&self, ui: &mut Ui, game: &mut Game) -> bool {
        let frame = Frame::group(ui.style()).fill(ui.visuals().faint_bg_color);
        let shown = frame.show(ui, |ui| {
            let title = ui.horizontal(|ui| {
                from_right(ui, |ui| {
                    let stays = !icon(ui, true, "🗙", "Close the answer").clicked();
                    from_left(ui, |ui| {
                        ui.add(Label::new(RichText::new(&self.subject).strong()).truncate())
                    });
                    stays
                })
            });
            match &self.write {
                Some(write) => show_write(ui, game, write),
                None => {
                    _ = ui
                        .label(format!("No change from tick {} to {}", self.ticks.0, self.ticks.1))
                }
            }
            title.inner
        });
        shown.inner
    }
}

fn see(
    types: &Types,
    world: &World,
    entity: Entity,
    ty: &'static ComponentType,
    path: &Path,
) -> Seen {
    let mut hasher = DefaultHasher::new();
    let text = match types.component(ty).get(world, entity) {
        Ok(whole) => path.find(&whole).map_or_else(
            || "nothing".to_owned(),
            |part| {
                part.to_string().hash(&mut hasher);
                excerpt(part, 120)
            },
        ),
        Err(_) => {
            let component = world.components_of(entity).find(|it| it.ty() == ty);
            let text = component.and_then(debug_text).unwrap_or_else(|| "a value".to_owned());
            text.hash(&mut hasher);
            excerpt(text, 120)
        }
    };
    (hasher.finish(), text)
}

fn show_write(ui: &mut Ui, game: &mut Game, write: &Write<Seen>) {
    let Write { tick, by, .. } = write;
    let is_between_frames = matches!(by, By::Edit(_) | By::Outside);
    let when = if is_between_frames { "after" } else { "in" };
    ui.label(format!("Changed by {by} {when} tick {tick}"));
    for (word, held) in [("from", &write.before), ("to  ", &write.after)] {
        let text = match held {
            Some(Held { value: (_, text), is_enabled: true, .. }) => format!("{word} {text}"),
            Some(Held { value: (_, text), .. }) => format!("{word} {text} (disabled)"),
            None => format!("{word} no component"),
        };
        ui.label(RichText::new(text).monospace().size(11.0));
    }
    let recorded = game.timeline.history().ok().map(|history| history.first..=history.last);
    let before = tick.checked_sub(1).filter(|_| !is_between_frames);
    ui.horizontal(|ui| {
        for (text, tick) in
            [(format!("Go to tick {tick}"), Some(*tick)), ("Just before".to_owned(), before)]
        {
            let Some(tick) = tick else { continue };
            let is_recorded = recorded.as_ref().is_some_and(|ticks| ticks.contains(&tick));
            if ui.add_enabled(is_recorded, Button::new(text)).clicked() {
                game.seek(tick);
            }
        }
    });
}
