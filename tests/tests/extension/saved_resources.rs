//! Resources in saves: versions, names, and the stored file of format 2.

use ecs_core::prelude::*;
use ecs_core::{
    Error, ErrorKind, Loader, OldValue, SaveReader, SaveWriter, StateHasher, WorldState,
};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "extension.hero")]
struct Hero(String);

#[derive(Resource, Clone, Serialize, Deserialize, PartialEq, Debug)]
#[resource(save = "extension.quest", version = 2, migrate = from_stage)]
struct Quest {
    stage: u16,
    giver: Option<Entity>,
}

fn from_stage(old: OldValue) -> Result<Quest, Error> {
    Ok(Quest { stage: old.read::<u8>()?.into(), giver: None })
}

/// Writes a number under any name and version, as another build of the program might.
#[derive(Resource, Default)]
#[resource(custom_state)]
struct Forger(&'static str, u32);

impl WorldState for Forger {
    type Image = ();

    fn snapshot(&self) -> Result<(), Error> {
        Ok(())
    }

    fn restore(&mut self, (): &mut ()) {}

    fn checksum(&self, _: &mut StateHasher) {}

    fn save(&self, to: &mut SaveWriter) -> Result<(), Error> {
        to.write(self.0, self.1, &7_u8)
    }

    fn load(_: &SaveReader<'_>) -> Result<Option<()>, Error> {
        Ok(None)
    }

    fn clear(&mut self) {}
}

fn forged(name: &'static str, version: u32) -> Result<Vec<u8>, Error> {
    let mut world = World::new();
    world.spawn(Hero("Ada".into()));
    world.insert_resource(Forger(name, version));
    Ok(world.save()?.into_bytes())
}

#[test]
fn older_version_is_migrated() {
    let mut world = World::new();
    world.load(&forged("extension.quest", 1).unwrap()).unwrap();
    assert_eq!(world.resource::<Quest>().unwrap(), &Quest { stage: 7, giver: None });
}

#[test]
fn resource_that_does_not_fit_is_refused_and_nothing_is_loaded() {
    let mut world = World::new();
    for (name, version, kind) in [
        ("extension.quest", 2, ErrorKind::ChangedComponent),
        ("extension.quest", 3, ErrorKind::NewerSave),
        ("extension.gone", 1, ErrorKind::UnknownComponent),
    ] {
        let error = world.load(&forged(name, version).unwrap()).unwrap_err();
        assert!(error.kind() == kind && error.message().contains(name), "{error}");
        assert_eq!(world.checksum(), World::new().checksum());
    }
    let loaded = Loader::new()
        .skip_unknown()
        .load(&mut world, &forged("extension.gone", 1).unwrap())
        .unwrap();
    assert_eq!((loaded.skipped(), world.len()), (&["extension.gone".to_owned()][..], 1));
}

#[test]
fn name_that_a_component_has_is_refused() {
    assert_eq!(forged("extension.hero", 1).unwrap_err().kind(), ErrorKind::DuplicateSaveName);
}

fn quest() -> World {
    let mut world = World::new();
    let giver = Some(world.spawn(Hero("Ada".into())));
    world.insert_resource(Quest { stage: 300, giver });
    world
}

#[test]
fn save_of_chosen_entities_holds_no_resource() {
    let (source, mut world) = (quest(), World::new());
    world
        .load(source.save_entities(&Vec::from_iter(source.entities())).unwrap().as_bytes())
        .unwrap();
    assert!(world.len() == 1 && !world.has_resource::<Quest>());
}
