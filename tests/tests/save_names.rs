//! Two types under one name. That stops every save of a program, so this is a binary of its own.

use ecs_core::ErrorKind;
use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize)]
#[component(save = "game.health")]
struct Health(u32);

mod copied {
    use super::*;

    #[derive(Component, Serialize, Deserialize)]
    #[component(save = "game.health", buffer)]
    pub struct Health(f32);
}

#[test]
fn two_types_under_one_name_are_both_named() {
    let mut world = World::with_threads(1);
    let saving = world.save().unwrap_err();
    let loading = world.load(include_bytes!("saves/version_1.save")).unwrap_err();
    for error in [saving, loading] {
        assert_eq!(error.kind(), ErrorKind::DuplicateSaveName);
        for word in ["`save_names::Health`", "save_names::copied::Health", "game.health"] {
            assert!(error.to_string().contains(word), "{error}");
        }
    }
}
