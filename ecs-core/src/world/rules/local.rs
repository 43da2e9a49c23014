//! What is local to an entity: its local components, and the local entities that link to it.
//!
//! No row tells of either, so a despawn takes its usual way and only writes a log. They are taken away when that is read:
//! at the end of the change, or within the simulation once that has ended.

use std::any::TypeId;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Ty, World};
use crate::component::link::Link;
use crate::component::{
    AnyComponent, Bundle, BundleTypes, ComponentType, KeptInactive, Part, Side, Taker,
};
use crate::entity::Entity;
use crate::error::Error;

impl World {
    /// The local entities that link to `target` with `R`, where that is an entity of the simulation. Its
    /// [`Sources`](crate::Sources) do not list them.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(link, owned)]
    /// struct PartOf(Entity);
    ///
    /// let tank = world.spawn(());
    /// let health_bar = world.spawn_local(PartOf(tank));
    /// assert!(world.local_sources::<PartOf>(tank).eq([health_bar]));
    /// assert!(!world.has::<Sources<PartOf>>(tank));
    /// ```
    pub fn local_sources<R: Link>(&self, target: Entity) -> impl Iterator<Item = Entity> + '_ {
        let edges = self.edges_from_local(target).filter(|(_, link)| *link == TypeId::of::<R>());
        edges.map(|(source, _)| source).filter(|&source| self.has::<R::Holder>(source))
    }

    fn edges_from_local(&self, target: Entity) -> impl Iterator<Item = (Entity, TypeId)> + '_ {
        let from_here = self.rules.local_edges.range((target, Entity::NULL, TypeId::of::<()>())..);
        from_here
            .map_while(move |(&(to, source, link), _)| (to == target).then_some((source, link)))
    }

    /// The components are dropped if a hook has despawned the entity.
    pub(crate) fn insert_local_part<B: Bundle>(&mut self, entity: Entity, part: Part<B, true>) {
        struct Inserting<'a>(&'a mut World, Entity);
        impl Taker for Inserting<'_> {
            fn take<T: AnyComponent>(&mut self, value: T) {
                let (Self(world, entity), ty) = (self, ComponentType::of::<T>());
                world.free_local_slot(ty, *entity);
                world.run_discard_hook(ty, *entity, None);
                let version = world.core.version();
                world.core.storage_mut().insert_local(*entity, value, version);
                world.note_entered(ty, *entity, None);
            }
        }
        self.outside_simulation(|world| {
            if world.is_living(entity) {
                world.step(|world| part.take_each(&mut Inserting(world, entity)));
            }
        });
    }

    /// `types` are local.
    pub(crate) fn remove_local_part(&mut self, entities: &[Entity], types: BundleTypes) {
        self.outside_simulation(|world| {
            world.step(|world| {
                for &entity in entities {
                    types.each(&mut |ty| world.remove_local(ty, entity));
                }
            })
        });
    }

    fn remove_local(&mut self, ty: Ty, entity: Entity) {
        self.run_discard_hook(ty, entity, None);
        self.core.storage_mut().remove_local_of(ty.id(), entity);
    }

    /// Takes away the value of a despawned entity that had the slot of this one, and is still in the log.
    fn free_local_slot(&mut self, ty: Ty, entity: Entity) {
        let former =
            self.core.storage().local_column(ty.id()).and_then(|it| it.former_owner(entity));
        former.into_iter().for_each(|former| self.remove_local(ty, former));
    }

    /// Has the local entities that an `owned` link ties to `members` follow those, as the rest of a family does.
    pub(in crate::world) fn set_guests_active(
        &mut self,
        members: &[Entity],
        active: bool,
    ) -> Result<(), Error> {
        if self.rules.local_edges.is_empty() {
            return Ok(());
        }
        let edges = members.iter().flat_map(|&it| {
            self.edges_from_local(it).map(move |(source, link)| (it, source, link))
        });
        let is_owned = |edge: &_| {
            matches!(
                (self.rules.local_edges[edge].holder)().relations().side,
                Side::Link { owned: true, .. }
            )
        };
        let guests = Vec::from_iter(edges.filter(is_owned).map(|(_, source, _)| source));
        self.outside_simulation(|world| {
            guests.into_iter().try_for_each(|guest| match world.is_living(guest) {
                true if !(active && world.has::<KeptInactive>(guest)) => {
                    world.set_active(guest, active)
                }
                _ => Ok(()),
            })
        })
    }

    /// Removes the edges of `R` that lead from local entities to `target`.
    pub(in crate::world) fn unlink_guests<R: Link>(&mut self, target: Entity) -> Result<(), Error> {
        if self.edges_from_local(target).next().is_none() {
            return Ok(());
        }
        self.outside_simulation(|world| {
            let guests = Vec::from_iter(world.local_sources::<R>(target));
            guests.into_iter().try_for_each(|guest| world.unlink::<R>(guest, target))
        })
    }

    fn local_types(&self) -> SmallVec<[Ty; 8]> {
        let columns = self.core.storage().local_columns().iter();
        columns.filter(|column| !column.owners().is_empty()).map(|column| column.ty).collect()
    }

    /// Gives each set of `copies` those local components of the `originals` that are `Clone`.
    pub(in crate::world) fn copy_local_parts(&mut self, originals: &[Entity], copies: &[Entity]) {
        let (mut types, storage) = (self.local_types(), self.core.storage());
        types.retain(|ty| originals.iter().any(|&it| storage.local_value(ty.id(), it).is_some()));
        if types.is_empty() {
            return;
        }
        let places = FxHashMap::from_iter(originals.iter().copied().zip(0..));
        let copy_all = |world: &mut Self| {
            let version = world.core.version();
            for (set, &ty) in
                copies.chunks(originals.len()).flat_map(|set| types.iter().map(move |ty| (set, ty)))
            {
                let mut map =
                    |entity| places.get(&entity).map_or(entity, |&place: &usize| set[place]);
                for (&from, &to) in originals.iter().zip(set) {
                    world.free_local_slot(ty, to);
                    if world.is_living(to)
                        && world.core.storage_mut().copy_local_of(
                            ty.id(),
                            [from, to],
                            &mut map,
                            version,
                        )
                    {
                        world.note_entered(ty, to, None);
                    }
                }
            }
        };
        self.outside_simulation(|world| world.step(copy_all));
    }

    #[inline(always)]
    pub(crate) fn has_local_remains(&self) -> bool {
        !self.core.storage().despawned.for_locals.is_empty()
    }

    /// Takes away what is local to the entities that have been despawned, unless that has to wait.
    #[inline(always)]
    pub(crate) fn settle_local(&mut self) {
        if self.has_local_remains() {
            self.drop_local_remains();
        }
    }

    #[cold]
    pub(super) fn drop_local_remains(&mut self) {
        let storage = self.core.storage();
        let is_busy = storage.has_plan()
            || storage.is_in_step()
            || Arc::strong_count(&self.rules.playing) > 1;
        if is_busy || self.core.activity.is_simulating {
            return;
        } else if self.core.activity.spares_local {
            return self.core.storage_mut().despawned.for_locals.clear();
        }
        // The end of the step comes back here only for what its hooks have despawned.
        self.step(|world| {
            while world.has_local_remains() {
                let mut gone = std::mem::take(&mut world.core.storage_mut().despawned.for_locals);
                gone.retain(|&entity| !world.is_living(entity));
                world.drop_local_to(&gone);
                let log = &mut world.core.storage_mut().despawned.for_locals;
                if log.is_empty() {
                    gone.clear();
                    *log = gone;
                }
            }
        });
    }

    fn drop_local_to(&mut self, gone: &[Entity]) {
        for ty in self.local_types() {
            gone.iter().for_each(|&entity| self.remove_local(ty, entity));
        }
        for &target in
            gone.iter().take(if self.rules.local_edges.is_empty() { 0 } else { usize::MAX })
        {
            while let Some((source, ty)) = { self.edges_from_local(target).next() } {
                let link =
                    self.rules.local_edges.remove(&(target, source, ty)).expect("it is listed");
                let holder = (link.holder)();
                if !self.is_living(source) {
                    continue;
                } else if let Side::Link { owned: true, .. } = holder.relations().side {
                    self.holding_panics(|world| world.despawn_families(&[source]));
                } else {
                    self.run_discard_hook(holder, source, Some(target));
                    self.holding_panics(|world| {
                        (link.cut)(world, source, &|other| other == target)
                    });
                }
            }
        }
    }

    /// Takes away what is local to the entities of the simulation that `is_gone` picks, where no log tells of them.
    pub(crate) fn drop_local_where(&mut self, is_gone: impl Fn(&Self, Entity) -> bool) {
        let owners = self.core.storage().local_columns().iter().flat_map(|column| column.owners());
        let known = owners.chain(self.rules.local_edges.keys().map(|(target, ..)| target)).copied();
        let gone = Vec::from_iter(known.filter(|&entity| is_gone(self, entity)));
        if !gone.is_empty() {
            self.step(|world| world.drop_local_to(&gone));
        }
    }
}
