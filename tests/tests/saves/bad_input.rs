//! Bytes that are no whole save are refused by cause, and leave the world as it was.

use ecs_core::ErrorKind::*;
use ecs_tests::scaled;
use ecs_transforms::prelude::*;

use crate::saves::common::*;
use crate::saves::fixture::VERSION_1;
use crate::saves::forge::*;

fn body() -> &'static [u8] {
    &VERSION_1[20..VERSION_1.len() - 4]
}

fn with_header_field(at: usize, field: &[u8]) -> Vec<u8> {
    let mut bytes = VERSION_1.to_vec();
    bytes[at..][..field.len()].copy_from_slice(field);
    bytes
}

#[test]
fn every_truncation_is_refused_as_one() {
    let mut world = busy_world();
    for length in 0..VERSION_1.len() {
        assert_error(&world.load(&VERSION_1[..length]).unwrap_err(), TruncatedSave, &["cut off"]);
    }
    assert_same(world, busy_world());
}

#[test]
fn a_change_to_any_byte_is_refused() {
    let (mut world, mut random) = (busy_world(), fastrand::Rng::with_seed(1));
    for at in (0..VERSION_1.len()).flat_map(|at| std::iter::repeat_n(at, scaled(4, 1))) {
        let mut bytes = VERSION_1.to_vec();
        bytes[at] ^= random.u8(1..);
        let causes: &[_] = match at {
            0..8 => &[NotASave],
            8..12 => &[NewerSave, DamagedSave],
            12..20 => &[TruncatedSave, DamagedSave, SaveLimit],
            _ => &[DamagedSave],
        };
        let error = world.load(&bytes).unwrap_err();
        assert!(causes.contains(&error.kind()), "byte {at}: {error}");
    }
    assert_same(world, busy_world());
}

#[test]
fn changes_under_a_true_checksum_give_an_error_or_a_world_that_works() {
    let (mut random, mut untouched, mut accepted) = (fastrand::Rng::with_seed(2), busy_world(), 0);
    let rounds = scaled(2000, 400);
    for round in 0..rounds {
        let mut body = body().to_vec();
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..body.len());
            match random.u8(..8) {
                0 => drop(body.remove(at)),
                1 => body.insert(at, random.u8(..)),
                2..5 => body[at] = random.u8(..12),
                _ => body[at] = random.u8(..),
            }
        }
        let (bytes, mut world) = (seal(&body), world());
        if world.load(&bytes).is_err() {
            untouched.load(&bytes).unwrap_err();
            continue;
        }
        accepted += 1;
        if let Err(error) = Schedule::new().add_all(TransformSystems).update(&mut world, 0.0) {
            assert!(error.to_string().contains("cycle"), "round {round}: {error}");
        }
        assert_eq!(world.save().unwrap().entities().len(), world.len(), "round {round}");
    }
    assert!(
        (rounds / 40..rounds / 2).contains(&accepted),
        "both outcomes must be common: {accepted}"
    );
    assert_same(untouched, busy_world());
}

#[test]
fn other_files_are_no_saves() {
    assert_refused(br#"{"entities": []}"#, NotASave, &["magic number"]);
    let as_text = String::from_utf8_lossy(&VERSION_1[1..]).replace("\r\n", "\n");
    assert_refused(&[b"\x89", as_text.as_bytes()].concat(), NotASave, &["text mode"]);
}

#[test]
fn a_header_that_does_not_fit_is_refused_by_cause() {
    assert_refused(&with_header_field(8, &[3]), NewerSave, &["version 3", "up to 2"]);
    assert_refused(&with_header_field(8, &[0]), DamagedSave, &["version 0"]);
    assert_refused(&with_header_field(12, &[255; 8]), SaveLimit, &["limit"]);
    assert_refused(&with_header_field(12, &[20, 0])[..20], DamagedSave, &["only 20 bytes"]);
    assert_refused(&[VERSION_1, b"\n"].concat(), DamagedSave, &["more follows"]);
}

#[test]
fn an_entity_listed_twice_is_refused() {
    let twice = forge("test.health", json!({"entities": [2, 2]}), json!([1, 2]));
    assert_refused(&twice, DuplicateEntity, &["test.health", "entity 2", "twice"]);
    let in_two_runs = json!({"kind": "shared", "entities": [1, 2, 1], "runs": [2, 1]});
    assert_refused(
        &forge("test.team", in_two_runs, json!(["a", "b"])),
        DuplicateEntity,
        &["entity 1"],
    );
}

#[test]
fn a_body_that_contradicts_itself_is_refused() {
    let damaged = |changes, values, words: &[&str]| {
        assert_refused(&forge("test.shield", changes, values), DamagedSave, words);
    };
    let one = || json!([{"strength": 1.0}]);
    damaged(json!({"entities": [0]}), one(), &["test.shield", "entity 0"]);
    damaged(json!({"entities": [3]}), one(), &["entity 3 of 2"]);
    damaged(json!({"entities": [1, 2]}), one(), &["1 values", "2 entities"]);
    damaged(json!({"disabled": [2]}), one(), &["entity 2"]);
    damaged(json!({"version": 0}), one(), &["version 0"]);
    damaged(json!({"kind": "managed"}), one(), &["managed"]);
    damaged(json!({"colour": 1}), one(), &["colour"]);
    damaged(json!({}), json!(1), &["not an array"]);
    for runs in [json!([]), json!([0]), json!([u32::MAX])] {
        damaged(json!({"kind": "shared", "runs": runs}), one(), &["do not fit"]);
    }
    let section = (heading("test.health", json!({})), pack(&json!([1])));
    assert_refused(&forge_packed(&[section.clone(), section]), DamagedSave, &["listed twice"]);
    assert_refused(&seal(&[]), DamagedSave, &["more data than it holds"]);
}

#[test]
fn a_reference_past_the_last_entity_is_refused() {
    let save = forge_packed(&[(heading("test.target", json!({})), array(&[reference(3)]))]);
    assert_refused(&save, ChangedComponent, &["test.target", "entity 3", "has 2"]);
}

#[test]
fn absurd_nesting_is_refused_even_where_it_would_be_skipped() {
    let maps = [0x81, 0xa1, b'k'].repeat(100_000);
    assert_refused(&seal(&maps), SaveLimit, &["nested too deeply"]);
    let save = forge_packed(&[(heading("mod.unknown", json!({})), vec![0x91; 100_000])]);
    let error = Loader::new().skip_unknown().load(&mut world(), &save).unwrap_err();
    assert_error(&error, SaveLimit, &["mod.unknown"]);
}
