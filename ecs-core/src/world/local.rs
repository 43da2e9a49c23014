//! Local entities, and the border of the simulation, beyond which they are hidden.

use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use super::{World, expect_bundle};
use crate::component::{Bundle, FromUser, LocalEntity, Part};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::storage::Ids;
use crate::storage::operations::SpawnBatch;

impl World {
    /// Creates an entity that is one player's own, such as a spark or a cursor.
    ///
    /// It takes no id from the others and is in no checksum, snapshot or save, and a declared
    /// [simulation](crate::Schedule::simulate) does not see it. It can be the child of any entity, and goes with that.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// #[derive(Component)]
    /// struct Spark(f32);
    ///
    /// let mut world = World::new();
    /// let before = world.checksum();
    /// world.spawn_local(Spark(1.0));
    /// assert_eq!((world.query::<&Spark, ()>().count(), world.checksum()), (1, before));
    /// ```
    ///
    /// # Panics
    ///
    /// If the bundle holds a type twice or two members of one set.
    #[track_caller]
    pub fn spawn_local<B: Bundle>(&mut self, bundle: B) -> Entity {
        let () = FromUser::<B>::CHECK;
        expect_bundle::<B, _>(self.outside_simulation(|world| {
            if const { B::TYPES.has_local() } {
                let (rest, local) = Part::split(bundle);
                world.spawn_as_local(rest).inspect(|&entity| world.insert_local_part(entity, local))
            } else {
                world.spawn_as_local(bundle)
            }
        }))
    }

    fn spawn_as_local<B: Bundle>(&mut self, bundle: B) -> Result<Entity, Error> {
        self.with_scratch(|world, scratch| {
            let ([ids, _], bundle) = (&mut scratch.lists, (bundle, LocalEntity));
            world.core.storage_mut().reserve_ids(true, 1, ids);
            let spawned = panic::catch_unwind(AssertUnwindSafe(|| {
                match world.is_ruled_spawn::<(B, LocalEntity)>() {
                    true => world.spawn_ruled(&mut [Some(bundle)], Ids::Reserved(ids)),
                    false => {
                        world.core.apply(SpawnBatch(std::iter::once(bundle), Ids::Reserved(ids)))
                    }
                }
            }));
            world.core.storage_mut().release_ids(ids);
            spawned.unwrap_or_else(|payload| panic::resume_unwind(payload)).map(|()| ids[0])
        })
    }

    /// Crosses the border of the simulation, and returns the side that it was on.
    #[inline]
    pub(crate) fn set_simulating(&mut self, is_simulating: bool) -> bool {
        let was = std::mem::replace(&mut self.core.activity.is_simulating, is_simulating);
        let storage = self.core.storage();
        if storage.hides_local() != (is_simulating && storage.may_have_local()) {
            self.hide_local(is_simulating);
        }
        if !is_simulating {
            self.settle_local();
        }
        was
    }

    #[cold]
    pub(crate) fn hide_local(&mut self, hides: bool) {
        self.core.carry_out_plan();
        match self.core.storage_mut() {
            storage if hides => storage.hide_local(),
            storage => storage.show_local(),
        }
    }

    /// Calls `work` with the local entities hidden, whatever the side of the border.
    pub(crate) fn with_local_hidden<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        if self.core.storage().hides_local() {
            return work(self);
        }
        self.hide_local(true);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(self)));
        self.hide_local(false);
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    /// For a change to what is local, which the simulation may ask for.
    #[inline]
    pub(crate) fn outside_simulation<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        if !self.core.activity.is_simulating {
            return work(self);
        }
        let id = self.id();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            self.set_simulating(false);
            work(self)
        }));
        if self.id() == id {
            self.set_simulating(true);
        }
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    /// For what no signature shows, as in a condition or through `&mut World`.
    #[inline]
    pub(crate) fn check_local_read(&self, name: &dyn fmt::Display) -> Result<(), Error> {
        if self.core.activity.is_simulating { Err(Error::reads_local(name)) } else { Ok(()) }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn assert_local_read(&self, name: &dyn fmt::Display) {
        if let Err(error) = self.check_local_read(name) {
            panic!("{error}");
        }
    }
}

impl Error {
    #[cold]
    pub(crate) fn reads_local(name: &dyn fmt::Display) -> Self {
        let message = format!(
            "the simulation cannot read `{name}`, which is one player's own\nhelp: send what the simulation must know \
             as an input, to every peer; or move the system out of it"
        );
        Self::new(ErrorKind::LocalState, message)
    }
}
