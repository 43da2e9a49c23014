//! Lets the search for a value's last writer look at the world whenever another begins to write.

use std::fmt;

use super::World;
use crate::util::origin::Origin;

/// Who has changed a value. It prints as a few words.
///
/// See [`Timeline::last_writer`](crate::Timeline::last_writer) for an example.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum By {
    /// A system, or one of its jobs.
    System(&'static str),
    /// The playback of commands.
    Commands {
        /// The playback point, or the group at the end of whose tick they played.
        point: String,
        /// Who recorded the command. `None` for a hook.
        system: Option<&'static str>,
    },
    /// The end of a state, which despawns its entities.
    StateChange,
    /// An [edit](crate::Timeline::edit), under the name that it was given.
    Edit(&'static str),
    /// The program, between two frames.
    Outside,
}

impl fmt::Display for By {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::System(name) | Self::Edit(name) => f.write_str(name),
            Self::Commands { point, system: Some(system) } => write!(f, "{system} at {point}"),
            Self::Commands { point, system: None } => f.write_str(point),
            Self::StateChange => f.write_str("a change of state"),
            Self::Outside => f.write_str("outside"),
        }
    }
}

/// A stretch of time in which one writer has the world. They are numbered as they begin.
#[derive(Clone)]
pub(crate) struct Act {
    pub(crate) by: By,
    pub(crate) number: u64,
}

pub(crate) struct Witness {
    /// Is told at the end of each part of an act.
    look: Box<dyn FnMut(&World, &Act) + Send>,
    act: Act,
    acts: u64,
    /// The playback that is to be looked at after each recorder. That cuts its plan, and so may change the order of rows.
    split: Option<u64>,
}

impl Witness {
    pub(crate) fn new(
        split: Option<u64>,
        look: impl FnMut(&World, &Act) + Send + 'static,
    ) -> Box<Self> {
        // Within a frame, all else is the act of a system or a playback.
        Box::new(Self {
            look: Box::new(look),
            act: Act { by: By::StateChange, number: 0 },
            acts: 0,
            split,
        })
    }
}

impl World {
    /// Returns what `end_act` takes.
    #[inline(always)]
    pub(crate) fn begin_act(&mut self, by: impl FnOnce() -> By) -> Option<Box<Act>> {
        let witness = self.core.activity.witness.as_mut()?;
        witness.acts += 1;
        let number = witness.acts;
        self.hand_over(Box::new(Act { by: by(), number }))
    }

    #[inline(always)]
    pub(crate) fn end_act(&mut self, former: Option<Box<Act>>) {
        former.into_iter().for_each(|former| _ = self.hand_over(former));
    }

    #[cold]
    fn hand_over(&mut self, mut act: Box<Act>) -> Option<Box<Act>> {
        let mut witness = self.core.activity.witness.take()?;
        self.core.wait_all();
        self.core.carry_out_plan();
        (witness.look)(self, &witness.act);
        std::mem::swap(&mut witness.act, &mut act);
        self.core.activity.witness = Some(witness);
        Some(act)
    }

    /// After the commands of one recorder have played.
    #[inline(always)]
    pub(crate) fn note_recorder(&mut self, origin: Origin) {
        if let Some(witness) = &mut self.core.activity.witness
            && witness.split == Some(witness.act.number)
        {
            let rest = Box::new(witness.act.clone());
            if let By::Commands { system, .. } = &mut witness.act.by {
                *system = origin.system.or(origin.job);
            }
            self.hand_over(rest);
        }
    }
}
