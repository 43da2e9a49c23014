//! The size of a test that would take too long under Miri or a sanitizer.
//!
//! The tests of other packages include this file by its path.

/// Gives `small` under Miri or if `ECS_SMALL_TESTS` is `1`, and otherwise `full`.
pub fn scaled<T>(full: T, small: T) -> T {
    let is_small = cfg!(miri) || std::env::var_os("ECS_SMALL_TESTS").is_some_and(|set| set == "1");
    if is_small { small } else { full }
}
