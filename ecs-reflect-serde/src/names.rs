//! The paths under which types are listed.

/// Each piece is one path, with the punctuation after it.
fn pieces(name: &str) -> impl Iterator<Item = &str> {
    name.split_inclusive(['<', '>', '(', ')', '[', ']', ' ', ',', ';', '&'])
}

fn last_segment(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

/// The path of the type with this `type_name`.
///
/// It leaves out the private modules of glam, which differ by platform, and those of `Buffer` and `Entity`.
pub fn type_path(name: &str) -> String {
    let parts = pieces(name).flat_map(|path| match last_segment(path) {
        last if path.starts_with("glam::") => ["glam::", last],
        "Buffer<" if path.starts_with("ecs_core::") => ["", "Buffer<"],
        last if path.starts_with("ecs_core::entity::") => ["ecs_core::", last],
        _ => ["", path],
    });
    parts.collect()
}

/// `Pool<Arrow>` for `game::Pool<game::ammo::Arrow>`.
pub fn short_path(path: &str) -> String {
    pieces(path).map(last_segment).collect()
}

/// Whether a tuple struct of this name and length has the parts `x`, `y`, and perhaps `z` and `w`.
pub(crate) fn is_vector(name: &str, len: usize) -> bool {
    let name = name.strip_suffix('A').unwrap_or(name);
    matches!(len, 2..=4) && ["Vec2", "Vec3", "Vec4", "Quat"].iter().any(|end| name.ends_with(end))
}

pub(crate) const AXES: [&str; 4] = ["x", "y", "z", "w"];
