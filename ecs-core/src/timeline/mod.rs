//! Pausing a game, stepping through it, and going back in time.
//!
//! A [`Timeline`] stands between the program's loop and its schedule, so it sees each frame and each input. Its record is a
//! list of those with a snapshot now and then. To go to a tick it restores the snapshot before that, and plays the rest again.

mod divergence;
mod record;
mod replay;
mod writers;

use std::fmt;

pub use divergence::Divergence;
pub use record::{History, RecordOptions};
pub use writers::{Held, Write};

use self::record::{Edit, Record};
use crate::error::{Error, ErrorKind};
use crate::schedule::{Pass, Schedule, Stepped};
use crate::system::Group;
use crate::world::{By, World};

/// Runs the frames of a schedule, and can pause them, step through them, and go back to any that it has recorded.
///
/// Call its [`update`](Self::update) in place of the schedule's. Its *tick* is the number of the frame, or that of the
/// simulation's tick where the program [drives](Schedule::drive) a declared one.
///
/// ```
/// use ecs_core::prelude::*;
/// use ecs_core::{RecordOptions, Timeline};
///
/// #[derive(Component, Clone)]
/// struct Age(u32);
///
/// #[system(single)]
/// fn grow(age: &mut Age) {
///     age.0 += 1;
/// }
///
/// let (mut world, mut schedule, mut timeline) = (World::new(), Schedule::new(), Timeline::new());
/// world.spawn(Age(0));
/// timeline.record(schedule.add(GrowSystem), &mut world, RecordOptions::default())?;
/// for _ in 0..100 {
///     timeline.update(&mut schedule, &mut world, 1.0 / 60.0)?;
/// }
/// timeline.seek(&mut schedule, &mut world, 42)?;
/// assert_eq!(world.single::<Age>()?.0, 42);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Timeline {
    is_paused: bool,
    /// That of the last `update`, for the frames that are stepped.
    delta: f32,
    /// For the next frame.
    inputs: Vec<Edit>,
    record: Option<Record>,
    /// The frame that is being stepped through.
    open: Option<Open>,
}

#[derive(Clone, Copy)]
struct Open {
    pass: Pass,
    is_replay: bool,
    /// Whether the program has written to the world between two steps.
    is_touched: bool,
    last_step: Option<Stepped>,
}

impl Timeline {
    /// One that is running, and records nothing.
    pub fn new() -> Self {
        Self { is_paused: false, delta: 1.0 / 60.0, inputs: Vec::new(), record: None, open: None }
    }

    /// As [`Schedule::update`], unless it is paused. In the past it plays the next frame of the record instead. Returns
    /// whether a frame has run.
    ///
    /// Beside a simulation that the program drives, frames only draw, and so they also run in a pause.
    ///
    /// # Errors
    ///
    /// Those of the frame, or a [`Divergence`].
    #[track_caller]
    pub fn update(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
        delta: f32,
    ) -> Result<bool, Error> {
        if delta.is_finite() && delta > 0.0 {
            self.delta = delta;
        }
        if world.core.has_local_frames() && !schedule.is_stepping() {
            return schedule.update(world, delta).map(|()| true);
        } else if self.is_paused {
            return Ok(false);
        }
        self.advance(schedule, world, |schedule, world| {
            (schedule.update(world, delta).map(|()| true), Pass::Update(delta))
        })
    }

    /// As [`Schedule::tick`], in the way that [`update`](Self::update) runs a frame.
    ///
    /// # Errors
    ///
    /// As for `update`.
    #[track_caller]
    pub fn tick<G: Group>(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<bool, Error> {
        // Where frames are recorded, each is played again with the ticks before it.
        let waits = |record: &Record| record.has_later_frames() && !world.core.has_local_frames();
        if self.is_paused || self.record.as_ref().is_some_and(waits) {
            return Ok(false);
        }
        self.advance(schedule, world, |schedule, world| {
            (schedule.tick::<G>(world), schedule.tick_pass::<G>())
        })
    }

    /// Sends an event to the next frame, as an input that is recorded. In the past it is dropped, since the record has its own.
    /// In a pause it waits, so send a key that is held only while the game runs.
    ///
    /// [`World::send`] and all other changes between frames are recorded too, but each such frame takes a snapshot.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Resource, Clone, Default)] struct Score(u32);
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// # let mut timeline = ecs_core::Timeline::new();
    /// use ecs_core::RecordOptions;
    ///
    /// #[derive(Clone)]
    /// struct Jump;
    ///
    /// #[system]
    /// fn count_jumps(jumps: Events<Jump>, mut score: ResMut<Score>) {
    ///     score.0 += jumps.len() as u32;
    /// }
    ///
    /// # world.init_resource::<Score>();
    /// timeline.record(schedule.add(CountJumpsSystem), &mut world, RecordOptions::default())?;
    /// timeline.send(Jump);
    /// timeline.update(&mut schedule, &mut world, 0.01)?;
    /// timeline.seek(&mut schedule, &mut world, 0)?;
    /// timeline.step_frame(&mut schedule, &mut world)?; // jumps again
    /// assert_eq!(world.resource::<Score>()?.0, 1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn send<T: Clone + Send + Sync + 'static>(&mut self, event: T) {
        if !self.is_in_past() {
            self.inputs.push(Edit::new(By::Outside, move |_, world| world.send(event.clone())));
        }
    }

    /// Changes the game between two frames, in a way that can be played again. `edit` must follow from what it owns, and change
    /// nothing if it fails. [`last_writer`](Self::last_writer) knows it as `by`.
    ///
    /// In the past, an edit drops the later record, and the game goes on from there.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// # let mut timeline = ecs_core::Timeline::new();
    /// let hero = world.spawn(Health(1));
    /// timeline.edit(&mut schedule, &mut world, "console", move |_, world| world.set(hero, Health(99)))?;
    /// assert_eq!(world.get(hero), Some(&Health(99)));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// That of `edit`, or one for a frame that is being stepped through.
    #[track_caller]
    pub fn edit<R, E: From<Error>>(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
        by: &'static str,
        edit: impl Fn(&mut Schedule, &mut World) -> Result<R, E> + 'static,
    ) -> Result<R, E> {
        schedule.check_between_frames()?;
        let Some(record) = self.caught_up(schedule, world) else { return edit(schedule, world) };
        record.return_to_cursor(schedule, world);
        let result = edit(schedule, world)?;
        record.add_edit(
            Edit::new(By::Edit(by), move |schedule, world| _ = edit(schedule, world)),
            schedule,
            world,
        );
        Ok(result)
    }

    /// Counts memory that the last edit owns towards the budget of the record.
    pub fn count_bytes(&mut self, bytes: usize) {
        self.record.iter_mut().for_each(|record| record.count_bytes(bytes));
    }

    /// Stops the frames. No clock moves and no event expires meanwhile.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// # let mut timeline = ecs_core::Timeline::new();
    /// timeline.update(&mut schedule, &mut world, 0.01)?;
    /// timeline.pause();
    /// assert!(!timeline.update(&mut schedule, &mut world, 0.01)?);
    /// timeline.step_frame(&mut schedule, &mut world)?;
    /// assert_eq!(world.time().tick(), 2);
    /// timeline.resume(&mut schedule, &mut world)?;
    /// assert!(!timeline.is_paused());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn pause(&mut self) {
        self.is_paused = true;
    }

    /// Ends a pause, and finishes a frame that is being stepped through.
    ///
    /// See [`pause`](Self::pause) for an example.
    ///
    /// # Errors
    ///
    /// Those of that frame. It stays paused then.
    #[track_caller]
    pub fn resume(&mut self, schedule: &mut Schedule, world: &mut World) -> Result<(), Error> {
        if schedule.is_stepping() {
            self.step_frame(schedule, world)?;
        }
        self.is_paused = false;
        Ok(())
    }

    /// Whether [`update`](Self::update) runs no frame.
    ///
    /// See [`pause`](Self::pause) for an example.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// Whether the record goes on beyond where the world is.
    ///
    /// See [`history`](Self::history) for an example.
    pub fn is_in_past(&self) -> bool {
        self.record.as_ref().is_some_and(Record::is_in_past)
    }

    /// Whether a frame is being stepped through. The world can then be read, but not edited.
    pub fn is_within_frame(&self) -> bool {
        self.open.is_some()
    }

    /// Within a frame, what [`step_system`](Self::step_system) last returned, and so what comes next.
    pub fn last_step(&self) -> Option<Stepped> {
        self.open?.last_step
    }

    /// The tick that the world is at.
    pub fn current(&self, world: &World) -> u64 {
        record::tick_of(world)
    }

    /// Pauses, and runs one frame as long as the last, or the rest of one that is being stepped through.
    ///
    /// See [`pause`](Self::pause) for an example.
    ///
    /// # Errors
    ///
    /// As for [`update`](Self::update).
    #[track_caller]
    pub fn step_frame(&mut self, schedule: &mut Schedule, world: &mut World) -> Result<(), Error> {
        self.pause();
        if schedule.is_stepping() {
            return self.step(schedule, world, true).map(drop);
        }
        let pass = self.next_pass(schedule, world)?;
        self.advance(schedule, world, |schedule, world| {
            (schedule.check_driver(world).and_then(|()| schedule.run_frame(world, pass)), pass)
        })
        .map(drop)
    }

    /// Pauses, and runs the next system or playback point with its jobs. It passes over those that are switched off or have no
    /// commands. A frame that is stepped through gives the same results as one that runs whole.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Resource, Clone, Default)] struct Score(u32);
    /// # #[system] fn earn(mut score: ResMut<Score>) { score.0 += 1; }
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// # let mut timeline = ecs_core::Timeline::new();
    /// # world.init_resource::<Score>();
    /// schedule.add(EarnSystem);
    /// let step = timeline.step_system(&mut schedule, &mut world)?;
    /// assert_eq!(step.ran.unwrap().name, "earn");
    /// assert_eq!(world.resource::<Score>()?.0, 1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// At the last step of a frame, as for [`update`](Self::update).
    #[track_caller]
    pub fn step_system(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<Stepped, Error> {
        self.pause();
        if !schedule.is_stepping() {
            let live = self.next_pass(schedule, world)?;
            let recorded = self
                .caught_up(schedule, world)
                .map(|it| it.go_to_next_pass(schedule, world))
                .transpose()?
                .flatten();
            if recorded.is_none() {
                self.deliver_inputs(schedule, world);
            }
            let pass = recorded.unwrap_or(live);
            schedule.begin_stepping(world, pass)?;
            self.open = Some(Open {
                pass,
                is_replay: recorded.is_some(),
                is_touched: false,
                last_step: None,
            });
            if let Some(record) = &mut self.record {
                record.begin_gates(schedule);
                record.set_mark(schedule, world);
            }
        }
        self.step(schedule, world, false)
    }

    /// Starts a new record at the current tick.
    ///
    /// # Errors
    ///
    /// If something cannot be snapshotted or read by a checksum, which it names, or one snapshot is more than the budget. Any
    /// earlier record stays then.
    #[track_caller]
    pub fn record(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
        options: RecordOptions,
    ) -> Result<(), Error> {
        self.record = Some(
            Record::start(schedule, world, options)
                .map_err(|error| error.within(&"cannot record"))?,
        );
        Ok(())
    }

    /// Drops the record. The game goes on from where it is.
    ///
    /// See [`history`](Self::history) for an example.
    pub fn stop_recording(&mut self) {
        self.record = None;
    }

    /// The ticks that [`seek`](Self::seek) can go to.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// # let mut timeline = ecs_core::Timeline::new();
    /// use ecs_core::RecordOptions;
    ///
    /// let options = RecordOptions { every: 30, ..RecordOptions::default() }; // for faster seeks
    /// timeline.record(&mut schedule, &mut world, options)?;
    /// for _ in 0..100 {
    ///     timeline.update(&mut schedule, &mut world, 0.01)?;
    /// }
    /// timeline.seek(&mut schedule, &mut world, 40)?;
    /// let slider = timeline.history()?;
    /// assert_eq!((slider.first, slider.current, slider.last), (0, 40, 100));
    /// assert!(timeline.is_in_past());
    /// timeline.stop_recording();
    /// assert!(timeline.history().is_err());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If nothing is being recorded. That includes a game that has come to hold what a snapshot cannot, for as long as it does.
    pub fn history(&self) -> Result<History, Error> {
        self.record.as_ref().ok_or_else(not_recording)?.history()
    }

    /// Pauses, and makes the world and the systems what they were right after the frame `tick`. The last tick comes with the
    /// edits since.
    ///
    /// # Errors
    ///
    /// Nothing changes if the tick is not in the record, or a frame is being stepped through. Also a [`Divergence`].
    #[track_caller]
    pub fn seek(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
        tick: u64,
    ) -> Result<(), Error> {
        let record = self.ready_record(schedule, world)?;
        record.place_of(tick)?;
        record.close(schedule, world);
        let result = record.place_of(tick).and_then(|place| record.jump_to(place, schedule, world));
        self.pause();
        result
    }

    fn ready_record(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<&mut Record, Error> {
        schedule.check_between_frames()?;
        let record = self.caught_up(schedule, world).ok_or_else(not_recording)?;
        record.history()?;
        Ok(record)
    }

    /// The record, once it knows what the program has done since the last call. No frame is being stepped through.
    fn caught_up(&mut self, schedule: &mut Schedule, world: &mut World) -> Option<&mut Record> {
        self.open = None;
        let record = self.record.as_mut()?;
        record.catch_up(schedule, world);
        Some(record)
    }

    fn next_pass(&self, schedule: &mut Schedule, world: &mut World) -> Result<Pass, Error> {
        schedule.meet(world).map(|()| schedule.usual_pass(self.delta))
    }

    fn deliver_inputs(&mut self, schedule: &mut Schedule, world: &mut World) {
        for input in self.inputs.drain(..) {
            input.apply(schedule, world);
            if let Some(record) = &mut self.record {
                record.add_input(input, world);
            }
        }
    }

    /// Plays the next frame of the record, or else a new one.
    #[track_caller]
    fn advance(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
        run: impl FnOnce(&mut Schedule, &mut World) -> (Result<bool, Error>, Pass),
    ) -> Result<bool, Error> {
        if let Some(record) = self.caught_up(schedule, world).filter(|record| record.is_in_past()) {
            let result = record.play_next_frame(schedule, world);
            self.is_paused |= result.is_err();
            return result.map(|()| true);
        }
        self.deliver_inputs(schedule, world);
        self.record.iter().for_each(|record| record.begin_gates(schedule));
        let ended = world.core.activity.ended;
        let (result, pass) = run(schedule, world);
        if let Some(record) = self.record.as_mut().filter(|_| world.core.activity.ended != ended) {
            record.add_pass(pass, schedule, world);
        }
        result
    }

    #[track_caller]
    fn step(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
        to_end: bool,
    ) -> Result<Stepped, Error> {
        schedule.check_world(world)?;
        let (mut open, mut record) = (self.open.take(), self.record.as_mut());
        if let Some((open, record)) = open.as_mut().zip(record.as_mut()) {
            open.is_touched |= !record.take_mark(schedule, world);
        }
        let is_replay = open.is_some_and(|open| open.is_replay) && record.is_some();
        let result = if is_replay {
            world.replaying(|world| schedule.step(world, to_end))
        } else {
            schedule.step(world, to_end)
        };
        if schedule.is_stepping() {
            record.into_iter().for_each(|record| record.set_mark(schedule, world));
            self.open = open.map(|open| Open { last_step: result.as_ref().ok().copied(), ..open });
            return result;
        }
        match open.zip(record) {
            Some((open, record)) if is_replay => {
                record.end_stepped_pass(open.is_touched, schedule, world)?;
                // The faults of that frame were returned when it first ran.
                return Ok(result
                    .unwrap_or(Stepped { tick: record::tick_of(world), ..Stepped::default() }));
            }
            Some((Open { pass, is_touched: false, .. }, record)) => {
                record.add_pass(pass, schedule, world)
            }
            // It cannot be played again, so the record takes what it has led to.
            Some((_, record)) => record.catch_up(schedule, world),
            None => {}
        }
        result
    }
}

fn not_recording() -> Error {
    Error::new(
        ErrorKind::NotRecorded,
        "nothing is being recorded\nhelp: call `record` first".to_owned(),
    )
}

impl Default for Timeline {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timeline")
            .field("is_paused", &self.is_paused)
            .field("history", &self.history().ok())
            .finish()
    }
}
