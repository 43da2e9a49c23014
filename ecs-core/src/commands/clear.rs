//! Empties a world. It is here since waiting commands have a part in that.

use crate::state::StateKind;
use crate::storage::operations::Clear;
use crate::util::panics::Panics;
use crate::world::World;

impl World {
    /// Despawns every entity, and drops the events and commands that are under way, as at the end of
    /// a level. Resources, the clock and the systems' own state go on.
    ///
    /// An entity with cleanup components stays until those are removed, as after
    /// [`despawn`](Self::despawn), and waiting commands that add or remove one still apply. If a
    /// command calls this, those that its own system recorded after it play as usual. What a system
    /// that calls it records and sends counts from when that system returns.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// #[derive(Component)]
    /// #[component(cleanup)]
    /// struct Socket(u16);
    ///
    /// let mut world = World::new();
    /// let (scenery, player) = (world.spawn(()), world.spawn(Socket(80)));
    /// world.clear();
    /// assert!(!world.contains(scenery) && !world.is_living(player));
    /// assert_eq!(world.query::<&Socket, Despawned>().count(), 1);
    /// ```
    #[track_caller]
    pub fn clear(&mut self) {
        self.clear_all(true);
    }

    /// As [`clear`](Self::clear), but cleanup components are dropped too, so the world is empty at
    /// once and no system gets to see them.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(cleanup)]
    /// struct Socket(u16);
    ///
    /// world.spawn(Socket(80));
    /// world.clear();
    /// assert_eq!(world.len(), 1); // waits for the system that closes sockets
    /// world.clear_without_cleanup();
    /// assert!(world.is_empty());
    /// ```
    #[track_caller]
    pub fn clear_without_cleanup(&mut self) {
        self.clear_all(false);
    }

    #[track_caller]
    fn clear_all(&mut self, cleanup: bool) {
        self.core.wait_all();
        self.core.activity.clears += 1;
        let mut panics = Panics::default();
        for point in self.points_recorded_from(0) {
            panics.hold(|| point.play_cleanup(self));
        }
        // Hooks find the resources as they were, and what they send and record is not dropped.
        self.clear_states(|kind| kind == StateKind::Shared, &mut panics);
        panics.hold(|| {
            self.step(|world| {
                world.discard_all(|ty| !(cleanup && ty.options.cleanup) || ty.options.derived);
                let mut of_states = Panics::default();
                world.clear_states(|kind| kind != StateKind::Shared, &mut of_states);
                world.core.apply(Clear(cleanup));
                of_states.resume();
            })
        });
        panics.resume();
    }
}
