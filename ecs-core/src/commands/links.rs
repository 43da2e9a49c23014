//! The commands for links.

use super::CommandList;
use super::record::check_target;
use crate::component::Sendable;
use crate::component::link::{Link, Path};
use crate::entity::Entity;

impl CommandList {
    /// Gives `source` an edge. If the link is `owned` and its target has been despawned by then, so is `source`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(link)]
    /// struct StoredIn(Entity);
    ///
    /// let mut commands = CommandBuffer::new();
    /// let [pack, rope, torch] = [(); 3].map(|()| world.spawn(()));
    /// commands.link(rope, StoredIn(pack));
    /// commands.link(torch, StoredIn(pack));
    /// commands.move_source::<StoredIn>(torch, pack, 0);
    /// commands.playback(&mut world)?;
    /// assert_eq!(world.get::<Sources<StoredIn>>(pack).unwrap()[..], [torch, rope]);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn link<R: Link>(&mut self, source: Entity, edge: R) {
        if !R::Holder::IS_MANY {
            return self.insert(source, R::Holder::of_end(edge));
        }
        self.require_ids::<R::Holder>();
        self.call_on(source, Sendable::new(R::Holder::of_end(edge)), |playback, source, holder| {
            let mut edge = None;
            playback.unpack(holder).extract(|_| true, |sole| edge = Some(sole));
            playback.world.link(source, edge.expect("it was given one"))?;
            playback.despawn_orphans();
            Ok(())
        });
    }

    /// Removes the edge from `source` to `target`, if both and the edge are still there.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(link)]
    /// struct StoredIn(Entity);
    ///
    /// let mut commands = CommandBuffer::new();
    /// let chest = world.spawn(());
    /// let [sword, scroll] = [(); 2].map(|()| world.spawn(StoredIn(chest)));
    /// commands.unlink::<StoredIn>(sword, chest); // saved from the fire
    /// commands.despawn_tree_by::<StoredIn>(chest);
    /// commands.playback(&mut world)?;
    /// assert!(world.contains(sword) && !world.contains(scroll));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    pub fn unlink<R: Link>(&mut self, source: Entity, target: Entity) {
        self.call_on(source, (), move |playback, source, ()| {
            let (source, target) =
                (playback.target_unless_gone(source, "unlink"), playback.target(target));
            source.map_or(Ok(()), |source| playback.world.unlink::<R>(source, target))
        });
    }

    /// Removes every edge of `R` that leads to `target`, if that is still there.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(link, owned)]
    /// struct PartOf(Entity);
    ///
    /// let mut commands = CommandBuffer::new();
    /// let cart = world.spawn(());
    /// let wheel = world.spawn(PartOf(cart));
    /// commands.unlink_sources::<PartOf>(cart); // to keep the parts
    /// commands.despawn(cart);
    /// commands.playback(&mut world)?;
    /// assert!(world.contains(wheel));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    pub fn unlink_sources<R: Link>(&mut self, target: Entity) {
        self.call_on(target, (), |playback, target, ()| {
            let target = playback.target_unless_gone(target, "unlink the sources of");
            target.map_or(Ok(()), |target| playback.world.unlink_sources::<R>(target))
        });
    }

    /// Moves `source` to `place` among the sources of `target`.
    ///
    /// See [`link`](Self::link) for an example.
    #[track_caller]
    pub fn move_source<R: Link>(&mut self, source: Entity, target: Entity, place: usize) {
        check_target(target);
        self.call_on(source, (), move |playback, source, ()| {
            let target = playback.target(target);
            playback
                .world
                .move_source::<R>(source, target, place)
                .or_else(|error| playback.unless_taken(target, error))
        });
    }

    /// As [`despawn`](Self::despawn), as if the link `R` were `owned`.
    ///
    /// See [`unlink`](Self::unlink) for an example.
    #[track_caller]
    pub fn despawn_tree_by<R: Link>(&mut self, root: Entity) {
        self.call_on(root, (), |playback, root, ()| {
            let root = playback.target_unless_gone(root, "despawn");
            root.map_or(Ok(()), |root| playback.world.despawn_tree_by::<R>(root))
        });
    }
}
