//! The ways to choose what is saved.

use std::any::TypeId;

use super::Save;
use super::encode::{PendingSave, choose};
use super::game::Game;
use super::rows::Scope;
use crate::entity::{Entity, EntitySet};
use crate::error::{Error, ErrorKind, Faults};
use crate::query::{QueryFilter, Selection};
use crate::world::{Kin, World};

impl World {
    /// Saves the resources and every entity, prefabs and disabled ones too. Each component has either
    /// `#[component(save = "stable.name")]` or `#[component(no_save)]`, and each resource likewise.
    ///
    /// It also holds the ids, the order of rows, the clocks and the unread events, and nothing that is local. For the state of
    /// systems too, use [`Schedule::save`](crate::Schedule::save).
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
    /// If a component, resource, state or unread event has neither mark, commands are waiting, two types of the program
    /// have one name, or a value would not load as it is.
    #[track_caller]
    pub fn save(&self) -> Result<Save, Error> {
        self.gather(Scope::World, false)?.finish()
    }

    /// The part of [`save`](Self::save) that needs the world. It clones what it can, and leaves the encoding for later.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// # #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    /// # #[component(save = "autosave.gold")] struct Gold(u32);
    /// let purse = world.spawn(Gold(30));
    /// let pending = world.begin_save()?;
    /// let autosave = std::thread::spawn(|| pending.finish());
    /// world.set(purse, Gold(0))?; // the game goes on
    ///
    /// let mut later = World::new();
    /// later.load(autosave.join().unwrap()?.as_bytes())?;
    /// assert_eq!(later.single::<Gold>()?.0, 30);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for `save`.
    #[track_caller]
    pub fn begin_save(&self) -> Result<PendingSave, Error> {
        self.gather(Scope::World, true)
    }

    #[track_caller]
    fn gather(&self, scope: Scope, defers: bool) -> Result<PendingSave, Error> {
        self.core.wait_all();
        let (mut faults, is_whole) = (Faults::default(), matches!(scope, Scope::World));
        let (rows, ids) = choose(self, scope, &mut faults)?;
        let game = is_whole.then(|| ids.apply(|| Game::of(self, false, &mut faults)).0);
        PendingSave::new(self, (rows, ids), game, defers, faults)
    }

    /// Leaves `T` out of every later save of this world, whole or partial, even if it has `save`.
    ///
    /// It is for another crate's component, resource, event or system, or the `T` of a `Local` or an array; one of your own says the same with `no_save`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// # #[derive(Component)] struct Sprite;
    /// world.spawn(Sprite); // another crate's component, with no mark
    /// assert!(world.save().is_err());
    /// let save = world.leave_out_of_saves::<Sprite>().save()?;
    /// assert_eq!(save.left_out()[0].to_string(), "Sprite");
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn leave_out_of_saves<T: 'static>(&mut self) -> &mut Self {
        self.left_out.of_saves.insert(TypeId::of::<T>());
        self
    }

    /// Saves `entities` and their [families](Self::despawn), and nothing else. Local ones are left out.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// # #[derive(Component, serde::Serialize, serde::Deserialize)]
    /// # #[component(save = "party.gold")] struct Gold(u32);
    /// let [hero, _merchant] = [30, 900].map(|gold| world.spawn(Gold(gold)));
    /// let party = world.save_entities(&[hero])?;
    ///
    /// let mut next_level = World::new();
    /// next_level.load(party.as_bytes())?;
    /// assert_eq!(next_level.single::<Gold>()?.0, 30);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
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
        family.retain(|entity| !entity.is_local());
        self.gather(Scope::Entities(family), false)?.finish()
    }
}

impl<F: QueryFilter> Selection<'_, F> {
    /// As [`World::save_entities`], for the selected ones.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
    /// # let mut world = World::new();
    /// use serde::{Deserialize, Serialize};
    ///
    /// #[derive(Component, Serialize, Deserialize)]
    /// #[component(save = "party.member")]
    /// struct InParty;
    ///
    /// let hero = world.spawn(InParty);
    /// world.spawn(Enemy);
    /// assert_eq!(world.select::<With<InParty>>().save()?.entities(), [hero]);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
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
