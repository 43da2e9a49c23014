//! The changes that follow a `LinkedEntityGroup`: instantiating, despawning and deactivating.

use rustc_hash::FxHashSet;

use super::World;
use crate::component::{Buffer, Disabled, LinkedEntityGroup};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::storage::Originals;

impl World {
    /// The entities that `owner` lists, if it has a group.
    pub(crate) fn group_of(&self, owner: Entity) -> Option<impl Iterator<Item = Entity> + '_> {
        Some(self.get::<Buffer<LinkedEntityGroup>>(owner)?.iter().map(|member| member.0))
    }

    /// Whether the entity exists and has not been despawned. Unlike
    /// [`contains`](Self::contains), it is false for one that only cleanup components keep.
    #[inline]
    pub fn is_living(&self, entity: Entity) -> bool {
        self.kernel.storage().row_of(entity).is_some_and(|(table, _)| !table.flags.residue)
    }

    /// Lends out two empty lists that keep their memory.
    fn with_scratch<R>(&mut self, work: impl FnOnce(&mut Self, &mut [Vec<Entity>; 2]) -> R) -> R {
        let mut scratch = std::mem::take(&mut self.scratch);
        scratch.iter_mut().for_each(Vec::clear);
        let result = work(self, &mut scratch);
        self.scratch = scratch;
        result
    }

    /// Despawns an entity, the members of its group, and in turn the members of theirs.
    ///
    /// The first element of a group stands for its owner, whatever it names. An entity with cleanup
    /// components loses all others, and stays until those are removed.
    ///
    /// # Errors
    ///
    /// If the entity does not exist.
    #[inline]
    #[track_caller]
    pub fn despawn(&mut self, entity: Entity) -> Result<(), Error> {
        let (storage, version) = self.kernel.storage_mut();
        match storage.slots().locate(entity) {
            None => return Err(Error::no_such_entity("despawn", entity)),
            Some(at) if storage.table(at.table).flags.group => self.despawn_groups(&[entity]),
            Some(at) => storage.despawn((entity, at), version),
        }
        Ok(())
    }

    /// Despawns the owners of groups, with all members.
    pub(crate) fn despawn_groups(&mut self, roots: &[Entity]) {
        self.with_scratch(|world, [doomed, _]| {
            // Groups may list each other, so each nested owner is followed once.
            let mut followed = FxHashSet::default();
            for &root in roots {
                let first = doomed.len();
                doomed.push(root);
                let mut next = first;
                while let Some(&owner) = doomed.get(next) {
                    if let Some(members) = world.group_of(owner)
                        && (next == first || owner != root && followed.insert(owner))
                    {
                        doomed.extend(members.skip(1));
                    }
                    next += 1;
                }
            }
            let (storage, version) = world.kernel.storage_mut();
            storage.despawn_all(doomed, version);
        });
    }

    /// Removes or adds [`Disabled`] on an entity, and on the members of its group. Nothing happens
    /// if the entity itself is in that state already, or was despawned and only awaits cleanup.
    ///
    /// # Errors
    ///
    /// If the entity does not exist.
    #[track_caller]
    pub fn set_active(&mut self, entity: Entity, active: bool) -> Result<(), Error> {
        self.locate(entity, || if active { "activate" } else { "deactivate" }.to_owned())?;
        if !self.is_living(entity) || self.has::<Disabled>(entity) != active {
            return Ok(());
        }
        self.with_scratch(|world, [members, _]| {
            members.push(entity);
            members.extend(
                world
                    .group_of(entity)
                    .into_iter()
                    .flatten()
                    .filter(|&member| world.is_living(member)),
            );
            members.iter().try_for_each(|&member| {
                if active {
                    world.remove::<Disabled>(member)
                } else {
                    world.insert(member, Disabled)
                }
            })
        })
    }

    /// Copies an entity and the members of its group, and returns the copy of the entity.
    ///
    /// The copies lack [`Prefab`](crate::Prefab) and cleanup components. Where a component of
    /// theirs names one of the copied entities, it names its copy instead.
    ///
    /// # Errors
    ///
    /// If the entity or a member has been despawned, the group does not start with its owner, or a
    /// component is not `Clone`. Nothing is created then.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// let mut world = World::new();
    /// let template = world.spawn((Prefab, Health(10)));
    /// let orc = world.instantiate(template)?;
    /// assert_eq!(world.query::<Entity, With<Health>>().iter().collect::<Vec<_>>(), [orc]);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    pub fn instantiate(&mut self, prefab: Entity) -> Result<Entity, Error> {
        self.instantiate_with(prefab, 1, &[], |ids, _| ids[0])
    }

    /// As [`instantiate`](Self::instantiate), `count` times, column by column.
    ///
    /// # Errors
    ///
    /// As for `instantiate`.
    #[track_caller]
    pub fn instantiate_batch(
        &mut self,
        prefab: Entity,
        count: usize,
    ) -> Result<Vec<Entity>, Error> {
        self.instantiate_with(prefab, count, &[], |ids, size| {
            ids.iter().copied().step_by(size).collect()
        })
    }

    /// `report` is given all new ids and the number per instance.
    #[track_caller]
    pub(crate) fn instantiate_with<R>(
        &mut self,
        prefab: Entity,
        count: usize,
        reserved: &[Entity],
        report: impl FnOnce(&[Entity], usize) -> R,
    ) -> Result<R, Error> {
        self.kernel.wait_all();
        self.locate(prefab, || "instantiate".to_owned())?;
        self.with_scratch(|world, [members, ids]| {
            world.list_members(prefab, members)?;
            let (storage, version) = world.kernel.storage_mut();
            storage.copy(
                Originals { entities: members, elsewhere: None },
                count,
                reserved,
                ids,
                version,
            )?;
            Ok(report(ids, members.len()))
        })
    }

    fn list_members(&self, prefab: Entity, members: &mut Vec<Entity>) -> Result<(), Error> {
        let refusal = |kind, cause: &str| {
            Err(Error::new(kind, format!("cannot instantiate {prefab}: {cause}")))
        };
        if !self.is_living(prefab) {
            return refusal(
                ErrorKind::NoSuchEntity,
                "it was despawned, and only its cleanup components remain",
            );
        }
        match self.group_of(prefab) {
            None => members.push(prefab),
            Some(group) => members.extend(group),
        }
        if members.first() != Some(&prefab) {
            return refusal(
                ErrorKind::InvalidGroup,
                "its `LinkedEntityGroup` must start with itself",
            );
        }
        if let Some(gone) = members.iter().find(|&&member| !self.is_living(member)) {
            let cause = format!("its `LinkedEntityGroup` lists {gone}, which was despawned");
            return refusal(ErrorKind::InvalidGroup, &cause);
        }
        // Small groups are searched, so that instantiating them allocates nothing.
        if members.len() > 32 || (1..members.len()).any(|i| members[..i].contains(&members[i])) {
            let mut seen = FxHashSet::default();
            members.retain(|&member| seen.insert(member));
        }
        Ok(())
    }

    /// Copies `entities` of another world into this one, and returns the new ids in order.
    ///
    /// The copies lack cleanup components, and groups are not followed. Where a component names
    /// one of `entities` it names the copy instead, and any other id in it becomes null.
    ///
    /// # Errors
    ///
    /// If an entity has been despawned or is listed twice, or a component is not `Clone`. Nothing
    /// is created then.
    #[track_caller]
    pub fn copy_from(&mut self, source: &World, entities: &[Entity]) -> Result<Vec<Entity>, Error> {
        source.kernel.wait_all();
        if let Some(&gone) = entities.iter().find(|&&entity| !source.is_living(entity)) {
            return Err(Error::no_such_entity("copy", gone));
        }
        let mut ids = entities.to_vec();
        ids.sort_unstable();
        if let Some(pair) = ids.windows(2).find(|pair| pair[0] == pair[1]) {
            let message = format!("cannot copy {}: it is listed twice", pair[0]);
            return Err(Error::new(ErrorKind::DuplicateEntity, message));
        }
        ids.clear();
        let (storage, version) = self.kernel.storage_mut();
        storage.copy(
            Originals { entities, elsewhere: Some(source.kernel.storage()) },
            1,
            &[],
            &mut ids,
            version,
        )?;
        Ok(ids)
    }
}
