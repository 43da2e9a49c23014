//! The parameters that send and read events.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::custom::{Batches, CallInfo, Param, ParamState};
use super::list::misbound;
use super::run::{RunSetup, Sender, Setup};
use crate::access::Channel;
use crate::component::StateHasher;
use crate::error::Error;
use crate::events::{Blank, Cursor, EventList, Posting, Reader, Segment, Stream};
use crate::state::{SaveReader, SaveWriter, WorldState, keeps_nothing};
use crate::util::name::Label;
use crate::util::sort_key::SortKey;
use crate::world::Spares;

/// Sends events of type `T`, which each [`Events<T>`] sees once.
///
/// Events are ordered by the system run or job that sent them, then by sort key, then by entity.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Health(i32);
/// # #[derive(Component)] struct Score(usize);
/// struct Died(Entity);
///
/// #[system(parallel)]
/// fn find_dead(entity: Entity, health: &Health, mut deaths: Emit<Died>) {
///     if health.0 <= 0 {
///         deaths.send(Died(entity));
///     }
/// }
///
/// #[system]
/// fn keep_score(deaths: Events<Died>, mut score: Single<&mut Score>) {
///     score.0 += deaths.len();
/// }
///
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// world.spawn_batch([Health(0), Health(5)]);
/// world.spawn(Score(0));
/// schedule.add_all((FindDeadSystem, KeepScoreSystem)).update(&mut world, 0.01)?;
/// assert_eq!(world.single::<Score>()?.0, 1);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[doc(alias = "EventWriter", alias = "MessageWriter")]
pub struct Emit<'w, T>(&'w mut EventList<T>);

impl<T> Emit<'_, T> {
    /// Sends an event.
    #[inline]
    #[doc(alias = "write")]
    pub fn send(&mut self, event: T) {
        self.0.events.push(event);
    }

    /// Sends an event that comes before those of this run with a higher key or with none.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// use ecs_core::SystemTest;
    ///
    /// # #[derive(Component)] struct Lap(u32);
    /// #[derive(Debug, PartialEq)]
    /// struct Finished(Entity);
    ///
    /// #[system(parallel)]
    /// fn finish(car: Entity, lap: &Lap, mut results: Emit<Finished>) {
    ///     results.send_keyed(lap.0, Finished(car));
    /// }
    ///
    /// let mut test = SystemTest::new(FinishSystem);
    /// let [slow, fast] = [95, 80].map(|seconds| test.world.spawn(Lap(seconds)));
    /// assert_eq!(test.run()?.events::<Finished>(), [&Finished(fast), &Finished(slow)]);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    pub fn send_keyed(&mut self, sort_key: impl SortKey, event: T) {
        self.0.push_keyed(sort_key.widen(), event);
    }
}

impl<T> fmt::Debug for Emit<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Emit").finish_non_exhaustive()
    }
}

/// The events of type `T` that were sent since the last run of its system, or the last time that its job
/// was scheduled.
///
/// They wait for a system whose `Single` has no match, or whose group with a clock is paused. A
/// system that is switched off, or held back by `require`, misses what is sent meanwhile.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Resource, Clone, Default)] struct Score(u32);
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// struct Goal { points: u32 }
///
/// #[system]
/// fn keep_score(goals: Events<Goal>, mut score: ResMut<Score>) {
///     score.0 += goals.iter().map(|goal| goal.points).sum::<u32>();
/// }
///
/// # world.init_resource::<Score>();
/// world.send(Goal { points: 3 });
/// schedule.add(KeepScoreSystem).update(&mut world, 0.01)?;
/// schedule.update(&mut world, 0.01)?; // each event is read once
/// assert_eq!(world.resource::<Score>()?.0, 3);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[doc(alias = "EventReader", alias = "MessageReader")]
pub struct Events<'w, T> {
    segments: &'w [Arc<Segment>],
    marker: PhantomData<fn(T) -> T>,
}

impl<'w, T: 'static> Events<'w, T> {
    /// The events, oldest first.
    #[inline]
    #[doc(alias = "read")]
    pub fn iter(&self) -> EventIter<'w, T> {
        EventIter { events: [].iter(), segments: self.segments.iter() }
    }

    /// The number of events.
    pub fn len(&self) -> usize {
        self.segments.iter().map(|segment| segment.events::<T>().len()).sum()
    }

    /// Whether there are no events.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T: fmt::Debug + 'static> fmt::Debug for Events<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

/// The iterator of [`Events`].
#[must_use = "an iterator does nothing until it is consumed"]
pub struct EventIter<'w, T> {
    events: std::slice::Iter<'w, T>,
    segments: std::slice::Iter<'w, Arc<Segment>>,
}

impl<'w, T: 'static> Iterator for EventIter<'w, T> {
    type Item = &'w T;

    #[inline]
    fn next(&mut self) -> Option<&'w T> {
        loop {
            match self.events.next() {
                None => self.events = self.segments.next()?.events().iter(),
                event => return event,
            }
        }
    }
}

impl<T: 'static> std::iter::FusedIterator for EventIter<'_, T> {}

impl<T> fmt::Debug for EventIter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventIter").finish_non_exhaustive()
    }
}

impl<'w, T: 'static> IntoIterator for Events<'w, T> {
    type Item = &'w T;
    type IntoIter = EventIter<'w, T>;

    fn into_iter(self) -> EventIter<'w, T> {
        self.iter()
    }
}

impl<'w, T: 'static> IntoIterator for &Events<'w, T> {
    type Item = &'w T;
    type IntoIter = EventIter<'w, T>;

    fn into_iter(self) -> EventIter<'w, T> {
        self.iter()
    }
}

impl<T: Send + Sync + 'static> Param for Emit<'_, T> {
    type Source = ();
    type State = EmitState<T>;
    type Item<'w> = Emit<'w, T>;
    const CHANNEL: Channel = Channel::Emit(Label::of::<T>());
    const COUNTS_CHUNKS: bool = false;

    #[inline(always)]
    fn get<'w>(
        (): (),
        _: &'w EmitState<T>,
        list: &'w mut EventList<T>,
        _: CallInfo,
    ) -> Emit<'w, T> {
        Emit(list)
    }
}

/// Where the events of a run go. Those that have been sent are the world's state, not the parameter's.
pub struct EmitState<T>(Emitter, PhantomData<fn(T) -> T>);

keeps_nothing!([T: 'static] EmitState<T>);

/// All of `EmitState` that is not generic.
struct Emitter {
    stream: Arc<Stream>,
    position: u64,
    is_job: bool,
    spares: Spares<Blank>,
    /// The segment of the run, until `end` has filled it.
    unfilled: Option<Blank>,
    /// The same, until `post` has added it to the stream.
    unposted: Option<Arc<Segment>>,
}

impl Emitter {
    fn new(stream: Arc<Stream>, spares: Spares<Blank>) -> Self {
        Self { stream, position: 0, is_job: false, spares, unfilled: None, unposted: None }
    }

    fn open_segment(&mut self) -> Blank {
        let blank = self.spares.pop().unwrap_or_default();
        self.unposted = Some(Arc::clone(&blank.segment));
        blank
    }

    fn begin(&mut self, run: &RunSetup<'_>) {
        (self.position, self.is_job) = (self.stream.position(), run.is_job);
        // A job's place in the stream is taken before anyone knows whether it sends.
        self.unfilled = run.is_job.then(|| self.open_segment());
    }

    fn post(&mut self, sender: &Sender<'_, '_>) {
        let Some(segment) = self.unposted.take() else { return };
        let posting = match sender.origin.job {
            None => Posting::System(self.position),
            Some(_) => Posting::Job(sender.task),
        };
        self.stream.post(
            segment,
            &self.spares,
            posting,
            sender.core.storage().tables().vacancies(),
        );
    }
}

impl<T: Send + Sync + 'static> ParamState for EmitState<T> {
    type Batch = EventList<T>;
    type Output = ();

    fn new(setup: &mut Setup<'_>) -> Self {
        let stream = Stream::of(setup.core, Label::of::<T>());
        Self(Emitter::new(stream, setup.core.spares()), PhantomData)
    }

    fn fork(&self) -> Option<Self> {
        Some(Self(Emitter::new(Arc::clone(&self.0.stream), self.0.spares.clone()), PhantomData))
    }

    fn begin(&mut self, run: &RunSetup<'_>) {
        self.0.begin(run);
    }

    fn end(&mut self, batches: Batches<'_, EventList<T>>, (): ()) {
        let mut batches = batches.peekable();
        let has_sent = batches.peek().is_some_and(|first| !first.events.is_empty());
        if let Some(blank) =
            self.0.unfilled.take().or_else(|| has_sent.then(|| self.0.open_segment()))
        {
            blank.fill(batches);
        }
    }

    fn recycle(list: &mut EventList<T>) -> usize {
        list.bytes()
    }

    fn post(&mut self, sender: &mut Sender<'_, '_>) {
        self.0.post(sender);
    }

    fn abort(&mut self, _: Batches<'_, EventList<T>>) {
        self.0.unfilled = None;
        // A job's segment has a place in the stream in any case.
        self.0.unposted.take_if(|_| !self.0.is_job);
    }
}

impl<T: Send + Sync + 'static> Param for Events<'_, T> {
    type Source = ();
    type State = EventsState;
    type Item<'w> = Events<'w, T>;
    const CHANNEL: Channel = Channel::Events(Label::of::<T>());
    const COUNTS_CHUNKS: bool = false;

    #[inline(always)]
    fn get<'w>((): (), state: &'w EventsState, (): &'w mut (), _: CallInfo) -> Events<'w, T> {
        Events { segments: &state.unread, marker: PhantomData }
    }
}

/// A reader's place in its stream, and the events of the run.
pub struct EventsState {
    reader: Reader,
    unread: Vec<Arc<Segment>>,
}

impl ParamState for EventsState {
    type Batch = ();
    type Output = ();

    fn new(setup: &mut Setup<'_>) -> Self {
        let Channel::Events(label) = setup.channel else { misbound() };
        let reader = Reader::new(Stream::of(setup.core, label), setup.owner, setup.start);
        setup.readers.push(reader.clone());
        Self { reader, unread: Vec::new() }
    }

    fn fork(&self) -> Option<Self> {
        Some(Self { reader: self.reader.clone(), unread: Vec::new() })
    }

    fn begin(&mut self, run: &RunSetup<'_>) {
        self.reader.take(run.system_run, &mut self.unread);
    }

    fn end(&mut self, _: Batches<'_, ()>, (): ()) {
        self.unread.clear();
    }

    fn abort(&mut self, _: Batches<'_, ()>) {
        self.unread.clear();
    }
}

/// A save holds the place with the events.
impl WorldState for EventsState {
    type Image = Cursor;

    fn snapshot(&self) -> Result<Cursor, Error> {
        Ok(self.reader.cursor())
    }

    fn restore(&mut self, cursor: &mut Cursor) {
        self.reader.swap_cursor(cursor);
    }

    fn checksum(&self, _: &mut StateHasher) {}

    fn save(&self, _: &mut SaveWriter) -> Result<(), Error> {
        Ok(())
    }

    fn load(_: &SaveReader<'_>) -> Result<Option<Cursor>, Error> {
        Ok(None)
    }

    fn clear(&mut self) {}
}
