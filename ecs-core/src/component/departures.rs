//! Lets a long list of sources lose entries in constant time, and closes the gaps when it is next read.
//!
//! A departure is only noted. The first read after some makes a copy without them, which any thread may do,
//! and the next change takes that copy over.

use std::sync::OnceLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::link::SourceElement;
use crate::entity::Entity;

/// Up to this length an entry is taken out at once.
const SHORT: usize = 64;

/// What a buffer keeps beside its elements.
pub trait Gaps<T>: Default + Send + Sync {
    /// The elements that count.
    fn closed<'a>(&'a self, all: &'a [T]) -> &'a [T];
}

impl<T> Gaps<T> for () {
    #[inline(always)]
    fn closed<'a>(&'a self, all: &'a [T]) -> &'a [T] {
        all
    }
}

/// The sources that have left a list, and still stand in it.
pub struct Departures<T>(Option<Box<Pending<T>>>);

struct Pending<T> {
    count: usize,
    closed: OnceLock<Vec<T>>,
    /// How many of each source's entries have gone, from the first on, and the memory for `closed` and for a sieve.
    work: Mutex<(FxHashMap<Entity, u32>, Vec<T>, Vec<bool>)>,
}

impl<T> Default for Departures<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: SourceElement> Gaps<T> for Departures<T> {
    #[inline(always)]
    fn closed<'a>(&'a self, all: &'a [T]) -> &'a [T] {
        match &self.0 {
            Some(pending) if pending.count > 0 => pending.close(all),
            _ => all,
        }
    }
}

impl<T: SourceElement> Pending<T> {
    #[cold]
    fn close(&self, all: &[T]) -> &[T] {
        self.closed.get_or_init(|| {
            let (gone, spare, sieve) = &mut *self.work.lock();
            // It spares most of those that stay the look into the map.
            let mask = (16 * gone.len()).next_power_of_two() - 1;
            sieve.clear();
            sieve.resize(mask + 1, false);
            gone.keys().for_each(|source| sieve[source.index() as usize & mask] = true);
            let (sieve, mut rest) = (&sieve[..=mask], all);
            while let Some(place) =
                rest.iter().position(|it| sieve[it.far().index() as usize & mask])
            {
                let count = gone.get_mut(&rest[place].far()).filter(|count| **count > 0);
                let stays = count.map(|count| *count -= 1).is_none();
                spare.extend_from_slice(&rest[..place + usize::from(stays)]);
                rest = &rest[place + 1..];
            }
            spare.extend_from_slice(rest);
            gone.clear();
            std::mem::take(spare)
        })
    }
}

impl<T: SourceElement> Departures<T> {
    pub(super) fn count(&self) -> usize {
        self.0.as_ref().map_or(0, |pending| pending.count)
    }

    /// Takes over the copy that a read has made, if there is one.
    #[inline]
    pub(super) fn settle(&mut self, all: &mut SmallVec<T::Inline>) {
        if let Some(pending) = &mut self.0
            && let Some(mut closed) = pending.closed.take()
        {
            all.clear();
            all.extend_from_slice(&closed);
            closed.clear();
            (pending.count, pending.work.get_mut().1) = (0, closed);
        }
    }

    /// `source` is in the list.
    pub(super) fn note(&mut self, all: &mut SmallVec<T::Inline>, source: Entity) {
        self.settle(all);
        if all.last().is_some_and(|last| last.far() == source) {
            all.pop();
        } else if self.count() == 0 && all.len() <= SHORT {
            let place = all.iter().position(|it| it.far() == source);
            place.into_iter().for_each(|place| _ = all.remove(place));
        } else {
            let new = || Pending { count: 0, closed: OnceLock::new(), work: Mutex::default() };
            let pending = self.0.get_or_insert_with(|| Box::new(new()));
            *pending.work.get_mut().0.entry(source).or_default() += 1;
            pending.count += 1;
        }
        if self.count() * 2 > all.len() {
            self.closed(all);
            self.settle(all);
        }
    }
}
