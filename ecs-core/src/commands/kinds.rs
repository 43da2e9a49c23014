//! The types that commands are stored as, and what each does at playback.

use super::data::{CommandData, Obstacle};
use super::despawn_batch::DespawnBatch;
use super::list::Command;
use super::playback::Playback;
use super::targets::Fate;
use crate::component::{Bundle, Sendable};
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::operations::{self, SpawnBatch};
use crate::storage::{Ids, RowTarget};
use crate::util::name::ShortName;
use crate::world::World;

pub(super) struct Spawn<B: 'static>(pub(super) Sendable<B>);

impl<B: Bundle> CommandData for Spawn<B> {
    const HAS_CLEANUP: bool = B::TYPES.has_cleanup();
    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        self.0.duplicate().map(Self)
    }
}

impl<B: Bundle> Command for Spawn<B> {
    fn play(commands: impl ExactSizeIterator<Item = Self>, playback: &mut Playback<'_>) {
        let (ids, placeholders) = (playback.take_ids(commands.len()), playback.placeholders);
        let bundles = commands.map(|Self(bundle)| placeholders.resolve_in(bundle.into_inner()));
        if let Err(error) = playback.world.core.apply(SpawnBatch(bundles, Ids::Reserved(ids))) {
            // One fault for each command, however they were batched.
            let message = format!("cannot spawn `{}`: {error}", ShortName::of::<B>());
            ids.iter()
                .for_each(|_| playback.report(Err(Error::new(error.kind(), message.clone()))));
        } else if Self::HAS_CLEANUP && playback.cleanup_only {
            playback.world.core.apply(operations::Despawn(RowTarget::Each(ids)));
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
    fn play(commands: impl ExactSizeIterator<Item = Self>, playback: &mut Playback<'_>) {
        for Self(prefab) in commands {
            let (prefab, id) = (playback.target(prefab), playback.take_ids(1));
            let made = playback.world.instantiate_with(prefab, 1, id, |_, _| ());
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
    const GATHERS: bool = true;

    fn play(commands: impl ExactSizeIterator<Item = Self>, playback: &mut Playback<'_>) {
        for Self(entity) in commands {
            let at = playback.world.core.storage().slots().locate(entity);
            if !at.is_some_and(|at| playback.despawn_batch.extend(at)) {
                start_run(entity, playback);
            }
        }
    }
}

#[inline(never)]
fn start_run(entity: Entity, playback: &mut Playback<'_>) {
    let Some(entity) = playback.target_unless_gone(entity, "despawn") else { return };
    let Playback { world, despawn_batch, .. } = playback;
    let gather = |despawn_batch: &mut DespawnBatch, world: &World| {
        let storage = world.core.storage();
        storage.slots().locate(entity).is_none_or(|at| match storage.table(at.table).flags.group {
            true => despawn_batch.add_owner(entity),
            false => despawn_batch.extend(at) || despawn_batch.add(at),
        })
    };
    if !gather(despawn_batch, world) {
        despawn_batch.flush(world);
        gather(despawn_batch, world);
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
    fn play(commands: impl ExactSizeIterator<Item = Self>, playback: &mut Playback<'_>) {
        for Self(data, call) in commands {
            let result = call(playback, data);
            playback.report(result);
            if playback.lost_world() {
                return;
            }
        }
    }
}
