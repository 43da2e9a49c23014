use std::collections::BTreeSet;

use ecs_core::Random;
use ecs_core::prelude::*;
use ecs_tests::assert_panics;

/// Stored generators rely on these. They were worked out with the reference implementation of XXH3.
#[test]
fn stream_never_changes() {
    let mut random = Random::new(7);
    assert_eq!([random.u64(), random.u64()], [0xe42b_693c_3abb_0957, 0xfe78_1ec5_edc5_bc4d]);
    assert_eq!(random.u32(), 0x95a2_2db0);
    assert_eq!(random.f32(), 1_815_944.0 / 16_777_216.0);
    assert_eq!(random.f64(), 7_710_124_808_294_357.0 / 9_007_199_254_740_992.0);
    assert_eq!((random.range(-50..50), random.index(1000)), (-36, 969));
    let mut items = [0, 1, 2, 3, 4, 5];
    random.shuffle(&mut items);
    assert_eq!(items, [2, 0, 1, 3, 4, 5]);

    let (seed, entity) = (Random::new(7), Entity::from_bits(1 << 32 | 5));
    assert_eq!(seed.fork(1 << 40).u64(), 0x4fb0_6373_9198_6f58);
    assert_eq!(seed.for_entity(entity).u64(), 0x29f1_a80b_33c1_d7c2);
    assert_eq!(seed.for_chunk(5).u64(), 0x933e_0887_f96e_c213);
    assert_eq!(serde_json::to_string(&seed).unwrap(), "11645869314983633522");
}

#[test]
fn generators_from_neighbouring_keys_share_no_numbers() {
    let (seed, mut numbers) = (Random::new(0), BTreeSet::new());
    for key in 1..=100 {
        let kinds = [
            Random::new(key),
            seed.fork(key),
            seed.fork(key).fork(key + 1),
            seed.fork(key + 1).fork(key),
            seed.for_chunk(key as usize),
            seed.for_entity(Entity::from_bits(key)),
        ];
        for mut random in kinds {
            numbers.extend((0..20).map(|_| random.u64()));
        }
    }
    assert_eq!(numbers.len(), 100 * 6 * 20);
}

#[test]
fn draws_spread_evenly_over_their_ranges() {
    let draws: [fn(&mut Random) -> usize; 6] = [
        |random| random.index(10),
        |random| (random.range(-3..7) + 3) as usize,
        |random| {
            ((i64::from(random.range(i32::MIN..i32::MAX)) + (1 << 31)) * 10 / (1 << 32)) as usize
        },
        |random| (10.0 * random.f64()) as usize,
        |random| (random.between(-5.0, 5.0) + 5.0) as usize,
        |random| {
            let mut items = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
            random.shuffle(&mut items);
            items[0]
        },
    ];
    for draw in draws {
        let (mut random, mut counts) = (Random::new(1), [0; 10]);
        (0..10_000).for_each(|_| counts[draw(&mut random)] += 1);
        assert!(counts.iter().all(|count| (880..1120).contains(count)), "{counts:?}");
    }
    let mut random = Random::new(2);
    let [never, some, always] =
        [0.0, 0.25, 1.0].map(|odds| (0..4000).filter(|_| random.chance(odds)).count());
    assert!(never == 0 && (880..1120).contains(&some) && always == 4000, "{some}");
}

#[test]
fn drawing_from_nothing_is_refused() {
    assert_panics(|| _ = Random::new(1).range(3..3), &["empty", "3..3"]);
    assert_panics(|| _ = Random::new(1).index(0), &["empty"]);
}

#[system(parallel)]
fn roll(random: &mut Random) {
    random.u64();
}

fn dice() -> (World, Schedule) {
    let (mut world, mut schedule) = (World::with_threads(2), Schedule::new());
    world.spawn_batch((0..300).map(Random::new));
    schedule.add(RollSystem).update(&mut world, 0.1).unwrap();
    (world, schedule)
}

fn generators(world: &mut World) -> Vec<Random> {
    world.query::<&Random, ()>().iter().copied().collect()
}

#[test]
fn generator_rolls_back() {
    let (mut world, mut schedule) = dice();
    let (snapshot, before) = (schedule.snapshot(&mut world).unwrap(), generators(&mut world));
    schedule.update(&mut world, 0.1).unwrap();
    assert_ne!(generators(&mut world), before);
    schedule.restore(&mut world, &snapshot).unwrap();
    assert_eq!(generators(&mut world), before);
}

#[test]
fn one_draw_changes_the_checksum() {
    #[derive(Component, Clone)]
    struct Spawner {
        random: Random,
    }
    let mut world = World::with_threads(1);
    let entity = world.spawn((Random::new(1), Spawner { random: Random::new(2) }));
    let first = world.checksum();
    world.get_mut::<Random>(entity).unwrap().u32();
    let second = world.checksum();
    world.get_mut::<Spawner>(entity).unwrap().random.u32();
    assert!(first != second && second != world.checksum());
}

#[test]
fn generator_is_saved() {
    let (mut world, mut loaded) = (dice().0, World::with_threads(1));
    loaded.load(world.save().unwrap().as_bytes()).unwrap();
    assert_eq!(generators(&mut loaded), generators(&mut world));
}
