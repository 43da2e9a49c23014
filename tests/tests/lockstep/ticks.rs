//! Ticks that the program drives, and pauses.

use crate::common::*;

struct Push(u32);

#[system(group = FixedStep)]
fn push(pushes: Events<Push>, mut count: Single<&mut Count>) {
    count.0 = 10 * count.0 + pushes.iter().map(|push| push.0).sum::<u32>();
}

#[test]
fn a_tick_runs_its_group_alone_and_a_frame_none_of_it() {
    #[system(group = Presentation)]
    fn draw(mut seen: Single<&mut Selected>, time: Time, own: Overstep<FixedStep>) {
        assert_eq!(time.overstep(), own.get());
        seen.0 += (100.0 * own.get()) as u32;
    }
    let (mut world, mut schedule) = driven((PushSystem, DrawSystem));
    let unit = world.spawn((Count(1), Selected(0)));
    tick(&mut schedule, &mut world);
    let checksum = world.checksum();
    assert_eq!((counts(&mut world), world.get(unit)), (vec![10], Some(&Selected(0))));

    schedule.set_overstep::<FixedStep>(0.25);
    (0..3).for_each(|_| schedule.update(&mut world, 0.3).unwrap());
    assert_eq!((world.checksum(), world.get(unit)), (checksum, Some(&Selected(75))));
    assert_eq!(schedule.time_of::<FixedStep>().tick(), 1);
}

#[test]
fn a_pause_stops_the_time_and_keeps_the_orders() {
    let (mut world, mut schedule) = driven((PushSystem,));
    world.spawn(Count(0));
    tick(&mut schedule, &mut world);
    schedule.set_enabled::<FixedStep>(false);
    for amount in [3, 4] {
        world.send(Push(amount));
        assert!(!schedule.tick::<FixedStep>(&mut world).unwrap());
        (0..3).for_each(|_| schedule.update(&mut world, 0.2).unwrap());
    }
    tick(schedule.set_enabled::<FixedStep>(true), &mut world);
    let time = schedule.time_of::<FixedStep>();
    assert_eq!(
        (counts(&mut world), time.tick(), time.elapsed()),
        (vec![7], 2, f64::from(time.delta()))
    );
}

#[test]
fn a_system_that_is_switched_off_misses_what_is_sent_meanwhile() {
    let (mut world, mut schedule) = driven((PushSystem,));
    world.spawn(Count(0));
    tick(&mut schedule, &mut world);
    schedule.set_enabled::<PushSystem>(false);
    world.send(Push(3));
    tick(&mut schedule, &mut world);
    schedule.set_enabled::<PushSystem>(true);
    world.send(Push(4));
    tick(&mut schedule, &mut world);
    assert_eq!(counts(&mut world), [4]);
}

#[test]
fn a_command_of_the_simulation_for_a_point_of_the_frame_plays_within_its_tick() {
    #[system(group = FixedStep)]
    fn breed(mut commands: Commands<BeginSimulation>) {
        commands.spawn(Count(1));
    }
    let (mut world, mut schedule) = driven((BreedSystem,));
    (0..2).for_each(|_| tick(&mut schedule, &mut world));
    assert_eq!(counts(&mut world), [1, 1]);
}

#[test]
fn a_group_that_frames_have_ticked_is_not_ticked_by_hand() {
    let (mut world, mut schedule) = (World::with_threads(1), Schedule::new());
    schedule.update(&mut world, 0.1).unwrap();
    assert_fails(
        schedule.tick::<FixedStep>(&mut world),
        ErrorKind::InvalidSchedule,
        &["`FixedStep`", "call `drive`"],
    );
}

#[derive(States, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[states(save = "border.phase")]
enum Phase {
    Lobby,
    Battle,
}

#[test]
fn on_enter_does_not_see_the_frames_clock() {
    #[system(on_enter = Phase::Battle)]
    fn begin(time: Time, mut commands: Commands) {
        commands.spawn(Count(time.tick() as u32));
    }
    let play = |frames: u32| {
        let (mut world, mut schedule) = driven((BeginSystem,));
        world.set_state(Phase::Lobby);
        tick(&mut schedule, &mut world);
        (0..frames).for_each(|_| schedule.update(&mut world, 0.01).unwrap());
        world.set_state(Phase::Battle);
        tick(&mut schedule, &mut world);
        counts(&mut world)
    };
    assert_eq!(play(0), play(5));
}

#[test]
fn a_hook_that_on_create_causes_does_not_see_the_frames_clock() {
    #[derive(Component, Clone)]
    #[component(on_insert = stamp)]
    struct Born(u64);
    fn stamp(born: &mut Born, _: Entity, hook: Hook) {
        born.0 = hook.time().tick();
    }
    #[system(group = FixedStep)]
    impl Setup {
        fn on_create(&mut self, mut commands: Commands) {
            commands.spawn(Born(0));
        }
        fn update(&mut self) {}
    }
    struct Setup;
    let play = |frames: u32| {
        let (mut world, mut schedule) = driven((Setup,));
        (0..frames).for_each(|_| schedule.update(&mut world, 0.01).unwrap());
        tick(&mut schedule, &mut world);
        world.checksum()
    };
    assert_eq!(play(0), play(5));
}

#[test]
fn a_state_that_is_set_between_ticks_changes_after_the_same_inputs() {
    struct Order;
    #[system(on_enter = Phase::Battle)]
    fn begin(orders: Events<Order>, mut commands: Commands) {
        commands.spawn(Count(orders.len() as u32));
    }
    let play = |frames: u32| {
        let (mut world, mut schedule) = driven((BeginSystem,));
        world.set_state(Phase::Lobby);
        tick(&mut schedule, &mut world);
        world.send(Order);
        (0..frames).for_each(|_| schedule.update(&mut world, 0.01).unwrap());
        world.set_state(Phase::Battle);
        tick(&mut schedule, &mut world);
        counts(&mut world)
    };
    assert_eq!(play(0), play(2));
}

#[test]
fn a_frame_with_no_tick_does_not_change_a_state_of_the_simulation() {
    #[system(on_enter = Phase::Battle)]
    fn begin(mut commands: Commands) {
        commands.spawn(Count(1));
    }
    let (mut world, mut schedule) = driven((BeginSystem,));
    world.set_state(Phase::Lobby);
    tick(&mut schedule, &mut world);
    let checksum = world.set_state(Phase::Battle).checksum();
    schedule.update(&mut world, 0.01).unwrap();
    assert_eq!(world.checksum(), checksum);
}
