//! The rules, in the order that they run each frame.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

use super::level::{Gate, Keep, Route, Tower};
use super::{Playing, Score};

pub const BOUNTY: usize = 10;
pub const UPGRADE_COST: usize = 40;
pub const SPARKS_PER_DEATH: usize = 6;
const SHOT_SPEED: f32 = 20.0;

/// All the rules. Without a `Playing` entity none of them runs, which is how the game pauses.
#[system_group(require = Playing)]
pub struct Battle;

/// Plays the rules' commands before the frame's world matrices are computed.
#[playback_point(group = Battle, last)]
pub struct Settle;

pub fn add_to(schedule: &mut Schedule) {
    schedule.add_all((OpenGateSystem, MarchSystem, DefendKeepSystem, ShootSystem, FlySystem));
    schedule.add_all((TakeHitsSystem, PayBountySystem, BurstSystem, FadeSystem, Settle));
}

#[derive(Component, Clone, Copy, Debug)]
pub struct Enemy {
    /// Zero once it has died or reached the keep.
    pub health: u32,
    pub speed: f32,
    pub travelled: f32,
}

/// The link is `owned`, so the shots at an enemy vanish with it.
#[derive(Component, Clone, Copy, Debug)]
#[component(link, owned)]
pub struct Shot {
    pub target: Entity,
    pub damage: u32,
}

#[derive(Component, Clone, Copy, Debug)]
pub struct Spark {
    velocity: Vec3,
}

struct Arrived;

struct Hit(Shot);

struct Died {
    position: Vec3,
}

#[system(group = Battle)]
fn open_gate(
    mut gate: Single<&mut Gate>,
    route: Single<&Route>,
    time: Time,
    mut commands: Commands<Settle>,
) {
    let Gate { enemy, waves, wait } = &mut **gate;
    *wait -= time.delta();
    if let Some(wave) = waves.last_mut()
        && *wait <= 0.0
    {
        let enemy = commands.instantiate(*enemy);
        commands.insert(enemy, Enemy { health: wave.health, speed: wave.speed, travelled: 0.0 });
        commands.set(enemy, LocalTransform::from_position(route.0[0]).with_scale(0.8));
        wave.count -= 1;
        *wait = if waves.pop_if(|wave| wave.count == 0).is_some() { 3.0 } else { 0.4 };
    }
}

#[system(parallel, group = Battle)]
fn march(
    entity: Entity,
    enemy: &mut Enemy,
    transform: &mut LocalTransform,
    route: Single<&Route>,
    time: Time,
    mut arrivals: Emit<Arrived>,
    mut commands: Commands<Settle>,
) {
    enemy.travelled += enemy.speed * time.delta();
    let mut rest = enemy.travelled;
    for &[from, to] in route.0.array_windows() {
        if rest < from.distance(to) {
            *transform = transform.with_position(from.move_towards(to, rest)).look_at(to, Vec3::Y);
            return;
        }
        rest -= from.distance(to);
    }
    enemy.health = 0;
    arrivals.send(Arrived);
    commands.despawn(entity);
}

#[system(once, group = Battle)]
fn defend_keep(
    arrivals: Events<Arrived>,
    mut keep: Single<&mut Keep>,
    mut score: Single<&mut Score>,
) {
    keep.lives = keep.lives.saturating_sub(arrivals.len());
    score.arrived += arrivals.len();
}

#[system(parallel, group = Battle)]
fn shoot(
    tower: &mut Tower,
    transform: &mut LocalTransform,
    enemies: Query<(Entity, &Enemy, &LocalTransform), Without<Tower>>,
    time: Time,
    mut commands: Commands<Settle>,
) {
    tower.wait -= time.delta();
    let muzzle = transform.position;
    let in_range = enemies.iter().filter(|(.., at)| at.position.distance(muzzle) <= tower.range);
    let leader = in_range.max_by(|(_, a, _), (_, b, _)| a.travelled.total_cmp(&b.travelled));
    let Some((target, _, at)) = leader else { return };

    *transform = transform.look_at(at.position.with_y(muzzle.y), Vec3::Y);
    if tower.wait <= 0.0 {
        tower.wait = tower.reload;
        let shot = commands.instantiate(tower.shot);
        commands.insert(shot, (Shot { target, damage: tower.damage }, transform.with_scale(0.25)));
    }
}

/// Several shots may hit one enemy at once, on different threads. So a shot only says that it hit.
#[system(parallel, group = Battle)]
fn fly(
    entity: Entity,
    shot: &Shot,
    transform: &mut LocalTransform,
    target: Via<Shot, &LocalTransform, Without<Shot>>,
    time: Time,
    mut hits: Emit<Hit>,
    mut commands: Commands<Settle>,
) {
    transform.position =
        transform.position.move_towards(target.position, SHOT_SPEED * time.delta());
    if transform.position == target.position {
        hits.send(Hit(*shot));
        commands.despawn(entity);
    }
}

/// One job takes the hits in turn, so an enemy dies once however many there are.
#[system(once, group = Battle)]
fn take_hits(
    hits: Events<Hit>,
    mut enemies: Query<(&mut Enemy, &LocalTransform)>,
    mut deaths: Emit<Died>,
    mut commands: Commands<Settle>,
) {
    for Hit(shot) in hits {
        if let Some((enemy, transform)) = enemies.get_mut(shot.target)
            && enemy.health > 0
        {
            enemy.health = enemy.health.saturating_sub(shot.damage);
            if enemy.health == 0 {
                deaths.send(Died { position: transform.position });
                commands.despawn(shot.target);
            }
        }
    }
}

/// The first reader of deaths. The gold goes into the weakest tower.
#[system(once, group = Battle)]
fn pay_bounty(deaths: Events<Died>, mut score: Single<&mut Score>, mut towers: Query<&mut Tower>) {
    score.killed += deaths.len();
    score.gold += BOUNTY * deaths.len();
    while score.gold >= UPGRADE_COST
        && let Some(weakest) = towers.iter_mut().min_by_key(|tower| tower.damage)
    {
        score.gold -= UPGRADE_COST;
        weakest.damage += 1;
    }
}

/// The second reader, which sees the same deaths.
#[system(once, group = Battle)]
fn burst(deaths: Events<Died>, sparks: Single<&Spawner>, mut commands: Commands<Settle>) {
    for death in deaths {
        let transform = LocalTransform::from_position(death.position).with_scale(0.3);
        for i in 0..SPARKS_PER_DEATH {
            let velocity = 3.0 * transform.rotate_y(i as f32).forward() + 6.0 * Vec3::Y;
            let spark = commands.instantiate(sparks.prefab);
            commands.insert(spark, (Spark { velocity }, transform));
        }
    }
}

#[system(parallel, group = Battle)]
fn fade(
    entity: Entity,
    spark: &mut Spark,
    transform: &mut LocalTransform,
    time: Time,
    mut commands: Commands<Settle>,
) {
    spark.velocity.y -= 20.0 * time.delta();
    transform.position += spark.velocity * time.delta();
    if transform.position.y < 0.0 {
        commands.despawn(entity);
    }
}
