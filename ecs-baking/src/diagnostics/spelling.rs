//! Finds the name that a slip of the keyboard stands for.

use super::quote::quote;

/// Comparing two names takes time for each pair of their letters, and nobody types a longer one.
const MAX_LETTERS: usize = 128;

/// The nearest of `names` that differs from `typed` only in case, separators, or a letter or two.
pub(crate) fn meant<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let near = names.into_iter().filter_map(|name| Some((slips(typed, name)?, name)));
    near.min().map(|(_, name)| name)
}

/// How many letters are wrong, missing, extra or swapped, if that is few enough for a slip.
pub(crate) fn slips(typed: &str, name: &str) -> Option<usize> {
    let starts_alike = typed.chars().next() == name.chars().next();
    let (typed, known) = (plain(typed)?, plain(name)?);
    // A short name is a letter or two away from many unrelated words.
    let allowed = match known.len() {
        ..=2 => 0,
        3 => usize::from(letters(&typed) == letters(&known)),
        4 => usize::from(starts_alike || letters(&typed) == letters(&known)),
        length => (length / 5).min(2),
    };
    (known.len().abs_diff(typed.len()) <= allowed)
        .then(|| strsim::generic_damerau_levenshtein(&typed, &known))
        .filter(|&distance| distance <= allowed)
}

/// The end of a message about an unknown name. It is empty if none is near.
pub(crate) fn hint<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    meant(typed, names).map_or(String::new(), |name| format!("; did you mean `{}`?", quote(name)))
}

/// `typed` in snake case, and the names that are one slip away from that.
pub(crate) fn neighbours(typed: &str) -> Vec<String> {
    if typed.len() > MAX_LETTERS {
        return Vec::new();
    }
    let mut snake = Vec::new();
    for (before, c) in " ".chars().chain(typed.trim().chars()).zip(typed.trim().chars()) {
        snake.extend((before.is_lowercase() && c.is_uppercase()).then_some('_'));
        snake.extend(if c.is_alphanumeric() { c } else { '_' }.to_lowercase());
    }
    let edited = |at: usize, removed: usize, added: &[char]| {
        Some(snake[..at].iter().chain(added).chain(snake.get(at + removed..)?).collect())
    };
    let mut names = vec![String::from_iter(&snake)];
    for at in 0..=snake.len() {
        names.extend(edited(at, 1, &[]));
        names.extend(snake.get(at..at + 2).and_then(|pair| edited(at, 2, &[pair[1], pair[0]])));
        for c in ('a'..='z').chain(['_']) {
            names.extend([0, 1].into_iter().filter_map(|removed| edited(at, removed, &[c])));
        }
    }
    names
}

fn plain(name: &str) -> Option<Vec<char>> {
    let letters = name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase);
    Some(Vec::from_iter(letters.take(MAX_LETTERS + 1))).filter(|all| all.len() <= MAX_LETTERS)
}

fn letters(name: &[char]) -> std::collections::BTreeSet<char> {
    name.iter().copied().collect()
}
