//! The error of reading a value, which can be seen even where serde discards it.

use std::cell::RefCell;
use std::fmt;

use serde::de::{self, Expected, Unexpected};

use crate::diagnostics::error::{BakeError, BakeErrorKind};
use crate::diagnostics::quote::{brief, quote};
use crate::diagnostics::spelling;

thread_local! {
    /// The messages so far, within `observe`. Serde makes errors through functions without a `self`.
    static SEEN: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Also returns the message of each error that was made. An untagged enum discards those of the
/// variants that it tries, and a flattened `Option` that of its content.
pub(super) fn observe<R>(read: impl FnOnce() -> R) -> (R, Vec<String>) {
    struct Restore(Option<Vec<String>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            SEEN.set(self.0.take());
        }
    }
    let _outer = Restore(SEEN.replace(Some(Vec::new())));
    (read(), SEEN.take().unwrap_or_default())
}

#[derive(Debug)]
pub(super) struct Error {
    message: String,
    /// The field that is missing, until its struct has dealt with that.
    pub(super) missing: Option<&'static str>,
}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        let message = brief(message, 400);
        SEEN.with_borrow_mut(|seen| seen.iter_mut().for_each(|seen| seen.push(message.clone())));
        Self { message, missing: None }
    }

    fn invalid_type(found: Unexpected, expected: &dyn Expected) -> Self {
        let found = if found == Unexpected::Unit { "null".into() } else { quote(found) };
        Self::custom(format_args!("invalid type: {found}, expected {expected}"))
    }

    fn missing_field(name: &'static str) -> Self {
        Self { missing: Some(name), ..Self::custom(format_args!("missing field `{name}`")) }
    }

    fn unknown_field(name: &str, fields: &'static [&'static str]) -> Self {
        unknown("field", name, fields)
    }

    fn unknown_variant(name: &str, variants: &'static [&'static str]) -> Self {
        unknown("variant", name, variants)
    }
}

fn unknown(noun: &str, name: &str, known: &[&str]) -> Error {
    let help = match spelling::meant(name, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if known.is_empty() => "remove it".into(),
        None => format!("the {noun}s are `{}`", known.join("`, `")),
    };
    de::Error::custom(format_args!("unknown {noun} `{}`; {help}", quote(name)))
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub(super) fn invalid(cause: impl std::fmt::Display) -> BakeError {
    BakeErrorKind::InvalidValue.because(cause)
}
