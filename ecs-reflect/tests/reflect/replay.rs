//! An edit is a value that can be recorded and applied again.

use ecs_core::prelude::*;
use ecs_reflect::{Edit, Types, json};
use ecs_transforms::prelude::*;

use crate::common::*;
use crate::resources::{Screen, insert};

#[test]
fn edits_give_the_same_result_again_after_a_rollback() {
    let (types, mut world) = (Types::new(), World::new());
    let [entity, other] = [(); 2].map(|()| world.spawn((Health::default(), Secret(1))));
    let edits = [
        Edit::Spawn {
            components: bundle([
                ("LocalTransform", json!(LocalTransform::IDENTITY)),
                ("Burning", json!({})),
            ]),
        },
        Edit::set(entity, "Health", "now", 3),
        Edit::remove(entity, "Secret"),
        Edit::Reparent { entities: vec![other], parent: Some(entity) },
        insert("Wind", json!({"speed": 2})),
        insert("Screen", json!(Screen::Game)),
        Edit::Despawn { entity: other },
        Edit::Spawn { components: Vec::new() },
    ];
    let play = |world: &mut World| {
        Vec::from_iter(
            edits.iter().map(|edit| (edit.apply(&types, world).unwrap(), world.checksum())),
        )
    };
    let mut schedule = Schedule::new();
    let snapshot = schedule.snapshot(&mut world).unwrap();
    let first = play(&mut world);
    assert!(first.array_windows().all(|[a, b]| a.1 != b.1), "each edit changes something");
    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!(play(&mut world), first);
}
