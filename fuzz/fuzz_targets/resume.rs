//! Resumes a game from any bytes, and loads them into an empty world. A refusal must change nothing, and a success must leave a
//! sound world.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only the rules of the game are needed")]

#[path = "../../tests/tests/lockstep/common.rs"]
mod common;
#[path = "../../tests/tests/lockstep/game.rs"]
mod game;
mod seal;

use common::*;
use ecs_core::__private::check_invariants;
use ecs_core::Loader;

libfuzzer_sys::fuzz_target!(|save: &[u8]| {
    let (save, loader) = (seal::resealed(save), Loader::new().skip_unknown());
    let mut empty = World::with_threads(1).without_hooks();
    match loader.load(&mut empty, &save) {
        Ok(_) => check_invariants(&empty),
        Err(_) => assert!(empty.is_empty()),
    }

    let (mut world, mut schedule) = (World::with_threads(1), game::rules());
    game::start(&mut world);
    world.spawn(Count(1));
    schedule.drive::<FixedStep>().update(&mut world, 0.01).unwrap();
    let checksum = world.checksum();
    if loader.resume(&mut schedule, &mut world, &save).is_err() {
        return assert_eq!(world.checksum(), checksum);
    }
    check_invariants(&world);
    let snapshot = schedule.snapshot(&mut world).expect("what was resumed can be rolled back");
    if let Err(error) = schedule.save(&mut world) {
        assert_eq!(error.kind(), ErrorKind::NotSaveable);
    }
    schedule.restore(&mut world, &snapshot).unwrap();
    check_invariants(&world);
});
