//! Which field each byte that a hasher was shown belongs to, and how to print it.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::entity::Entity;

/// What some bytes stand for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Leaf {
    Unsigned,
    Signed,
    /// Any number of them.
    F32,
    F64,
    Bool,
    Entity,
    Text,
    Length,
    Variant,
    Bytes,
}

/// A name is its place in `Trace::names`.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    Field(u16),
    Item,
    Leave,
    Variant(u16),
    /// With its length. A longer one is several.
    Leaf(Leaf, u16),
}

#[derive(Default)]
pub(crate) struct Trace {
    marks: Vec<Mark>,
    names: Vec<&'static str>,
    places: FxHashMap<&'static str, u16>,
}

impl Trace {
    fn name(&mut self, name: &'static str) -> u16 {
        *self.places.entry(name).or_insert_with(|| {
            self.names.push(name);
            u16::try_from(self.names.len() - 1).unwrap_or(u16::MAX)
        })
    }

    pub(super) fn field(&mut self, name: &'static str) {
        let mark = Mark::Field(self.name(name));
        self.marks.push(mark);
    }

    pub(super) fn variant(&mut self, name: &'static str) {
        let mark = Mark::Variant(self.name(name));
        self.marks.push(mark);
    }

    pub(super) fn item(&mut self, _: &str) {
        self.marks.push(Mark::Item);
    }

    pub(super) fn leave(&mut self, _: &str) {
        self.marks.push(Mark::Leave);
    }

    pub(super) fn leaf(&mut self, leaf: Leaf, len: usize) {
        const MOST: usize = 1 << 15;
        self.marks
            .extend((0..len).step_by(MOST).map(|at| Mark::Leaf(leaf, MOST.min(len - at) as u16)));
    }

    pub(super) fn len(&self) -> usize {
        self.marks.len()
    }

    pub(super) fn split_off(&mut self, first: usize) -> Vec<Mark> {
        self.marks.split_off(first)
    }

    pub(super) fn extend(&mut self, marks: Vec<Mark>) {
        self.marks.extend(marks);
    }

    /// The path of the field that holds the byte at `offset`, such as `path[3].x`, and its value.
    pub(crate) fn describe(&self, bytes: &[u8], offset: usize) -> Option<(String, String)> {
        // Each open level, with the number of items that it has had.
        let (mut levels, mut at, mut variant) = (vec![(Mark::Leave, 0_usize)], 0, "");
        for &mark in &self.marks {
            match mark {
                Mark::Field(_) => levels.push((mark, 0)),
                Mark::Item => {
                    levels.last_mut()?.1 += 1;
                    levels.push((mark, 0));
                }
                Mark::Leave => _ = levels.pop(),
                Mark::Variant(name) => variant = self.names[usize::from(name)],
                Mark::Leaf(_, len) if at + usize::from(len) <= offset => at += usize::from(len),
                Mark::Leaf(leaf, len) => {
                    let (mut path, mut own) = (self.path(&levels), &bytes[at..][..len.into()]);
                    if leaf == Leaf::F32 && len > 4 {
                        _ = write!(path, "[{}]", (offset - at) / 4);
                        own = &own[(offset - at) / 4 * 4..][..4];
                    }
                    return Some((path, print(leaf, own, offset - at, variant)));
                }
            }
        }
        None
    }

    fn path(&self, levels: &[(Mark, usize)]) -> String {
        let steps = levels.array_windows().map(|&[(_, items), (mark, _)]| match mark {
            Mark::Field(name) => format!(".{}", self.names[usize::from(name)]),
            _ => format!("[{}]", items - 1),
        });
        steps.collect::<String>().trim_start_matches('.').to_owned()
    }
}

/// Of a long text it gives the part around `offset`.
fn print(leaf: Leaf, bytes: &[u8], offset: usize, variant: &str) -> String {
    let number = bytes.iter().take(16).rev().fold(0_u128, |sum, &byte| sum << 8 | u128::from(byte));
    let near = || &bytes[offset.saturating_sub(40)..bytes.len().min(offset + 40)];
    match leaf {
        Leaf::Unsigned => number.to_string(),
        Leaf::Signed => {
            let unused = 128 - 8 * bytes.len();
            ((number << unused).cast_signed() >> unused).to_string()
        }
        Leaf::F32 => format!("{:?}", f32::from_bits(number as u32)),
        Leaf::F64 => format!("{:?}", f64::from_bits(number as u64)),
        Leaf::Bool => (number != 0).to_string(),
        Leaf::Entity => Entity::from_bits(number as u64).to_string(),
        Leaf::Text => format!("{:?}", String::from_utf8_lossy(near())),
        Leaf::Length => format!("a length of {number}"),
        Leaf::Variant => variant.to_owned(),
        Leaf::Bytes => format!("{:02x?}", near()),
    }
}
