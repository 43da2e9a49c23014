//! Reads and replaces the files that hold saves.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::envelope::{HEADER_BYTES, check_length, claimed_length};
use crate::error::{Error, ErrorKind};

fn failed(cause: io::Error) -> Error {
    Error::caused_by(ErrorKind::Io, cause.into())
}

/// Gives `load` the save in a file, and names that in any error.
pub(super) fn with_bytes<R>(
    path: &Path,
    load: impl FnOnce(&[u8]) -> Result<R, Error>,
) -> Result<R, Error> {
    read(path)
        .and_then(|bytes| load(&bytes))
        .map_err(|error| error.within(&format_args!("cannot load {}", path.display())))
}

/// Reads past the header only if that fits the file, so a large file of another kind costs nothing.
fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let file = File::open(path).map_err(failed)?;
    let mut bytes = Vec::new();
    (&file).take(HEADER_BYTES as u64).read_to_end(&mut bytes).map_err(failed)?;
    let claimed = claimed_length(&bytes)?;
    let metadata = file.metadata().map_err(failed)?;
    if metadata.is_file() {
        check_length(claimed, metadata.len())?;
    }
    file.take(claimed).read_to_end(&mut bytes).map_err(failed)?;
    Ok(bytes)
}

#[cfg(target_os = "unknown")]
pub(super) fn replace(_: &Path, _: &[u8]) -> Result<(), Error> {
    let cause = "this target has no files\nhelp: store `Save::as_bytes` in another way";
    Err(failed(io::Error::new(io::ErrorKind::Unsupported, cause)))
}

#[cfg(not(target_os = "unknown"))]
pub(super) fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    super::replace::replace(path, bytes).map_err(failed)
}
