//! Who moves the world's clock, and what in a fixed step does not depend on the frame rate.

use ecs_core::ErrorKind;
use ecs_core::prelude::*;

use crate::execution::support::*;

#[system_group(fixed_step = 0.25)]
struct Slow;

#[system(group = Slow)]
fn slow_tick(time: Time) {
    log(time.tick());
}

#[test]
fn plain_commands_play_at_the_end_of_each_tick() {
    #[system_group(group = Slow)]
    struct Inner;
    #[system(group = FixedStep, last, after = EndFixedStep)]
    fn in_standard(all: Query<&A>, mut commands: Commands) {
        commands.spawn(A(all.count()));
    }
    #[system(once, group = Inner)]
    fn in_own(all: Query<&A>, mut commands: Commands) {
        commands.spawn(A(all.count()));
    }
    for ticks_per_frame in [0.5, 1.0, 4.0] {
        for mut schedule in [schedule_of((InStandardSystem,)), schedule_of((InOwnSystem,))] {
            let mut world = World::with_threads(2);
            schedule.set_step::<FixedStep>(0.25).set_max_delta(1.0);
            (0..12).for_each(|_| schedule.update(&mut world, 0.25 * ticks_per_frame).unwrap());
            assert_eq!(values(&mut world)[..6], [0, 1, 2, 3, 4, 5]);
            assert!(schedule.explain().contains("[end of a tick of "));
        }
    }
}

#[test]
fn commands_of_on_stop_do_not_wait_for_the_end_of_a_pause() {
    struct Farewell;
    #[system(group = Slow)]
    impl Farewell {
        fn update(&mut self) {}
        fn on_stop(&mut self, mut commands: Commands) {
            commands.spawn(A(1));
        }
    }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((Farewell,)));
    schedule.update(&mut world, 0.0).unwrap();
    schedule.set_enabled::<Slow>(false).update(&mut world, 0.0).unwrap();
    assert_eq!(values(&mut world), [1]);
}

#[test]
fn one_schedule_updates_a_world_until_it_is_dropped_or_another_takes_over() {
    let (mut world, mut game, mut menu) =
        (World::with_threads(1), schedule_of((SlowTickSystem,)), Schedule::new());
    assert_eq!(frame(&mut game, &mut world, 0.25), "1");
    assert_fails(
        menu.update(&mut world, 0.25),
        ErrorKind::InvalidSchedule,
        &["`follow`", "`take_over`"],
    );
    assert_eq!(world.time().tick(), 1);

    menu.take_over(&mut world).unwrap();
    (0..8).for_each(|_| menu.update(&mut world, 0.25).unwrap());
    assert!(game.update(&mut world, 0.25).is_err());
    drop(menu);
    let ticks = [(); 4].map(|()| frame(&mut game, &mut world, 0.125));
    assert_eq!(ticks, ["", "2", "", "3"], "the time in the menu was a pause");
    assert_eq!(world.time().elapsed(), 2.5);
}

#[test]
fn overstep_refers_to_the_fixed_step_that_has_systems_or_to_the_one_named() {
    #[system(group = FixedStep)]
    fn fast_tick() {}
    #[system(group = Presentation)]
    fn draw(time: Time, slow: Overstep<Slow>) {
        log(format!("{}/{}", time.overstep(), slow.get()));
    }
    #[system(parallel, group = Presentation)]
    fn draw_in_job(a: &mut A, slow: Overstep<Slow>) {
        a.0 = (100.0 * slow.get()) as usize;
    }
    let (mut world, mut schedule) =
        (World::with_threads(2), schedule_of((SlowTickSystem, DrawSystem, DrawInJobSystem)));
    world.spawn(A(0));
    schedule.set_step::<FixedStep>(0.125);
    assert_eq!(
        [(); 3].map(|()| frame(&mut schedule, &mut world, 0.0625)),
        ["1 0/0", "0.25/0.25", "0.5/0.5"]
    );
    assert_eq!(frame(schedule.add(FastTickSystem), &mut world, 0.0625), "0.5/0.75");
    assert_eq!(values(&mut world), [75]);
}

#[test]
fn commands_of_on_create_play_although_their_group_has_not_ticked() {
    #[system_group(fixed_step = 0.5, require = A)]
    struct Turns;
    struct Deal;
    #[system(group = Turns)]
    impl Deal {
        fn on_create(&mut self, mut commands: Commands) {
            commands.spawn(A(7));
        }
        fn update(&mut self, board: Single<&A>) {
            log(board.0);
        }
    }
    assert_eq!(frame(&mut schedule_of((Deal,)), &mut World::with_threads(1), 0.1), "7");
}

#[test]
fn a_fixed_step_inside_a_longer_one_keeps_its_rate() {
    #[system_group(group = Slow, fixed_step = 0.1875)]
    struct Inner;
    #[system(group = Inner)]
    fn count(mut ticks: Single<&mut A>) {
        ticks.0 += 1;
    }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((CountSystem,)));
    world.spawn(A(0));
    schedule.set_step::<Slow>(0.5);
    (0..=240).for_each(|_| schedule.update(&mut world, 0.125).unwrap());
    assert_eq!(values(&mut world), [1 + 160], "30 s have passed");
}

#[test]
fn the_overstep_of_an_inner_step_is_measured_from_the_frame() {
    #[system_group(group = Slow, fixed_step = 0.5)]
    struct Inner;
    #[system(group = Inner)]
    fn idle() {}
    #[system(group = Presentation)]
    fn draw(time: Time, inner: Overstep<Inner>) {
        assert_eq!(time.overstep(), inner.get());
        log(inner.get());
    }
    let (mut world, mut schedule) = (World::with_threads(1), schedule_of((IdleSystem, DrawSystem)));
    (0..6).for_each(|_| schedule.update(&mut world, 0.125).unwrap());
    assert_eq!(take_log(), "0 0.25 0.5 0.75 0 0.25");
}

#[test]
fn a_follower_has_the_overstep_of_its_own_step_and_leaves_the_worlds_alone() {
    #[system(group = Presentation)]
    fn draw(slow: Overstep<Slow>) {
        log(slow.get());
    }
    let (mut world, mut game) = (World::with_threads(1), schedule_of((DrawSystem,)));
    let mut follower = schedule_of((SlowTickSystem, DrawSystem));
    for _ in 0..3 {
        game.update(&mut world, 0.0625).unwrap();
        follower.follow(&mut world).unwrap();
    }
    assert_eq!(take_log(), "0 1 0 0 0.25 0 0.5");
}

#[test]
fn plain_commands_of_world_jobs_and_of_deriving_systems_keep_to_the_ticks() {
    struct Lay;
    #[job(once)]
    impl Lay {
        fn execute(&self, mut commands: Commands) {
            commands.spawn(A(0));
        }
    }
    #[system(derives = B)]
    fn label(new: Query<Entity, (With<A>, Without<B>)>, mut commands: Commands) {
        new.iter().for_each(|entity| commands.insert(entity, B(0)));
    }
    #[system(group = Slow)]
    fn lay(world: &mut World) {
        log(world.query::<&B, ()>().count());
        world.jobs().single(Lay);
    }
    let (mut world, mut schedule) = (World::with_threads(2), schedule_of((LabelSystem, LaySystem)));
    schedule.set_max_delta(1.0);
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "0");
    assert_eq!(frame(&mut schedule, &mut world, 0.75), "1 2 3");
}

#[test]
fn what_a_deriving_system_reads_is_derived_for_each_tick_too() {
    #[derive(Component)]
    struct Total(usize);
    #[system(parallel, derives = B)]
    fn double(a: &A, b: &mut B, mut listed: Fill<usize>) {
        (b.0, *listed) = (2 * a.0, a.0);
    }
    #[system(parallel, derives = Total, after = DoubleSystem)]
    fn add_one(b: &B, total: &mut Total) {
        total.0 = b.0 + 1;
    }
    #[system(group = Slow)]
    fn step(row: Single<(&mut A, &Total)>) {
        let (a, total) = row.into_inner();
        a.0 += 1;
        log(total.0);
    }
    let mut schedule = schedule_of((DoubleSystem, AddOneSystem, StepSystem));
    let mut world = World::with_threads(1);
    world.spawn((A(0), B(0), Total(0)));
    schedule.set_max_delta(1.0);
    assert_eq!(frame(&mut schedule, &mut world, 0.0), "1");
    assert_eq!(frame(&mut schedule, &mut world, 0.75), "3 5 7");
}

#[test]
fn a_deriving_system_runs_again_only_for_late_entities_with_its_type_also_after_a_restore() {
    #[system(derives = B)]
    fn derive(new: Query<Entity, (With<B>, Without<A>)>, mut commands: Commands) {
        log("derive");
        new.iter().for_each(|entity| commands.insert(entity, A(1)));
    }
    #[system]
    fn act(time: Time, all: Query<Entity, With<B>>, mut commands: Commands) {
        match time.tick() {
            1 => _ = commands.spawn(A(0)),
            2 => _ = commands.spawn(B(0)),
            3 => all.iter().for_each(|entity| commands.remove::<A>(entity)),
            _ => all.iter().for_each(|entity| commands.despawn(entity)),
        }
    }
    let (mut world, mut schedule) =
        (World::with_threads(2), schedule_of((DeriveSystem, ActSystem)));
    assert_eq!(frame(&mut schedule, &mut world, 0.01), "derive");
    let before = schedule.snapshot(&mut world).unwrap();
    for _ in 0..2 {
        schedule.restore(&mut world, &before).unwrap();
        assert_eq!(frame(&mut schedule, &mut world, 0.01), "derive derive");
        assert_eq!(world.query::<&A, With<B>>().count(), 1, "its commands play at once");
        assert_eq!(frame(&mut schedule, &mut world, 0.01), "derive");
    }
    assert_eq!(frame(&mut schedule, &mut world, 0.01), "derive");
}
