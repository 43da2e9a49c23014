//! Required components: which an edge adds, and their values on the way to the rows.

use super::archetype::Edge;
use super::shared::{SharedIndex, SharedValues};
use crate::component::{ComponentType, Place, Required, ValueList};
use crate::error::{Error, ErrorKind};

type Ty = &'static ComponentType;

pub(super) type Additions = Vec<&'static Required>;

/// A type, and one that it requires which `types` lack.
pub(super) fn find_unmet(types: &[Ty]) -> Option<(Ty, Ty)> {
    let mut pairs =
        types.iter().flat_map(|&ty| ty.relations().requires.iter().map(move |it| (ty, it.ty())));
    pairs.find(|(_, required)| !required.is_met_by(types))
}

/// Adds what `requirers` require and `types` lack, breadth first, so that the nearest requirement gives the value.
pub(super) fn add_missing(types: &mut Vec<Ty>, mut requirers: Vec<Ty>) -> Additions {
    let (mut added, mut next) = (Vec::new(), 0);
    while let Some(&requirer) = requirers.get(next) {
        for required in requirer.relations().requires {
            let ty = required.ty();
            assert!(
                !ty.relations().is_guarded(),
                "`{requirer}` cannot require `{ty}`, a link or a unique key"
            );
            if !ty.is_met_by(types) {
                types.push(ty);
                requirers.push(ty);
                added.push(required);
            }
        }
        next += 1;
    }
    added
}

/// Refuses to remove what one of the types that stay requires.
pub(super) fn check_removal(staying: &[Ty], removed: &[Ty]) -> Result<(), Error> {
    let Some((requirer, required)) = find_unmet(staying).filter(|(_, it)| it.is_met_by(removed))
    else {
        return Ok(());
    };
    let message = match required.relations().set {
        Some(set) => format!(
            "its `{requirer}` requires a member of `{}`\nhelp: insert another member instead, or remove both together",
            set.label
        ),
        None => format!(
            "its `{requirer}` requires `{required}`\nhelp: remove both together, as `({requirer}, {required})`"
        ),
    };
    Err(Error::new(ErrorKind::RequiredComponent, message))
}

/// The values of required components, made before any row moves. Storage keeps an empty one for its memory.
#[derive(Default)]
pub(super) struct Made {
    lists: Vec<ValueList>,
    /// How many entities have all their values, and how many of those have been given them.
    pub(super) count: usize,
    pub(super) taken: usize,
}

impl Made {
    pub(super) fn list_of(&mut self, required: &Required) -> &mut ValueList {
        let ty = required.ty();
        let place = self.lists.iter().position(|list| list.ty() == ty).unwrap_or_else(|| {
            self.lists.push(required.list());
            self.lists.len() - 1
        });
        &mut self.lists[place]
    }

    /// Makes the values for one more entity. The user's code may panic.
    #[inline]
    pub(super) fn make(&mut self, edge: &Edge) {
        for &(_, required) in edge.required.iter().filter(|(_, it)| it.ty().place == Place::Row) {
            required.push_to(self.list_of(required));
        }
        self.count += 1;
    }

    /// Makes the shared values, which decide the table.
    pub(super) fn make_shared(edge: &Edge, index: &SharedIndex, values: &mut SharedValues) {
        for &(_, required) in edge.required.iter().filter(|(_, it)| it.ty().place == Place::Table) {
            let mut list = required.list();
            required.push_to(&mut list);
            values.push(index.intern(list.ty(), list.take_boxed(0)));
        }
    }

    /// Keeps the memory, once all values have gone to their rows.
    pub(super) fn emptied(mut self) -> Self {
        self.lists.iter_mut().for_each(ValueList::clear);
        Self { count: 0, taken: 0, ..self }
    }
}
