//! A game that uses every kind of component and of lasting state, and random moves for it.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ecs_core::prelude::*;
use fastrand::Rng;

use crate::rollback::common::{Health, Tag, Team};

#[derive(Component, Clone, Copy, Debug)]
#[component(track_rows)]
struct Pose(u32);

#[derive(Component, Clone, Copy, Debug)]
#[component(enableable)]
struct Shield(u32);

/// Its reference count says how many are alive.
#[derive(Component, Clone, Debug)]
struct Owned(Box<u32>, Arc<()>);

/// Counted like `Owned`. Which entities have one is rolled back, and its value is not.
#[derive(Component, Default)]
#[component(no_snapshot)]
struct Voice(Option<Arc<()>>);

#[derive(Component, Debug)]
struct Hits(AtomicU32);

impl Clone for Hits {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

#[derive(Component, Clone, Copy, Debug)]
#[component(buffer = 2)]
struct Item(u32);

#[derive(Component, Clone, Debug, Default)]
#[component(chunk)]
struct Bounds(Vec<u32>);

#[derive(Component, Clone, Copy, Debug)]
#[component(cleanup)]
struct Handle;

/// With it, the size of a row decides that of a chunk.
#[derive(Component, Clone, Copy, Default)]
#[component(chunk)]
struct BySize;

/// Makes chunks of eight rows.
#[derive(Component, Clone, Copy)]
struct Bulky([u64; 200]);

#[derive(Component, Clone, Copy, Debug)]
struct Friend(Entity);

/// Gathers all that the systems have seen.
#[derive(Component, Clone, Copy, Debug)]
struct Log(u64);

impl Log {
    fn add(&mut self, value: u64) {
        self.0 = (self.0.rotate_left(7) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
}

struct Noise(u32);

#[derive(Clone, Default)]
struct Total(u32);

/// Runs before the events and the array of its frame are made, so it sees those of the last.
#[system]
fn listen(noises: Events<Noise>, totals: Array<Total>, mut log: Single<&mut Log>) {
    noises.iter().for_each(|noise| log.add(noise.0.into()));
    totals.iter().for_each(|total| log.add(total.0.into()));
}

#[system(parallel, filter = Changed<Health>)]
fn react(
    entity: Entity,
    health: &Health,
    mut total: Fill<Total>,
    mut noises: Emit<Noise>,
    mut commands: Commands<BeginSimulation>,
) {
    total.0 = health.0;
    match health.0 % 64 {
        0 => commands.despawn(entity),
        1 => noises.send(Noise(health.0)),
        2 => {
            let friend = commands.spawn((Pose(health.0), Buffer::from([Item(1); 3])));
            noises.send(Noise((friend.to_bits() >> 24) as u32));
            commands.append(friend, Item(health.0));
            commands.sort_key(1).spawn((Friend(friend), Team(health.0 % 3)));
        }
        _ => {}
    }
}

#[system]
fn watch_rows(poses: Query<&Pose>, moved: Query<Entity, OrderChanged>, mut log: Single<&mut Log>) {
    for (chunk, poses) in poses.chunks() {
        chunk.touched::<Pose>().for_each(|row| log.add(poses[row].0.into()));
    }
    log.add(moved.count() as u64);
}

#[system(single, group = FixedStep)]
fn charge(shield: &mut Shield, time: Time, mut calls: Local<u32>) {
    *calls += 1;
    shield.0 = shield.0.wrapping_add(*calls + time.tick() as u32);
}

#[derive(Clone, Default)]
struct Coach {
    starts: Vec<u64>,
}

#[system(require = Tag)]
impl Coach {
    fn on_create(&mut self, mut commands: Commands) {
        commands.spawn(Health(7));
    }

    fn on_start(&mut self, time: Time) {
        self.starts.push(time.tick());
    }

    fn update(&mut self, mut players: Query<&mut Health, With<Team>>, mut log: Single<&mut Log>) {
        players.iter_mut().for_each(|health| health.0 = health.0.wrapping_add(5));
        // The filter stays for the next run.
        players.set_shared_filter(Team((log.0 % 4) as u32));
        self.starts.iter().for_each(|&tick| log.add(tick));
    }
}

/// Scheduled from outside the systems.
struct Overhear;

#[job(once)]
impl Overhear {
    fn execute(&self, noises: Events<Noise>, mut heard: Local<u64>, mut log: Single<&mut Log>) {
        *heard += 1 + noises.len() as u64;
        log.add(*heard);
    }
}

pub struct Game {
    pub world: World,
    pub schedule: Schedule,
    pub token: Arc<()>,
}

impl Game {
    pub fn new(threads: usize) -> Self {
        let (mut world, mut schedule) = (World::with_threads(threads), Schedule::new());
        world.spawn(Log(0));
        schedule.add_all((ListenSystem, ReactSystem, WatchRowsSystem, ChargeSystem));
        schedule.add(Coach::default());
        Self { world, schedule, token: Arc::default() }
    }

    /// Makes the move that `seed` stands for.
    pub fn play(&mut self, seed: u64) {
        let (Self { world, schedule, token }, mut random) = (self, Rng::with_seed(seed));
        let log = world.find_single::<Log>().unwrap();
        let entities: Vec<_> = world.entities().filter(|&entity| Some(entity) != log).collect();
        let (number, count) = (random.u32(..1000), [1, 3, 20, 150][random.usize(..4)]);
        let (numbers, team) = (number..number + count, Team(number % 4));
        let owned = |number| Owned(Box::new(number), Arc::clone(token));
        let voice = || Voice(Some(Arc::clone(token)));
        // A move that has no entity, or the wrong one, is refused and so does nothing.
        let entity = random.choice(&entities).copied().unwrap_or_default();
        match random.u32(..35) {
            0 => drop(world.spawn_batch(numbers.map(|n| (Health(n), Pose(n), Shield(n))))),
            1 => drop(world.spawn_batch(numbers.map(|n| (Health(n), team, Bounds::default())))),
            2 => drop(world.spawn_batch(numbers.map(|n| (owned(n), Hits(n.into()), Pose(n))))),
            3 => drop(world.spawn_batch(numbers.map(|n| Buffer::from([Item(n)])))),
            4 => _ = world.spawn((Bulky([number.into(); 200]), BySize, Shield(number))),
            5 | 6 => _ = world.despawn(entity),
            7 => _ = world.insert(entity, team),
            8 => _ = world.insert(entity, (Tag, Handle)),
            9 => _ = world.insert(entity, (owned(number), Pose(number))),
            10 => _ = world.remove::<Pose>(entity),
            11 => _ = world.select::<With<Handle>>().remove::<(Tag, Handle)>(),
            12 => _ = world.select::<With<Team>>().with_shared(team).despawn(),
            13 => _ = world.select::<With<Hits>>().insert(Shield(number)),
            14 => _ = world.select::<With<Hits>>().remove::<Shield>(),
            15 => _ = world.select::<(With<Pose>, Without<Health>)>().despawn(),
            16 => _ = world.instantiate(entity),
            17 | 18 => {
                _ = (world.set(entity, Health(number)), world.set(entity, Pose(number)));
                _ = world.set_enabled::<Shield>(entity, random.bool());
                world.get::<Hits>(entity).map(|hits| hits.0.fetch_add(1, Relaxed));
                world.get_mut::<Owned>(entity).into_iter().for_each(|owned| *owned.0 += 1);
                world.get_chunk_mut::<Bounds>(entity).into_iter().for_each(|b| b.0.push(number));
                if let Some(items) = world.get_mut::<Buffer<Item>>(entity) {
                    items.extend([Item(number); 2]);
                }
            }
            19 => world.send(Noise(number)),
            20 => world.jobs().single(Overhear).complete(),
            21 => _ = schedule.set_enabled::<ListenSystem>(random.bool()),
            22 => _ = schedule.set_enabled::<FixedStep>(random.u8(..4) > 0),
            23 => _ = schedule.set_step::<FixedStep>(0.01 + 0.03 * random.f32()),
            24 => _ = schedule.set_max_delta(0.02 + 0.03 * random.f32()),
            25 => world.shrink_to_fit(),
            26 => drop(world.spawn_batch(numbers.map(|n| (Health(n), voice())))),
            27 => _ = world.insert(entity, voice()),
            _ => schedule.update(world, 0.05 * random.f32()).unwrap(),
        }
    }

    /// All that the world shows of itself, read without the help of snapshots or checksums.
    pub fn describe(&self) -> String {
        let world = &self.world;
        let versions = (world.version(), world.structure_counter::<Health>());
        let mut text = format!("{:?} {versions:?} {}\n", world.time(), world.len());
        for archetype in world.archetypes() {
            writeln!(text, "{archetype:?}").unwrap();
        }
        for entity in world.entities() {
            let versions = [
                world.order_version(entity),
                world.change_version::<Health>(entity),
                world.change_version::<Shield>(entity),
                world.change_version::<Team>(entity),
            ];
            let bulk = world.get::<Bulky>(entity).map(|bulky| bulky.0[199]);
            writeln!(text, "{:?} {bulk:?} {versions:?}", world.debug(entity)).unwrap();
        }
        text
    }
}
