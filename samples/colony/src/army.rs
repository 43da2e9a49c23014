//! Squads and their battles. A squad is its banner: that finds the way, and the soldiers keep their places around it.

use ecs_baking::MeshIndex;

use crate::halls::{Hall, Store};
use crate::paths::{WalkSystem, step};
use crate::prelude::*;
use crate::work::{Occupation, Resting};

/// The soldiers of a new squad.
pub const SQUAD: usize = 9;
/// In metres a second, and in metres.
const MARCH: f32 = 2.2;
const REACH: f32 = 0.9;

#[derive(PartialEq)]
pub struct Army;

impl Plugin for Army {
    fn add_systems(&self, schedule: &mut Schedule) {
        schedule.add_all((
            LeadSystem,
            FurlSystem,
            DischargeSystem,
            RejoinSystem,
            LookOutSystem,
            StrikeSystem,
        ));
        schedule.add_all((MoveSoldiersSystem, SufferSystem));
    }
}

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(save = "colony.squad", requires(Walker))]
pub struct Squad {
    /// Until this time it stays where a player has sent it.
    pub holds_until: f64,
}

impl Squad {
    /// On the way to where a player has sent it, it stops for nothing. So a player can call off a fight.
    fn is_hurrying(self, route: &Buffer<Waypoint>, time: Time) -> bool {
        time.elapsed() < self.holds_until && !route.is_empty()
    }
}

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(exclusive = Occupation, save = "colony.soldier")]
pub struct Soldier;

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(link, save = "colony.in_squad")]
pub struct InSquad {
    pub squad: Entity,
    /// From the banner.
    place: Vec2,
}

/// The world removes it when the target is gone.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(link, save = "colony.attacks")]
pub struct Attacks(pub Entity);

#[derive(Event, Serialize, Deserialize)]
#[event(save = "colony.blow")]
pub struct Blow(Entity);

/// Something has been hit here, and has perhaps fallen. It is only for show.
#[derive(Event)]
#[event(local)]
pub struct Clash {
    pub place: Vec3,
    pub is_fatal: bool,
}

/// The meshes that a unit changes between.
#[derive(Param)]
pub struct Uniforms<'w> {
    pub prefabs: Single<'w, &'w Prefabs>,
    meshes: Lookup<'w, &'w MeshIndex, With<Prefab>>,
}

impl Uniforms<'_> {
    fn of(&self, prefab: Entity) -> MeshIndex {
        *self.meshes.get(prefab).expect("each prefab has a mesh")
    }

    /// Makes a squad of some workers.
    pub fn enlist(&self, workers: &[Entity], (team, place): (Team, Vec2), commands: &mut Commands) {
        let squad = commands.instantiate(self.prefabs.banner);
        commands.insert(
            squad,
            (Squad { holds_until: 0.0 }, team, LocalTransform::from_position(on_ground(place))),
        );
        for (nth, &worker) in workers.iter().enumerate() {
            let place = 0.7 * Vec2::new((nth % 3) as f32 - 1.0, (nth / 3) as f32 - 1.0);
            commands.insert(
                worker,
                (
                    Soldier,
                    InSquad { squad, place },
                    Health::full(24),
                    self.of(self.prefabs.soldier),
                ),
            );
        }
    }
}

/// A squad waits for its soldiers, and then marches on the nearer of two enemy buildings.
#[system(parallel, group = Thinking, filter = Without<Searching>)]
pub fn lead(
    (banner, squad, &team, transform): (Entity, &Squad, &Team, &LocalTransform),
    (walker, route): (&mut Walker, &Buffer<Waypoint>),
    soldiers: Via<Sources<InSquad>, (&LocalToWorld, Has<Attacks>)>,
    buildings: Query<(&LocalToWorld, &Team), With<Store>>,
    (colony, time): (Res<Colony>, Time),
    pathfinder: Pathfinder,
    mut commands: Commands,
) {
    let here = transform.position;
    let is_ready = |(place, attacks): (&LocalToWorld, Has<Attacks>)| {
        !attacks.get() && place.position().distance(here) < 3.0
    };
    let (ready, all) = soldiers
        .iter()
        .fold((0, 0), |(ready, all), (_, it)| (ready + u32::from(is_ready(it)), all + 1));
    walker.speed = if 2 * ready > all || squad.is_hurrying(route, time) { MARCH } else { 0.0 };
    if route.is_empty() && ready == all && time.elapsed() >= squad.holds_until {
        let targets = Vec::from_iter(
            buildings.iter().filter(|(_, owner)| **owner != team).map(|(it, _)| it.position()),
        );
        let mut dice = colony.dice(banner, time);
        let drawn = (0..targets.len().min(2)).map(|_| targets[dice.index(targets.len())]);
        if let Some(target) = drawn.min_by_key(|target| target.distance(here) as u32) {
            commands.insert(banner, pathfinder.search(here, target.xz() + scatter(&mut dice, 2.0)));
        }
    }
}

#[system(single, group = Thinking, filter = (With<Squad>, Without<Sources<InSquad>>))]
pub fn furl(banner: Entity, mut commands: Commands) {
    commands.despawn(banner);
}

#[system(single, group = Thinking, filter = (With<Soldier>, Without<InSquad>))]
pub fn discharge(soldier: Entity, uniforms: Uniforms, mut commands: Commands) {
    commands.remove::<Attacks>(soldier);
    commands.insert(soldier, (Resting, Health::full(10), uniforms.of(uniforms.prefabs.worker)));
}

/// A soldier who is far from his banner needs a way of his own.
#[system(parallel, group = Thinking, filter = (Without<Searching>, Without<Attacks>))]
pub fn rejoin(
    (soldier, transform, route): (Entity, &LocalTransform, &Buffer<Waypoint>),
    banner: Via<InSquad, &LocalToWorld>,
    pathfinder: Pathfinder,
    mut commands: Commands,
) {
    if route.is_empty() && transform.position.distance(banner.position()) > 3.0 {
        commands.insert(soldier, pathfinder.search(transform.position, banner.position().xz()));
    }
}

#[system(parallel, group = Thinking, filter = (With<InSquad>, Without<Attacks>))]
pub fn look_out(
    (soldier, &team, transform): (Entity, &Team, &LocalTransform),
    banner: Via<InSquad, (&Squad, &Buffer<Waypoint>)>,
    zones: Index<Zone>,
    (colony, time): (Res<Colony>, Time),
    mut commands: Commands,
) {
    let (squad, route) = banner.into_inner();
    if squad.is_hurrying(route, time) {
        return;
    }
    let mut dice = colony.dice(soldier, time);
    let zone = Zone::of(team.enemy(), transform.position + on_ground(scatter(&mut dice, 3.0)));
    // A crowd is not to pick on one victim.
    let count = zones.count(&zone);
    if let Some(enemy) = zones.get(&zone).nth(dice.index(count.clamp(1, 32))) {
        commands.insert(soldier, Attacks(enemy));
    }
}

#[system(parallel, group = Thinking)]
pub fn strike(
    (soldier, transform): (Entity, &LocalTransform),
    target: Via<Attacks, (Entity, &LocalToWorld, Has<Store>)>,
    banner: Via<InSquad, (&Squad, &Buffer<Waypoint>)>,
    (colony, time): (Res<Colony>, Time),
    mut blows: Emit<Blow>,
    mut commands: Commands,
) {
    let ((enemy, place, is_building), (squad, route)) = (target.into_inner(), banner.into_inner());
    let (distance, mut dice) =
        (transform.position.distance(place.position()), colony.dice(soldier, time));
    if distance < reach(is_building) + 0.3 && dice.chance(0.2) {
        blows.send(Blow(enemy));
    } else if distance > 6.0 || squad.is_hurrying(route, time) || dice.chance(0.02) {
        commands.remove::<Attacks>(soldier);
    }
}

fn reach(is_building: Has<Store>) -> f32 {
    if is_building.get() { REACH + 1.2 } else { REACH }
}

#[system(parallel, group = FixedStep, after = WalkSystem)]
pub fn move_soldiers(
    (transform, route, rank): (&mut LocalTransform, &mut Buffer<Waypoint>, &InSquad),
    banner: Via<InSquad, &LocalToWorld>,
    target: Option<Via<Attacks, (&LocalToWorld, Has<Store>)>>,
    terrain: Res<Terrain>,
    time: Time,
) {
    let goal = match target.map(Via::into_inner) {
        Some((enemy, is_building)) => {
            route.clear();
            Some(enemy.position())
                .filter(|it| it.distance(transform.position) > reach(is_building))
                .map(|it| it.xz())
        }
        None => route.is_empty().then(|| banner.position().xz() + rank.place),
    };
    let mut moved = *transform;
    goal.into_iter().for_each(|goal| _ = step(&mut moved, goal, 3.3 * time.delta()));
    if terrain.is_free(moved.position.xz()) || !terrain.is_free(transform.position.xz()) {
        *transform = moved;
    }
}

/// Halls do not fall here, since that ends the round.
#[system(group = FixedStep, after = Thinking)]
pub fn suffer(
    blows: Events<Blow>,
    mut victims: Lookup<(&mut Health, &LocalToWorld, Has<Hall>)>,
    mut clashes: Emit<Clash>,
    mut commands: Commands,
) {
    for &Blow(victim) in blows {
        if let Some((health, place, is_hall)) =
            victims.get_mut(victim).filter(|(health, ..)| health.now > 0)
        {
            health.now -= 3;
            clashes.send(Clash { place: place.position(), is_fatal: health.now <= 0 });
            if health.now <= 0 && !is_hall.get() {
                commands.despawn(victim);
            }
        }
    }
}
