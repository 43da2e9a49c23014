//! Assertions on the messages of errors and panics.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ecs_core::{Error, ErrorKind};

/// Each of `parts` must be somewhere in `text`.
#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// The error must be of this kind, and mention `parts`.
#[track_caller]
pub fn assert_error(error: &Error, kind: ErrorKind, parts: &[&str]) {
    assert_eq!(error.kind(), kind, "{error}");
    assert_mentions(&error.to_string(), parts);
}

/// As [`assert_error`], for a result.
#[track_caller]
pub fn assert_fails<T>(result: Result<T, Error>, kind: ErrorKind, parts: &[&str]) {
    assert_error(&result.err().expect("it must fail"), kind, parts);
}

/// `action` must panic with a message that mentions `parts`.
#[track_caller]
pub fn assert_panics<T>(action: impl FnOnce() -> T, parts: &[&str]) {
    let payload = catch_unwind(AssertUnwindSafe(action)).err().expect("it must panic");
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    assert_mentions(owned.or(payload.downcast_ref::<&str>().copied()).unwrap(), parts);
}
