//! Turns bytes into decisions. Once they run out, each decision takes its first option.

#[derive(Clone)]
pub struct Choices<'a>(&'a [u8]);

impl<'a> Choices<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Sets aside up to `bytes` bytes, so that using them or not changes no later decision.
    pub fn split(&mut self, bytes: usize) -> Self {
        let (taken, rest) = self.0.split_at(bytes.min(self.0.len()));
        self.0 = rest;
        Self(taken)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        let bytes = self.split(if bound > 256 { 2 } else { 1 }).0;
        bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)) % bound
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn number(&mut self) -> u32 {
        self.below(256) as u32
    }

    pub fn pick<T: Copy, const N: usize>(&mut self, options: [T; N]) -> T {
        options[self.below(N)]
    }

    pub fn among<I: ExactSizeIterator>(&mut self, mut options: I) -> Option<I::Item> {
        options.nth(self.below(options.len().max(1)))
    }

    /// For a decision per entity, which would use the bytes up.
    pub fn dice(&mut self) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.number().into())
    }
}
