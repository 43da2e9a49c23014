//! Printing that does not panic when the reader has gone.

use std::fmt::Display;
use std::io::{self, Write};
use std::process;

/// What a shell reports for a program that a closed pipe ended.
const CLOSED_PIPE: i32 = 141;

/// Writes to standard output, or ends the program if that fails.
pub fn print(text: impl Display) {
    match write!(io::stdout(), "{text}") {
        Ok(()) => {}
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => process::exit(CLOSED_PIPE),
        Err(error) => {
            complain(format_args!("cannot write to standard output: {error}"));
            process::exit(1);
        }
    }
}

/// Writes a line to standard error. If that is closed, there is nobody left to tell.
pub fn complain(message: impl Display) {
    _ = writeln!(io::stderr(), "{message}");
}
