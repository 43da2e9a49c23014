//! Run conditions, and the reasons that `explain` gives.

use ecs_core::ErrorKind;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use super::support::{A, B, assert_fails, assert_mentions, frame, log, loggers, schedule_of};
use super::{FRAME, worlds};

#[derive(Resource, Clone)]
struct Power(bool);

#[derive(States, Clone, Copy, Debug, PartialEq)]
enum Mode {
    Playing,
    Paused,
}

fn has_power(world: &World) -> bool {
    world.resource::<Power>().is_ok_and(|power| power.0)
}

#[system_group(run_if = has_power)]
struct Factory;

loggers! {
    lamp(run_if = has_power);
    press(group = Factory);
    both(run_if = has_power, run_if = |world| world.query_ref::<&A, With<B>>().count() > 0);
    needs_a(require = A);
    tick(group = FixedStep);
}

#[test]
fn every_condition_of_a_system_and_of_its_group_must_hold() {
    for mut world in worlds() {
        let mut schedule = schedule_of((LampSystem, PressSystem, BothSystem));
        let mut with = |world: &mut World, power| {
            world.insert_resource(Power(power));
            frame(&mut schedule, world, FRAME)
        };
        (0..3).for_each(|_| assert_eq!(with(&mut world, true), "lamp press"));
        assert_eq!(with(&mut world, false), "");
        world.spawn((A(0), B(0)));
        assert_eq!(with(&mut world, true), "lamp press both");
    }
}

#[test]
fn a_condition_sees_what_earlier_jobs_wrote() {
    #[system(parallel)]
    fn count(a: &mut A) {
        a.0 += 1;
    }
    #[system(run_if = |world| world.query_ref::<&A, ()>().iter().all(|a| a.0 % 2 == 1))]
    fn odd() {
        log("odd");
    }
    for mut world in worlds() {
        world.spawn_batch(vec![A(0); 5000]);
        let mut schedule = schedule_of((CountSystem, OddSystem));
        assert_eq!([(); 3].map(|()| frame(&mut schedule, &mut world, FRAME)), ["odd", "", "odd"]);
    }
}

#[test]
fn a_condition_in_a_fixed_step_sees_fresh_matrices_at_any_frame_rate() {
    #[system(parallel, group = FixedStep)]
    fn climb(transform: &mut LocalTransform) {
        transform.position.y += 1.0;
    }
    fn is_at_two(world: &World) -> bool {
        world.single::<LocalToWorld>().is_ok_and(|matrix| matrix.position().y == 2.0)
    }
    #[system(group = FixedStep, run_if = is_at_two)]
    fn arrive(time: Time) {
        log(time.tick());
    }
    for (frames, delta) in [(5, 0.0625), (2, 0.25)] {
        let (mut world, mut schedule) = (World::new(), schedule_of((ClimbSystem, ArriveSystem)));
        schedule.add_all(TransformSystems).set_step::<FixedStep>(0.0625);
        world.spawn(LocalTransform::IDENTITY);
        assert_eq!(
            String::from_iter((0..frames).map(|_| frame(&mut schedule, &mut world, delta))),
            "3"
        );
    }
}

#[test]
fn a_held_system_is_stopped_and_keeps_only_the_events_from_before() {
    struct Reader;
    #[system(in_state = Mode::Playing)]
    impl Reader {
        fn on_start(&mut self) {
            log("start");
        }
        fn update(&mut self, events: Events<u64>) {
            events.iter().for_each(log);
        }
        fn on_stop(&mut self) {
            log("stop");
        }
    }
    #[system(after = Reader)]
    fn send(time: Time, mut emit: Emit<u64>) {
        if time.tick() < 5 {
            emit.send(time.tick());
        }
    }
    let (mut world, mut schedule) = (World::new(), schedule_of((Reader, SendSystem)));
    let modes =
        [Mode::Playing, Mode::Playing, Mode::Paused, Mode::Paused, Mode::Paused, Mode::Playing];
    let logs = modes.map(|mode| frame(&mut schedule, world.set_state(mode), FRAME));
    assert_eq!(logs, ["start", "1", "stop", "", "", "start 2"]);
}

#[test]
fn a_pause_of_the_whole_simulation_can_be_ended_by_a_command() {
    #[system(group = Initialization)]
    fn toggle(keys: Events<char>, mode: Res<State<Mode>>, mut commands: Commands) {
        if !keys.is_empty() {
            commands.set_state(if *mode == Mode::Paused { Mode::Playing } else { Mode::Paused });
        }
    }
    for mut world in worlds() {
        let mut schedule = schedule_of((ToggleSystem, TickSystem));
        schedule.configure::<Simulation>().in_state(Mode::Playing);
        world.set_state(Mode::Playing);
        let logs = [true, false, true, false].map(|is_pressed| {
            is_pressed.then(|| world.send('p'));
            frame(&mut schedule, &mut world, FRAME)
        });
        assert_eq!(logs, ["tick", "", "", "tick"]);
    }
}

#[test]
fn explain_says_why_each_member_did_not_run() {
    #[system]
    fn lonely(_hero: Single<&B>) {}
    #[system(in_state = Mode::Playing)]
    fn walk() {}
    #[system]
    fn drain(_power: Res<Power>) {}

    let mut schedule = schedule_of((LampSystem, PressSystem, NeedsASystem, TickSystem));
    schedule.add_all((LonelySystem, WalkSystem, DrainSystem));
    assert!(!schedule.explain().contains("did not run"));
    let mut world = World::new();
    world.set_state(Mode::Paused);
    (0..2).for_each(|_| assert!(schedule.update(&mut world, 0.001).is_err()));
    assert_mentions(
        &schedule.explain(),
        &[
            "lamp: did not run, as `run_if = has_power` does not hold",
            "Factory: did not run, as `run_if = has_power` does not hold",
            "press: did not run, as `Factory` did not",
            "needs_a: did not run, as no entity has what it requires: `With<A>`",
            "FixedStep: did not run, as no tick was due",
            "lonely: did not run, as no entity matches `_hero`",
            "walk: did not run, as `in_state = Mode::Playing` does not hold",
            "drain: did not run, as it had a fault",
        ],
    );

    world.set_state(Mode::Playing).insert_resource(Power(true));
    world.spawn((A(0), B(0)));
    frame(&mut schedule, &mut world, FRAME);
    let text = schedule.explain();
    assert!(
        !text.contains("did not run") && text.contains("lamp: needs `run_if = has_power`"),
        "{text}"
    );
}

#[test]
fn run_system_names_the_condition_that_failed() {
    let result = World::new().run_system(LampSystem);
    assert_fails(
        result,
        ErrorKind::SystemSkipped,
        &["`lamp` did not run: `run_if = has_power` does not"],
    );
}
