//! A number that counts its instances, to show that each value is dropped once.

use std::borrow::Borrow;
use std::cell::Cell;

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

thread_local! {
    static ALIVE: Cell<isize> = const { Cell::new(0) };
}

/// How many more have been made than dropped.
pub fn alive() -> isize {
    ALIVE.get()
}

#[derive(StateHash, Serialize, Deserialize)]
#[serde(from = "u32")]
pub struct Counted(u32);

impl From<u32> for Counted {
    fn from(number: u32) -> Self {
        ALIVE.set(alive() + 1);
        Self(number)
    }
}

impl Borrow<u32> for Counted {
    fn borrow(&self) -> &u32 {
        &self.0
    }
}

impl Default for Counted {
    fn default() -> Self {
        0.into()
    }
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        self.0.into()
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        ALIVE.set(alive() - 1);
    }
}
