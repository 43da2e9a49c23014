//! Equal worlds give equal bytes, and a load gives the world that was saved.

use std::collections::{HashMap, HashSet};

use ecs_tests::scaled;

use crate::saves::common::*;

#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
#[component(save = "test.hashed")]
struct Hashed(HashMap<String, HashSet<u32>>, HashMap<Entity, u8>);

/// A map whose order matters.
#[derive(Component, Deserialize)]
#[component(save = "test.ranking")]
struct Ranking(HashMap<String, u8>);

impl Serialize for Ranking {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut entries: Vec<_> = self.0.iter().collect();
        entries.sort_by_key(|entry| entry.1);
        serializer.collect_map(entries)
    }
}

#[test]
fn the_order_of_hash_maps_and_sets_does_not_reach_the_bytes() {
    let save = || {
        let sets = (0..20).map(|i| (i.to_string(), (0..i).collect())).collect();
        let strangers = (1..20).map(|i| (Entity::from_bits(i.into()), i)).collect();
        let mut world = world();
        world.spawn(Hashed(sets, strangers));
        world.save().unwrap().into_bytes()
    };
    assert_eq!(save(), save());
}

#[test]
fn other_maps_keep_their_order() {
    let mut world = world();
    world.spawn(Ranking([("zebra".to_owned(), 1), ("aphid".to_owned(), 2)].into()));
    let text = String::from_utf8_lossy(world.save().unwrap().as_bytes()).into_owned();
    assert!(text.find("zebra").unwrap() < text.find("aphid").unwrap());
}

#[test]
fn the_history_of_a_world_does_not_reach_the_bytes_of_its_entities() {
    let mut direct = world();
    let a = direct.spawn((Health(1), team("red")));
    direct.spawn_batch([(Health(2), team("blue"), Target(a)), (Health(3), team("red"), Target(a))]);

    let mut winding = World::with_threads(2);
    let old = winding.spawn_batch((0..9).map(|_| (Tag, team("blue"))));
    old.iter().rev().for_each(|&entity| winding.despawn(entity).unwrap());
    let [a, gap, b, c] = [(); 4].map(|()| winding.spawn(()));
    winding.despawn(gap).unwrap();
    winding.leave_out_of_saves::<Unsaved>();
    winding.insert(c, (Target(a), team("red"), Health(3), Unsaved)).unwrap();
    winding.insert(b, (Target(a), team("blue"), Health(2))).unwrap();
    winding.insert(a, (team("red"), Health(1))).unwrap();

    let [direct, winding] =
        [direct, winding].map(|mut it| it.select::<()>().save().unwrap().into_bytes());
    assert_eq!(direct, winding);
}

fn random_world(random: &mut fastrand::Rng) -> World {
    let mut world = world();
    let entities = world.spawn_batch((0..random.usize(1..400)).map(|_| ()));
    for _ in 0..entities.len() * 4 {
        let [entity, other] = [(); 2].map(|()| entities[random.usize(..entities.len())]);
        let change = match random.u8(..10) {
            0 => world.insert(entity, Health(random.u32(..))),
            1 => world.insert(entity, Tag),
            2 => world.insert(entity, Shield { strength: random.f32() }),
            3 => world.set_enabled::<Shield>(entity, false),
            4 => world.insert(entity, team(["red", "blue", ""][random.usize(..3)])),
            5 => world.insert(
                entity,
                Buffer::from_iter((0..random.i16(0..5)).map(|i| Waypoint(i, other))),
            ),
            6 => world.insert(entity, Bounds(random.u32(..))),
            7 => world.insert(entity, Socket(random.u16(..))),
            8 => world.insert(entity, Target(other)),
            _ => world.despawn(entity),
        };
        if let Err(error) = change {
            assert!(matches!(error.kind(), ErrorKind::NoSuchEntity | ErrorKind::MissingComponent));
        }
    }
    world
}

#[test]
fn random_worlds_come_back_as_they_were_and_save_to_the_same_bytes() {
    for seed in 0..scaled(25, 5) {
        let mut source = random_world(&mut fastrand::Rng::with_seed(seed));
        let save = source.save().unwrap();
        let mut world = world();
        let new = load(&mut world, &save);
        assert_eq!(world.len(), source.len(), "seed {seed}");
        let entities = |world: &mut World| world.select::<()>().save().unwrap().into_bytes();
        assert!(entities(&mut world) == entities(&mut source), "seed {seed}");
        let mut resumed = self::world();
        Schedule::new().resume(&mut resumed, Schedule::new().save(&mut source).unwrap()).unwrap();
        assert!(
            resumed.save().unwrap().as_bytes() == source.save().unwrap().as_bytes(),
            "seed {seed}"
        );

        let mapped = |old| if source.contains(old) { new(old) } else { old };
        for old in source.entities() {
            macro_rules! same {
                ($($ty:ty),*) => {$(assert_eq!(world.get::<$ty>(new(old)), source.get(old), "seed {seed}");)*};
            }
            same!(Health, Tag, Shield, Team, Bounds, Socket);
            assert_eq!(world.is_living(new(old)), source.is_living(old));
            assert_eq!(world.is_enabled::<Shield>(new(old)), source.is_enabled::<Shield>(old));
            let target = source.get::<Target>(old).map(|target| Target(mapped(target.0)));
            assert_eq!(world.get(new(old)), target.as_ref());
            let route = source.get::<Buffer<Waypoint>>(old).map(|route| {
                route.iter().map(|stop| Waypoint(stop.0, mapped(stop.1))).collect::<Buffer<_>>()
            });
            assert_eq!(world.get(new(old)), route.as_ref());
        }
    }
}
