//! Commands whose target has been despawned.
//!
//! Systems record without knowing of each other, so it is no fault if one despawns what another is
//! about to change. It is one to name an entity that was dead before the frame, or that the recorder
//! itself has despawned. Either way a cleanup component must not be lost, since it may hold a handle.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use super::playback::{Despawns, Playback, Recorded};
use crate::component::{Buffer, BufferElement, Bundle, ComponentType, LinkedEntityGroup};
use crate::entity::{Entity, EntitySet};
use crate::error::{Error, ErrorKind};
use crate::storage::operations::Revive;
use crate::util::name::ShortName;
use crate::world::Kin;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Living,
    /// Dead before the frame, or the buffer's playback, began; or not spawned yet.
    NeverThere,
    DespawnedByRecorder,
    TakenByAnother,
}

/// Stands for a place in the log, for an entity that a skipped command would have created.
const EXCUSED: usize = usize::MAX;

impl Playback<'_> {
    /// The target of a command that a dead entity makes harmless. A new entity that is named too
    /// early, or a placeholder of another playback, is a fault all the same.
    #[inline]
    pub(super) fn target_unless_gone(&mut self, entity: Entity, action: &str) -> Option<Entity> {
        let target = self.target(entity);
        if self.world.contains(target) {
            return Some(target);
        }
        let is_unborn =
            target.is_placeholder() || self.world.core.storage().slots().is_reserved(target);
        if is_unborn && self.fate_of(target) == Fate::NeverThere {
            self.report(Err(self.world.no_such_entity(action, entity)));
        }
        None
    }

    #[cold]
    pub(super) fn fate_of(&mut self, entity: Entity) -> Fate {
        if self.world.is_living(entity) {
            return Fate::Living;
        }
        let (core, Despawns { places, indexed, own_from, .. }) =
            (&self.world.core, &mut self.despawns);
        let log = core.storage().despawned.entities();
        for (place, &despawned) in
            log.iter().enumerate().skip(std::mem::replace(indexed, log.len()))
        {
            places.entry(despawned).or_insert(place);
        }
        let is_unborn = entity.is_placeholder() || core.storage().slots().is_reserved(entity);
        match (places.get(&entity), self.recorded) {
            (Some(&EXCUSED), _) => Fate::TakenByAnother,
            // These play last, and a restore can take any entity away.
            _ if self.is_local && !is_unborn => Fate::TakenByAnother,
            (Some(&place), _) if place >= *own_from => Fate::DespawnedByRecorder,
            (Some(&place), Recorded::InBuffer(played_at)) if place >= played_at => {
                Fate::DespawnedByRecorder
            }
            (Some(_), Recorded::ForPoint(_)) => Fate::TakenByAnother,
            // The log does not reach back to an earlier frame, so the recorder gets the benefit.
            (None, Recorded::ForPoint(mark))
                if !is_unborn && !mark.is_some_and(|mark| core.logs_despawns_since(mark)) =>
            {
                Fate::TakenByAnother
            }
            _ => Fate::NeverThere,
        }
    }

    /// Notes that an entity will not be created, through no fault of the recorder.
    #[cold]
    pub(super) fn excuse(&mut self, entity: Entity) {
        self.despawns.places.insert(entity, EXCUSED);
        self.world.core.storage_mut().despawned.note(&[entity]);
        self.has_skipped = true;
    }

    /// After a command has written a link: an `owned` one to a despawned target takes its source along, as it would
    /// have in the other order.
    #[inline]
    pub(super) fn despawn_orphans(&mut self) {
        if !self.world.rules.orphans.is_empty() {
            let mut family = Vec::new();
            let orphans = std::mem::take(&mut self.world.rules.orphans);
            self.world.walk_family(&orphans, Kin::Family, &mut EntitySet::default(), &mut family);
            self.despawns.places.extend(family.into_iter().map(|member| (member, EXCUSED)));
            self.world.despawn_families(&orphans);
        }
    }

    /// Takes back the error of a command if all that is wrong is that another despawned its target.
    #[cold]
    pub(super) fn unless_taken(&mut self, target: Entity, error: Error) -> Result<(), Error> {
        // A closure passes on what a method of the world returned.
        let source = std::error::Error::source(&error).and_then(|source| source.downcast_ref());
        let kind = source.unwrap_or(&error).kind();
        let is_absence = matches!(kind, ErrorKind::NoSuchEntity | ErrorKind::MissingComponent);
        if is_absence && !self.lost_world() && self.fate_of(target) == Fate::TakenByAnother {
            Ok(())
        } else {
            Err(error)
        }
    }

    /// Where the cleanup components are that this playback has given to a despawned entity.
    fn holder_for(&self, entity: Entity) -> Entity {
        self.despawns.stand_ins.get(&entity).copied().unwrap_or(entity)
    }

    /// Appends to a buffer that `entity` lacks, as if that had come before a despawn.
    #[cold]
    pub(super) fn append_to_missing<T: BufferElement>(
        &mut self,
        entity: Entity,
        element: T,
    ) -> Result<(), Error> {
        let holder = self.holder_for(entity);
        if let Some(buffer) = self.world.get_mut::<Buffer<T>>(holder) {
            buffer.push(element);
            return Ok(());
        }
        if let Some(&LinkedEntityGroup(member)) = (&element as &dyn Any).downcast_ref()
            && self.fate_of(entity) == Fate::TakenByAnother
            && self.world.is_living(member)
        {
            self.world.despawn_batch(&[member]);
            self.despawns.places.insert(member, EXCUSED);
        }
        self.world.missing("append to", ComponentType::of::<Buffer<T>>(), entity).refusing(element)
    }

    /// Inserts a bundle with cleanup components as if that had come before the despawn.
    #[cold]
    pub(super) fn insert_into_despawned<B: Bundle>(
        &mut self,
        entity: Entity,
        bundle: B,
    ) -> Result<(), Error> {
        let (fate, all_cleanup) = (self.fate_of(entity), const { B::TYPES.is_all_cleanup() });
        if all_cleanup && self.world.contains(entity)
            || fate == Fate::NeverThere && matches!(self.recorded, Recorded::InBuffer(_))
        {
            return self.world.insert(entity, bundle);
        }
        let known = self.holder_for(entity);
        let stand_ins = &mut self.despawns.stand_ins;
        self.world.step(|world| {
            let holder = world.core.apply(Revive(known));
            let logged = world.core.storage().despawned.entities().len();
            if holder != entity {
                stand_ins.insert(entity, holder);
            }
            let inserted = panic::catch_unwind(AssertUnwindSafe(|| world.insert(holder, bundle)));
            world.despawn_families(&[holder]);
            world.core.storage_mut().despawned.truncate(logged);
            inserted.unwrap_or_else(|payload| panic::resume_unwind(payload))
        })?;
        if fate == Fate::TakenByAnother || fate == Fate::DespawnedByRecorder && all_cleanup {
            return Ok(());
        }
        Err(self.world.no_such_entity(&format!("insert `{}` into", ShortName::of::<B>()), entity))
    }
}
