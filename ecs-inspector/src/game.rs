//! What a pane is lent while it is drawn, and the one way in which it changes the game.

use std::collections::HashMap;
use std::error::Error;
use std::fmt::Display;
use std::sync::Arc;

use ecs_core::{Entity, Schedule, Stepped, Timeline, World};
use ecs_reflect::{Edit, Types};

use crate::panes::Pane;
use crate::reading::weight;

/// The name of our edits in the record.
const BY: &str = "inspector";

/// What the panes have in common.
#[derive(Default)]
pub(crate) struct Shared {
    pub(crate) types: Arc<Types>,
    pub(crate) selected: Option<Entity>,
    /// Whether the tree has yet to scroll to the selection.
    pub(crate) must_reveal: bool,
    /// Rises with each action, after which all that was read earlier is out of date.
    pub(crate) revision: u64,
    /// The tick and the step at which the game was last seen to be paused.
    stop: Option<(u64, Option<Stepped>)>,
    /// Why the last action in each pane failed.
    pub(crate) errors: HashMap<Pane, String>,
}

impl Shared {
    pub(crate) fn new(types: Arc<Types>) -> Self {
        Self {
            types,
            selected: None,
            must_reveal: false,
            revision: 0,
            stop: None,
            errors: HashMap::new(),
        }
    }

    pub(crate) fn go_to(&mut self, entity: Option<Entity>) {
        (self.selected, self.must_reveal) = (entity, entity.is_some());
    }
}

pub(crate) struct Game<'a> {
    pub(crate) timeline: &'a mut Timeline,
    pub(crate) schedule: &'a mut Schedule,
    pub(crate) world: &'a mut World,
    pub(crate) shared: &'a mut Shared,
    /// The one that is being drawn.
    pub(crate) pane: Pane,
}

impl Game<'_> {
    pub(crate) fn is_editable(&self) -> bool {
        !self.timeline.is_within_frame()
    }

    /// Whether the record can be searched.
    pub(crate) fn can_ask(&self) -> bool {
        self.is_editable() && self.timeline.history().is_ok()
    }

    /// Raises the revision if the game has stopped at another place, as when the program steps it.
    pub(crate) fn note_stop(&mut self) {
        let place = (self.timeline.current(self.world), self.timeline.last_step());
        let stop = self.timeline.is_paused().then_some(place);
        self.shared.revision += u64::from(std::mem::replace(&mut self.shared.stop, stop) != stop);
    }

    /// Does what the user has asked for. If that fails, the pane shows why.
    pub(crate) fn attempt<R, E: Display>(
        &mut self,
        action: impl FnOnce(&mut Timeline, &mut Schedule, &mut World) -> Result<R, E>,
    ) -> Option<R> {
        self.shared.revision += 1;
        self.shared.errors.remove(&self.pane);
        let result = action(self.timeline, self.schedule, self.world);
        self.note_stop();
        result.map_err(|error| self.shared.errors.insert(self.pane, error.to_string())).ok()
    }

    /// Returns `None` if the edit is refused, and else the entity that it has spawned, if any.
    pub(crate) fn edit(&mut self, edit: Edit) -> Option<Option<Entity>> {
        let types = Arc::clone(&self.shared.types);
        self.attempt(|timeline, schedule, world| -> Result<_, Box<dyn Error>> {
            // No seek undoes a change to what is local, so a replay must not make it a second time.
            if is_local(&edit, &types, world)? {
                return Ok(edit.apply(&types, world)?);
            }
            let bytes = owned_bytes(&edit);
            let spawned = timeline.edit(schedule, world, BY, move |_, world| {
                edit.apply(&types, world).map_err(Box::<dyn Error>::from)
            })?;
            timeline.count_bytes(bytes);
            Ok(spawned)
        })
    }

    pub(crate) fn edit_schedule(&mut self, edit: impl Fn(&mut Schedule) + 'static) {
        self.attempt(|timeline, schedule, world| {
            timeline.edit(schedule, world, BY, move |schedule, _| {
                edit(schedule);
                Ok::<_, ecs_core::Error>(())
            })
        });
    }

    /// Goes to a tick, also from within a frame.
    pub(crate) fn seek(&mut self, tick: u64) {
        self.attempt(|timeline, schedule, world| {
            if timeline.is_within_frame() {
                timeline.step_frame(schedule, world)?;
            }
            timeline.seek(schedule, world, tick)
        });
    }
}

fn is_local(edit: &Edit, types: &Types, world: &World) -> Result<bool, ecs_reflect::Error> {
    Ok(match edit {
        // A check would decode the whole value once more.
        Edit::Set { entity, component, .. } => {
            entity.is_local() || !types.find_component(world, component)?.ty().is_snapshotted()
        }
        _ => edit.check(types, world)?.is_local,
    })
}

fn owned_bytes(edit: &Edit) -> usize {
    let values = match edit {
        Edit::Set { value, .. } | Edit::SetResource { value, .. } => weight(value),
        Edit::Insert { components, .. } => components.iter().map(|(_, value)| weight(value)).sum(),
        _ => 0,
    };
    values * size_of::<ecs_reflect::Value>()
}
