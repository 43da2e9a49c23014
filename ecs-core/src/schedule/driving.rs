//! Ticks that the program asks for, one at a time.

use super::Schedule;
use super::order::ancestry;
use super::update::Pass;
use crate::error::{Error, ErrorKind};
use crate::system::Group;
use crate::world::{Time, World};

impl Schedule {
    /// Takes the clock of `G` away from the frames, so that only [`tick`](Self::tick) moves it.
    ///
    /// # Panics
    ///
    /// If `G` runs every frame.
    #[track_caller]
    pub fn drive<G: Group>(&mut self) -> &mut Self {
        self.add_with_groups(G::SPEC);
        let by_hand = &mut self.clock_of::<G>().by_hand;
        if by_hand.is_none() {
            // The world has to be told, but snapshots still fit.
            (*by_hand, self.created) = (Some(0.0), false);
        }
        self
    }

    /// Runs exactly one tick of the group `G` and nothing else, as when the inputs for that tick have come. It implies
    /// [`drive`](Self::drive).
    ///
    /// Returns false, with no tick run, while `G` or a group around it is paused or held back by a condition.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// let (mut world, mut schedule) = (World::new(), Schedule::new());
    /// schedule.drive::<FixedStep>().update(&mut world, 0.1)?; // draws, and does not tick
    /// schedule.tick::<FixedStep>(&mut world)?;
    /// assert_eq!(schedule.time_of::<FixedStep>().tick(), 1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`update`](Self::update). Also if frames have been giving `G` its ticks, or it lies in a group with a clock.
    ///
    /// # Panics
    ///
    /// As for `update` and `drive`.
    #[track_caller]
    pub fn tick<G: Group>(&mut self, world: &mut World) -> Result<bool, Error> {
        let refuse = |cause: &str| {
            Err(Error::new(
                ErrorKind::InvalidSchedule,
                format!("cannot tick `{}`: {cause}", G::SPEC.name),
            ))
        };
        self.add_with_groups(G::SPEC);
        if self.clock_of::<G>().has_followed_frames() {
            return refuse(
                "frames have been ticking it\nhelp: call `drive` before the first `update`",
            );
        }
        let (group, laid_out) =
            (self.index_of::<G>(), self.layout.is_none().then(|| self.lay_out()).transpose()?);
        let parents =
            &laid_out.as_ref().or(self.layout.as_ref()).expect("it has been laid out").parents;
        if ancestry(group, parents).skip(1).any(|outer| self.nodes[outer].has_clock()) {
            return refuse("it lies in another group with a clock\nhelp: tick that one");
        }
        self.drive::<G>().check_driver(world)?;
        self.run_frame(world, Pass::Tick(group))
    }

    /// For a group that the program [drives](Self::drive): says how far the frames from now on are ahead of its last tick,
    /// in steps. It is what [`Time::overstep`] and [`Overstep`](crate::Overstep) give.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// #[system(group = Presentation)]
    /// fn draw(ahead: Overstep<FixedStep>, mut ball: Single<&mut Position>) {
    ///     ball.0 = 8.0 * ahead.get();
    /// }
    ///
    /// world.spawn(Position(0.0));
    /// schedule.add(DrawSystem).drive::<FixedStep>().tick::<FixedStep>(&mut world)?;
    /// schedule.set_overstep::<FixedStep>(0.5).update(&mut world, 0.01)?;
    /// assert_eq!(world.single::<Position>()?.0, 4.0);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `steps` is negative or not finite, or `G` runs every frame.
    #[track_caller]
    pub fn set_overstep<G: Group>(&mut self, steps: f32) -> &mut Self {
        assert!(
            steps.is_finite() && steps >= 0.0,
            "an overstep cannot be {steps}: it must be finite and not negative"
        );
        self.drive::<G>().clock_of::<G>().by_hand = Some(steps);
        self
    }

    /// Stops the clock of `G` once it has run the tick `last`, however many a frame is due; or with `None` lets it go on. It is
    /// for a test, a replay or a save that has to end at an exact tick.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// let (mut world, mut schedule) = (World::new(), Schedule::new());
    /// schedule.set_last_tick::<FixedStep>(Some(20));
    /// (0..5).try_for_each(|_| schedule.update(&mut world, 0.25))?;
    /// assert_eq!(schedule.time_of::<FixedStep>().tick(), 20);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `G` runs every frame.
    #[track_caller]
    pub fn set_last_tick<G: Group>(&mut self, last: Option<u64>) -> &mut Self {
        self.add_with_groups(G::SPEC);
        self.clock_of::<G>().last_tick = last.unwrap_or(u64::MAX);
        self.touches += 1;
        self
    }

    /// The clock of the group `G`, as its last tick saw it. Before the first it is all zeros.
    ///
    /// See [`tick`](Self::tick) for an example.
    ///
    /// # Panics
    ///
    /// If `G` is not in the schedule, or runs every frame.
    #[track_caller]
    pub fn time_of<G: Group>(&self) -> Time {
        let clock = self.nodes[self.index_of::<G>()].clock();
        clock
            .unwrap_or_else(|| {
                panic!("group `{}` runs every frame, so its clock is the world's", G::SPEC.name)
            })
            .time
    }
}
