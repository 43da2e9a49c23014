//! Saves that an older or a newer program wrote.

use ecs_core::ErrorKind::{ChangedComponent, NewerSave, UnknownComponent};
use ecs_core::{Error, OldValue};

use crate::saves::common::*;
use crate::saves::forge::*;

#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
#[component(save = "old.position")]
struct RenamedAndMoved {
    y: f64,
    x: f64,
    #[serde(default)]
    z: f64,
}

#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
#[component(save = "old.life", version = 3, migrate = Self::from_older)]
struct Life {
    fraction: f32,
}

impl Life {
    fn from_older(old: OldValue) -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        let (points, most): (u8, u8) =
            if old.version() == 1 { (old.read()?, 100) } else { old.read()? };
        if most == 0 {
            return Err("a life of no points".into());
        }
        Ok(Self { fraction: f32::from(points) / f32::from(most) })
    }
}

#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
#[component(save = "old.slot", buffer, version = 2, migrate = stack_of_one)]
struct Slot {
    item: Entity,
    count: u8,
}

fn stack_of_one(old: OldValue) -> Result<Slot, Error> {
    Ok(Slot { item: old.read()?, count: 1 })
}

#[derive(Component, Serialize, Deserialize)]
#[component(save = "old.mana", version = 2)]
struct Mana(u32);

fn first<T: Component + std::fmt::Debug + PartialEq>(bytes: &[u8], expected: T) {
    let mut world = busy_world();
    let entity = world.load(bytes).unwrap().entities()[0];
    assert_eq!(world.get(entity), Some(&expected));
}

#[test]
fn fields_can_be_reordered_dropped_and_added_with_a_default() {
    let old = forge("old.position", json!({}), json!([{"x": 1.5, "y": 2.5, "w": "gone"}]));
    first(&old, RenamedAndMoved { x: 1.5, y: 2.5, z: 0.0 });
}

#[test]
fn each_older_version_goes_through_the_hook_and_the_current_one_does_not() {
    for (version, value) in [(1, json!(25)), (2, json!([2, 8])), (3, json!({"fraction": 0.25}))] {
        first(
            &forge("old.life", json!({"version": version}), json!([value])),
            Life { fraction: 0.25 },
        );
    }
}

#[test]
fn the_hook_of_a_buffer_gets_each_element_with_its_references_remapped() {
    let values = array(&[array(&[2, 0, 1].map(reference))]);
    let mut world = busy_world();
    let old = forge_packed(&[(heading("old.slot", json!({"kind": "buffer"})), values)]);
    let [bag, sword] = world.load(&old).unwrap().entities().try_into().unwrap();
    let expected = Buffer::from([sword, Entity::NULL, bag].map(|item| Slot { item, count: 1 }));
    assert_eq!(world.get(bag), Some(&expected));
}

#[test]
fn a_hook_that_fails_stops_the_load() {
    let old = forge("old.life", json!({"version": 2, "entities": [1, 2]}), json!([[1, 2], [0, 0]]));
    assert_refused(&old, ChangedComponent, &["old.life", "version 2", "entity 2", "no points"]);
}

#[test]
fn a_changed_type_without_a_hook_is_refused_by_name() {
    let refused = |name, changes, values, words: &[&str]| {
        assert_refused(&forge(name, changes, values), ChangedComponent, &[&[name], words].concat());
    };
    refused("old.mana", json!({}), json!([5]), &["`Mana`", "version 1", "migrate"]);
    refused("old.position", json!({}), json!([{"x": 1.0}]), &["missing field `y`"]);
    refused("test.health", json!({}), json!([1.5]), &["`Health`", "expected u32"]);
    refused("test.health", json!({}), json!([-1]), &["expected u32"]);
    refused("test.health", json!({"kind": "buffer"}), json!([[1]]), &["buffer", "plain"]);
    refused("test.team", json!({}), json!(["red"]), &["plain", "shared"]);
    refused("test.health", json!({"disabled": [1]}), json!([1]), &["enableable"]);
}

#[test]
fn a_number_is_never_taken_for_an_entity_nor_an_entity_for_a_number() {
    assert_refused(&forge("test.target", json!({}), json!([1])), ChangedComponent, &["`Target`"]);
    let entity = forge_packed(&[(heading("test.health", json!({})), array(&[reference(1)]))]);
    assert_refused(&entity, ChangedComponent, &["`Health`"]);
}

#[test]
fn a_component_of_a_newer_program_is_refused_by_name() {
    let newer = forge("old.life", json!({"version": 4}), json!([{"fraction": 1.0}]));
    assert_refused(&newer, NewerSave, &["old.life", "version 4"]);
}

#[test]
fn unknown_components_are_named_unless_the_caller_skips_them() {
    let section = |name| (heading(name, json!({})), pack(&json!([7])));
    let save = forge_packed(&["mod.jetpack", "test.health", "zoo.keeper"].map(section));
    assert_refused(&save, UnknownComponent, &["mod.jetpack", "zoo.keeper", "skip_unknown"]);

    let mut world = world();
    let loaded = Loader::new().skip_unknown().load(&mut world, &save).unwrap();
    assert_eq!(loaded.skipped(), ["mod.jetpack", "zoo.keeper"]);
    assert_eq!(world.get(loaded.entities()[0]), Some(&Health(7)));
}

#[test]
fn a_despawned_entity_whose_cleanup_component_is_skipped_is_gone() {
    let items = [json!({"living": [false]}), heading("mod.socket", json!({})), json!([80])];
    let mut world = world();
    let save = seal(&items.each_ref().map(pack).concat());
    let loaded = Loader::new().skip_unknown().load(&mut world, &save).unwrap();
    assert!(world.is_empty() && !world.contains(loaded.entities()[0]));
}

#[derive(Component, Serialize, Deserialize)]
#[component(save = "old.spawn_point", after_load = heal_all)]
struct SpawnPoint;

fn heal_all(world: &mut World, loaded: &[Entity]) {
    loaded.iter().for_each(|&entity| world.insert(entity, Health(100)).unwrap());
}

#[test]
fn after_load_gets_the_new_entities_of_a_save_that_has_its_type() {
    let healed =
        |world: &mut World| world.query::<&Health, ()>().iter().filter(|it| it.0 == 100).count();
    let mut world = busy_world();
    world.load(&forge("test.tag", json!({}), json!([[]]))).unwrap();
    assert_eq!(healed(&mut world), 0);
    world.load(&forge("old.spawn_point", json!({}), json!([[]]))).unwrap();
    assert_eq!(healed(&mut world), 2);
}

#[test]
fn a_type_that_has_moved_into_lanes_loads_and_saves_as_before() {
    #[derive(Component, Clone, Copy, Serialize, Deserialize)]
    #[component(save = "old.wing", lanes)]
    struct Wing(f32, u8);

    let mut world = World::new();
    let old = world.load(&forge("old.wing", json!({}), json!([[1.5, 7]]))).unwrap().entities()[0];
    let again = world.save_entities(&[old]).unwrap();
    let new = world.load(again.as_bytes()).unwrap().entities()[0];
    for entity in [old, new] {
        assert_eq!(world.value::<Wing>(entity).map(|wing| (wing.0, wing.1)), Some((1.5, 7)));
    }
}
