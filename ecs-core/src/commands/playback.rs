//! What a command can reach while it plays: the world, and the ids behind placeholders.

use std::cell::Cell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::component::{Buffer, Bundle, ComponentType, LinkedEntityGroup, Sendable, map_bundle};
use crate::entity::Entity;
use crate::error::{Error, Faults};
use crate::query::QueryFilter;
use crate::storage::{Storage, Unplanned};
use crate::util::origin::Origin;
use crate::util::panics::Panics;
use crate::world::{DespawnMark, Kin, World};

/// The ids that were reserved for one playback.
#[derive(Default)]
pub(super) struct Placeholders {
    pub(super) ids: Vec<Entity>,
    /// Each lane and its part of `ids`, sorted by lane.
    pub(super) lanes: Vec<(u64, Range<usize>)>,
    /// A placeholder of another playback that a value held.
    pub(super) foreign: Cell<Option<Entity>>,
    /// The place in `lanes` of the last one that was asked for. Most commands ask for that or the next.
    pub(super) recent: Cell<usize>,
}

impl Placeholders {
    /// `None` for a placeholder of another playback.
    #[inline]
    pub(super) fn resolve(&self, entity: Entity) -> Option<Entity> {
        if !entity.is_placeholder() {
            return Some(entity);
        }
        let (lane, ordinal) = entity.lane_and_ordinal();
        let is_lane = |index: &usize| self.lanes.get(*index).is_some_and(|(it, _)| *it == lane);
        let index = match [self.recent.get(), self.recent.get() + 1].into_iter().find(is_lane) {
            Some(index) => index,
            None => self.lanes.binary_search_by_key(&lane, |(lane, _)| *lane).ok()?,
        };
        self.recent.set(index);
        self.ids[self.lanes[index].1.clone()].get(ordinal as usize).copied()
    }

    #[inline]
    pub(super) fn resolve_or_null(&self, entity: Entity) -> Entity {
        self.resolve(entity).unwrap_or_else(|| {
            self.foreign.set(Some(entity));
            Entity::NULL
        })
    }

    #[inline]
    pub(super) fn resolve_in<B: Bundle>(&self, mut bundle: B) -> B {
        map_bundle(&mut bundle, &mut |entity| self.resolve_or_null(entity));
        bundle
    }
}

/// When the commands that are playing were recorded, as far as the log of despawns can tell.
#[derive(Clone, Copy)]
pub(super) enum Recorded {
    /// With the length of the log when the playback began.
    InBuffer(usize),
    ForPoint(Option<DespawnMark>),
}

/// The storage's log of despawns by entity, as far as a command has needed it.
#[derive(Default)]
pub(super) struct Despawns {
    pub(super) places: FxHashMap<Entity, usize>,
    pub(super) indexed: usize,
    /// The length of the log when the current recording began to play.
    pub(super) own_from: usize,
    /// What holds the cleanup components of an entity whose slot has gone to another.
    pub(super) stand_ins: FxHashMap<Entity, Entity>,
}

pub(crate) struct Playback<'a> {
    pub(crate) world: &'a mut World,
    /// The world that the ids were reserved in.
    pub(super) world_id: u64,
    pub(super) placeholders: &'a Placeholders,
    /// The index of the id of the next command that creates an entity.
    pub(super) next_id: usize,
    pub(super) origin: Origin,
    pub(super) faults: &'a mut Faults,
    /// Whether the last command of the run creates an entity, and the next one inserts into that.
    pub(super) is_continued: bool,
    /// What the last `instantiate` has made.
    pub(super) instantiated: Entity,
    pub(super) recorded: Recorded,
    pub(super) despawns: Despawns,
    /// Whether the world has been cleared, so that only cleanup components still matter.
    pub(super) cleanup_only: bool,
    /// Whether a command that creates an entity may have been skipped.
    pub(super) has_skipped: bool,
    /// Whether the commands concern what is local.
    pub(super) is_local: bool,
}

impl<'a> Playback<'a> {
    /// Whether a closure has put another world in place. No recorded id means anything there.
    #[inline]
    pub(super) fn lost_world(&self) -> bool {
        self.world.core.id != self.world_id
    }

    pub(super) fn take_ids(&mut self, count: usize) -> &'a [Entity] {
        self.next_id += count;
        &self.placeholders.ids[self.next_id - count..self.next_id]
    }

    /// A foreign placeholder stays as it is, so that the error can say what it is.
    #[inline]
    pub(super) fn target(&self, entity: Entity) -> Entity {
        self.placeholders.resolve(entity).unwrap_or(entity)
    }

    #[inline]
    pub(super) fn unpack<B: Bundle>(&self, bundle: Sendable<B>) -> B {
        self.placeholders.resolve_in(bundle.into_inner())
    }

    #[inline]
    pub(super) fn report(&mut self, result: Result<(), Error>) {
        if let (Err(error), false) = (result, self.cleanup_only) {
            self.faults.push(error.within(&self.origin));
        }
    }

    /// Carries out the plan if it has a change to `entity`.
    #[inline(always)]
    pub(super) fn settle(&mut self, entity: Entity) {
        if self.world.core.storage().is_planned(entity) {
            self.world.core.carry_out_plan();
        }
    }

    /// Adds a change to the plan, or else to a new one. If it gives the value back, the change can be made at once.
    #[inline(always)]
    pub(super) fn plan<V>(
        &mut self,
        entity: Entity,
        mut value: V,
        add: impl Fn(&mut Storage, V) -> Result<(), (Unplanned, V)>,
    ) -> Result<(), V> {
        // Each `instantiate` ends a plan, so this one would be for one entity.
        while entity != self.instantiated || self.world.core.storage().has_plan() {
            match add(self.world.core.storage_mut(), value) {
                Ok(()) => return Ok(()),
                Err((Unplanned::Blocked, back)) if self.world.core.storage().has_plan() => {
                    value = back
                }
                Err((_, back)) => return Err(back),
            }
            self.world.core.carry_out_plan();
        }
        Err(value)
    }

    /// Applies a clone of `value` to each member of a family that passes the mask `F`.
    pub(super) fn for_members<F: QueryFilter, B: Bundle + Clone>(
        &mut self,
        owner: Entity,
        value: Sendable<B>,
        apply: fn(&mut World, Entity, B) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let value = self.unpack(value);
        if self.world.group_of(owner).is_none() {
            let ty = ComponentType::of::<Buffer<LinkedEntityGroup>>();
            return self.world.missing("follow", ty, owner).refusing(value);
        }
        let mut members = Vec::new();
        self.world.list_family(owner, Kin::Groups, &mut members);
        members.retain(|&member| self.world.is_living(member));
        let mask = self.world.mask::<F>();
        members.retain(|&member| mask.matches(member));
        let mut panics = Panics::default();
        for member in members {
            if !self.world.is_living(member) {
                continue;
            }
            let value = value.clone();
            panics.hold(|| {
                let applied = apply(self.world, member, value);
                if const { B::TYPES.has_ruled() } && applied.is_ok() {
                    self.despawn_orphans();
                }
                self.report(applied);
            });
        }
        panics.hold(|| drop(value));
        panics.resume();
        Ok(())
    }
}
