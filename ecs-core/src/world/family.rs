//! An entity's *family*: itself, the sources of the `owned` links to it, the members of its `LinkedEntityGroup`, and
//! their families.
//!
//! Despawning, deactivating, instantiating and saving all ask `members_of`, so they agree on who belongs. The first
//! element of a group stands for its owner, whatever it names.

use rustc_hash::FxHashSet;

use super::World;
use super::scratch::Scratch;
use crate::component::{Buffer, ComponentType, Disabled, KeptInactive, LinkedEntityGroup, Side};
use crate::entity::{Entity, EntitySet};
use crate::error::Error;
use crate::storage::RowTarget;
use crate::storage::operations::Despawn;

/// Whom a walk takes along.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kin {
    Family,
    /// The family, and those in such lists of sources.
    With(&'static ComponentType),
    Groups,
    OwnedLinks,
}

impl World {
    /// The entities that `owner` lists, if it has a group.
    pub(crate) fn group_of(&self, owner: Entity) -> Option<impl Iterator<Item = Entity> + '_> {
        Some(self.get::<Buffer<LinkedEntityGroup>>(owner)?.iter().map(|member| member.0))
    }

    /// Appends those that belong to `owner` itself. A group may list dead entities, and any more than once.
    #[inline]
    fn members_of(&self, owner: Entity, kin: Kin, members: &mut Vec<Entity>) {
        let Some(archetype) = self.core.storage().archetype_of(owner) else { return };
        for &ty in archetype.ruled.iter().filter(|_| kin != Kin::Groups) {
            if ty.relations().side == (Side::Sources { owned: true }) || kin == Kin::With(ty) {
                self.far_ends(ty, owner, members);
            }
        }
        if archetype.flags.group && kin != Kin::OwnedLinks {
            members.extend(self.group_of(owner).into_iter().flatten().skip(1));
        }
    }

    /// Appends those of `roots` and their kin that exist and are not in `seen`, breadth first, and adds them to that.
    pub(crate) fn walk_family(
        &self,
        roots: &[Entity],
        kin: Kin,
        seen: &mut EntitySet,
        family: &mut Vec<Entity>,
    ) {
        let (mut next, mut kept) = (family.len(), family.len());
        family.extend(roots);
        while let Some(&entity) = family.get(next) {
            if self.contains(entity) && seen.insert(entity) {
                (family[kept], kept) = (entity, kept + 1);
                self.members_of(entity, kin, family);
            }
            next += 1;
        }
        family.truncate(kept);
    }

    /// Replaces `family` by `root` and its kin, each once.
    pub(crate) fn list_family(&self, root: Entity, kin: Kin, family: &mut Vec<Entity>) {
        let mut scratch = self.scratch();
        family.clear();
        self.walk_family(&[root], kin, &mut scratch.set, family);
        self.keep_scratch(scratch);
    }

    /// Lists the families in the first list, members before their owners, and adds them to the set. Returns whether any
    /// has rules.
    pub(crate) fn list_from_below(
        &self,
        roots: &[Entity],
        kin: Kin,
        scratch: &mut Scratch,
    ) -> bool {
        let (Scratch { lists: [family, members], set, stack }, mut has_rules) = (scratch, false);
        for &root in roots {
            stack.push((root, false));
            while let Some((entity, is_ready)) = stack.pop() {
                let Some((table, _)) = self.core.storage().row_of(entity) else { continue };
                if is_ready {
                    family.push(entity);
                } else if set.insert(entity) {
                    has_rules |= table.flags.ruled;
                    stack.push((entity, true));
                    // What a plan takes from a row must not be read.
                    if (table.flags.members || kin != Kin::Family)
                        && !self.core.storage().is_planned(entity)
                    {
                        self.members_of(entity, kin, members);
                        stack.extend(members.drain(..).rev().map(|member| (member, false)));
                    }
                }
            }
        }
        has_rules
    }

    pub(crate) fn despawn_families(&mut self, roots: &[Entity]) {
        self.despawn_kin(roots, Kin::Family);
    }

    #[track_caller]
    pub(super) fn despawn_kin(&mut self, roots: &[Entity], kin: Kin) {
        self.core.carry_out_plan();
        self.core.storage_mut();
        if matches!(roots, &[root] if self.despawn_leaf(root)) {
            return;
        }
        self.with_scratch(|world, scratch| {
            let has_rules = world.list_from_below(roots, kin, scratch);
            let Scratch { lists: [family, ends], set, .. } = scratch;
            if has_rules {
                world.despawn_ruled(family, set, ends, false)
            } else {
                world.core.apply(Despawn(RowTarget::Each(family)))
            }
        });
        self.settle_local();
    }

    /// Whether the entity exists and has not been despawned. Unlike
    /// [`contains`](Self::contains), it is false for one that only cleanup components keep.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(cleanup)]
    /// struct Socket(u16);
    ///
    /// let player = world.spawn((Health(10), Socket(80)));
    /// world.despawn(player)?;
    /// assert!(world.contains(player) && !world.is_living(player));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline]
    pub fn is_living(&self, entity: Entity) -> bool {
        self.core.storage().row_of(entity).is_some_and(|(table, _)| !table.flags.awaits_cleanup)
    }

    /// Whether the id comes from a `spawn` or `instantiate` command that has not played yet.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Arrow;
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// #[system]
    /// fn fire(mut commands: Commands, mut last: ResMut<LastShot>) {
    ///     last.0 = commands.spawn(Arrow);
    /// }
    ///
    /// #[system(after = FireSystem)]
    /// fn watch(world: &mut World) {
    ///     assert!(world.is_pending(world.resource::<LastShot>().unwrap().0));
    /// }
    /// # #[derive(Resource)] struct LastShot(Entity);
    /// # world.insert_resource(LastShot(Entity::NULL));
    /// # schedule.add_all((FireSystem, WatchSystem)).update(&mut world, 0.01)?;
    /// # assert!(world.has::<Arrow>(world.resource::<LastShot>()?.0));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn is_pending(&self, entity: Entity) -> bool {
        entity.is_placeholder() || self.core.is_reserved(entity)
    }

    /// Despawns an entity and its *family*: the sources of `owned` links to it, such as its children, the members of
    /// its group, and their families. Other edges that lead to them are removed.
    ///
    /// An entity with cleanup components loses all others, and stays until those are removed.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(0));
    /// world.despawn(orc)?;
    /// assert!(!world.contains(orc));
    /// assert!(world.despawn(orc).is_err());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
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
            Some(at)
                if storage.table(at.table).flags.group | storage.table(at.table).flags.ruled =>
            {
                self.despawn_families(&[entity])
            }
            Some(at) => self.core.apply(Despawn(RowTarget::One((entity, at)))),
        }
        self.settle_local();
        Ok(())
    }

    /// Despawns those of `entities` that exist, each as [`despawn`](Self::despawn) does. If a `Drop`
    /// panics, they all go before the panic is passed on.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// world.spawn_batch([Health(0), Health(5), Health(0)]);
    /// let units = world.query::<(Entity, &Health), ()>();
    /// let dead = Vec::from_iter(units.iter().filter(|unit| unit.1.0 == 0).map(|unit| unit.0));
    /// world.despawn_batch(&dead);
    /// assert_eq!(world.len(), 1);
    /// ```
    #[track_caller]
    pub fn despawn_batch(&mut self, entities: &[Entity]) {
        self.despawn_families(entities);
    }

    /// Removes or adds [`Disabled`] on an entity and its [family](Self::despawn).
    ///
    /// A member that was switched off on its own stays off, with its own family, until it is
    /// activated itself. No member changes if the entity is in that state already, or was despawned
    /// and only awaits cleanup.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let boss = world.spawn(Health(500));
    /// world.set_active(boss, false)?; // until the player enters the lair
    /// assert_eq!(world.query::<&Health, ()>().count(), 0);
    /// world.set_active(boss, true)?;
    /// assert_eq!(world.query::<&Health, ()>().count(), 1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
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
        self.with_scratch(|world, Scratch { lists: [members, apart], .. }| {
            world.step(|world| {
                world.list_family(entity, Kin::Family, members);
                members.retain(|&member| world.is_living(member));
                let is_apart = |member: &Entity| {
                    world.has::<Disabled>(*member)
                        && (!active || world.has::<KeptInactive>(*member))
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
            })?;
            world.set_guests_active(members, active)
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
        let (mut seen, mut family, mut below) =
            (EntitySet::default(), Vec::new(), FxHashSet::default());
        seen.insert(root);
        self.walk_family(apart, Kin::Family, &mut seen, &mut family);
        let mut listed = Vec::new();
        for &owner in &family {
            self.members_of(owner, Kin::Family, &mut listed);
            below.extend(listed.drain(..).filter(|&it| it != owner && it != root));
        }
        let is_apart = FxHashSet::from_iter(apart);
        members.retain(|member| !(is_apart.contains(member) || active && below.contains(member)));
        let mut topmost = apart.iter().filter(|owner| !active && !below.contains(owner));
        topmost.try_for_each(|&owner| self.insert(owner, KeptInactive))
    }
}
