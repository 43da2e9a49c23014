//! `Changed` misses nothing that was written while an entity did not match, and stays quiet otherwise.

use ecs_core::prelude::*;
use ecs_core::{QueryBuilder, QueryFilter};

use crate::execution::support::*;

#[derive(Component, Clone)]
struct Frozen;

#[derive(Component, Clone)]
struct Shown;

#[derive(Component, Clone)]
#[write_group(B)]
struct Overridden;

type Watched = (Changed<A>, With<Lit>, With<Shown>, Without<Frozen>, WriteGroups);

#[system]
fn copy_on_main(mut changed: Query<(&A, &mut B), Watched>) {
    changed.iter_mut().for_each(|(a, b)| b.0 = a.0);
}

#[system(parallel, filter = Watched)]
fn copy_in_job(a: &A, b: &mut B) {
    b.0 = a.0;
}

#[system]
fn copy_by_chunk(
    mut all: Query<(&A, &mut B), (With<Lit>, With<Shown>, Without<Frozen>, WriteGroups)>,
) {
    for (chunk, (a, b)) in all.chunks_mut().filter(|(chunk, _)| chunk.changed::<A>()) {
        chunk.touched::<A>().for_each(|row| b[row].0 = a[row].0);
    }
}

fn toggle<T: Component>(world: &mut World, entity: Entity, value: T) {
    if world.has::<T>(entity) { world.remove::<T>(entity) } else { world.insert(entity, value) }
        .unwrap();
}

#[test]
fn whatever_matches_has_been_seen_since_it_was_last_written() {
    #[derive(Component)]
    struct Unrelated;
    for seed in 0..30 {
        let (mut rng, mut world) = (fastrand::Rng::with_seed(seed), World::with_threads(2));
        let mut schedule = match seed % 3 {
            0 => schedule_of((CopyOnMainSystem,)),
            1 => schedule_of((CopyInJobSystem,)),
            _ => schedule_of((CopyByChunkSystem,)),
        };
        // Few entities change in a frame, so that no other write hides a miss.
        let ids = world.spawn_batch((0..300).map(|_| (A(0), B(0), Lit, Shown)));
        let chosen = [0, 1, 200, 299].map(|index| ids[index]);
        for number in 1..200 {
            for _ in 0..rng.usize(1..4) {
                let entity = rng.choice(chosen).unwrap();
                match rng.u8(..16) {
                    0 => world.set_active(entity, false).unwrap(),
                    1 => world.set_enabled::<Lit>(entity, false).unwrap(),
                    2 => toggle(&mut world, entity, Frozen),
                    3 => toggle(&mut world, entity, Shown),
                    4 => toggle(&mut world, entity, Overridden),
                    5 | 6 => toggle(&mut world, entity, Unrelated),
                    7 | 8 => world.set_active(entity, true).unwrap(),
                    9 | 10 => world.set_enabled::<Lit>(entity, true).unwrap(),
                    11 => _ = world.select::<()>().remove::<(Frozen, Overridden)>(),
                    12 => _ = world.select::<Without<Shown>>().insert(Shown),
                    _ => world.set(entity, A(number)).unwrap(),
                }
            }
            schedule.update(&mut world, 0.0).unwrap();
            let matching = world.query::<(&A, &mut B), Watched>();
            assert!(matching.iter().all(|(a, b)| a.0 == b.0), "seed {seed}, frame {number}");
        }
    }
}

#[test]
fn what_cannot_make_an_entity_match_is_no_change() {
    fn changed<F: QueryFilter>(world: &mut World, change: impl FnOnce(&mut World)) -> usize {
        let since = world.checkpoint();
        change(world);
        world.query::<(), (Changed<A>, F)>().set_since(since).count()
    }
    let mut world = World::with_threads(1);
    let ids = world.spawn_batch((0..10).map(|a| (A(a), Lit, Shown)));
    assert_eq!(changed::<With<Shown>>(&mut world, |world| world.insert(ids[0], B(0)).unwrap()), 0);
    assert_eq!(changed::<With<Shown>>(&mut world, |world| world.remove::<B>(ids[0]).unwrap()), 0);
    assert_eq!(
        changed::<With<Shown>>(&mut world, |world| world.remove::<Shown>(ids[1]).unwrap()),
        0
    );
    assert_eq!(changed::<With<Lit>>(&mut world, |world| world.set(ids[2], Lit).unwrap()), 0);
    assert_eq!(
        changed::<()>(&mut world, |world| world.set_enabled::<Lit>(ids[3], true).unwrap()),
        0
    );
    assert_eq!(changed::<()>(&mut world, |world| world.set_active(ids[4], false).unwrap()), 0);
    assert_eq!(changed::<()>(&mut world, |world| world.set_active(ids[4], true).unwrap()), 8 + 1);
}

struct Copy;

#[job(filter = Changed<A>)]
impl Copy {
    fn execute(&self, a: &A, b: &mut B) {
        *b = B(b.0 + a.0);
    }
}

#[test]
fn a_narrowed_job_or_query_sees_each_change_once_when_its_turn_comes() {
    #[system]
    fn by_value(time: Time, mut jobs: Jobs<Copy>) {
        jobs.with_shared(Team(time.tick() as u8 % 2)).parallel(Copy);
    }
    #[system]
    fn by_conditions(time: Time, mut jobs: Jobs<Copy>) {
        let builder = QueryBuilder::new();
        let builder = if time.tick().is_multiple_of(2) {
            builder.all::<With<Shown>>()
        } else {
            builder.all::<Without<Shown>>()
        };
        jobs.with_query(&builder.build()).parallel(Copy);
    }
    #[system]
    fn by_filter(time: Time, mut changed: Query<(&A, &mut B), Changed<A>>) {
        // The first value is set and never looked at, so its changes must keep waiting.
        changed.set_shared_filter(Team((time.tick() as u8 + 1) % 2));
        changed.set_shared_filter(Team(time.tick() as u8 % 2));
        changed.iter_mut().for_each(|(a, b)| b.0 += a.0);
    }
    for mut schedule in [
        schedule_of((ByValueSystem,)),
        schedule_of((ByConditionsSystem,)),
        schedule_of((ByFilterSystem,)),
    ] {
        let mut world = World::with_threads(2);
        let ids = [world.spawn((A(1), B(0), Team(0), Shown)), world.spawn((A(1), B(0), Team(1)))];
        let sums_after_four_frames = |schedule: &mut Schedule, world: &mut World| {
            (0..4).for_each(|_| schedule.update(world, 0.0).unwrap());
            ids.map(|id| world.get::<B>(id).unwrap().0)
        };
        assert_eq!(sums_after_four_frames(&mut schedule, &mut world), [1, 1]);
        ids.into_iter().for_each(|id| world.set(id, A(10)).unwrap());
        let snapshot = schedule.snapshot(&mut world).unwrap();
        for _ in 0..2 {
            assert_eq!(sums_after_four_frames(&mut schedule, &mut world), [11, 11]);
            schedule.restore(&mut world, &snapshot).unwrap();
        }
    }
}

#[test]
fn an_entity_that_takes_the_value_of_a_narrowed_job_counts_as_changed() {
    #[system]
    fn team_one(mut jobs: Jobs<Copy>) {
        jobs.with_shared(Team(1)).parallel(Copy);
    }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((TeamOneSystem,)));
    let recruit = world.spawn((A(5), B(0), Team(0)));
    schedule.update(&mut world, 0.0).unwrap();
    world.set(recruit, Team(1)).unwrap();
    schedule.update(&mut world, 0.0).unwrap();
    assert_eq!(world.get(recruit), Some(&B(5)));
}

#[test]
fn touched_rows_are_exact_whoever_else_reads_them() {
    #[derive(Component)]
    #[component(track_rows)]
    struct Tracked;
    #[system]
    fn count_touched(all: Query<&Tracked>) {
        log(all.chunks().map(|(chunk, _)| chunk.touched::<Tracked>().len()).sum::<usize>());
    }
    let (mut world, mut game, mut follower) = (
        World::with_threads(1),
        schedule_of((CountTouchedSystem,)),
        schedule_of((CountTouchedSystem,)),
    );
    let ids = world.spawn_batch((0..100).map(|_| Tracked));
    follower.follow(&mut world).unwrap();
    assert_eq!(frame(&mut game, &mut world, 0.0), "100 100");
    for count in [1, 2, 7] {
        for &id in &ids[count..2 * count] {
            world.set(id, Tracked).unwrap();
            follower.follow(&mut world).unwrap();
            assert_eq!(take_log(), "1");
        }
        assert_eq!(frame(&mut game, &mut world, 0.0), count.to_string());
    }
}

#[test]
fn a_job_that_a_panic_skipped_sees_the_change_later() {
    #[system(once)]
    fn stumble(time: Time, _first: Query<&mut B>) {
        assert!(time.delta() == 0.0, "stumbled");
    }
    #[system(parallel, filter = Changed<A>)]
    fn copy(a: &A, b: &mut B) {
        b.0 = a.0;
    }
    for mut world in worlds() {
        let (entity, mut schedule) =
            (world.spawn((A(0), B(0))), schedule_of((StumbleSystem, CopySystem)));
        schedule.update(&mut world, 0.0).unwrap();
        world.set(entity, A(7)).unwrap();
        assert_panics(|| schedule.update(&mut world, 0.1), &["stumbled"]);
        schedule.update(&mut world, 0.0).unwrap();
        assert_eq!(world.get(entity), Some(&B(7)));
    }
}
