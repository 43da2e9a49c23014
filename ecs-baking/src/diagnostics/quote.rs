//! Text from a file, made fit for a message.

use std::fmt::Display;

/// A name or a value.
pub(crate) fn quote(text: impl Display) -> String {
    brief(text, 100)
}

/// At most `most` bytes, with the middle left out of a longer text. Control characters are escaped,
/// so that they neither break the line nor steer a terminal.
pub(crate) fn brief(text: impl Display, most: usize) -> String {
    const GAP: &str = " ... ";
    let mut line = String::new();
    for c in text.to_string().chars() {
        if c.is_control() { line.extend(c.escape_default()) } else { line.push(c) }
    }
    if line.len() <= most {
        return line;
    }
    let half = (most - GAP.len()) / 2;
    let (head, tail) = (line.floor_char_boundary(half), line.ceil_char_boundary(line.len() - half));
    [&line[..head], GAP, &line[tail..]].concat()
}
