//! How deeply a value may be nested.

/// The most levels of arrays, maps and references in one item of the body.
pub(super) const MAX_DEPTH: usize = 128;

/// The most levels in one value if options and newtypes count too, which take stack but no bytes.
pub(super) const MAX_RECURSION: usize = 4 * MAX_DEPTH;

pub(super) fn too_deep() -> String {
    format!(
        "a value is nested too deeply: the limit is {MAX_DEPTH} levels, \
         or {MAX_RECURSION} with options and newtypes"
    )
}
