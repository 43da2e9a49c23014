//! Refuses to save a value that would load as another.

use std::mem::discriminant;

use serde::Serialize;

use super::bounded::Lengths;
use super::fingerprint::Fingerprinter;

const CHANGES: &str = "it would load as another value\n\
    help: look for `untagged` variants that take each other's data, `skip_serializing_if` in a tuple or \
    with another default, and `skip_deserializing`\n\
    help: if it changes on purpose as it loads, add `#[component(lossy)]`";

const UNSURE: &str = "a tuple in it skips a field, and behind a pointer there is no telling which\n\
    help: remove `skip_serializing_if` from the tuple's fields; older saves still load\n\
    help: if only the last field has it, you can add `#[component(lossy)]` instead";

/// `copy` was decoded from the bytes of `original`, in which the `short` tuples lacked fields.
pub(super) fn check<T: Serialize>(original: &T, copy: &T, short: Lengths) -> Result<(), Cause> {
    let prints = Fingerprinter::default();
    // The variants of an untagged enum can look the same to serde.
    if discriminant(original) != discriminant(copy) || prints.of(original) != prints.of(copy) {
        Err(CHANGES)
    } else if prints.unplaced.get().meets(short) {
        Err(UNSURE)
    } else {
        Ok(())
    }
}

pub(super) type Cause = &'static str;
