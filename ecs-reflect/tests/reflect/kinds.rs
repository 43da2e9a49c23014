//! Each kind of component, by name.

use ecs_core::prelude::*;
use ecs_reflect::{Edit, ErrorKind, Types, json};
use serde::{Deserialize, Serialize};

use crate::common::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(enableable, save = "test.shield")]
struct Shield(u8);

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(shared, save = "test.team")]
struct Team(u8);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(buffer = 2, save = "test.waypoint")]
struct Waypoint(u8);

#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(chunk, save = "test.bounds")]
struct Bounds(u8);

#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(chunk, save = "test.detail")]
struct Detail(u8);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(local)]
struct Glow(u8);

#[test]
fn an_entity_that_only_cleanup_components_hold_is_still_listed() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(cleanup, save = "test.socket")]
    struct Socket(u16);

    let (types, mut world) = (Types::new(), World::new());
    let entity = world.spawn((Socket(80), Burning));
    Edit::Despawn { entity }.apply(&types, &mut world).unwrap();
    Edit::set(entity, "Socket", "", 81).apply(&types, &mut world).unwrap();
    assert_eq!(types.get(&world, entity, "Socket"), Ok(json!(81)));
    assert_refused(
        &types,
        &mut world,
        Edit::insert(entity, "Burning", ()),
        ErrorKind::NoSuchEntity,
        &["despawned"],
    );
    assert_refused(
        &types,
        &mut world,
        Edit::remove(entity, "AwaitsCleanup"),
        ErrorKind::Refused,
        &["only the world"],
    );
    Edit::remove(entity, "Socket").apply(&types, &mut world).unwrap();
    assert!(!world.contains(entity));
}

#[test]
fn a_write_leaves_the_enabled_bit_alone() {
    let (types, mut world) = (Types::new(), World::new());
    let entity = world.spawn((Shield(1), Burning));
    let flip =
        |component: &str| Edit::SetEnabled { entity, component: component.into(), enabled: false };
    flip("Shield").apply(&types, &mut world).unwrap();
    for edit in [Edit::set(entity, "Shield", "", 2), Edit::insert(entity, "Shield", 3)] {
        edit.apply(&types, &mut world).unwrap();
        assert_eq!(world.is_enabled::<Shield>(entity), Some(false));
    }
    assert_eq!(types.get(&world, entity, "Shield"), Ok(json!(3)));
    assert_eq!(types.is_enabled(&world, entity, "Shield"), Ok(false));
    assert_refused(
        &types,
        &mut world,
        flip("Burning"),
        ErrorKind::InvalidValue,
        &["no enabled bit"],
    );
}

#[test]
fn a_write_to_a_shared_component_moves_only_its_entity() {
    let (types, mut world) = (Types::new(), World::new());
    let [ours, theirs] = [(); 2].map(|()| world.spawn(Team(1)));
    Edit::set(ours, "Team", "", 2).apply(&types, &mut world).unwrap();
    assert_eq!([ours, theirs].map(|it| types.get(&world, it, "Team").unwrap()), [2, 1]);
}

#[test]
fn a_buffer_is_an_array_whose_length_only_a_whole_write_changes() {
    let (types, mut world) = (Types::new(), World::new());
    let (entity, name) =
        (world.spawn(Buffer::from([Waypoint(1)])), "Buffer<reflect::kinds::Waypoint>");
    assert_eq!(paths_of(&types, &world, entity), [name]);
    assert_eq!(types.brp_schema()[name]["kind"], "List");
    assert_refused(
        &types,
        &mut world,
        Edit::set(entity, name, "[1]", 2),
        ErrorKind::InvalidValue,
        &["length is 1"],
    );
    Edit::set(entity, "Buffer<Waypoint>", "", json!([1, 2, 3])).apply(&types, &mut world).unwrap();
    Edit::set(entity, "test.waypoint", "[2]", 9).apply(&types, &mut world).unwrap();
    assert_eq!(world.get::<Buffer<Waypoint>>(entity).unwrap()[..], [1, 2, 9].map(Waypoint));
}

#[test]
fn a_write_to_a_chunk_component_holds_for_its_whole_chunk_and_no_other() {
    let (types, mut world) = (Types::new(), World::new());
    let [one, other] = [(); 2].map(|()| world.spawn(Bounds(0)));
    Edit::set(one, "Bounds", "", 5).apply(&types, &mut world).unwrap();
    assert_eq!(types.get(&world, other, "Bounds"), Ok(json!(5)));

    let components = bundle([("Bounds", json!(7)), ("Detail", json!(8))]);
    let both = Edit::Spawn { components }.apply(&types, &mut world).unwrap().unwrap();
    assert_eq!((world.get(both), world.get(both)), (Some(&Bounds(7)), Some(&Detail(8))));
    assert_eq!((world.get(one), world.components_of(both).count()), (Some(&Bounds(5)), 2));
}

#[test]
fn a_managed_component_is_only_listed() {
    #[derive(Component)]
    #[component(managed)]
    struct Window(#[allow(dead_code)] std::rc::Rc<u8>);

    let (types, mut world) = (Types::new(), World::new());
    let entity = world.spawn(Window(1.into()));
    assert!(paths_of(&types, &world, entity)[0].ends_with("::Window"));
    assert_mentions(&types.get(&world, entity, "Window").unwrap_err().to_string(), &["managed"]);
}

#[test]
fn a_lanes_component_is_read_and_written() {
    #[derive(Component, Clone, Copy, Serialize, Deserialize)]
    #[component(lanes, save = "test.boid")]
    struct Boid {
        height: f32,
        flaps: u32,
    }

    let (types, mut world) = (Types::new(), World::new());
    let ids = world.spawn_batch((0..3).map(|flaps| Boid { height: 1.0, flaps }));
    Edit::set(ids[2], "Boid", "height", 4).apply(&types, &mut world).unwrap();
    assert_eq!(types.get(&world, ids[2], "Boid"), Ok(json!({"height": 4.0, "flaps": 2})));
}

#[test]
fn local_components_and_entities_are_like_others_and_stay_out_of_the_checksum() {
    let (mut types, mut world) = (Types::new(), World::new());
    let entity = world.spawn(Burning);
    let before = world.checksum();
    types.register::<Glow>();
    for edit in [Edit::insert(entity, "Glow", 1), Edit::set(entity, "Glow", "", 2)] {
        assert!(edit.check(&types, &world).unwrap().is_local);
        edit.apply(&types, &mut world).unwrap();
    }
    assert_eq!(
        paths_of(&types, &world, entity),
        ["reflect::common::Burning", "reflect::kinds::Glow"]
    );
    assert_eq!(format!("{:?}", world.debug(entity)), format!("{entity} {{Burning, Glow(2)}}"));

    let components =
        bundle([("Shield", json!(3)), ("Glow", json!(4)), ("Parent", entity.to_bits().into())]);
    let spark = Edit::SpawnLocal { components }.apply(&types, &mut world).unwrap().unwrap();
    assert!(spark.is_local());
    assert_eq!(["Shield", "Glow"].map(|name| types.get(&world, spark, name).unwrap()), [3, 4]);
    assert_refused(
        &types,
        &mut world,
        Edit::remove(spark, "LocalEntity"),
        ErrorKind::Refused,
        &["LocalEntity"],
    );
    let edit = Edit::Reparent { entities: vec![entity], parent: Some(spark) };
    assert_refused(&types, &mut world, edit, ErrorKind::Refused, &["simulation"]);

    Edit::remove(entity, "Glow").apply(&types, &mut world).unwrap();
    assert_eq!((world.has::<Glow>(entity), world.checksum()), (false, before));
}
