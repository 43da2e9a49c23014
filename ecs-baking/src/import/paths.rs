//! The files that another may name: its prefabs, and its buffers.

use std::path::{Path, PathBuf};

use crate::error::{BakeError, BakeErrorKind};

/// `folder` is that of the file in which the path is written.
pub(crate) fn resolve(folder: Option<&Path>, written: &str) -> Result<PathBuf, BakeError> {
    // On Windows, Blender separates with backslashes.
    let relative = written.replace('\\', "/");
    let cause = match folder {
        _ if relative.contains(':') || relative.starts_with('/') => {
            "it must be a relative path, and no URL"
        }
        None => "bytes and trees have no folder; give one with `Bakery::with_prefab_folder`",
        Some(folder) => return Ok(folder.join(relative)),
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
