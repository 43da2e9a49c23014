//! Commands that cannot apply, and playbacks that end early.

use std::panic::{self, AssertUnwindSafe};

use super::*;
use crate::{ClosureJob, ErrorKind};

fn kinds(world: &mut World, buffer: &mut CommandBuffer) -> Vec<ErrorKind> {
    buffer.playback(world).unwrap_err().iter().map(|fault| fault.kind()).collect()
}

fn has_reserved_ids(world: &World) -> bool {
    let slots = world.core.storage().slots();
    slots.len() + slots.reusable().count() < slots.index_bound()
}

#[test]
fn fault_names_who_recorded_the_command() {
    for (system, job, name) in [
        (Some("s"), Some("j"), "job `j` of system `s`"),
        (Some("s"), Some("s"), "system `s`"),
        (Some("s"), None, "system `s`"),
        (None, Some("j"), "job `j`"),
        (None, None, "a command buffer"),
    ] {
        let ((mut world, mut buffer), mut list) = (setting(), CommandList::new());
        list.run(|_| Err("no"));
        buffer.post(pending(vec![list], Origin { system, job }));
        assert_eq!(buffer.playback(&mut world).unwrap_err().to_string(), format!("{name}: no"));
    }
}

#[test]
fn despawn_of_a_dead_entity_is_harmless_but_not_of_an_early_or_foreign_placeholder() {
    let (mut world, mut buffer) = setting();
    let (dead, foreign) = (world.spawn(()), CommandBuffer::new().spawn(()));
    world.despawn(dead).unwrap();
    let late = buffer.spawn((Number(1), Link(foreign)));
    buffer.sort_key(0);
    [dead, foreign, late].into_iter().for_each(|entity| buffer.despawn(entity));
    assert_eq!(
        kinds(&mut world, &mut buffer),
        [ErrorKind::NoSuchEntity; 3],
        "two targets and a value"
    );
    assert_eq!(world.single::<Link>().unwrap().0, Entity::NULL);
}

#[test]
fn each_failed_creation_is_a_fault_and_gives_its_id_back() {
    let (mut world, mut buffer) = setting();
    let failed = [(); 2].map(|()| buffer.spawn((Number(1), Number(2))));
    buffer.instantiate(failed[0]);
    buffer.spawn(Number(3));
    let twice = ErrorKind::DuplicateComponent;
    assert_eq!(kinds(&mut world, &mut buffer), [twice, twice, ErrorKind::NoSuchEntity]);
    assert_eq!(numbers(&mut world), [3]);
    assert!(!has_reserved_ids(&world));
}

#[test]
fn panic_drops_the_remaining_commands_and_gives_their_ids_back() {
    let ((mut world, mut buffer), token) = (setting(), Arc::new(()));
    let held = Arc::clone(&token);
    buffer.run::<()>(|_| panic!("midway"));
    buffer.spawn(Number(1));
    buffer.run(|_| drop(held));
    assert!(panic::catch_unwind(AssertUnwindSafe(|| buffer.playback(&mut world))).is_err());
    assert_eq!((world.len(), Arc::strong_count(&token)), (0, 1));
    assert!(!has_reserved_ids(&world));
}

#[test]
fn failed_playback_ends_cleanly_when_a_job_that_it_scheduled_panics() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("the payload that is not passed on panics too");
        }
    }
    for (closure_panics, first_panic) in [(false, "job `ClosureJob` panicked: 1"), (true, "2")] {
        let (mut world, mut buffer) = setting();
        buffer.spawn((Number(1), Number(2)));
        buffer.run(move |world| {
            if closure_panics {
                world.jobs().single(ClosureJob::new(|_| panic::panic_any(Bomb)));
                panic::panic_any("2".to_owned());
            }
            world.jobs().single(ClosureJob::new(|_| panic!("1")));
        });
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| buffer.playback(&mut world)));
        assert_eq!(*outcome.unwrap_err().downcast::<String>().unwrap(), first_panic);
        assert!(!has_reserved_ids(&world));
        buffer.spawn(Number(3));
        buffer.playback(&mut world).unwrap();
        assert_eq!(numbers(&mut world), [3]);
    }
}

#[test]
fn no_command_reaches_a_world_that_a_closure_put_in_place() {
    let (mut world, mut buffer) = setting();
    for number in [1, 2] {
        buffer.run(move |world| {
            *world = World::with_threads(1);
            world.spawn(Number(number));
        });
    }
    buffer.spawn(Number(3));
    assert_eq!(kinds(&mut world, &mut buffer), [ErrorKind::WrongWorld]);
    assert_eq!(numbers(&mut world), [1]);
}
