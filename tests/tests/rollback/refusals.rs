//! What cannot be copied or restored is an error that names it, and changes nothing.

use std::cell::RefCell;

use ecs_core::ErrorKind::{InvalidSnapshot, NotCloneable, WrongWorld};
use ecs_core::prelude::*;
use ecs_core::{Snapshot, System};

use crate::rollback::common::*;

#[derive(Component, Default)]
struct Socket(u32);

#[derive(Component, PartialEq, Eq, Hash)]
#[component(shared)]
struct Material(u32);

#[track_caller]
fn assert_refused_after_a_frame(system: impl System, parts: &[&str]) {
    let (mut world, mut schedule) = start();
    schedule.add(system);
    world.spawn((Health(1), Material(1)));
    run(&mut world, &mut schedule, 1);
    assert_fails(schedule.snapshot(&mut world), NotCloneable, parts);
    run(&mut world, &mut schedule, 1);
}

#[test]
fn a_component_that_is_not_clone_is_named_and_the_old_snapshot_stays_good() {
    let (mut world, mut schedule) = start();
    let entity = world.spawn((Health(1), Material(1)));
    let mut snapshot = schedule.snapshot(&mut world).unwrap();
    world.insert(entity, (Health(2), Socket(80))).unwrap();
    let refused = schedule.snapshot_into(&mut world, &mut snapshot);
    assert_fails(refused, NotCloneable, &["`Socket` of Entity(0v1)", "no_snapshot"]);
    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!((healths(&mut world), world.has::<Socket>(entity)), (vec![1], false));
}

#[test]
fn state_that_is_not_clone_is_named() {
    struct Server(#[expect(dead_code)] Socket);
    #[system]
    impl Server {
        fn update(&mut self) {}
    }
    #[system(single)]
    fn connect(_health: &Health, _link: Local<Socket>) {}
    #[system(parallel)]
    fn open(_health: &Health, _socket: Fill<Socket>) {}
    assert_refused_after_a_frame(Server(Socket(0)), &["system `Server`", "leave_out::<Server>"]);
    assert_refused_after_a_frame(ConnectSystem, &["system `connect`", "`Local<T>` named `_link`"]);
    assert_refused_after_a_frame(OpenSystem, &["`Socket`, the element of an array"]);
}

#[test]
fn a_filter_by_a_value_that_is_not_clone_is_no_obstacle() {
    #[system]
    fn narrow(mut meshes: Query<&Material>) {
        meshes.set_shared_filter(Material(1));
    }
    let (mut world, mut schedule) = start();
    run(&mut world, schedule.add(NarrowSystem), 1);
    let snapshot = schedule.snapshot(&mut world).unwrap();
    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!(world.time().tick(), 1);
}

#[test]
fn a_waiting_command_that_cannot_be_cloned_is_named() {
    #[system]
    fn dial(mut commands: Commands<BeginSimulation>) {
        commands.spawn((Health(1), Socket(80)));
    }
    #[system]
    fn defer(mut commands: Commands<BeginSimulation>) {
        commands.run(|world| world.clear());
    }
    assert_refused_after_a_frame(DialSystem, &["system `dial`", "carries `Socket`"]);
    assert_refused_after_a_frame(DeferSystem, &["system `defer`", "closure"]);
}

#[test]
fn a_snapshot_of_another_world_or_schedule_is_refused() {
    #[system]
    fn idle() {}
    let [(mut world, mut schedule), (mut other, mut stranger)] = [start(), start()];
    let snapshot = schedule.snapshot(&mut world).unwrap();
    world.spawn(Health(1));

    assert_fails(schedule.restore(&mut other, &snapshot), WrongWorld, &["another world"]);
    assert_fails(schedule.snapshot(&mut other), WrongWorld, &["bound to another world"]);
    assert_fails(stranger.restore(&mut world, &snapshot), InvalidSnapshot, &["another schedule"]);
    assert_fails(schedule.restore(&mut world, &Snapshot::default()), InvalidSnapshot, &["empty"]);
    schedule.add(IdleSystem);
    assert_fails(schedule.restore(&mut world, &snapshot), InvalidSnapshot, &["added"]);
    let with_idle = schedule.snapshot(&mut world).unwrap();
    schedule.remove::<IdleSystem>(&mut world).unwrap();
    assert_fails(schedule.restore(&mut world, &with_idle), InvalidSnapshot, &["removed"]);
    assert_eq!(healths(&mut world), [1]);
}

#[test]
fn a_restore_in_the_middle_of_a_playback_is_refused() {
    thread_local!(static KEPT: RefCell<(Schedule, Snapshot)> = RefCell::default());
    let mut world = World::with_threads(1);
    KEPT.with_borrow_mut(|(schedule, kept)| schedule.snapshot_into(&mut world, kept)).unwrap();
    let mut commands = CommandBuffer::new();
    commands.run(|world| {
        KEPT.with_borrow_mut(|(schedule, kept)| {
            assert_fails(schedule.restore(world, kept), InvalidSnapshot, &["playback"]);
            assert_fails(schedule.snapshot(world), InvalidSnapshot, &["playback"]);
        });
    });
    commands.spawn(Health(1));
    commands.playback(&mut world).unwrap();
    assert_eq!(healths(&mut world), [1]);
}
