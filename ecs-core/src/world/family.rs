//! An entity's *family*: itself, the members of its `LinkedEntityGroup`, and in turn theirs.
//!
//! Despawning, deactivating, instantiating and saving all take it from the one walk here, so they
//! agree on who belongs. The first element of a group stands for its owner, whatever it names.

use rustc_hash::FxHashSet;

use super::World;
use crate::component::{Buffer, Disabled, KeptInactive, LinkedEntityGroup};
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::RowTarget;
use crate::storage::operations::Despawn;

/// The owners whose groups a walk has been through. Groups may list each other.
pub(crate) type Followed = FxHashSet<Entity>;

impl World {
    /// The entities that `owner` lists, if it has a group.
    pub(crate) fn group_of(&self, owner: Entity) -> Option<impl Iterator<Item = Entity> + '_> {
        Some(self.get::<Buffer<LinkedEntityGroup>>(owner)?.iter().map(|member| member.0))
    }

    /// Appends `root` and its family, breadth first, as the groups list them: dead entities too, and
    /// some more than once.
    pub(crate) fn walk_family(
        &self,
        root: Entity,
        followed: &mut Followed,
        family: &mut Vec<Entity>,
    ) {
        let first = family.len();
        family.push(root);
        let mut next = first;
        while let Some(&owner) = family.get(next) {
            if let Some(members) = self.group_of(owner)
                && (next == first || owner != root && followed.insert(owner))
            {
                family.extend(members.skip(1));
            }
            next += 1;
        }
    }

    /// Replaces `family` by `root` and its family, each once.
    pub(crate) fn list_family(&self, root: Entity, family: &mut Vec<Entity>) {
        family.clear();
        self.walk_family(root, &mut Followed::default(), family);
        // Small families are searched, so that they allocate nothing.
        if family.len() > 32 || (1..family.len()).any(|i| family[..i].contains(&family[i])) {
            let mut seen = FxHashSet::default();
            family.retain(|&member| seen.insert(member));
        }
    }

    /// Whether the entity exists and has not been despawned. Unlike
    /// [`contains`](Self::contains), it is false for one that only cleanup components keep.
    #[inline]
    pub fn is_living(&self, entity: Entity) -> bool {
        self.core.storage().row_of(entity).is_some_and(|(table, _)| !table.flags.awaits_cleanup)
    }

    /// Whether the id comes from a `spawn` or `instantiate` command that has not played yet.
    pub fn is_pending(&self, entity: Entity) -> bool {
        entity.is_placeholder() || self.core.is_reserved(entity)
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
        let storage = self.core.storage();
        match storage.slots().locate(entity) {
            None => return Err(self.no_such_entity("despawn", entity)),
            Some(at) if storage.table(at.table).flags.group => self.despawn_batch(&[entity]),
            Some(at) => self.core.apply(Despawn(RowTarget::One((entity, at)))),
        }
        Ok(())
    }

    /// Despawns those of `entities` that exist, each as [`despawn`](Self::despawn) does. If a `Drop`
    /// panics, they all go before the panic is passed on.
    #[track_caller]
    pub fn despawn_batch(&mut self, entities: &[Entity]) {
        self.with_scratch(|world, [despawn_batch, _]| {
            let mut followed = Followed::default();
            entities.iter().for_each(|&root| world.walk_family(root, &mut followed, despawn_batch));
            world.core.apply(Despawn(RowTarget::Each(despawn_batch)));
        });
    }

    /// Removes or adds [`Disabled`] on an entity, on the members of its group, and in turn on the
    /// members of theirs.
    ///
    /// A member that was switched off on its own stays off, with its own group, until it is
    /// activated itself. No member changes if the entity is in that state already, or was despawned
    /// and only awaits cleanup.
    ///
    /// # Errors
    ///
    /// If the entity does not exist.
    #[track_caller]
    pub fn set_active(&mut self, entity: Entity, active: bool) -> Result<(), Error> {
        self.locate(entity, || if active { "activate" } else { "deactivate" }.to_owned())?;
        match (active, self.has::<Disabled>(entity)) {
            _ if !self.is_living(entity) => return Ok(()),
            (true, false) => return Ok(()),
            // It may be off only because its owner is, and must now stay off when that wakes.
            (false, true) => return self.insert(entity, KeptInactive),
            (true, true) | (false, false) => {}
        }
        self.with_scratch(|world, [members, apart]| {
            world.list_family(entity, members);
            members.retain(|&member| world.is_living(member));
            let is_apart = |member: &Entity| {
                world.has::<Disabled>(*member) && (!active || world.has::<KeptInactive>(*member))
            };
            apart.extend(members[1..].iter().copied().filter(is_apart));
            if !apart.is_empty() {
                world.set_apart(entity, members, apart, active)?;
            }
            members.iter().try_for_each(|&member| {
                if active {
                    return world.remove::<(Disabled, KeptInactive)>(member);
                }
                // Whoever took `Disabled` off directly has left the mark behind.
                if world.has::<KeptInactive>(member) {
                    world.remove::<KeptInactive>(member)?;
                }
                world.insert(member, Disabled)
            })
        })
    }

    /// Takes those that are off on their own out of `members`. When `root` is switched off, it marks
    /// the topmost of them, and when it is switched on, it takes their families out too.
    #[cold]
    fn set_apart(
        &mut self,
        root: Entity,
        members: &mut Vec<Entity>,
        apart: &[Entity],
        active: bool,
    ) -> Result<(), Error> {
        let (mut followed, mut family) = (Followed::from_iter([root]), Vec::new());
        let mut below = FxHashSet::default();
        for &owner in apart {
            family.clear();
            self.walk_family(owner, &mut followed, &mut family);
            below.extend(family.iter().copied().filter(|&it| it != owner && it != root));
        }
        let is_apart = FxHashSet::from_iter(apart);
        members.retain(|member| !(is_apart.contains(member) || active && below.contains(member)));
        let mut topmost = apart.iter().filter(|owner| !active && !below.contains(owner));
        topmost.try_for_each(|&owner| self.insert(owner, KeptInactive))
    }
}
