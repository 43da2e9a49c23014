//! A `lanes` component in each place that would otherwise lend a reference.

use ecs_core::prelude::*;
use ecs_core::{AnyComponent, Lane, LaneMut};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(lanes)]
struct Boid {
    height: f32,
    flaps: u32,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(lanes)]
struct Wrapper<T>(T);

fn flock(len: u32) -> (World, Vec<Entity>) {
    let mut world = World::with_threads(2);
    let ids = world.spawn_batch((0..len).map(|flaps| Boid { height: 1.0, flaps }));
    (world, ids)
}

fn flaps(world: &mut World) -> Vec<u32> {
    world.query::<&Boid, ()>().iter().map(|boid| boid.flaps).collect()
}

#[test]
fn queries_yield_copies_and_write_them_back() {
    let (mut world, ids) = flock(300);
    let mut boids = world.query::<&mut Boid, ()>();
    for mut boid in &mut boids {
        boid.flaps += 1;
    }
    boids.par_for_each(|mut boid| boid.flaps *= 2);
    boids.for_each_of([ids[5]], |_, mut boid| boid.flaps = 0);
    let [mut first, mut last] = boids.get_many_mut([ids[0], ids[299]]).unwrap();
    std::mem::swap(&mut *first, &mut *last);
    drop((first, last));
    assert_eq!(boids.get(ids[1]).map(|boid| *boid), Some(Boid { height: 1.0, flaps: 4 }));

    let mut expected = Vec::from_iter((1..=300).map(|flaps| 2 * flaps));
    expected[5] = 0;
    expected.swap(0, 299);
    assert_eq!(flaps(&mut world), expected);
}

#[test]
fn a_write_through_a_copy_counts_as_a_change_and_reaches_the_checksum() {
    let (mut world, ids) = flock(300);
    let (since, checksum) = (world.checkpoint(), world.checksum());
    world.value_mut::<Boid>(ids[130]).unwrap().flaps = 7;
    assert_eq!(world.query::<&Boid, Changed<Boid>>().set_since(since).count(), 128);
    assert_ne!(world.checksum(), checksum);
    assert!(format!("{:?}", world.debug(ids[130])).contains("Boid { height: 1.0, flaps: 7 }"));
    world.set(ids[130], Boid { height: 1.0, flaps: 130 }).unwrap();
    assert_eq!(world.checksum(), checksum);
}

#[test]
fn singles_lookups_tuples_and_aspects_reach_it() {
    #[derive(Component)]
    struct Follows(Entity);

    #[aspect]
    struct Flier<'a> {
        boid: LaneMut<'a, Boid>,
        bonus: Option<Lane<Wrapper<u32>>>,
    }

    #[system(parallel)]
    fn through_aspect(mut flier: Flier) {
        flier.boid.flaps += flier.bonus.map_or(0, |bonus| bonus.0);
    }

    #[system(parallel)]
    fn through_tuple((boid, bonus): (&mut Boid, &mut Wrapper<u32>)) {
        std::mem::swap(&mut boid.flaps, &mut bonus.0);
    }

    #[system(parallel)]
    fn through_lookup(follows: &Follows, bonus: &mut Wrapper<u32>, boids: Lookup<&Boid>) {
        bonus.0 += boids.get(follows.0).unwrap().flaps;
    }

    #[system]
    fn through_single(mut bonus: Single<&mut Wrapper<u32>>) {
        bonus.0 *= 2;
    }

    let (mut world, ids) = flock(3);
    world.insert(ids[1], (Wrapper(10_u32), Follows(ids[2]))).unwrap();
    let mut schedule = Schedule::new();
    schedule.add_all((
        ThroughAspectSystem,
        ThroughTupleSystem,
        ThroughLookupSystem,
        ThroughSingleSystem,
    ));
    schedule.update(&mut world, 0.1).unwrap();
    assert_eq!(flaps(&mut world), [0, 2, 10]);
    assert_eq!(world.value::<Wrapper<u32>>(ids[1]).unwrap().0, 26);
}

#[test]
fn generic_code_gets_references_under_one_bound_and_either_form_under_the_other() {
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    struct Plain(u8);

    fn borrowed<T: Component>(world: &mut World) -> Vec<&T> {
        world.query::<&T, ()>().into_iter().collect()
    }

    fn copied<T: AnyComponent + Copy>(world: &mut World) -> Vec<T> {
        world.query::<&T, ()>().iter().map(|value| *value).collect()
    }

    let mut world = World::with_threads(1);
    world.spawn((Plain(1), Wrapper(2_u8)));
    assert_eq!(borrowed::<Plain>(&mut world), [&Plain(1)]);
    assert_eq!((copied(&mut world), copied(&mut world)), (vec![Plain(1)], vec![Wrapper(2_u8)]));
}
