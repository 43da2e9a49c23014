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
