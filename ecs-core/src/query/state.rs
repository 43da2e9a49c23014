//! The cached answer to "which tables match, and where are their columns".
//!
//! Each archetype is judged once. The list of matching tables that have rows follows the storage's
//! journal of changes entry by entry, and is only built anew when the journal does not reach back.

use std::any::TypeId;
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use parking_lot::{Mutex, ReentrantMutex};
use smallvec::SmallVec;

use super::DynamicQuery;
use super::cursor::{Cursor, Source, Touch};
use super::lookahead::Lookahead;
use super::matcher::Matcher;
use super::order::Order;
use super::row_filter::RowFilter;
use super::specials::Special;
use super::survey::Survey;
use crate::access::{AccessItem, AccessKind, Term, accesses_of_terms};
use crate::component::ComponentType;
use crate::storage::{Archetype, ColumnPtr, EpochOf, Storage, TableChange, Transition};
use crate::util::type_list::TypeList;
use crate::world::WorldCell;

/// How many variants for other run-time conditions a query state keeps.
const MAX_OTHERS: usize = 64;
/// To list this many tables anew is cheaper than to follow the journal, as `add_remove_query` shows.
const SHORT_LIST: usize = 4;

/// A matching table that has rows.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Match {
    pub(super) table: u32,
    /// Where its sources start.
    pub(super) sources: u32,
    archetype: u32,
    /// Whether it takes bits or versions to tell which of its rows match.
    pub(super) is_tested: bool,
}

impl Match {
    /// For a place in the list that is about to be filled.
    const fn vacant(archetype: u32) -> Self {
        Self { table: u32::MAX, sources: 0, archetype, is_tested: false }
    }
}

/// The way from a table's id to its sources. It is their address, with the lowest bit set if rows
/// have to be tested, so that a lookup by entity takes one branch. The benchmark's `random_get` shows
/// what that saves.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Route(usize);

impl Route {
    /// For a table that does not match.
    const NONE: Self = Self(1);

    /// The address of the sources, if every row matches.
    #[inline(always)]
    pub(super) fn direct(self) -> Option<usize> {
        (self.0 & 1 == 0).then_some(self.0)
    }

    /// The address of the sources, if the table matches.
    #[inline(always)]
    pub(super) fn sources(self) -> Option<usize> {
        (self != Self::NONE).then_some(self.0 & !1)
    }
}

/// How a matching archetype is read.
struct ArchetypeMatch {
    test: RowFilter,
    /// The columns whose enabled bits it tests.
    tested_bits: Vec<usize>,
    /// Whether its test can tell the rows of one chunk apart.
    tests_single_rows: bool,
    /// For each source, its `column` and whether that is one.
    sources: Vec<(usize, bool)>,
    lookahead: Lookahead,
}

#[derive(Default)]
pub(crate) struct QueryState {
    terms: Vec<Term>,
    narrowed_by: Option<DynamicQuery>,
    /// The query states for other conditions that the program still keeps, and for none.
    others: Vec<QueryState>,
    /// An entity matches if one of these accepts it.
    matchers: Vec<Matcher>,
    /// What can happen to an entity that makes it match.
    pub(super) ways_in: Vec<(TypeId, Transition)>,
    /// By archetype.
    fits: Vec<Option<Box<ArchetypeMatch>>>,
    fitting: Vec<u64>,
    /// The least shift of those that fit.
    pub(super) least_shift: Option<u32>,
    /// The storage and its epoch when the rest was brought up to date.
    built_at: EpochOf,
    /// Tells this list of matches from every other, of this query state or not. It is never zero.
    listing: u64,
    /// The storage's numbering of archetypes that `fits` goes by.
    numbering: u64,
    /// By archetype, and within one as the storage lists its tables.
    pub(super) matches: Vec<Match>,
    /// How many of them are tested.
    tested: usize,
    /// The table and sources of the first match, if its rows need no test. It spares a `Single` the list.
    plain_first: Option<(u32, u32)>,
    /// By table.
    pub(super) routes: Vec<Route>,
    /// A block of `stride` for each match, in no particular order, and the blocks that are free.
    pub(super) sources: Vec<Source>,
    stride: usize,
    free_sources: Vec<u32>,
    /// What its terms read and write.
    accesses: Vec<AccessItem>,
    /// The types whose versions may be read, since their writers are waited for.
    watched: TypeList,
    pub(crate) writes_bits: bool,
    pub(super) managed: Option<&'static ComponentType>,
    /// A local component that its terms name.
    pub(super) local: Option<&'static ComponentType>,
    /// Whether it requires one that no entity has.
    lacks_local: bool,
    /// A type whose writing can make more rows of a chunk match.
    pub(super) tests_own_writes: Option<&'static ComponentType>,
    /// What each of the matchers' `specials` needs.
    pub(super) specials: Vec<Special>,
    /// The term that orders it, and the order as it was last worked out. A key's code that comes back here panics.
    pub(super) order: Option<(Term, ReentrantMutex<RefCell<Arc<Order>>>)>,
    /// Kept for `Distinct`: its last round, and a mark per entity index.
    pub(super) taken: Mutex<(u8, Vec<AtomicU8>)>,
}

impl QueryState {
    /// A query state for the conjunction of `terms`. It must be refreshed before use.
    pub(crate) fn new(terms: Vec<Term>) -> Self {
        let mut query_state =
            Self { matchers: vec![Matcher::new(terms.clone(), Vec::new())], ..Self::default() };
        let mut found = Survey::default();
        found.add(&terms, false);
        // Flipping a bit stamps the version too, so the writers of the bits must be waited for.
        let accesses = accesses_of_terms(&terms);
        let waits_for_bits = |ty: &ComponentType| {
            accesses.iter().any(|access| access.key() == (ty.id(), AccessKind::Bits))
        };
        query_state.watched = found
            .read
            .iter()
            .filter(|ty| !ty.options.enableable || waits_for_bits(ty))
            .map(|ty| ty.id())
            .collect();
        query_state.tests_own_writes = found.tests_own_writes();
        query_state.ways_in = query_state.matchers[0].ways_in().collect();
        (query_state.writes_bits, query_state.managed) = (found.writes_bits, found.managed);
        query_state.local = terms.iter().find_map(|term| term.find_local());
        query_state.stride = found.sources;
        query_state.listing = u64::MAX;
        query_state.specials =
            query_state.matchers[0].specials.iter().map(|&term| Special::new(term)).collect();
        query_state.order = terms
            .iter()
            .find_map(|term| term.order())
            .map(|term| (term, ReentrantMutex::default()));
        query_state.accesses = accesses;
        Self { terms, ..query_state }
    }

    pub(crate) fn matching_nothing() -> Self {
        Self { matchers: Vec::new(), ..Self::new(Vec::new()) }
    }

    pub(crate) fn accesses(&self) -> &[AccessItem] {
        &self.accesses
    }

    /// The same query state with nothing cached.
    pub(crate) fn duplicate(&self) -> Self {
        if self.matchers.is_empty() {
            return Self::matching_nothing();
        }
        Self {
            specials: self.specials.iter().map(Special::duplicate).collect(),
            ..Self::new(self.terms.clone())
        }
    }

    /// Adds run-time conditions, in place of any earlier ones. Returns whether they differ.
    #[inline]
    pub(crate) fn narrow(&mut self, query: Option<&DynamicQuery>) -> bool {
        let differ = !self.is_narrowed_by(query);
        if differ {
            self.replace_conditions(query);
        }
        differ
    }

    #[inline]
    fn is_narrowed_by(&self, query: Option<&DynamicQuery>) -> bool {
        match (&self.narrowed_by, query) {
            (Some(old), Some(new)) => old.is(new),
            (old, new) => old.is_none() && new.is_none(),
        }
    }

    #[cold]
    fn replace_conditions(&mut self, query: Option<&DynamicQuery>) {
        let query_state = match self.others.iter().position(|other| other.is_narrowed_by(query)) {
            Some(index) => self.others.remove(index),
            None if self.matchers.is_empty() && self.narrowed_by.is_none() => return,
            None => query.map_or_else(|| self.duplicate(), |query| self.narrowed(query)),
        };
        let mut old = std::mem::replace(self, query_state);
        self.others = std::mem::take(&mut old.others);
        self.others.push(old);
        self.others.retain(|other| other.narrowed_by.as_ref().is_none_or(DynamicQuery::is_shared));
        // Several query states may keep each other's conditions alive.
        if self.others.len() > MAX_OTHERS {
            self.others.remove(0);
        }
    }

    fn narrowed(&self, query: &DynamicQuery) -> Self {
        let matchers = query.matchers(&self.terms);
        let gone: Option<Vec<_>> = matchers.iter().map(Matcher::gone_with_despawn).collect();
        if let Some([ty, ..]) = gone.as_deref() {
            panic!(
                "the query can match nothing, because a `Despawned` entity has lost its `{ty}`\nhelp: copy what you need of it into a cleanup component while the entity lives"
            );
        }
        let mut found = Survey::default();
        found.add(&self.terms, false);
        query.terms().for_each(|(term, in_or)| found.add(&[term], in_or));
        Self {
            narrowed_by: Some(query.clone()),
            tests_own_writes: found.tests_own_writes(),
            ways_in: matchers.iter().flat_map(Matcher::ways_in).collect(),
            matchers,
            ..self.duplicate()
        }
    }

    /// What the run-time conditions read. `WriteGroups` on one side tests what the other writes.
    #[cold]
    pub(crate) fn accesses_of_conditions(&self) -> Vec<AccessItem> {
        let Some(query) = &self.narrowed_by else { return Vec::new() };
        let typed = Matcher::new(self.terms.clone(), Vec::new());
        let groups = self.matchers.iter().flat_map(Matcher::tested_groups);
        let groups = groups
            .filter(|ty| typed.tested_groups().all(|other| other != *ty))
            .map(|ty| AccessItem { label: ty.label, kind: AccessKind::GroupBits, write: false });
        // One term at a time, as there may be any number.
        query.terms().flat_map(|(term, _)| accesses_of_terms(&[term])).chain(groups).collect()
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn check_watched(&self, ty: &ComponentType) {
        if self.watched.position(ty.id()).is_none() {
            unwatched(ty);
        }
    }

    /// Whether only despawned entities can match.
    pub(super) fn wants_despawned(&self) -> bool {
        self.matchers.iter().all(Matcher::wants_despawned)
    }

    /// Whether a match may have rows that enabled bits rule out.
    pub(crate) fn tests_bits(&self) -> bool {
        self.fits.iter().flatten().any(|fit| fit.tests_single_rows)
    }

    /// Whether an archetype matches, whatever its rows.
    #[inline]
    pub(super) fn fits(&self, archetype: u32) -> bool {
        self.fits.get(archetype as usize).is_some_and(Option::is_some)
    }

    #[inline]
    pub(super) fn test(&self, archetype: u32) -> &RowFilter {
        self.fits[archetype as usize].as_ref().map_or(&RowFilter::Never, |fit| &fit.test)
    }

    /// Whether the test of an archetype can tell the rows of one chunk apart.
    #[inline]
    pub(super) fn reads_bits(&self, archetype: u32) -> bool {
        self.fits[archetype as usize].as_ref().is_some_and(|fit| fit.tests_single_rows)
    }

    #[inline]
    pub(super) fn tested_bits(&self, archetype: u32) -> &[usize] {
        self.fits[archetype as usize].as_ref().map_or(&[], |fit| &fit.tested_bits)
    }

    #[inline(always)]
    pub(super) fn lookahead(&self, archetype: u32) -> Option<&Lookahead> {
        Some(&self.fits.get(archetype as usize)?.as_ref()?.lookahead)
    }

    /// Whether a matching archetype has entities.
    #[inline]
    pub(crate) fn has_rows(&self) -> bool {
        !self.matches.is_empty() && !self.lacks_local
    }

    /// The table that matches, if there is one and all its rows do.
    #[inline(always)]
    pub(crate) fn sole_table(&self) -> Option<u32> {
        if let [Match { table, is_tested: false, .. }] = self.matches[..] {
            Some(table)
        } else {
            None
        }
    }

    /// The first row, where it takes no test to see that it matches. A matching table has a row.
    #[inline(always)]
    pub(crate) fn plainly_first<'w>(
        &'w self,
        storage: &'w Storage,
        version: u64,
    ) -> Option<Cursor<'w>> {
        let (table, first) = self.plain_first?;
        let (table, sources) =
            (storage.table(table), self.sources.as_ptr().wrapping_add(first as usize));
        Some(Cursor { table, sources, touch: Touch::Row(0), version, of: (storage, self) })
    }

    /// Whether it takes bits or versions to tell which rows match.
    #[inline(always)]
    pub(crate) fn tests_rows(&self) -> bool {
        self.tested > 0
    }

    #[inline(always)]
    pub(crate) fn is_refreshed(&self, storage: &Storage) -> bool {
        self.built_at == storage.tables().epoch.now()
    }

    /// In a debug build, panics unless it is refreshed and the cell has all its access.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(crate) fn debug_assert_ready(&self, world: &WorldCell<'_>) {
        debug_assert!(self.is_refreshed(world.storage()), "the query state is out of date");
        world.debug_assert_accesses(&self.accesses);
    }

    /// Catches up with `storage`, which must be the same one every time.
    #[inline(always)]
    pub(crate) fn refresh(&mut self, storage: &Storage) {
        if !self.is_refreshed(storage) {
            self.catch_up(storage);
        }
    }

    #[inline(always)]
    pub(super) fn listing(&self) -> u64 {
        self.listing
    }

    /// Replaces `found` by the matches among `tables`, in the order of iteration.
    pub(super) fn list_matches(
        &self,
        storage: &Storage,
        tables: impl Iterator<Item = u32>,
        found: &mut Vec<Match>,
    ) {
        assert!(self.is_refreshed(storage), "the query state is out of date");
        let place = |table: u32| {
            self.routes.get(table as usize)?.sources()?;
            Some(self.first_of(storage.table(table).archetype) + storage.tables().position(table))
        };
        let mut places: SmallVec<[usize; 16]> = tables.filter_map(place).collect();
        places.sort_unstable();
        found.clear();
        found.extend(places.iter().map(|&place| self.matches[place]));
    }

    /// Catches up with the archetypes alone, which is all that `fits` needs.
    #[inline]
    pub(super) fn judge_archetypes(&mut self, storage: &Storage) {
        if std::mem::replace(&mut self.numbering, storage.numbering()) != storage.numbering() {
            self.fits.clear();
            self.fitting.clear();
            self.least_shift = None;
        }
        self.fitting.resize(storage.archetypes().len().div_ceil(64), 0);
        for (index, archetype) in storage.archetypes().iter().enumerate().skip(self.fits.len()) {
            let fit = self.fit(archetype);
            self.fitting[index / 64] |= u64::from(fit.is_some()) << (index % 64);
            if fit.is_some() {
                self.least_shift = Some(archetype.shift.min(self.least_shift.unwrap_or(u32::MAX)));
            }
            self.fits.push(fit);
        }
    }

    #[cold]
    fn catch_up(&mut self, storage: &Storage) {
        static LISTINGS: AtomicU64 = AtomicU64::new(1);
        self.judge_archetypes(storage);
        self.specials.iter_mut().for_each(|special| special.refresh(storage));
        self.lacks_local =
            self.local.is_some() && !self.matchers.iter().any(|it| it.has_its_locals(storage));
        let epoch = &storage.tables().epoch;
        let changes = epoch.changes_since(self.built_at);
        if changes.clone().is_none_or(|mut changes| changes.any(|it| self.fits(it.archetype))) {
            let is_short = self.matches.len() + self.fitting.len() <= SHORT_LIST;
            if is_short || !changes.is_some_and(|changes| self.follow(changes, storage)) {
                self.list_tables(storage);
            }
            self.plain_first =
                self.matches.first().filter(|it| !it.is_tested).map(|it| (it.table, it.sources));
            self.listing = LISTINGS.fetch_add(1, Relaxed);
        }
        debug_assert!(self.lists_tables_of(storage), "a change to a table is not in the journal");
        self.built_at = epoch.now();
    }

    /// Whether `matches`, `routes` and `sources` are what `list_tables` would make them.
    fn lists_tables_of(&self, storage: &Storage) -> bool {
        let fits =
            self.fits.iter().enumerate().filter_map(|(index, fit)| Some((index, fit.as_ref()?)));
        let mut listed = self.matches.iter();
        let mut tables = fits.flat_map(|(index, fit)| {
            storage.tables().occupied(index).iter().map(move |&table| (table, fit))
        });
        let is_right = |found: &Match, table: u32, fit: &ArchetypeMatch| {
            let (sources, columns) =
                (&self.sources[found.sources as usize..], &storage.table(table).columns);
            found.table == table
                && self.routes[table as usize].sources() == Some(sources.as_ptr().addr())
                && fit.sources.iter().zip(sources).all(|(&(column, is_column), source)| {
                    !is_column || source.data.0 == columns[column].data()
                })
        };
        tables.all(|(table, fit)| listed.next().is_some_and(|found| is_right(found, table, fit)))
            && listed.next().is_none()
            && self.routes.iter().filter_map(|route| route.sources()).count() == self.matches.len()
    }

    /// Where the matches of an archetype begin.
    fn first_of(&self, archetype: u32) -> usize {
        self.matches.partition_point(|found| found.archetype < archetype)
    }

    /// Applies the changes to single tables. False if `sources` has no room for that.
    fn follow(
        &mut self,
        changes: impl Iterator<Item = TableChange> + Clone,
        storage: &Storage,
    ) -> bool {
        self.routes.resize(storage.tables().all().len(), Route::NONE);
        // All old entries go first, since a table's id may have passed to another.
        for TableChange { archetype, position } in changes.clone() {
            if self.fits(archetype) {
                let (first, end) = (self.first_of(archetype), self.first_of(archetype + 1));
                let new_end = first + storage.tables().occupied(archetype as usize).len();
                let changed = Some(first + position as usize).filter(|&place| place < end);
                (new_end..end).chain(changed).for_each(|place| self.unlink(place));
                let added =
                    std::iter::repeat_n(Match::vacant(archetype), new_end.saturating_sub(end));
                self.matches.splice(end.min(new_end)..end, added);
            }
        }
        for TableChange { archetype, position } in changes {
            let table = storage.tables().occupied(archetype as usize).get(position as usize);
            if let (Some(&table), true) = (table, self.fits(archetype)) {
                let place = self.first_of(archetype) + position as usize;
                if self.matches[place] == Match::vacant(archetype) {
                    let Some(sources) = self.free_sources.pop() else { return false };
                    self.matches[place] = self.link(table, sources, storage);
                }
            }
        }
        true
    }

    fn unlink(&mut self, place: usize) {
        let vacant = Match::vacant(self.matches[place].archetype);
        let found = std::mem::replace(&mut self.matches[place], vacant);
        if found != vacant {
            self.routes[found.table as usize] = Route::NONE;
            self.free_sources.push(found.sources);
            self.tested -= usize::from(found.is_tested);
        }
    }

    /// Writes the sources of a table to a free block, and leads its route there.
    #[inline]
    fn link(&mut self, table: u32, sources: u32, storage: &Storage) -> Match {
        let (archetype, columns) = (storage.table(table).archetype, &storage.table(table).columns);
        let fit = self.fits[archetype as usize].as_ref().expect("only matches are linked");
        let is_tested = fit.test != RowFilter::Always;
        let block = &mut self.sources[sources as usize..][..self.stride];
        for (source, &(column, is_column)) in
            block[..fit.sources.len()].iter_mut().zip(&fit.sources)
        {
            let data = if is_column { columns[column].data() } else { std::ptr::null_mut() };
            *source = Source { data: ColumnPtr(data), column };
        }
        self.routes[table as usize] = Route(block.as_ptr().addr() | usize::from(is_tested));
        self.tested += usize::from(is_tested);
        Match { table, sources, archetype, is_tested }
    }

    fn list_tables(&mut self, storage: &Storage) {
        for found in self.matches.drain(..) {
            self.routes.get_mut(found.table as usize).into_iter().for_each(|it| *it = Route::NONE);
        }
        self.routes.resize(storage.tables().all().len(), Route::NONE);
        // The world has given up the records of many tables.
        if self.routes.capacity() > 4 * self.routes.len() + 1024 {
            self.routes.shrink_to_fit();
            (self.matches, self.sources, self.free_sources) = Default::default();
        }
        let words = self.fitting.iter().zip(storage.tables().occupied_archetypes());
        for (word, (fitting, occupied)) in words.enumerate() {
            for archetype in super::RowSet((fitting & occupied).into()).map(|bit| word * 64 + bit) {
                let tables = storage.tables().occupied(archetype).iter();
                self.matches.extend(tables.map(|&table| Match { table, ..Match::vacant(0) }));
            }
        }
        // Room for half as many again keeps the cost of a new table constant on average.
        let (count, stride) = (self.matches.len(), self.stride);
        let start = |block: usize| u32::try_from(block * stride).expect("too many tables");
        let blocks = count + count / 2 + 2;
        self.sources.resize(
            start(blocks) as usize,
            Source { data: ColumnPtr(std::ptr::null_mut()), column: 0 },
        );
        self.free_sources.clear();
        self.free_sources.reserve(blocks);
        self.free_sources.extend((count..blocks).rev().map(start));
        self.tested = 0;
        for place in 0..count {
            self.matches[place] = self.link(self.matches[place].table, start(place), storage);
        }
    }

    fn fit(&self, archetype: &Archetype) -> Option<Box<ArchetypeMatch>> {
        let test = RowFilter::any(self.matchers.iter().map(|matcher| matcher.test(archetype)));
        (test != RowFilter::Never).then(|| {
            let mut sources = Vec::new();
            self.terms
                .iter()
                .for_each(|term| self.matchers[0].locate(*term, archetype, &mut sources));
            let lookahead = Lookahead::new(archetype, &test, &sources);
            let mut tested_bits = Vec::new();
            test.list_tested_bits(&mut tested_bits);
            let tests_single_rows = !tested_bits.is_empty() || test.has_special();
            Box::new(ArchetypeMatch { tested_bits, tests_single_rows, test, sources, lookahead })
        })
    }
}

#[cold]
#[track_caller]
fn unwatched(ty: &ComponentType) -> ! {
    let bit = if ty.options.enableable {
        format!(", and `Option<Enabled<{ty}>>` unless it tests the bit")
    } else {
        String::new()
    };
    panic!(
        "cannot test `{ty}` for changes: the query does not read it, so a job may still be \
         writing it\nhelp: add `&{ty}` or `Option<&{ty}>` to its data{bit}"
    )
}
