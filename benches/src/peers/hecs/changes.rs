//! Reading what changed. hecs keeps no ticks, so both variants visit everything.

use hecs::{ChangeTracker, Entity, World};

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::changes::{Edits, Pattern, Reading};

type Tracker = ChangeTracker<Reading>;

pub fn read(pattern: Pattern, size: usize) -> Vec<Contestant> {
    let variant = |name,
                   mut tracker: Option<Tracker>,
                   read: fn(&mut World, Option<&mut Tracker>, u32) -> u64| {
        let mut world = World::new();
        let readings = (0..size).map(|_| (Reading::default(),));
        let ids: Vec<Entity> = world.spawn_batch(readings).collect();
        if let Some(tracker) = &mut tracker {
            tracker.track(&mut world);
        }
        entry(name, (world, tracker, Edits::new(pattern, size)))
            .prepare(move |(world, _, edits), round| {
                for (index, reading) in edits.begin(round) {
                    *world.query_one_mut::<&mut Reading>(ids[index]).unwrap() = reading;
                }
            })
            .run(move |(world, tracker, edits)| {
                edits.total += read(world, tracker.as_mut(), edits.stamp)
            })
            .checksum(|(.., edits)| edits.checksum())
    };
    vec![
        variant("ChangeTracker", Some(Tracker::new()), |world, tracker, stamp| {
            let mut changes = tracker.unwrap().track(world);
            changes.changed().map(|(_, _, new)| new.key(stamp)).sum()
        }),
        variant("scan", None, |world, _, stamp| {
            let readings = world.query_mut::<&Reading>().into_iter();
            readings.map(|reading| reading.key(stamp)).sum()
        }),
    ]
}
