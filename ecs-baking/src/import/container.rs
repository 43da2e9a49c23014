//! Gets the JSON text and the binary chunk out of a file.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use gltf::Glb;

use crate::diagnostics::error::{BakeError, BakeErrorKind};
use crate::limits::{self, Limits};

/// The magic, the version, and the length of the whole file.
const GLB_HEADER: usize = 12;

type Chunk<'a> = Cow<'a, [u8]>;

pub(super) fn read(path: &Path, limits: &Limits) -> Result<Vec<u8>, BakeError> {
    let unreadable =
        |error: io::Error| BakeErrorKind::Unreadable.because(format!("cannot read it: {error}"));
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len().try_into().unwrap_or(usize::MAX);
    limits::check(size, limits.file_bytes, "bytes in a file")?;
    // A pipe has no size. One byte too many is enough to have it refused.
    let mut bytes = Vec::with_capacity(size);
    file.take((limits.file_bytes as u64).saturating_add(1))
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    Ok(bytes)
}

/// The JSON, and the binary chunk if there is one.
pub(super) fn open<'a>(
    bytes: &'a [u8],
    limits: &Limits,
) -> Result<(Cow<'a, str>, Option<Chunk<'a>>), BakeError> {
    limits::check(bytes.len(), limits.file_bytes, "bytes in a file")?;
    if bytes.is_empty() {
        return Err(BakeErrorKind::Malformed.because("the file is empty"));
    }
    if bytes.starts_with(b"glTF") {
        let (json, binary) = chunks(bytes)?;
        Ok((text(&json)?.into_owned().into(), binary))
    } else {
        Ok((text(bytes)?, None))
    }
}

fn text(bytes: &[u8]) -> Result<Cow<'_, str>, BakeError> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        _ => Err(BakeErrorKind::Malformed.because("not glTF: it is neither GLB nor UTF-8 text")),
    }
}

fn chunks(bytes: &[u8]) -> Result<(Chunk<'_>, Option<Chunk<'_>>), BakeError> {
    let malformed = |cause: String| BakeErrorKind::Malformed.because(cause);
    let stated = match bytes.first_chunk::<GLB_HEADER>() {
        Some(&[.., a, b, c, d]) => u32::from_le_bytes([a, b, c, d]) as usize,
        None => return Err(malformed("the file is cut off within its header".into())),
    };
    // `Glb` is given only the stated bytes, so a length that is too small is an error there.
    let whole = bytes.get(..stated).ok_or_else(|| {
        malformed(format!("the file is cut off: it has {} of its {stated} bytes", bytes.len()))
    })?;
    match Glb::from_slice(whole) {
        Ok(glb) => Ok((glb.json, glb.bin)),
        Err(gltf::Error::Binary(gltf::binary::Error::Version(version))) => {
            Err(BakeErrorKind::Unsupported
                .because(format!("it is GLB version {version}; only 2 is read")))
        }
        // glTF says to ignore a chunk of an unknown type, and `Glb` refuses one after the JSON.
        Err(gltf::Error::Binary(gltf::binary::Error::UnknownChunkType(_)))
            if let Some(json) = first_chunk_if_json(whole) =>
        {
            Ok((json.into(), None))
        }
        Err(error) => Err(malformed(format!("invalid GLB: {error}"))),
    }
}

fn first_chunk_if_json(glb: &[u8]) -> Option<&[u8]> {
    let (length, rest) = glb.get(GLB_HEADER..)?.split_first_chunk()?;
    rest.strip_prefix(b"JSON")?.get(..u32::from_le_bytes(*length) as usize)
}
