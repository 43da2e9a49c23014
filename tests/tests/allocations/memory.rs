//! Memory stays level in a steady game, and that of a spike can be given back.

use std::sync::{Arc, Barrier};

use ecs_core::prelude::*;
use stats_alloc::Region;

use crate::ALLOCATOR;

#[derive(Component)]
struct Load(u32);

#[derive(Component, PartialEq, Eq, Hash)]
#[component(shared)]
struct Cell(u32);

struct Tick(#[expect(dead_code)] u32);

#[system]
fn emit(load: Single<&Load>, mut ticks: Emit<Tick>) {
    (0..load.0).for_each(|number| ticks.send(Tick(number)));
}

#[system]
fn listen(ticks: Events<Tick>) {
    std::hint::black_box(ticks.len());
}

/// How many bytes `work` leaves allocated.
fn kept_by(work: impl FnOnce()) -> isize {
    let region = Region::new(ALLOCATOR);
    work();
    let change = region.change();
    change.bytes_allocated as isize - change.bytes_deallocated as isize
}

/// What the test harness may hold meanwhile, and the records of a few types.
const SLACK: isize = 32 * 1024;

fn game(load: u32) -> (World, Schedule) {
    let (mut world, mut schedule) = (World::with_threads(1), Schedule::new());
    world.spawn(Load(load));
    schedule.add_all((EmitSystem, ListenSystem));
    schedule.update(&mut world, 0.01).unwrap();
    (world, schedule)
}

#[test]
fn a_large_and_many_small_senders_keep_memory_level() {
    let _turn = crate::take_turn();
    let (mut world, mut schedule) = game(20_000);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut frames = |count| {
        for _ in 0..count {
            (0..rng.u32(..50)).for_each(|number| world.send(Tick(number)));
            schedule.update(&mut world, 0.01).unwrap();
        }
    };
    frames(10);
    let growth = kept_by(|| frames(100));
    assert!(growth < SLACK, "{growth} bytes");
}

#[test]
fn systems_that_run_alone_and_send_nothing_leave_nothing_behind() {
    let _turn = crate::take_turn();
    let mut world = World::with_threads(1);
    world.spawn(Load(0));
    let mut runs = |count| {
        for _ in 0..count {
            world.run_system(EmitSystem).unwrap();
            world.run_system(ListenSystem).unwrap();
        }
    };
    runs(10);
    let growth = kept_by(|| runs(3000));
    assert!(growth < SLACK, "{growth} bytes");
}

/// Checks that `shrink_to_fit` leaves nothing of `spike` but the slots of its entities.
#[track_caller]
fn assert_comes_back(entities: isize, spike: impl FnOnce(&mut World)) {
    let _turn = crate::take_turn();
    let (mut world, mut schedule) = game(1);
    let kept = kept_by(|| {
        spike(&mut world);
        (0..2).for_each(|_| schedule.update(&mut world, 0.01).unwrap());
        world.select::<Without<Load>>().despawn().unwrap();
        world.shrink_to_fit();
        schedule.update(&mut world, 0.01).unwrap();
    });
    assert!(kept < SLACK + 16 * entities, "{kept} bytes");
}

#[test]
fn memory_of_a_spike_of_events_comes_back() {
    assert_comes_back(0, |world| (0..100_000).for_each(|number| world.send(Tick(number))));
}

#[test]
fn memory_of_a_spike_of_commands_comes_back() {
    #[derive(Component)]
    struct Debris([u64; 4]);

    #[system]
    fn explode(mut commands: Commands) {
        (0..20_000).for_each(|_| _ = commands.spawn(Debris([0; 4])));
    }

    assert_comes_back(20_000, |world| world.run_system(ExplodeSystem).unwrap());
}

#[test]
fn memory_of_past_shared_values_comes_back() {
    assert_comes_back(20_000, |world| (0..20_000).for_each(|number| _ = world.spawn(Cell(number))));
}

#[test]
fn small_and_large_runs_of_one_job_keep_memory_level() {
    struct Burst(u32);
    #[job(once)]
    impl Burst {
        fn execute(
            &self,
            target: Single<Entity, With<Load>>,
            mut ticks: Emit<Tick>,
            mut commands: Commands,
        ) {
            (0..self.0).for_each(|number| ticks.send(Tick(number)));
            (0..self.0 / 8).for_each(|_| commands.set(*target, Load(0)));
        }
    }
    #[system]
    fn vary(time: Time, mut jobs: Jobs<Burst>) {
        (0..time.tick() * 23 % 61).for_each(|_| _ = jobs.single(Burst(8)));
        jobs.single(Burst(16_000));
    }

    let _turn = crate::take_turn();
    let (mut world, mut schedule) = game(0);
    schedule.add(VarySystem);
    let mut frames = |count| (0..count).for_each(|_| schedule.update(&mut world, 0.01).unwrap());
    let early = kept_by(|| frames(15));
    let growth = kept_by(|| frames(60));
    assert!(growth < early / 2, "{early} bytes, and then {growth} more");
}

#[test]
fn events_that_run_system_has_read_do_not_pile_up() {
    let _turn = crate::take_turn();
    let mut world = World::with_threads(1);
    world.spawn(Load(10));
    let mut runs = |count| {
        for _ in 0..count {
            world.run_system(EmitSystem).unwrap();
            world.run_system(ListenSystem).unwrap();
        }
    };
    runs(300);
    let growth = kept_by(|| runs(1000));
    assert!(growth < SLACK, "{growth} bytes");
}

#[test]
fn memory_of_a_spike_of_overlapping_jobs_comes_back() {
    struct Wait(Arc<Barrier>, bool);
    #[job(once)]
    impl Wait {
        fn execute(&self, _load: Single<&mut Load>) {
            if self.1 {
                self.0.wait();
            }
        }
    }

    let _turn = crate::take_turn();
    let (mut world, barrier) = (World::with_threads(2), Arc::new(Barrier::new(2)));
    world.spawn(Load(0));
    let spike = kept_by(|| {
        (0..500)
            .for_each(|number| _ = world.jobs().single(Wait(Arc::clone(&barrier), number == 0)));
        barrier.wait();
        world.complete_jobs().unwrap();
    });
    let freed = -kept_by(|| world.shrink_to_fit());
    assert!(freed > spike * 9 / 10, "{freed} of {spike} bytes");
}
