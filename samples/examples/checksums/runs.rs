//! The samples, each with the arguments that select its variants.
//!
//! `execute_toggles` is not among them, since here its `bootstrap` would add the systems of all the others.

use clap::{Args, Command};
use ecs_core::prelude::*;
use samples::frames::DELTA;
use samples::prelude::*;

use crate::console;

/// The sample's own checksum, the world's, and a hash of its report.
pub fn print(name: &str, app: &mut App, frames: u32) {
    for _ in 0..frames {
        app.schedule.update(&mut app.world, DELTA).unwrap();
    }
    // A sample may hold what the world's checksum cannot read, such as an object of its host.
    let world = app.world.try_checksum().map_or("unreadable".into(), |sum| format!("{sum:016x}"));
    let report = xxhash_rust::xxh3::xxh3_64(app.report().unwrap().as_bytes());
    console::print(&format!("{name}: {}, world {world}, report {report:016x}", app.checksum()));
}

fn run<A: Args>(name: &str, build: fn(World, A) -> Outcome<App>, frames: u32, args: &str) {
    let command = A::augment_args(Command::new("sample").no_binary_name(true));
    let own = A::from_arg_matches(&command.try_get_matches_from(args.split_whitespace()).unwrap());
    let mut app = build(World::new(), own.unwrap()).unwrap();
    print(format!("{name} {args}").trim_end(), &mut app, frames);
}

#[path = "../../src/bin/rollback/game.rs"]
mod tanks;

/// The game of `rollback`, without a network.
fn print_tanks() {
    let mut world = World::new();
    let mut schedule = tanks::set_up(&mut world);
    for frame in 0..600 {
        tanks::advance(
            &mut schedule,
            &mut world,
            [0, 1].map(|player| tanks::buttons_of(player, frame)),
        )
        .unwrap();
    }
    console::print(&format!("rollback: world {:016x}", world.checksum()));
}

macro_rules! runs {
    ($($name:ident $path:literal $frames:literal: $($args:literal),+;)*) => {
        $(
            #[path = $path]
            mod $name;
        )*

        pub fn print_all() {
            print_tanks();
            $($(run(stringify!($name), $name::build, $frames, $args);)+)*
        }
    };
}

runs! {
    aspects "../../src/bin/aspects.rs" 200: "";
    boids "../../src/bin/boids.rs" 60: "--boids 2000";
    closest_target "../../src/bin/closest_target.rs" 20:
        "--units 400 --targets 300 --search brute-force",
        "--units 400 --targets 300 --search sorted",
        "--units 400 --targets 300 --search tree";
    cross_query "../../src/bin/cross_query.rs" 90: "";
    custom_transforms "../../src/bin/custom_transforms.rs" 200: "";
    destroy_dead "../../src/bin/destroy_dead.rs" 2:
        "--playback at-once", "--playback end-simulation", "--playback own-point";
    enableable "../../src/bin/enableable.rs" 100: "";
    fixed_timestep "../../src/bin/fixed_timestep.rs" 320: "--rate 30";
    game_object_sync "../../src/bin/game_object_sync.rs" 50: "";
    job_chunk "../../src/bin/job_chunk.rs" 50: "";
    job_entity "../../src/bin/job_entity.rs" 50: "", "--stretch";
    main_thread "../../src/bin/main_thread.rs" 50: "";
    prefabs "../../src/bin/prefabs.rs" 100: "";
    random_spawn "../../src/bin/random_spawn.rs" 100: "";
    reparenting "../../src/bin/reparenting.rs" 100: "";
    shared_filter "../../src/bin/shared_filter.rs" 50: "";
    state_change "../../src/bin/state_change.rs" 130:
        "--size 40 --mode value", "--size 40 --mode structural", "--size 40 --mode enableable";
    tower_defence "../../src/bin/tower_defence/main.rs" 1500: "";
    velocity_batch "../../src/bin/velocity_batch.rs" 20: "";
    write_groups "../../src/bin/write_groups.rs" 2: "";
}
