//! Finds the name that a slip of the keyboard stands for.

/// The nearest of `names` that differs from `typed` only in case, separators, or a letter or two.
pub(crate) fn meant<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = plain(typed);
    let slips = |name: &'a str| {
        let known = plain(name);
        // A short name is a letter or two away from many unrelated words.
        let allowed = (known.len() / 5).min(2);
        (known.len().abs_diff(typed.len()) <= allowed)
            .then(|| (strsim::generic_damerau_levenshtein(&typed, &known), name))
            .filter(|&(distance, _)| distance <= allowed)
    };
    names.into_iter().filter_map(slips).min().map(|(_, name)| name)
}

/// The end of a message about an unknown name. It is empty if none is near.
pub(crate) fn hint<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    meant(typed, names).map_or(String::new(), |name| format!("; did you mean `{name}`?"))
}

fn plain(name: &str) -> Vec<char> {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
