//! The tests of a query that take more than a row's own bits: readers, which pick out the entities that they have been
//! told of, joins, which test the far ends of its links, and tests of local components.

use std::ops::Range;

use super::reader::Reader;
use super::row_filter::RowFilter;
use super::{QueryState, View};
use crate::access::{Join, Term};
use crate::component::ComponentType;
use crate::entity::Entity;
use crate::storage::feed::Subscriber;
use crate::storage::{Storage, Table, low_bits};
use crate::util::origin::Origin;
use crate::world::{EndsFn, Rules, WorldCore};

pub(super) enum Special {
    /// With the query for its far ends, and whether every target of a single link passes that.
    Join(&'static Join, EndsFn, bool, Box<QueryState>),
    News(Box<News>),
    /// `With`, `Without` or `Changed` of a local component.
    Local(Term),
}

/// The entities that an `Added` or an `Entered` lets pass.
pub(super) struct News {
    term: Term,
    /// Without one, as outside systems, all is new.
    reader: Option<Reader>,
    /// The table and chunk of each of the reader's entities, in order, with their rows.
    chunks: Vec<((u32, usize), u128)>,
}

impl Special {
    pub(super) fn new(term: Term) -> Self {
        match term {
            Term::Join(join) => {
                let ends = Rules::of(join.path).ends.expect("a path has ends");
                Self::Join(join, ends, false, Box::new(QueryState::new(vec![join.far])))
            }
            Term::With(_) | Term::Without(_) | Term::Changed(_) => Self::Local(term),
            term => Self::News(Box::new(News { term, reader: None, chunks: Vec::new() })),
        }
    }

    /// A reader's copy shares its place.
    pub(super) fn duplicate(&self) -> Self {
        match self {
            Self::Join(join, ..) => Self::new(Term::Join(join)),
            Self::Local(term) => Self::Local(*term),
            Self::News(news) => Self::News(Box::new(News {
                term: news.term,
                reader: news.reader.as_ref().map(Reader::fork),
                chunks: Vec::new(),
            })),
        }
    }

    pub(super) fn refresh(&mut self, storage: &Storage) {
        if let Self::Join(join, _, all_pass, far) = self {
            far.refresh(storage);
            let is_direct = |table| {
                far.routes
                    .get(id_of(storage, table) as usize)
                    .is_some_and(|it| it.direct().is_some())
            };
            *all_pass =
                join.sources.is_some_and(|list| storage.tables_with(list.id()).all(is_direct));
        }
    }
}

impl News {
    fn place(&mut self, storage: &Storage) {
        self.chunks.clear();
        let (mut came, slots) =
            (self.reader.as_ref().map_or(&[][..], |it| &it.came), storage.slots());
        while let Some(&first) = came.split_off_first() {
            let Some(at) = slots.locate(first) else { continue };
            let (table, row) = (storage.table(at.table), at.row as usize);
            let chunk = row >> table.shift;
            // Those that came together mostly lie side by side.
            let following = &table.entities()[row + 1..table.rows_of(chunk).end];
            let more = following.iter().zip(came).take_while(|(a, b)| a == b).count();
            came = &came[more..];
            self.chunks
                .push(((at.table, chunk), low_bits(1 + more) << (row - (chunk << table.shift))));
        }
        self.chunks.sort_unstable_by_key(|(place, _)| *place);
        self.chunks.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 |= next.1).is_some());
    }

    /// Its entries for some chunks, or `None` if all rows pass.
    fn among(
        &self,
        table: u32,
        chunks: Range<usize>,
    ) -> Option<impl Iterator<Item = (usize, u128)>> {
        let first = self.chunks.partition_point(|(place, _)| *place < (table, chunks.start));
        let entries =
            self.chunks[first..].iter().take_while(move |(place, _)| *place < (table, chunks.end));
        self.reader
            .as_ref()
            .filter(|reader| !reader.all_came)
            .map(|_| entries.map(|&((_, chunk), rows)| (chunk, rows)))
    }
}

impl QueryState {
    fn news(&mut self) -> impl Iterator<Item = &mut News> {
        self.specials.iter_mut().filter_map(|special| {
            if let Special::News(news) = special { Some(&mut **news) } else { None }
        })
    }

    /// Makes its `Added` and `Entered` filters listen from now on, and appends their places.
    pub(crate) fn subscribe(
        &mut self,
        storage: &Storage,
        owner: Origin,
        subscribers: &mut Vec<Subscriber>,
    ) {
        for news in self.news() {
            let reader =
                news.reader.insert(Reader::new(storage, news.term, (news.term.to_string(), owner)));
            subscribers.push(reader.subscriber.clone());
        }
    }

    /// For each run: lets those filters pass what has happened since the last.
    #[inline]
    #[track_caller]
    pub(crate) fn take_turn(&mut self, core: &WorldCore) {
        for news in self.news() {
            news.reader.iter_mut().for_each(|reader| reader.take_turn(core));
            news.place(core.storage());
        }
    }

    /// For a borrow within a run, before which rows may have moved.
    #[inline]
    pub(crate) fn follow_moves(&mut self, storage: &Storage) {
        self.news().for_each(|news| news.place(storage));
    }

    /// The query for the far ends of a join.
    #[inline(always)]
    pub(super) fn far(&self, number: usize) -> &Self {
        match &self.specials[number] {
            Special::Join(.., far) => far,
            Special::News(_) | Special::Local(_) => unreachable!("a join has the number of a join"),
        }
    }
}

fn id_of(storage: &Storage, table: &Table) -> u32 {
    storage.tables().all().element_offset(table).expect("it is a table of the storage") as u32
}

impl View<'_> {
    /// A bit for each of at most 64 `chunks` that the readers do not rule out.
    #[inline(never)]
    pub(super) fn chunks_with_news(&self, table: &Table, chunks: Range<usize>) -> u64 {
        self.query_state.test(table.archetype).reduce(&|test| {
            let RowFilter::Special(number) = test else { return u128::MAX };
            let news = match &self.query_state.specials[*number] {
                Special::News(news) => news,
                Special::Local(Term::With(ty) | Term::Changed(ty)) => {
                    return self.chunks_with_local(ty, table, chunks.clone());
                }
                _ => return u128::MAX,
            };
            let entries = news.among(id_of(self.storage, table), chunks.clone());
            entries.map_or(u128::MAX, |entries| {
                entries.fold(0, |mask, (chunk, _)| mask | 1 << (chunk - chunks.start))
            })
        }) as u64
    }

    /// As `chunks_with_news`, for a local component. A few owners are found faster from their side.
    fn chunks_with_local(&self, ty: &ComponentType, table: &Table, chunks: Range<usize>) -> u128 {
        let owners = self.storage.local_column(ty.id()).map_or(&[][..], |column| column.owners());
        if owners.len() > 32 * chunks.len() {
            return u128::MAX;
        }
        let (id, places) = (
            id_of(self.storage, table),
            owners.iter().filter_map(|&it| self.storage.slots().locate(it)),
        );
        let own = places.filter(|at| at.table == id).map(|at| at.row as usize >> table.shift);
        own.filter(|it| chunks.contains(it))
            .fold(0, |mask, chunk| mask | 1 << (chunk - chunks.start))
    }

    fn local_rows(&self, test: Term, table: &Table, rows: Range<usize>) -> u128 {
        let column = test.local_type().and_then(|ty| self.storage.local_column(ty.id()));
        let passes = |entity| match (test, column.and_then(|it| Some((it, it.place(entity)?)))) {
            (Term::Without(_), value) => value.is_none(),
            (Term::Changed(_), Some((column, place))) => column.version(place) > self.since,
            (_, value) => value.is_some(),
        };
        let (first, entities) = (rows.start % (1 << table.shift), &table.entities()[rows]);
        entities.iter().rev().fold(0, |mask, &entity| mask << 1 | u128::from(passes(entity)))
            << first
    }

    /// Those of some rows of one chunk that a reader or a join lets pass, by their places in the chunk.
    #[inline(never)]
    pub(super) fn special_rows(&self, number: usize, table: &Table, rows: Range<usize>) -> u128 {
        let (join, ends, far) = match &self.query_state.specials[number] {
            Special::News(news) => {
                let chunk = rows.start >> table.shift;
                return news
                    .among(id_of(self.storage, table), chunk..chunk + 1)
                    .map_or(u128::MAX, |mut it| it.next().map_or(0, |it| it.1));
            }
            Special::Local(test) => return self.local_rows(*test, table, rows),
            Special::Join(_, _, true, _) if !(self.storage.has_loose_ends || table.flags.local) => {
                return low_bits(rows.len()) << (rows.start % (1 << table.shift));
            }
            Special::Join(join, ends, _, far) => {
                (join, ends, far.view(self.storage, &super::NO_FILTERS, (self.version, self.since)))
            }
        };
        let (values, mut passed, in_chunk) = (self.readable(join.path), 0, (1 << table.shift) - 1);
        let above = |&entity: &Entity| {
            let ((table, row), mut next) = (self.storage.row_of(entity)?, None);
            ends(values, table, row..row + 1, &mut |_, far| next = Some(far));
            next
        };
        let most = if join.climbs { self.storage.slots().len() } else { 1 };
        ends(values, table, rows, &mut |row, end| {
            let passes = far.has(end)
                || most > 1
                    && std::iter::successors(above(&end), above).take(most).any(|it| far.has(it));
            passed |= u128::from(passes) << (row & in_chunk);
        });
        passed
    }
}
