//! Whatever was restored on the way, a game equals one that made only the moves that led there.

use std::sync::Arc;

use ecs_core::Snapshot;
use ecs_tests::scaled;

use crate::rollback::game::Game;

/// The seed of a move, or `None` for a snapshot or a checksum.
type History = Vec<Option<u64>>;

fn replay(history: &History) -> Game {
    let mut game = Game::new(1);
    for step in history {
        match *step {
            Some(seed) => game.play(seed),
            None => _ = game.world.checkpoint(),
        }
    }
    game
}

#[track_caller]
fn assert_same(game: &Game, straight: &Game, seed: u64) {
    let (ours, theirs) = (game.describe(), straight.describe());
    let difference = ours.lines().zip(theirs.lines()).find(|(a, b)| a != b);
    assert!(ours == theirs, "seed {seed}: {difference:#?}");
    assert_eq!(game.world.checksum(), straight.world.checksum(), "seed {seed}");
}

#[test]
fn snapshots_restored_in_any_order_leave_no_trace() {
    for seed in 0..scaled(9, 3) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut game, mut history) = (Game::new(1 + seed as usize % 3), History::new());
        let mut ring: [(Snapshot, History); 3] = Default::default();
        for round in 1..=60 {
            let (snapshot, led_there) = &mut ring[random.usize(..3)];
            if led_there.is_empty() || random.u8(..5) < 3 {
                game.schedule.snapshot_into(&mut game.world, snapshot).unwrap();
                history.push(None);
                led_there.clone_from(&history);
            } else {
                game.schedule.restore(&mut game.world, snapshot).unwrap();
                history.clone_from(led_there);
            }
            for _ in 0..[0, 1, 4, 12][random.usize(..4)] {
                let step = random.u64(..);
                game.play(step);
                history.push(Some(step));
            }
            if round % 15 == 0 {
                assert_same(&game, &replay(&history), seed);
                history.push(None);
            }
        }
        let token = Arc::clone(&game.token);
        drop((game, ring));
        assert_eq!(Arc::strong_count(&token), 1, "seed {seed}: a value was leaked");
    }
}

#[test]
fn a_snapshot_outlasts_hundreds_of_rollbacks() {
    let mut game = Game::new(1);
    (0..40).for_each(|seed| game.play(seed));
    let old = game.schedule.snapshot(&mut game.world).unwrap();
    let (expected, mut recent) = (game.describe(), Snapshot::default());
    for seed in 100..scaled(300, 140) {
        game.schedule.snapshot_into(&mut game.world, &mut recent).unwrap();
        game.play(seed + 1000);
        game.schedule.restore(&mut game.world, &recent).unwrap();
        game.play(seed);
    }
    assert!(game.describe() != expected);
    game.schedule.restore(&mut game.world, &old).unwrap();
    assert!(game.describe() == expected);
}

#[test]
fn taking_snapshots_changes_no_result() {
    let (mut game, mut straight, mut snapshot) = (Game::new(2), Game::new(1), Snapshot::default());
    for seed in 0..scaled(300, 60) {
        game.schedule.snapshot_into(&mut game.world, &mut snapshot).unwrap();
        game.play(seed);
        straight.play(seed);
    }
    assert_eq!(game.world.digest().first_difference(&straight.world.digest()), None);
}
