//! `Schedule::bootstrap` finds every system of the binary, so these tests have one to themselves.

#![forbid(unsafe_code)]

use ecs_core::prelude::*;

struct Server;
struct Client;

#[system]
fn zebra(mut log: ArrayMut<&'static str>) {
    log.push("zebra");
}

#[system]
fn ant(mut log: ArrayMut<&'static str>) {
    log.push("ant");
}

#[system(no_bootstrap)]
fn opted_out(mut log: ArrayMut<&'static str>) {
    log.push("opted_out");
}

#[system(world = Server)]
fn serve(mut log: ArrayMut<&'static str>) {
    log.push("serve");
}

#[system]
fn generic<T: 'static>(mut log: ArrayMut<&'static str>) {
    log.push(std::any::type_name::<T>());
}

struct Named(&'static str);

impl Default for Named {
    fn default() -> Self {
        Self("default")
    }
}

#[system]
impl Named {
    fn update(&mut self, mut log: ArrayMut<&'static str>) {
        log.push(self.0);
    }
}

struct NoDefault;

#[system]
impl NoDefault {
    fn update(&mut self, mut log: ArrayMut<&'static str>) {
        log.push("no_default");
    }
}

#[playback_point]
struct OwnPoint;

fn run(schedule: &mut Schedule) -> String {
    let mut world = World::with_threads(1);
    schedule.update(&mut world, 0.0).unwrap();
    world.array::<&str>().join(" ")
}

#[test]
fn bootstrap_adds_what_it_can_make_in_the_order_of_the_paths() {
    assert_eq!(run(&mut Schedule::bootstrap()), "ant default zebra");
    assert!(Schedule::bootstrap().contains::<OwnPoint>());
}

#[test]
fn systems_for_one_kind_of_world_join_only_that_kind() {
    assert_eq!(run(&mut Schedule::bootstrap_for::<Server>()), "ant default serve zebra");
    assert_eq!(run(&mut Schedule::bootstrap_for::<Client>()), "ant default zebra");
}

#[test]
fn own_value_replaces_the_default_and_the_rest_can_be_added() {
    let mut schedule = Schedule::bootstrap();
    schedule.add_all((
        Named("mine"),
        AntSystem,
        OptedOutSystem,
        NoDefault,
        GenericSystem::<u8>::default(),
    ));
    assert_eq!(run(&mut schedule), "ant mine zebra opted_out no_default u8");
}
