//! Loads any bytes as a save. A refusal must change nothing, and a success must leave a sound world.

#![no_main]

use ecs_transforms::prelude::*;

#[expect(dead_code, reason = "only the types and `busy_world` are needed")]
#[path = "../../tests/tests/saves/common.rs"]
mod common;
mod seal;

use common::*;
use seal::resealed;

/// Some fields of a component in the seeds.
#[derive(Component, Serialize, Deserialize)]
#[component(save = "test.everything")]
struct Everything {
    options: Vec<Option<u8>>,
    #[entities(skip)]
    orders: Vec<Order>,
}

#[derive(Serialize, Deserialize)]
enum Order {
    Wait,
    Follow(Entity),
    Move(i8, i8),
    Guard { radius: f64 },
    Then(Vec<Order>),
    Stay(Chain),
}

#[derive(Serialize, Deserialize)]
struct Chain(Option<Box<Chain>>);

libfuzzer_sys::fuzz_target!(|save: &[u8]| {
    let mut world = busy_world();
    let (count, checksum) = (world.len(), world.checksum());
    let Ok(loaded) = Loader::new().skip_unknown().load(&mut world, &resealed(save)) else {
        return assert_eq!(world.checksum(), checksum);
    };
    ecs_core::__private::check_invariants(&world);
    let again = world.save().expect("what was loaded can be saved");
    common::world().load(again.as_bytes()).expect("what was saved loads");

    // The first frame reports and cuts any cycle.
    let mut schedule = Schedule::new();
    _ = schedule.add_all(TransformSystems).update(&mut world, 0.1);
    schedule.update(&mut world, 0.1).unwrap();
    for &entity in loaded.entities() {
        _ = world.despawn_tree(entity);
        _ = world.remove::<Socket>(entity);
    }
    schedule.update(&mut world, 0.1).unwrap();
    ecs_core::__private::check_invariants(&world);
    assert!(world.len() >= count, "a loaded entity took an older one with it");
});
