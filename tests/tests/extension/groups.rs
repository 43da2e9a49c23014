//! `#[derive(Param)]`.

use ecs_core::prelude::*;
use ecs_core::{ErrorKind, QueryData};

#[derive(Component, Clone)]
struct Health(u32);

#[derive(Component, Clone)]
struct Rules(u32);

#[derive(Component, Clone)]
struct Offspring(Entity);

#[derive(Resource, Clone, Default)]
struct Score(usize);

struct Died;

#[derive(Param)]
struct Reaper<'w> {
    rules: Single<'w, &'w Rules>,
    commands: Commands<'w>,
    deaths: Emit<'w, Died>,
}

#[system(parallel, no_bootstrap)]
fn reap(entity: Entity, health: &Health, mut reaper: Reaper) {
    if health.0 < reaper.rules.0 {
        reaper.commands.despawn(entity);
        reaper.deaths.send(Died);
    }
}

#[derive(Param)]
struct Frames<'w>(Local<'w, u32>, Time);

#[derive(Param)]
struct Keeper<'w> {
    frames: Frames<'w>,
    deaths: Events<'w, Died>,
    score: ResMut<'w, Score>,
    rules: Query<'w, &'static mut Rules>,
}

#[system(no_bootstrap)]
fn keep(mut keeper: Keeper) {
    *keeper.frames.0 += 1;
    assert_eq!(u64::from(*keeper.frames.0), keeper.frames.1.tick());
    keeper.score.0 += keeper.deaths.len();
    keeper.rules.iter_mut().for_each(|rules| rules.0 += 10);
}

#[test]
fn fields_work_as_parameters_do_and_roll_back() {
    for threads in [1, 4] {
        let (mut world, mut schedule) = (World::with_threads(threads), Schedule::new());
        world.init_resource::<Score>().spawn(Rules(10));
        world.spawn_batch((0..5000).map(|i| Health(i % 100)));
        schedule.add_all((ReapSystem, KeepSystem)).update(&mut world, 0.0).unwrap();
        let snapshot = schedule.snapshot(&mut world).unwrap();
        for _ in 0..2 {
            (0..2).for_each(|_| schedule.update(&mut world, 0.0).unwrap());
            assert_eq!((world.resource::<Score>().unwrap().0, world.len()), (1500, 3501));
            schedule.restore(&mut world, &snapshot).unwrap();
        }
    }
}

#[test]
fn single_in_a_group_holds_its_system_back_by_name() {
    let error = World::new().run_system(ReapSystem).unwrap_err();
    assert!(error.message().contains("no entity matches `rules`"), "{error}");
}

#[system(parallel, no_bootstrap)]
fn breed(offspring: &mut Offspring, mut reaper: Reaper) {
    offspring.0 = reaper.commands.spawn(Health(1));
}

#[test]
fn id_that_a_job_gets_through_a_group_is_real() {
    let mut world = World::with_threads(4);
    world.spawn(Rules(0));
    let parents = world.spawn_batch((0..1000).map(|_| Offspring(Entity::NULL)));
    world.run_system(BreedSystem).unwrap();
    assert!(parents.iter().all(|&it| world.has::<Health>(world.get::<Offspring>(it).unwrap().0)));
}

#[derive(Param)]
struct InTurn<'w> {
    health: OneOf<'w, (Jobs<'w, HealSystem>, (Query<'w, &'w Health>, ResMut<'w, Score>))>,
    state: SystemState<'w>,
}

#[system(parallel, no_bootstrap)]
fn heal(health: &mut Health) {
    health.0 += 1;
}

#[system(no_bootstrap)]
fn heal_and_count(mut both: InTurn) {
    both.health.first().parallel(HealSystem);
    let (health, mut score) = both.health.second();
    score.0 += health.iter().map(|health| health.0 as usize).sum::<usize>();
    both.state.set_enabled(false);
}

#[test]
fn group_in_a_system_can_hold_what_only_systems_have() {
    let (mut world, mut schedule) = (World::with_threads(4), Schedule::new());
    world.init_resource::<Score>().spawn_batch((0..9000).map(|_| Health(1)));
    schedule.add(HealAndCountSystem);
    (0..2).for_each(|_| schedule.update(&mut world, 0.0).unwrap());
    assert_eq!(world.resource::<Score>().unwrap().0, 18_000);
}

#[derive(Param)]
struct Pair<'w, A: QueryData, B: QueryData> {
    _first: Query<'w, A>,
    _second: OneOf<'w, (Query<'w, B>, Time)>,
}

#[system]
fn pair<A: QueryData, B: QueryData>(_pair: Pair<A, B>) {}

#[derive(Param)]
struct Exclusive<'w, T: Component> {
    _world: &'w mut World,
    _query: Query<'w, Entity, With<T>>,
}

#[system]
fn exclusive<T: Component>(_all: Exclusive<T>) {}

#[system(single)]
fn job_with_jobs<T: Component>(_: &T, _both: InTurn) {}

#[test]
fn conflicts_in_generic_groups_are_refused_when_they_are_bound() {
    let mut world = World::new();
    world.run_system(PairSystem::<&mut Health, &Rules>::default()).unwrap();
    for (result, expected) in [
        (
            world.run_system(PairSystem::<&mut Health, &Health>::default()),
            "`_pair._first` writes `Health` while `_pair._second` reads it",
        ),
        (
            world.run_system(ExclusiveSystem::<Health>::default()),
            "one part of `_all` borrows the whole world",
        ),
        (world.run_system(JobWithJobsSystem::<Rules>::default()), "`_both` is or holds `Jobs`"),
    ] {
        let error = result.unwrap_err();
        assert!(
            error.kind() == ErrorKind::AccessConflict && error.message().contains(expected),
            "{error}"
        );
    }
}
