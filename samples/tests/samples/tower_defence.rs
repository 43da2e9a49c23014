use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

use crate::common::*;
use crate::sources::tower_defence::battle::{BOUNTY, Enemy, SPARKS_PER_DEATH, Shot, Spark};
use crate::sources::tower_defence::level::{self, Tower};
use crate::sources::tower_defence::{Args, Score, build};

fn score(app: &App) -> Score {
    *app.world.single().unwrap()
}

/// Plays to the end, and one frame more for the hierarchy to let go of what was despawned.
fn finish(app: &mut App) -> Score {
    for frame in 1..3000 {
        let score = score(app);
        run_to(app, frame);
        if score.won.is_some() {
            assert_eq!(app.world.len(), 1, "only the score outlives the level");
            return score;
        }
    }
    panic!("the game did not end");
}

#[test]
fn the_level_bakes_without_a_warning_or_an_unknown_extra() {
    let baked = level::bake().unwrap();
    assert!(baked.warnings().is_empty() && baked.other_extras().is_empty(), "{baked:?}");
}

#[test]
fn the_towers_win_and_the_level_is_unloaded() {
    let score = finish(&mut start(build, Args::default()));
    assert_eq!((score.won, score.killed + score.arrived), (Some(true), 8 + 14 + 20));
}

#[test]
fn blind_towers_lose_and_the_level_is_unloaded() {
    let mut app = start(build, Args::default());
    for tower in app.world.query::<&mut Tower, ()>() {
        tower.range = 0.0;
    }
    assert_eq!(finish(&mut app), Score { killed: 0, arrived: 10, gold: 0, won: Some(false) });
}

#[test]
fn a_tower_shoots_at_the_leader_of_those_in_range() {
    let mut app = start(build, Args::default());
    let [_, leader, _] = [5.0, 7.0, 40.0].map(|travelled| {
        app.world.spawn((Enemy { health: 100, speed: 0.0, travelled }, LocalTransform::IDENTITY))
    });
    let first = named(&mut app, "Tower 1");
    for (entity, tower) in app.world.query::<(Entity, &mut Tower), ()>() {
        tower.range = if entity == first { 6.0 } else { 0.0 };
    }
    run_to(&mut app, 1);
    let targets: Vec<_> = app.world.query::<&Shot, ()>().iter().map(|shot| shot.target).collect();
    assert_eq!(targets, [leader]);
}

#[test]
fn many_hits_in_one_frame_make_one_death_that_both_readers_see() {
    let mut app = after(2, build, Args::default());
    let target = matching::<With<Enemy>>(&mut app)[0];
    let at = get::<LocalTransform>(&app, target);
    app.world.spawn_batch([(Shot { target, damage: 1 }, at); 1000]);
    run_to(&mut app, 3);

    assert!(!app.world.is_living(target));
    assert_eq!((score(&app).killed, score(&app).gold), (1, BOUNTY));
    assert_eq!(matching::<With<Spark>>(&mut app).len(), SPARKS_PER_DEATH);
}

#[test]
fn a_pause_freezes_the_game_and_changes_nothing_after_it() {
    let mut paused = after(199, build, Args { pause_at: Some(200), resume_at: Some(250) });
    let frozen = paused.checksum();
    run_to(&mut paused, 249);
    assert_eq!(paused.checksum(), frozen);

    run_to(&mut paused, 350);
    assert_ne!(paused.checksum(), frozen);
    assert_eq!(paused.checksum(), after(300, build, Args::default()).checksum());
}
