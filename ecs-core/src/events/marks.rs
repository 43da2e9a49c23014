//! What `#[derive(Event)]` says of a type. Any value can be an event, so this is found by the type's id.

use std::any::TypeId;

use crate::util::name::Label;

/// An entry in the program's list.
#[allow(missing_docs, reason = "each is the option of that name")]
pub struct EventMarks {
    pub label: Label,
    pub local: bool,
    pub no_save: bool,
}

inventory::collect!(EventMarks);

impl EventMarks {
    pub(crate) fn of(id: TypeId) -> Option<&'static Self> {
        inventory::iter::<Self>().find(|marks| marks.label.id == id)
    }

    pub(crate) fn is_local(id: TypeId) -> bool {
        Self::of(id).is_some_and(|marks| marks.local)
    }
}
