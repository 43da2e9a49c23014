//! Maths, baking, ids, order, tasks, rollback and saves, each driven directly.

use ecs_baking::prelude::*;
use ecs_core::Error;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::{console, runs};

pub fn print_all() {
    functions();
    transforms();
    scene("mobile", include_bytes!("../../scenes/mobile.glb"));
    scene("village", include_bytes!("../../scenes/village.glb"));
    colony();
    bootstrap();
}

/// The systems of all the samples register themselves before `main`.
fn bootstrap() {
    let schedule = Schedule::bootstrap();
    assert!(schedule.contains::<RotateSystem>() && schedule.members().is_ok());
    console::print(&format!("bootstrap: {:016x}", xxh3_64(schedule.explain().as_bytes())));
}

/// Prints a hash of all that `sample` gives in many calls.
fn print_sweep<const N: usize>(name: &str, sample: impl Fn(&mut Random) -> [f64; N]) {
    let (mut random, mut hasher) = (Random::new(1), Xxh3::new());
    for number in (0..5000).flat_map(|_| sample(&mut random)) {
        assert!(number.is_finite(), "{name} gives {number}");
        hasher.update(&number.to_le_bytes());
    }
    console::print(&format!("{name}: {:016x}", hasher.digest()));
}

fn functions() {
    macro_rules! sweep {
        ($float:ident) => {
            print_sweep(concat!("math of ", stringify!($float)), |random| {
                use math::*;
                let (unit, x) = (1.0 - random.$float(), 40.0 * random.$float() - 20.0);
                let [a, b] = [(); 2].map(|()| [0.0, -0.0, x][random.index(3)]);
                let angles = [sin(x), cos(x), tan(x), sin_cos(1e6 * x).0, asin(unit), acos(unit)];
                let powers =
                    [exp(x), exp2(x), ln(unit), log2(unit), log10(unit), powf(0.5 + unit, x)];
                let others =
                    [atan(x), atan2(x, unit), cbrt(x), hypot(x, unit), min(a, b), max(a, b)];
                let all = [angles, powers, others];
                std::array::from_fn::<f64, 18, _>(|i| all.as_flattened()[i].into())
            })
        };
    }
    sweep!(f32);
    sweep!(f64);
}

fn point(random: &mut Random) -> Vec3 {
    Vec3::from([(); 3].map(|()| random.between(-9.0, 9.0)))
}

fn pose(random: &mut Random) -> LocalTransform {
    let ([x, y, z], scale) = (point(random).to_array(), random.between(0.1, 3.0));
    LocalTransform::from_position(point(random))
        .with_scale(scale)
        .rotate_x(x)
        .rotate_y(y)
        .rotate_z(z)
}

fn transforms() {
    let sweep = |name, make: fn(&mut Random) -> LocalTransform| {
        print_sweep(name, |random| make(random).to_matrix().to_cols_array().map(f64::from));
    };
    sweep("look_at", |random| pose(random).look_at(point(random), Vec3::Y));
    sweep("from_matrix", |it| {
        LocalTransform::from_matrix(pose(it).to_matrix() * pose(it).to_matrix())
    });
    sweep("inverse", |random| pose(random).inverse().transform_transform(pose(random)));
    sweep("set_parent_in_place", |random| {
        let mut world = World::with_threads(1);
        let parent = world
            .spawn((pose(random), PostTransformMatrix(Mat4::from_scale(Vec3::new(1.0, 2.0, 3.0)))));
        let child = world.spawn(pose(random));
        world.set_parent_in_place(child, Some(parent)).unwrap();
        *world.get(child).unwrap()
    });
}

#[system(parallel)]
fn rotate(transform: &mut LocalTransform, speed: &RotationSpeed, time: Time) {
    *transform = transform.rotate_y(speed.radians_per_second * time.delta());
}

/// What the `scene` program does.
fn scene(name: &str, file: &[u8]) {
    let bakery = Bakery::new().with::<RotationSpeedAuthoring>();
    let baked = bakery.keep_every_node(TransformUsage::DYNAMIC).bake_bytes(file).unwrap();
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    (0..20).for_each(|_| drop(baked.load(&mut world).unwrap()));
    schedule.add(RotateSystem).add_all(TransformSystems);
    runs::print(name, &mut App::new(world, schedule, cubes::report), 30);
}

/// With it, a row has more than 128 bytes if a pointer has 8, and fewer if it has 4.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(save = "checksums.ant")]
struct Ant {
    trails: [Vec<usize>; 5],
}

#[derive(Event, Serialize, Deserialize)]
#[event(save = "checksums.born")]
struct Born(Entity);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(save = "checksums.digging")]
struct Digging(Task<u64>);

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
#[resource(save = "checksums.log")]
struct Log(u64);

#[system(parallel, no_bootstrap)]
fn breed(
    entity: Entity,
    ant: &mut Ant,
    random: &mut Random,
    index: JobIndex,
    mut commands: Commands,
    mut born: Emit<Born>,
) {
    ant.trails[random.index(5)].push(random.for_chunk(index.chunk).index(1000));
    if random.chance(0.1) {
        let child =
            commands.sort_key(random.u64()).spawn((Ant::default(), random.for_entity(entity)));
        born.send_keyed(random.u64(), Born(child));
    } else if random.chance(0.1) {
        commands.despawn(entity);
    }
}

#[system(no_bootstrap)]
fn note_births(born: Events<Born>, mut log: ResMut<Log>, tasks: Tasks, mut commands: Commands) {
    let seed = born.iter().fold(Random::new(log.0), |seed, &Born(child)| seed.for_entity(child));
    log.0 += 1;
    commands.spawn(Digging(tasks.spawn(2, move |_| seed.fork(0).u64())));
}

#[system(no_bootstrap)]
fn dig(
    holes: Query<(Entity, &Digging)>,
    mut log: ResMut<Log>,
    tasks: Tasks,
    mut commands: Commands,
) -> Result<(), Error> {
    for (hole, digging) in &holes {
        if let Some(depth) = tasks.poll(&digging.0) {
            log.0 ^= depth? >> 1;
            commands.despawn(hole);
        }
    }
    Ok(())
}

fn colony() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world
        .init_resource::<Log>()
        .spawn_batch((0..2000).map(|seed| (Ant::default(), Random::new(seed))));
    schedule.add_all((BreedSystem, NoteBirthsSystem, DigSystem));
    for _ in 0..10 {
        let snapshot = schedule.snapshot(&mut world).unwrap();
        schedule.update(&mut world, 0.1).unwrap();
        schedule.restore(&mut world, &snapshot).unwrap();
        (0..3).for_each(|_| schedule.update(&mut world, 0.1).unwrap());
    }
    console::print(&format!("colony: {:016x}", world.checksum()));

    let (save, mut guest, mut guests) =
        (schedule.save(&mut world).unwrap(), World::new(), Schedule::new());
    guests.add_all((BreedSystem, NoteBirthsSystem, DigSystem)).resume(&mut guest, &save).unwrap();
    for (schedule, world) in [(&mut schedule, &mut world), (&mut guests, &mut guest)] {
        (0..3).for_each(|_| schedule.update(world, 0.1).unwrap());
    }
    let (bytes, checksum) = (xxh3_64(save.as_bytes()), guest.checksum());
    assert_eq!(checksum, world.checksum());
    console::print(&format!("save: bytes {bytes:016x}, resumed {checksum:016x}"));
}
