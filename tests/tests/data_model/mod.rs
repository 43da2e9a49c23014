//! Runs seeded trials of the whole API.
//!
//! `ECS_SEEDS=1000` asks for more of them, and `ECS_SEEDS=17..18` for the one that failed.

pub(crate) mod trial;

use std::ops::Range;

use ecs_tests::scaled;

/// The choices of one trial.
const BYTES: usize = 900;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("ECS_SEEDS") else { return 0..scaled(12, 3) };
    let (first, end) = text.split_once("..").unwrap_or(("0", &text));
    let number = |text: &str| text.parse().expect("`ECS_SEEDS` is a count, or a range like 17..18");
    number(first)..number(end)
}

fn run_seeds(run: fn(&[u8], usize)) {
    for seed in seeds() {
        println!("seed {seed}");
        let mut bytes = [0; BYTES];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        run(&bytes, 1 + seed as usize % 3);
    }
}

#[test]
fn random_operations_agree_with_a_naive_model() {
    run_seeds(trial::run);
}

#[test]
fn random_operations_on_links_and_rules_agree_with_a_naive_model() {
    run_seeds(trial::relations::run);
}
