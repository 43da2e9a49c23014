//! Short texts of values that may own megabytes.

use std::fmt::{self, Display, Write};

use ecs_core::ComponentInfo;

/// The start of a component's `Debug` text, without the name of its type.
pub(crate) fn debug_text(component: ComponentInfo) -> Option<String> {
    let text = excerpt(format_args!("{:?}", component.value()?), 600);
    let fields = text.strip_prefix(&component.ty().to_string()).filter(|rest| !rest.is_empty());
    Some(fields.unwrap_or(&text).trim_start().to_owned())
}

/// The first `limit` bytes of a text. The rest is never formatted.
pub(crate) fn excerpt(text: impl Display, limit: usize) -> String {
    let mut start = Excerpt { text: String::new(), limit };
    if write!(start, "{text}").is_err() {
        start.text.push('…');
    }
    start.text
}

/// Rounds the fractions outside of quotes. A precision in the format would also cut `true` short.
pub(crate) fn rounded(text: &str) -> String {
    let ends_word = |letter: char| !letter.is_alphanumeric() && !"-.".contains(letter);
    let (mut result, mut quoted) = (String::new(), false);
    for piece in text.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        match word.parse::<f64>() {
            Ok(number) if !quoted && word.contains('.') && number.abs() < 1e9 => {
                result += &format!("{number:.2}{}", &piece[word.len()..]);
            }
            _ => result += piece,
        }
        quoted ^= piece.ends_with('"');
    }
    result
}

/// Refuses what is past its limit.
struct Excerpt {
    text: String,
    limit: usize,
}

impl Write for Excerpt {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        let fits = more.floor_char_boundary(self.limit - self.text.len());
        self.text.push_str(&more[..fits]);
        if fits == more.len() { Ok(()) } else { Err(fmt::Error) }
    }
}
