//! A chain of jobs that hand an array along: one fills it, one orders it, and one searches it.
//!
//! Each unit finds its nearest target. The main thread only schedules the three, and goes on.

use std::f32::consts::TAU;
use std::process::ExitCode;

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

/// The way that a unit or target goes, of length 1.
#[derive(Component, Clone, Copy, Debug)]
pub struct Direction(pub Vec3);

/// What units look for.
#[derive(Component, Clone, Copy, Debug)]
pub struct Target;

/// What a unit has found.
#[derive(Component, Clone, Copy, Debug)]
pub struct Nearest {
    /// The target.
    pub target: Entity,
    /// The square of the distance to it.
    pub distance_squared: f32,
}

impl Nearest {
    const NONE: Self = Self { target: Entity::NULL, distance_squared: f32::INFINITY };

    fn consider(&mut self, from: Vec3, spot: &Spot) {
        let distance_squared = from.distance_squared(spot.position);
        if distance_squared < self.distance_squared {
            *self = Self { target: spot.target, distance_squared };
        }
    }

    /// Whether a target can be nearer, if it is `gap` away along one axis.
    fn may_improve(&self, gap: f32) -> bool {
        gap * gap < self.distance_squared
    }
}

#[derive(Clone, Copy, Default)]
struct Spot {
    target: Entity,
    position: Vec3,
}

/// How the array is ordered and searched.
#[derive(Component, clap::ValueEnum, Clone, Copy, Debug)]
pub enum Search {
    /// Try every target
    BruteForce,
    /// Sort by x, and search outwards
    Sorted,
    /// Descend a k-d tree
    Tree,
}

#[system(parallel)]
fn wander(transform: &mut LocalTransform, direction: &Direction, time: Time) {
    let position = transform.position + 10.0 * time.delta() * direction.0;
    transform.position = position - 200.0 * (position / 200.0).round();
}

#[system(parallel, filter = With<Target>, after = WanderSystem)]
fn list_targets(target: Entity, transform: &LocalTransform, mut spot: Fill<Spot>) {
    *spot = Spot { target, position: transform.position };
}

#[system(once, after = ListTargetsSystem)]
fn order_targets(mut spots: ArrayMut<Spot>, search: Single<&Search>) {
    match **search {
        Search::BruteForce => {}
        Search::Sorted => spots.sort_unstable_by(|a, b| a.position.x.total_cmp(&b.position.x)),
        Search::Tree => build_tree(&mut spots, 0),
    }
}

#[system(parallel, after = OrderTargetsSystem)]
fn find_nearest(
    transform: &LocalTransform,
    nearest: &mut Nearest,
    spots: Array<Spot>,
    search: Single<&Search>,
) {
    let from = transform.position;
    *nearest = Nearest::NONE;
    match **search {
        Search::BruteForce => spots.iter().for_each(|spot| nearest.consider(from, spot)),
        Search::Sorted => {
            let (left, right) = spots.split_at(spots.partition_point(|s| s.position.x < from.x));
            search_outwards(right.iter(), from, nearest);
            search_outwards(left.iter().rev(), from, nearest);
        }
        Search::Tree => search_tree(&spots, 0, from, nearest),
    }
}

fn search_outwards<'a>(spots: impl Iterator<Item = &'a Spot>, from: Vec3, nearest: &mut Nearest) {
    for spot in spots {
        if !nearest.may_improve(spot.position.x - from.x) {
            break;
        }
        nearest.consider(from, spot);
    }
}

/// The middle of a slice splits it along `axis`, which is X (0) and Z (2) by turns.
fn build_tree(spots: &mut [Spot], axis: usize) {
    if spots.len() > 1 {
        let along = |a: &Spot, b: &Spot| a.position[axis].total_cmp(&b.position[axis]);
        let (low, _, high) = spots.select_nth_unstable_by(spots.len() / 2, along);
        build_tree(low, 2 - axis);
        build_tree(high, 2 - axis);
    }
}

fn search_tree(spots: &[Spot], axis: usize, from: Vec3, nearest: &mut Nearest) {
    let (low, [middle, high @ ..]) = spots.split_at(spots.len() / 2) else { return };
    nearest.consider(from, middle);
    let gap = from[axis] - middle.position[axis];
    let (near, far) = if gap < 0.0 { (low, high) } else { (high, low) };
    search_tree(near, 2 - axis, from, nearest);
    if nearest.may_improve(gap) {
        search_tree(far, 2 - axis, from, nearest);
    }
}

/// Finds each unit's nearest target, in one of three ways.
#[derive(clap::Args)]
pub struct Args {
    /// How to search
    #[arg(long, default_value = "tree")]
    pub search: Search,
    /// How many units look for a target
    #[arg(long, default_value_t = 4000, value_parser = samples::cli::count(1_000_000))]
    pub units: usize,
    /// How many targets there are
    #[arg(long, default_value_t = 5000, value_parser = samples::cli::count(1_000_000))]
    pub targets: usize,
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, args: Args) -> Outcome<App> {
    let prefab = spawner::load(cubes::cube("Walker"), &mut world)?;
    let mut random = fastrand::Rng::with_seed(1);
    let walkers = world.instantiate_batch(prefab, args.units + args.targets)?;
    for (i, walker) in walkers.into_iter().enumerate() {
        let position = 200.0 * Vec3::new(random.f32() - 0.5, 0.0, random.f32() - 0.5);
        let (sin, cos) = math::sin_cos(TAU * random.f32());
        let motion = (LocalTransform::from_position(position), Direction(Vec3::new(cos, 0.0, sin)));
        if i < args.units {
            world.insert(walker, (motion, Nearest::NONE, Color::BLUE))?;
        } else {
            world.insert(walker, (motion, Target, Color::RED))?;
        }
    }
    world.spawn(args.search);

    let mut schedule = Schedule::new();
    schedule.add_all((WanderSystem, ListTargetsSystem, OrderTargetsSystem, FindNearestSystem));
    schedule.add_all(TransformSystems);
    let app = App::new(world, schedule, |world| {
        let units = world.query::<&Nearest, ()>();
        let total: f32 = units.iter().map(|nearest| nearest.distance_squared.sqrt()).sum();
        let (count, mean) = (units.count(), total / units.count() as f32);
        Ok(format!("{count} units are on average {mean:.3} from their nearest target"))
    });
    Ok(app.hashing::<Nearest>())
}

fn main() -> ExitCode {
    app::run(build)
}
