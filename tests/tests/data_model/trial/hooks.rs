//! The user code that a world calls: it counts values, and panics when told to.

use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ecs_core::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Trial;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Hook {
    Drop,
    Clone,
    Hash,
    Default,
}

thread_local! {
    static TOKENS: Cell<[isize; 2]> = const { Cell::new([0; 2]) };
    /// The hook that is to panic, and how many calls of it succeed first.
    static FUSE: Cell<Option<(Hook, usize)>> = const { Cell::new(None) };
}

/// How many tokens are alive in each account. Jobs make none and drop none.
pub fn tokens() -> [isize; 2] {
    TOKENS.get()
}

fn enter(hook: Hook) {
    match FUSE.get() {
        Some((armed, 0)) if armed == hook => {
            FUSE.set(None);
            // Unlike `panic!` this prints nothing, and a fuzzer does not take it for a failure.
            resume_unwind(Box::new(hook));
        }
        Some((armed, calls)) if armed == hook => FUSE.set(Some((hook, calls - 1))),
        _ => {}
    }
}

/// The account of values that belong to one entity, whose number the model knows.
pub const PER_ENTITY: usize = 0;
/// The account of shared and chunk values.
pub const POOLED: usize = 1;

/// A counted number on the heap.
#[derive(PartialEq, Eq, Debug, ecs_core::StateHash)]
pub struct Token<const ACCOUNT: usize = PER_ENTITY>(Box<u32>);

impl<const ACCOUNT: usize> Token<ACCOUNT> {
    pub fn new(number: u32) -> Self {
        Self::count(1);
        Self(Box::new(number))
    }

    pub fn get(&self) -> u32 {
        *self.0
    }

    fn count(change: isize) {
        let mut tokens = tokens();
        tokens[ACCOUNT] += change;
        TOKENS.set(tokens);
    }
}

impl<const ACCOUNT: usize> Drop for Token<ACCOUNT> {
    fn drop(&mut self) {
        Self::count(-1);
        enter(Hook::Drop);
    }
}

impl<const ACCOUNT: usize> Clone for Token<ACCOUNT> {
    fn clone(&self) -> Self {
        enter(Hook::Clone);
        Self::new(self.get())
    }
}

impl<const ACCOUNT: usize> Hash for Token<ACCOUNT> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        enter(Hook::Hash);
        self.0.hash(hasher);
    }
}

impl<const ACCOUNT: usize> Default for Token<ACCOUNT> {
    fn default() -> Self {
        enter(Hook::Default);
        Self::new(0)
    }
}

impl<const ACCOUNT: usize> Serialize for Token<ACCOUNT> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de, const ACCOUNT: usize> Deserialize<'de> for Token<ACCOUNT> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        u32::deserialize(deserializer).map(Self::new)
    }
}

impl Trial<'_> {
    /// Makes a call in which one hook may panic, and says which if one did.
    pub fn attempt<R>(
        &mut self,
        call: impl FnOnce(&mut World, &mut Schedule) -> R,
    ) -> Result<R, Hook> {
        let is_armed = self.choices.one_in(2);
        if is_armed {
            let hook = self.choices.pick([Hook::Drop, Hook::Clone, Hook::Hash, Hook::Default]);
            FUSE.set(Some((hook, self.choices.pick([0, 0, 0, 1, 2, 5, 17, 70]))));
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| call(&mut self.world, &mut self.schedule)));
        let has_blown = FUSE.take().is_none() && is_armed;
        let outcome = outcome
            .map_err(|payload| *payload.downcast().unwrap_or_else(|other| resume_unwind(other)));
        assert_eq!(outcome.is_err(), has_blown, "a panic reaches the call that it happened in");
        outcome
    }

    /// Says whether a change was made: a panic in `Drop` does not stop it, and any other does.
    pub fn completes(&mut self, change: impl FnOnce(&mut World, &mut Schedule)) -> bool {
        matches!(self.attempt(change), Ok(()) | Err(Hook::Drop))
    }
}
