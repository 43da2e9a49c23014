//! The program, as a user runs it. Only `--ticks`, `--units` and `--seed` may change its last line.

use std::process::Command;

/// The last line of its output, or of its errors if it fails.
fn run(args: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_colony"));
    let output = command
        .arg("--headless")
        .args(args.split_whitespace())
        .current_dir(env!("CARGO_TARGET_TMPDIR"))
        .output()
        .unwrap();
    let last = |bytes| String::from_utf8(bytes).unwrap().lines().last().unwrap().to_owned();
    if output.status.success() { Ok(last(output.stdout)) } else { Err(last(output.stderr)) }
}

#[test]
fn threads_frame_rates_clicks_saves_and_the_sync_test_give_one_checksum() {
    let game = |more: &str| run(&format!("--units 120 --seed 5 --ticks 500 {more}")).unwrap();
    let plain = game("");
    assert!(plain.starts_with("checksum "), "{plain}");
    for more in [
        "--threads 1 --fps 0.7 --save-at 233 --save colony_early.save",
        "--threads 8 --fps 144 --clicks 1 --save-at 470 --save colony_late.save",
        "--resume colony_early.save --fps 25 --clicks 2",
        "--resume colony_late.save --sync-test --clicks 3",
    ] {
        assert_eq!(game(more), plain, "{more}");
    }
    assert_eq!(
        run("--ticks 500 --resume colony_late.save").unwrap(),
        plain,
        "a save knows its game"
    );
}

#[test]
fn each_of_the_three_settings_changes_the_checksum() {
    let settings = [
        "--ticks 8 --units 40",
        "--ticks 9 --units 40",
        "--ticks 8 --units 41",
        "--ticks 8 --units 40 --seed 2",
    ];
    assert_eq!(std::collections::BTreeSet::from(settings.map(|args| run(args).unwrap())).len(), 4);
}

#[test]
fn arguments_that_contradict_each_other_or_the_save_are_refused() {
    run("--ticks 3 --units 10 --save colony_small.save").unwrap();
    for (args, cause) in [
        ("--ticks 2 --resume colony_small.save", "at tick 3 already"),
        ("--units 11 --resume colony_small.save", "--units 10 --seed 1"),
        ("--ticks 2 --save-at 3 --save colony_never.save", "ticks 0 to 2"),
        ("--resume colony_never.save", "colony_never.save"),
        ("--fps 0", "from 0.01"),
        ("--units 0", "--units"),
    ] {
        let error = run(args).unwrap_err();
        assert!(error.starts_with("error: ") && error.contains(cause), "{args}: {error}");
    }
}
