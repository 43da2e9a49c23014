//! Terms in the words of the user's types.

use std::fmt;

use super::term::{Leaf, Term, flatten};

impl Term {
    /// Its readers, joins and order.
    pub(crate) fn notable_parts(self) -> Vec<Self> {
        let is_notable = |term: &Self| {
            matches!(
                term,
                Self::Added(_)
                    | Self::Entered(_)
                    | Self::Join(_)
                    | Self::SortedBy(_)
                    | Self::ByDepth(..)
            )
        };
        flatten(&[self]).map(|Leaf { term, .. }| term).filter(is_notable).collect()
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |terms: &[Self]| Vec::from_iter(terms.iter().map(Self::to_string)).join(", ");
        match *self {
            Self::Read(ty) => write!(f, "&{ty}"),
            Self::Write(ty) => write!(f, "&mut {ty}"),
            Self::Optional(inner) => write!(f, "Option<{inner}>"),
            Self::ReadOnly(inner) | Self::Matching(inner) => inner.fmt(f),
            Self::All(terms) => write!(f, "({})", list(terms)),
            Self::Or(terms) => write!(f, "Or<({})>", list(terms)),
            Self::Entered(inner) => write!(f, "Entered<{inner}>"),
            Self::Join(join) => {
                let far = if let Self::All([first, ..]) = join.far { *first } else { join.far };
                write!(f, "{}<{}, {far}>", if join.climbs { "Up" } else { "Via" }, join.path)
            }
            Self::ByDepth(link, first) => write!(
                f,
                "{}First<{}>",
                if link == first { "Parents" } else { "Children" },
                link.options.ident
            ),
            Self::Enabled(ty) => write!(f, "Enabled<{ty}>"),
            Self::EnabledMut(ty) => write!(f, "EnabledMut<{ty}>"),
            Self::Has(ty) => write!(f, "Has<{ty}>"),
            Self::With(ty) => write!(f, "With<{ty}>"),
            Self::Without(ty) => write!(f, "Without<{ty}>"),
            Self::WithDisabled(ty) => write!(f, "WithDisabled<{ty}>"),
            Self::Present(ty) => write!(f, "Present<{ty}>"),
            Self::Absent(ty) => write!(f, "Absent<{ty}>"),
            Self::Changed(ty) => write!(f, "Changed<{ty}>"),
            Self::Added(ty) => write!(f, "Added<{ty}>"),
            Self::SortedBy(ty) => write!(f, "SortedBy<{ty}>"),
            Self::Entity
            | Self::OrderChanged
            | Self::WriteGroups
            | Self::IncludePrefabs
            | Self::IncludeDisabled
            | Self::IgnoreEnabled => fmt::Debug::fmt(self, f),
        }
    }
}
