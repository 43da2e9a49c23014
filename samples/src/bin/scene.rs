//! The main job: bakes a glTF scene, loads it, and turns what was authored to turn.

#![forbid(unsafe_code)]

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use ecs_baking::prelude::*;
use ecs_baking::{Baked, Hidden, InstanceIndex, Scene};
use ecs_core::Isa;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use indicatif::ProgressIterator;
use samples::checksum::Checksum;
use samples::cli::{self, Outcome, RunArgs};
use samples::frames::{self, Timing};
use samples::remote::Remote;
use samples::rotation::{RotationSpeed, RotationSpeedAuthoring};
use serde::Serialize;

const EMBEDDED: &[u8] = include_bytes!("../../scenes/mobile.glb");

/// These take about 7 GB. Running out of memory would end the process with no message.
const MAX_ENTITIES: usize = 20_000_000;

/// Bakes a glTF scene, and turns every object that has RotationSpeedAuthoring in a parallel job
#[derive(Parser)]
#[command(name = "scene", version)]
struct Args {
    /// A .gltf or .glb file [default: an embedded scene of 30 objects]
    file: Option<PathBuf>,

    /// The index of the scene to load [default: the file's default scene, or else its first]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    scene: Option<usize>,

    /// A property, add-on component or extension to leave unread without an error or a warning
    #[arg(long, value_name = "NAME")]
    ignore: Vec<String>,

    #[command(flatten)]
    run: RunArgs,

    /// How many times to load the scene
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = cli::count(MAX_ENTITIES), allow_negative_numbers = true)]
    copies: usize,

    /// Print only a JSON array with the index, name and world matrix of each node of the scene,
    /// and the number, mesh and world matrix of each GPU instance
    #[arg(long)]
    json: bool,
}

#[system(parallel)]
fn rotate(transform: &mut LocalTransform, speed: &RotationSpeed, time: Time) {
    *transform = transform.rotate_y(speed.radians_per_second * time.delta());
}

fn main() -> ExitCode {
    cli::run(|args: Args, out| {
        let baked = bake(&args)?;
        baked.warnings().iter().for_each(|warning| cli::report("warning", warning));
        let mut world = args.run.world();
        let scene = load(&baked, args.copies, &mut world)?;

        let mut schedule = Schedule::new();
        schedule.add(RotateSystem).add_all(TransformSystems);
        let timing = play(&args, &mut schedule, &mut world)?;

        if args.json {
            print_nodes(&baked, &scene, &world, out)
        } else {
            print_summary(timing, &mut world, out)
        }
    })
}

fn bakery(args: &Args) -> Bakery {
    // With the whole hierarchy kept, an object under a stretched parent turns within that stretch,
    // as it does in Blender.
    let mut bakery =
        Bakery::new().with::<RotationSpeedAuthoring>().keep_every_node(TransformUsage::DYNAMIC);
    bakery = args.ignore.iter().fold(bakery, Bakery::with_ignored);
    if let Some(index) = args.scene {
        bakery = bakery.with_scene(index);
    }
    bakery
}

fn bake(args: &Args) -> Result<Baked, BakeError> {
    let bakery = bakery(args);
    match &args.file {
        Some(path) => bakery.bake_file(path),
        None => bakery.bake_bytes(EMBEDDED),
    }
}

/// Returns the first copy.
fn load(baked: &Baked, copies: usize, world: &mut World) -> Outcome<Scene> {
    let size = baked.len();
    if size.saturating_mul(copies) > MAX_ENTITIES {
        return Err(format!(
            "--copies {copies} of {size} entities is past the limit of {MAX_ENTITIES} entities"
        )
        .into());
    }
    let first = baked.load(world)?;
    for _ in (1..copies).progress_with(frames::progress("copies", copies as u64)) {
        baked.load(world)?;
    }
    Ok(first)
}

fn play(args: &Args, schedule: &mut Schedule, world: &mut World) -> Outcome<Timing> {
    let remote = Remote::start(&args.run, |types| types.register_bakery(&bakery(args)))?;
    #[cfg(feature = "window")]
    if !args.run.headless {
        let mut viewer = samples::window::Viewer::open()?;
        viewer.set_remote(remote);
        match &args.file {
            Some(path) => viewer.use_meshes(&std::fs::read(path)?, path.parent()),
            None => viewer.use_meshes(EMBEDDED, None),
        }
        return viewer.run(schedule, world, args.run.frames);
    }
    if let Some(remote) = remote {
        return Ok(remote.run(schedule, world, args.run.frames));
    }
    Ok(frames::run(schedule, world, args.run.frames)?)
}

fn print_nodes(baked: &Baked, scene: &Scene, world: &World, out: &mut dyn Write) -> Outcome {
    #[derive(Serialize)]
    struct Row<'a> {
        node: usize,
        name: Option<&'a str>,
        #[serde(flatten)]
        instance: Option<Instance<'a>>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        hidden: bool,
        world: [f32; 16],
    }

    #[derive(Serialize)]
    struct Instance<'a> {
        instance: usize,
        mesh: Option<&'a str>,
    }

    let instances = scene.instances().map(|(node, _, entity)| (node, entity));
    let rows = scene.nodes().chain(instances).map(|(node, entity)| Row {
        node,
        name: world.get::<NodeName>(entity).map(|name| &**name),
        instance: world.get(entity).map(|&InstanceIndex(instance)| Instance {
            instance,
            mesh: world.get(entity).and_then(|&mesh| baked.mesh_name(mesh)),
        }),
        hidden: world.has::<Hidden>(entity),
        world: world.get::<LocalToWorld>(entity).expect("every node is kept").0.to_cols_array(),
    });
    serde_json::to_writer(&mut *out, &rows.collect::<Vec<_>>())?;
    Ok(writeln!(out)?)
}

fn print_summary(timing: Timing, world: &mut World, out: &mut dyn Write) -> Outcome {
    writeln!(out, "entities {}", world.len())?;
    writeln!(out, "frames {}", timing.frames)?;
    writeln!(out, "first frame {:.4} ms", timing.first.as_secs_f64() * 1e3)?;
    writeln!(out, "time per frame {:.4} ms", timing.per_frame.as_secs_f64() * 1e3)?;
    writeln!(out, "threads {}", world.workers().threads())?;
    writeln!(out, "instruction set {}", Isa::current()?)?;
    Ok(writeln!(out, "{}", Checksum::of(world))?)
}
