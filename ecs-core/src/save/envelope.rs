//! What surrounds the body of a save: magic number, format version, length and checksum.

use crate::error::{Error, ErrorKind};

/// The high bit and the line ends show up a transfer that took the save for text.
const MAGIC: [u8; 8] = *b"\x89ECS\r\n\x1a\n";
/// The format that is written.
const VERSION: u32 = 2;
pub(super) const HEADER_BYTES: usize = 20;
const CHECKSUM_BYTES: usize = 4;
const MAX_BYTES: u64 = u32::MAX as u64;

#[cold]
pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::DamagedSave, format!("the save is damaged: {cause}"))
}

/// Room for the header, for the body to be appended to.
pub(super) fn begin() -> Vec<u8> {
    vec![0; HEADER_BYTES]
}

/// Fills in the header, and appends the checksum.
pub(super) fn seal(bytes: &mut Vec<u8>) -> Result<(), Error> {
    let length = (bytes.len() + CHECKSUM_BYTES) as u64;
    if length > MAX_BYTES {
        return Err(Error::new(
            ErrorKind::SaveLimit,
            format!("the save would have {length} bytes, and the limit is {MAX_BYTES}"),
        ));
    }
    let header = [&MAGIC[..], &VERSION.to_le_bytes(), &length.to_le_bytes()].concat();
    bytes[..HEADER_BYTES].copy_from_slice(&header);
    bytes.extend(crc32fast::hash(bytes).to_le_bytes());
    Ok(())
}

/// The length that a save claims. `start` is all of it, or at least its header.
pub(super) fn claimed_length(start: &[u8]) -> Result<u64, Error> {
    if !start.iter().zip(&MAGIC).all(|(byte, magic)| byte == magic) {
        let message = if start.get(1..4) == Some(&MAGIC[1..4]) {
            "this is not a save: its magic number is altered, as by a transfer in text mode"
        } else {
            "this is not a save: it does not start with the magic number"
        };
        return Err(Error::new(ErrorKind::NotASave, message.to_owned()));
    }
    let fields = start.get(MAGIC.len()..).and_then(|rest| {
        let (version, rest) = rest.split_first_chunk()?;
        Some((u32::from_le_bytes(*version), u64::from_le_bytes(*rest.first_chunk()?)))
    });
    match fields {
        None => {
            let message = format!("the save is cut off: it has only {} bytes", start.len());
            Err(Error::new(ErrorKind::TruncatedSave, message))
        }
        Some((0, _)) => Err(damaged("there is no format version 0")),
        Some((version, _)) if version > VERSION => {
            let message = format!(
                "the save has format version {version}, and this program reads up to {VERSION}\n\
                 help: load it with a newer release"
            );
            Err(Error::new(ErrorKind::NewerSave, message))
        }
        Some((_, length)) if length > MAX_BYTES => {
            let message = format!("the save claims {length} bytes, and the limit is {MAX_BYTES}");
            Err(Error::new(ErrorKind::SaveLimit, message))
        }
        Some((_, length)) if length < (HEADER_BYTES + CHECKSUM_BYTES) as u64 => {
            Err(damaged(format_args!("it claims only {length} bytes")))
        }
        Some((_, length)) => Ok(length),
    }
}

pub(super) fn check_length(claimed: u64, actual: u64) -> Result<(), Error> {
    if actual < claimed {
        let message = format!("the save is cut off: it has {actual} of its {claimed} bytes");
        Err(Error::new(ErrorKind::TruncatedSave, message))
    } else if actual > claimed {
        Err(damaged(format_args!("more follows the {claimed} bytes that it claims")))
    } else {
        Ok(())
    }
}

/// The body of a save that is whole, and whether it has format 1.
pub(super) fn open(bytes: &[u8]) -> Result<(&[u8], bool), Error> {
    check_length(claimed_length(bytes)?, bytes.len() as u64)?;
    let (covered, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
    if crc32fast::hash(covered).to_le_bytes() != checksum {
        return Err(damaged("its checksum does not match"));
    }
    Ok((&covered[HEADER_BYTES..], covered[MAGIC.len()] == 1))
}
