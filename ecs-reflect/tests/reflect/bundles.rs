//! Hooks, requirements, keys and links treat an edit as they treat typed code.

use ecs_core::prelude::*;
use ecs_reflect::{Edit, ErrorKind, Types, json};
use ecs_transforms::prelude::*;
use serde::{Deserialize, Serialize};

use crate::common::*;

#[derive(Resource, Clone, Default)]
struct Log(Vec<String>);

fn note(hook: &mut Hook, entity: Entity, text: String) {
    let burns = hook.has::<Burning>(entity);
    hook.resource_mut::<Log>().unwrap().0.push(format!("{text} {entity} {burns}"));
}

#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
#[component(save = "test.fuel", on_insert = fuel_came, on_discard = fuel_went)]
struct Fuel(u8);

fn fuel_came(fuel: &mut Fuel, entity: Entity, mut hook: Hook) {
    note(&mut hook, entity, format!("+{fuel:?}"));
}

fn fuel_went(fuel: &mut Fuel, entity: Entity, mut hook: Hook) {
    note(&mut hook, entity, format!("-{fuel:?}"));
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "test.engine", requires(Fuel))]
struct Engine;

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "test.seat")]
struct Seat(#[index(unique)] u8);

#[test]
fn hooks_see_a_bundle_of_edits_as_they_see_a_typed_one() {
    let types = Types::new();
    let [mut typed, mut named] = [(); 2].map(|()| World::new());
    let entity = typed.init_resource::<Log>().spawn((Engine, Fuel(5), Burning));
    typed.set(entity, Fuel(6)).unwrap();
    typed.remove::<(Burning, Fuel, Engine)>(entity).unwrap();
    typed.insert(entity, (Engine, Burning)).unwrap();

    named.init_resource::<Log>();
    for edit in [
        Edit::Spawn {
            components: bundle([("Engine", json!({})), ("Fuel", json!(5)), ("Burning", json!({}))]),
        },
        Edit::set(entity, "Fuel", "", 6),
        Edit::Remove { entity, components: ["Burning", "Fuel", "Engine"].map(Into::into).into() },
        Edit::Insert {
            entity,
            components: bundle([("Engine", json!({})), ("Burning", json!({}))]),
        },
    ] {
        edit.apply(&types, &mut named).unwrap();
    }
    assert_eq!(named.resource::<Log>().unwrap().0, typed.resource::<Log>().unwrap().0);
    assert_eq!(named.resource::<Log>().unwrap().0.len(), 5);
    assert_eq!(format!("{:?}", named.debug(entity)), format!("{:?}", typed.debug(entity)));
}

#[test]
fn readers_are_told_what_an_edit_has_added_and_removed() {
    #[system]
    fn watch(added: Query<&Health, Added<Health>>, removed: Removed<Health>, mut log: ResMut<Log>) {
        log.0.push(format!("+{} -{}", added.count(), removed.iter().count()));
    }

    let (types, mut world, mut schedule) = (Types::new(), World::new(), Schedule::new());
    let entity = world.init_resource::<Log>().spawn(());
    schedule.add(WatchSystem).update(&mut world, 0.1).unwrap();
    for edit in [
        Edit::insert(entity, "Health", json!({"now": 1, "most": 2})),
        Edit::remove(entity, "Health"),
    ] {
        edit.apply(&types, &mut world).unwrap();
        schedule.update(&mut world, 0.1).unwrap();
    }
    assert_eq!(world.resource::<Log>().unwrap().0, ["+0 -0", "+1 -0", "+0 -1"]);
}

#[test]
fn a_refusal_by_a_rule_leaves_the_rest_of_the_bundle_undone() {
    let (types, mut world) = (Types::new(), World::new());
    let entity = world.init_resource::<Log>().spawn((Engine, Burning, Seat(1)));
    let (other, prefab) = (world.spawn(Seat(2)), world.spawn((Seat(1), Prefab, Burning)));
    let taken = bundle([("Burning", json!({})), ("Seat", json!(1))]);
    for (edit, word) in [
        (Edit::Remove { entity, components: vec!["Burning".into(), "Fuel".into()] }, "requires"),
        (
            Edit::Remove { entity: prefab, components: vec!["Burning".into(), "Prefab".into()] },
            "unique",
        ),
        (Edit::Insert { entity: other, components: taken.clone() }, "unique"),
        (Edit::Spawn { components: taken }, "unique"),
        (Edit::set(other, "Seat", "", 1), "unique"),
        (
            Edit::Spawn { components: bundle([("Seat", json!(7)), ("test.seat", json!(8))]) },
            "twice",
        ),
    ] {
        assert_refused(&types, &mut world, edit, ErrorKind::Refused, &[word]);
    }
    let components = bundle([("Seat", json!(1)), ("Prefab", json!({}))]);
    assert!(Edit::Spawn { components }.apply(&types, &mut world).is_ok(), "a prefab claims no key");
}

#[test]
fn a_member_of_a_set_takes_the_place_of_another() {
    #[component_set]
    struct Gait;
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(exclusive = Gait, save = "test.walking")]
    struct Walking;
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(exclusive = Gait, save = "test.running")]
    struct Running;

    let (types, mut world) = (Types::new(), World::new());
    let entity = world.spawn(Walking);
    let components = bundle([("Running", json!({})), ("Walking", json!({}))]);
    assert_refused(
        &types,
        &mut world,
        Edit::Insert { entity, components },
        ErrorKind::Refused,
        &["Gait"],
    );
    Edit::insert(entity, "Running", ()).apply(&types, &mut world).unwrap();
    assert!(world.has::<Running>(entity) && !world.has::<Walking>(entity));
}

#[test]
fn a_parent_is_written_through_the_world_under_either_name() {
    let (types, mut world) = (Types::new(), World::new());
    let [top, middle, leaf, dead] = [(); 4].map(|()| world.spawn(()));
    world.despawn(dead).unwrap();
    Edit::insert(middle, "bevy_ecs::hierarchy::ChildOf", top.to_bits())
        .apply(&types, &mut world)
        .unwrap();
    Edit::Reparent { entities: vec![leaf], parent: Some(middle) }
        .apply(&types, &mut world)
        .unwrap();
    assert_eq!(types.get(&world, top, "Buffer<Child>"), Ok(json!([middle.to_bits()])));

    for (edit, kind, word) in [
        (Edit::set(middle, "Parent", "", leaf.to_bits()), ErrorKind::Cycle, "cycle"),
        (
            Edit::Reparent { entities: vec![leaf, top], parent: Some(top) },
            ErrorKind::Cycle,
            "cycle",
        ),
        (
            Edit::Reparent { entities: vec![leaf, dead], parent: None },
            ErrorKind::NoSuchEntity,
            "not exist",
        ),
        (
            Edit::Reparent { entities: vec![leaf], parent: Some(dead) },
            ErrorKind::NoSuchEntity,
            "not exist",
        ),
        (Edit::set(leaf, "Parent", "", dead.to_bits()), ErrorKind::Refused, "not exist"),
        (Edit::set(top, "Buffer<Child>", "", json!([])), ErrorKind::Refused, "links"),
        (Edit::remove(top, "Buffer<Child>"), ErrorKind::Refused, "links"),
    ] {
        assert_refused(&types, &mut world, edit, kind, &[word]);
    }

    Edit::remove(middle, "Parent").apply(&types, &mut world).unwrap();
    assert!(!world.has::<Buffer<Child>>(top));
    Edit::Despawn { entity: middle }.apply(&types, &mut world).unwrap();
    assert_eq!(Vec::from_iter(world.entities()), [top]);
    ecs_core::__private::check_invariants(&world);
}
