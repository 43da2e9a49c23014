use clap::Parser;

use crate::sources::rollback::link::Link;
use crate::sources::rollback::{Args, compare, play_online, play_straight, play_sync_test};

fn args(more: &str) -> Args {
    Args::parse_from(format!("rollback --frames 240 --threads 2 {more}").split_whitespace())
}

#[test]
fn the_sync_test_passes_and_ends_as_the_straight_run() {
    let straight = play_straight(&mut args("").peer().unwrap()).unwrap();
    assert!(straight.scores.iter().all(|&score| score > 0), "{:?}", straight.scores);
    assert_eq!(straight.digest.unread().count(), 0);

    let mut peer = args("").peer().unwrap();
    play_sync_test(&mut peer).unwrap();
    assert!(peer.rollbacks > 200);
    assert_eq!(peer.ending, Some(straight));
}

#[test]
fn two_peers_on_a_bad_link_end_as_the_straight_run() {
    let straight = play_straight(&mut args("").peer().unwrap()).unwrap();
    // The second delay is longer than a peer may predict, so both stall.
    for (delay, loss) in [(3, 20), (12, 5)] {
        let (mut peers, link) =
            ([(); 2].map(|()| args("").peer().unwrap()), Link::new(delay, loss));
        play_online(&mut peers, &link).unwrap();
        assert!(link.borrow().lost > 0);
        for peer in &peers {
            assert!(peer.rollbacks > 5);
            assert_eq!(peer.ending.as_ref(), Some(&straight));
        }
    }
}

#[test]
fn state_that_is_not_rolled_back_fails_the_sync_test_and_parts_the_peers() {
    let forgetful = || args("--forget").peer().unwrap();
    let error = play_sync_test(&mut forgetful()).unwrap_err();
    assert!(matches!(error.downcast_ref(), Some(ggrs::GgrsError::MismatchedChecksum { .. })));

    let mut peers = [forgetful(), forgetful()];
    play_online(&mut peers, &Link::new(3, 0)).unwrap();
    let error = compare("it", &peers[0], &play_straight(&mut forgetful()).unwrap()).unwrap_err();
    assert!(error.to_string().starts_with("it differs from the straight run: Entity("), "{error}");
}

fn over_udp(more: &[&str]) -> std::process::Output {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_rollback"));
    command.args(["--udp", "--frames", "240", "--threads", "2"]).args(more).output().unwrap()
}

#[test]
fn two_processes_end_as_the_straight_run() {
    let (output, straight) = (over_udp(&[]), play_straight(&mut args("").peer().unwrap()).unwrap());
    let last = String::from_utf8_lossy(&output.stdout).lines().last().map(str::to_owned);
    assert_eq!(
        last,
        Some(samples::checksum::Checksum(straight.checksum).to_string()),
        "{output:?}"
    );
}

#[test]
fn two_processes_name_a_planted_desync() {
    let output = over_udp(&["--cheat"]);
    let report = "desync in tick 50, system `award_bonus`: `Tank.score` of Entity(1v1) is";
    assert!(
        !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(report),
        "{output:?}"
    );
}

#[test]
fn our_own_sync_test_names_the_system_whose_field_is_forgotten() {
    use crate::sources::rollback::game::{advance, buttons_of};

    let test = |more| {
        let mut peer = args(more).peer().unwrap();
        let buttons = |frame: u64| [0, 1].map(|player| buttons_of(player, frame as i32));
        peer.schedule.sync_test(&mut peer.world, 60, |schedule, world, nth| {
            advance(schedule, world, buttons(nth))
        })
    };
    assert_eq!(test("").unwrap().rollbacks, 60);
    assert_eq!(test("--forget").unwrap_err().desync().unwrap().system(), Some("Supplies"));
}
