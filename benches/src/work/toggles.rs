//! Moving a half of the entities that is drawn anew each frame.
//!
//! Entities are those of [`Move`](super::kernels::Move), and all start on.
//! `prepare` draws the half. The measured step makes two passes, as two systems
//! would: one stores each entity's state in the world, by id or through its
//! `Slot`, and one moves those that are on. Checksum: every `Position`.

use super::components::{Position, Slot, Velocity, components};
use super::kernels::{Kernel, Move};
use super::{DT, random};

components! {
    /// The state kept as a field.
    #[derive(Default)]
    pub struct Switch(pub bool);

    /// The state kept as a tag that comes and goes.
    pub struct Off;
}

pub struct Toggles {
    /// Whether each entity is on in this round.
    pub on: Vec<bool>,
    /// The entities whose state differs from the last round's, and the new state.
    pub flips: Vec<(usize, bool)>,
}

impl Toggles {
    pub fn new(size: usize) -> Self {
        Self { on: vec![true; size], flips: Vec::new() }
    }

    pub fn draw(&mut self, round: usize) {
        let mut rng = random::stream(round);
        self.flips.clear();
        for (index, on) in self.on.iter_mut().enumerate() {
            if rng.bool() {
                *on = !*on;
                self.flips.push((index, *on));
            }
        }
    }
}

pub fn entity_with_switch(index: usize) -> (Position, Velocity, Slot, Switch) {
    let (position, velocity) = Move::entity(index);
    (position, velocity, Slot(index as u32), Switch(true))
}

#[inline]
pub fn move_if_on(position: &mut Position, velocity: &Velocity, switch: &Switch) {
    if switch.0 {
        Move::apply(position, velocity);
    }
}

/// The same result as [`move_if_on`], with no branch to mispredict.
#[inline]
pub fn move_branchless(position: &mut Position, velocity: &Velocity, switch: &Switch) {
    let mask = u32::from(switch.0).wrapping_neg();
    position.0 += velocity.0 * f32::from_bits(DT.to_bits() & mask);
}
