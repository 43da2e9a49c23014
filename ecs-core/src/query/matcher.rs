//! Decides whether an archetype matches a list of terms, and which row tests remain if it does.

use std::any::TypeId;

use super::row_filter::RowFilter;
use crate::access::{Join, Leaf, Term, flatten};
use crate::component::{AwaitsCleanup, ComponentType, Disabled, Prefab};
use crate::storage::{Archetype, Storage, Transition};

type Ty = &'static ComponentType;

/// How a query names a type.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Listing {
    Read,
    Write,
    Excluded,
}

/// One conjunction of terms, with what they say about each other.
#[derive(Default)]
pub(super) struct Matcher {
    all: Vec<Term>,
    /// One term of each list must hold.
    any: Vec<Vec<Term>>,
    listed: Vec<(Ty, Listing)>,
    /// Types whose bit is not implied by naming them.
    stated: Vec<Ty>,
    /// Types that it writes inside an `Option`, which does not name them.
    written_if_present: Vec<Ty>,
    /// The types that every match has.
    required: Vec<Ty>,
    /// The types whose absence, or cleared bit, some term asks for.
    excluded: Vec<Ty>,
    /// Its readers, joins and tests of local components, each once.
    pub(super) specials: Vec<Term>,
    write_groups: bool,
    prefabs: bool,
    disabled: bool,
    ignore_enabled: bool,
}

/// What a leaf asks of a local component: `With`, `Without` or `Changed`.
fn local_test(term: Term) -> Option<Term> {
    let ty = term.local_type()?;
    match term {
        Term::Has(_) => None,
        Term::Without(_) | Term::Absent(_) => Some(Term::Without(ty)),
        Term::Changed(_) => Some(term),
        _ => Some(Term::With(ty)),
    }
}

impl Matcher {
    pub(super) fn new(all: Vec<Term>, any: Vec<Vec<Term>>) -> Self {
        let mut matcher = Self::default();
        flatten(&all).for_each(|leaf| matcher.note(leaf));
        any.iter()
            .flat_map(|terms| flatten(terms))
            .for_each(|leaf| matcher.note(Leaf { in_or: true, ..leaf }));
        Self { all, any, ..matcher }
    }

    fn note(&mut self, Leaf { term, in_or, optional, read_only, .. }: Leaf) {
        let (certain, writing) = (!in_or, if read_only { Listing::Read } else { Listing::Write });
        if matches!(term, Term::Added(_) | Term::Entered(_) | Term::Join(_))
            && !self.specials.contains(&term)
        {
            self.specials.push(term);
        }
        if let Some(test) = local_test(term).filter(|test| !self.specials.contains(test)) {
            self.specials.push(test);
        }
        let term = match term {
            Term::Added(ty) | Term::SortedBy(ty) | Term::Join(&Join { path: ty, .. }) => {
                Term::With(ty)
            }
            term => term,
        };
        if optional {
            if let (Term::Write(ty) | Term::EnabledMut(ty), false) = (term, read_only) {
                self.written_if_present.push(ty);
            }
            return;
        }
        if let Term::Read(ty)
        | Term::Write(ty)
        | Term::Enabled(ty)
        | Term::EnabledMut(ty)
        | Term::With(ty)
        | Term::Changed(ty)
        | Term::Present(ty)
        | Term::WithDisabled(ty) = term
        {
            self.required.extend(certain.then_some(ty));
        }
        match term {
            Term::Read(ty) | Term::Enabled(ty) | Term::With(ty) | Term::Changed(ty) => {
                self.list(ty, Listing::Read)
            }
            Term::Write(ty) | Term::EnabledMut(ty) => self.list(ty, writing),
            Term::Present(ty) | Term::WithDisabled(ty) => {
                self.list(ty, Listing::Read);
                self.stated.extend(certain.then_some(ty));
            }
            Term::Without(ty) | Term::Absent(ty) => {
                self.list(ty, Listing::Excluded);
                self.excluded.push(ty);
            }
            Term::WriteGroups => self.write_groups = true,
            Term::IncludePrefabs => self.prefabs = true,
            Term::IncludeDisabled => self.disabled = true,
            Term::IgnoreEnabled => self.ignore_enabled = true,
            Term::Entity
            | Term::Has(_)
            | Term::OrderChanged
            | Term::ByDepth(..)
            | Term::Entered(_) => {}
            Term::Added(_) | Term::SortedBy(_) | Term::Join(_) => {}
            Term::Optional(_)
            | Term::ReadOnly(_)
            | Term::Matching(_)
            | Term::All(_)
            | Term::Or(_) => {}
        }
    }

    fn list(&mut self, ty: Ty, listing: Listing) {
        if listing != Listing::Excluded {
            self.prefabs |= ty.id() == TypeId::of::<Prefab>();
            self.disabled |= ty.id() == TypeId::of::<Disabled>();
        }
        match self.listed.iter_mut().find(|(other, _)| *other == ty) {
            Some((_, old)) if *old == Listing::Excluded || listing == Listing::Write => {
                *old = listing
            }
            Some(_) => {}
            None => self.listed.push((ty, listing)),
        }
    }

    fn listing(&self, ty: Ty) -> Option<Listing> {
        self.listed.iter().find(|(other, _)| *other == ty).map(|(_, listing)| *listing)
    }

    /// What can happen to an entity that makes it match.
    pub(super) fn ways_in(&self) -> impl Iterator<Item = (TypeId, Transition)> {
        let named = self.listed.iter().filter(|(_, listing)| *listing != Listing::Excluded);
        let hidden = [
            (!self.prefabs).then_some(TypeId::of::<Prefab>()),
            (!self.disabled).then_some(TypeId::of::<Disabled>()),
        ];
        let excluded = self.excluded.iter().map(|ty| ty.id()).chain(hidden.into_iter().flatten());
        (named.map(|(ty, _)| (ty.id(), Transition::Gained)))
            .chain(excluded.map(|id| (id, Transition::Lost)))
            .chain(self.tested_groups().map(|ty| (ty.id(), Transition::LostGroupMember)))
    }

    /// Whether some entity has each local component that it requires.
    pub(super) fn has_its_locals(&self, storage: &Storage) -> bool {
        let is_had =
            |ty: Ty| storage.local_column(ty.id()).is_some_and(|it| !it.owners().is_empty());
        self.required.iter().all(|ty| !ty.is_local() || is_had(ty))
    }

    pub(super) fn wants_despawned(&self) -> bool {
        self.required.contains(&ComponentType::of::<AwaitsCleanup>())
    }

    /// A type that it requires of despawned entities, which have lost it.
    pub(super) fn gone_with_despawn(&self) -> Option<Ty> {
        self.required
            .iter()
            .copied()
            .find(|ty| !ty.options.cleanup)
            .filter(|_| self.wants_despawned())
    }

    fn written(&self) -> impl Iterator<Item = Ty> {
        let named = self.listed.iter().filter(|(_, listing)| *listing == Listing::Write);
        named.map(|&(ty, _)| ty).chain(self.written_if_present.iter().copied())
    }

    /// The types whose write groups it tests.
    pub(super) fn tested_groups(&self) -> impl Iterator<Item = Ty> {
        self.written().filter(|_| self.write_groups)
    }

    /// `Never` if the archetype does not match.
    pub(super) fn test(&self, archetype: &Archetype) -> RowFilter {
        if archetype.flags.prefab && !self.prefabs || archetype.flags.disabled && !self.disabled {
            return RowFilter::Never;
        }
        let rivals = archetype.types.iter().filter(|ty| self.write_groups && self.is_rival(ty));
        RowFilter::all(
            (self.all.iter().map(|term| self.resolve(*term, archetype)))
                .chain(self.any.iter().map(|terms| self.resolve_any(terms, archetype)))
                .chain(rivals.map(|ty| self.resolve(Term::Without(ty), archetype))),
        )
    }

    fn number_of(&self, special: Term) -> usize {
        self.specials
            .iter()
            .position(|other| *other == special)
            .expect("`note` has seen every leaf")
    }

    fn special(&self, term: Term) -> RowFilter {
        RowFilter::Special(self.number_of(term))
    }

    fn resolve_any(&self, terms: &[Term], archetype: &Archetype) -> RowFilter {
        if terms.is_empty() {
            RowFilter::Always
        } else {
            RowFilter::any(terms.iter().map(|term| self.resolve(*term, archetype)))
        }
    }

    fn resolve(&self, term: Term, archetype: &Archetype) -> RowFilter {
        let having = |ty: Ty, test: &dyn Fn(usize) -> RowFilter| {
            archetype.column(ty.id()).map_or(RowFilter::Never, test)
        };
        let enabled = |ty: Ty, column| {
            let tested =
                ty.options.enableable && !self.ignore_enabled && !self.stated.contains(&ty);
            if tested { RowFilter::Enabled(column) } else { RowFilter::Always }
        };
        let disabled = |ty: Ty, column| {
            if ty.options.enableable { RowFilter::Disabled(column) } else { RowFilter::Never }
        };
        if let Some(test) = local_test(term) {
            let added = matches!(term, Term::Added(_)).then(|| self.special(term));
            return RowFilter::all(added.into_iter().chain([self.special(test)]));
        }
        match term {
            Term::Read(ty)
            | Term::Write(ty)
            | Term::Enabled(ty)
            | Term::EnabledMut(ty)
            | Term::SortedBy(ty)
            | Term::With(ty) => having(ty, &|column| enabled(ty, column)),
            Term::Added(ty) => {
                having(ty, &|column| RowFilter::all([self.special(term), enabled(ty, column)]))
            }
            Term::Entered(inner) => {
                RowFilter::all([self.special(term), self.resolve(*inner, archetype)])
            }
            Term::Join(join) => having(join.path, &|_| {
                if join.narrows { self.special(term) } else { RowFilter::Always }
            }),
            Term::Changed(ty) => having(ty, &|column| {
                RowFilter::all([RowFilter::Changed(column), enabled(ty, column)])
            }),
            Term::WithDisabled(ty) => having(ty, &|column| disabled(ty, column)),
            Term::Present(ty) => having(ty, &|_| RowFilter::Always),
            Term::Without(ty) => {
                archetype.column(ty.id()).map_or(RowFilter::Always, |column| disabled(ty, column))
            }
            Term::Absent(ty) => {
                archetype.column(ty.id()).map_or(RowFilter::Always, |_| RowFilter::Never)
            }
            Term::OrderChanged => RowFilter::OrderChanged,
            Term::ReadOnly(inner) | Term::Matching(inner) => self.resolve(*inner, archetype),
            Term::All(terms) => {
                RowFilter::all(terms.iter().map(|term| self.resolve(*term, archetype)))
            }
            Term::Or(terms) => self.resolve_any(terms, archetype),
            Term::Entity
            | Term::ByDepth(..)
            | Term::Has(_)
            | Term::Optional(_)
            | Term::WriteGroups
            | Term::IncludePrefabs
            | Term::IncludeDisabled
            | Term::IgnoreEnabled => RowFilter::Always,
        }
    }

    /// Lists the sources of a term in the order that `QueryData::fetch` takes them.
    pub(super) fn locate(
        &self,
        term: Term,
        archetype: &Archetype,
        sources: &mut Vec<(usize, bool)>,
    ) {
        match term {
            Term::Read(ty) | Term::Write(ty) | Term::Has(ty) if ty.is_local() => {}
            Term::Read(ty) | Term::Write(ty) | Term::Enabled(ty) | Term::EnabledMut(ty) => {
                sources.push((archetype.column(ty.id()).expect("the archetype matches"), true));
            }
            Term::Has(ty) => sources.push((archetype.column(ty.id()).is_some().into(), false)),
            Term::Optional(inner) => {
                let present = self.resolve(*inner, archetype) != RowFilter::Never;
                sources.push((present.into(), false));
                if present {
                    self.locate(*inner, archetype, sources);
                }
            }
            Term::ReadOnly(inner) => self.locate(*inner, archetype, sources),
            Term::All(terms) => {
                terms.iter().for_each(|term| self.locate(*term, archetype, sources))
            }
            Term::Join(join) if join.is_data => {
                self.locate(Term::Read(join.path), archetype, sources);
                sources.push((self.number_of(term), false));
            }
            Term::Entity
            | Term::Join(_)
            | Term::Added(_)
            | Term::Entered(_)
            | Term::SortedBy(_)
            | Term::ByDepth(..)
            | Term::Matching(_)
            | Term::Or(_)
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
            | Term::IgnoreEnabled => {}
        }
    }

    /// Whether `member` is in the write group of a type that the query writes, and the query does
    /// not account for it.
    fn is_rival(&self, member: Ty) -> bool {
        let mut groups = member.options.write_groups.iter();
        groups.any(|group| self.written().any(|ty| ty == group())) && !self.accounts_for(member)
    }

    /// A query accounts for the types that it names, for the members of the groups of those that it
    /// only reads, and in turn for the members of their groups.
    fn accounts_for(&self, member: Ty) -> bool {
        if self.listing(member).is_some() {
            return true;
        }
        let mut unnamed = vec![member];
        let mut next = 0;
        while let Some(&ty) = unnamed.get(next) {
            for group in ty.options.write_groups.iter().map(|group| group()) {
                match self.listing(group) {
                    _ if self.written_if_present.contains(&group) => {}
                    Some(Listing::Read) => return true,
                    None if !unnamed.contains(&group) => unnamed.push(group),
                    _ => {}
                }
            }
            next += 1;
        }
        false
    }
}
