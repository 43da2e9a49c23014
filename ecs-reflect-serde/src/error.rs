//! Why a value cannot be read or written, and where in it.

use std::fmt::{self, Display};
use std::panic::{self, AssertUnwindSafe};

/// The most bytes of a cause. Serde quotes the input, which may be large.
const LONGEST: usize = 400;

/// A value that does not fit its type.
#[derive(Clone, Debug, Default)]
pub struct Error {
    /// Where in the value, as in `.slots[2]`. It is empty for the whole.
    pub path: String,
    /// What is wrong there.
    pub cause: String,
    /// Whether the type's own code has panicked.
    pub is_panic: bool,
    pub(crate) is_missing_field: bool,
}

impl Error {
    /// An error about the whole value.
    pub fn new(cause: impl Display) -> Self {
        let mut cause = cause.to_string();
        if cause.len() > LONGEST {
            let (head, tail) = (LONGEST / 2, cause.len() - LONGEST / 2);
            let middle = cause.floor_char_boundary(head)..cause.ceil_char_boundary(tail);
            cause.replace_range(middle, " .. ");
        }
        Self { cause, ..Self::default() }
    }

    /// The same error, seen from one step further out.
    #[must_use]
    pub fn under(mut self, step: impl Display) -> Self {
        self.path.insert_str(0, &step.to_string());
        self
    }
}

/// Turns a panic of a type's own code into an error.
pub(crate) fn catching<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error { is_panic: true, ..Error::new(format_args!("its serde code panicked: {text}")) })
    })
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.path {
            "" => f.write_str(&self.cause),
            path => write!(f, "at `{path}`: {}", self.cause),
        }
    }
}

impl std::error::Error for Error {}

impl serde::ser::Error for Error {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

impl serde::de::Error for Error {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }

    fn missing_field(field: &'static str) -> Self {
        Self { is_missing_field: true, ..Self::new(format_args!("missing field `{field}`")) }
    }
}
