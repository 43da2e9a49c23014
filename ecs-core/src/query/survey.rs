//! What the terms of a query do with each type, whatever the archetype.

use crate::access::{Term, flatten};
use crate::component::ComponentType;

/// What a list of terms does with each type.
#[derive(Default)]
pub(super) struct Survey {
    pub(super) read: Vec<&'static ComponentType>,
    pub(super) written: Vec<&'static ComponentType>,
    pub(super) changed_in_or: Vec<&'static ComponentType>,
    pub(super) managed: Option<&'static ComponentType>,
    pub(super) writes_bits: bool,
    /// The most sources that a table can have.
    pub(super) sources: usize,
}

impl Survey {
    pub(super) fn add(&mut self, terms: &[Term], in_or: bool) {
        for leaf in flatten(terms).filter(|leaf| leaf.fetched) {
            let is_fetched = matches!(
                leaf.term,
                Term::Enabled(_) | Term::EnabledMut(_) | Term::Has(_) | Term::Optional(_)
            );
            self.sources += usize::from(is_fetched);
            if let Term::Join(join) = leaf.term {
                let mut far = Self::default();
                far.add(&[join.far], false);
                self.sources += 2 * usize::from(join.is_data);
                self.managed = self.managed.or(far.managed);
            }
            self.writes_bits |= matches!(leaf.term, Term::EnabledMut(_));
            if let Term::Read(ty) | Term::Write(ty) = leaf.term {
                self.sources += 1;
                self.read.push(ty);
                self.written.extend(matches!(leaf.term, Term::Write(_)).then_some(ty));
                self.managed = self.managed.or(ty.managed.then_some(ty));
            } else if let Term::Changed(ty) = leaf.term {
                self.read.push(ty);
                self.changed_in_or.extend((in_or || leaf.in_or).then_some(ty));
            }
        }
    }

    pub(super) fn tests_own_writes(&self) -> Option<&'static ComponentType> {
        self.changed_in_or.iter().copied().find(|ty| self.written.contains(ty))
    }
}
