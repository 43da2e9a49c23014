//! The cached answer to "which tables match, and where are their columns".
//!
//! Each archetype is judged once. The list of matching tables that have rows is rebuilt when one
//! of them has changed, at a cost of one word per 64 archetypes plus the matches.

use std::any::TypeId;
use std::sync::atomic::AtomicU8;

use parking_lot::Mutex;

use super::lookahead::Lookahead;
use super::matcher::Matcher;
use super::test::Test;
use super::{Cursor, DynamicQuery, Touch};
use crate::access::{Claim, Resource, Term, claims_of_terms};
use crate::component::ComponentType;
use crate::storage::{Archetype, Storage, Transition};
use crate::type_list::TypeList;

/// How many plans for other run-time conditions a plan keeps.
const MAX_OTHERS: usize = 64;

/// What one term fetches from in one table.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub(super) data: *mut u8,
    /// The column, or for `Has` and `Option` whether the entities have it.
    pub(super) column: usize,
}

// SAFETY: It is only an address. Whoever reads through it answers to the access model.
unsafe impl Send for Source {}
// SAFETY: As for `Send`.
unsafe impl Sync for Source {}

/// A matching table that has rows.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub(super) table: u32,
    /// Where its sources start.
    pub(super) sources: u32,
    /// Zero if its rows have to be tested. Otherwise, how many matches from this one on need no test.
    pub(super) dense: u32,
}

/// The way from a table's id to its sources. It is their address, with the lowest bit set if rows
/// have to be tested, so that a lookup by entity takes one branch.
#[derive(Clone, Copy)]
pub(super) struct Route(*const Source);

// SAFETY: It points into the plan that holds it.
unsafe impl Send for Route {}
// SAFETY: As for `Send`.
unsafe impl Sync for Route {}

impl Route {
    /// For a table that does not match.
    const NONE: Self = Self(std::ptr::without_provenance(1));

    /// The sources, if every row matches.
    #[inline(always)]
    pub(super) fn direct(self) -> Option<*const Source> {
        (self.0.addr() & 1 == 0).then_some(self.0)
    }

    /// The sources, if the table matches.
    #[inline(always)]
    pub(super) fn sources(self) -> Option<*const Source> {
        (self.0 != Self::NONE.0).then(|| self.0.map_addr(|address| address & !1))
    }
}

/// How a matching archetype is read.
struct Fit {
    test: Test,
    /// The columns whose enabled bits it tests.
    tested_bits: Vec<usize>,
    /// For each source, its `column` and whether that is one.
    sources: Vec<(usize, bool)>,
    lookahead: Lookahead,
}

/// What a list of terms does with each type.
#[derive(Default)]
struct Survey {
    read: Vec<&'static ComponentType>,
    written: Vec<&'static ComponentType>,
    changed_in_or: Vec<&'static ComponentType>,
    managed: Option<&'static ComponentType>,
    writes_bits: bool,
}

impl Survey {
    fn add(&mut self, term: Term, in_or: bool) {
        match term {
            Term::Read(ty) | Term::Write(ty) => {
                self.read.push(ty);
                self.written.extend(matches!(term, Term::Write(_)).then_some(ty));
                self.managed = self.managed.or(ty.managed.then_some(ty));
            }
            Term::Changed(ty) => {
                self.read.push(ty);
                self.changed_in_or.extend(in_or.then_some(ty));
            }
            Term::EnabledMut(_) => self.writes_bits = true,
            Term::Optional(inner) | Term::ReadOnly(inner) => self.add(*inner, in_or),
            Term::All(terms) => terms.iter().for_each(|term| self.add(*term, in_or)),
            Term::Or(terms) => terms.iter().for_each(|term| self.add(*term, true)),
            _ => {}
        }
    }

    fn tests_own_writes(&self) -> Option<&'static ComponentType> {
        self.changed_in_or.iter().copied().find(|ty| self.written.contains(ty))
    }
}

#[derive(Default)]
pub(crate) struct Plan {
    terms: Vec<Term>,
    narrowed_by: Option<DynamicQuery>,
    /// The plans for other conditions that the program still keeps, and for none.
    others: Vec<Plan>,
    /// An entity matches if one of these accepts it.
    matchers: Vec<Matcher>,
    /// What can happen to an entity that makes it match.
    pub(super) ways_in: Vec<(TypeId, Transition)>,
    /// By archetype.
    fits: Vec<Option<Box<Fit>>>,
    fitting: Vec<u64>,
    /// The storage's epoch and number of archetypes when the rest was built.
    built_at: (u64, usize),
    /// The storage's numbering of archetypes that `fits` goes by.
    numbering: u64,
    pub(super) matches: Vec<Match>,
    /// The table of the first match, if its rows need no test. It spares a `Single` the list.
    plain_first: Option<u32>,
    /// By table.
    pub(super) routes: Vec<Route>,
    pub(super) sources: Vec<Source>,
    /// The types whose versions may be read, since their writers are waited for.
    watched: TypeList,
    pub(crate) writes_bits: bool,
    pub(super) managed: Option<&'static ComponentType>,
    /// A type whose writing can make more rows of a chunk match.
    pub(super) tests_own_writes: Option<&'static ComponentType>,
    /// Kept for `Distinct`: its last round, and a mark per entity index.
    pub(super) taken: Mutex<(u8, Vec<AtomicU8>)>,
}

impl Plan {
    /// A plan for the conjunction of `terms`. It must be refreshed before use.
    pub(crate) fn new(terms: Vec<Term>) -> Self {
        let mut plan =
            Self { matchers: vec![Matcher::new(terms.clone(), Vec::new())], ..Self::default() };
        let mut found = Survey::default();
        terms.iter().for_each(|term| found.add(*term, false));
        // Flipping a bit stamps the version too, so the writers of the bits must be waited for.
        let claims =
            found.read.iter().any(|ty| ty.facts.enableable).then(|| claims_of_terms(&terms));
        let waits_for_bits = |ty: &ComponentType| {
            claims.iter().flatten().any(|claim| claim.key() == (ty.id(), Resource::Bits))
        };
        plan.watched = found
            .read
            .iter()
            .filter(|ty| !ty.facts.enableable || waits_for_bits(ty))
            .map(|ty| ty.id())
            .collect();
        plan.tests_own_writes = found.tests_own_writes();
        plan.ways_in = plan.matchers[0].ways_in().collect();
        (plan.writes_bits, plan.managed) = (found.writes_bits, found.managed);
        Self { terms, ..plan }
    }

    /// The same plan with nothing cached.
    pub(crate) fn duplicate(&self) -> Self {
        Self::new(self.terms.clone())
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
        let plan = match self.others.iter().position(|other| other.is_narrowed_by(query)) {
            Some(index) => self.others.remove(index),
            None => query.map_or_else(|| self.duplicate(), |query| self.narrowed(query)),
        };
        let mut old = std::mem::replace(self, plan);
        self.others = std::mem::take(&mut old.others);
        self.others.push(old);
        self.others.retain(|other| other.narrowed_by.as_ref().is_none_or(DynamicQuery::is_shared));
        // Several plans may keep each other's conditions alive.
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
        self.terms.iter().for_each(|term| found.add(*term, false));
        query.terms().for_each(|(term, in_or)| found.add(term, in_or));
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
    pub(crate) fn claims_of_conditions(&self) -> Vec<Claim> {
        let Some(query) = &self.narrowed_by else { return Vec::new() };
        let typed = Matcher::new(self.terms.clone(), Vec::new());
        let groups = self.matchers.iter().flat_map(Matcher::tested_groups);
        let groups = groups
            .filter(|ty| typed.tested_groups().all(|other| other != *ty))
            .map(|ty| Claim { label: ty.label, resource: Resource::GroupBits, write: false });
        // One term at a time, as there may be any number.
        query.terms().flat_map(|(term, _)| claims_of_terms(&[term])).chain(groups).collect()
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
        self.fits.iter().flatten().any(|fit| !fit.tested_bits.is_empty())
    }

    /// Whether an archetype matches, whatever its rows.
    #[inline]
    pub(super) fn fits(&self, archetype: u32) -> bool {
        self.fits.get(archetype as usize).is_some_and(Option::is_some)
    }

    #[inline]
    pub(super) fn test(&self, archetype: u32) -> &Test {
        self.fits[archetype as usize].as_ref().map_or(&Test::Never, |fit| &fit.test)
    }

    /// Whether the test of an archetype can tell the rows of one chunk apart.
    #[inline]
    pub(super) fn reads_bits(&self, archetype: u32) -> bool {
        !self.tested_bits(archetype).is_empty()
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
        !self.matches.is_empty()
    }

    /// The table that matches, if there is one and all its rows do.
    #[inline(always)]
    pub(crate) fn sole_table(&self) -> Option<u32> {
        if let [Match { table, dense: 1, .. }] = self.matches[..] { Some(table) } else { None }
    }

    /// The first row, where it takes no test to see that it matches. A matching table has a row.
    #[inline(always)]
    pub(crate) fn plainly_first<'w>(
        &'w self,
        storage: &'w Storage,
        version: u64,
    ) -> Option<Cursor<'w>> {
        let (table, sources) = (storage.table(self.plain_first?), self.sources.as_ptr());
        Some(Cursor { table, sources, touch: Touch::Row(0), version })
    }

    /// Whether it takes bits or versions to tell which rows match.
    pub(crate) fn tests_rows(&self) -> bool {
        self.matches.iter().any(|found| found.dense == 0)
    }

    /// Catches up with `storage`, which must be the same one every time.
    #[inline(always)]
    pub(crate) fn refresh(&mut self, storage: &Storage) {
        if self.built_at != (storage.tables().epoch(), storage.archetypes().len()) {
            self.catch_up(storage);
        }
    }

    /// Catches up with the archetypes alone, which is all that `fits` needs.
    #[inline]
    pub(super) fn judge_archetypes(&mut self, storage: &Storage) {
        if std::mem::replace(&mut self.numbering, storage.numbering()) != storage.numbering() {
            self.fits.clear();
            self.fitting.clear();
        }
        self.fitting.resize(storage.archetypes().len().div_ceil(64), 0);
        for (index, archetype) in storage.archetypes().iter().enumerate().skip(self.fits.len()) {
            let fit = self.fit(archetype);
            self.fitting[index / 64] |= u64::from(fit.is_some()) << (index % 64);
            self.fits.push(fit);
        }
    }

    #[cold]
    fn catch_up(&mut self, storage: &Storage) {
        self.judge_archetypes(storage);
        if storage.tables().epoch.concerns(self.built_at.0, |archetype| self.fits(archetype)) {
            self.list_tables(storage);
        }
        debug_assert!(self.lists_tables_of(storage), "a change to a table did not raise the epoch");
        self.built_at = (storage.tables().epoch(), storage.archetypes().len());
    }

    /// Whether `matches` and `sources` are what `list_tables` would make them.
    fn lists_tables_of(&self, storage: &Storage) -> bool {
        let fits =
            self.fits.iter().enumerate().filter_map(|(index, fit)| Some((index, fit.as_ref()?)));
        let mut listed = self.matches.iter();
        let mut tables = fits.flat_map(|(index, fit)| {
            storage.tables().occupied(index).iter().map(move |&table| (table, fit))
        });
        tables.all(|(table, fit)| {
            listed.next().is_some_and(|found| {
                let (sources, columns) =
                    (&self.sources[found.sources as usize..], &storage.table(table).columns);
                found.table == table
                    && fit.sources.iter().zip(sources).all(|(&(column, is_column), source)| {
                        !is_column || source.data == columns[column].data()
                    })
            })
        }) && listed.next().is_none()
    }

    fn list_tables(&mut self, storage: &Storage) {
        self.matches.drain(..).for_each(|found| self.routes[found.table as usize] = Route::NONE);
        self.routes.resize(storage.tables().all().len(), Route::NONE);
        self.sources.clear();
        // The world has given up the records of many tables.
        if self.routes.capacity() > 4 * self.routes.len() + 1024 {
            self.routes.shrink_to_fit();
            (self.matches, self.sources) = (Vec::new(), Vec::new());
        }
        let words = self.fitting.iter().zip(storage.tables().occupied_archetypes());
        for (word, (fitting, occupied)) in words.enumerate() {
            for archetype in super::RowSet((fitting & occupied).into()).map(|bit| word * 64 + bit) {
                let fit = self.fits[archetype].as_ref().expect("its bit is set");
                for &table in storage.tables().occupied(archetype) {
                    let sources = u32::try_from(self.sources.len()).expect("too many tables");
                    let found = Match { table, sources, dense: (fit.test == Test::Always).into() };
                    let columns = &storage.table(table).columns;
                    self.sources.extend(fit.sources.iter().map(|&(column, is_column)| Source {
                        data: if is_column { columns[column].data() } else { std::ptr::null_mut() },
                        column,
                    }));
                    self.matches.push(found);
                }
            }
        }
        let mut following = 0;
        for found in self.matches.iter_mut().rev() {
            let sources = self.sources.as_ptr().wrapping_add(found.sources as usize);
            self.routes[found.table as usize] =
                Route(sources.map_addr(|address| address | usize::from(found.dense == 0)));
            found.dense *= following + 1;
            following = found.dense;
        }
        self.plain_first = self.matches.first().filter(|it| it.dense > 0).map(|it| it.table);
    }

    fn fit(&self, archetype: &Archetype) -> Option<Box<Fit>> {
        let test = Test::any(self.matchers.iter().map(|matcher| matcher.test(archetype)));
        (test != Test::Never).then(|| {
            let mut sources = Vec::new();
            self.terms.iter().for_each(|term| self.locate(*term, archetype, &mut sources));
            let lookahead = Lookahead::new(archetype, &test, &sources);
            let mut tested_bits = Vec::new();
            test.list_tested_bits(&mut tested_bits);
            Box::new(Fit { tested_bits, test, sources, lookahead })
        })
    }

    /// Lists the sources of a term in the order that `QueryData::fetch` takes them.
    fn locate(&self, term: Term, archetype: &Archetype, sources: &mut Vec<(usize, bool)>) {
        match term {
            Term::Read(ty) | Term::Write(ty) | Term::Enabled(ty) | Term::EnabledMut(ty) => {
                sources.push((archetype.column(ty.id()).expect("the archetype matches"), true));
            }
            Term::Has(ty) => sources.push((archetype.column(ty.id()).is_some().into(), false)),
            Term::Optional(inner) => {
                let present = self.matchers[0].resolve(*inner, archetype) != Test::Never;
                sources.push((present.into(), false));
                if present {
                    self.locate(*inner, archetype, sources);
                }
            }
            Term::ReadOnly(inner) => self.locate(*inner, archetype, sources),
            Term::All(terms) => {
                terms.iter().for_each(|term| self.locate(*term, archetype, sources))
            }
            _ => {}
        }
    }
}

#[cold]
#[track_caller]
fn unwatched(ty: &ComponentType) -> ! {
    let bit = if ty.facts.enableable {
        format!(", and `Option<Enabled<{ty}>>` unless it tests the bit")
    } else {
        String::new()
    };
    panic!(
        "cannot test `{ty}` for changes: the query does not read it, so a job may still be \
         writing it\nhelp: add `&{ty}` or `Option<&{ty}>` to its data{bit}"
    )
}
