//! The inspector's state between frames, and the calls that show it.

use std::fmt::{self, Display};
use std::sync::Arc;

use ecs_core::{Entity, Schedule, Timeline, World};
use ecs_reflect::Types;
use egui::{Context, Rect, Ui};

use crate::game::{Game, Shared};
use crate::layout::Layout;
use crate::panes::{Pane, Panes};

/// Shows a game and lets the user change it. It holds only what the panes remember, such as the selection.
///
/// Looking changes nothing. Each change is an [edit](Timeline::edit) by the name `inspector`, so a record plays it again.
#[derive(Default)]
pub struct Inspector {
    shared: Shared,
    panes: Panes,
    layout: Layout,
}

impl Inspector {
    /// One that has editors for all the types with `save`.
    pub fn new() -> Self {
        Self::default()
    }

    /// One that has editors for these types.
    pub fn with_types(types: impl Into<Arc<Types>>) -> Self {
        Self {
            shared: Shared::new(types.into()),
            panes: Panes::default(),
            layout: Layout::default(),
        }
    }

    /// The types that have editors, to [register](Types::register) more.
    pub fn types_mut(&mut self) -> &mut Types {
        self.shared.revision += 1;
        Arc::make_mut(&mut self.shared.types)
    }

    /// The entity whose components are shown. It may have been despawned, or not yet exist at this tick.
    pub fn selected(&self) -> Option<Entity> {
        self.shared.selected
    }

    /// Selects an entity and scrolls to it, as after a click on it in the game's view.
    pub fn select(&mut self, entity: Option<Entity>) {
        self.shared.go_to(entity);
    }

    /// Shows an error of the game's loop, such as a divergence, in the timeline's pane.
    pub fn report(&mut self, error: impl Display) {
        self.shared.errors.insert(Pane::Timeline, error.to_string());
    }

    /// Shows all the panes along the left, right and bottom edges of the screen, and returns the space that is left for
    /// the game. Call it once for each picture, between two frames.
    pub fn show(
        &mut self,
        context: &Context,
        timeline: &mut Timeline,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Rect {
        let Self { shared, panes, layout } = self;
        layout.show(context, |ui, pane| {
            panes.show(ui, &mut Game { timeline, schedule, world, shared, pane });
        })
    }

    /// Shows one pane, without a title. All but the timeline fill the `ui`, and scroll by themselves.
    pub fn show_pane(
        &mut self,
        ui: &mut Ui,
        pane: Pane,
        timeline: &mut Timeline,
        schedule: &mut Schedule,
        world: &mut World,
    ) {
        self.panes
            .show(ui, &mut Game { timeline, schedule, world, shared: &mut self.shared, pane });
    }
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").field("selected", &self.selected()).finish_non_exhaustive()
    }
}
