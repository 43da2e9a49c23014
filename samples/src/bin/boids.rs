//! A school of 100,000 fish, each steered by its neighbours through a spatial hash.
//!
//! Three jobs a frame do the work: one finds each fish's cell, one sums up the cells, and one steers.
//! They depend on each other only through the data that they name, so the main thread schedules all
//! three and waits for none.

use std::process::ExitCode;

use ecs_baking::Tree;
use ecs_baking::prelude::*;
use ecs_core::Workers;
use ecs_core::prelude::*;
use ecs_transforms::glam::{IVec3, Vec4};
use ecs_transforms::prelude::*;
use samples::prelude::*;

/// How far a fish swims in a second.
pub const SPEED: f32 = 25.0;
const CELL_SIZE: f32 = 6.0;
/// Fish spread out where a cell has more than this many, and gather where it has fewer.
const COMPANY: f32 = 12.0;
const SHARK_RANGE: f32 = 35.0;

/// A fish. It writes its own world matrix, so it joins that write group.
#[derive(Component, Clone, Copy, Debug)]
#[write_group(LocalToWorld)]
pub struct Boid {
    /// Where it is.
    pub position: Vec3,
    /// Where it points, of length 1.
    pub heading: Vec3,
}

/// Goes round the origin, rising and sinking.
#[derive(Component, Bake, Clone, Copy, Debug)]
struct Orbit {
    radius: f32,
    radians_per_second: f64,
    phase: f64,
}

/// Fish swim to the nearest of these.
#[derive(Component, Bake, Clone, Copy, Debug)]
struct Lure;

/// Fish flee from this.
#[derive(Component, Bake, Clone, Copy, Debug)]
pub struct Shark;

/// Sums over some fish.
#[derive(StateHash, Clone, Copy, Debug, Default)]
struct Crowd {
    /// Each fish adds 1 to `w`, which so counts them.
    positions: Vec4,
    headings: Vec4,
}

/// A [`Crowd`] for each cell of space, in a table of fixed size.
#[derive(Component, Clone)]
pub struct SpatialHash(Vec<Crowd>);

impl SpatialHash {
    const BUCKETS: usize = 1 << 17;

    /// Wraps each axis, so that cells share a bucket only if they are far apart.
    #[inline(always)]
    fn bucket(cell: IVec3) -> usize {
        ((cell.x & 63) | (cell.z & 63) << 6 | (cell.y & 31) << 12) as usize
    }

    /// Blends the eight cells around a point, so that the grid does not show in the school.
    #[inline(always)]
    fn around(&self, position: Vec3) -> Crowd {
        let scaled = position / CELL_SIZE - 0.5;
        let (lowest, share) = (scaled.floor().as_ivec3(), scaled - scaled.floor());
        let mut crowd = Crowd::default();
        for corner in 0..8 {
            let step = IVec3::new(corner & 1, (corner >> 1) & 1, corner >> 2);
            let weight = Vec3::select(step.cmpeq(IVec3::ONE), share, 1.0 - share).element_product();
            let cell = &self.0[Self::bucket(lowest + step)];
            crowd.positions += weight * cell.positions;
            crowd.headings += weight * cell.headings;
        }
        crowd
    }

    /// How many fish there are in each bucket that has any.
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|cell| cell.positions.w as usize).filter(|&count| count > 0)
    }
}

#[derive(Clone, Copy, Default)]
struct Bucket(usize);

/// An element of the array of lures.
#[derive(Clone, Copy, Default)]
pub struct LurePosition(Vec3);

#[system(parallel)]
fn circle(transform: &mut LocalTransform, orbit: &Orbit, time: Time) {
    let angle = orbit.phase + orbit.radians_per_second * time.elapsed();
    let direction =
        [math::cos(angle), 0.3 * math::sin(2.0 * angle), math::sin(angle)].map(|n| n as f32);
    transform.position = orbit.radius * Vec3::from(direction);
}

#[system(parallel, filter = With<Lure>, after = CircleSystem)]
fn list_lures(transform: &LocalTransform, mut lure: Fill<LurePosition>) {
    lure.0 = transform.position;
}

#[system(parallel)]
fn locate(boid: &Boid, mut bucket: Fill<Bucket>) {
    bucket.0 = SpatialHash::bucket((boid.position / CELL_SIZE).floor().as_ivec3());
}

/// Adds in the order of the query, which makes the sums the same on any number of threads.
#[system(once, after = LocateSystem)]
fn rebuild_hash(
    boids: Query<&Boid>,
    buckets: Array<Bucket>,
    mut hash: Single<&mut SpatialHash>,
    workers: Workers,
) {
    workers.for_each_mut(&mut hash.0, 8192, |_, cell| *cell = Crowd::default());
    for (boid, bucket) in boids.iter().zip(buckets.iter()) {
        let cell = &mut hash.0[bucket.0];
        cell.positions += boid.position.extend(1.0);
        cell.headings += boid.heading.extend(0.0);
    }
}

/// Turns and moves each fish.
#[system(parallel, after = (RebuildHashSystem, ListLuresSystem))]
pub fn steer(
    boid: &mut Boid,
    matrix: &mut LocalToWorld,
    hash: Single<&SpatialHash>,
    lures: Array<LurePosition>,
    shark: Single<&LocalTransform, With<Shark>>,
    time: Time,
) {
    // A fish is part of its own crowd, so the count is never zero.
    let crowd = hash.around(boid.position);
    let count = crowd.positions.w;
    let alignment = (crowd.headings / count).truncate();
    let outwards = (boid.position - (crowd.positions / count).truncate()).normalize_or_zero();
    let spacing = outwards * math::min(count / COMPANY - 1.0, 4.0);

    let to_lures = lures.iter().map(|lure| lure.0 - boid.position);
    let nearest = to_lures.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    let hunger = nearest.unwrap_or_default().normalize_or_zero();

    let from_shark = boid.position - shark.position;
    let fear =
        from_shark.normalize_or_zero() * math::max(1.0 - from_shark.length() / SHARK_RANGE, 0.0);

    let urge = 1.5 * alignment + spacing + hunger + 20.0 * fear;
    boid.heading = (boid.heading + 1.5 * time.delta() * urge).normalize_or(boid.heading);
    boid.position += SPEED * time.delta() * boid.heading;

    let right = Vec3::Y.cross(boid.heading).normalize_or(Vec3::X);
    let [x, y, z] = [0.2 * right, 0.4 * boid.heading.cross(right), 1.5 * boid.heading];
    matrix.0 =
        Mat4::from_cols(x.extend(0.0), y.extend(0.0), z.extend(0.0), boid.position.extend(1.0));
}

/// Simulates a school of fish.
#[derive(clap::Args)]
pub struct Args {
    /// How many fish there are
    #[arg(long, default_value_t = 100_000, value_parser = samples::cli::count(10_000_000))]
    pub boids: usize,
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, args: Args) -> Outcome<App> {
    let mut scene = Tree::new();
    for phase in [0.0, std::f64::consts::PI] {
        let orbit = Orbit { radius: 90.0, radians_per_second: 0.22, phase };
        scene.add(cubes::cube("Lure").with_scale([3.0; 3]).with(Lure).with(orbit));
    }
    let orbit = Orbit { radius: 75.0, radians_per_second: -0.4, phase: 1.5 };
    scene.add(cubes::cube("Shark").with_scale([6.0; 3]).with(Shark).with(orbit).with(Color::RED));
    cubes::load(&scene, &mut world)?;

    let prefab = spawner::load(cubes::cube("Fish").with(Color::BLUE), &mut world)?;
    world.insert(prefab, Boid { position: Vec3::ZERO, heading: Vec3::Z })?;
    world.instantiate_batch(prefab, args.boids)?;
    let mut random = fastrand::Rng::with_seed(1);
    let mut point = || Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5;
    for boid in world.query::<&mut Boid, ()>() {
        boid.position = Vec3::new(200.0, 80.0, 200.0) * point();
        boid.heading = point().normalize_or(Vec3::Z);
    }
    world.spawn(SpatialHash(vec![Crowd::default(); SpatialHash::BUCKETS]));

    let mut schedule = Schedule::new();
    schedule.add_all((CircleSystem, ListLuresSystem, LocateSystem, RebuildHashSystem, SteerSystem));
    schedule.add_all(TransformSystems);
    Ok(App::new(world, schedule, |world| {
        let counts: Vec<_> = world.single::<SpatialHash>()?.counts().collect();
        let (fish, fullest) = (counts.iter().sum::<usize>(), counts.iter().max().unwrap_or(&0));
        Ok(format!("{fish} fish hashed into {} cells, {fullest} in the fullest", counts.len()))
    }))
}

fn main() -> ExitCode {
    app::run(build)
}
