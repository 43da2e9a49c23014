//! One copy of the game, which does what ggrs asks of it: save, load or advance.

use ecs_core::prelude::*;
use ecs_core::{Digest, Error, Snapshot};
use ggrs::{Frame, GgrsRequest};
use samples::frames::DELTA;

use super::game::{self, Buttons, Tank};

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
}

impl Peer {
    pub fn new(mut world: World, last_frame: Frame) -> Self {
        let (schedule, snapshots) = (game::set_up(&mut world), Default::default());
        Self { world, schedule, snapshots, last_frame, ending: None, rollbacks: 0 }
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
                schedule.restore(world, &snapshots[slot(frame)])
            }
            GgrsRequest::AdvanceFrame { inputs } => self.advance([inputs[0].0, inputs[1].0]),
        }
    }

    pub fn advance(&mut self, buttons: [u8; 2]) -> Result<(), Error> {
        self.world.send(Buttons(buttons));
        self.schedule.update(&mut self.world, DELTA)
    }

    pub fn ending_now(&mut self) -> Ending {
        let scores = self.world.query::<&Tank, ()>().iter().map(|tank| tank.score).collect();
        Ending { scores, checksum: self.world.checksum(), digest: self.world.digest() }
    }
}
