//! Refuses to load a value whose field has been renamed.
//!
//! Serde passes over a field that it does not know, and takes `None` or a default for one that is
//! missing. Together that loses the value, and under `flatten` or a tagged enum it happens out of a
//! deserializer's sight. So the decoded value is written again, and its keys are compared with the
//! save's. Where a map has lost one key and gained another, the save is decoded with the first changed
//! into the second. If that gives another value, and the first key had no effect, its data was lost.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::Serialize;

use super::codec::{self, Decode, Items};
use super::fingerprint::Fingerprinter;

/// Each costs a decoding of the value, so a forged one must not have thousands.
const MAX_LOST_NAMES: usize = 256;

/// The name of no field.
const NO_NAME: &str = "\0";

/// The value of `item`, unless a field of it has been renamed.
pub(super) fn read<T: Serialize>(item: &[u8], decode: Decode<T>) -> Result<T, String> {
    let (value, notes) = decode(item)?;
    if notes.may_ignore { check(&value, item, decode).map(|()| value) } else { Ok(value) }
}

/// `value` was decoded from `item`.
pub(super) fn check<T: Serialize>(value: &T, item: &[u8], decode: Decode<T>) -> Result<(), String> {
    let mut written = Vec::with_capacity(item.len());
    // A value that cannot be saved again has no keys to compare.
    if codec::write(&mut written, value).is_err() || written == item {
        return Ok(());
    }
    let prints = Fingerprinter::default();
    let print = prints.of(value);
    let decode = |item: &[u8]| Fingerprinter::default().of(&decode(item).ok()?.0);
    find_rename(item, &written, &prints.skipped.borrow(), print, &decode)
}

fn find_rename(
    item: &[u8],
    written: &[u8],
    skipped: &[&str],
    print: Option<u64>,
    decode: &dyn Fn(&[u8]) -> Option<u64>,
) -> Result<(), String> {
    let mut comparison = Comparison { skipped, lost: BTreeMap::new() };
    comparison.compare(item, written)?;
    for (old, places) in &comparison.lost {
        let renamed = |new: &str| {
            let keys =
                places.iter().filter(|(_, place)| new == NO_NAME || place.gained.contains(new));
            decode(&with_keys(item, keys.map(|(_, place)| place.key), new))
        };
        if renamed(NO_NAME) != print {
            continue;
        }
        let gained: BTreeSet<_> = places.values().flat_map(|place| place.gained.iter()).collect();
        if let Some(new) =
            gained.into_iter().find(|new| renamed(new).is_some_and(|other| Some(other) != print))
        {
            return Err(format!(
                "it has a field `{old:.200}` that the type lacks, and lacks `{new:.200}`\n\
                 help: if that is a new name, give the field `#[serde(alias = \"{old:.200}\")]`"
            ));
        }
    }
    Ok(())
}

/// `item` with `name` in place of `keys`, which are parts of it in rising order.
fn with_keys<'a>(item: &[u8], keys: impl Iterator<Item = &'a [u8]>, name: &str) -> Vec<u8> {
    let (mut edited, mut done) = (Vec::with_capacity(item.len()), 0);
    for key in keys {
        let start = key.as_ptr().addr() - item.as_ptr().addr();
        edited.extend_from_slice(&item[done..start]);
        rmp::encode::write_str(&mut edited, name).expect("a `Vec` takes any write");
        done = start + key.len();
    }
    edited.extend_from_slice(&item[done..]);
    edited
}

/// A key of the save that the value has lost.
struct Place<'a> {
    key: &'a [u8],
    /// The names that the same map has gained.
    gained: Rc<BTreeSet<&'a str>>,
}

struct Comparison<'a> {
    skipped: &'a [&'a str],
    /// By name, and then by address.
    lost: BTreeMap<&'a str, BTreeMap<usize, Place<'a>>>,
}

impl<'a> Comparison<'a> {
    fn compare(&mut self, saved: &'a [u8], written: &'a [u8]) -> Result<(), String> {
        if saved == written {
            return Ok(());
        }
        if let (Some(saved), Some(written)) = (Items::of(saved), Items::of(written)) {
            return saved.split().zip(written.split()).try_for_each(|(a, b)| self.compare(a, b));
        }
        let (Some(saved), Some(written)) = (entries(saved), entries(written)) else {
            return Ok(());
        };
        let gained: Vec<_> = written.iter().filter(|(key, _)| !saved.contains_key(key)).collect();
        let names =
            gained.iter().filter_map(|(key, _)| key.ok()).chain(self.skipped.iter().copied());
        let names = Rc::new(BTreeSet::from_iter(names.filter(|&it| !saved.contains_key(&Ok(it)))));
        for (name, &(key, value)) in &saved {
            match (written.get(name), name) {
                (Some(&(_, same)), _) => self.compare(value, same)?,
                (None, Ok(name)) if !names.is_empty() => {
                    let place = Place { key, gained: names.clone() };
                    self.lost.entry(name).or_default().insert(key.as_ptr().addr(), place);
                    if self.lost.len() > MAX_LOST_NAMES {
                        return Err(format!(
                            "it has over {MAX_LOST_NAMES} fields that the type lacks"
                        ));
                    }
                    // It may be an alias of any of these, with a renamed field inside.
                    gained.iter().try_for_each(|&(_, &(_, other))| self.compare(value, other))?;
                }
                (None, _) => {}
            }
        }
        Ok(())
    }
}

/// A key as its text, or else as its bytes.
type Key<'a> = Result<&'a str, &'a [u8]>;

/// The bytes of each key and value, if `item` is a map.
fn entries(item: &[u8]) -> Option<BTreeMap<Key<'_>, (&[u8], &[u8])>> {
    let mut rest = item;
    let len = rmp::decode::read_map_len(&mut rest).ok()?;
    let entry = |_| {
        let (key, value) = (codec::take(&mut rest).ok()?, codec::take(&mut rest).ok()?);
        let text = rmp::decode::read_str_from_slice(key).map(|(text, _)| text);
        Some((text.or(Err(key)), (key, value)))
    };
    (0..len).map(entry).collect()
}
