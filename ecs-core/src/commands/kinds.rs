//! The types that commands are stored as, and what each does at playback.
//!
//! Those that move or free a row add to the storage's plan where they can. That is carried out before the first
//! command that could tell the difference, so where a plan ends depends only on the order of the commands.

use std::marker::PhantomData;

use super::data::{CommandData, Obstacle};
use super::list::{Command, drain};
use super::playback::Playback;
use super::targets::Fate;
use crate::component::{Bundle, Sendable};
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::operations::{self, SpawnBatch, SpawnSpread};
use crate::storage::{Ids, RowTarget, Storage};
use crate::util::name::ShortName;
use crate::world::Kin;

/// To place this many bytes of new entities takes longer than to wake a thread.
const SPREAD_FROM_BYTES: usize = 128 * 1024;

pub(super) struct Spawn<B: 'static>(pub(super) Sendable<B>);

impl<B: Bundle> CommandData for Spawn<B> {
    const HAS_CLEANUP: bool = B::TYPES.has_cleanup();
    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        self.0.duplicate().map(Self)
    }
}

impl<B: Bundle> Command for Spawn<B> {
    const KNOWS_PLAN: bool = true;

    fn play(commands: &mut [Option<Self>], playback: &mut Playback<'_>) {
        let (ids, placeholders) = (playback.take_ids(commands.len()), playback.placeholders);
        if playback.world.has_waiting_links() || playback.world.is_ruled_spawn::<B>() {
            return spawn_ruled(commands, ids, playback);
        }
        // One that is about to gain more waits in the plan, and so is placed only once.
        let is_planned = playback.is_continued
            && !playback.cleanup_only
            && playback.world.core.storage_mut().can_plan_spawn::<B>();
        let (ids, planned) = ids.split_at(ids.len() - usize::from(is_planned));
        let (now, later) = commands.split_at_mut(ids.len());
        let open = |command: &mut Option<Self>| {
            command.take().expect("a command plays once").0.into_inner()
        };
        if !ids.is_empty() {
            let core = &mut playback.world.core;
            // The ids in a value are rewritten by the user's code, which stays on this thread.
            let spawned = if const { B::TYPES.is_inert() }
                && size_of_val(now) >= SPREAD_FROM_BYTES
                && core.storage_mut().special_spawn::<B>().is_none()
            {
                core.spread(|storage, spread, version| {
                    storage.apply(SpawnSpread { sources: now, open, ids, spread }, version)
                })
            } else {
                core.apply(SpawnBatch(
                    now.iter_mut().map(|it| placeholders.resolve_in(open(it))),
                    Ids::Reserved(ids),
                ))
            };
            if let Err(error) = spawned {
                // One fault for each command, however they were batched.
                let message = format!("cannot spawn `{}`: {error}", ShortName::of::<B>());
                ids.iter()
                    .for_each(|_| playback.report(Err(Error::new(error.kind(), message.clone()))));
            } else if Self::HAS_CLEANUP && playback.cleanup_only {
                playback.world.core.carry_out_plan();
                playback.world.core.apply(operations::Despawn(RowTarget::Each(ids)));
            }
        }
        if let ([id], [command]) = (planned, later) {
            playback
                .world
                .core
                .storage_mut()
                .plan_spawn(*id, placeholders.resolve_in(open(command)));
        }
    }
}

/// Each is a step of its own, so that it makes no difference how they were batched.
fn spawn_ruled<B: Bundle>(
    commands: &mut [Option<Spawn<B>>],
    ids: &[Entity],
    playback: &mut Playback<'_>,
) {
    for (Spawn(bundle), id) in drain(commands).zip(ids.chunks(1)) {
        let bundle = playback.unpack(bundle);
        let spawned = playback.world.spawn_ruled(&mut [Some(bundle)], Ids::Reserved(id));
        playback.report(spawned.map_err(|error| {
            error.within(&format_args!("cannot spawn `{}`", ShortName::of::<B>()))
        }));
        playback.despawn_orphans();
        if playback.cleanup_only {
            playback.world.despawn_families(id);
        }
    }
}

pub(super) struct Insert<B: 'static>(pub(super) Entity, pub(super) Sendable<B>);

impl<B: Bundle> CommandData for Insert<B> {
    const HAS_CLEANUP: bool = B::TYPES.has_cleanup();

    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        Ok(Self(self.0, self.1.duplicate()?))
    }
}

impl<B: Bundle> Command for Insert<B> {
    const KNOWS_PLAN: bool = true;

    fn play(commands: &mut [Option<Self>], playback: &mut Playback<'_>) {
        for Self(entity, bundle) in drain(commands) {
            let (entity, bundle) = (playback.target(entity), playback.unpack(bundle));
            let plan = |storage: &mut Storage, bundle| storage.plan_insert(entity, bundle);
            if let Err(bundle) = playback.plan(entity, bundle, plan) {
                insert_now(entity, bundle, playback);
            }
        }
    }
}

#[inline(never)]
fn insert_now<B: Bundle>(entity: Entity, bundle: B, playback: &mut Playback<'_>) {
    let inserted = if const { B::TYPES.has_cleanup() } && !playback.world.is_living(entity) {
        playback.world.core.carry_out_plan();
        playback.insert_into_despawned(entity, bundle)
    } else {
        playback.world.insert(entity, bundle)
    };
    if const { B::TYPES.has_ruled() } && inserted.is_ok() {
        playback.despawn_orphans();
    }
    let inserted = inserted.or_else(|error| playback.unless_taken(entity, error));
    playback.report(inserted);
}

pub(super) struct Remove<B>(pub(super) Entity, pub(super) PhantomData<fn() -> B>);

impl<B: Bundle> CommandData for Remove<B> {
    const HAS_CLEANUP: bool = B::TYPES.has_cleanup();

    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        Ok(Self(self.0, PhantomData))
    }
}

impl<B: Bundle> Command for Remove<B> {
    const KNOWS_PLAN: bool = true;

    fn play(commands: &mut [Option<Self>], playback: &mut Playback<'_>) {
        for Self(entity, _) in drain(commands) {
            let target = playback.target(entity);
            let plan =
                |storage: &mut Storage, ()| storage.plan_remove::<B>(target).map_err(|it| (it, ()));
            if playback.plan(target, (), plan).is_err()
                && let Some(target) = playback.target_unless_gone(entity, "remove from")
            {
                let removed = playback.world.remove::<B>(target);
                playback.report(removed);
            }
        }
    }
}

pub(super) struct Instantiate(pub(super) Entity);

impl CommandData for Instantiate {
    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        self.0.duplicate().map(Self)
    }
}

impl Command for Instantiate {
    fn play(commands: &mut [Option<Self>], playback: &mut Playback<'_>) {
        for Self(prefab) in drain(commands) {
            let (prefab, id) = (playback.target(prefab), playback.take_ids(1));
            playback.instantiated = id[0];
            let made =
                playback.world.instantiate_with((prefab, id[0].is_local()), 1, id, |_, _| ());
            if made.is_err() && playback.fate_of(prefab) == Fate::TakenByAnother {
                playback.excuse(id[0]);
            } else {
                playback.report(made);
            }
        }
    }
}

pub(super) struct Despawn(pub(super) Entity);

impl CommandData for Despawn {
    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        self.0.duplicate().map(Self)
    }
}

impl Command for Despawn {
    const KNOWS_PLAN: bool = true;

    fn play(commands: &mut [Option<Self>], playback: &mut Playback<'_>) {
        let mut commands = &*commands;
        while let Some(&Some(Self(entity))) = commands.split_off_first() {
            let storage = playback.world.core.storage_mut();
            let at =
                storage.slots().locate(entity).filter(|at| !storage.table(at.table).flags.group);
            if at.is_none_or(|at| storage.plan_despawn(entity, at).is_err()) {
                despawn_family(entity, playback);
            } else if !commands.is_empty() {
                storage.plan_next_despawns(|following| {
                    matches!(commands, [Some(Self(next)), ..] if *next == following)
                        && commands.split_off_first().is_some()
                });
            }
        }
    }
}

/// For any despawn but that of one entity which the plan takes.
#[inline(never)]
fn despawn_family(entity: Entity, playback: &mut Playback<'_>) {
    playback.settle(playback.target(entity));
    let Some(entity) = playback.target_unless_gone(entity, "despawn") else { return };
    if playback.world.core.storage().archetype_of(entity).is_some_and(|it| it.flags.ruled) {
        return playback.world.despawn_families(&[entity]);
    }
    playback.world.with_scratch(|world, scratch| {
        let has_rules = world.list_from_below(&[entity], Kin::Family, scratch);
        let (family, storage) = (&scratch.lists[0], world.core.storage_mut());
        let can_wait = |&member: &Entity| {
            !(storage.is_planned(member) || member.is_local())
                && storage.row_of(member).is_some_and(|(table, _)| !table.flags.chunk_values)
        };
        if has_rules || !family.iter().all(can_wait) {
            return world.despawn_families(&[entity]);
        }
        for &member in family {
            let at = storage.slots().locate(member).expect("a family has only those that exist");
            assert!(storage.plan_despawn(member, at).is_ok(), "nothing is planned for the members");
        }
    });
}

/// A change to the values of one entity.
pub(super) struct Write<C, F>(pub(super) Entity, pub(super) C, pub(super) F);

impl<C: CommandData, F: Copy + Send + 'static> CommandData for Write<C, F> {
    const HAS_CLEANUP: bool = C::HAS_CLEANUP;

    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        Ok(Self(self.0, self.1.duplicate()?, self.2))
    }
}

impl<C: CommandData, F> Command for Write<C, F>
where
    F: FnOnce(&mut Playback<'_>, Entity, C) -> Result<(), Error> + Copy + Send + 'static,
{
    const KNOWS_PLAN: bool = true;

    fn play(commands: &mut [Option<Self>], playback: &mut Playback<'_>) {
        for Self(entity, data, write) in drain(commands) {
            let target = playback.target(entity);
            playback.settle(target);
            let result =
                write(playback, target, data).or_else(|error| playback.unless_taken(target, error));
            playback.report(result);
        }
    }
}

/// Any other command: values, and what to do with them. Each closure has a type of its own, and so
/// a command vector of its own.
pub(super) struct Call<C, F>(pub(super) C, pub(super) F);

impl<C: CommandData, F: Copy + Send + 'static> CommandData for Call<C, F> {
    const HAS_CLEANUP: bool = C::HAS_CLEANUP;
    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        Ok(Self(self.0.duplicate()?, self.1))
    }
}

impl<C: CommandData, F> Command for Call<C, F>
where
    F: FnOnce(&mut Playback<'_>, C) -> Result<(), Error> + Copy + Send + 'static,
{
    fn play(commands: &mut [Option<Self>], playback: &mut Playback<'_>) {
        for Self(data, call) in drain(commands) {
            let result = call(playback, data);
            playback.report(result);
            if playback.lost_world() {
                return;
            }
        }
    }
}
