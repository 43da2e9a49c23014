//! One copy of the game, which does what ggrs asks of it: save, load or advance.

use ecs_core::prelude::*;
use ecs_core::{Desync, Digest, Error, Snapshot};
use ggrs::{Frame, GgrsRequest};

use super::game::{self, Tank};

/// How many frames a peer may run ahead of the inputs that it has.
pub const MAX_PREDICTION: usize = 8;

/// The types of a ggrs session.
#[derive(Debug)]
pub struct Config;

impl ggrs::Config for Config {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    /// The snapshots stay with the peer, which reuses them.
    type State = ();
    type Address = usize;
}

/// How a game stood at its last frame.
#[derive(Debug, PartialEq)]
pub struct Ending {
    pub scores: Vec<u32>,
    pub checksum: u64,
    pub digest: Digest,
}

pub struct Peer {
    pub world: World,
    pub schedule: Schedule,
    /// By frame number, round and round.
    snapshots: [Snapshot; MAX_PREDICTION + 2],
    pub last_frame: Frame,
    /// A guess, until the inputs of all frames are known.
    pub ending: Option<Ending>,
    pub rollbacks: u32,
    /// The game before its first frame, and the buttons since, for the search for a desync.
    start: Snapshot,
    inputs: Vec<[u8; 2]>,
}

impl Peer {
    /// With `forgets`, its snapshots leave out the random numbers of the crates.
    pub fn new(mut world: World, last_frame: Frame, forgets: bool) -> Result<Self, Error> {
        let (mut schedule, snapshots) = (game::set_up(&mut world), Default::default());
        if forgets {
            schedule.leave_out::<game::Supplies>();
        }
        let start = schedule.snapshot(&mut world)?;
        Ok(Self {
            world,
            schedule,
            snapshots,
            last_frame,
            ending: None,
            rollbacks: 0,
            start,
            inputs: Vec::new(),
        })
    }

    pub fn handle(&mut self, request: GgrsRequest<Config>) -> Result<(), Error> {
        let Self { world, schedule, snapshots, .. } = self;
        let slot = |frame: Frame| frame as usize % (MAX_PREDICTION + 2);
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                schedule.snapshot_into(world, &mut snapshots[slot(frame)])?;
                cell.save(frame, None, Some(world.checksum().into()));
                if frame == self.last_frame {
                    self.ending = Some(self.ending_now());
                }
                Ok(())
            }
            GgrsRequest::LoadGameState { frame, .. } => {
                self.rollbacks += 1;
                self.inputs.truncate(frame as usize);
                schedule.restore(world, &snapshots[slot(frame)])
            }
            GgrsRequest::AdvanceFrame { inputs } => self.advance([inputs[0].0, inputs[1].0]),
        }
    }

    pub fn advance(&mut self, buttons: [u8; 2]) -> Result<(), Error> {
        self.inputs.push(buttons);
        game::advance(&mut self.schedule, &mut self.world, buttons)
    }

    /// Finds where the first `frames` frames differ from those of the other peer, which does the same.
    pub fn find_desync(
        &mut self,
        frames: usize,
        exchange: impl FnMut(&[u8]) -> Result<Vec<u8>, Error>,
    ) -> Result<Option<Desync>, Error> {
        let inputs = &self.inputs[..frames.min(self.inputs.len())];
        let step = |schedule: &mut Schedule, world: &mut World, nth| {
            game::advance(schedule, world, inputs[nth as usize])
        };
        self.schedule.find_desync(&mut self.world, &self.start, inputs.len() as u64, step, exchange)
    }

    pub fn ending_now(&mut self) -> Ending {
        let scores = self.world.query::<&Tank, ()>().iter().map(|tank| tank.score).collect();
        Ending { scores, checksum: self.world.checksum(), digest: self.world.digest() }
    }
}
