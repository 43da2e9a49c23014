//! The clock of a group that does not run once per frame.
//!
//! Its own time follows from its ticks alone. The clock around it decides only when those come.

use crate::system::{Pace, Role, SystemSpec};
use crate::world::{GroupClock, Time};

/// Whether a clock can keep to a step. A shorter one would take thousands of ticks a frame.
pub(super) const fn is_step(seconds: f32) -> bool {
    0.0001 <= seconds && seconds.is_finite()
}

/// Fails the build on a declared step that a clock would not keep to.
#[track_caller]
pub const fn check_step(spec: &SystemSpec) {
    let Role::Group(Pace::Fixed(seconds) | Pace::Variable(seconds)) = spec.role else { return };
    assert!(
        is_step(seconds),
        "a group's step must be finite, and at least 0.0001 seconds\nhelp: for finer work, take a longer step and loop within it"
    );
}

#[derive(Clone, Copy)]
pub(super) struct Clock {
    pace: Pace,
    /// When the last tick came, by the clock around it. A pause moves it on. `None` before the first.
    last: Option<f64>,
    /// That of the last tick.
    pub(super) time: Time,
    /// If the program gives it its ticks: the overstep that it has set.
    pub(super) by_hand: Option<f32>,
    /// It stands still from this tick on.
    pub(super) last_tick: u64,
}

/// A tick that is due.
#[derive(Clone, Copy)]
pub(super) struct Due {
    at: Option<f64>,
    pub(super) time: Time,
}

/// How far a clock may go in one run of its parent.
pub(super) struct Allowance {
    limit: f64,
    outer: Time,
}

impl Clock {
    pub(super) fn new(pace: Pace) -> Option<Self> {
        (pace != Pace::EveryFrame).then_some(Self {
            pace,
            last: None,
            time: Time::default(),
            by_hand: None,
            last_tick: u64::MAX,
        })
    }

    pub(super) fn step(&self) -> Option<f32> {
        match self.pace {
            Pace::EveryFrame => None,
            Pace::Fixed(step) | Pace::Variable(step) => Some(step),
        }
    }

    pub(super) fn pace(&self) -> Pace {
        self.pace
    }

    pub(super) fn set_step(&mut self, seconds: f32) {
        if let Pace::Fixed(step) | Pace::Variable(step) = &mut self.pace {
            *step = seconds;
        }
    }

    /// Passes over a turn of `seconds`, which bring the next tick no nearer.
    pub(super) fn pause(&mut self, seconds: f64) {
        self.last = self.last.map(|last| last + seconds);
    }

    /// For a clock that another schedule's restore has left more than a step in the future.
    pub(super) fn restart_if_ahead_of(&mut self, outer: Time) {
        let step = f64::from(self.step().unwrap_or(0.0));
        self.last = self.last.filter(|&last| last <= outer.elapsed + step);
    }

    /// A fixed step that is more than a turn behind catches up by `max_delta` or one tick of the group
    /// around it, in whole steps.
    pub(super) fn allowance(&self, outer: Time, max_delta: f32) -> Allowance {
        let reach = f64::from(max_delta.max(outer.delta));
        let limit = match (self.pace, self.last) {
            (Pace::Fixed(step), Some(last)) if outer.elapsed - last >= reach + f64::from(step) => {
                // The fractions keep rounding from adding or losing a tick.
                let steps = (reach / f64::from(step) - 0.001).ceil().max(1.0) + 0.001;
                last + steps * f64::from(step)
            }
            _ => outer.elapsed,
        };
        Allowance { limit, outer }
    }

    /// The next tick, if one is due.
    pub(super) fn next_tick(&self, allowance: &Allowance) -> Option<Due> {
        let step = self.step().filter(|_| self.by_hand.is_none())?;
        let (at, seconds) = match (self.pace, self.last) {
            (Pace::Variable(_), None) => (allowance.limit, allowance.outer.delta.into()),
            (_, None) => (allowance.limit, step.into()),
            (_, Some(last)) if allowance.limit - last < f64::from(step) => return None,
            (Pace::Variable(_), Some(last)) => (allowance.limit, allowance.limit - last),
            // A step that is lost in rounding would be due for ever.
            (_, Some(last)) => ((last + f64::from(step)).max(last.next_up()), step.into()),
        };
        let overstep = Self { last: Some(at), ..*self }.overstep(allowance.outer);
        Some(Due { at: Some(at), time: Time { overstep, ..self.time_after(seconds) } })
    }

    /// The tick that the program asks for.
    pub(super) fn tick_by_hand(&self) -> Due {
        Due { at: None, time: self.time_after(self.step().unwrap_or(0.0).into()) }
    }

    fn time_after(&self, seconds: f64) -> Time {
        let elapsed = if self.time.tick == 0 { 0.0 } else { self.time.elapsed + seconds };
        Time { elapsed, delta: seconds as f32, tick: self.time.tick + 1, overstep: 0.0 }
    }

    pub(super) fn begin_tick(&mut self, due: Due) {
        (self.last, self.time) = (due.at, Time { overstep: 0.0, ..due.time });
    }

    pub(super) fn has_ended(&self) -> bool {
        self.time.tick >= self.last_tick
    }

    /// Whether a frame has given it its last tick.
    pub(super) fn has_followed_frames(&self) -> bool {
        self.by_hand.is_none() && self.last.is_some()
    }

    /// Lets the time of the ticks that are due go by as a pause.
    pub(super) fn pass_over(&mut self, allowance: &Allowance) {
        while let Some(due) = self.next_tick(allowance) {
            self.last = due.at;
        }
    }

    /// How many steps `outer` is ahead of the last tick.
    pub(super) fn overstep(&self, outer: Time) -> f32 {
        let behind = |(last, step): (f64, f32)| ((outer.elapsed - last) / f64::from(step)) as f32;
        self.by_hand.unwrap_or_else(|| self.last.zip(self.step()).map_or(0.0, behind))
    }

    /// Goes on from another clock, and is driven as before.
    pub(super) fn go_on_from(&mut self, other: Self) {
        *self = Self { by_hand: self.by_hand, ..other };
    }

    pub(super) fn describe(&self, name: &'static str, is_simulated: bool) -> GroupClock {
        GroupClock {
            name: name.into(),
            time: self.time,
            last: self.last.filter(|_| self.by_hand.is_none()),
            is_simulated,
        }
    }

    /// Goes on from a clock of a save, or from the start.
    pub(super) fn load(&mut self, saved: Option<&GroupClock>) {
        (self.last, self.time) = saved.map(|it| (it.last, it.time)).unwrap_or_default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn catching_up_ends_even_when_a_step_is_lost_in_rounding() {
        let mut clock = Clock::new(Pace::Fixed(0.01)).unwrap();
        let ticks = [1e15, 1e15 + 0.25].map(|elapsed| {
            let allowance = clock.allowance(Time { elapsed, ..Time::default() }, 0.3);
            std::iter::from_fn(|| clock.next_tick(&allowance).map(|due| clock.begin_tick(due)))
                .take(100)
                .count()
        });
        assert_eq!(ticks, [1, 2]);
    }
}
