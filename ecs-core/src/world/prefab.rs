//! Copies of entities: of a prefab and its family, or from another world.

use rustc_hash::FxHashSet;

use super::World;
use super::family::Followed;
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::storage::Originals;
use crate::storage::operations::CopyEntities;

impl World {
    /// Copies an entity, the members of its group and in turn the members of theirs, and returns the
    /// copy of the entity.
    ///
    /// The copies lack [`Prefab`](crate::Prefab) and cleanup components. Where a component of
    /// theirs names one of the copied entities, it names its copy instead.
    ///
    /// # Errors
    ///
    /// If the entity or a member has been despawned, a group does not start with its owner, or a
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
        self.core.wait_all();
        self.locate(prefab, || "instantiate".to_owned())?;
        self.with_scratch(|world, [members, ids]| {
            world.list_members(prefab, members)?;
            let originals = Originals { entities: members, elsewhere: None };
            world.core.apply(CopyEntities { originals, count, reserved, ids })?;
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
        self.list_family(prefab, members);
        for &owner in members.iter() {
            let Some(mut group) = self.group_of(owner) else { continue };
            let whose = || if owner == prefab { "its".to_owned() } else { format!("{owner}'s") };
            let cause = if group.next() != Some(owner) {
                format!("{} `LinkedEntityGroup` must start with itself", whose())
            } else if let Some(gone) = group.find(|&member| !self.is_living(member)) {
                format!("{} `LinkedEntityGroup` lists {gone}, which was despawned", whose())
            } else {
                continue;
            };
            return refusal(ErrorKind::InvalidGroup, &cause);
        }
        Ok(())
    }

    /// Copies `entities` of another world into this one, with the members of their groups, and returns
    /// the new ids of `entities` in order.
    ///
    /// The copies lack cleanup components. Where a component names one of the copied
    /// entities it names the copy instead, and any other id in it becomes null.
    ///
    /// # Errors
    ///
    /// If an entity has been despawned or is listed twice, or a component is not `Clone`. Nothing
    /// is created then.
    #[track_caller]
    pub fn copy_from(&mut self, source: &World, entities: &[Entity]) -> Result<Vec<Entity>, Error> {
        source.core.wait_all();
        if let Some(&gone) = entities.iter().find(|&&entity| !source.is_living(entity)) {
            return Err(Error::no_such_entity("copy", gone));
        }
        let mut ids = entities.to_vec();
        ids.sort_unstable();
        if let Some(pair) = ids.windows(2).find(|pair| pair[0] == pair[1]) {
            let message = format!("cannot copy {}: it is listed twice", pair[0]);
            return Err(Error::new(ErrorKind::DuplicateEntity, message));
        }
        let (mut followed, mut all) = (Followed::default(), Vec::new());
        let owners = entities.iter().filter(|&&root| source.group_of(root).is_some());
        owners.for_each(|&root| source.walk_family(root, &mut followed, &mut all));
        let mut members = FxHashSet::default();
        all.retain(|it| {
            ids.binary_search(it).is_err() && source.is_living(*it) && members.insert(*it)
        });
        all.splice(..0, entities.iter().copied());
        ids.clear();
        let originals = Originals { entities: &all, elsewhere: Some(source.core.storage()) };
        self.core.apply(CopyEntities { originals, count: 1, reserved: &[], ids: &mut ids })?;
        ids.truncate(entities.len());
        Ok(ids)
    }
}
