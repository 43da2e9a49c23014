//! A panic in `Clone` changes nothing, and one in `Drop` stops nothing.

use std::cell::Cell;

use ecs_core::prelude::*;

use crate::rollback::common::*;

thread_local! {
    static ALIVE: Cell<usize> = const { Cell::new(0) };
    /// How many more clones succeed, and how many more drops.
    static CLONES: Cell<usize> = const { Cell::new(usize::MAX) };
    static DROPS: Cell<usize> = const { Cell::new(usize::MAX) };
}

#[derive(Component)]
struct Fragile(Box<u32>);

impl Fragile {
    fn new(number: u32) -> Self {
        ALIVE.set(ALIVE.get() + 1);
        Self(Box::new(number))
    }
}

impl Clone for Fragile {
    fn clone(&self) -> Self {
        assert!(CLONES.replace(CLONES.get().wrapping_sub(1)) > 0, "the clone fails");
        Self::new(*self.0)
    }
}

impl Drop for Fragile {
    fn drop(&mut self) {
        ALIVE.set(ALIVE.get() - 1);
        assert!(DROPS.replace(DROPS.get().wrapping_sub(1)) > 0, "the drop fails");
    }
}

#[derive(Component, Clone)]
struct Wrapped(Fragile);

#[derive(Clone)]
struct Breeder(Fragile);

#[system]
impl Breeder {
    fn update(&mut self, healths: Query<&mut Health>, mut commands: Commands<BeginSimulation>) {
        *self.0.0 += 1;
        healths.into_iter().for_each(|health| health.0 += 1);
        commands.spawn((self.0.clone(), Wrapped(self.0.clone()), Team(*self.0.0)));
    }
}

/// Five values in rows, one in the system and two in a waiting command.
const VALUES: usize = 8;

fn scene() -> (World, Schedule) {
    let (mut world, mut schedule) = start();
    world.spawn_batch((0..5).map(|n| (Health(n), Fragile::new(n))));
    schedule.add(Breeder(Fragile::new(0)));
    run(&mut world, &mut schedule, 1);
    (world, schedule)
}

fn state(world: &World, schedule: &Schedule) -> (u64, u32, Vec<u32>) {
    let values = world.entities().filter_map(|entity| Some(*world.get::<Fragile>(entity)?.0));
    (world.checksum(), *schedule.get::<Breeder>().unwrap().0.0, values.collect())
}

#[test]
fn a_panic_in_any_clone_leaves_the_world_and_the_snapshot_as_they_were() {
    for survivors in 0..VALUES {
        let (mut world, mut schedule) = scene();
        let mut snapshot = schedule.snapshot(&mut world).unwrap();
        let earlier = state(&world, &schedule);
        run(&mut world, &mut schedule, 2);
        let (later, alive) = (state(&world, &schedule), ALIVE.get());

        CLONES.set(survivors);
        assert_panics(|| schedule.snapshot_into(&mut world, &mut snapshot), &["the clone fails"]);
        CLONES.set(survivors);
        assert_panics(|| schedule.restore(&mut world, &snapshot), &["the clone fails"]);
        assert_eq!((state(&world, &schedule), ALIVE.get()), (later.clone(), alive));

        schedule.restore(&mut world, &snapshot).unwrap();
        assert_eq!(state(&world, &schedule), earlier);
        run(&mut world, &mut schedule, 2);
        assert_eq!(state(&world, &schedule), later);
        drop((world, schedule, snapshot));
        assert_eq!(ALIVE.get(), 0);
    }
}

#[test]
fn a_panic_in_any_drop_comes_after_the_copy_is_complete() {
    for survivors in 0..VALUES {
        let (mut world, mut schedule) = scene();
        let mut snapshot = schedule.snapshot(&mut world).unwrap();
        run(&mut world, &mut schedule, 1);
        DROPS.set(survivors);
        assert_panics(|| schedule.snapshot_into(&mut world, &mut snapshot), &["the drop fails"]);
        let earlier = state(&world, &schedule);
        run(&mut world, &mut schedule, 2);
        let later = state(&world, &schedule);

        DROPS.set(survivors);
        assert_panics(|| schedule.restore(&mut world, &snapshot), &["the drop fails"]);
        assert_eq!(state(&world, &schedule), earlier);
        run(&mut world, &mut schedule, 2);
        assert_eq!(state(&world, &schedule), later);
        drop((world, schedule, snapshot));
        assert_eq!(ALIVE.get(), 0);
    }
}

#[test]
fn a_frame_that_panicked_can_be_rolled_back() {
    #[system(parallel)]
    fn weaken(health: &mut Health, mut commands: Commands<BeginSimulation>) {
        commands.spawn(Tag);
        health.0 = health.0.checked_sub(1).expect("it is dead");
    }
    let (mut world, mut schedule) = (World::with_threads(2), Schedule::new());
    schedule.add(WeakenSystem);
    world.spawn_batch([Health(5), Health(2)]);
    run(&mut world, &mut schedule, 1);
    let snapshot = schedule.snapshot(&mut world).unwrap();
    run(&mut world, &mut schedule, 1);
    let expected = world.checksum();
    assert_panics(|| run(&mut world, &mut schedule, 1), &["it is dead"]);
    schedule.restore(&mut world, &snapshot).unwrap();
    run(&mut world, &mut schedule, 1);
    assert_eq!(world.checksum(), expected);
}

#[test]
fn a_managed_value_is_not_cloned_on_another_thread() {
    #[derive(Component, Clone)]
    #[component(managed)]
    struct Window(std::rc::Rc<()>);
    let mut world = World::with_threads(1);
    world.spawn(Window(Default::default()));
    std::thread::scope(|scope| {
        scope.spawn(|| assert_panics(|| Schedule::new().snapshot(&mut world), &["is managed"]));
    });
    Schedule::new().snapshot(&mut world).unwrap();
}
