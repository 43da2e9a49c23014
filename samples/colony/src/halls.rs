//! What each colony does with its goods: it feeds new workers, builds stores and arms squads. A player's orders steer that.

use crate::army::{SQUAD, Soldier, Squad, Uniforms};
use crate::prelude::*;
use crate::work::{Delivered, Good, Patch, Resting};
use crate::zones::{District, Stores};

/// In food and in wood. That of a store is for each 1,000 units.
const WORKER_COST: u32 = 3;
const SQUAD_COST: u32 = 4 * SQUAD as u32;
const STORE_COST: f32 = 60.0;

#[derive(PartialEq)]
pub struct Halls;

impl Plugin for Halls {
    fn add_systems(&self, schedule: &mut Schedule) {
        schedule.add_all((
            ObeySystem,
            StockSystem,
            FeedSystem,
            BuildSystem,
            DraftSystem,
            JudgeSystem,
        ));
    }
}

/// The seat of a colony. When it falls, the other wins the round.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[component(save = "colony.hall")]
pub struct Hall {
    pub food: u32,
    pub wood: u32,
    pub workers: u32,
    pub soldiers: u32,
    /// The percentage of its people that it wants under arms. `None` leaves that to chance.
    pub draft: Option<u8>,
    pub rounds_won: u32,
}

/// Takes the workers' loads. A hall is one too.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(save = "colony.store", requires(Zone, District, Health = Health::full(0)))]
pub struct Store;

/// The only way in which a player changes the game.
#[derive(Event, Clone, Copy, Debug, Serialize, Deserialize)]
#[event(save = "colony.order")]
pub enum Order {
    March { squad: Entity, to: Vec2 },
    Build { team: Team, at: Vec2 },
    Draft { team: Team, percent: u8 },
}

#[derive(Param)]
pub struct Builder<'w> {
    colony: Res<'w, Colony>,
    terrain: Res<'w, Terrain>,
    prefabs: Single<'w, &'w Prefabs>,
}

impl Colony {
    /// In wood.
    pub fn store_cost(self) -> u32 {
        (STORE_COST * self.scale()) as u32
    }

    fn health_of_building(self, per_thousand: f32) -> Health {
        Health::full(30 + (per_thousand * self.scale()) as i32)
    }
}

impl Builder<'_> {
    /// Builds a store, if the ground is free and the hall can pay.
    fn build(&self, (hall, team): (&mut Hall, Team), at: Vec2, commands: &mut Commands) {
        if let Some(left) =
            hall.wood.checked_sub(self.colony.store_cost()).filter(|_| self.terrain.is_free(at))
        {
            hall.wood = left;
            let (store, place) = (commands.instantiate(self.prefabs.store), on_ground(at));
            let keys = (Zone::of(team, place), District::of(team, place));
            commands.insert(
                store,
                (
                    Store,
                    team,
                    keys,
                    self.colony.health_of_building(300.0),
                    LocalTransform::from_position(place),
                ),
            );
        }
    }
}

#[system(group = FixedStep, before = Thinking)]
pub fn obey(
    orders: Events<Order>,
    mut halls: Query<(&mut Hall, &Team)>,
    mut squads: Lookup<(&mut Squad, &LocalToWorld)>,
    (builder, pathfinder): (Builder, Pathfinder),
    time: Time,
    mut commands: Commands,
) {
    for &order in orders {
        match order {
            Order::March { squad: banner, to } => {
                if let Some((squad, place)) = squads.get_mut(banner) {
                    squad.holds_until = time.elapsed() + 40.0;
                    commands.insert(banner, pathfinder.search(place.position(), to));
                }
            }
            Order::Build { team, at } => {
                halls
                    .iter_mut()
                    .filter(|it| *it.1 == team)
                    .for_each(|(hall, _)| builder.build((hall, team), at, &mut commands));
            }
            Order::Draft { team, percent } => {
                halls
                    .iter_mut()
                    .filter(|it| *it.1 == team)
                    .for_each(|(hall, _)| hall.draft = Some(percent.min(100)));
            }
        }
    }
}

#[system(group = Thinking)]
pub fn stock(
    deliveries: Events<Delivered>,
    mut halls: Query<(&mut Hall, &Team)>,
    mut units: Query<(), (With<Unit>, With<Team>)>,
    mut soldiers: Query<(), (With<Soldier>, With<Team>)>,
    colony: Res<Colony>,
) {
    for (hall, &team) in &mut halls {
        let count =
            |good| deliveries.iter().filter(|it| (it.0, it.1) == (team, good)).count() as u32;
        let room = colony.units + SQUAD_COST;
        (hall.food, hall.wood) =
            (room.min(hall.food + count(Good::Food)), room.min(hall.wood + count(Good::Wood)));
        units.set_shared_filter(team);
        soldiers.set_shared_filter(team);
        hall.soldiers = soldiers.count() as u32;
        hall.workers = units.count() as u32 - hall.soldiers;
    }
}

/// At first the land is settled at once. Later a colony pays with food, unless it is nearly gone.
#[system(single, group = Thinking, after = StockSystem)]
pub fn feed(
    (seat, hall, &team, transform): (Entity, &mut Hall, &Team, &LocalTransform),
    Builder { colony, terrain, prefabs }: Builder,
    time: Time,
    mut commands: Commands,
) {
    let (most, people) =
        ((colony.units + u32::from(team == Team::Blue)) / 2, hall.workers + hall.soldiers);
    let (missing, batch) = (most.saturating_sub(people), 1 + most / 200);
    let (count, spread) = match time.tick() {
        1 => (missing, 16.0),
        _ if people < most - most / 4 => (missing.min(batch), 2.5),
        _ => (missing.min(batch).min(hall.food / WORKER_COST), 2.5),
    };
    hall.food = hall.food.saturating_sub(count * WORKER_COST);
    let mut dice = colony.dice(seat, time);
    let places = std::iter::repeat_with(|| {
        (transform.position.xz() + scatter(&mut dice, spread), dice.between(2.4, 3.1))
    });
    for (place, speed) in
        places.take(100 * count as usize).filter(|it| terrain.is_free(it.0)).take(count as usize)
    {
        let worker = commands.instantiate(prefabs.worker);
        commands.insert(
            worker,
            (Unit, team, Walker { speed }, LocalTransform::from_position(on_ground(place))),
        );
    }
}

/// Now and then a colony looks at a patch, and builds beside it if the way to a store is long, but not too long.
#[system(single, group = Thinking, after = FeedSystem)]
pub fn build(
    (seat, hall, &team): (Entity, &mut Hall, &Team),
    patches: Query<&LocalToWorld, With<Patch>>,
    (builder, stores): (Builder, Stores),
    time: Time,
    mut commands: Commands,
) {
    let mut dice = builder.colony.dice(seat, time).fork(1);
    if dice.chance(0.15)
        && let Some(patch) = patches.iter().nth(dice.index(patches.count().max(1)))
    {
        let at = patch.position().xz() + scatter(&mut dice, 4.0);
        let distance = |team| {
            stores.nearest(team, on_ground(at)).map_or(f32::MAX, |(_, place)| place.distance(at))
        };
        if (11.0..26.0).contains(&distance(team)) && distance(team.enemy()) > 9.0 {
            builder.build((hall, team), at, &mut commands);
        }
    }
}

#[system(group = Thinking, after = BuildSystem, before = crate::work::SetOutSystem)]
pub fn draft(
    mut halls: Query<(Entity, &mut Hall, &Team)>,
    mut resting: Query<(Entity, &LocalTransform), (With<Resting>, With<Team>)>,
    uniforms: Uniforms,
    (colony, time): (Res<Colony>, Time),
    mut commands: Commands<EndFixedStep>,
) {
    for (seat, hall, &team) in &mut halls {
        // Its temper changes each half minute, so that the fortunes of war do too.
        let temper =
            Random::new(colony.seed).fork(time.tick() / 300).for_entity(seat).range(8..36) as u32;
        let wanted = (hall.workers + hall.soldiers) * hall.draft.map_or(temper, u32::from) / 100;
        let squads =
            (wanted.saturating_sub(hall.soldiers) / SQUAD as u32).min(hall.wood / SQUAD_COST);
        resting.set_shared_filter(team);
        let (workers, places): (Vec<Entity>, Vec<&LocalTransform>) =
            resting.iter().take(SQUAD * squads as usize).unzip();
        for (workers, places) in workers.chunks_exact(SQUAD).zip(places.chunks(SQUAD)) {
            hall.wood -= SQUAD_COST;
            uniforms.enlist(workers, (team, places[0].position.xz()), &mut commands);
        }
    }
}

/// When a hall falls it is built anew, and the victor's squads go back to work.
#[system(group = Thinking)]
pub fn judge(
    mut halls: Query<(&mut Hall, &mut Health, &Team)>,
    colony: Res<Colony>,
    mut commands: Commands,
) {
    let mut victors = Vec::new();
    for (hall, health, team) in halls.iter_mut().filter(|(_, health, _)| health.now <= 0) {
        victors.extend((health.most > 0).then_some(team.enemy()));
        (*health, hall.wood) = (colony.health_of_building(2500.0), hall.wood + colony.store_cost());
    }
    for (hall, _, &team) in halls.iter_mut().filter(|(.., team)| victors.contains(team)) {
        (hall.rounds_won, hall.wood) = (hall.rounds_won + 1, 0);
        commands.select::<(With<Squad>, With<Team>)>().with_shared(team).despawn();
    }
}
