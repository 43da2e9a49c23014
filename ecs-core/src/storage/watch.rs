//! Notes which entities gain and lose what readers watch.
//!
//! The row movers report each move here, so a watch changes neither the way that a change takes nor the order of
//! rows. Each watch gathers a log of its own, and hands it to its [`Feed`] once the change is complete. A value that
//! a log has taken is no longer its table's, which therefore does not drop it.

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::feed::{Feed, Happening, Log, Note};
use super::{Archetype, Storage};
use crate::access::Term;
use crate::component::ComponentType;
use crate::entity::Entity;
use crate::util::panics::Panics;

type Ty = &'static ComponentType;

/// The filter of a watch, as the layer of queries knows it.
pub(crate) trait RowTest: Send + Sync {
    /// Whether rows of the archetype pass, or `None` if enabled bits decide. The numbers name it.
    fn verdict(&mut self, name: (u64, u32), archetype: &Archetype) -> Option<bool>;
    /// For a row of an archetype that has just had no verdict.
    fn passes(&self, id: u32, is_enabled: &dyn Fn(usize) -> bool) -> bool;
}

pub(crate) enum Subject {
    /// Entities that gain the type.
    Gains(Ty),
    /// Those that gain or lose it, with the lost values.
    Losses(Ty),
    /// Those that start or stop passing.
    Filter(Box<dyn RowTest>),
}

pub(super) struct Watch {
    /// Watches with one key are the same.
    key: Term,
    pub(super) subject: Subject,
    pub(super) log: Log,
    /// The length of the log when the step began.
    step_from: usize,
    pub(super) feed: Arc<Feed>,
}

#[derive(Default)]
pub(super) struct Watches {
    /// Systems add to it while jobs share the storage.
    pub(super) list: Mutex<Vec<Watch>>,
    is_active: AtomicBool,
    /// Whether a watch was added since `Disposal::taken` was listed.
    has_grown: AtomicBool,
    /// Whether the change under way has noted all its moves beforehand.
    pub(super) is_muted: bool,
    /// How many steps are open, each within the last.
    steps: usize,
    /// What a save has held for readers that are still to come.
    #[cfg(feature = "serde")]
    pub(super) loaded: Mutex<Vec<super::unread::LoadedInbox>>,
}

/// What becomes of the values that a change does away with.
#[derive(Default)]
pub(super) struct Disposal {
    panics: Panics,
    /// The types whose lost values are in a log.
    pub(super) taken: SmallVec<[TypeId; 2]>,
}

impl std::ops::Deref for Disposal {
    type Target = Panics;

    fn deref(&self) -> &Panics {
        &self.panics
    }
}

impl std::ops::DerefMut for Disposal {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Panics {
        &mut self.panics
    }
}

impl Storage {
    /// Calls `join` with the feed of the watch that has this key, which is made if there is none.
    pub(crate) fn watch<R>(
        &self,
        key: Term,
        make: impl FnOnce() -> (Subject, Log),
        join: impl FnOnce(&Arc<Feed>) -> R,
    ) -> R {
        self.flush_watches();
        let mut list = self.watches.list.lock();
        if let Some(watch) = list.iter().find(|watch| watch.key == key) {
            return join(&watch.feed);
        }
        let (subject, log) = make();
        let is_local = matches!(subject, Subject::Gains(ty) | Subject::Losses(ty) if ty.is_local());
        let feed = Arc::new(Feed::new(log.like(), is_local));
        self.watches.is_active.store(true, Relaxed);
        self.watches.has_grown.store(true, Relaxed);
        join(&list.push_mut(Watch { key, subject, log, step_from: 0, feed }).feed)
    }

    #[inline(always)]
    pub(crate) fn is_watched(&self) -> bool {
        self.watches.is_active.load(Relaxed)
    }

    /// Before a change is noted: forgets the watches that have no reader left, and lists the types that are taken.
    /// A plan's rows still hold the values that were taken when it was made, so both wait for its end.
    #[inline]
    pub(super) fn update_watches(&mut self) {
        if self.has_plan() || self.watches.steps > 0 && !*self.watches.has_grown.get_mut() {
            return;
        }
        let (Watches { list, is_active, has_grown, .. }, disposal) =
            (&mut self.watches, &mut self.tables.panics);
        let list = list.get_mut();
        if std::mem::take(has_grown.get_mut()) || list.iter().any(|watch| watch.feed.is_closed()) {
            list.extract_if(.., |watch| watch.feed.is_closed())
                .for_each(|watch| disposal.hold(|| drop(watch)));
            let taken = |watch: &Watch| {
                if let Subject::Losses(ty) = watch.subject { Some(ty.id()) } else { None }
            };
            disposal.taken = list.iter().filter_map(taken).collect();
            *is_active.get_mut() = !list.is_empty();
        }
    }

    /// Notes a new edge of a link or a new local value, or with `value` a lost one. What no log takes is dropped.
    pub(crate) fn note_edge<R: 'static>(
        &mut self,
        holder: Ty,
        (source, target): (Entity, Entity),
        mut value: Option<R>,
    ) {
        let (is_gain, is_prefab) =
            (value.is_none(), self.row_of(source).is_some_and(|(it, _)| it.flags.prefab));
        let other = if holder.options.buffer { target } else { Entity::NULL };
        for Watch { subject, log, .. } in self.watches.list.get_mut() {
            match *subject {
                Subject::Gains(ty) | Subject::Losses(ty) if ty == holder && is_gain => {
                    log.notes.push(Note { entity: source, other, what: Happening::Came })
                }
                Subject::Losses(ty) if ty == holder && !is_prefab && log.take_loose(&mut value) => {
                    log.notes.push(Note { entity: source, other, what: Happening::Went });
                }
                _ => {}
            }
        }
        self.tables.panics.hold(|| drop(value));
    }

    /// After a change: hands the logs over and resumes a panic that was held back, unless a step is open.
    #[inline(always)]
    pub(super) fn conclude(&mut self) {
        if self.is_watched() && self.watches.steps == 0 && !self.has_plan() {
            self.watches.list.get_mut().iter_mut().for_each(Watch::flush);
        }
        if self.tables.panics.is_holding() && self.watches.steps == 0 {
            self.tables.panics.resume();
        }
    }

    /// Hands over what a change that panicked has left in the logs.
    pub(crate) fn flush_watches(&self) {
        if self.is_watched() && self.watches.steps == 0 && !self.has_plan() {
            self.watches.list.lock().iter_mut().for_each(Watch::flush);
        }
    }

    /// Makes the changes until `end_step` count as one: no reader learns of a state between them, and the panics of
    /// destructors wait for its end.
    #[inline]
    pub(crate) fn begin_step(&mut self) {
        if self.watches.steps == 0 && self.is_watched() {
            self.update_watches();
            self.watches
                .list
                .get_mut()
                .iter_mut()
                .for_each(|watch| watch.step_from = watch.log.notes.len());
        }
        self.watches.steps += 1;
    }

    /// Returns the panics that were held back, if this was the outermost step.
    #[inline]
    pub(crate) fn end_step(&mut self) -> Option<Panics> {
        self.watches.steps -= 1;
        if self.watches.steps > 0 {
            return None;
        }
        let panics = std::mem::take(&mut *self.tables.panics);
        self.watches.list.get_mut().iter_mut().for_each(Watch::cancel_within_step);
        self.conclude();
        Some(panics)
    }

    pub(crate) fn is_in_step(&self) -> bool {
        self.watches.steps > 0
    }

    pub(crate) fn panics(&mut self) -> &mut Panics {
        &mut self.tables.panics
    }

    /// For a restore: what has happened so far counts no longer, unless it was to a local component.
    pub(crate) fn restart_watches(&mut self) {
        for watch in self.watches.list.get_mut().iter_mut().filter(|it| !it.feed.is_local) {
            watch.flush();
            self.tables.panics.hold(|| watch.feed.restart());
        }
    }

    /// The feeds, for the check of their backlogs.
    pub(crate) fn each_feed(&self, mut visit: impl FnMut(&Feed)) {
        self.watches.list.lock().iter().for_each(|watch| visit(&watch.feed));
    }
}

impl Watch {
    #[inline]
    fn flush(&mut self) {
        if !self.log.notes.is_empty() {
            self.feed.append(&mut self.log);
            self.step_from = 0;
        }
    }

    /// Takes back what came and went within the step, and for a filter also what went and came back.
    fn cancel_within_step(&mut self) {
        let notes = &mut self.log.notes[self.step_from..];
        let came = notes.iter().filter(|note| note.what == Happening::Came).count();
        if came == 0 || came == notes.len() {
            return;
        }
        let is_filter = matches!(self.subject, Subject::Filter(_));
        let cancels = |earlier: Happening, later: Happening| match (earlier, later) {
            (Happening::Came, Happening::Went) => true,
            (Happening::Went, Happening::Came) => is_filter,
            _ => false,
        };
        // Few notes are searched, so that a small step allocates nothing.
        let (is_few, mut last) = (notes.len() <= 16, FxHashMap::default());
        for place in 0..notes.len() {
            let key = |note: &Note| (note.entity, note.other);
            let earlier = match is_few {
                true => notes[..place].iter().rposition(|it| key(it) == key(&notes[place])),
                false => last.insert(key(&notes[place]), place),
            };
            if let Some(earlier) = earlier.filter(|&it| cancels(notes[it].what, notes[place].what))
            {
                for note in notes.get_disjoint_mut([earlier, place]).expect("two notes") {
                    note.what = if note.what == Happening::Went {
                        Happening::Hidden
                    } else {
                        Happening::Nothing
                    };
                }
            }
        }
    }
}
