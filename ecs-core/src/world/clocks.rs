//! What a world knows of the schedule that updates it, for checksums and saves.

use std::any::TypeId;
use std::borrow::Cow;

use super::Time;

/// The clock of a group, as of the end of the last frame or tick.
#[derive(Clone)]
pub(crate) struct GroupClock {
    pub(crate) name: Cow<'static, str>,
    /// That of its last tick.
    pub(crate) time: Time,
    /// When that was, by the clock around it.
    pub(crate) last: Option<f64>,
    pub(crate) is_simulated: bool,
}

#[derive(Clone, Default)]
pub(crate) struct GroupClocks {
    /// In the order that the groups run.
    pub(crate) list: Vec<GroupClock>,
    /// That of the frame.
    pub(crate) frame: Time,
    /// Whether they come from a save, and no schedule has taken them over.
    pub(crate) are_loaded: bool,
}

impl GroupClocks {
    /// That of the last tick of a declared simulation.
    pub(crate) fn of_simulation(&self) -> Option<Time> {
        self.list.iter().find(|clock| clock.is_simulated).map(|clock| clock.time)
    }
}

/// That a program has said which groups are its simulation.
#[derive(Clone, Default)]
pub(crate) struct Declared {
    /// The components that systems outside those groups derive.
    pub(crate) derived: Vec<TypeId>,
    /// Whether the program gives it its ticks, so that the frame's clock means nothing to it.
    pub(crate) is_driven: bool,
}

impl super::WorldCore {
    /// Whether snapshots and saves hold the state of a system or job.
    #[cfg(feature = "serde")]
    pub(crate) fn keeps_state_of(&self, owner: crate::util::origin::Origin) -> bool {
        owner.system.map_or(self.declared.is_none(), |name| self.kept_systems.contains(&name))
    }
}
