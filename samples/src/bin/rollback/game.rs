//! The game: two tanks collect crates and shoot at each other. It knows nothing of rollback.
//!
//! Its components and systems are `Clone`, and its inputs come in as events. That is all it takes.

use ecs_core::Error;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

const HALF_ARENA: f32 = 5.0;

const LEFT: u8 = 1;
const RIGHT: u8 = 2;
const DRIVE: u8 = 4;
const FIRE: u8 = 8;

/// The buttons that each player holds in one frame.
#[derive(Clone)]
pub struct Buttons(pub [u8; 2]);

/// Stands in for a player, who changes buttons several times a second.
pub fn buttons_of(player: usize, frame: i32) -> u8 {
    fastrand::Rng::with_seed(2 * (frame as u64 / (11 + player as u64)) + player as u64).u8(..16)
}

#[derive(Component, Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Tank {
    pub player: usize,
    pub score: u32,
    reload: f32,
}

#[derive(Component, Clone, Copy, Debug)]
struct Shell {
    owner: Entity,
}

#[derive(Component, Clone, Copy, Debug)]
struct Crate;

struct Points(Entity, u32);

#[system(group = FixedStep)]
fn drive(
    buttons: Events<Buttons>,
    mut tanks: Query<(Entity, &mut Tank, &mut LocalTransform)>,
    time: Time,
    mut commands: Commands,
) {
    let Some(Buttons(buttons)) = buttons.iter().last() else { return };
    for (owner, tank, transform) in &mut tanks {
        let held = |button: u8| f32::from(buttons[tank.player] & button != 0);
        *transform = transform.rotate_y(3.0 * (held(LEFT) - held(RIGHT)) * time.delta());
        let goal = transform.position + transform.forward() * 5.0 * held(DRIVE) * time.delta();
        transform.position = goal.clamp(Vec3::splat(-HALF_ARENA), Vec3::splat(HALF_ARENA));
        tank.reload -= time.delta();
        if held(FIRE) > 0.0 && tank.reload <= 0.0 {
            tank.reload = 0.1;
            commands.spawn((Shell { owner }, *transform));
        }
    }
}

#[system(parallel, group = FixedStep)]
fn fly(
    entity: Entity,
    shell: &Shell,
    transform: &mut LocalTransform,
    tanks: Query<(Entity, &LocalTransform), (With<Tank>, Without<Shell>)>,
    time: Time,
    mut points: Emit<Points>,
    mut commands: Commands,
) {
    transform.position += transform.forward() * 12.0 * time.delta();
    let here = transform.position;
    let hit =
        tanks.iter().any(|(tank, at)| tank != shell.owner && at.position.distance(here) < 1.0);
    if hit {
        points.send(Points(shell.owner, 1));
    }
    if hit || here.abs().max_element() > HALF_ARENA {
        commands.despawn(entity);
    }
}

/// Drops crates at random. Its generator is rolled back with the rest.
#[derive(Clone)]
pub struct Supplies(fastrand::Rng);

#[system(group = FixedStep)]
impl Supplies {
    fn update(
        &mut self,
        crates: Query<(Entity, &LocalTransform), With<Crate>>,
        tanks: Query<(Entity, &LocalTransform), With<Tank>>,
        mut points: Emit<Points>,
        mut commands: Commands,
    ) {
        if crates.count() < 20 && self.0.u8(..10) == 0 {
            let [x, z] = [(); 2].map(|()| HALF_ARENA * (2.0 * self.0.f32() - 1.0));
            commands.spawn((Crate, LocalTransform::from_position(Vec3::new(x, 0.0, z))));
        }
        for (found, place) in &crates {
            let is_near = |at: &LocalTransform| at.position.distance(place.position) < 1.0;
            if let Some((tank, _)) = tanks.iter().find(|(_, at)| is_near(at)) {
                points.send(Points(tank, 5));
                commands.despawn(found);
            }
        }
    }
}

#[system(group = FixedStep)]
fn keep_score(points: Events<Points>, mut tanks: Query<&mut Tank>) {
    for &Points(tank, amount) in points {
        tanks.get_mut(tank).expect("tanks are never despawned").score += amount;
    }
}

/// A mistake that one peer can be told to make: it depends on something that the other lacks.
#[derive(Resource)]
#[resource(no_snapshot)]
pub struct Cheat;

#[system(single, group = FixedStep)]
fn award_bonus(tank: &mut Tank, cheat: Option<Res<Cheat>>, time: Time) {
    if cheat.is_some() && tank.player == 1 && time.tick() == 50 {
        tank.score += 100;
    }
}

/// Plays one tick.
pub fn advance(schedule: &mut Schedule, world: &mut World, buttons: [u8; 2]) -> Result<(), Error> {
    world.send(Buttons(buttons));
    schedule.tick::<FixedStep>(world).map(drop)
}

/// Fills an empty world, and returns the rules.
pub fn set_up(world: &mut World) -> Schedule {
    for (player, x) in [-2.0, 2.0].into_iter().enumerate() {
        let transform = LocalTransform::from_position(Vec3::X * x).look_at(Vec3::ZERO, Vec3::Y);
        world.spawn((Tank { player, score: 0, reload: 0.0 }, transform));
    }
    let mut schedule = Schedule::new();
    let supplies = Supplies(fastrand::Rng::with_seed(1));
    schedule.simulate::<FixedStep>().drive::<FixedStep>();
    schedule.add_all((DriveSystem, FlySystem, supplies, KeepScoreSystem, AwardBonusSystem));
    schedule
}
