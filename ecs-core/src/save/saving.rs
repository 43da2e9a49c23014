//! The ways to choose what is saved.

use std::any::TypeId;

use super::Save;
use super::encode::encode;
use crate::entity::{Entity, EntitySet};
use crate::error::{Error, ErrorKind};
use crate::query::{QueryFilter, Selection};
use crate::world::{Kin, World};

impl World {
    /// Saves the resources and every entity, prefabs and disabled ones too. Each component has either
    /// `#[component(save = "stable.name")]` or `#[component(no_save)]`, and each resource likewise.
    ///
    /// The clock, waiting commands and events, the state of systems and the order of rows are not saved.
    ///
    /// ```
    /// use ecs_core::prelude::*;
    /// use serde::{Deserialize, Serialize};
    ///
    /// #[derive(Component, Serialize, Deserialize)]
    /// #[component(save = "game.health")]
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// world.spawn(Health(7));
    /// let save = world.save()?;
    ///
    /// let mut later = World::new();
    /// let orc = later.load(save.as_bytes())?.entities()[0];
    /// assert_eq!(later.get::<Health>(orc).unwrap().0, 7);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a component has neither mark, two types of the program have one name, or a value would not
    /// load as it is.
    #[track_caller]
    pub fn save(&self) -> Result<Save, Error> {
        self.core.wait_all();
        encode(self, self.entities().collect(), true)
    }

    /// Leaves `T` out of every later save of this world, whole or partial, even if it has `save`.
    ///
    /// It is for another crate's component or resource; one of your own says the same with `no_save`.
    pub fn leave_out_of_saves<T: 'static>(&mut self) -> &mut Self {
        self.left_out.of_saves.insert(TypeId::of::<T>());
        self
    }

    /// As [`save`](Self::save), for `entities` and their [families](Self::despawn).
    ///
    /// # Errors
    ///
    /// Also if an entity does not exist or is listed twice.
    #[track_caller]
    pub fn save_entities(&self, entities: &[Entity]) -> Result<Save, Error> {
        self.core.wait_all();
        let mut chosen = EntitySet::default();
        for &entity in entities {
            if !self.contains(entity) {
                return Err(Error::no_such_entity("save", entity));
            } else if !chosen.insert(entity) {
                let message = format!("cannot save {entity}: it is listed twice");
                return Err(Error::new(ErrorKind::DuplicateEntity, message));
            }
        }
        let mut family = Vec::new();
        chosen.clear();
        self.walk_family(entities, Kin::Family, &mut chosen, &mut family);
        encode(self, family, false)
    }
}

impl<F: QueryFilter> Selection<'_, F> {
    /// As [`World::save`], for the selected entities and their families.
    ///
    /// # Errors
    ///
    /// As for `World::save`.
    #[track_caller]
    pub fn save(self) -> Result<Save, Error> {
        let mut save = None;
        self.apply(false, |world, rows| {
            let storage = world.core.storage();
            let mut entities = Vec::with_capacity(rows.len());
            for (table, runs) in rows.iter() {
                let all = storage.table(table).entities();
                runs.iter().for_each(|run| entities.extend(&all[run.clone()]));
            }
            save = Some(world.save_entities(&entities)?);
            Ok(())
        })?;
        Ok(save.expect("a change that succeeded has run"))
    }
}
