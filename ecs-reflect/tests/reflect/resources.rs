//! Resources, states and singletons, by name.

use ecs_core::prelude::*;
use ecs_reflect::{Edit, ErrorKind, Types, Value, json};
use serde::{Deserialize, Serialize};

use crate::common::*;

#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[resource(save = "test.wind")]
pub struct Wind {
    pub speed: f32,
}

#[derive(States, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[states(save = "test.screen")]
pub enum Screen {
    Title,
    Game,
}

pub fn set(resource: &str, path: &str, value: Value) -> Edit {
    Edit::SetResource { resource: resource.into(), path: path.into(), value }
}

pub fn insert(resource: &str, value: Value) -> Edit {
    Edit::InsertResource { resource: resource.into(), value }
}

fn listed(types: &Types, world: &World) -> Vec<String> {
    types.resources(world).iter().map(|it| ecs_reflect::short_path(it.path())).collect()
}

#[test]
fn a_resource_is_listed_read_and_written_once_the_world_has_it() {
    #[derive(Resource, Serialize, Deserialize)]
    #[resource(local)]
    struct Volume(u8);

    let (mut types, mut world) = (Types::new(), World::new());
    types.register_resource::<Volume>();
    assert_eq!(types.resource(&world, "Wind").unwrap_err().kind(), ErrorKind::MissingResource);
    assert_refused(
        &types,
        &mut world,
        set("Wind", "speed", json!(1)),
        ErrorKind::MissingResource,
        &["Wind"],
    );
    insert("Wind", json!({"speed": 1})).apply(&types, &mut world).unwrap();
    insert("Volume", json!(3)).apply(&types, &mut world).unwrap();
    assert_eq!(listed(&types, &world), ["Wind", "Volume"]);

    let since = world.checkpoint();
    assert_eq!(types.resource(&world, "test.wind"), Ok(json!({"speed": 1.0})));
    assert!(world.resource_version::<Wind>().unwrap() <= since);
    set("Wind", "speed", json!(2)).apply(&types, &mut world).unwrap();
    assert!(world.resource_version::<Wind>().unwrap() > since);
    assert_eq!(world.resource::<Wind>().unwrap(), &Wind { speed: 2.0 });
}

#[test]
fn a_write_to_a_state_asks_for_the_change() {
    let (types, mut world) = (Types::new(), World::new());
    let logo = world.set_state(Screen::Title).spawn(DespawnOnExit(Screen::Title));
    set("Screen", "", json!("Game")).apply(&types, &mut world).unwrap();
    assert_eq!(types.resource(&world, "Screen"), Ok(json!("Title")));
    assert_eq!(types.get(&world, logo, "DespawnOnExit<Screen>"), Ok(json!("Title")));
    Schedule::new().update(&mut world, 0.1).unwrap();
    assert_eq!(
        (types.resource(&world, "Screen"), world.contains(logo)),
        (Ok(json!("Game")), false)
    );
}

#[test]
fn a_component_is_a_resource_while_exactly_one_entity_has_it() {
    let (types, mut world) = (Types::new(), World::new());
    insert("Health", json!({"now": 1, "most": 2})).apply(&types, &mut world).unwrap();
    set("Health", "now", json!(2)).apply(&types, &mut world).unwrap();
    assert_eq!(world.single::<Health>().unwrap(), &Health { now: 2, most: 2 });
    assert_eq!(listed(&types, &world), ["Health"]);

    world.spawn(Health::default());
    assert_eq!(listed(&types, &world), [""; 0]);
    assert_refused(
        &types,
        &mut world,
        set("Health", "now", json!(0)),
        ErrorKind::MissingResource,
        &["both"],
    );
}
