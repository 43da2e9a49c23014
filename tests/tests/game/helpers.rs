//! Small things that users expect of parameters.

use ecs_core::prelude::*;
use ecs_core::{CommandList, ErrorKind};

use super::support::{A, B, Lit, assert_fails, frame, log, schedule_of, values};
use super::{FRAME, worlds};

#[test]
fn a_helper_takes_the_commands_of_any_point_and_they_play_there() {
    fn add(commands: &mut Commands, number: usize) {
        commands.spawn(A(number));
    }
    fn add_to_list(commands: &mut CommandList, number: usize) {
        commands.spawn(A(number));
    }
    #[system(parallel, group = Initialization)]
    fn reinforce(_: &B, mut late: Commands, mut early: Commands<BeginSimulation>) {
        add(&mut late, 3);
        add(&mut early, 1);
        add_to_list(&mut early, 2);
    }
    #[system]
    fn count(all: Query<&A>) {
        log(all.count());
    }
    for mut world in worlds() {
        world.spawn(B(0));
        assert_eq!(frame(&mut schedule_of((ReinforceSystem, CountSystem)), &mut world, FRAME), "2");
        assert_eq!(values(&mut world), [1, 2, 3]);
    }
}

#[test]
fn an_optional_single_is_none_or_the_one_and_several_are_an_error() {
    #[system]
    fn bump(hero: Option<Single<&mut B, With<Lit>>>) {
        log(hero.map(|mut hero| hero.0 += 1).is_some());
    }
    #[system(parallel)]
    fn copy(a: &mut A, hero: Option<Single<&B, With<Lit>>>) {
        a.0 = hero.map_or(0, |hero| hero.0);
    }
    for mut world in worlds() {
        let mut schedule = schedule_of((BumpSystem, CopySystem));
        let mut outcome =
            |world: &mut World| (frame(&mut schedule, world, FRAME), values(world)[0]);
        world.spawn(A(9));
        (0..3).for_each(|_| assert_eq!(outcome(&mut world), ("false".into(), 0)));
        let hero = world.spawn((B(0), Lit));
        (1..4).for_each(|count| assert_eq!(outcome(&mut world), ("true".into(), count)));
        world.set_enabled::<Lit>(hero, false).unwrap();
        assert_eq!(outcome(&mut world), ("false".into(), 0));
        world.spawn_batch([(B(0), Lit); 2]);
        assert_fails(
            schedule.update(&mut world, FRAME),
            ErrorKind::NotSingle,
            &["`hero`", "2 entities"],
        );
    }
}

#[test]
fn an_optional_single_notices_a_second_match_in_its_table() {
    #[system]
    fn look(_hero: Option<Single<&B>>) {}
    let (mut world, mut schedule) = (World::new(), schedule_of((LookSystem,)));
    world.spawn(B(0));
    (0..3).for_each(|_| schedule.update(&mut world, FRAME).unwrap());
    world.spawn(B(1));
    assert_fails(schedule.update(&mut world, FRAME), ErrorKind::NotSingle, &["2 entities"]);
}
