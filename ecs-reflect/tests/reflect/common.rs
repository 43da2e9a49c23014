//! Types and checks that several tests use.

use ecs_core::prelude::*;
use ecs_reflect::{Edit, ErrorKind, Types, Value};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(save = "test.health")]
pub struct Health {
    pub now: u8,
    pub most: u8,
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[component(save = "test.burning")]
pub struct Burning;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "test.target")]
pub struct Target(pub Entity);

/// Not reflected.
#[derive(Component, Clone, Debug)]
pub struct Secret(#[allow(dead_code)] pub u8);

pub fn bundle<const N: usize>(parts: [(&str, Value); N]) -> Vec<(String, Value)> {
    parts.map(|(name, value)| (name.to_owned(), value)).into()
}

#[track_caller]
pub fn assert_mentions(text: &str, words: &[&str]) {
    assert!(words.iter().all(|word| text.contains(word)), "{words:?} are not all in: {text}");
}

/// The edit is refused with these words, and leaves the checksum as it was.
#[track_caller]
pub fn assert_refused(
    types: &Types,
    world: &mut World,
    edit: Edit,
    kind: ErrorKind,
    words: &[&str],
) {
    let before = (world.checksum(), world.archetypes().count());
    let error = edit.apply(types, world).expect_err("it should be refused");
    assert_eq!(error.kind(), kind, "{error}");
    assert_mentions(&error.to_string(), words);
    assert_eq!(edit.check(types, world), Err(error));
    assert_eq!((world.checksum(), world.archetypes().count()), before);
}

pub fn paths_of(types: &Types, world: &World, entity: Entity) -> Vec<String> {
    types.components_of(world, entity).unwrap().iter().map(|it| it.path().into_owned()).collect()
}
