//! A task in a save: its tick, and its result, since the work itself cannot be written.

use std::marker::PhantomData;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Handle, Source, Task, Tick, Work};

/// It waits for the result.
impl<T: Serialize> Serialize for Task<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.due.number, self.unit(), self.handle.0.result()).serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Task<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (number, unit, result): (_, _, Result<T, String>) =
            Deserialize::deserialize(deserializer)?;
        let work = Work::of(None, result.into(), Source::Save(unit));
        Ok(Self {
            handle: Arc::new(Handle(Arc::new(work))),
            due: Tick { clock: None, number },
            marker: PhantomData,
        })
    }
}
