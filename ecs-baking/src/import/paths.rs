//! The files that another may name: its prefabs, and its buffers.

use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::diagnostics::error::{BakeError, BakeErrorKind};

/// `folder` is that of the file in which the path is written.
pub(crate) fn resolve(folder: Option<&Path>, written: &str) -> Result<PathBuf, BakeError> {
    join(folder, written, written)
}

/// As [`resolve`], for a path that is percent-encoded.
pub(super) fn resolve_uri(folder: Option<&Path>, uri: &str) -> Result<PathBuf, BakeError> {
    join(folder, uri, &percent_decode_str(uri).decode_utf8_lossy())
}

fn join(folder: Option<&Path>, written: &str, decoded: &str) -> Result<PathBuf, BakeError> {
    // On Windows, Blender separates with backslashes.
    let path = PathBuf::from(decoded.replace('\\', "/"));
    // A colon that is encoded, or that follows a separator, is only a part of a name.
    let has_scheme = written.split(['/', '\\']).next().is_some_and(|first| first.contains(':'));
    let is_absolute =
        matches!(path.components().next(), Some(Component::RootDir | Component::Prefix(_)));
    let cause = match folder {
        _ if has_scheme || is_absolute => "it must be a relative path, and no URL",
        None => "bytes and trees have no folder; give one with `Bakery::with_prefab_folder`",
        Some(folder) => return Ok(folder.join(path)),
    };
    Err(BakeErrorKind::InvalidReference.because(cause))
}

/// Opening a pipe or a device can block for ever.
pub(crate) fn check_regular(path: &Path) -> Result<(), BakeError> {
    if path.exists() && !path.is_file() {
        let error = BakeErrorKind::Unreadable.because("it is not a regular file");
        return Err(error.in_file(Some(path)));
    }
    Ok(())
}
