//! Single edges of links, and the order of sources.

use super::rules::{check_cycle, is_target, list_source};
use super::{World, refused};
use crate::component::ComponentType;
use crate::component::link::{End, Link, Path, Sources};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::storage::Change;
use crate::util::name::ShortName;

impl World {
    /// Gives `source` an edge. For a single link this is [`insert`](Self::insert). For a buffer link it adds the edge
    /// last, and the buffer if need be; an edge to the same target is overwritten in its place.
    ///
    /// A null or despawned target is no link, and no error.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// #[derive(Component)]
    /// #[component(link, buffer = 4)]
    /// struct Likes { #[target] whom: Entity, amount: f32 }
    ///
    /// let mut world = World::new();
    /// let [ann, bob] = [(); 2].map(|()| world.spawn(()));
    /// world.link(ann, Likes { whom: bob, amount: 0.5 })?;
    /// assert_eq!(world.get::<Sources<Likes>>(bob).unwrap()[..], [ann]);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `source` does not exist or was despawned, or the edge would close a cycle of an `acyclic` link.
    #[track_caller]
    pub fn link<R: Link>(&mut self, source: Entity, edge: R) -> Result<(), Error> {
        self.core.carry_out_plan();
        let (target, ty) = (edge.far(), ComponentType::of::<R::Holder>());
        let is_void = !is_target(self, target);
        let Some(holder) = self.get::<R::Holder>(source).filter(|_| R::Holder::IS_MANY) else {
            if R::Holder::IS_MANY && is_void && self.is_living(source) {
                self.note_orphan::<R>(source, target);
                return Ok(());
            }
            return self.insert(source, R::Holder::of_end(edge));
        };
        // Only the shorter side is searched.
        let list = self.get::<Sources<R>>(target);
        let is_new = list.map_or(self.contains(target), |it| {
            it.count_sources() < holder.ends().len().min(8)
                && !it.iter().any(|it| it.far() == source)
        });
        // No list has the edges from local entities to others.
        let is_listed = source.is_local() == target.is_local() && !self.has_waiting_links();
        let place = if is_new && is_listed {
            None
        } else {
            holder.ends().iter().position(|it| it.far() == target)
        };
        self.rules.orphans.clear();
        if is_void {
            self.note_orphan::<R>(source, target);
            return Ok(());
        } else if let Err(error) = check_cycle::<R>(self, source, target) {
            return refused(error, "link", source).refusing(edge);
        }
        self.step(|world| {
            place.iter().for_each(|_| world.run_discard_hook(ty, source, Some(target)));
            world.note_entered(ty, source, Some(target));
            let holder = world.write::<R::Holder>(source).expect("it was just read");
            if let Some(place) = place {
                return holder.ends_mut()[place] = edge;
            }
            holder.push_end(edge);
            list_source::<R>(world, target, source);
            world.core.storage_mut().note_edge::<R>(ty, (source, target), None);
        });
        Ok(())
    }

    fn note_orphan<R: Link>(&mut self, source: Entity, target: Entity) {
        self.rules.orphans.clear();
        self.rules.orphans.extend(
            (R::IS_OWNED && !target.is_null() && !target.is_placeholder()).then_some(source),
        );
    }

    /// Removes the edge from `source` to `target`, if there is one. An emptied buffer stays.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(link)]
    /// struct StoredIn(Entity);
    ///
    /// let chest = world.spawn(());
    /// let sword = world.spawn(StoredIn(chest));
    /// world.unlink::<StoredIn>(sword, chest)?;
    /// assert!(!world.has::<StoredIn>(sword));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `source` does not exist.
    #[track_caller]
    pub fn unlink<R: Link>(&mut self, source: Entity, target: Entity) -> Result<(), Error> {
        self.core.carry_out_plan();
        self.locate(source, || format!("unlink `{}` of", ShortName::of::<R>()))?;
        if self
            .get::<R::Holder>(source)
            .is_some_and(|it| it.ends().iter().any(|edge| edge.far() == target))
        {
            self.step(|world| {
                world.run_discard_hook(ComponentType::of::<R::Holder>(), source, Some(target));
                world.remove_edge::<R>(source, target);
            });
        }
        Ok(())
    }

    /// Removes every edge of `R` that leads to `target`. Its sources stay, also those of an `owned` link.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(link, owned)]
    /// struct PartOf(Entity);
    ///
    /// let cart = world.spawn(());
    /// let wheel = world.spawn(PartOf(cart));
    /// world.unlink_sources::<PartOf>(cart)?; // to keep the parts
    /// world.despawn(cart)?;
    /// assert!(world.contains(wheel));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `target` does not exist.
    #[track_caller]
    pub fn unlink_sources<R: Link>(&mut self, target: Entity) -> Result<(), Error> {
        self.core.carry_out_plan();
        self.locate(target, || format!("unlink the sources of `{}` from", ShortName::of::<R>()))?;
        self.with_scratch(|world, scratch| {
            let [sources, _] = &mut scratch.lists;
            world.far_ends(ComponentType::of::<Sources<R>>(), target, sources);
            world.step(|world| {
                sources.iter().for_each(|&it| {
                    world.run_discard_hook(ComponentType::of::<R::Holder>(), it, Some(target))
                });
                world.strip::<Sources<R>>(target, Change::Strip);
                sources.iter().for_each(|&source| world.remove_edge::<R>(source, target));
            });
        });
        self.unlink_guests::<R>(target)
    }

    /// Moves `source` to `place` in the [`Sources<R>`] of `target`, or last if there is no such place.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(link)]
    /// struct StoredIn(Entity);
    ///
    /// let pack = world.spawn(());
    /// let [rope, torch] = [(); 2].map(|()| world.spawn(StoredIn(pack)));
    /// world.move_source::<StoredIn>(torch, pack, 0)?;
    /// assert_eq!(world.get::<Sources<StoredIn>>(pack).unwrap()[..], [torch, rope]);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If either does not exist, or there is no edge from the one to the other.
    #[track_caller]
    pub fn move_source<R: Link>(
        &mut self,
        source: Entity,
        target: Entity,
        place: usize,
    ) -> Result<(), Error> {
        self.core.carry_out_plan();
        for entity in [source, target] {
            self.locate(entity, || format!("move a source of `{}` with", ShortName::of::<R>()))?;
        }
        let Some(from) = self
            .get::<Sources<R>>(target)
            .and_then(|list| list.iter().position(|it| it.far() == source))
        else {
            let message = format!(
                "cannot move {source} among the sources of {target}: it has no `{}` that leads there",
                ShortName::of::<R>()
            );
            return Err(Error::new(ErrorKind::MissingComponent, message));
        };
        let list = self.write::<Sources<R>>(target).expect("it was just read").closed();
        let to = place.min(list.len() - 1);
        if from < to {
            list[from..=to].rotate_left(1)
        } else {
            list[to..=from].rotate_right(1)
        }
        Ok(())
    }

    /// As [`despawn`](Self::despawn), as if the link `R` were `owned`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(link)]
    /// struct StoredIn(Entity);
    ///
    /// let chest = world.spawn(());
    /// let scroll = world.spawn(StoredIn(chest));
    /// world.despawn_tree_by::<StoredIn>(chest)?; // it burns with all that it holds
    /// assert!(!world.contains(scroll));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the entity does not exist.
    #[track_caller]
    pub fn despawn_tree_by<R: Link>(&mut self, root: Entity) -> Result<(), Error> {
        self.locate(root, || "despawn".to_owned())?;
        self.despawn_kin(&[root], super::Kin::With(ComponentType::of::<Sources<R>>()));
        Ok(())
    }
}
