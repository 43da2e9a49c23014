//! Takes out of `Debug` output what differs from one process to the next.
//!
//! Hash maps and sets print in any order, so the entries between braces are hashed one by one and
//! summed. The fields of a struct lose nothing by that, since they are named. Pointers print as `0x`
//! and digits, so such digits are dropped unless they cannot be an address: flags print that way too,
//! and so do glam's masks. Text in quotes is left as it is.

use std::fmt;

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

/// No allocation has an address of so few digits.
const SHORT_HEX: usize = 4;

pub(super) struct Text<'a> {
    bytes: &'a mut Vec<u8>,
    braces: SmallVec<[Braces; 4]>,
    state: State,
    /// Whether digits were dropped.
    has_gap: bool,
}

struct Braces {
    /// Where the current entry starts.
    start: usize,
    /// How many round and square brackets are open in it.
    depth: usize,
    sum: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    BetweenWords,
    InWord,
    AfterLeadingZero,
    /// With the number of digits so far.
    InHex(usize),
    Quoted(u8),
    Escaped(u8),
}

impl<'a> Text<'a> {
    pub(super) fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self { bytes, braces: SmallVec::new(), state: State::BetweenWords, has_gap: false }
    }

    /// Returns whether something was left out that might have told two values apart.
    pub(super) fn finish(mut self) -> bool {
        self.end_hex();
        while !self.braces.is_empty() {
            self.close_braces();
        }
        // No UTF-8 has this byte, so it parts the text from what follows.
        self.bytes.push(0xff);
        self.has_gap
    }

    fn end_hex(&mut self) {
        if let State::InHex(digits) = self.state {
            let start = self.bytes.len() - digits;
            if digits > SHORT_HEX && self.bytes[start..].iter().any(|&digit| digit != b'f') {
                self.bytes.truncate(start);
                self.has_gap = true;
            }
        }
    }

    fn close_entry(&mut self) {
        if let Some(Braces { start, sum, .. }) = self.braces.last_mut() {
            *sum = sum.wrapping_add(xxh3_64(&self.bytes[*start..]));
            self.bytes.truncate(*start);
        }
    }

    fn close_braces(&mut self) {
        self.close_entry();
        self.bytes
            .extend(self.braces.pop().into_iter().flat_map(|braces| braces.sum.to_le_bytes()));
    }

    fn take(&mut self, byte: u8) {
        let was = self.state;
        if !byte.is_ascii_hexdigit() {
            self.end_hex();
        }
        self.state = match (was, byte) {
            (State::Quoted(quote), b'\\') => State::Escaped(quote),
            (State::Quoted(quote), _) if byte == quote => State::BetweenWords,
            (State::Quoted(quote) | State::Escaped(quote), _) => State::Quoted(quote),
            (State::InHex(digits), _) if byte.is_ascii_hexdigit() => State::InHex(digits + 1),
            (State::AfterLeadingZero, b'x') => State::InHex(0),
            (State::BetweenWords, b'0') => State::AfterLeadingZero,
            (_, b'"') | (State::BetweenWords, b'\'') => State::Quoted(byte),
            _ if byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'&') => State::InWord,
            _ => State::BetweenWords,
        };
        if matches!(was, State::Quoted(_) | State::Escaped(_)) {
            return self.bytes.push(byte);
        }
        match (byte, self.braces.last_mut()) {
            (b'{', _) => self.braces.push(Braces { start: self.bytes.len(), depth: 0, sum: 0 }),
            (b'}', Some(_)) => self.close_braces(),
            (b',', Some(Braces { depth: 0, .. })) => self.close_entry(),
            // Only the first entry has no space before it, and only the last has one after it.
            (b' ' | b'\n', Some(_)) => {}
            (_, braces) => {
                match (byte, braces) {
                    (b'(' | b'[', Some(braces)) => braces.depth += 1,
                    (b')' | b']', Some(braces)) => braces.depth = braces.depth.saturating_sub(1),
                    _ => {}
                }
                self.bytes.push(byte);
            }
        }
    }
}

impl fmt::Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().for_each(|byte| self.take(byte));
        Ok(())
    }
}
