//! Commands and events as parameters.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::{Args, Drawer, Param, Slot, misbound};
use crate::access::Need;
use crate::commands::{CommandList, EndOfTick, PlaybackPoint};
use crate::events::{EventList, Segment, list_of};
use crate::name::Label;
use crate::world::Version;

/// Records commands that are played at the point `P`, by default at the [end of the tick](EndOfTick).
/// It derefs to a [`CommandList`].
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Health(i32);
/// #[system(parallel)]
/// fn reap(entity: Entity, health: &Health, mut commands: Commands) {
///     if health.0 <= 0 {
///         commands.despawn(entity);
///     }
/// }
/// ```
pub struct Commands<'w, P = EndOfTick> {
    list: &'w mut CommandList,
    first_lane: u64,
    marker: PhantomData<fn() -> P>,
}

// SAFETY: It reaches only its own drawer.
unsafe impl<P: PlaybackPoint> Param for Commands<'_, P> {
    type Item<'w> = Commands<'w, P>;
    const NEED: Need = Need::Commands(Label::of::<P>());

    #[inline(always)]
    unsafe fn get<'w>(args: &mut Args<'w>) -> Self::Item<'w> {
        let (&Slot::Commands { first_lane, ref ids, .. }, Drawer::Commands(list)) = args.next()
        else {
            misbound()
        };
        list.begin(ids, first_lane, args.batch);
        list.since = Version(args.scope.since);
        Commands { list, first_lane, marker: PhantomData }
    }

    #[inline(always)]
    unsafe fn lend<'a>(commands: &'a mut Self::Item<'_>, chunk: usize) -> Self::Item<'a> {
        commands.list.enter(commands.first_lane + chunk as u64);
        Commands { list: commands.list, first_lane: commands.first_lane, marker: PhantomData }
    }
}

impl<P> Deref for Commands<'_, P> {
    type Target = CommandList;

    #[inline(always)]
    fn deref(&self) -> &CommandList {
        self.list
    }
}

impl<P> DerefMut for Commands<'_, P> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut CommandList {
        self.list
    }
}

impl<P> fmt::Debug for Commands<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.list.fmt(f)
    }
}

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
/// ```
pub struct Emit<'w, T>(&'w mut EventList<T>);

impl<T> Emit<'_, T> {
    /// Sends an event.
    #[inline]
    pub fn send(&mut self, event: T) {
        self.0.events.push(event);
    }

    /// Sends an event that comes before those of this run with a higher key or with none.
    pub fn send_keyed(&mut self, sort_key: usize, event: T) {
        self.0.push_keyed(sort_key, event);
    }
}

// SAFETY: It reaches only its own drawer.
unsafe impl<T: Send + Sync + 'static> Param for Emit<'_, T> {
    type Item<'w> = Emit<'w, T>;
    const NEED: Need = Need::Emit(Label::of::<T>());

    #[inline(always)]
    unsafe fn get<'w>(args: &mut Args<'w>) -> Self::Item<'w> {
        let (_, Drawer::Events(list)) = args.next() else { misbound() };
        Emit(list_of(list))
    }

    #[inline(always)]
    unsafe fn lend<'a>(emit: &'a mut Self::Item<'_>, _chunk: usize) -> Self::Item<'a> {
        Emit(emit.0)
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
pub struct Events<'w, T> {
    segments: &'w [Arc<Segment>],
    marker: PhantomData<fn(T) -> T>,
}

impl<'w, T: 'static> Events<'w, T> {
    /// The events, oldest first.
    #[inline]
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

// SAFETY: It reaches only segments that have been filled, and are never written again.
unsafe impl<T: Send + Sync + 'static> Param for Events<'_, T> {
    type Item<'w> = Events<'w, T>;
    const NEED: Need = Need::Events(Label::of::<T>());

    #[inline(always)]
    unsafe fn get<'w>(args: &mut Args<'w>) -> Self::Item<'w> {
        let Slot::Events { unread, .. } = args.next_slot() else { misbound() };
        Events { segments: unread, marker: PhantomData }
    }

    #[inline(always)]
    unsafe fn lend<'a>(events: &'a mut Self::Item<'_>, _chunk: usize) -> Self::Item<'a> {
        Events { segments: events.segments, marker: PhantomData }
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
