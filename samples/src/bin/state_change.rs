//! Three ways to keep a state that changes, to compare their code and their speed.
//!
//! Once a second a click lands on a field of cubes, and those near it spin. In a window you can
//! click instead.

use std::f32::consts::PI;
use std::process::ExitCode;

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

/// A click on the ground. It exists for one frame, and jobs that ask for it skip the others.
#[derive(Component, Clone, Copy, Debug)]
pub struct Click(pub Vec3);

impl Click {
    /// The click of that second: they go round the centre of the field.
    fn of_second(second: u64) -> Self {
        Self(100.0 * LocalTransform::IDENTITY.rotate_y(second as f32).left())
    }

    fn reaches(self, cube: &LocalTransform) -> bool {
        cube.position.distance_squared(self.0) <= 80.0 * 80.0
    }
}

/// Clicks once a second, until the user takes over.
#[derive(Clone)]
struct Mouse {
    scripted: bool,
    next: Option<Click>,
}

#[system(group = Initialization)]
impl Mouse {
    fn update(&mut self, time: Time, mut commands: Commands<EndInitialization>) {
        commands.select::<With<Click>>().despawn();
        if self.scripted && time.tick() % 60 == 1 {
            self.next = Some(Click::of_second(time.tick() / 60));
        }
        if let Some(click) = self.next.take() {
            commands.spawn(click);
        }
    }
}

#[system(parallel)]
fn paint(cube: &LocalTransform, color: &mut Color, click: Single<&Click>) {
    *color = if click.reaches(cube) { Color::RED } else { Color::WHITE };
}

/// A flag in a value: nothing to change it, but the job visits every cube.
#[derive(Component, Clone, Copy, Debug)]
struct SpinFlag(bool);

#[system(parallel)]
fn set_flag(cube: &LocalTransform, flag: &mut SpinFlag, click: Single<&Click>) {
    flag.0 = click.reaches(cube);
}

#[system(parallel)]
fn spin_flagged(cube: &mut LocalTransform, flag: &SpinFlag, time: Time) {
    if flag.0 {
        *cube = cube.rotate_y(PI * time.delta());
    }
}

/// A tag that comes and goes: each change moves a cube, but the job visits only those that spin.
#[derive(Component, Clone, Copy, Debug)]
struct SpinTag;

#[system(parallel)]
fn set_tag(
    entity: Entity,
    cube: &LocalTransform,
    spins: Has<SpinTag>,
    click: Single<&Click>,
    mut commands: Commands<BeginSimulation>,
) {
    match (spins.get(), click.reaches(cube)) {
        (false, true) => commands.insert(entity, SpinTag),
        (true, false) => commands.remove::<SpinTag>(entity),
        _ => {}
    }
}

#[system(parallel, filter = With<SpinTag>)]
fn spin_tagged(cube: &mut LocalTransform, time: Time) {
    *cube = cube.rotate_y(PI * time.delta());
}

/// An enabled bit: no cube moves, and the job skips idle ones by the word.
#[derive(Component, Clone, Copy, Debug)]
#[component(enableable)]
struct SpinBit;

#[system(parallel, filter = Present<SpinBit>)]
fn set_bit(cube: &LocalTransform, mut bit: EnabledMut<SpinBit>, click: Single<&Click>) {
    bit.set(click.reaches(cube));
}

#[system(parallel, filter = With<SpinBit>)]
fn spin_enabled(cube: &mut LocalTransform, time: Time) {
    *cube = cube.rotate_y(PI * time.delta());
}

/// How the state is kept.
#[derive(clap::ValueEnum, Clone, Copy, Debug)]
pub enum Mode {
    /// As a flag in a component
    Value,
    /// By adding and removing a tag
    Structural,
    /// As an enabled bit
    Enableable,
}

/// Spins the cubes near a click, with that state kept in one of three ways.
#[derive(clap::Args)]
pub struct Args {
    /// How the state is kept
    #[arg(long, default_value = "enableable")]
    pub mode: Mode,
    /// Cubes along each side of the field
    #[arg(long, default_value_t = 500, value_parser = samples::cli::count(2000))]
    pub size: usize,
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, Args { mode, size }: Args) -> Outcome<App> {
    let prefab = spawner::load(cubes::cube("Cube").with(Color::WHITE), &mut world)?;
    // Each mode spins before it sets, so that in all three a click takes effect a frame later.
    let mut schedule = Schedule::new();
    match mode {
        Mode::Value => {
            world.insert(prefab, SpinFlag(false))?;
            schedule.add_all((SpinFlaggedSystem, SetFlagSystem))
        }
        Mode::Structural => schedule.add_all((SpinTaggedSystem, SetTagSystem)),
        Mode::Enableable => {
            world.insert(prefab, SpinBit)?;
            world.set_enabled::<SpinBit>(prefab, false)?;
            schedule.add_all((SpinEnabledSystem, SetBitSystem))
        }
    };
    schedule.add_all((Mouse { scripted: true, next: None }, PaintSystem)).add_all(TransformSystems);

    let offset = |index: usize| 1.5 * (index as f32 - (size - 1) as f32 / 2.0);
    for (i, cube) in world.instantiate_batch(prefab, size * size)?.into_iter().enumerate() {
        world.set(cube, LocalTransform::from_xyz(offset(i % size), 0.0, offset(i / size)))?;
    }
    Ok(App::new(world, schedule, |world| {
        let cubes = world.query::<&Color, ()>();
        let red = cubes.iter().filter(|&&color| color == Color::RED).count();
        Ok(format!("{red} of {} cubes are near the last click", cubes.count()))
    }))
}

#[cfg(not(feature = "window"))]
fn main() -> ExitCode {
    app::run(build)
}

#[cfg(feature = "window")]
fn main() -> ExitCode {
    app::run(|world, args| Ok(build(world, args)?.in_window(take_clicks)))
}

#[cfg(feature = "window")]
fn take_clicks(_: &mut App, viewer: &mut samples::window::Viewer) {
    viewer.set_controls(|ui, _| _ = ui.label("Click the field"));
    viewer.set_on_click(|game, point| {
        let mouse = game.schedule.get_mut::<Mouse>().expect("`build` adds it");
        *mouse = Mouse { scripted: false, next: Some(Click(point)) };
    });
}
