//! Random edits of every kind to simulated and to local entities. The local ones must make no difference.

use ecs_core::__private::check_invariants;

use crate::border::Likes;
use crate::common::*;

#[derive(Component, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(shared, save = "mixture.side")]
struct Side(u8);
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "mixture.key")]
struct Key(#[index(unique)] u8);
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "mixture.rank")]
struct Rank(#[index(ordered)] u8);
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(cleanup, save = "mixture.tomb")]
struct Tomb;
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(enableable, save = "mixture.lit")]
struct Lit;
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(chunk, save = "mixture.warm")]
struct Warm(u8);
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(link, save = "mixture.aims")]
struct Aims(Entity);
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
#[resource(save = "mixture.log")]
struct Log {
    seed: u64,
    sums: [u64; 12],
}
impl Log {
    fn note(&mut self, kind: usize, all: impl IntoIterator<Item = Entity>) {
        all.into_iter().for_each(|it| {
            self.sums[kind] =
                (self.sums[kind].rotate_left(5) ^ it.to_bits()).wrapping_mul(0x9e3779b97f4a7c15)
        });
    }
}

fn edit(world: &mut World, random: &mut fastrand::Rng, local: bool) {
    let mut all = Vec::from_iter(world.entities());
    all.sort();
    let own = Vec::from_iter(all.iter().copied().filter(|it| it.is_local() == local));
    let targets = if local { &all } else { &own };
    let at = LocalTransform::from_xyz(random.u8(..9) as f32, 0.0, 0.0);
    let (Some(it), Some(other), 0..22) =
        (random.choice(&own).copied(), random.choice(targets).copied(), random.u8(..28))
    else {
        let bundle = (Count(1), at, Rank(random.u8(..5)));
        _ = if local { world.spawn_local(bundle) } else { world.spawn(bundle) };
        return;
    };
    let roll = random.u8(..26);
    match roll {
        0 | 1 => _ = world.despawn(it),
        2 => _ = world.insert(it, Side(random.u8(..3))),
        3 => _ = world.insert(it, Key(random.u8(..6))),
        4 => _ = world.insert(it, Rank(random.u8(..5))),
        5 => _ = world.insert(it, Tomb),
        6 => _ = world.remove::<Tomb>(it),
        7 => _ = world.insert(it, Lit),
        8 => _ = world.set_enabled::<Lit>(it, random.bool()),
        9 => _ = world.insert(it, Warm::default()),
        10 => _ = world.insert(it, Aims(other)),
        11..14 => _ = world.insert(it, Parent(other)),
        14 => _ = world.remove::<(Parent, Side)>(it),
        15 if all.len() < 90 => {
            _ = if local { world.instantiate_local(other) } else { world.instantiate(it) }
        }
        16 => _ = world.set_active(it, random.u8(..3) > 0),
        17 => _ = world.set(it, at),
        18 => world.shrink_to_fit(),
        19 if !local && random.u8(..12) == 0 => {
            if random.bool() {
                world.clear()
            } else {
                world.clear_without_cleanup()
            }
        }
        20 => _ = world.link(it, Likes { whom: other, amount: 1 }),
        21 => _ = world.set_parent_in_place(it, Some(other)),
        22 if local => {
            _ = world.select::<(With<LocalEntity>, With<Lit>)>().insert(Side(random.u8(..3)))
        }
        22 => _ = world.select::<With<Lit>>().insert(Side(random.u8(..3))),
        23 if local => _ = world.select::<(With<LocalEntity>, With<Warm>)>().despawn(),
        23 => _ = world.select::<With<Warm>>().despawn(),
        24 if local => _ = world.insert(other, Selected(other.index())),
        25 if !local => _ = world.unlink_sources::<Parent>(it),
        _ => {}
    }
}

#[system(group = FixedStep)]
fn act(world: &mut World) {
    let seed = world.resource::<Log>().unwrap().seed << 20 | world.time().tick();
    let mut random = fastrand::Rng::with_seed(seed);
    (0..random.usize(..7)).for_each(|_| edit(world, &mut random, false));
}

#[system(group = FixedStep, before = ActSystem)]
#[allow(clippy::too_many_arguments)]
fn watch(
    a: Query<Entity, Changed<LocalToWorld>>,
    b: Query<Entity, (With<Count>, OrderChanged)>,
    c: Query<Entity, SortedBy<Rank>>,
    d: Query<Entity, (With<Count>, ParentsFirst<Parent>)>,
    keys: Index<Key>,
    ranks: Index<Rank>,
    e: Query<Entity, Entered<With<Lit>>>,
    f: Query<Entity, Up<Parent, With<Lit>>>,
    g: Removed<Likes>,
    h: Query<Entity, (Changed<Rank>, Without<Lit>)>,
    i: Query<Entity, Changed<Side>>,
    j: Query<(Entity, &LocalToWorld)>,
    mut log: ResMut<Log>,
) {
    log.note(0, &a);
    log.note(1, &b);
    log.note(2, &c);
    log.note(3, &d);
    log.note(4, (0..6).filter_map(|it| keys.get(&it)));
    log.note(5, ranks.range(..));
    log.note(6, &e);
    log.note(7, &f);
    log.note(8, g.iter().map(|it| it.entity));
    log.note(9, &h);
    log.note(10, &i);
    log.note(
        11,
        j.iter().map(|(e, w)| Entity::from_bits(e.to_bits() ^ u64::from(w.position().x.to_bits()))),
    );
}

#[system(group = Presentation)]
#[allow(clippy::too_many_arguments)]
fn draw(
    all: Query<(Entity, &Rank)>,
    sorted: Query<Entity, SortedBy<Rank>>,
    ranks: Index<Rank>,
    deep: Query<Entity, (With<Rank>, ParentsFirst<Parent>)>,
    _: Removed<Rank>,
    _e: Exited<With<Lit>>,
    via: Query<Via<Parent, &Selected>>,
    up: Query<Up<Parent, &Selected>>,
    aims: Query<Via<Aims, Entity>>,
    aiming: Query<&Aims>,
) {
    let mut expected = Vec::from_iter(all.iter().map(|(it, rank)| (rank.0, it)));
    expected.sort();
    let set = |it: Vec<Entity>| std::collections::BTreeSet::from_iter(it);
    let expected = set(expected.into_iter().map(|it| it.1).collect());
    assert_eq!(set(sorted.iter().collect()), expected, "sorted");
    assert_eq!(set(ranks.range(..).collect()), expected, "index");
    assert_eq!(set(deep.iter().collect()), expected, "deep");
    assert!(via.iter().count() <= up.iter().count());
    assert_eq!(aims.iter().count(), aiming.count(), "dangling");
}

fn peer(seed: u64) -> (World, Schedule) {
    let (mut world, mut schedule) = driven((ActSystem, WatchSystem, DrawSystem));
    schedule.add_all(TransformSystems);
    world.insert_resource(Log { seed, ..Log::default() });
    (world, schedule)
}

fn assert_local_entities_are_placed(world: &mut World) {
    let x_of = |world: &World, entity| world.get::<LocalToWorld>(entity).unwrap().position().x;
    for entity in Vec::from_iter(world.query::<Entity, (With<LocalEntity>, With<LocalTransform>)>())
    {
        if world.ancestors(entity).all(|it| !world.has::<Disabled>(it)) {
            let above = world.get::<Parent>(entity).map_or(0.0, |parent| x_of(world, parent.0));
            let own = world.get::<LocalTransform>(entity).unwrap().position.x;
            assert!((x_of(world, entity) - above - own).abs() < 0.01, "{entity}");
        }
    }
}

#[test]
fn local_edits_frames_rollbacks_and_resumes_leave_the_simulation_alone() {
    for seed in 0..scaled(12, 1) {
        let ((mut plain, mut plains), (mut world, mut schedule)) = (peer(seed), peer(seed));
        let mut random = fastrand::Rng::with_seed(!seed);
        let mut meddle = |world: &mut World, schedule: &mut Schedule| {
            (0..random.usize(..7)).for_each(|_| edit(world, &mut random, true));
            if random.bool() {
                schedule.update(world, 0.01).unwrap();
                assert_local_entities_are_placed(world);
            }
            random.u8(..8)
        };
        for nth in 0..60 {
            match meddle(&mut world, &mut schedule) {
                0 | 1 => {
                    let snapshot = schedule.snapshot(&mut world).unwrap();
                    tick(&mut schedule, &mut world);
                    meddle(&mut world, &mut schedule);
                    schedule.restore(&mut world, &snapshot).unwrap();
                }
                2 => {
                    let save = schedule.save(&mut world).unwrap();
                    schedule.resume(&mut world, save).unwrap();
                }
                _ => {}
            }
            check_invariants(&world);
            tick(&mut plains, &mut plain);
            tick(&mut schedule, &mut world);
            assert_eq!(world.checksum(), plain.checksum(), "seed {seed}, tick {nth}");
        }
    }
}
