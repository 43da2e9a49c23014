//! Writes saves from the description in the manual, as another or an older program would.

use serde_json::Value;
pub use serde_json::json;

pub fn pack(item: &Value) -> Vec<u8> {
    rmp_serde::to_vec(item).unwrap()
}

/// Puts a true header and checksum around any body.
pub fn seal(body: &[u8]) -> Vec<u8> {
    let length = body.len() as u64 + 24;
    let mut bytes = [b"\x89ECS\r\n\x1a\n\x01\0\0\0", &length.to_le_bytes()[..], body].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// A heading for a plain component of entity 1, with some fields replaced.
pub fn heading(name: &str, changes: Value) -> Value {
    let mut heading = json!({
        "name": name, "version": 1, "kind": "plain", "entities": [1], "runs": [], "disabled": [],
    });
    heading.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    heading
}

/// A save of two living entities. Each section is a heading and its packed values.
pub fn forge_packed(sections: &[(Value, Vec<u8>)]) -> Vec<u8> {
    let mut body = pack(&json!({"living": [true, true]}));
    for (heading, values) in sections {
        body.extend(pack(heading));
        body.extend(values);
    }
    seal(&body)
}

/// A save of two living entities with one section.
pub fn forge(name: &str, changes: Value, values: Value) -> Vec<u8> {
    forge_packed(&[(heading(name, changes), pack(&values))])
}

/// A packed reference to the entity with this number.
pub fn reference(number: u8) -> [u8; 6] {
    [0xd6, 1, 0, 0, 0, number]
}

/// A packed array of fewer than 16 packed items.
pub fn array<T: AsRef<[u8]>>(items: &[T]) -> Vec<u8> {
    let items = items.iter().map(AsRef::as_ref);
    std::iter::once(0x90 + items.len() as u8).chain(items.flatten().copied()).collect()
}
