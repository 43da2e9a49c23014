//! The main job: bakes a glTF scene, loads it, and turns what was authored to turn.

#![forbid(unsafe_code)]

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use ecs_baking::prelude::*;
use ecs_baking::{Baked, Hidden, InstanceIndex, Scene};
use ecs_core::prelude::*;
use ecs_core::{Error, Isa};
use ecs_transforms::prelude::*;
use indicatif::ProgressIterator;
use samples::checksum::Checksum;
use samples::cli::{self, Outcome, RunArgs};
use samples::frames::{self, Timing};
use samples::live::Game;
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

    /// Run in real time until stopped, and bake the file again whenever it is saved
    #[cfg(feature = "watch")]
    #[arg(long, requires = "file")]
    watch: bool,
}

#[system(parallel)]
fn rotate(transform: &mut LocalTransform, speed: &RotationSpeed, time: Time) {
    *transform = transform.rotate_y(speed.radians_per_second * time.delta());
}

fn main() -> ExitCode {
    cli::run(|args: Args, out| {
        let (mut world, mut schedule) = (args.run.world(), Schedule::new());
        schedule.add(RotateSystem).add_all(TransformSystems);
        #[cfg(feature = "watch")]
        if let Some(path) = args.file.as_deref().filter(|_| args.watch) {
            return watch(&args, path, &mut schedule, &mut world, out);
        }
        let baked = match &args.file {
            Some(path) => bakery(&args).bake_file(path)?,
            None => bakery(&args).bake_bytes(EMBEDDED)?,
        };
        warn_of(&baked);
        let scene = load(baked.len(), args.copies, || baked.load(&mut world))?;
        let timing = play(&args, &mut schedule, &mut world, None)?;

        if args.json {
            print_nodes(&baked, &scene, &world, out)
        } else {
            print_summary(timing, &mut world, out)
        }
    })
}

/// Runs in real time, and has the copies follow the file.
#[cfg(feature = "watch")]
fn watch(
    args: &Args,
    path: &std::path::Path,
    schedule: &mut Schedule,
    world: &mut World,
    out: &mut dyn Write,
) -> Outcome {
    let mut watcher = ecs_baking::SceneWatcher::new(bakery(args), path)?;
    let mut shown = watcher.scene().latest();
    warn_of(&shown.baked());
    let first = load(shown.baked().len(), args.copies, || watcher.scene().load(world))?;
    cli::report("watching", &path.display().to_string());

    let mut follow_file = |Game { timeline, schedule, world, .. }: &mut Game| {
        let Some(outcome) = (!timeline.is_within_frame()).then(|| watcher.poll()).flatten() else {
            return false;
        };
        let applied = outcome.map_err(Into::into).and_then(|rebake| -> Outcome<_> {
            check_size(rebake.baked().len(), args.copies)?;
            let edit = rebake.clone();
            let changes =
                timeline.edit(schedule, world, "rebake", move |_, world| edit.apply(world))?;
            timeline.count_bytes(rebake.baked().bytes());
            shown = rebake;
            warn_of(&shown.baked());
            Ok(changes)
        });
        match &applied {
            Ok(changes) => cli::report("rebaked", &format!("{}: {changes}", path.display())),
            Err(error) => cli::report("error", &error.to_string()),
        }
        applied.is_ok()
    };
    let timing = play(args, schedule, world, Some(&mut follow_file))?;

    if args.json {
        print_nodes(&shown.baked(), first.get(world).expect("it is never unloaded"), world, out)
    } else {
        print_summary(timing, world, out)
    }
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

fn warn_of(baked: &Baked) {
    baked.warnings().iter().for_each(|warning| cli::report("warning", warning));
}

fn check_size(size: usize, copies: usize) -> Outcome {
    if size.saturating_mul(copies) > MAX_ENTITIES {
        return Err(format!(
            "--copies {copies} of {size} entities is past the limit of {MAX_ENTITIES} entities"
        )
        .into());
    }
    Ok(())
}

/// Loads `copies` of `size` entities each, and returns the first.
fn load<S>(size: usize, copies: usize, mut one: impl FnMut() -> Result<S, Error>) -> Outcome<S> {
    check_size(size, copies)?;
    let first = one()?;
    for _ in (1..copies).progress_with(frames::progress("copies", copies as u64)) {
        one()?;
    }
    Ok(first)
}

/// `follow_file` is called between the frames, and returns whether the file has changed.
fn play(
    args: &Args,
    schedule: &mut Schedule,
    world: &mut World,
    mut follow_file: Option<&mut dyn FnMut(&mut Game) -> bool>,
) -> Outcome<Timing> {
    let remote = Remote::start(args.run.remote, |types| types.register_bakery(&bakery(args)))?;
    let is_live = remote.is_some() || follow_file.is_some();
    let mut has_changed = |game: &mut Game| follow_file.as_mut().is_some_and(|follow| follow(game));
    #[cfg(feature = "window")]
    if !args.run.headless {
        use samples::window::Viewer;
        let read_meshes = |viewer: &mut Viewer| match &args.file {
            Some(path) => std::fs::read(path).map(|file| viewer.use_meshes(&file, path.parent())),
            None => {
                viewer.use_meshes(EMBEDDED, None);
                Ok(())
            }
        };
        let mut viewer = Viewer::open()?;
        viewer.set_remote(remote);
        read_meshes(&mut viewer)?;
        return viewer.run(schedule, world, args.run.frames, |viewer, game| {
            if has_changed(game) { Ok(read_meshes(viewer)?) } else { Ok(()) }
        });
    }
    if !is_live {
        return Ok(frames::run(schedule, world, args.run.frames)?);
    }
    Ok(Game::new(schedule, world).run(args.run.frames, remote, |game| {
        has_changed(game);
        Ok(())
    })?)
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
