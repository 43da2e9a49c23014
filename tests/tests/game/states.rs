//! States: when they change, what runs then, and what goes with them.

use ecs_core::prelude::*;
use ecs_core::{Error, ErrorKind};
use ecs_transforms::{LocalToWorld, LocalTransform, Parent, TransformSystems};

use super::support::{A, assert_fails, assert_panics, frame, log, loggers, schedule_of, take_log};
use super::{FRAME, worlds};

#[derive(States, Clone, Copy, Debug, PartialEq)]
enum Screen {
    Title,
    Level(u8),
    Over,
}

#[derive(States, Clone, Copy, Debug, PartialEq)]
struct Music(bool);

loggers! {
    enter_title(on_enter = Screen::Title);
    exit_title(on_exit = Screen::Title);
    enter_level(on_enter = Screen::Level(_));
    exit_level(on_exit = Screen::Level(_));
    first_of_all(on_enter = Screen::Level(_), before = EnterLevelSystem);
    start_music(on_enter = Music(true));
    end_silence(on_exit = Music(false));
    play(in_state = Screen::Level(_));
    idle(in_state = Screen::Title | Screen::Over);
    draw(group = Presentation);
}

fn screens() -> Schedule {
    schedule_of((
        EnterLevelSystem,
        EnterTitleSystem,
        ExitLevelSystem,
        ExitTitleSystem,
        PlaySystem,
        IdleSystem,
    ))
}

#[test]
fn systems_follow_the_state_and_its_changes() {
    for mut world in worlds() {
        let mut schedule = screens();
        let mut after = |state| frame(&mut schedule, world.set_state(state), FRAME);
        assert_eq!(after(Screen::Title), "enter_title idle");
        assert_eq!(after(Screen::Title), "idle");
        assert_eq!(after(Screen::Level(1)), "exit_title enter_level play");
        assert_eq!(after(Screen::Level(2)), "exit_level enter_level play");
        assert_eq!(after(Screen::Over), "exit_level idle");
        let state = world.resource::<State<Screen>>().unwrap();
        assert_eq!((state.get(), state.previous()), (&Screen::Over, Some(&Screen::Level(2))));
    }
}

#[test]
fn last_request_counts_and_states_in_between_are_never_entered() {
    let (mut world, mut schedule) = (World::new(), screens());
    world.set_state(Screen::Title).set_state(Screen::Over).set_state(Screen::Level(1));
    assert_eq!(world.state(), Some(&Screen::Title));
    assert_eq!(frame(&mut schedule, &mut world, FRAME), "enter_level play");
}

#[test]
fn all_exits_run_before_any_enter_and_each_kind_keeps_its_order() {
    for mut world in worlds() {
        let mut schedule = screens();
        schedule.add_all((StartMusicSystem, EndSilenceSystem, FirstOfAllSystem));
        frame(&mut schedule, world.set_state(Screen::Title).set_state(Music(false)), FRAME);
        world.set_state(Screen::Level(1)).set_state(Music(true));
        let log = frame(&mut schedule, &mut world, FRAME);
        assert_eq!(log, "exit_title end_silence start_music first_of_all enter_level play");
    }
}

#[test]
fn a_jobs_request_is_met_at_its_playback_point() {
    #[system(parallel, in_state = Screen::Title)]
    fn start(a: &A, mut commands: Commands) {
        commands.set_state(Screen::Level((a.0 % 251) as u8));
    }
    for mut world in worlds() {
        world.set_state(Screen::Title).spawn_batch((0..2000).map(A));
        let mut schedule = screens();
        schedule.add_all((StartSystem, DrawSystem));
        assert_eq!(
            frame(&mut schedule, &mut world, FRAME),
            "enter_title idle exit_title enter_level draw"
        );
        assert_eq!(world.state(), Some(&Screen::Level((1999 % 251) as u8)));
    }
}

#[test]
fn scoped_entities_go_between_the_exits_and_the_enters() {
    #[system(on_exit = Screen::Title)]
    fn count_before(all: Query<&A>, mut commands: Commands) {
        log(all.count());
        commands.spawn((A(9), DespawnOnExit(Screen::Title)));
    }
    #[system(on_enter = Screen::Level(_))]
    fn count_after(all: Query<&A>, mut commands: Commands) {
        log(all.count());
        commands.spawn((A(9), DespawnOnExit(Screen::Level(1))));
    }
    for mut world in worlds() {
        let mut schedule = schedule_of((CountAfterSystem, CountBeforeSystem));
        let scope = DespawnOnExit(Screen::Title);
        let (logo, hidden) = (world.spawn((A(0), scope)), world.spawn((scope, Disabled)));
        let (child, prefab) = (world.spawn(Parent(logo)), world.spawn((scope, Prefab)));
        let early = world.spawn((A(1), DespawnOnExit(Screen::Level(1))));
        frame(&mut schedule, world.set_state(Screen::Title), FRAME);
        assert_eq!(frame(&mut schedule, world.set_state(Screen::Level(1)), FRAME), "2 1");
        let are_there = [logo, hidden, child, prefab, early].map(|it| world.contains(it));
        assert_eq!((are_there, world.len()), ([false, false, false, true, true], 3));
        frame(&mut schedule, world.set_state(Screen::Over), FRAME);
        assert_eq!(world.len(), 1);
    }
}

#[test]
fn a_change_can_ask_for_the_next_and_an_endless_chain_is_an_error() {
    #[system(on_enter = Screen::Level(_))]
    fn advance(screen: Res<State<Screen>>, mut commands: Commands) {
        match **screen {
            Screen::Level(2) => commands.set_state(Screen::Over),
            Screen::Level(number) => commands.set_state(Screen::Level(number ^ 1 | number & 4)),
            _ => unreachable!(),
        }
    }
    let (mut world, mut schedule) = (World::new(), screens());
    let log = frame(schedule.add(AdvanceSystem), world.set_state(Screen::Level(3)), FRAME);
    assert_eq!(log, "enter_level exit_level enter_level exit_level idle");
    let result = schedule.update(world.set_state(Screen::Level(4)), FRAME);
    assert_fails(result, ErrorKind::InvalidSchedule, &["still changing after 100 rounds"]);
    take_log();
}

#[test]
fn a_missing_state_is_one_error_for_each_member_that_names_it() {
    let error = screens().update(&mut World::new(), FRAME).unwrap_err();
    assert_eq!(error.iter().count(), 6, "{error}");
    let parts =
        ["system `play`: `in_state = Screen::Level(_)`", "`State<Screen>`", "world.set_state(..)"];
    assert_fails(Err::<(), _>(error), ErrorKind::MissingResource, &parts);
}

#[test]
fn ticks_stop_and_resume_at_the_same_one_at_any_frame_rate() {
    #[system_group(fixed_step = 0.125, in_state = Screen::Level(_))]
    struct Battle;
    #[system(group = Battle)]
    fn fight(time: Time, mut commands: Commands) {
        log(time.tick());
        match time.tick() {
            2 => commands.set_state(Screen::Level(2)),
            4 => commands.set_state(Screen::Over),
            _ => {}
        }
    }
    for delta in [0.0625, 0.125, 0.25, 1.0] {
        for mut world in worlds() {
            let mut schedule = schedule_of((FightSystem, EnterLevelSystem, ExitLevelSystem));
            schedule.set_max_delta(1.0);
            world.set_state(Screen::Level(1));
            (0..12).for_each(|_| schedule.update(&mut world, delta).unwrap());
            assert_eq!(
                take_log(),
                "enter_level 1 2 exit_level enter_level 3 4 exit_level",
                "{delta}"
            );
            let log = frame(&mut schedule, world.set_state(Screen::Level(1)), 0.125);
            assert_eq!(log, "enter_level 5", "the pause left ticks to catch up with at {delta}");
        }
    }
}

#[test]
fn a_restore_brings_back_the_state_its_request_and_what_has_been_entered() -> Result<(), Error> {
    for mut world in worlds() {
        let mut schedule = screens();
        world.set_state(Screen::Title).spawn(DespawnOnExit(Screen::Title));
        let unentered = schedule.snapshot(&mut world)?;
        frame(&mut schedule, &mut world, FRAME);
        let settled = world.checksum();
        let asked = schedule.snapshot(world.set_state(Screen::Level(1)))?;
        assert_ne!(world.checksum(), settled);
        let mut outcomes = Vec::new();
        for _ in 0..2 {
            assert_eq!(frame(&mut schedule, &mut world, FRAME), "exit_title enter_level play");
            outcomes.push((world.checksum(), world.len()));
            schedule.restore(&mut world, &asked)?;
            assert_eq!((world.state(), world.len()), (Some(&Screen::Title), 1));
        }
        assert_eq!(outcomes[0], outcomes[1]);
        schedule.restore(&mut world, &unentered)?;
        assert_eq!(frame(&mut schedule, &mut world, FRAME), "enter_title idle");
        assert_eq!(world.checksum(), settled);
    }
    Ok(())
}

#[test]
fn a_request_among_waiting_commands_is_rolled_back_too() -> Result<(), Error> {
    #[system(group = Presentation, in_state = Screen::Title)]
    fn click(mut commands: Commands) {
        commands.set_state(Screen::Over);
    }
    let (mut world, mut schedule) = (World::new(), schedule_of((ClickSystem,)));
    schedule.update(world.set_state(Screen::Title), FRAME)?;
    let snapshot = schedule.snapshot(&mut world)?;
    for _ in 0..2 {
        schedule.update(&mut world, FRAME)?;
        assert_eq!(world.state(), Some(&Screen::Over));
        schedule.restore(&mut world, &snapshot)?;
    }
    Ok(())
}

#[test]
fn checksums_tell_states_and_scopes_apart() {
    let of = |state, scope| {
        let mut world = World::new();
        world.set_state(Screen::Level(state)).spawn(DespawnOnExit(Screen::Level(scope)));
        world.checksum()
    };
    assert_eq!(of(1, 1), of(1, 1));
    assert!(of(1, 1) != of(2, 1) && of(1, 1) != of(1, 2));
}

#[test]
fn a_save_does_not_lose_a_state_unasked() {
    let mut world = World::new();
    let parts = ["`State<Screen>`", "leave_out_of_saves::<State<Screen>>()"];
    assert_fails(world.set_state(Screen::Over).save(), ErrorKind::NotSaveable, &parts);
    assert!(world.leave_out_of_saves::<State<Screen>>().save().is_ok());
}

#[test]
fn a_schedule_that_follows_sees_the_changes_and_makes_none() -> Result<(), Error> {
    let (mut world, mut game, mut drawing) = (World::new(), Schedule::new(), screens());
    let mut drawn = |world: &mut World| drawing.follow(world).map(|()| take_log());
    game.update(world.set_state(Screen::Title), FRAME)?;
    let snapshot = game.snapshot(&mut world)?;
    assert_eq!(drawn(world.set_state(Screen::Level(1)))?, "enter_title idle");
    game.update(&mut world, FRAME)?;
    assert_eq!(drawn(&mut world)?, "exit_title enter_level play");
    game.restore(&mut world, &snapshot)?;
    assert_eq!(drawn(&mut world)?, "exit_level enter_title idle");
    Ok(())
}

#[test]
fn after_a_reset_the_first_state_is_entered_again() {
    let (mut world, mut schedule) = (World::new(), screens());
    for _ in 0..2 {
        assert_eq!(frame(&mut schedule, world.set_state(Screen::Title), FRAME), "enter_title idle");
        world.reset().unwrap();
        assert_eq!(world.state::<Screen>(), None);
    }
}

#[test]
fn a_change_that_a_panic_cut_short_is_finished_in_the_next_frame() {
    #[system(on_exit = Screen::Title)]
    fn fail() {
        panic!("no way out");
    }
    let (mut world, mut schedule) = (World::new(), screens());
    let logo = world.set_state(Screen::Title).spawn(DespawnOnExit(Screen::Title));
    frame(schedule.add(FailSystem), &mut world, FRAME);
    assert_panics(|| schedule.update(world.set_state(Screen::Level(1)), FRAME), &["no way out"]);
    assert_eq!(frame(&mut schedule, &mut world, FRAME), "exit_title enter_level play");
    assert!(!world.contains(logo));
}

#[test]
fn a_system_of_a_change_reads_the_events_of_its_frame_and_holds_up_no_others() {
    #[system(on_enter = Screen::Over)]
    fn mourn(events: Events<u32>) {
        events.iter().for_each(log);
    }
    let (mut world, mut schedule) = (World::new(), schedule_of((MournSystem,)));
    world.set_state(Screen::Title);
    for number in 0..100_u32 {
        world.send(number);
        frame(schedule.set_backlog_limit(1), &mut world, FRAME);
    }
    world.send(100_u32);
    assert_eq!(frame(&mut schedule, world.set_state(Screen::Over), FRAME), "100");
}

#[test]
fn the_resource_counts_as_changed_when_the_state_does() {
    #[system]
    fn watch(screen: Res<State<Screen>>) {
        log(screen.is_changed());
    }
    let (mut world, mut schedule) = (World::new(), schedule_of((WatchSystem,)));
    let states = [Screen::Title, Screen::Title, Screen::Over, Screen::Over];
    let seen = states.map(|state| frame(&mut schedule, world.set_state(state), FRAME));
    assert_eq!(seen, ["true", "false", "true", "false"]);
}

#[test]
fn a_change_reads_the_same_events_however_many_ticks_its_frame_has() {
    #[system(group = FixedStep)]
    fn count(time: Time, mut ticks: Emit<u64>, mut commands: Commands) {
        ticks.send(time.tick());
        if time.tick() == 3 {
            commands.set_state(Screen::Level(1));
        }
    }
    #[system(on_enter = Screen::Level(_))]
    fn begin(ticks: Events<u64>) {
        ticks.iter().for_each(log);
    }
    #[system]
    fn end(scores: Events<u32>, mut commands: Commands) {
        scores.iter().for_each(|_| commands.set_state(Screen::Over));
    }
    #[system(on_enter = Screen::Over)]
    fn mourn(scores: Events<u32>) {
        scores.iter().for_each(log);
    }
    for delta in [0.004, FRAME, 0.1] {
        let mut world = World::new();
        let mut schedule = schedule_of((CountSystem, BeginSystem, EndSystem, MournSystem));
        world.set_state(Screen::Title);
        (0..30).for_each(|_| schedule.update(&mut world, delta).unwrap());
        world.send(77_u32);
        assert_eq!(frame(&mut schedule, &mut world, delta), "3 77", "{delta}");
    }
}

#[test]
fn a_state_of_an_outer_group_stops_the_ticks_at_the_same_one() {
    #[system(group = FixedStep)]
    fn fight(time: Time, mut commands: Commands) {
        log(time.tick());
        if time.tick() == 3 {
            commands.set_state(Screen::Over);
        }
    }
    for delta in [FRAME, 0.1] {
        let (mut world, mut schedule) = (World::new(), schedule_of((FightSystem,)));
        schedule.configure::<Simulation>().in_state(Screen::Title);
        world.set_state(Screen::Title);
        (0..9).for_each(|_| schedule.update(&mut world, delta).unwrap());
        assert_eq!(take_log(), "1 2 3", "{delta}");
    }
}

#[test]
fn conditions_and_changes_in_a_tick_read_derived_values_of_that_tick() {
    fn x_of(world: &World) -> f32 {
        world.query_ref::<&LocalToWorld, ()>().iter().map(|it| it.position().x).sum()
    }
    #[system_group(fixed_step = 0.125, run_if = |world| x_of(world) < 3.0)]
    struct Walk;
    #[system(group = Walk)]
    fn step(mut walker: Single<&mut LocalTransform>) {
        walker.position.x += 1.0;
        log(walker.position.x);
    }
    #[system(group = FixedStep)]
    fn stumble(mut walker: Single<&mut LocalTransform>, time: Time, mut commands: Commands) {
        walker.position.x += 1.0;
        if time.tick() == 3 {
            commands.set_state(Screen::Over);
        }
    }
    #[system(on_enter = Screen::Over)]
    fn lie(walker: Single<&LocalToWorld>) {
        log(walker.position().x);
    }
    for delta in [FRAME, 0.25] {
        let mut schedules = [schedule_of((StepSystem,)), schedule_of((StumbleSystem, LieSystem))];
        let logs = schedules.each_mut().map(|schedule| {
            let mut world = World::new();
            world.set_state(Screen::Title).spawn(LocalTransform::IDENTITY);
            schedule.add_all(TransformSystems);
            (0..40).for_each(|_| schedule.update(&mut world, delta).unwrap());
            take_log()
        });
        assert_eq!(logs, ["1 2 3", "2"], "{delta}");
    }
}

#[test]
fn an_entity_that_was_recorded_in_a_state_does_not_outlive_it() {
    #[system(group = Presentation, in_state = Screen::Title)]
    fn sparkle(mut commands: Commands) {
        commands.spawn(DespawnOnExit(Screen::Title));
    }
    let (mut world, mut schedule) = (World::new(), schedule_of((SparkleSystem,)));
    for state in [Screen::Title, Screen::Over, Screen::Over] {
        frame(&mut schedule, world.set_state(state), FRAME);
    }
    assert_eq!(world.query::<&DespawnOnExit<Screen>, ()>().count(), 0);
}

#[test]
fn a_schedule_that_follows_sees_a_change_that_a_rollback_replaced() -> Result<(), Error> {
    let (mut world, mut game, mut drawing) = (World::new(), Schedule::new(), screens());
    game.update(world.set_state(Screen::Title), FRAME)?;
    let snapshot = game.snapshot(&mut world)?;
    for (level, expected) in [(1, "enter_level play"), (2, "exit_level enter_level play")] {
        game.restore(&mut world, &snapshot)?;
        game.update(world.set_state(Screen::Level(level)), FRAME)?;
        assert_eq!(drawing.follow(&mut world).map(|()| take_log())?, expected);
    }
    Ok(())
}
