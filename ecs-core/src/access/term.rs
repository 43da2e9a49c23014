//! The parts of a query, and the one walk over them.

use crate::component::{AnyComponent, ComponentType, LocalEntity, Place};

pub(super) type Ty = &'static ComponentType;

/// A part of a query: data to fetch, a condition, or a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant is named after the query type that it describes")]
pub enum Term {
    Entity,
    Read(Ty),
    Write(Ty),
    Enabled(Ty),
    EnabledMut(Ty),
    Has(Ty),
    Optional(&'static Term),
    /// The inner data with every write turned into a read.
    ReadOnly(&'static Term),
    /// What the inner data requires, without fetching it.
    Matching(&'static Term),
    All(&'static [Term]),
    Or(&'static [Term]),
    With(Ty),
    Without(Ty),
    WithDisabled(Ty),
    Present(Ty),
    Absent(Ty),
    Changed(Ty),
    OrderChanged,
    WriteGroups,
    IncludePrefabs,
    IncludeDisabled,
    IgnoreEnabled,
    Added(Ty),
    /// What it holds must match too.
    Entered(&'static Term),
    Join(&'static Join),
    SortedBy(Ty),
    /// `ParentsFirst` or `ChildrenFirst`: the link, and the component that leads to the entities that come first.
    ByDepth(Ty, Ty),
}

/// A `Via` or an `Up`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Join {
    /// The link or list that it follows.
    pub(crate) path: Ty,
    /// For a single link: the list that each of its targets has.
    pub(crate) sources: Option<Ty>,
    /// The query for the far end.
    pub(crate) far: Term,
    /// Whether it goes on until that matches.
    pub(crate) climbs: bool,
    /// Whether an entity matches only if a far end does.
    pub(crate) narrows: bool,
    pub(crate) is_data: bool,
}

/// A term that is no tuple or wrapper, or an `Optional` before its contents, with what lies around it.
#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub(crate) term: Term,
    pub(crate) in_or: bool,
    pub(crate) optional: bool,
    pub(crate) read_only: bool,
    /// False inside `Matching`.
    pub(crate) fetched: bool,
}

/// The leaves that not every query may have.
#[derive(Clone, Copy)]
pub(crate) enum Sort {
    Reader,
    Change,
    Join,
    Order,
    /// It names a local component.
    Local,
}

/// How deep terms may nest, other than in the last place of a tuple.
const DEPTH: usize = 64;

/// The leaves of some terms, in order. Constants call `next_leaf`.
pub(crate) struct Flatten<'a> {
    /// The terms that are still to come at each depth. The leaf has their surroundings.
    stack: [Option<(&'a [Term], Leaf)>; DEPTH],
    depth: usize,
}

pub(crate) const fn flatten(terms: &[Term]) -> Flatten<'_> {
    let top =
        Leaf { term: Term::Entity, in_or: false, optional: false, read_only: false, fetched: true };
    let mut flatten = Flatten { stack: [None; DEPTH], depth: 0 };
    flatten.push(terms, top);
    flatten
}

impl<'a> Flatten<'a> {
    const fn push(&mut self, terms: &'a [Term], around: Leaf) {
        if !terms.is_empty() {
            assert!(self.depth < DEPTH, "a query cannot nest more than 64 deep");
            self.stack[self.depth] = Some((terms, around));
            self.depth += 1;
        }
    }

    pub(super) const fn next_leaf(&mut self) -> Option<Leaf> {
        use std::slice::from_ref;
        while self.depth > 0 {
            self.depth -= 1;
            let Some(([term, rest @ ..], around)) = self.stack[self.depth] else { continue };
            self.push(rest, around);
            match *term {
                Term::All(terms) => self.push(terms, around),
                Term::Or(terms) => self.push(terms, Leaf { in_or: true, ..around }),
                Term::ReadOnly(inner) => {
                    self.push(from_ref(inner), Leaf { read_only: true, ..around })
                }
                Term::Matching(inner) => {
                    self.push(from_ref(inner), Leaf { fetched: false, ..around })
                }
                Term::Optional(inner) => {
                    self.push(from_ref(inner), Leaf { optional: true, ..around });
                    return Some(Leaf { term: *term, ..around });
                }
                Term::Entered(inner) => {
                    self.push(from_ref(inner), around);
                    return Some(Leaf { term: *term, ..around });
                }
                Term::Added(_)
                | Term::Join(_)
                | Term::SortedBy(_)
                | Term::ByDepth(..)
                | Term::Entity
                | Term::Read(_)
                | Term::Write(_)
                | Term::Enabled(_)
                | Term::EnabledMut(_)
                | Term::Has(_)
                | Term::With(_)
                | Term::Without(_)
                | Term::WithDisabled(_)
                | Term::Present(_)
                | Term::Absent(_)
                | Term::Changed(_)
                | Term::OrderChanged
                | Term::WriteGroups
                | Term::IncludePrefabs
                | Term::IncludeDisabled
                | Term::IgnoreEnabled => return Some(Leaf { term: *term, ..around }),
            }
        }
        None
    }
}

impl Iterator for Flatten<'_> {
    type Item = Leaf;

    fn next(&mut self) -> Option<Leaf> {
        self.next_leaf()
    }
}

impl Term {
    /// Whether a chunk job gets this as a value per row.
    pub(super) const fn is_slice(self) -> bool {
        match self {
            Self::Entity => true,
            Self::Read(ty) | Self::Write(ty) => matches!(ty.place, Place::Row),
            Self::Optional(inner) => inner.is_slice(),
            _ => false,
        }
    }

    /// The bytes per row of its first columns, as far as every table has them in the same places.
    pub(crate) const fn first_strides(self) -> [usize; 4] {
        let (mut leaves, mut strides, mut count) =
            (flatten(std::slice::from_ref(&self)), [0; 4], 0);
        while count < strides.len()
            && let Some(leaf) = leaves.next_leaf()
        {
            match leaf.term {
                Self::Entity => continue,
                Self::Read(ty) | Self::Write(ty) if leaf.fetched && !ty.is_local() => {
                    strides[count] = if ty.lanes { 0 } else { ty.row_size() };
                }
                _ => break,
            }
            count += 1;
        }
        strides
    }

    /// How many of its leaves are of a sort. What lies beyond a join does not count.
    pub(crate) const fn count(self, sort: Sort) -> usize {
        let (mut leaves, mut count) = (flatten(std::slice::from_ref(&self)), 0);
        while let Some(Leaf { term, .. }) = leaves.next_leaf() {
            count += (matches!(sort, Sort::Local) && term.local_type().is_some()) as usize;
            count += matches!(
                (sort, term),
                (Sort::Reader, Self::Added(_) | Self::Entered(_))
                    | (Sort::Change, Self::Changed(_) | Self::OrderChanged)
                    | (Sort::Join, Self::Join(_))
                    | (Sort::Order, Self::SortedBy(_) | Self::ByDepth(..))
            ) as usize;
        }
        count
    }

    /// The local component that a leaf names.
    pub(crate) const fn local_type(self) -> Option<Ty> {
        match self {
            Self::Read(ty)
            | Self::Write(ty)
            | Self::Has(ty)
            | Self::With(ty)
            | Self::Without(ty)
            | Self::Present(ty)
            | Self::Absent(ty)
            | Self::Changed(ty)
            | Self::Added(ty)
                if ty.is_local() =>
            {
                Some(ty)
            }
            _ => None,
        }
    }

    /// Whether only local entities can match.
    pub(crate) const fn requires_local_entity(self) -> bool {
        let mut leaves = flatten(std::slice::from_ref(&self));
        while let Some(Leaf { term, in_or, optional, .. }) = leaves.next_leaf() {
            if matches!(term, Self::With(ty) if ty.options.key == LocalEntity::SPEC.options.key)
                && !(in_or || optional)
            {
                return true;
            }
        }
        false
    }

    /// A local component that it names anywhere, beyond a join too.
    pub(crate) fn find_local(self) -> Option<Ty> {
        flatten(&[self]).find_map(|leaf| match leaf.term {
            Self::Join(join) => join.far.find_local(),
            term => term.local_type(),
        })
    }

    /// The leaf that orders its entities.
    ///
    /// # Panics
    ///
    /// If there are two, or one lies in an `Or`.
    pub(crate) const fn order(self) -> Option<Self> {
        let (mut leaves, mut found) = (flatten(std::slice::from_ref(&self)), None);
        while let Some(Leaf { term, in_or, .. }) = leaves.next_leaf() {
            if let Self::SortedBy(_) | Self::ByDepth(..) = term {
                assert!(
                    found.is_none() && !in_or,
                    "a query has at most one order, and not inside `Or`\nhelp: keep one of `SortedBy`, `ParentsFirst` and `ChildrenFirst`"
                );
                found = Some(term);
            }
        }
        found
    }

    /// Whether enabled bits, a join or a reader may pick out single rows.
    pub(crate) const fn may_test_bits(self) -> bool {
        let mut leaves = flatten(std::slice::from_ref(&self));
        while let Some(Leaf { term, optional, .. }) = leaves.next_leaf() {
            let tests = match term {
                _ if term.local_type().is_some() => true,
                Self::Join(join) => join.narrows,
                Self::Read(ty)
                | Self::Write(ty)
                | Self::With(ty)
                | Self::Without(ty)
                | Self::SortedBy(ty) => ty.options.enableable,
                _ => matches!(
                    term,
                    Self::Enabled(_)
                        | Self::EnabledMut(_)
                        | Self::WithDisabled(_)
                        | Self::WriteGroups
                        | Self::Added(_)
                        | Self::Entered(_)
                ),
            };
            if tests && !optional {
                return true;
            }
        }
        false
    }
}
