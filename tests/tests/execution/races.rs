//! Programs whose result could come to depend on timing, or that could wait for themselves.

use std::sync::{Arc, Mutex};

use ecs_core::prelude::*;
use ecs_core::{ErrorKind, QueryBuilder};

use crate::execution::support::{A, B, Gate, Lit, assert_fails, assert_panics, schedule_of};

#[derive(Component)]
#[component(enableable)]
#[write_group(A)]
struct OverridesA;

struct Flip;

#[job]
impl Flip {
    fn execute(&self, mut bit: EnabledMut<OverridesA>) {
        bit.toggle();
    }
}

struct Visit;

#[job]
impl Visit {
    fn execute(&self, _: &A) {}
}

#[test]
fn a_write_group_cannot_be_tested_while_a_job_flips_a_member() {
    #[system]
    fn racing(_stock: Query<&mut A, WriteGroups>, _flips: Jobs<Flip>) {}
    #[system]
    fn calm(_all: Query<&mut A>, _flips: Jobs<Flip>) {}

    let mut world = World::with_threads(1);
    let parts = ["`_flips` (job `Flip`) writes the enabled bit of `OverridesA`", "`_stock`"];
    assert_fails(world.run_system(RacingSystem), ErrorKind::AccessConflict, &parts);
    world.run_system(CalmSystem).unwrap();
}

#[test]
fn a_built_query_cannot_test_bits_that_a_borrowed_branch_writes() {
    #[system]
    fn racing(_bits: OneOf<(Query<EnabledMut<Lit>>, Time)>, mut jobs: Jobs<Visit>) {
        jobs.with_query(&QueryBuilder::new().all::<With<Lit>>().build()).single(Visit);
    }
    #[system]
    fn in_turn(mut both: OneOf<(Query<EnabledMut<Lit>>, Jobs<Visit>)>) {
        both.second().with_query(&QueryBuilder::new().all::<With<Lit>>().build()).single(Visit);
    }

    assert_panics(|| World::with_threads(1).run_system(RacingSystem), &["with_query", "Lit"]);
    World::with_threads(1).run_system(InTurnSystem).unwrap();
}

#[test]
fn a_built_query_cannot_test_a_write_group_whose_member_the_system_flips() {
    struct Write;
    #[job]
    impl Write {
        fn execute(&self, _: &mut A) {}
    }
    #[system]
    fn racing(_bits: Query<EnabledMut<OverridesA>>, mut jobs: Jobs<Write>) {
        jobs.with_query(&QueryBuilder::new().all::<WriteGroups>().build()).single(Write);
    }
    #[system]
    fn calm(_bits: Query<EnabledMut<OverridesA>>, mut jobs: Jobs<Write>) {
        jobs.with_query(&QueryBuilder::new().all::<With<B>>().build()).single(Write);
    }

    let parts = ["with_query", "the write group of A"];
    assert_panics(|| World::with_threads(1).run_system(RacingSystem), &parts);
    World::with_threads(1).run_system(CalmSystem).unwrap();
}

#[test]
fn a_job_cannot_have_two_ways_to_write_one_bit() {
    #[system(single)]
    fn flip<T: Component + ecs_core::Enableable>(_first: EnabledMut<Lit>, _second: EnabledMut<T>) {}

    let mut world = World::with_threads(1);
    let parts = ["`_first` writes the enabled bit of `Lit` while `_second` writes it too"];
    assert_fails(world.run_system(FlipSystem::<Lit>::default()), ErrorKind::AccessConflict, &parts);
    world.run_system(FlipSystem::<OverridesA>::default()).unwrap();
}

#[test]
fn a_change_test_needs_the_enabled_bit_that_also_stamps_the_version() {
    let mut world = World::with_threads(1);
    let entity = world.spawn(Lit);
    let blind = || world.query::<&Lit, IgnoreEnabled>().changed::<Lit>(entity);
    assert_panics(blind, &["Option<Enabled<Lit>>"]);
    assert!(world.query::<(&Lit, Option<Enabled<Lit>>), IgnoreEnabled>().changed::<Lit>(entity));
}

#[test]
fn distinct_refuses_a_filter_that_its_own_writes_would_change() {
    let mut world = World::with_threads(1);
    let mut query = world.query::<&mut A, Or<(Changed<A>, With<Lit>)>>();
    assert_panics(|| drop(query.distinct()), &["`Changed<A>` inside `Or`"]);

    let changed = QueryBuilder::new().all::<Changed<A>>().build();
    let either = QueryBuilder::new().any::<Changed<A>>().any::<With<Lit>>().build();
    for built in [either, changed.or(&QueryBuilder::new().all::<With<Lit>>().build())] {
        let mut query = world.query_with::<&mut A>(&built);
        assert_panics(|| drop(query.distinct()), &["`Changed<A>` inside `Or`"]);
    }
    drop(world.query_with::<&mut A>(&changed).distinct());
}

#[test]
fn playback_shows_no_trace_of_the_batches() {
    #[system(parallel)]
    fn breed(_: &A, mut commands: Commands) {
        commands.spawn(B(0));
    }
    #[system(parallel)]
    fn botch(_: &A, mut commands: Commands) {
        commands.spawn((B(0), B(1)));
    }

    for threads in [1, 2, 4] {
        let mut world = World::with_threads(threads);
        world.spawn_batch((0..1000).map(A));
        let error = schedule_of((BreedSystem, BotchSystem)).update(&mut world, 0.0).unwrap_err();
        assert_eq!((world.structure_counter::<B>(), error.iter().count()), (1000, 1000));
    }
}

#[test]
fn a_job_drops_its_single_once_per_call() {
    #[aspect]
    struct Counted<'a> {
        drops: &'a mut B,
    }
    impl Drop for Counted<'_> {
        fn drop(&mut self) {
            self.drops.0 += 1;
        }
    }
    #[system(single)]
    fn touch(_: &A, _counted: Single<Counted>) {}

    let mut world = World::with_threads(1);
    world.spawn_batch((0..3).map(A));
    world.spawn(B(0));
    world.run_system(TouchSystem).unwrap();
    assert_eq!(world.single::<B>().unwrap(), &B(3));
}

struct Reenter(Arc<Mutex<Option<World>>>, fn(&mut Option<World>), Gate);

#[job(once)]
impl Reenter {
    fn execute(&self) {
        self.2.wait();
        (self.1)(&mut self.0.lock().unwrap());
    }
}

fn reenter(action: fn(&mut Option<World>)) -> Arc<Mutex<Option<World>>> {
    let (shared, gate) = (Arc::new(Mutex::new(None)), Gate::default());
    let mut world = World::with_threads(2);
    let handle = world.jobs().single(Reenter(Arc::clone(&shared), action, gate.clone()));
    *shared.lock().unwrap() = Some(world);
    gate.open();
    handle.complete();
    shared
}

#[test]
fn a_job_that_waits_for_its_own_world_panics_instead_of_hanging() {
    let spawn = |world: &mut Option<World>| _ = world.as_mut().unwrap().spawn(A(0));
    assert_panics(
        || reenter(spawn),
        &["job `Reenter`", "cannot wait for the jobs of its own world"],
    );
}

#[test]
fn a_job_can_drop_its_own_world() {
    assert!(reenter(|world| *world = None).lock().unwrap().is_none());
}
