//! Lets two peers find where they first differ, by a few short messages.
//!
//! Both narrow down a row of bytes in the same way: first that of their checksums after each system, and then the survey of
//! the world at the first of those that differs.

use super::Snapshot;
use super::desync::Desync;
use super::recording::{Recording, Step, Wanted};
use super::survey::Spot;
use crate::component::hash_of;
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::schedule::Schedule;
use crate::world::World;

/// Into how many parts one message cuts what is left.
const PARTS: usize = 64;

/// The most bytes of each text in a message.
const TEXT: usize = 300;

type Exchange<'a> = &'a mut dyn FnMut(&[u8]) -> Result<Vec<u8>, Error>;

impl Schedule {
    /// Finds the first tick, system, entity and field in which this peer and another differ. Both call it, with a snapshot
    /// of the same tick and the same number of `ticks`.
    ///
    /// It plays those ticks from `start` twice, through `step`, which feeds the inputs of a tick, whose number from zero it is
    /// given, and runs it. `exchange` sends a message to the other peer, and returns that one's message of the same turn.
    /// There are about ten, of under 1,000 bytes each. Afterwards the world is as it was before the call.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Gold(u32);
    /// use ecs_core::{Desync, Error};
    ///
    /// use std::sync::mpsc::{Receiver, Sender, channel};
    ///
    /// fn peer(gold: u32, to: Sender<Vec<u8>>, from: Receiver<Vec<u8>>) -> Result<Option<Desync>, Error> {
    ///     let (mut world, mut schedule) = (World::new(), Schedule::new());
    ///     let purse = world.spawn(Gold(0));
    ///     let agreed = schedule.snapshot(&mut world)?;
    ///     let step = |schedule: &mut Schedule, world: &mut World, _| {
    ///         world.set(purse, Gold(gold))?;
    ///         schedule.update(world, 0.01)
    ///     };
    ///     schedule.find_desync(&mut world, &agreed, 3, step, |message| {
    ///         to.send(message.to_vec()).map_err(Error::other)?;
    ///         from.recv().map_err(Error::other)
    ///     })
    /// }
    ///
    /// let [(to_cheat, from_us), (to_us, from_cheat)] = [channel(), channel()];
    /// let cheat = std::thread::spawn(|| peer(999, to_us, from_us));
    /// let desync = peer(5, to_cheat, from_cheat)?.unwrap();
    /// assert_eq!((desync.component(), desync.values()), (Some("Gold"), Some(["5", "999"])));
    /// # cheat.join().unwrap()?;
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of `step`, `exchange`, and of snapshots and checksums. Also if the other peer's message is none of this search.
    #[track_caller]
    pub fn find_desync<R>(
        &mut self,
        world: &mut World,
        start: &Snapshot,
        ticks: u64,
        mut step: impl FnMut(&mut Self, &mut World, u64) -> Result<R, Error>,
        mut exchange: impl FnMut(&[u8]) -> Result<Vec<u8>, Error>,
    ) -> Result<Option<Desync>, Error> {
        let now = self.snapshot(world)?;
        let found = self.search(
            world,
            (start, ticks),
            &mut |schedule, world, nth| step(schedule, world, nth).map(drop),
            &mut exchange,
        );
        self.restore(world, &now).and(found)
    }

    fn search(
        &mut self,
        world: &mut World,
        (start, ticks): (&Snapshot, u64),
        step: Step<'_>,
        exchange: Exchange<'_>,
    ) -> Result<Option<Desync>, Error> {
        let mut replay = |wanted| {
            self.restore(world, start).and_then(|()| {
                world.replaying(|world| Recording::of(self, world, 0..ticks, step, wanted))
            })
        };
        let Recording { mut places, checksums, .. } = replay(Wanted::Nowhere)?;
        let Some(offset) = first_difference(
            &Vec::from_iter(checksums.iter().flat_map(|it| it.to_le_bytes())),
            exchange,
        )?
        else {
            return Ok(None);
        };
        let index = (offset / 8).min(places.len() - 1);
        let survey = replay(Wanted::At(index))?.survey.map(|(_, survey)| survey);
        let offset = first_difference(survey.as_ref().map_or(&[], |it| &it.bytes), exchange)?;
        let spots = offset.map(|offset| {
            let ours = survey.map(|survey| survey.spot(offset)).unwrap_or_default();
            Spot::decode(&exchange(&ours.encode())?).map(|theirs| [ours, theirs]).ok_or_else(stray)
        });
        Ok(Some(Desync::new(places.swap_remove(index), spots.transpose()?)))
    }
}

fn stray() -> Error {
    let message = "the other peer's message is none of this search for a desync\nhelp: deliver each message once, and in order";
    Error::new(ErrorKind::InvalidDigest, message.to_owned())
}

/// The other peer gets the same answer.
fn first_difference(bytes: &[u8], exchange: Exchange<'_>) -> Result<Option<usize>, Error> {
    let their_len = u64::from_le_bytes(
        exchange(&(bytes.len() as u64).to_le_bytes())?.try_into().map_err(|_| stray())?,
    );
    let shared = their_len.min(bytes.len() as u64) as usize;
    let mut range = 0..shared;
    loop {
        let part = range.len().div_ceil(PARTS).max(1);
        let ours = Vec::from_iter(
            bytes[range.clone()].chunks(part).flat_map(|it| hash_of(it).to_le_bytes()),
        );
        let theirs =
            Some(exchange(&ours)?).filter(|theirs| theirs.len() == ours.len()).ok_or_else(stray)?;
        let Some(nth) = ours.iter().zip(&theirs).position(|(a, b)| a != b) else {
            return Ok((their_len != bytes.len() as u64).then_some(shared));
        };
        let start = range.start + nth / 8 * part;
        if part == 1 {
            return Ok(Some(start));
        }
        range = start..range.end.min(start + part);
    }
}

impl Spot {
    fn encode(&self) -> Vec<u8> {
        let texts = [&self.name, &self.field, &self.value]
            .map(|text| &text[..text.floor_char_boundary(TEXT)]);
        format!("{}\n{}", self.entity.unwrap_or_default().to_bits(), texts.join("\n")).into_bytes()
    }

    /// Its texts go into a message, so they may hold no control character.
    fn decode(message: &[u8]) -> Option<Self> {
        let [entity, name, field, value] =
            Vec::from_iter(str::from_utf8(message).ok()?.split('\n')).try_into().ok()?;
        let [name, field, value] =
            [name, field, value].map(|text| text.replace(char::is_control, "?"));
        Some(Self {
            entity: Some(Entity::from_bits(entity.parse().ok()?)).filter(|it| !it.is_null()),
            name,
            field,
            value,
        })
    }
}
