//! Which types are reflected, and what they are called.

use ecs_core::prelude::*;
use ecs_reflect::{Edit, ErrorKind, Types, json};
use serde::{Deserialize, Serialize};

use crate::common::*;

#[test]
fn a_saved_type_is_found_by_its_path_its_save_name_and_its_last_segment() {
    let types = Types::new();
    for name in ["reflect::common::Health", "test.health", "Health"] {
        assert_eq!(types.find(name).unwrap().path(), "reflect::common::Health");
    }
    assert_eq!(types.find("Health").unwrap().default_value(), Some(json!({"now": 0, "most": 0})));
    assert_eq!(types.find("Target").unwrap().default_value(), None);
    assert!(types.iter().map(|it| it.path()).is_sorted());
    assert_eq!(types.find("Wealth").unwrap_err().kind(), ErrorKind::UnknownType);
}

#[test]
fn a_type_that_is_not_saved_opts_in_by_a_call() {
    #[derive(Component, Serialize, Deserialize)]
    struct Mood(String);

    let (mut types, mut world) = (Types::new(), World::new());
    let entity = world.spawn(Mood("calm".into()));
    assert_eq!(types.get(&world, entity, "Mood").unwrap_err().kind(), ErrorKind::NotReflected);
    assert_eq!(types.register::<Mood>().get(&world, entity, "Mood"), Ok(json!("calm")));
}

#[test]
fn an_ambiguous_name_lists_its_candidates() {
    #[derive(Component)]
    struct Health;

    let (types, mut world) = (Types::new(), World::new());
    let entity = world.spawn((Health, crate::common::Health::default()));
    let error = types.get(&world, entity, "Health").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::AmbiguousName);
    assert_mentions(&error.to_string(), &["reflect::common::Health", "candidates::Health"]);
    assert!(types.get(&world, entity, "test.health").is_ok());
}

#[test]
fn a_type_that_is_not_reflected_is_listed_and_removed_but_not_read() {
    let (types, mut world) = (Types::new(), World::new());
    let entity = world.spawn((Secret(1), Burning));
    assert_eq!(
        paths_of(&types, &world, entity),
        ["reflect::common::Burning", "reflect::common::Secret"]
    );
    assert!(types.components(&world).iter().any(|it| it.path() == "reflect::common::Secret"));

    let error = types.get(&world, entity, "reflect::common::Secret").unwrap_err();
    assert_mentions(&error.to_string(), &["Secret", "Serialize", "save =", "register::<Secret>"]);
    assert_refused(
        &types,
        &mut world,
        Edit::insert(entity, "Secret", 2),
        ErrorKind::NotReflected,
        &["Secret"],
    );

    Edit::remove(entity, "Secret").apply(&types, &mut world).unwrap();
    assert!(!world.has::<Secret>(entity) && world.has::<Burning>(entity));
    Edit::remove(entity, "Secret").apply(&types, &mut world).unwrap();
}
