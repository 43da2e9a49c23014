//! A small whole game that plays itself: towers defend a keep against three waves of enemies.
//!
//! `level` bakes the glTF file and `battle` holds the rules. This file starts the game, pauses it,
//! and clears the level away when it is over.

pub(crate) mod battle;
pub(crate) mod level;

use std::ops::Range;
use std::process::ExitCode;

use battle::{Battle, Enemy, Shot, Spark};
use ecs_baking::Scene;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use level::{Gate, Keep};
use samples::prelude::*;

/// The loaded level. Its entity goes when the game ends.
#[derive(Component, Clone, Debug)]
struct Level(Scene);

/// On the level's entity, unless the game is paused.
#[derive(Component, Clone, Copy, Debug)]
struct Playing;

/// How the game stands. It outlives the level.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    /// Enemies that the towers stopped.
    pub killed: usize,
    /// Enemies that reached the keep.
    pub arrived: usize,
    /// Bounty that has not been spent yet.
    pub gold: usize,
    /// `None` until the game is over.
    pub won: Option<bool>,
}

/// Stands in for a player who holds the pause key during these frames.
#[derive(Clone)]
struct PauseKey(Range<u64>);

#[system(group = Initialization)]
impl PauseKey {
    fn update(
        &mut self,
        time: Time,
        level: Single<(Entity, Has<Playing>), With<Level>>,
        mut commands: Commands<EndInitialization>,
    ) {
        let (level, playing) = level.into_inner();
        match (playing.get(), self.0.contains(&time.tick())) {
            (true, true) => commands.remove::<Playing>(level),
            (false, false) => commands.insert(level, Playing),
            _ => {}
        }
    }
}

#[system(after = Battle)]
fn judge(
    keep: Single<&Keep>,
    gate: Single<&Gate>,
    enemies: Query<&Enemy>,
    mut score: Single<&mut Score>,
    mut commands: Commands,
) {
    if keep.lives == 0 || gate.waves.is_empty() && enemies.is_empty() {
        score.won = Some(keep.lives > 0);
        commands.run(unload);
    }
}

/// A scene owns what it loaded. What was made from its prefabs is ours to despawn.
fn unload(world: &mut World) -> Result<(), ecs_core::Error> {
    world.single::<Level>()?.0.clone().unload(world);
    type Ours = Or<(With<Enemy>, With<Shot>, With<Spark>, With<Level>)>;
    let ours: Vec<_> = world.query::<Entity, Ours>().iter().collect();
    ours.into_iter().try_for_each(|entity| world.despawn(entity))
}

/// Plays a game of tower defence, which takes about half a minute.
#[derive(clap::Args, Default)]
pub struct Args {
    /// Pause the game at this frame
    #[arg(long, value_name = "FRAME")]
    pub pause_at: Option<u64>,
    /// Go on with it at this frame
    #[arg(long, value_name = "FRAME", requires = "pause_at")]
    pub resume_at: Option<u64>,
}

/// Loads the level and lists the systems.
pub fn build(mut world: World, args: Args) -> Outcome<App> {
    let scene = level::bake()?.load(&mut world)?;
    world.spawn((Level(scene), Playing));
    world.spawn(Score::default());

    let pause = args.pause_at.unwrap_or(u64::MAX)..args.resume_at.unwrap_or(u64::MAX);
    let mut schedule = Schedule::new();
    battle::add_to(&mut schedule);
    schedule.add_all((PauseKey(pause), JudgeSystem)).add_all(TransformSystems);
    Ok(App::new(world, schedule, report).hashing::<Score>().hashing::<Enemy>())
}

fn report(world: &mut World) -> Outcome<String> {
    let Score { killed, arrived, gold, won } = *world.single()?;
    let state = match won {
        Some(true) => "won, and the level is unloaded".into(),
        Some(false) => "lost, and the level is unloaded".into(),
        None => {
            let state = if world.find_single::<Playing>()?.is_some() { "on" } else { "paused" };
            let lives = world.single::<Keep>()?.lives;
            let enemies = world.query::<&Enemy, ()>().count();
            format!("{state}, with {lives} lives left and {enemies} enemies on the road")
        }
    };
    Ok(format!("the game is {state}\n{killed} killed, {arrived} reached the keep, {gold} gold"))
}

fn main() -> ExitCode {
    app::run(build)
}
