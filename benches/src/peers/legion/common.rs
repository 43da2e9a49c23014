//! What legion's contestants share.

use crate::contestant::Entry;

pub(super) fn entry<S: 'static>(variant: impl Into<String>, state: S) -> Entry<S> {
    Entry::new("legion", variant, state)
}
