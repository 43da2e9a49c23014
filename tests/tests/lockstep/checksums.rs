//! What a checksum reads again.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ecs_core::StateHasher;

use crate::common::*;

/// Counts how often it is read.
#[derive(Clone)]
struct Watched(u32, Arc<AtomicUsize>);

impl StateHash for Watched {
    fn state_hash(&self, hasher: &mut StateHasher) {
        self.1.fetch_add(1, Relaxed);
        self.0.state_hash(hasher);
    }

    fn is_frozen(&self) -> bool {
        true
    }
}

#[derive(Component, Clone)]
struct Cargo(Watched);

#[derive(Component, Clone)]
#[component(buffer)]
struct Crate(Watched);

#[derive(Resource, Clone)]
struct Map(Vec<Watched>);

#[test]
fn only_what_was_written_is_read_again() {
    let (reads, mut world, mut schedule) =
        (Arc::new(AtomicUsize::new(0)), World::with_threads(2), Schedule::new());
    let watched = || Watched(0, Arc::clone(&reads));
    let ships = world.spawn_batch((0..1280).map(|_| Cargo(watched())));
    let hold = world.spawn(Buffer::from([Crate(watched()), Crate(watched())]));
    world.insert_resource(Map(vec![watched(); 500]));
    let read = |world: &World| (world.checksum(), reads.swap(0, Relaxed));

    let (first, all) = read(&world);
    assert_eq!((all, read(&world)), (1782, (first, 0)));
    let snapshot = schedule.snapshot(&mut world).unwrap();
    world.get_mut::<Cargo>(ships[200]).unwrap().0.0 = 1;
    assert_eq!(read(&world).1, 128);
    world.get_mut::<Buffer<Crate>>(hold).unwrap()[0].0.0 = 1;
    assert_eq!(read(&world).1, 2);
    world.resource_mut::<Map>().unwrap().0[499].0 = 1;
    assert_eq!(read(&world).1, 500);
    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!(read(&world), (first, 630));
}

#[test]
fn what_can_change_without_a_write_is_read_every_time() {
    struct ByHand(AtomicU32);
    impl StateHash for ByHand {
        fn state_hash(&self, hasher: &mut StateHasher) {
            self.0.load(Relaxed).state_hash(hasher);
        }
    }
    fn load(number: &AtomicU32, hasher: &mut StateHasher) {
        number.load(Relaxed).state_hash(hasher);
    }
    #[derive(Component)]
    struct Atomic(Vec<AtomicU32>);
    #[derive(Component)]
    struct Hand(Option<ByHand>);
    #[derive(Component)]
    struct Function(#[state_hash(with = load)] AtomicU32);
    #[derive(Resource)]
    struct Locked(Arc<Mutex<u32>>);

    let mut world = World::with_threads(1);
    let it = world.spawn((
        Atomic((0..99).map(AtomicU32::new).collect()),
        Hand(Some(ByHand(0.into()))),
        Function(0.into()),
    ));
    world.insert_resource(Locked(Arc::default()));
    let changes: [&dyn Fn(); 4] = [
        &|| world.get::<Atomic>(it).unwrap().0[70].store(0, Relaxed),
        &|| world.get::<Hand>(it).unwrap().0.as_ref().unwrap().0.store(1, Relaxed),
        &|| world.get::<Function>(it).unwrap().0.store(1, Relaxed),
        &|| *world.resource::<Locked>().unwrap().0.lock().unwrap() = 1,
    ];
    for (nth, change) in changes.into_iter().enumerate() {
        let before = world.checksum();
        change();
        assert_ne!(world.checksum(), before, "change {nth}");
    }
}

#[test]
fn a_checksum_is_that_of_a_first_one_after_any_history_and_on_any_threads() {
    #[derive(Component, Clone, Copy)]
    #[component(enableable)]
    struct Lit(u8);
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(shared)]
    struct Side(u8);
    #[derive(Resource, Clone)]
    struct Score(u32);

    for seed in 0..scaled(12, 1) as u64 {
        let play = |threads, looks: &dyn Fn(usize) -> bool| {
            let (mut random, mut world, mut schedule) =
                (fastrand::Rng::with_seed(seed), World::with_threads(threads), Schedule::new());
            world.spawn_batch((0..if seed == 0 { 20_000 } else { 300 }).map(Count));
            let (mut snapshots, mut checksums) = (Vec::new(), Vec::new());
            for step in 0..150 {
                let (all, value) = (Vec::from_iter(world.entities()), random.u8(..3));
                let some = random.choice(all).unwrap();
                match random.u8(..11) {
                    0 => _ = world.spawn_batch((0..random.u32(..200)).map(Count)),
                    1 => world.despawn(some).unwrap(),
                    2 => _ = world.set(some, Count(value.into())),
                    3 => world.insert(some, (Lit(value), Side(value))).unwrap(),
                    4 => _ = world.select::<With<Count>>().insert(Lit(value)).unwrap(),
                    5 => _ = world.set_enabled::<Lit>(some, value == 0),
                    6 => _ = world.select::<With<Count>>().remove::<Lit>().unwrap(),
                    7 => _ = world.insert_resource(Score(value.into())),
                    8 => snapshots.push(schedule.snapshot(&mut world).unwrap()),
                    _ => random
                        .choice(&snapshots)
                        .into_iter()
                        .for_each(|it| schedule.restore(&mut world, it).unwrap()),
                }
                // This forgets what was read.
                if threads == 1 {
                    world.shrink_to_fit();
                }
                checksums.push(looks(step).then(|| world.checksum()));
            }
            checksums
        };
        for looks in [&(|_| true) as &dyn Fn(usize) -> bool, &|step| step % 3 == 0] {
            assert_eq!(play(3, looks), play(1, looks), "seed {seed}");
        }
    }
}

#[test]
fn a_checksum_that_a_system_takes_sees_its_writes_and_hides_none_from_the_next() {
    #[system]
    fn write_and_look(world: &mut World) {
        let it = world.entities().next().unwrap();
        for _ in 0..2 {
            let before = world.checksum();
            world.get_mut::<Count>(it).unwrap().0 += 1;
            assert_ne!(world.checksum(), before);
        }
    }
    let (mut world, mut schedule) = (World::with_threads(1), Schedule::new());
    world.spawn(Count(0));
    (0..2).for_each(|_| schedule.add(WriteAndLookSystem).update(&mut world, 0.0).unwrap());
    assert_eq!(counts(&mut world), [4]);
}

#[test]
fn a_shared_cell_in_a_component_is_never_stale() {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    use std::sync::{Arc, Mutex};
    type Cell = Arc<AtomicU32>;
    #[derive(Component, Clone)]
    struct A(Cell);
    #[derive(Component, Clone)]
    struct B(Arc<Mutex<u32>>);
    #[derive(Component)]
    struct C(Vec<AtomicU32>);
    #[derive(Component, Clone)]
    #[component(buffer)]
    struct D(Cell);
    #[derive(Clone, StateHash)]
    struct Inner(Cell);
    #[derive(Component, Clone)]
    struct E(Option<Inner>);
    let mut world = World::with_threads(1);
    let (d, e) = (Arc::new(AtomicU32::new(0)), Arc::new(AtomicU32::new(0)));
    let it = world.spawn((
        A(Arc::default()),
        B(Arc::default()),
        C(vec![AtomicU32::new(0)]),
        Buffer::from([D(d.clone())]),
        E(Some(Inner(e.clone()))),
    ));
    let mut sums = vec![world.checksum()];
    world.get::<A>(it).unwrap().0.store(1, Relaxed);
    sums.push(world.checksum());
    *world.get::<B>(it).unwrap().0.lock().unwrap() = 1;
    sums.push(world.checksum());
    world.get::<C>(it).unwrap().0[0].store(1, Relaxed);
    sums.push(world.checksum());
    d.store(1, Relaxed);
    sums.push(world.checksum());
    e.store(1, Relaxed);
    sums.push(world.checksum());
    assert_eq!(Vec::from_iter(sums.windows(2).map(|it| it[0] != it[1])), [true; 5]);
}
