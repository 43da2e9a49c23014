//! Plugins: added once, after what they need, and never with a setting lost.

use ecs_core::prelude::*;
use ecs_core::{Error, ErrorKind};
use ecs_transforms::prelude::*;

use super::support::{assert_fails, frame, log, take_log};
use super::{FRAME, worlds};

#[derive(Resource, Clone)]
struct Gravity(f32);

#[derive(Clone)]
struct Fall(u32);

#[system]
impl Fall {
    fn update(&mut self, gravity: Res<Gravity>) {
        self.0 += 1;
        log(format_args!("fall{}", gravity.0));
    }
}

#[derive(PartialEq)]
struct Physics(f32);

impl Plugin for Physics {
    fn dependencies(&self, plugins: &mut Plugins) {
        plugins.add(TransformSystems);
    }

    fn set_up(&self, world: &mut World) -> Result<(), Error> {
        if self.0.is_sign_negative() {
            return Err(Error::other("things cannot fall upwards"));
        }
        log("physics");
        world.insert_resource(Gravity(self.0));
        Ok(())
    }

    fn add_systems(&self, schedule: &mut Schedule) {
        schedule.add(Fall(0));
    }
}

/// Each needs physics with a gravity of `G`.
#[derive(PartialEq)]
struct Vehicles<const G: u8>;

impl<const G: u8> Plugin for Vehicles<G> {
    fn dependencies(&self, plugins: &mut Plugins) {
        plugins.add(Physics(G.into()));
    }

    fn set_up(&self, world: &mut World) -> Result<(), Error> {
        log(format_args!("vehicles{}", world.resource::<Gravity>()?.0));
        Ok(())
    }
}

#[test]
fn dependencies_come_first_and_a_second_adding_does_nothing() -> Result<(), Error> {
    for mut world in worlds() {
        let mut schedule = Schedule::new();
        schedule.add_plugin(&mut world, Vehicles::<9>)?.add_plugin(&mut world, Vehicles::<9>)?;
        schedule.add_plugin(&mut world, Physics(9.0))?.add_all(TransformSystems);
        let crate_ = world.spawn(LocalTransform::from_xyz(1.0, 0.0, 0.0));
        assert_eq!(frame(&mut schedule, &mut world, FRAME), "physics vehicles9 fall9");
        assert_eq!(world.get::<LocalToWorld>(crate_).unwrap().position(), Vec3::X);
        assert!(schedule.has_plugin::<TransformSystems>() && !schedule.has_plugin::<Vehicles<1>>());
    }
    Ok(())
}

#[test]
fn the_programs_settings_stand_for_every_plugin_that_depends_on_it() -> Result<(), Error> {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add_plugin(&mut world, Physics(2.0))?;
    schedule.add_plugin(&mut world, Vehicles::<9>)?.add_plugin(&mut world, Vehicles::<4>)?;
    assert_eq!(take_log(), "physics vehicles2 vehicles2");
    Ok(())
}

#[test]
fn settings_that_would_be_lost_are_an_error_and_nothing_is_added() -> Result<(), Error> {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add_plugin(&mut world, Vehicles::<9>)?;
    let parts = [
        "the program adds the plugin `Physics`, but `Vehicles<9>` has added it with other settings",
    ];
    assert_fails(schedule.add_plugin(&mut world, Physics(2.0)), ErrorKind::InvalidPlugin, &parts);
    assert_fails(
        schedule.add_plugin(&mut world, Vehicles::<4>),
        ErrorKind::InvalidPlugin,
        &["`Vehicles<4>` adds"],
    );
    assert!(!schedule.has_plugin::<Vehicles<4>>());
    assert_eq!(frame(&mut schedule, &mut world, FRAME), "physics vehicles9 fall9");
    Ok(())
}

#[test]
fn a_plugin_that_depends_on_itself_is_refused() {
    #[derive(PartialEq)]
    struct Hen;
    #[derive(PartialEq)]
    struct Egg;
    impl Plugin for Hen {
        fn dependencies(&self, plugins: &mut Plugins) {
            plugins.add(Physics(1.0)).add(Egg);
        }
    }
    impl Plugin for Egg {
        fn dependencies(&self, plugins: &mut Plugins) {
            plugins.add(Hen);
        }
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    assert_fails(
        schedule.add_plugin(&mut world, Hen),
        ErrorKind::InvalidPlugin,
        &["`Hen` needs `Egg` needs `Hen`"],
    );
    assert!(!world.has_resource::<Gravity>());
}

#[test]
fn a_failed_set_up_adds_no_system_and_can_be_tried_again() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let parts = ["plugin `Physics`: things cannot fall upwards"];
    assert_fails(schedule.add_plugin(&mut world, Physics(-1.0)), ErrorKind::Failed, &parts);
    assert!(!schedule.contains::<Fall>());
    let schedule = schedule.add_plugin(&mut world, Physics(1.0)).unwrap();
    assert_eq!(frame(schedule, &mut world, FRAME), "physics fall1");
}

#[test]
fn a_world_is_set_up_once_for_all_its_schedules_and_again_after_a_reset() -> Result<(), Error> {
    let (mut world, mut game, mut other) = (World::new(), Schedule::new(), Schedule::new());
    game.add_plugin(&mut world, Physics(3.0))?;
    assert!(other.add_plugin(&mut world, Vehicles::<9>)?.contains::<Fall>());
    assert_eq!(frame(&mut game, &mut world, FRAME), "physics vehicles3 fall3");
    world.reset()?;
    let game = game.add_plugin(&mut world, Vehicles::<9>)?;
    assert_eq!(frame(game, &mut world, FRAME), "physics vehicles3 fall3");
    Ok(())
}

#[test]
fn a_restore_takes_back_a_set_up() -> Result<(), Error> {
    for mut world in worlds() {
        let mut schedule = Schedule::new();
        let snapshot = schedule.add_plugin(&mut world, Physics(3.0))?.snapshot(&mut world)?;
        schedule.add_plugin(&mut world, Vehicles::<9>)?.restore(&mut world, &snapshot)?;
        schedule.add_plugin(&mut world, Vehicles::<9>)?;
        assert_eq!(take_log(), "physics vehicles3 vehicles3");
    }
    Ok(())
}
