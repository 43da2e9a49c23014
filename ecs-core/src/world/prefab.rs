//! Copies of entities: of a prefab and its family, or from another world.

use super::scratch::Scratch;
use super::{Kin, World};
use crate::entity::{Entity, EntitySet};
use crate::error::{Error, ErrorKind};
use crate::storage::Originals;
use crate::storage::operations::CopyEntities;

impl World {
    /// Copies an entity and its [family](Self::despawn), and returns the copy of the entity.
    ///
    /// The copies lack [`Prefab`](crate::Prefab) and cleanup components. Where a component of
    /// theirs names one of the copied entities, it names its copy instead. Local children are not copied, and of local
    /// components only those that are `Clone`.
    ///
    /// # Errors
    ///
    /// If the entity or a member has been despawned, a group does not start with its owner, a
    /// component is not `Clone`, or a unique key is taken. Nothing is created then.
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
        self.instantiate_with((prefab, prefab.is_local()), 1, &[], |ids, _| ids[0])
    }

    /// As [`instantiate`](Self::instantiate), but the copies are [local](Self::spawn_local), as those of a local entity
    /// always are.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let tower = world.spawn((Prefab, Health(100)));
    /// let preview = world.instantiate_local(tower)?; // only the player who builds sees it
    /// assert!(preview.is_local());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for `instantiate`.
    #[track_caller]
    pub fn instantiate_local(&mut self, prefab: Entity) -> Result<Entity, Error> {
        self.outside_simulation(|world| {
            world.instantiate_with((prefab, true), 1, &[], |ids, _| ids[0])
        })
    }

    /// As [`instantiate`](Self::instantiate), `count` times, column by column.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn((Prefab, Health(10)));
    /// let horde = world.instantiate_batch(orc, 500)?;
    /// assert_eq!(world.get(horde[499]), Some(&Health(10)));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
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
        self.instantiate_with((prefab, prefab.is_local()), count, &[], |ids, size| {
            ids.iter().copied().step_by(size).collect()
        })
    }

    /// `report` is given all new ids and the number per instance.
    #[track_caller]
    pub(crate) fn instantiate_with<R>(
        &mut self,
        (prefab, is_local): (Entity, bool),
        count: usize,
        reserved: &[Entity],
        report: impl FnOnce(&[Entity], usize) -> R,
    ) -> Result<R, Error> {
        self.core.wait_all();
        self.locate(prefab, || "instantiate".to_owned())?;
        self.with_scratch(|world, Scratch { lists: [members, ids], .. }| {
            world.list_members(prefab, members)?;
            members.retain(|member| is_local || !member.is_local());
            world.copy(None, (members, is_local), (count, reserved), ids)?;
            if !world.core.storage().local_columns().is_empty() {
                world.copy_local_parts(members, ids);
            }
            Ok(report(ids, members.len()))
        })
    }

    /// As `CopyEntities`, under the rules.
    fn copy(
        &mut self,
        from: Option<&Self>,
        (entities, is_local): (&[Entity], bool),
        (count, reserved): (usize, &[Entity]),
        ids: &mut Vec<Entity>,
    ) -> Result<(), Error> {
        let originals = Originals {
            entities,
            elsewhere: from.map(|from| from.core.storage()),
            skipped: &[],
            is_local,
        };
        if !from.unwrap_or(self).has_rules(entities) && !self.has_waiting_links() {
            return self.core.apply(CopyEntities { originals, count, reserved, ids });
        }
        let originals =
            Originals { skipped: &from.unwrap_or(self).outer_lists(entities), ..originals };
        self.core.settle();
        self.check_copies(from, if is_local { &[] } else { entities }, count)?;
        self.step(|world| {
            world.core.apply(CopyEntities { originals, count, reserved, ids })?;
            world.adopt(ids, None);
            reserved.iter().for_each(|&root| world.resume_links_to(root));
            Ok(())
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
        self.list_family(prefab, Kin::Family, members);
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
    /// entities it names the copy instead, and any other id in it becomes null. An edge whose target was not
    /// copied is dropped.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// let mut dungeon = World::new();
    /// let hero = dungeon.spawn(Health(7));
    ///
    /// let mut town = World::new();
    /// let arrived = town.copy_from(&dungeon, &[hero])?;
    /// assert_eq!(town.get(arrived[0]), Some(&Health(7)));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If an entity has been despawned or is listed twice, a component is not `Clone`, or a unique key is taken. Nothing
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
        let mut all = Vec::new();
        source.walk_family(entities, Kin::Groups, &mut EntitySet::default(), &mut all);
        all.retain(|&member| source.is_living(member));
        ids.clear();
        self.copy(Some(source), (&all, false), (1, &[]), &mut ids)?;
        ids.truncate(entities.len());
        Ok(ids)
    }
}
