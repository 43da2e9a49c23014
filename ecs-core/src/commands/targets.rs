//! Commands whose target has been despawned.
//!
//! Systems record without knowing of each other, so it is no fault if one despawns what another is
//! about to change. It is one to name an entity that was dead already, or that the recorder itself
//! has despawned. Either way a cleanup component must not be lost, since it may hold a handle.

use std::panic::{self, AssertUnwindSafe};

use rustc_hash::FxHashMap;

use super::playback::Playback;
use super::queue::Recorded;
use crate::component::Bundle;
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::name::ShortName;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Living,
    /// Dead before the command was recorded, or not spawned yet.
    NeverThere,
    DespawnedByRecorder,
    TakenByAnother,
}

/// The storage's log of despawns by entity, as far as a command has needed it.
#[derive(Default)]
pub(super) struct Despawns {
    places: FxHashMap<Entity, usize>,
    indexed: usize,
    /// The length of the log when the current recording began to play.
    pub(super) own_from: usize,
}

/// Stands for a place in the log, for an entity that a skipped command would have created.
const EXCUSED: usize = usize::MAX;

impl Playback<'_> {
    #[cold]
    pub(super) fn fate_of(&mut self, entity: Entity) -> Fate {
        if self.world.is_living(entity) {
            return Fate::Living;
        }
        let (kernel, Despawns { places, indexed, own_from }) =
            (&self.world.kernel, &mut self.despawns);
        let log = kernel.storage().despawned.entities();
        for (place, &despawned) in
            log.iter().enumerate().skip(std::mem::replace(indexed, log.len()))
        {
            places.entry(despawned).or_insert(place);
        }
        let recorded_at = match self.recorded {
            Recorded::InBuffer(played_at) => Some(played_at),
            Recorded::ForPoint(mark) => mark.and_then(|mark| kernel.despawns_before(mark)),
        };
        let is_unborn = entity.is_placeholder() || kernel.storage().slots().is_reserved(entity);
        match (places.get(&entity), recorded_at) {
            (Some(&EXCUSED), _) => Fate::TakenByAnother,
            (Some(&place), Some(recorded_at)) if place < recorded_at => Fate::NeverThere,
            (Some(place), _)
                if place >= own_from || matches!(self.recorded, Recorded::InBuffer(_)) =>
            {
                Fate::DespawnedByRecorder
            }
            (Some(_), _) => Fate::TakenByAnother,
            // The log does not reach back to an earlier frame, so the recorder gets the benefit.
            (None, None) if !is_unborn => Fate::TakenByAnother,
            (None, _) => Fate::NeverThere,
        }
    }

    /// Notes that an entity will not be created, through no fault of the recorder.
    #[cold]
    pub(super) fn excuse(&mut self, entity: Entity) {
        self.despawns.places.insert(entity, EXCUSED);
        self.world.kernel.storage_mut().0.despawned.note(&[entity]);
        self.has_skipped = true;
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

    /// Inserts a bundle with cleanup components as if that had come before the despawn.
    #[cold]
    pub(super) fn insert_into_despawned<B: Bundle>(
        &mut self,
        entity: Entity,
        bundle: B,
    ) -> Result<(), Error> {
        let (fate, all_cleanup) = (self.fate_of(entity), const { B::PARTS.is_all_cleanup() });
        if all_cleanup && self.world.contains(entity)
            || fate == Fate::NeverThere && matches!(self.recorded, Recorded::InBuffer(_))
        {
            return self.world.insert(entity, bundle);
        }
        let (storage, version) = self.world.kernel.storage_mut();
        let (holder, logged) =
            (storage.revive(entity, version), storage.despawned.entities().len());
        let inserted = panic::catch_unwind(AssertUnwindSafe(|| self.world.insert(holder, bundle)));
        let (storage, version) = self.world.kernel.storage_mut();
        storage.despawn_all(&[holder], version);
        storage.despawned.truncate(logged);
        inserted.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        if fate == Fate::TakenByAnother || fate == Fate::DespawnedByRecorder && all_cleanup {
            return Ok(());
        }
        Err(self.world.no_such_entity(&format!("insert `{}` into", ShortName::of::<B>()), entity))
    }
}
