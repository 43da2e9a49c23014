//! A reader of `Added`, `Entered` or `Exited`: turns the notes of a watch into the entities that came and went.
//!
//! No note tells of an enabled bit. The reader of a filter that tests one therefore remembers who passed, and at its
//! turn compares that with the chunks in which a bit was set or a row moved.

use super::matcher::Matcher;
use super::row_filter::RowFilter;
use super::{NO_FILTERS, QueryState, RowSet, View};
use crate::access::{Sort, Term};
use crate::entity::{Entity, EntitySet};
use crate::storage::feed::{Happening, Inbox, Log, Note, Subscriber};
use crate::storage::{Archetype, RowTest, Storage, Subject};
use crate::util::origin::Origin;
use crate::world::WorldCore;

/// An entity that has stopped matching the filter of an [`Exited`](crate::Exited).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exit {
    /// It may be dead by now.
    pub entity: Entity,
    /// Whether it had also started to match since the reader's last run, which therefore never saw it.
    pub is_new: bool,
}

pub(crate) struct Reader {
    pub(crate) subscriber: Subscriber,
    /// For `Entered` and `Exited`: the filter's own query, and whether that tests enabled bits.
    filter: Option<(QueryState, bool)>,
    /// What its last turn found.
    pub(super) all_came: bool,
    pub(super) came: Vec<Entity>,
    pub(crate) went: Vec<Exit>,
    pub(crate) was_reset: bool,
    /// Kept for their memory.
    inbox: Inbox,
    fresh: EntitySet,
}

/// Fails the build unless a filter can be watched.
pub(crate) const fn check_watched(filter: Term) {
    assert!(
        filter.count(Sort::Change)
            + filter.count(Sort::Reader)
            + filter.count(Sort::Join)
            + filter.count(Sort::Order)
            == 0,
        "the filter of `Entered` or `Exited` cannot hold `Changed`, `Added`, `Entered`, a join or an order\nhelp: put \
         that beside `Entered<..>`, in a tuple"
    );
    assert!(
        filter.count(Sort::Local) == 0,
        "the filter of `Entered` or `Exited` cannot name a local component\nhelp: take `Added<T>` or `Removed<T>` of it"
    );
}

impl Reader {
    /// `term` is an `Added` or an `Entered`.
    pub(crate) fn new(storage: &Storage, term: Term, name: (String, Origin)) -> Self {
        let (subject, filter) = match term {
            Term::Added(ty) => (Subject::Gains(ty), None),
            Term::Entered(&filter) => {
                let test = Test {
                    matcher: Matcher::new(vec![filter], Vec::new()),
                    numbering: 0,
                    tests: Vec::new(),
                };
                (
                    Subject::Filter(Box::new(test)),
                    Some((QueryState::new(vec![filter]), filter.may_test_bits())),
                )
            }
            _ => unreachable!("no other term reads"),
        };
        Self::of(
            storage.watch(term, || (subject, Log::default()), |feed| Subscriber::new(feed, name)),
            filter,
        )
    }

    fn of(subscriber: Subscriber, filter: Option<(QueryState, bool)>) -> Self {
        let (came, went, inbox, fresh) = Default::default();
        Self { subscriber, filter, all_came: false, came, went, was_reset: false, inbox, fresh }
    }

    /// One with the same place, for a run that may overlap with this one's.
    pub(crate) fn fork(&self) -> Self {
        Self::of(
            self.subscriber.clone(),
            self.filter.as_ref().map(|(rows, tests_bits)| (rows.duplicate(), *tests_bits)),
        )
    }

    #[track_caller]
    pub(crate) fn take_turn(&mut self, core: &WorldCore) {
        let tests_bits = self.filter.as_ref().is_some_and(|(_, tests_bits)| *tests_bits);
        self.filter
            .iter()
            .filter(|_| tests_bits)
            .for_each(|(rows, _)| core.wait_for_accesses(rows.accesses()));
        core.storage().flush_watches();
        self.subscriber.swap(&mut self.inbox);
        let Self { subscriber, filter, all_came, came, went, was_reset, inbox, fresh } = self;
        let (is_first, (passed, seen)) =
            (!std::mem::replace(&mut inbox.has_read, true), &mut inbox.passed);
        (*all_came, *was_reset) =
            (is_first && filter.is_none(), std::mem::take(&mut inbox.was_reset));
        came.clear();
        went.clear();
        if is_first {
            passed.clear();
        }
        let is_seen = |note: &&Note| !(note.entity.is_local() && core.activity.is_simulating);
        for note in inbox.unread.iter().flat_map(|log| &log.notes).filter(is_seen) {
            let entity = note.entity;
            match note.what {
                Happening::Came if filter.is_none() || fresh.insert(entity) => came.push(entity),
                what @ (Happening::Went | Happening::WentUnseen) => {
                    let (is_fresh, was_known) =
                        (fresh.remove(entity) || is_first, passed.remove(entity));
                    let is_listed =
                        was_known || what == Happening::Went && (is_fresh || !tests_bits);
                    went.extend(
                        is_listed.then_some(Exit { entity, is_new: is_fresh && !was_known }),
                    );
                }
                Happening::Came | Happening::Hidden | Happening::Nothing => {}
            }
        }
        subscriber.release(&mut inbox.unread);
        if let Some((rows, _)) = filter {
            came.retain(|&entity| !(is_first || tests_bits) && fresh.contains(entity));
            if is_first || tests_bits {
                rows.refresh(core.storage());
                let since = if is_first { 0 } else { *seen - 1 };
                compare(
                    rows.view(core.storage(), &NO_FILTERS, (core.version(), since)),
                    |entity, passes| match passes {
                        true if !tests_bits || passed.insert(entity) => came.push(entity),
                        false if passed.remove(entity) => went.push(Exit { entity, is_new: false }),
                        _ => {}
                    },
                );
                *seen = core.version();
            }
        }
        fresh.clear();
        subscriber.swap(inbox);
    }
}

/// Says of each entity in a chunk that has had a bit set or a row moved whether it matches.
fn compare(view: View<'_>, mut visit: impl FnMut(Entity, bool)) {
    for table in view.tables() {
        let tested = view.query_state.tested_bits(table.archetype);
        let lists = || {
            tested.iter().filter_map(|&it| table.columns[it].flips.as_deref()).chain([&table.order])
        };
        for first in (0..table.chunk_count()).step_by(64) {
            let window = first..table.chunk_count().min(first + 64);
            let changed = lists()
                .fold(0, |mask, versions| mask | versions.changed(window.clone(), view.since));
            for chunk in RowSet(changed.into()).map(|bit| first + bit) {
                let (passing, entities) =
                    (view.rows_in(table, chunk), &table.entities()[table.rows_of(chunk)]);
                entities
                    .iter()
                    .enumerate()
                    .for_each(|(row, &entity)| visit(entity, passing >> row & 1 != 0));
            }
        }
    }
}

/// A filter, as the row movers ask it.
struct Test {
    matcher: Matcher,
    numbering: u64,
    /// By archetype.
    tests: Vec<Option<RowFilter>>,
}

impl RowTest for Test {
    fn verdict(&mut self, (numbering, id): (u64, u32), archetype: &Archetype) -> Option<bool> {
        if std::mem::replace(&mut self.numbering, numbering) != numbering {
            self.tests.clear();
        }
        self.tests.resize(self.tests.len().max(id as usize + 1), None);
        match self.tests[id as usize].get_or_insert_with(|| self.matcher.test(archetype)) {
            RowFilter::Always => Some(true),
            RowFilter::Never => Some(false),
            _ => None,
        }
    }

    fn passes(&self, id: u32, is_enabled: &dyn Fn(usize) -> bool) -> bool {
        let single = |test: &RowFilter| match *test {
            RowFilter::Enabled(column) => is_enabled(column).into(),
            RowFilter::Disabled(column) => (!is_enabled(column)).into(),
            _ => unreachable!("a watched filter tests only bits"),
        };
        self.tests[id as usize].as_ref().is_some_and(|test| test.reduce(&single) & 1 != 0)
    }
}
