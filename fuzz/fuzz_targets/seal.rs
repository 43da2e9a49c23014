//! What the targets for saves share.

/// Puts the true length and checksum in, which a fuzzer would not hit on.
pub fn resealed(save: &[u8]) -> Vec<u8> {
    let mut bytes = save.to_vec();
    if let Some(covered @ 20..) = bytes.len().checked_sub(4) {
        bytes[12..20].copy_from_slice(&(save.len() as u64).to_le_bytes());
        let checksum = crc32fast::hash(&bytes[..covered]);
        bytes[covered..].copy_from_slice(&checksum.to_le_bytes());
    }
    bytes
}
