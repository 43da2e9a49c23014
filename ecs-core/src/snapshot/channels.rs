//! What waits in a world between frames: commands, events and output arrays.

use std::any::TypeId;

use crate::commands::{self, Point};
use crate::error::Error;
use crate::events::{self, AllStreams};
use crate::param::{FencedCell, Held, LeftOut};
use crate::world::World;

pub(super) struct Channels {
    points: Vec<(TypeId, commands::Backlog)>,
    arrays: Vec<(TypeId, Held)>,
    events: events::Backlog,
}

/// The entry of `key`. A channel that is newer than the snapshot gets an empty one.
fn entry<T: Default>(entries: &mut Vec<(TypeId, T)>, key: TypeId) -> &mut T {
    let index = entries.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
        entries.push((key, T::default()));
        entries.len() - 1
    });
    &mut entries[index].1
}

impl Channels {
    #[track_caller]
    pub(super) fn of(world: &mut World, left_out: LeftOut<'_>) -> Result<Self, Error> {
        let kernel = &mut world.kernel;
        kernel.wait_all();
        let points = kernel.channels::<Point>().map(|(key, point)| Ok((key, point.backlog()?)));
        let points = points.collect::<Result<_, Error>>()?;
        let arrays = kernel.channels::<FencedCell>().map(|(key, cell)| {
            // SAFETY: The array's world is idle and borrowed exclusively.
            Ok((key, unsafe { cell.remember(left_out.contains(&key)) }?))
        });
        let arrays = arrays.collect::<Result<_, Error>>()?;
        Ok(Self { points, arrays, events: AllStreams::of(kernel).backlog() })
    }

    pub(super) fn duplicate(&self) -> Result<Self, Error> {
        let points = self.points.iter().map(|(key, backlog)| Ok((*key, backlog.duplicate()?)));
        let points = points.collect::<Result<_, Error>>()?;
        Ok(Self { points, arrays: self.arrays.clone(), events: self.events.clone() })
    }

    /// Swaps the contents in.
    pub(super) fn recall(&mut self, world: &mut World, left_out: LeftOut<'_>) {
        let kernel = &mut world.kernel;
        kernel.wait_all();
        for (key, point) in kernel.channels::<Point>() {
            point.swap_backlog(entry(&mut self.points, key));
        }
        for (key, cell) in kernel.channels::<FencedCell>() {
            // SAFETY: The array's world is idle and borrowed exclusively.
            unsafe { cell.recall(entry(&mut self.arrays, key), left_out.contains(&key)) };
        }
        AllStreams::of(kernel).swap_backlog(&mut self.events);
    }
}
