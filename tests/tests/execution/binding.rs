//! The checks that run when a system or job meets a world.

use std::marker::PhantomData;

use ecs_core::kind::PerEntity;
use ecs_core::prelude::*;
use ecs_core::{ErrorKind, QueryBuilder};

use crate::execution::support::*;

#[system]
fn copy<S: Component<Kind: PerEntity<S>> + Copy + Send + Sync>(from: Query<&S>, to: Query<&mut A>) {
    log(from.count() + to.count());
}

#[test]
fn generic_system_is_refused_only_for_types_that_conflict() {
    let mut world = World::with_threads(1);
    world.spawn((A(0), B(0)));
    world.run_system(CopySystem::<B>::default()).unwrap();
    assert_eq!(take_log(), "2");
    let parts = ["`copy`", "`from`", "`to`", "`A`"];
    assert_fails(world.run_system(CopySystem::<A>::default()), ErrorKind::AccessConflict, &parts);
    let mut schedule = schedule_of((CopySystem::<B>::default(), CopySystem::<A>::default()));
    for _ in 0..2 {
        assert_fails(schedule.update(&mut world, 0.0), ErrorKind::AccessConflict, &parts);
    }
    assert_eq!(take_log(), "", "nothing runs");
    schedule.remove::<CopySystem<A>>(&mut world).unwrap();
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "2");
}

struct Peek<T>(PhantomData<T>);

#[job]
impl<T: Component<Kind: PerEntity<T>> + Send + Sync> Peek<T> {
    fn execute(&self, own: &mut A, others: Lookup<&T>) {
        own.0 = others.count();
    }
}

#[test]
fn generic_job_is_refused_only_for_types_that_conflict() {
    let mut world = World::with_threads(2);
    world.spawn((A(0), B(0)));
    world.jobs().single(Peek::<B>(PhantomData));
    assert_eq!(values(&mut world), [1]);
    assert_panics(
        || world.jobs().single(Peek::<A>(PhantomData)),
        &["`Peek`", "`own`", "`others`", "`A`"],
    );
}

#[test]
fn generic_job_that_conflicts_with_its_system_is_refused() {
    #[system]
    fn host<T: Component<Kind: PerEntity<T>> + Send + Sync>(
        _jobs: Jobs<Peek<T>>,
        _held: Query<&mut B>,
    ) {
    }
    let mut world = World::with_threads(1);
    world.run_system(HostSystem::<Lit>::default()).unwrap();
    assert_fails(
        world.run_system(HostSystem::<B>::default()),
        ErrorKind::AccessConflict,
        &["`host`", "`_held`", "`B`"],
    );
}

#[test]
fn built_query_may_not_test_bits_that_the_system_writes() {
    #[system]
    fn narrow(mut jobs: Jobs<Peek<B>>, _bits: Query<EnabledMut<Lit>>) {
        jobs.with_query(&QueryBuilder::new().all::<With<Lit>>().build()).single(Peek(PhantomData));
    }
    assert_panics(
        || World::with_threads(1).run_system(NarrowSystem),
        &["`narrow`", "`with_query`", "Lit"],
    );
}

#[test]
fn schedule_refuses_a_second_world() {
    let ([mut first, mut second], mut schedule) = (worlds(), Schedule::new());
    schedule.update(&mut first, 0.0).unwrap();
    assert_fails(schedule.update(&mut second, 0.0), ErrorKind::WrongWorld, &["another world"]);
    schedule.update(&mut first, 0.0).unwrap();
}

#[test]
fn frame_ends_when_a_system_swaps_the_world() {
    #[system]
    fn swap(world: &mut World) {
        *world = World::with_threads(1);
    }
    struct SwapAtStart;
    #[system]
    impl SwapAtStart {
        fn on_start(&mut self, world: &mut World) {
            swap(world);
        }
        fn update(&mut self, all: Query<&A>) {
            log(all.count());
        }
    }
    struct SwapAtStop;
    #[system]
    impl SwapAtStop {
        fn update(&mut self) {}
        fn on_stop(&mut self, world: &mut World) {
            swap(world);
        }
        fn on_destroy(&mut self, all: Query<&A>) {
            log(all.count());
        }
    }
    loggers! { later(); }
    for mut schedule in
        [schedule_of((SwapSystem, LaterSystem)), schedule_of((SwapAtStart, LaterSystem))]
    {
        assert_fails(
            schedule.update(&mut World::with_threads(2), 0.0),
            ErrorKind::WrongWorld,
            &["another world"],
        );
    }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((SwapAtStop,)));
    schedule.update(&mut world, 0.0).unwrap();
    assert_fails(schedule.destroy(&mut world), ErrorKind::WrongWorld, &["another world"]);
    assert_fails(
        world.run_system(SwapSystem),
        ErrorKind::WrongWorld,
        &["`swap` replaced the world"],
    );
    assert_fails(
        world.run_system(SwapAtStop),
        ErrorKind::WrongWorld,
        &["`SwapAtStop` replaced the world"],
    );
    assert_eq!(take_log(), "");
}

#[test]
fn one_of_refuses_a_borrow_after_the_world_was_swapped() {
    #[system]
    fn swap(mut both: OneOf<(&mut World, Query<&A>)>) {
        *both.first() = World::with_threads(1);
        both.second();
    }
    assert_panics(|| World::with_threads(1).run_system(SwapSystem), &["`swap` replaced the world"]);
}

#[test]
fn playback_ends_when_a_closure_swaps_the_world() {
    let (mut world, mut buffer) = (World::with_threads(1), CommandBuffer::new());
    let old = world.spawn(B(0));
    for value in [1, 2] {
        buffer.run(move |world| {
            *world = World::with_threads(1);
            world.spawn(A(value));
        });
    }
    buffer.spawn(A(3));
    buffer.despawn(old);
    assert_fails(buffer.playback(&mut world), ErrorKind::WrongWorld, &["replaced the world"]);
    assert_eq!(values(&mut world), [1]);
}
