//! A simulation that uses each kind of state. Its systems write down all that they see, in order, so that whatever a peer
//! sees otherwise shows in its checksum.

use ecs_core::{Fill, Random};

use crate::common::*;

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
#[resource(save = "game.ledger")]
pub struct Ledger {
    hash: u64,
    /// How often each kind of thing has been seen.
    pub seen: [u32; KINDS],
    hooked: i64,
}

pub const KINDS: usize = 15;

impl Ledger {
    fn note(&mut self, kind: usize, value: u64) {
        self.seen[kind] += 1;
        self.hash =
            (self.hash.rotate_left(7) ^ value ^ kind as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
}

macro_rules! components {
    ($($name:literal $([$($option:tt)*])? $(#[$attribute:meta])* $ty:ident $(($($field:tt)*))?;)*) => {$(
        #[derive(Component, Clone, Serialize, Deserialize)]
        #[component(save = $name, $($($option)*)?)]
        $(#[$attribute])*
        pub struct $ty $(($($field)*))?;
    )*};
}

components! {
    "game.unit" Unit;
    "game.health" [track_rows] Health(i32);
    "game.gold" Gold(u32);
    "game.dice" Dice(Random);
    "game.stunned" [enableable] Stunned;
    "game.team" [shared] #[derive(PartialEq, Eq, Hash)] Team(pub u8);
    "game.heat" [chunk] #[derive(Default)] Heat(u32);
    "game.item" [buffer] Item(u16);
    "game.cell" Cell(#[index] pub u8);
    "game.hunts" [link] Hunts(Entity);
    "game.grudge" Grudge(Entity);
    "game.grave" [cleanup] Grave;
    "game.search" Search(Task<u64>);
    "game.banner" [on_insert = raise, on_discard = lower] Banner(i64);
    "game.height" #[write_group(LocalToWorld)] Height(f32);
}

fn raise(banner: &mut Banner, _: Entity, mut hook: Hook) {
    hook.resource_mut::<Ledger>().into_iter().for_each(|ledger| ledger.hooked += banner.0);
}

fn lower(banner: &mut Banner, _: Entity, mut hook: Hook) {
    hook.resource_mut::<Ledger>().into_iter().for_each(|ledger| ledger.hooked -= banner.0);
}

impl LocalMatrix for Height {
    fn local_matrix(&self) -> Mat4 {
        Mat4::from_translation(self.0 * Vec3::Y)
    }
}

#[derive(States, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[states(save = "game.sky")]
enum Sky {
    Day,
    Night,
}

#[derive(Event, Clone, Serialize, Deserialize)]
#[event(save = "game.order")]
pub struct Order(pub u64);

#[derive(Event, Serialize, Deserialize)]
#[event(save = "game.hit")]
struct Hit(Entity);

#[derive(Event)]
#[event(local)]
pub struct Sound;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Wealth(u32);

#[system_group(group = FixedStep, fixed_step = 0.05)]
struct Economy;

#[derive(Clone, WorldState, Serialize, Deserialize)]
#[world_state(save = "game.commander")]
struct Commander(Random);

#[system(group = FixedStep)]
impl Commander {
    fn update(
        &mut self,
        orders: Events<Order>,
        units: Query<Entity, With<Unit>>,
        tasks: Tasks,
        mut commands: Commands,
    ) {
        let units = Vec::from_iter(&units);
        for order in orders {
            let mut random = fastrand::Rng::with_seed(order.0 ^ self.0.u64());
            let [unit, other] = [(); 2].map(|()| random.choice(&units).copied());
            let (Some(unit), Some(other), 0..12) = (unit, other, random.u8(..16)) else {
                for _ in 0..random.usize(..60) {
                    let at = LocalTransform::from_xyz(random.f32(), 0.0, 0.0);
                    let dice = Dice(Random::new(random.u64(..)));
                    commands.spawn((
                        Unit,
                        Health(20),
                        Gold(0),
                        dice,
                        Stunned,
                        Team(random.u8(..3)),
                        Cell(random.u8(..9)),
                        at,
                    ));
                }
                continue;
            };
            match random.u8(..12) {
                0 => commands.despawn(unit),
                1 => commands.insert(unit, Team(random.u8(..4))),
                2 => commands.insert(unit, (Heat::default(), Buffer::from([Item(random.u16(..))]))),
                3 => commands.insert(unit, (Hunts(other), Grudge(other))),
                4 => commands.insert(unit, (Grave, Banner(random.i64(0..9)))),
                5 => commands.remove::<(Cell, Banner)>(unit),
                6 => {
                    _ = commands
                        .spawn((LocalTransform::from_xyz(0.0, 1.0, random.f32()), Parent(unit)))
                }
                7 => {
                    _ = commands.spawn((Height(random.f32()), LocalToWorld::IDENTITY, Parent(unit)))
                }
                8 => commands.set_state(if random.bool() { Sky::Day } else { Sky::Night }),
                9 => {
                    let seed = random.u64(..);
                    commands.insert(
                        unit,
                        Search(tasks.spawn(random.u64(..9), move |_| seed.rotate_left(9))),
                    );
                }
                _ => commands.insert(unit, Gold(random.u32(..99))),
            }
        }
    }
}

/// All that it reads comes from later systems, in the tick before.
#[system(group = FixedStep)]
#[allow(clippy::too_many_arguments)]
fn watch(
    hits: Events<Hit>,
    hurt: Query<Entity, Changed<Health>>,
    paid: Query<Entity, Changed<Gold>>,
    new: Query<Entity, Added<Cell>>,
    lost: Removed<Banner>,
    awake: Exited<With<Stunned>>,
    wealth: Array<Wealth>,
    mut turns: Local<u64>,
    mut ledger: ResMut<Ledger>,
) {
    *turns += 1;
    ledger.note(0, wealth.iter().fold(*turns, |sum, it| sum + u64::from(it.0)));
    hits.iter().for_each(|hit| ledger.note(1, hit.0.to_bits()));
    hurt.iter().for_each(|unit| ledger.note(2, unit.to_bits()));
    paid.iter().for_each(|unit| ledger.note(3, unit.to_bits()));
    new.iter().for_each(|unit| ledger.note(4, unit.to_bits()));
    lost.iter().for_each(|it| {
        ledger.note(5, it.entity.to_bits() ^ it.value.0 as u64 ^ u64::from(it.is_new))
    });
    awake.iter().for_each(|exit| ledger.note(6, exit.entity.to_bits() ^ u64::from(exit.is_new)));
}

#[system(group = FixedStep)]
fn inspect_one_team(
    mut team: Query<Entity, (With<Team>, Changed<Gold>)>,
    time: Time,
    mut ledger: ResMut<Ledger>,
) {
    team.set_shared_filter(Team((time.tick() % 4) as u8));
    team.iter().for_each(|unit| ledger.note(7, unit.to_bits()));
}

#[system(parallel, group = FixedStep)]
fn roam(
    unit: Entity,
    dice: &mut Dice,
    at: &mut LocalTransform,
    mut stunned: EnabledMut<Stunned>,
    mut hits: Emit<Hit>,
) {
    let roll = dice.0.u64() % 200;
    at.position.z += roll as f32 / 64.0;
    match roll {
        0 => hits.send(Hit(unit)),
        1 | 2 => stunned.set(roll == 1),
        _ => {}
    }
}

#[system(group = FixedStep)]
fn suffer(
    hits: Events<Hit>,
    mut health: Lookup<&mut Health>,
    mut sounds: Emit<Sound>,
    mut commands: Commands,
) {
    for &Hit(unit) in hits {
        sounds.send(Sound);
        if health.get_mut(unit).is_some_and(|health| std::mem::replace(&mut health.0, 9) < 10) {
            commands.despawn(unit);
        }
    }
}

#[system(group = FixedStep)]
#[allow(clippy::too_many_arguments)]
fn look_around(
    placed: Query<&LocalToWorld, With<Parent>>,
    hunted: Query<&Sources<Hunts>>,
    cells: Index<Cell>,
    searches: Query<(Entity, &Search)>,
    graves: Query<Entity, (With<Grave>, Without<Unit>)>,
    tasks: Tasks,
    time: Time,
    mut ledger: ResMut<Ledger>,
    mut commands: Commands,
) {
    placed.iter().for_each(|world| ledger.note(8, world.position().element_sum().to_bits().into()));
    hunted.iter().for_each(|hunters| ledger.note(9, hunters.len() as u64));
    ledger.note(10, cells.get(&3).fold(time.elapsed().to_bits(), |sum, unit| sum ^ unit.to_bits()));
    for (unit, found) in
        searches.iter().filter_map(|(unit, search)| Some((unit, tasks.poll(&search.0)?)))
    {
        ledger.note(11, *found.unwrap());
        commands.remove::<Search>(unit);
    }
    graves
        .iter()
        .filter(|_| time.tick().is_multiple_of(7))
        .for_each(|grave| commands.remove::<Grave>(grave));
}

#[system(single, group = FixedStep)]
fn count_wealth(gold: &Gold, mut wealth: Fill<Wealth>) {
    *wealth = Wealth(gold.0);
}

#[system(group = Economy)]
fn tax(hits: Events<Hit>, time: Time, mut ledger: ResMut<Ledger>) {
    ledger.note(12, hits.len() as u64 ^ time.elapsed().to_bits());
}

#[system(group = Economy)]
fn warm_up(world: &mut World) {
    for unit in Vec::from_iter(world.query::<Entity, With<Heat>>()) {
        world.get_chunk_mut::<Heat>(unit).unwrap().0 += 1;
    }
}

#[system(group = FixedStep, in_state = Sky::Night)]
fn prowl(hits: Events<Hit>, mut ledger: ResMut<Ledger>) {
    ledger.note(13, hits.len() as u64);
}

#[system(on_enter = Sky::Night)]
fn light_fire(mut ledger: ResMut<Ledger>, mut commands: Commands) {
    ledger.note(14, 0);
    commands.spawn((Count(1), DespawnOnExit(Sky::Night)));
}

/// The rules. They are the same on every peer.
pub fn rules() -> Schedule {
    let mut schedule = Schedule::new();
    schedule
        .simulate::<FixedStep>()
        .add_all(TransformSystems)
        .add(CustomTransformSystem::<Height>::default());
    schedule.add_all((
        WatchSystem,
        InspectOneTeamSystem,
        ProwlSystem,
        Commander(Random::new(1)),
        RoamSystem,
        SufferSystem,
    ));
    schedule.add_all((
        LookAroundSystem,
        CountWealthSystem,
        TaxSystem,
        WarmUpSystem,
        LightFireSystem,
    ));
    schedule
}

pub fn start(world: &mut World) {
    world.set_state(Sky::Day).insert_resource(Ledger::default());
}

/// Sends the players' orders for a tick of the game with this seed.
pub fn give_orders(world: &mut World, seed: u64, tick: u64) {
    let mut random = fastrand::Rng::with_seed(seed << 20 | tick);
    (0..random.usize(..6)).for_each(|_| world.send(Order(random.u64(..))));
}
