//! `follow`, `run_system` and `remove` leave alone what belongs to the schedule that updates.

use ecs_core::prelude::*;
use ecs_core::{Systems, VariableRate};

use crate::execution::support::*;

#[system]
fn listen(events: Events<u32>) {
    events.iter().for_each(log);
}

/// Records an `A(1)` for the point that comes first in a frame, though its parameter names the last.
struct Spawn;

#[job(once)]
impl Spawn {
    fn execute(&self, mut commands: Commands) {
        commands.spawn(A(1));
    }
}

#[system]
fn guest(mut jobs: Jobs<Spawn>, mut commands: Commands) {
    jobs.record_at::<BeginInitialization>().single(Spawn);
    commands.spawn(A(2));
}

fn start(systems: impl Systems) -> (World, Schedule) {
    (World::with_threads(2), schedule_of(systems))
}

#[test]
fn a_follower_sees_the_clock_and_leaves_the_simulation_as_it_is() {
    #[system(group = FixedStep)]
    fn breed(time: Time, mut commands: Commands<BeginSimulation>) {
        commands.spawn(A(time.tick() as usize));
    }
    #[system]
    fn draw(time: Time, drawn: Query<&A>, _: Commands<BeginSimulation>) {
        log(format!("{}@{}", drawn.count(), time.overstep()));
    }
    let play = |draws: usize| {
        let (mut world, mut simulation) = (World::with_threads(1), schedule_of((BreedSystem,)));
        simulation.set_step::<FixedStep>(0.5);
        let mut drawing = schedule_of((DrawSystem,));
        let checksums = Vec::from_iter((0..4).map(|_| {
            simulation.update(&mut world, 0.25).unwrap();
            (0..draws).for_each(|_| drawing.follow(&mut world).unwrap());
            world.checksum()
        }));
        (checksums, take_log())
    };
    let (unwatched, _) = play(0);
    assert_eq!(play(1), (unwatched.clone(), "0@0 1@0.5 1@0 2@0.5".to_owned()));
    assert_eq!(play(3).0, unwatched);
}

#[test]
fn a_guest_plays_all_its_own_commands_and_no_others() {
    let visits: [fn(&mut World); 2] = [
        |world| world.run_system(GuestSystem).unwrap(),
        |world| schedule_of((GuestSystem,)).follow(world).unwrap(),
    ];
    for visit in visits {
        let (mut world, mut schedule) = start(());
        world.jobs().single(Spawn);
        world.jobs().record_at::<BeginInitialization>().single(Spawn);
        visit(&mut world);
        let mut spawned = values(&mut world);
        spawned.sort();
        assert_eq!((spawned, world.time().tick()), (vec![1, 2], 0));
        frame(&mut schedule, &mut world, 0.0);
        assert_eq!(values(&mut world)[2..], [1, 1]);
    }
}

#[test]
fn only_an_update_frees_events() {
    loggers!(idle(););
    let (mut world, mut schedule) = start((IdleSystem,));
    frame(&mut schedule, &mut world, 0.0);
    world.send(7_u32);
    Schedule::new().follow(&mut world).unwrap();
    schedule.remove::<IdleSystem>(&mut world).unwrap();
    assert_eq!(frame(schedule.add(ListenSystem), &mut world, 0.0), "7");
}

#[test]
fn a_new_reader_misses_the_old_events_that_a_slow_one_keeps() {
    let (mut world, mut schedule) = start(());
    let mut slow = schedule_of((ListenSystem,));
    slow.follow(&mut world).unwrap();
    world.send(1_u32);
    frame(&mut schedule, &mut world, 0.0);
    world.send(2_u32);
    let snapshot = schedule.snapshot(&mut world).unwrap();
    frame(&mut schedule, &mut world, 0.0);
    schedule.restore(&mut world, &snapshot).unwrap();

    world.run_system(ListenSystem).unwrap();
    assert_eq!(take_log(), "2");
    slow.follow(&mut world).unwrap();
    assert_eq!(take_log(), "1 2");
}

#[test]
fn the_timed_groups_of_a_follower_run_on_after_a_restore() {
    loggers!(blink(group = VariableRate););
    let ((mut world, mut schedule), mut follower) = (start(()), schedule_of((BlinkSystem,)));
    let snapshot = schedule.snapshot(&mut world).unwrap();
    for _ in 0..2 {
        for _ in 0..3 {
            schedule.update(&mut world, 0.25).unwrap();
            follower.follow(&mut world).unwrap();
        }
        assert_eq!(take_log(), "blink blink blink");
        schedule.restore(&mut world, &snapshot).unwrap();
    }
}

#[test]
fn run_system_plays_points_in_the_order_that_they_were_first_recorded_for() {
    struct Setup;
    #[system]
    impl Setup {
        fn on_create(&mut self, mut commands: Commands) {
            commands.spawn(A(0));
        }
        fn update(&mut self, mut a: Commands<EndFixedStep>, mut b: Commands<BeginSimulation>) {
            b.select::<With<A>>().insert(A(2));
            a.select::<With<A>>().insert(A(1));
        }
        fn on_destroy(&mut self, mut commands: Commands) {
            commands.spawn(B(0));
        }
    }
    let mut world = World::with_threads(1);
    world.run_system(Setup).unwrap();
    assert_eq!(values(&mut world), [2]);
}

#[test]
fn a_follower_plays_its_leftovers_in_the_order_of_its_points() {
    #[system]
    fn late(mut second: Commands<BeginSimulation>, mut first: Commands<BeginInitialization>) {
        second.spawn(A(2));
        first.spawn(A(1));
    }
    let (mut world, mut follower) = start((LateSystem,));
    follower.follow(&mut world).unwrap();
    assert_eq!(values(&mut world), [1, 2]);
}

#[test]
fn a_paused_group_of_a_follower_misses_the_same_time_however_often_it_is_called() {
    #[system_group(fixed_step = 1.0)]
    struct Slow;
    loggers!(tick(group = Slow););
    for calls in [1, 4] {
        let ((mut world, mut schedule), mut follower) = (start(()), schedule_of((TickSystem,)));
        for turn in 0..=32 {
            schedule.update(&mut world, 0.125).unwrap();
            follower.set_enabled::<Slow>(turn % 2 == 0);
            (0..calls).for_each(|_| follower.follow(&mut world).unwrap());
        }
        assert_eq!(take_log(), "tick tick tick", "at once, and for 2 of the 4 seconds");
    }
}
