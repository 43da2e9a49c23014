//! Builds a message in a `const fn`, where `format!` cannot.

const CAPACITY: usize = 1024;

pub(super) struct Text {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl Text {
    pub(super) const fn new() -> Self {
        Self { bytes: [0; CAPACITY], len: 0 }
    }

    /// Appends the pieces, and `…` for one that does not fit.
    pub(super) const fn add(&mut self, mut pieces: &[&str]) {
        while let [piece, rest @ ..] = pieces {
            let room = CAPACITY - self.len;
            let piece = if piece.len() <= room { piece } else { "…" };
            if piece.len() <= room {
                let free = self.bytes.split_at_mut(self.len).1;
                free.split_at_mut(piece.len()).0.copy_from_slice(piece.as_bytes());
                self.len += piece.len();
            }
            pieces = rest;
        }
    }

    pub(super) const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => panic!("only whole strings are added"),
        }
    }
}
