//! What a world takes from a whole save beside the entities and resources, when it goes on with that game.

use super::body::Whole;
use super::codec;
use super::decode::Decoded;
use super::envelope::damaged;
use super::events::LoadedEvents;
use super::game::{Game, Systems};
use super::ids::Numbering;
use crate::entity::Entities;
use crate::error::Error;
use crate::events::saved::Positions;
use crate::storage::unread::LoadedInbox;
use crate::util::panics::Panics;
use crate::world::{GroupClocks, World};

impl Whole<'_> {
    /// The ids that the `count` entities had, and slots in which those are reserved.
    pub(super) fn own_ids(&self, count: usize) -> Result<(Numbering, Entities), Error> {
        let (entities, slots) = self
            .ids
            .read()
            .filter(|it| it.0.len() == count)
            .ok_or_else(|| damaged("the ids contradict each other"))?;
        Ok((Numbering::new(entities, |stranger| !stranger.is_local()), slots))
    }
}

pub(super) struct Sequel {
    clocks: GroupClocks,
    events: LoadedEvents,
    reactions: Vec<LoadedInbox>,
}

impl Sequel {
    /// `slots` are those of the save. It gives the systems if it has them and they are to resume.
    pub(super) fn new(
        whole: &Whole<'_>,
        slots: &Entities,
        decoded: &mut Decoded<'_>,
        resumes: bool,
    ) -> Result<(Self, Option<Systems>), Error> {
        let (ids, mut unknown) = (decoded.ids.clone(), Vec::new());
        let sequel = ids.apply(|| {
            let game: Game = codec::read(whole.game).map_err(damaged)?;
            let (clocks, systems) = (game.clocks()?, game.systems.filter(|_| resumes));
            // An id that is new to the world is below this as well.
            let bound = ids
                .entities
                .iter()
                .map(|it| it.index() as usize)
                .fold(slots.index_bound(), usize::max);
            if game
                .reactions
                .iter()
                .any(|it| it.highest_index() as usize > bound.max(ids.strangers()))
            {
                return Err(damaged("a reaction is to an entity that there never was"));
            }
            let version = systems.as_ref().map(|it| it.version);
            let reactions =
                game.reactions.into_iter().map(|it| it.load(version)).collect::<Result<_, _>>()?;
            Ok((
                Self { clocks, events: LoadedEvents::new(game.events, &mut unknown)?, reactions },
                systems,
            ))
        })?;
        decoded.pass_over(unknown, "event").map(|()| sequel)
    }

    /// Returns the positions of the events.
    pub(super) fn commit(self, world: &mut World, panics: &mut Panics) -> Positions {
        let core = &mut world.core;
        // Within a frame the schedule does this at its end.
        if !core.has_local_frames() && !core.is_entered() {
            core.time = self.clocks.frame;
        }
        let former = std::mem::replace(&mut core.clocks, self.clocks).list;
        for clock in &mut core.clocks.list {
            clock.is_simulated = former.iter().any(|it| it.is_simulated && it.name == clock.name);
        }
        panics.hold(|| core.storage().load_reactions(self.reactions));
        let (positions, former) = self.events.commit(world);
        former.into_iter().for_each(|segment| panics.hold(|| drop(segment)));
        positions
    }
}
