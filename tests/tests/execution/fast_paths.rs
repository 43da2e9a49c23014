//! Each shortcut in loops and playback, against the plain way to the same result.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ecs_core::QueryBuilder;
use ecs_core::prelude::*;

#[derive(Component, Clone, Copy)]
struct Number(u32);

#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Lit;

#[derive(Component, Clone, Copy, Default)]
struct Visits(u32);

/// With it, the size of a row decides that of a chunk.
#[derive(Component, Clone, Copy, Default)]
#[component(chunk)]
struct BySize;

/// Makes chunks of 8 rows, so that several share a word of bits.
#[derive(Component, Clone, Copy)]
struct Ballast(#[allow(dead_code, reason = "only its size matters")] [u8; 1500]);

#[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
#[component(shared)]
struct Team(u8);

/// Tables of more than 64 chunks, large and small ones, with stretches of bits that are all on, all
/// off, nearly all on, and random.
fn patterned(threads: usize, seed: u64) -> (World, Vec<Entity>) {
    let (mut world, mut rng) = (World::with_threads(threads), fastrand::Rng::with_seed(seed));
    let common = |number| (Number(number), Visits(0), Lit);
    let mut all = world.spawn_batch((0..9_000).map(common));
    all.extend(
        world.spawn_batch((0..700).map(|number| (common(number), Ballast([0; 1500]), BySize))),
    );
    all.extend(world.spawn_batch((0..130).map(|number| (common(number), Team(number as u8 % 2)))));
    let mut rest = &all[..];
    while !rest.is_empty() {
        let stretch = rest.split_off(..rng.usize(1..500).min(rest.len())).unwrap();
        let share = [0.0, 0.5, 0.99, 1.0][rng.usize(..4)];
        for &entity in stretch {
            world.set_enabled::<Lit>(entity, rng.f32() < share).unwrap();
        }
    }
    (world, all)
}

fn lit(world: &World, entities: &[Entity]) -> Vec<bool> {
    entities.iter().map(|&entity| world.is_enabled::<Lit>(entity).unwrap()).collect()
}

fn visits(world: &World, entities: &[Entity]) -> Vec<u32> {
    entities.iter().map(|&entity| world.get::<Visits>(entity).unwrap().0).collect()
}

#[system(parallel, filter = Present<Lit>)]
fn flip_thirds(number: &Number, mut lit: EnabledMut<Lit>) {
    lit.set(lit.get() != number.0.is_multiple_of(3));
}

#[system(parallel)]
fn dim_odd(number: &Number, mut lit: EnabledMut<Lit>) {
    if number.0 % 2 == 1 {
        lit.toggle();
    }
}

#[test]
fn a_job_writes_the_bits_that_a_loop_by_entity_would() {
    for (threads, seed) in [(1, 1), (2, 2), (8, 3)] {
        let (mut world, all) = patterned(threads, seed);
        let numbers: Vec<u32> = all.iter().map(|&id| world.get::<Number>(id).unwrap().0).collect();
        let mut expected = lit(&world, &all);

        world.run_system(DimOddSystem).unwrap();
        expected.iter_mut().zip(&numbers).for_each(|(lit, number)| *lit &= number % 2 == 0);
        assert!(lit(&world, &all) == expected, "only enabled rows, on {threads} threads");

        world.run_system(FlipThirdsSystem).unwrap();
        expected.iter_mut().zip(&numbers).for_each(|(lit, number)| *lit ^= number % 3 == 0);
        assert!(lit(&world, &all) == expected, "all rows, on {threads} threads");
    }
}

#[test]
fn the_bits_that_a_job_wrote_before_it_panicked_stay_written() {
    #[system(single)]
    fn dim_until_100(number: &Number, mut lit: EnabledMut<Lit>) {
        assert!(number.0 < 100, "far enough");
        lit.set(false);
    }

    let mut world = World::with_threads(1);
    let all = world.spawn_batch((0..200).map(|number| (Number(number), Lit)));
    assert!(catch_unwind(AssertUnwindSafe(|| world.run_system(DimUntil100System))).is_err());
    assert_eq!(lit(&world, &all), (0..200).map(|number| number >= 100).collect::<Vec<_>>());
}

struct VisitLit;

#[job(filter = (With<Lit>, Changed<Number>))]
impl VisitLit {
    fn execute(&self, visits: &mut Visits) {
        visits.0 += 1;
    }
}

/// It names no enableable type, so it has no loop for scattered rows.
struct Visit;

#[job(filter = Changed<Number>)]
impl Visit {
    fn execute(&self, visits: &mut Visits) {
        visits.0 += 1;
    }
}

#[test]
fn every_kind_of_loop_visits_the_rows_that_bits_and_versions_pick() {
    type Picked = (With<Lit>, Changed<Number>);
    for (threads, seed, writes) in [(1, 4, 0), (1, 5, 3), (2, 6, 60), (8, 7, 2_000)] {
        let (mut world, all) = patterned(threads, seed);
        let (since, mut rng) = (world.checkpoint(), fastrand::Rng::with_seed(seed));
        for _ in 0..writes {
            world.get_mut::<Number>(all[rng.usize(..all.len())]);
        }
        let is_picked = |&entity: &Entity| {
            world.is_enabled::<Lit>(entity).unwrap()
                && world.change_version::<Number>(entity).unwrap() > since
        };
        let picked: Vec<bool> = all.iter().map(is_picked).collect();

        let only_lit = QueryBuilder::new().all::<With<Lit>>().build();
        world.jobs().since(since).parallel(VisitLit);
        world.jobs().since(since).with_query(&only_lit).parallel(Visit);
        let mut query = world.query::<&mut Visits, Picked>();
        query.set_since(since);
        assert_eq!(query.count(), picked.iter().filter(|&&picked| picked).count());
        for visits in &mut query {
            visits.0 += 1;
        }
        query.iter_mut().for_each(|visits| visits.0 += 1);
        query.par_for_each(|visits| visits.0 += 1);
        query
            .chunks_mut()
            .for_each(|(chunk, rows)| chunk.enabled().for_each(|row| rows[row].0 += 1));
        all.iter().for_each(|&entity| _ = query.get_mut(entity).map(|visits| visits.0 += 1));

        let expected: Vec<u32> = picked.iter().map(|&picked| 7 * u32::from(picked)).collect();
        assert!(visits(&world, &all) == expected, "after {writes} writes");
    }
}

#[test]
fn a_lookup_follows_the_filters_that_are_set_and_reset() {
    let mut world = World::with_threads(1);
    let [red, blue] = [0, 1].map(|team| world.spawn((Number(0), Team(team))));
    let outsider = world.spawn(Visits(0));
    let mut query = world.query::<&Number, ()>();
    let found = |query: &Query<&Number>| [red, blue, outsider].map(|id| query.contains(id));
    assert_eq!(found(&query), [true, true, false]);
    query.reborrow().set_shared_filter(Team(0));
    assert_eq!(found(&query), [true, false, false]);
    assert_eq!(found(query.set_shared_filter(Team(1))), [false, true, false]);
    query.reborrow().reset_filters();
    assert_eq!(found(&query), [true, true, false]);
}

/// Despawns stretches, strays, an entity twice, and one of an earlier row, between other commands.
#[system(parallel)]
fn cull(entity: Entity, number: &Number, first: Single<&First>, mut commands: Commands) {
    match number.0 % 700 {
        0..300 | 450 | 452 => commands.despawn(entity),
        400 => commands.insert(entity, Visits(1)),
        500 => (0..2).for_each(|_| commands.despawn(entity)),
        600 => commands.despawn(first.0),
        _ => {}
    }
}

#[derive(Component)]
struct First(Entity);

#[derive(Component, Clone, Copy)]
#[component(cleanup)]
struct Remains;

#[test]
fn despawns_that_play_together_take_what_each_would_alone_on_any_number_of_threads() {
    let run = |threads| {
        let (mut world, all) = patterned(threads, 8);
        let followers = world.spawn_batch([Visits(7); 9]);
        for (&owner, &follower) in all[10..].iter().zip(&followers) {
            world.insert(owner, Buffer::from([owner, follower].map(LinkedEntityGroup))).unwrap();
        }
        all[20..90].iter().for_each(|&entity| world.insert(entity, Remains).unwrap());
        world.spawn(First(all[301]));
        let numbers: Vec<u32> = all.iter().map(|&id| world.get::<Number>(id).unwrap().0).collect();
        world.run_system(CullSystem).unwrap();

        for (index, (&entity, number)) in all.iter().zip(numbers).enumerate() {
            let stays = !matches!(number % 700, 0..300 | 450 | 452 | 500) && index != 301;
            assert_eq!(world.get::<Number>(entity).map(|own| own.0), stays.then_some(number));
            assert_eq!(world.contains(entity), stays || (20..90).contains(&index));
        }
        assert!(!followers.iter().any(|&follower| world.contains(follower)));
        let order: Vec<Entity> = world.query::<Entity, ()>().into_iter().collect();
        (order, world.spawn_batch((0..5_000).map(Number)))
    };
    let alone = run(1);
    assert!(run(2) == alone && run(8) == alone);
}

#[test]
fn a_system_that_ran_without_checks_sees_its_single_multiply_and_go() {
    #[system]
    fn count(mut visits: Single<&mut Visits>) {
        visits.0 += 1;
    }

    let (mut world, mut schedule) = (World::with_threads(1), Schedule::new());
    schedule.add(CountSystem);
    world.reserve::<Visits>(10);
    let first = world.spawn(Visits(0));
    (0..4).for_each(|_| schedule.update(&mut world, 0.1).unwrap());
    let second = world.spawn(Visits(100));
    assert_eq!(
        schedule.update(&mut world, 0.1).unwrap_err().kind(),
        ecs_core::ErrorKind::NotSingle
    );
    assert_eq!(visits(&world, &[first, second]), [4, 100]);

    world.despawn(first).unwrap();
    (0..4).for_each(|_| schedule.update(&mut world, 0.1).unwrap());
    world.insert(second, Lit).unwrap();
    schedule.update(&mut world, 0.1).unwrap();
    assert_eq!(visits(&world, &[second]), [105]);
    world.despawn(second).unwrap();
    schedule.update(&mut world, 0.1).unwrap();
}

#[test]
fn a_whole_table_that_changes_its_archetype_is_found_by_every_id_and_query() {
    let (mut world, all) = patterned(1, 9);
    let numbers = |world: &mut World| {
        let by_id: Vec<u32> = all.iter().map(|&id| world.get::<Number>(id).unwrap().0).collect();
        let query = world.query::<&Number, ()>();
        assert!(all.iter().zip(&by_id).all(|(&id, &number)| query.get(id).unwrap().0 == number));
        (by_id, lit(world, &all))
    };
    let before = numbers(&mut world);
    for round in 0..3 {
        world.select::<With<Number>>().remove::<Visits>().unwrap();
        let newcomer = world.spawn((Number(1), Visits(9), Lit));
        assert_eq!(world.query::<&Visits, ()>().count(), 1);
        assert!(numbers(&mut world) == before);
        world.despawn(newcomer).unwrap();
        world.select::<With<Number>>().insert(Visits(round)).unwrap();
        assert!(visits(&world, &all).iter().all(|&visits| visits == round));
        assert!(numbers(&mut world) == before);
    }
}
