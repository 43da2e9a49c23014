//! The clock that systems and jobs read.

/// A world's clock: the frame's, or during a tick of a fixed-step group that tick's.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// #[system(parallel)]
/// fn advance(position: &mut Position, time: Time) {
///     position.0 += 8.0 * time.delta();
/// }
///
/// world.spawn(Position(0.0));
/// schedule.add(AdvanceSystem).update(&mut world, 0.25)?;
/// schedule.update(&mut world, 0.25)?;
/// assert_eq!(world.single::<Position>()?.0, 4.0);
/// assert_eq!((world.time().tick(), world.time().elapsed()), (2, 0.25));
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Time {
    pub(crate) elapsed: f64,
    pub(crate) tick: u64,
    pub(crate) delta: f32,
    pub(crate) overstep: f32,
}

impl Time {
    /// The seconds that this frame or tick covers.
    #[inline]
    #[doc(alias = "delta_secs", alias = "delta_seconds")]
    pub fn delta(self) -> f32 {
        self.delta
    }

    /// The seconds since the first frame or tick, in which it is zero. A group's clock does not count its pauses.
    #[inline]
    #[doc(alias = "elapsed_secs")]
    pub fn elapsed(self) -> f64 {
        self.elapsed
    }

    /// The number of this frame or tick, from 1.
    #[inline]
    pub fn tick(self) -> u64 {
        self.tick
    }

    /// How far the frame is ahead of the last fixed tick, in steps. Use it to interpolate.
    ///
    /// Outside a fixed-step group it refers to [`FixedStep`](crate::FixedStep), or if that has no
    /// systems, to the first such group that has. To name a group, take an [`Overstep`](crate::Overstep).
    /// In a tick of a declared simulation it is zero.
    #[inline]
    pub fn overstep(self) -> f32 {
        self.overstep
    }
}
