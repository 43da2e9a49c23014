//! Which events wait for a reader that is not running, and how much may pile up.

use ecs_core::prelude::*;
use ecs_core::{Error, ErrorKind};

use crate::execution::support::*;

struct Note(u32);

fn log_notes(notes: Events<Note>) {
    log(format!("{:?}", Vec::from_iter(notes.iter().map(|note| note.0))));
}

#[system]
fn listen(notes: Events<Note>) {
    log_notes(notes);
}

/// Sends a note, and runs a frame of a quarter of a second.
fn send_and_run(note: u32, schedule: &mut Schedule, world: &mut World) -> String {
    world.send(Note(note));
    frame(schedule, world, 0.25)
}

#[test]
fn events_wait_for_a_single_in_a_system_and_in_a_job() {
    #[system]
    fn on_main(notes: Events<Note>, mut a: Single<&mut A>) {
        a.0 += notes.len();
    }
    #[system(once)]
    fn in_job(notes: Events<Note>, mut a: Single<&mut A>) {
        a.0 += notes.len();
    }
    let (mut world, mut schedule) =
        (World::with_threads(2), schedule_of((OnMainSystem, InJobSystem)));
    (0..5).for_each(|note| _ = send_and_run(note, &mut schedule, &mut world));
    world.spawn(A(0));
    (0..2).for_each(|_| _ = frame(&mut schedule, &mut world, 0.0));
    assert_eq!(values(&mut world), [10]);
}

#[test]
fn a_reader_that_is_held_back_keeps_what_was_sent_before_and_misses_the_rest() {
    #[system_group]
    struct Plain;
    #[system_group(require = B)]
    struct Needy;
    #[system(group = Plain, require = A)]
    fn in_plain(notes: Events<Note>) {
        log_notes(notes);
    }
    #[system(group = Needy)]
    fn in_needy(notes: Events<Note>) {
        log_notes(notes);
    }
    fn provide(world: &mut World, on: bool) {
        match on {
            true => _ = world.spawn((A(0), B(0))),
            false => _ = world.select::<With<A>>().despawn(),
        }
    }
    let switches: [(Schedule, fn(&mut Schedule, &mut World, bool)); 4] = [
        (schedule_of((InPlainSystem,)), |it, _, on| _ = it.set_enabled::<InPlainSystem>(on)),
        (schedule_of((InPlainSystem,)), |it, _, on| _ = it.set_enabled::<Plain>(on)),
        (schedule_of((InPlainSystem,)), |_, world, on| provide(world, on)),
        (schedule_of((InNeedySystem,)), |_, world, on| provide(world, on)),
    ];
    for (mut schedule, switch) in switches {
        let mut world = World::with_threads(1);
        provide(&mut world, true);
        assert_eq!(send_and_run(1, &mut schedule, &mut world), "[1]");
        world.send(Note(2));
        switch(&mut schedule, &mut world, false);
        assert_eq!(send_and_run(3, &mut schedule, &mut world), "");
        let snapshot = schedule.snapshot(&mut world).unwrap();
        for _ in 0..2 {
            assert_eq!(send_and_run(4, &mut schedule, &mut world), "");
            switch(&mut schedule, &mut world, true);
            assert_eq!(send_and_run(5, &mut schedule, &mut world), "[2, 5]");
            assert_eq!(send_and_run(6, &mut schedule, &mut world), "[6]");
            schedule.restore(&mut world, &snapshot).unwrap();
        }
    }
}

#[test]
fn a_paused_clock_loses_no_event_unless_its_reader_is_switched_off() {
    #[system_group(fixed_step = 0.25)]
    struct Turns;
    #[system(group = Turns)]
    fn in_turns(notes: Events<Note>) {
        log_notes(notes);
    }
    for (is_on, heard) in [(true, "[2, 3, 4]"), (false, "[4]")] {
        let (mut world, mut schedule) = (World::with_threads(1), schedule_of((InTurnsSystem,)));
        assert_eq!(send_and_run(1, &mut schedule, &mut world), "[1]");
        schedule.set_enabled::<Turns>(false).set_enabled::<InTurnsSystem>(is_on);
        (2..4).for_each(|note| assert_eq!(send_and_run(note, &mut schedule, &mut world), ""));
        schedule.set_enabled::<Turns>(true).set_enabled::<InTurnsSystem>(true);
        assert_eq!(send_and_run(4, &mut schedule, &mut world), heard);
    }
}

#[test]
fn all_jobs_of_one_run_get_the_same_events() {
    struct Echo;
    #[job]
    impl Echo {
        fn execute(&self, a: &mut A, notes: Events<Note>, mut echoes: Emit<Note>) {
            a.0 = notes.len();
            echoes.send(Note(0));
        }
    }
    #[system]
    fn by_team(mut jobs: Jobs<Echo>) {
        (0..3).for_each(|team| _ = jobs.with_shared(Team(team)).parallel(Echo));
    }
    for mut world in worlds() {
        let mut schedule = schedule_of((ByTeamSystem,));
        world.spawn_batch((0..3).map(|team| (A(0), Team(team))));
        for heard in [1, 4, 4] {
            send_and_run(0, &mut schedule, &mut world);
            assert_eq!(values(&mut world), [heard; 3]);
        }
    }
}

#[test]
fn a_new_follower_starts_with_the_last_frame() {
    let (mut world, mut game, mut sounds) =
        (World::with_threads(1), Schedule::new(), schedule_of((ListenSystem,)));
    (1..4).for_each(|note| _ = send_and_run(note, &mut game, &mut world));
    sounds.follow(&mut world).unwrap();
    assert_eq!(take_log(), "[3]");
    send_and_run(4, &mut game, &mut world);
    sounds.follow(&mut world).unwrap();
    assert_eq!(take_log(), "[4]");
    schedule_of((ListenSystem,)).follow(&mut world).unwrap();
    assert_eq!(take_log(), "[4]");
}

#[test]
fn run_system_reads_each_event_once_for_each_type_of_system() {
    #[system]
    fn other(notes: Events<Note>) {
        log_notes(notes);
    }
    let mut world = World::with_threads(1);
    for note in 1..3 {
        world.send(Note(note));
        world.run_system(ListenSystem).unwrap();
    }
    world.run_system(OtherSystem).unwrap();
    world.run_system(ListenSystem).unwrap();
    assert_eq!(take_log(), "[1] [2] [1, 2] []");
}

/// The first error of many short frames, before each of which ten notes are sent.
fn first_error(schedule: &mut Schedule, world: &mut World) -> Result<(), Error> {
    schedule.set_backlog_limit(500);
    (0..300).try_for_each(|_| {
        (0..10).for_each(|note| world.send(Note(note)));
        schedule.update(world, 0.01)
    })
}

#[test]
fn a_backlog_of_events_is_an_error_that_drops_nothing() {
    #[system]
    fn tally(notes: Events<Note>, mut a: Single<&mut A>) {
        a.0 += notes.len();
    }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((TallySystem,)));
    assert_fails(
        first_error(&mut schedule, &mut world),
        ErrorKind::Backlog,
        &["`Note`", "`tally`", "set_backlog_limit"],
    );
    world.spawn(A(0));
    first_error(&mut schedule, &mut world).unwrap();
    assert_eq!(values(&mut world), [10 * world.time().tick() as usize]);
}

#[test]
fn what_waits_for_a_slow_group_is_no_backlog() {
    #[system_group(fixed_step = 1.25)]
    struct Slow;
    #[playback_point(group = Slow)]
    struct Seldom;
    #[system(group = Slow)]
    fn slowly(_notes: Events<Note>) {}
    #[system]
    fn order(mut commands: Commands<Seldom>) {
        (0..10).for_each(|_| _ = commands.spawn(()));
    }
    first_error(&mut schedule_of((SlowlySystem, OrderSystem, Seldom)), &mut World::with_threads(1))
        .unwrap();
}

#[test]
fn a_backlog_of_commands_is_an_error_that_drops_nothing() {
    #[playback_point]
    struct Forgotten;
    #[system(parallel)]
    fn order(_a: &A, mut commands: Commands<Forgotten>) {
        commands.spawn(B(0));
    }
    let (mut world, mut schedule) = (World::with_threads(2), schedule_of((OrderSystem,)));
    first_error(&mut schedule, &mut world).expect("a job that records nothing leaves no backlog");
    world.spawn_batch((0..10).map(A));
    assert_fails(
        first_error(&mut schedule, &mut world),
        ErrorKind::Backlog,
        &["`Forgotten`", "`order`"],
    );
    world.playback::<Forgotten>().unwrap();
    assert_eq!(world.query::<&B, ()>().count(), 10 * (world.time().tick() as usize - 300));
}

#[test]
fn an_update_returns_the_errors_of_outside_jobs_and_of_a_frame_that_panicked() {
    struct Outside;
    #[job(once)]
    impl Outside {
        fn execute(&self) -> Result<(), &'static str> {
            Err("from outside")
        }
    }
    #[system]
    fn complain() -> Result<(), &'static str> {
        Err("before the panic")
    }
    #[system]
    fn crash() {
        panic!("on purpose");
    }
    let runs: [fn(&mut Schedule, &mut World) -> _; 2] =
        [|it, world| it.update(world, 0.0), Schedule::follow];
    for run in runs {
        let (mut world, mut schedule) =
            (World::with_threads(2), schedule_of((ComplainSystem, CrashSystem)));
        assert_panics(|| run(&mut schedule, &mut world), &["on purpose"]);
        schedule.set_enabled::<ComplainSystem>(false).set_enabled::<CrashSystem>(false);
        assert_fails(run(&mut schedule, &mut world), ErrorKind::Failed, &["before the panic"]);
        world.jobs().single(Outside);
        assert_fails(schedule.update(&mut world, 0.0), ErrorKind::Failed, &["from outside"]);
        world.complete_jobs().unwrap();
    }
}

#[test]
fn neither_a_hitch_nor_a_slow_follower_makes_a_backlog() {
    #[system_group(variable_rate = 2.0)]
    struct Seldom;
    #[system(group = Seldom)]
    fn read(_notes: Events<Note>) {}
    for follows in [false, true] {
        let (mut world, mut game) = (World::with_threads(1), Schedule::new());
        let mut follower = Schedule::new();
        if follows { &mut follower } else { &mut game }.add(ReadSystem);
        game.set_backlog_limit(10);
        for frame in 1..=300 {
            world.send(Note(frame));
            game.update(&mut world, if frame == 120 { 0.3 } else { 0.01 }).unwrap();
            follower.follow(&mut world).unwrap();
        }
    }
}

#[test]
fn the_errors_of_a_job_or_a_playback_outlast_its_own_panic() {
    #[system(single)]
    fn check(a: &A) -> Result<(), String> {
        assert_eq!(a.0, 0, "second row");
        Err("first row".into())
    }
    #[system]
    fn record(first: Query<Entity, With<A>>, mut commands: Commands) {
        first.iter().take(1).for_each(|entity| commands.set(entity, B(0)));
        commands.run(|_| assert_eq!(1, 2, "last command"));
    }
    let cases = [
        (schedule_of((CheckSystem,)), "second row", "first row"),
        (schedule_of((RecordSystem,)), "last command", "`B`"),
    ];
    for (mut schedule, panic, error) in cases {
        let mut world = World::with_threads(1);
        world.spawn_batch([A(0), A(1)]);
        assert_panics(|| schedule.update(&mut world, 0.0), &[panic]);
        schedule.set_enabled::<Simulation>(false);
        assert_mentions(&schedule.update(&mut world, 0.0).unwrap_err().to_string(), &[error]);
    }
}

#[test]
fn run_system_between_updates_reads_what_each_frame_sent_also_after_a_restore() {
    #[system]
    fn announce(time: Time, mut notes: Emit<Note>) {
        notes.send(Note(time.tick() as u32));
    }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((AnnounceSystem,)));
    world.run_system(ListenSystem).unwrap();
    for _ in 0..2 {
        schedule.update(&mut world, 0.0).unwrap();
        world.shrink_to_fit();
        let snapshot = schedule.snapshot(&mut world).unwrap();
        world.run_system(ListenSystem).unwrap();
        schedule.restore(&mut world, &snapshot).unwrap();
        (0..2).for_each(|_| world.run_system(ListenSystem).unwrap());
    }
    assert_eq!(take_log(), "[] [1] [1] [] [2] [2] []");
}
