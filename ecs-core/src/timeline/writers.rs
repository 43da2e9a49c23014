//! Finds who last changed a value, by playing the record again and reading it after each writer.
//!
//! Versions cannot tell: they mark whole chunks, and mark them for a borrow. But they do show which stretches of the record
//! need not be played.

use std::hash::Hasher;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use parking_lot::Mutex;

use super::Timeline;
use super::record::{Happening, Record};
use crate::component::{AnyComponent, ComponentType, Copying, StateHash, StateHasher, ValueRef};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::schedule::{Probe, Schedule};
use crate::world::{Act, By, Witness, World};

/// What an entity has of a component.
///
/// See [`Timeline::last_writer`](crate::Timeline::last_writer) for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Held<V> {
    /// The part that was asked about.
    pub value: V,
    /// True for a type that is not enableable.
    pub is_enabled: bool,
}

/// One change of a value. See [`Timeline::last_writer`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Write<V> {
    /// That of the frame which made it. For a change between two frames, that of the first.
    pub tick: u64,
    /// Who made it.
    pub by: By,
    /// `None` if the entity did not have the component.
    pub before: Option<Held<V>>,
    /// `None` if it lost it.
    pub after: Option<Held<V>>,
}

impl Timeline {
    /// The last change to a part of a component, up to the current tick. `part` picks it, and `None` says that the record has
    /// no change.
    ///
    /// Inserting and removing the component and flipping its enabled bit count. A borrow that leaves the bits as they are does
    /// not. Afterwards the world is as it was.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # use ecs_core::{By, Timeline};
    /// #[derive(Component, Clone, Copy)]
    /// struct Health(u32);
    ///
    /// #[system(single)]
    /// fn poison(health: &mut Health, time: Time) {
    ///     health.0 -= u32::from(time.tick() == 7);
    /// }
    ///
    /// let (mut world, mut schedule, mut timeline) = (World::new(), Schedule::new(), Timeline::new());
    /// let orc = world.spawn(Health(10));
    /// timeline.record(schedule.add(PoisonSystem), &mut world, Default::default())?;
    /// (0..20).try_for_each(|_| timeline.step_frame(&mut schedule, &mut world))?;
    /// let write = timeline.last_writer::<Health, _>(&mut schedule, &mut world, orc, |health| health.0)?.unwrap();
    /// assert_eq!((write.tick, write.by), (7, By::System("poison")));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`seek`](Self::seek). Also if the entity or the component is one that snapshots leave out.
    #[track_caller]
    pub fn last_writer<T: AnyComponent, V: StateHash + Clone + Send + 'static>(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
        entity: Entity,
        part: impl Fn(ValueRef<'_, T>) -> V + Send + 'static,
    ) -> Result<Option<Write<V>>, Error> {
        let read = move |world: &World| part(world.value::<T>(entity).expect("the entity has it"));
        self.last_writer_by(schedule, world, (entity, ComponentType::of::<T>()), read)
    }

    /// As [`last_writer`](Self::last_writer), for a type that is known only at run time. `read` is called while the entity has
    /// the component, and must read nothing else.
    ///
    /// # Errors
    ///
    /// As for `last_writer`.
    #[track_caller]
    pub fn last_writer_by<V: StateHash + Clone + Send + 'static>(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
        (entity, ty): (Entity, &'static ComponentType),
        read: impl Fn(&World) -> V + Send + 'static,
    ) -> Result<Option<Write<V>>, Error> {
        if entity.is_local() || !ty.is_snapshotted() {
            let message =
                format!("`{ty}` of {entity} is in no snapshot, so the record does not have it");
            return Err(Error::new(ErrorKind::NotRecorded, message));
        }
        let record = self.ready_record(schedule, world)?;
        record.close(schedule, world);
        let was_at_cursor = record.take_mark(schedule, world);
        let watch = Watch {
            entity,
            ty,
            read: Box::new(read),
            hasher: StateHasher::default(),
            last: None,
            tick: 0,
            found: None,
        };
        let found = record.visit(schedule, world, |record, schedule, world| {
            schedule.probe = Some(Probe::new(|_, _| {}));
            let search = || record.search(&Arc::new(Mutex::new(watch)), schedule, world);
            let outcome = panic::catch_unwind(AssertUnwindSafe(search));
            (schedule.probe, world.core.activity.witness) = (None, None);
            outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
        });
        if was_at_cursor {
            record.set_mark(schedule, world);
        }
        found
    }
}

struct Watch<V> {
    entity: Entity,
    ty: &'static ComponentType,
    read: Box<dyn Fn(&World) -> V + Send>,
    hasher: StateHasher,
    /// What it saw last, with the hash of the value.
    last: Option<(Held<V>, u64)>,
    /// That of the entry which is playing.
    tick: u64,
    /// The last change so far, with the number of its act.
    found: Option<(Write<V>, u64)>,
}

impl<V: StateHash + Clone> Watch<V> {
    fn see(&mut self, world: &World) -> Option<(Held<V>, u64)> {
        let (table, row) = world.core.storage().row_of(self.entity)?;
        let column = table.column(self.ty.id())?;
        let is_enabled = !self.ty.options.enableable || column.bits.get(row);
        let value = (self.read)(world);
        self.hasher.clear();
        value.state_hash(&mut self.hasher);
        Some((Held { value, is_enabled }, self.hasher.finish()))
    }

    fn look(&mut self, world: &World, act: &Act) {
        let (now, key) = (self.see(world), |it: &Option<(Held<V>, u64)>| {
            it.as_ref().map(|(held, hash)| (held.is_enabled, *hash))
        });
        if key(&now) != key(&self.last) {
            let after = now.as_ref().map(|(held, _)| held.clone());
            let before = std::mem::replace(&mut self.last, now).map(|(held, _)| held);
            self.found =
                Some((Write { tick: self.tick, by: act.by.clone(), before, after }, act.number));
        }
    }

    /// The last version at which the value may have changed. `None` if versions do not tell.
    fn stamp(&self, world: &World) -> Option<u64> {
        let (table, row) = world
            .core
            .storage()
            .row_of(self.entity)
            .filter(|_| self.ty.copying != Copying::Always)?;
        let written = table
            .column(self.ty.id())
            .map_or(0, |column| column.versions.version(row >> table.shift));
        Some(written.max(table.order.version(row >> table.shift)))
    }
}

impl Record {
    /// Goes back from the cursor, a keyframe at a time.
    fn search<V: StateHash + Clone + Send + 'static>(
        &mut self,
        watch: &Arc<Mutex<Watch<V>>>,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<Option<Write<V>>, Error> {
        let mut end = self.cursor;
        self.restore(self.keyframe_before(end), schedule, world)?;
        let mut stamp_at_end = watch.lock().stamp(world).filter(|_| self.cursor == end);
        while end > 1 {
            let start = self.keyframe_before(end - 1);
            self.restore(start, schedule, world)?;
            let stamp = watch.lock().stamp(world);
            let is_still =
                stamp.is_some() && stamp == stamp_at_end && self.entries[end - 1].is_copy();
            if !is_still
                && let Some((write, act)) =
                    self.watch(start + 1..end, watch, None, schedule, world)?
            {
                if !matches!(write.by, By::Commands { .. }) {
                    return Ok(Some(write));
                }
                self.restore(start, schedule, world)?;
                let of_recorder = self.watch(start + 1..end, watch, Some(act), schedule, world)?;
                return Ok(Some(of_recorder.map_or(write, |(write, _)| write)));
            }
            (end, stamp_at_end) = (start + 1, stamp);
        }
        Ok(None)
    }

    /// Plays some entries, from the cursor on, and returns the last change. With `split`, only one in that act counts.
    fn watch<V: StateHash + Clone + Send + 'static>(
        &mut self,
        entries: Range<usize>,
        watch: &Arc<Mutex<Watch<V>>>,
        split: Option<u64>,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<Option<(Write<V>, u64)>, Error> {
        let (shared, start) = (Arc::clone(watch), watch.lock().see(world));
        watch.lock().last = start;
        let look = move |world: &World, act: &Act| {
            let mut watch = shared.lock();
            let kept =
                watch.found.take_if(|(_, number)| Some(*number) == split && *number != act.number);
            watch.look(world, act);
            watch.found = kept.or(watch.found.take());
        };
        world.core.activity.witness = Some(Witness::new(split, look));
        for index in entries {
            let entry = &self.entries[index];
            watch.lock().tick = entry.tick;
            let by = match &entry.what {
                Happening::Keyframe { .. } => By::Outside,
                Happening::Edit(edit) => edit.by.clone(),
                Happening::Pass(..) => By::StateChange,
            };
            let former = world.begin_act(|| by);
            self.play_entry(schedule, world)?;
            world.end_act(former);
            match split {
                Some(_)
                    if watch.lock().found.as_ref().is_some_and(|found| Some(found.1) == split) =>
                {
                    break;
                }
                Some(_) => {}
                None => self.check(schedule, world)?,
            }
        }
        world.core.activity.witness = None;
        Ok(watch.lock().found.take().filter(|found| split.is_none_or(|act| act == found.1)))
    }
}
