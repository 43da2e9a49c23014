//! Commands that their owner plays.

use std::fmt;
use std::ops::{Deref, DerefMut};

use super::queue::{Playing, Queue};
use super::{CommandList, Pending, Recording};
use crate::entity::Entity;
use crate::error::Error;
use crate::util::origin::Origin;
use crate::world::{Spares, World};

/// Commands that are played when their owner says so. It derefs to a [`CommandList`].
///
/// A job records into one after [`Jobs::record_into`](crate::Jobs::record_into). Playing empties the
/// buffer and keeps its memory. Dropping it drops the commands.
///
/// It belongs to no world, so `spawn` and `instantiate` return *placeholders*. Its own commands can
/// target one or hold it in a value. For any other use, ask [`resolve`](Self::resolve) after the
/// playback.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Health(i32);
/// # let mut world = World::new();
/// # world.spawn_batch([Health(0), Health(5)]);
/// let mut buffer = CommandBuffer::new();
/// for (entity, health) in world.query::<(Entity, &Health), ()>() {
///     if health.0 <= 0 {
///         buffer.despawn(entity);
///     }
/// }
/// buffer.playback(&mut world)?;
/// assert_eq!(world.len(), 1);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct CommandBuffer {
    list: CommandList,
    recordings: Spares<Recording>,
    queue: Queue,
}

impl CommandBuffer {
    /// An empty buffer.
    pub fn new() -> Self {
        Self { list: CommandList::new(), recordings: Spares::default(), queue: Queue::default() }
    }

    /// Whether nothing has been recorded, and no job has been told to record here.
    ///
    /// See [`playback`](Self::playback) for an example.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty() && self.queue.pending.is_empty()
    }

    /// Waits for the jobs that record here, and plays all commands in the order they came.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
    /// # let mut world = World::new();
    /// let orc = world.spawn(Enemy);
    /// let mut commands = CommandBuffer::new();
    /// for enemy in world.query::<Entity, With<Enemy>>() {
    ///     commands.insert(enemy, Burning); // the loop has borrowed the world
    /// }
    /// commands.playback(&mut world)?;
    /// assert!(world.has::<Burning>(orc) && commands.is_empty());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The commands that could not apply. All others were applied.
    #[track_caller]
    pub fn playback(&mut self, world: &mut World) -> Result<(), Error> {
        self.flush();
        self.queue.wait();
        self.queue.play(world, Playing::Buffer)
    }

    /// The entity that the last playback created for a placeholder, or `None` if it was another's.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    /// let placeholder = buffer.spawn(());
    /// buffer.playback(&mut world)?;
    /// assert!(world.contains(buffer.resolve(placeholder).unwrap()));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn resolve(&self, placeholder: Entity) -> Option<Entity> {
        self.queue.placeholders.resolve(placeholder)
    }

    /// Queues a job's recording after all that came before.
    pub(crate) fn post(&mut self, pending: Pending) {
        self.flush();
        self.queue.pending.push(pending);
    }

    fn flush(&mut self) {
        if !self.list.is_empty() {
            let recording = self.recordings.pop().unwrap_or_default();
            let mut lists = recording.lock();
            lists.resize_with(1, CommandList::new);
            std::mem::swap(&mut lists[0], &mut self.list);
            drop(lists);
            let (origin, recorder) = (Origin::default(), self.recordings.return_to());
            self.queue.pending.push(Pending {
                recording,
                origin,
                task: None,
                mark: None,
                recorder,
            });
        }
    }
}

impl Default for CommandBuffer {
    fn default() -> Self {
        Self::new()
    }
}

impl Deref for CommandBuffer {
    type Target = CommandList;

    fn deref(&self) -> &CommandList {
        &self.list
    }
}

impl DerefMut for CommandBuffer {
    fn deref_mut(&mut self) -> &mut CommandList {
        &mut self.list
    }
}

impl fmt::Debug for CommandBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let recordings = self.queue.pending.len() + usize::from(!self.list.is_empty());
        f.debug_struct("CommandBuffer").field("recordings", &recordings).finish()
    }
}
