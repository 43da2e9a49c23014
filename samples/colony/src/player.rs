//! What one person sees and does. It is all local, so it changes nothing in the game.

use ecs_baking::MeshIndex;
use ecs_core::Replay;
use samples::cubes::Tint;

use crate::army::{Clash, InSquad, Squad};
use crate::prelude::*;
use crate::work::Item;

/// No more sparks fly at once.
const SPARKS: usize = 1500;

#[derive(PartialEq)]
pub struct Player;

impl Plugin for Player {
    fn dependencies(&self, plugins: &mut Plugins) {
        plugins.add(Interpolation);
    }

    fn set_up(&self, world: &mut World) -> Result<(), Error> {
        world.set_state(Screen::Playing);
        Ok(())
    }

    fn add_systems(&self, schedule: &mut Schedule) {
        schedule.configure::<FixedStep>().in_state(Screen::Playing);
        schedule.add_all((
            ShowSignSystem,
            DressSystem,
            SmoothSystem,
            BruiseSystem,
            SelectSystem,
            KindleSystem,
            FlySystem,
        ));
    }
}

#[derive(States, Clone, Copy, Debug, PartialEq)]
#[states(local)]
pub enum Screen {
    Playing,
    Paused,
}

/// A point of the ground that the player has clicked on.
#[derive(Event, Clone, Copy, Debug)]
#[event(local)]
pub struct Click(pub Vec2);

#[derive(Component, Clone, Copy, Debug)]
#[component(local)]
pub struct Selected;

/// Lies under a selected unit, as its local child.
#[derive(Component, Clone, Copy, Debug)]
pub struct Ring;

#[derive(Component, Clone, Copy, Debug)]
pub struct Spark {
    velocity: Vec3,
}

impl Team {
    pub fn color(self) -> Vec3 {
        if self == Self::Blue { Vec3::new(0.25, 0.55, 1.0) } else { Vec3::new(1.0, 0.27, 0.2) }
    }
}

#[system(on_enter = Screen::Paused)]
fn show_sign(prefabs: Single<&Prefabs>, mut commands: Commands) {
    let sign = commands.instantiate_local(prefabs.sign);
    commands.insert(sign, DespawnOnExit(Screen::Paused));
}

#[system(single, before = Transform, filter = (With<MeshIndex>, Without<Tint>))]
fn dress(entity: Entity, team: &Team, mut commands: Commands) {
    commands.insert(entity, Tint(team.color().into()));
}

#[system(single, before = Transform, filter = (Or<(With<Walker>, With<Item>, With<Ring>)>, Without<Interpolated>))]
fn smooth(entity: Entity, mut commands: Commands) {
    commands.insert(entity, Interpolated::default());
}

/// The wounded grow dark.
#[system(parallel, group = Presentation, filter = Changed<Health>)]
fn bruise(tint: &mut Tint, health: &Health, team: &Team) {
    tint.0 = (team.color() * (0.35 + 0.65 * health.now.max(0) as f32 / health.most.max(1) as f32))
        .into();
}

/// A click selects the nearest unit, and with a soldier all of his squad.
#[system(before = Transform)]
fn select(
    clicks: Events<Click>,
    units: Query<(Entity, &LocalToWorld, Option<&InSquad>), With<Unit>>,
    squads: Lookup<&Sources<InSquad>, With<Squad>>,
    prefabs: Single<&Prefabs>,
    mut commands: Commands,
) {
    let Some(&Click(point)) = clicks.iter().last() else { return };
    commands.select::<With<Selected>>().remove::<Selected>();
    commands.select::<With<Ring>>().despawn();
    // Soldiers are what a player is after, so they count as nearer.
    let distance = |(_, place, rank): &(Entity, &LocalToWorld, Option<&InSquad>)| {
        place.position().xz().distance(point) - if rank.is_some() { 1.0 } else { 0.0 }
    };
    let nearest = units
        .iter()
        .filter(|it| distance(it) < 1.5)
        .min_by(|a, b| distance(a).total_cmp(&distance(b)));
    let Some((unit, _, rank)) = nearest else { return };
    let comrades = rank
        .and_then(|rank| squads.get(rank.squad))
        .map(|all| Vec::from_iter(all.iter().map(|it| it.0)));
    for unit in comrades.unwrap_or(vec![unit]) {
        let ring = commands.instantiate_local(prefabs.ring);
        commands.insert(ring, (Ring, Parent(unit)));
        commands.insert(unit, Selected);
    }
}

#[system(before = Transform)]
fn kindle(
    (clashes, clicks): (Events<Clash>, Events<Click>),
    sparks: Query<(), With<Spark>>,
    prefabs: Single<&Prefabs>,
    replay: Option<Res<Replay>>,
    time: Time,
    mut commands: Commands,
) {
    let bursts = clashes.iter().map(|it| (it.place, if it.is_fatal { 7 } else { 2 }));
    let bursts = clicks.iter().map(|it| (on_ground(it.0), 5)).chain(bursts);
    let room = if replay.is_some() { 0 } else { SPARKS.saturating_sub(sparks.count()) };
    let mut dice = Random::new(time.tick());
    for place in bursts.flat_map(|(place, count)| std::iter::repeat_n(place, count)).take(room) {
        let (spark, velocity) =
            (commands.instantiate_local(prefabs.spark), on_ground(scatter(&mut dice, 2.5)));
        let start = LocalTransform::from_position(place + 0.6 * Vec3::Y);
        commands.insert(
            spark,
            (Spark { velocity: velocity + dice.between(2.0, 5.0) * Vec3::Y }, start),
        );
    }
}

#[system(single, before = Transform)]
fn fly(
    entity: Entity,
    spark: &mut Spark,
    transform: &mut LocalTransform,
    time: Time,
    mut commands: Commands,
) {
    spark.velocity.y -= 12.0 * time.delta();
    transform.position += spark.velocity * time.delta();
    if transform.position.y < 0.0 {
        commands.despawn(entity);
    }
}
