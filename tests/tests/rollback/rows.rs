//! Ids, order and values after a restore.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Mutex;

use ecs_core::Snapshot;
use ecs_core::prelude::*;

use crate::rollback::common::*;

#[test]
fn frames_that_spawn_and_despawn_give_the_same_ids_and_order_again() {
    #[system]
    fn churn(time: Time, all: Query<(Entity, &Health)>, mut commands: Commands) {
        let tick = time.tick() as u32;
        for (entity, _) in all.iter().filter(|(_, health)| (health.0 + tick) % 7 == 1) {
            commands.despawn(entity);
        }
        for n in 0..tick % 40 {
            commands.spawn((Health(n * tick), Team(n % 3)));
        }
    }
    let (mut world, mut schedule) = start();
    schedule.add(ChurnSystem);
    run(&mut world, &mut schedule, 30);
    let snapshot = schedule.snapshot(&mut world).unwrap();
    let [first, second] = [(); 2].map(|()| {
        let frame = |_| {
            run(&mut world, &mut schedule, 1);
            (world.entities().collect::<Vec<_>>(), healths(&mut world))
        };
        let frames: Vec<_> = (0..100).map(frame).collect();
        schedule.restore(&mut world, &snapshot).unwrap();
        frames
    });
    assert!(first[99].0.iter().any(|entity| entity.generation() > 5));
    assert!(first == second);
}

#[test]
fn archetypes_and_shared_values_of_discarded_frames_do_not_affect_the_order() {
    let (mut world, mut schedule) = start();
    let empty = schedule.snapshot(&mut world).unwrap();
    world.spawn((Health(0), Team(2)));
    world.spawn((Health(0), Team(1)));
    world.spawn((Health(0), Tag));
    assert_eq!(healths(&mut world).len(), 3);

    schedule.restore(&mut world, &empty).unwrap();
    assert_eq!(world.archetypes().count(), 1);
    // It takes the number of an archetype that the cached query has matched.
    world.spawn(Tag);
    world.spawn((Health(1), Tag));
    world.spawn((Health(2), Team(1)));
    world.spawn((Health(3), Team(2)));
    assert_eq!(healths(&mut world), [1, 2, 3]);
}

#[test]
fn two_histories_that_reach_one_version_are_told_apart() {
    let (mut world, mut schedule) = start();
    let ids = world.spawn_batch([Health(0); 300]);
    let root = schedule.snapshot(&mut world).unwrap();
    let mut reused = Snapshot::default();
    let branches = [(0, 1), (0, 2), (299, 3)].map(|(row, value)| {
        schedule.restore(&mut world, &root).unwrap();
        world.set(ids[row], Health(value)).unwrap();
        schedule.snapshot_into(&mut world, &mut reused).unwrap();
        (schedule.snapshot(&mut world).unwrap(), healths(&mut world), world.version())
    });
    assert!(branches.iter().all(|branch| branch.2 == branches[0].2));
    for index in [0, 1, 2, 0, 2, 1] {
        schedule.restore(&mut world, &branches[index].0).unwrap();
        assert_eq!(healths(&mut world), branches[index].1);
    }
    schedule.restore(&mut world, &reused).unwrap();
    assert_eq!(healths(&mut world), branches[2].1);
}

#[test]
fn a_change_through_a_shared_reference_is_rolled_back() {
    #[derive(Component)]
    struct Inbox(Mutex<u32>);
    impl Clone for Inbox {
        fn clone(&self) -> Self {
            Self(Mutex::new(*self.0.lock().unwrap()))
        }
    }
    #[derive(Component, Clone)]
    #[component(managed)]
    struct Counter(Cell<u32>, Rc<()>);

    let (mut world, mut schedule) = start();
    let token = Rc::new(());
    let entity = world.spawn((Inbox(Mutex::new(0)), Counter(Cell::new(0), Rc::clone(&token))));
    let exchange = |world: &World, value| {
        let mut inbox = world.get::<Inbox>(entity).unwrap().0.lock().unwrap();
        let counter = world.get::<Counter>(entity).unwrap();
        assert!(Rc::ptr_eq(&counter.1, &token));
        (std::mem::replace(&mut *inbox, value), counter.0.replace(value))
    };
    let mut snapshot = schedule.snapshot(&mut world).unwrap();
    exchange(&world, 1);
    schedule.snapshot_into(&mut world, &mut snapshot).unwrap();
    exchange(&world, 2);
    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!(exchange(&world, 3), (1, 1));
    drop((world, snapshot));
    assert_eq!(Rc::strong_count(&token), 1);
}

#[test]
fn only_the_buffers_of_stamped_chunks_are_cloned() {
    thread_local!(static CLONES: Cell<usize> = const { Cell::new(0) });
    #[derive(Component, Copy)]
    #[component(buffer = 1)]
    struct Counted;
    #[expect(clippy::non_canonical_clone_impl, reason = "it shows what a snapshot skips")]
    impl Clone for Counted {
        fn clone(&self) -> Self {
            CLONES.set(CLONES.get() + 1);
            Self
        }
    }
    let (mut world, mut schedule) = start();
    let ids = world.spawn_batch((0..1000).map(|_| Buffer::from([Counted])));
    let mut snapshot = schedule.snapshot(&mut world).unwrap();
    assert_eq!(CLONES.take(), 1000);
    world.get_mut::<Buffer<Counted>>(ids[500]).unwrap();
    schedule.snapshot_into(&mut world, &mut snapshot).unwrap();
    assert_eq!(CLONES.take(), 128);
    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!(CLONES.take(), 0);
}

#[test]
fn a_snapshot_waits_for_running_jobs() {
    struct Heal;
    #[job]
    impl Heal {
        fn execute(&self, health: &mut Health) {
            health.0 += 1;
        }
    }
    let (mut world, mut schedule) = (World::with_threads(3), Schedule::new());
    world.spawn_batch(vec![Health(0); 20_000]);
    world.jobs().parallel(Heal);
    let snapshot = schedule.snapshot(&mut world).unwrap();
    world.jobs().parallel(Heal);
    schedule.restore(&mut world, &snapshot).unwrap();
    assert!(healths(&mut world) == [1; 20_000]);
}

#[test]
fn the_memory_of_another_worlds_snapshot_can_be_reused() {
    let [(mut first, mut its_schedule), (mut world, mut schedule)] = [start(), start()];
    first.spawn_batch([Health(1); 200]);
    world.spawn_batch([Health(2); 200]);
    let mut snapshot = its_schedule.snapshot(&mut first).unwrap();
    schedule.snapshot_into(&mut world, &mut snapshot).unwrap();
    world.clear();
    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!(healths(&mut world), [2; 200]);
}
