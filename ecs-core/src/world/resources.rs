//! Resources and output arrays, from outside the systems.

use std::sync::atomic::Ordering::Relaxed;

use super::{Version, World};
use crate::error::Error;
use crate::state::{ErasedValue, Resource, ResourceValue, StateType};

impl World {
    /// Gives the world its `T`, and returns the one that it had.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// #[derive(Resource, Clone)]
    /// struct Gravity(f32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Gravity(-9.8));
    /// world.resource_mut::<Gravity>()?.0 *= 0.5;
    /// assert_eq!(world.resource::<Gravity>()?.0, -4.9);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    pub fn insert_resource<T: Resource>(&mut self, value: T) -> Option<T> {
        self.replace_resource(Some(value))
    }

    /// Inserts the default `T`, unless the world has one.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Resource, Clone, Default)] struct Score(u32);
    /// # let mut world = World::new();
    /// assert!(!world.has_resource::<Score>());
    /// world.init_resource::<Score>().resource_mut::<Score>()?.0 += 5;
    /// world.init_resource::<Score>(); // keeps the one that is there
    /// assert_eq!(world.resource::<Score>()?.0, 5);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    pub fn init_resource<T: Resource + Default>(&mut self) -> &mut Self {
        if !self.has_resource::<T>() {
            self.insert_resource(T::default());
        }
        self
    }

    /// Takes the world's `T` away, if it has one. That waits for all jobs.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Resource, Clone, Default)] struct Score(u32);
    /// # let mut world = World::new();
    /// world.insert_resource(Score(120));
    /// let last_round = world.remove_resource::<Score>().unwrap();
    /// assert_eq!(last_round.0, 120);
    /// assert!(!world.has_resource::<Score>());
    /// ```
    #[track_caller]
    pub fn remove_resource<T: Resource>(&mut self) -> Option<T> {
        // A job's panic must come before the value is taken out, or it would be lost.
        self.core.wait_all();
        self.replace_resource(None)
    }

    #[track_caller]
    fn replace_resource<T: Resource>(&mut self, value: Option<T>) -> Option<T> {
        let version = self.core.version();
        self.change_state(StateType::of::<T>(), |cell, state| {
            cell.changed.store(version, Relaxed);
            std::mem::replace(&mut state.typed_mut::<ResourceValue<T>>().0, value)
        })
    }

    /// Whether the world has a `T`. It waits for no job.
    ///
    /// See [`init_resource`](Self::init_resource) for an example.
    #[track_caller]
    pub fn has_resource<T: Resource>(&self) -> bool {
        if T::IS_LOCAL {
            self.assert_local_read(&StateType::of::<T>().label);
        }
        self.core.state_cell(StateType::of::<T>()).is_present()
    }

    /// The world's `T`, once the jobs that write it have finished.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Resource, Clone, Default)] struct Score(u32);
    /// # let mut world = World::new();
    /// world.insert_resource(Score(0));
    /// world.resource_mut::<Score>()?.0 += 10;
    /// assert_eq!(world.resource::<Score>()?.0, 10);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If it has none.
    #[track_caller]
    pub fn resource<T: Resource>(&self) -> Result<&T, Error> {
        if T::IS_LOCAL {
            self.check_local_read(&StateType::of::<T>().label)?;
        }
        let ResourceValue(value) = self.state_of(StateType::of::<T>()).1.typed();
        value.as_ref().ok_or_else(|| StateType::of::<T>().missing(None))
    }

    /// The world's `T`, which counts as changed, once the jobs that use it have finished.
    ///
    /// See [`resource`](Self::resource) for an example.
    ///
    /// # Errors
    ///
    /// If it has none.
    #[track_caller]
    pub fn resource_mut<T: Resource>(&mut self) -> Result<&mut T, Error> {
        if T::IS_LOCAL {
            self.check_local_read(&StateType::of::<T>().label)?;
        }
        let version = self.core.version();
        let (cell, state) = self.state_of_mut(StateType::of::<T>());
        cell.changed.store(version, Relaxed);
        let ResourceValue(value) = state.typed_mut();
        value.as_mut().ok_or_else(|| StateType::of::<T>().missing(None))
    }

    /// The version at which the world's `T` was last inserted or written, if it has one.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Resource, Clone, Default)] struct Score(u32);
    /// # let mut world = World::new();
    /// world.insert_resource(Score(0));
    /// let drawn = world.checkpoint();
    /// world.resource_mut::<Score>()?.0 += 10;
    /// assert!(world.resource_version::<Score>().unwrap() > drawn); // so draw it again
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    pub fn resource_version<T: Resource>(&self) -> Option<Version> {
        let (cell, _) = self.state_of(StateType::of::<T>());
        cell.is_present().then(|| Version(cell.changed.load(Relaxed)))
    }

    /// The array of `T`, once the jobs that write it have finished. See [`Array`](crate::Array).
    #[track_caller]
    pub fn array<T: Send + Sync + 'static>(&self) -> &[T] {
        let (cell, array) = self.state_of(StateType::array::<T>());
        self.core.activity.note_array_read(cell.ty.label.id);
        array.typed::<ErasedValue>().elements()
    }
}
