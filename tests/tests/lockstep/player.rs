//! All that one player does beside the simulation.

use crate::common::*;
use crate::game::{Cell, Sound, Team, Unit};

#[derive(Resource)]
#[resource(local)]
struct Mouse(fastrand::Rng);

#[derive(States, Clone, Debug, PartialEq)]
#[states(local)]
enum Menu {
    Open,
    Closed,
}

#[derive(Component, Clone)]
struct Spark;

#[system(group = Presentation)]
fn click(
    mut mouse: ResMut<Mouse>,
    units: Query<Entity, (With<Unit>, Without<LocalEntity>)>,
    sparks: Query<Entity, With<Spark>>,
    sounds: Events<Sound>,
    mut commands: Commands,
) {
    let (random, units) = (&mut mouse.0, Vec::from_iter(&units));
    for _ in 0..random.usize(..4) + sounds.len() {
        let Some(&unit) = random.choice(&units) else { return };
        match random.u8(..8) {
            0 => commands.insert(unit, Selected(1)),
            1 => commands.remove::<Selected>(unit),
            2 => commands.insert(unit, Interpolated::default()),
            3 => {
                _ = commands.spawn_local((
                    Spark,
                    LocalTransform::from_xyz(1.0, 0.0, 0.0),
                    Parent(unit),
                ))
            }
            // It has types that the simulation asks for.
            4 => {
                _ = commands.spawn_local((
                    Spark,
                    Unit,
                    Team(random.u8(..5)),
                    Cell(3),
                    LocalTransform::IDENTITY,
                ))
            }
            5 => _ = commands.spawn_local((Spark, Count(7), DespawnOnExit(Menu::Open))),
            6 => commands.set_state(if random.bool() { Menu::Open } else { Menu::Closed }),
            _ => sparks.iter().take(1).for_each(|spark| commands.despawn(spark)),
        }
    }
}

pub fn sit_down(schedule: &mut Schedule, world: &mut World, seed: u64) {
    world.set_state(Menu::Closed).insert_resource(Mouse(fastrand::Rng::with_seed(seed)));
    schedule.add_plugin(world, Interpolation).unwrap().add(ClickSystem);
}
