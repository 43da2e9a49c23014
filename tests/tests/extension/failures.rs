//! Parameters whose own code panics, or that ask for what cannot be had.

use std::cell::Cell;

use ecs_core::prelude::*;
use ecs_core::{Batches, ErrorKind, ItemOf};
use ecs_tests::assert_fails;

use super::panic_of;

thread_local! {
    static FAILS: Cell<bool> = const { Cell::new(false) };
}

fn failing(work: impl FnOnce()) -> String {
    FAILS.set(true);
    let message = panic_of(work);
    FAILS.set(false);
    message
}

#[derive(Component, Clone)]
struct Mark;

#[derive(Resource, Clone, Default)]
struct Gathered(usize);

struct Large(Vec<u64>);

impl Default for Large {
    fn default() -> Self {
        assert!(!FAILS.get(), "no default");
        Self(Vec::new())
    }
}

super::gathers! {
    Gather, Gathering: Large => ResMut<'static, Gathered>;

    fn end(&mut self, batches: Batches<'_, Large>, mut gathered: ItemOf<'_, Self::Output>) {
        gathered.0 = batches.map(|batch| batch.0.len()).sum();
    }

    fn recycle(batch: &mut Large) -> usize {
        batch.0.clear();
        batch.0.capacity() * size_of::<u64>()
    }
}

#[system(no_bootstrap)]
fn gather(gather: Gather) {
    gather.0.0.extend(0..10_000);
    assert!(!FAILS.get(), "no gathering");
}

#[test]
fn system_recovers_from_a_batch_that_could_not_be_made() {
    for (shrinks, cause) in [(true, "no default"), (false, "no gathering")] {
        let (mut world, mut schedule) = (World::with_threads(1), Schedule::new());
        world.init_resource::<Gathered>();
        schedule.add(GatherSystem).update(&mut world, 0.0).unwrap();
        if shrinks {
            world.shrink_to_fit();
        }
        assert_eq!(failing(|| _ = schedule.update(&mut world, 0.0)), cause);
        world.insert_resource(Gathered(0));
        schedule.update(&mut world, 0.0).unwrap();
        assert_eq!(world.resource::<Gathered>().unwrap().0, 10_000);
    }
}

struct GatherMarks;

#[job]
impl GatherMarks {
    fn execute(&self, _: &Mark, gather: Gather) {
        gather.0.0.push(0);
    }
}

#[test]
fn job_recovers_from_a_batch_that_could_not_be_made() {
    let mut world = World::with_threads(1);
    world.init_resource::<Gathered>().spawn_batch([Mark, Mark]);
    _ = world.jobs::<GatherMarks>();
    assert!(failing(|| _ = world.jobs().run(GatherMarks)).contains("no default"));
    world.jobs().run(GatherMarks);
    assert_eq!(world.resource::<Gathered>().unwrap().0, 2);
}

struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        assert!(std::thread::panicking(), "a bomb");
    }
}

#[system(no_bootstrap)]
fn record_then_fail(mut commands: Commands, mut events: Emit<u8>, mut bombs: Scratch<Bomb>) {
    if FAILS.get() {
        commands.spawn(Mark);
        events.send(7);
        bombs.push(Bomb);
    }
}

#[system(no_bootstrap)]
fn hear(events: Events<u8>, mut heard: ResMut<Gathered>) {
    heard.0 += events.len();
}

#[test]
fn panic_at_the_end_of_a_run_delivers_nothing_later() {
    let (mut world, mut schedule) = (World::with_threads(1), Schedule::new());
    world.init_resource::<Gathered>();
    schedule.add_all((RecordThenFailSystem, HearSystem));
    assert_eq!(failing(|| _ = schedule.update(&mut world, 0.0)), "a bomb");
    schedule.update(&mut world, 0.0).unwrap();
    assert_eq!((world.entities().count(), world.resource::<Gathered>().unwrap().0), (0, 0));
}

#[system(no_bootstrap)]
fn in_a_tuple(mut both: (Local<u32>, Time)) {
    *both.0 += 1;
}

#[derive(Param)]
struct Count<'w>(Local<'w, u32>);

#[system(no_bootstrap)]
fn as_advised(mut both: (Count, Time)) {
    *both.0.0 += 1;
}

#[test]
fn snapshot_says_how_to_show_that_a_nested_value_is_clone() {
    fn snapshot(system: impl ecs_core::System) -> Result<(), ecs_core::Error> {
        let (mut world, mut schedule) = (World::with_threads(1), Schedule::new());
        schedule.add(system).update(&mut world, 0.0)?;
        schedule.snapshot(&mut world).map(|_| ())
    }
    assert_fails(snapshot(InATupleSystem), ErrorKind::NotCloneable, &["#[derive(Param)]"]);
    snapshot(AsAdvisedSystem).unwrap();
}
