//! What the save of a whole world holds beside its entities and resources.

use serde::{Deserialize, Serialize};

use super::envelope::damaged;
use super::events::{self, SavedEvents};
use super::reactions::{self, SavedReactions};
use super::registry::SavedType;
use super::states::all_states;
use crate::component::ComponentType;
use crate::error::{Error, ErrorKind, Faults};
use crate::events::saved::Ranks;
use crate::schedule::saved::SavedSchedule;
use crate::state::StateKind;
use crate::storage::stamps::Stamps;
use crate::world::{GroupClock, GroupClocks, Time, World};

/// No counter comes near this.
const MAX_COUNT: u64 = 1 << 62;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Game {
    frame: SavedTime,
    /// Each with its name, and when its last tick was by the clock around it.
    groups: Vec<(String, SavedTime, Option<f64>)>,
    pub(super) events: Vec<SavedEvents>,
    pub(super) reactions: Vec<SavedReactions>,
    pub(super) systems: Option<Systems>,
}

/// Its tick, and the seconds elapsed, the delta and the overstep.
#[derive(Serialize, Deserialize, Clone, Copy)]
struct SavedTime(u64, f64, f32, f32);

/// What only a save through a schedule holds.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Systems {
    /// That of the world.
    pub(super) version: u64,
    pub(super) stamps: Stamps,
    /// By the name of its type: when each resource was last written, or nil if the world had none.
    pub(super) resources: Vec<(String, Option<u64>)>,
    pub(super) schedule: SavedSchedule,
}

impl Game {
    /// With `is_strict`, whatever could keep a later save from holding all is refused now.
    pub(super) fn of(world: &World, is_strict: bool, faults: &mut Faults) -> (Self, Ranks) {
        let mut waiting = Vec::from_iter(world.waiting_commands().into_iter().map(|(point, origin)| {
            format!(
                "cannot save the commands of {origin} that wait for `{point}`\nhelp: record them for a point that comes later in \
                the same frame, or save once they have played; in a declared simulation they have at the end of each tick"
            )
        }));
        waiting.dedup();
        waiting
            .into_iter()
            .for_each(|message| faults.push(Error::new(ErrorKind::NotSaveable, message)));

        let (core, saved) =
            (&world.core, |it: Time| SavedTime(it.tick, it.elapsed, it.delta, it.overstep));
        // Within a tick, the world's clock is that of the group.
        let ticking = core.activity.clock.map(|group| group.to_string());
        let group = |it: &GroupClock| {
            let time = if ticking.as_deref() == Some(&it.name) {
                Time { overstep: 0.0, ..core.time }
            } else {
                it.time
            };
            (it.name.to_string(), saved(time), it.last)
        };
        let frame = saved(if ticking.is_some() || core.clocks.are_loaded {
            core.clocks.frame
        } else {
            core.time
        });
        let ((events, ranks), reactions) =
            (events::save(world, is_strict, faults), reactions::save(world, is_strict, faults));
        (
            Self {
                frame,
                groups: core.clocks.list.iter().map(group).collect(),
                events,
                reactions,
                systems: None,
            },
            ranks,
        )
    }

    pub(super) fn with(self, systems: Systems) -> Self {
        Self { systems: Some(systems), ..self }
    }

    /// The clocks, and a check of all that has no type of the program.
    pub(super) fn clocks(&self) -> Result<GroupClocks, Error> {
        let time = |SavedTime(tick, elapsed, delta, overstep)| {
            let is_sound = tick < MAX_COUNT
                && elapsed >= 0.0
                && delta >= 0.0
                && (elapsed + f64::from(delta + overstep)).is_finite();
            is_sound.then_some(Time { elapsed, tick, delta, overstep })
        };
        let group = |(name, saved, last): &(String, _, Option<f64>)| {
            last.is_none_or(|last| last >= 0.0 && last.is_finite()).then_some(())?;
            Some(GroupClock {
                name: name.clone().into(),
                time: time(*saved)?,
                last: *last,
                is_simulated: false,
            })
        };
        let clocks = || {
            Some(GroupClocks {
                list: self.groups.iter().map(group).collect::<Option<_>>()?,
                frame: time(self.frame)?,
                are_loaded: true,
            })
        };
        let has_version =
            self.systems.as_ref().is_none_or(|systems| (1..MAX_COUNT).contains(&systems.version));
        clocks()
            .filter(|_| has_version)
            .ok_or_else(|| damaged("a clock or the version is out of range"))
    }
}

impl Systems {
    pub(super) fn of(world: &World, types: &[&'static SavedType], schedule: SavedSchedule) -> Self {
        let place = |ty: &ComponentType| {
            types.iter().position(|saved| saved.ty == ty).map(|place| place as u32)
        };
        let resources = all_states(world)
            .into_iter()
            .filter(|ty| ty.kind == StateKind::Resource && !ty.is_local);
        let resources = resources.map(|ty| {
            let cell = world.state_of(ty).0;
            (
                ty.label.to_string(),
                cell.is_present().then(|| cell.changed.load(std::sync::atomic::Ordering::Relaxed)),
            )
        });
        Self {
            version: world.core.version(),
            stamps: Stamps::of(world.core.storage(), place),
            resources: resources.collect(),
            schedule,
        }
    }
}
