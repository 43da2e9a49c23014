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
