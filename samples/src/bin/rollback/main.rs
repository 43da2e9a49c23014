//! Rollback netcode: a small game under the ggrs crate.
//!
//! `game` holds the rules, `peer` turns the requests of ggrs into snapshots, and `link` stands in
//! for the network. This file plays the game straight, under the sync test of ggrs, and between two
//! peers, and checks that all four copies end alike. With `--udp`, `processes` plays it over a real socket.

pub(crate) mod game;
pub(crate) mod link;
pub(crate) mod peer;
mod processes;
mod udp;

use std::cell::RefCell;
use std::io::Write;
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Duration;

use clap::{Parser, value_parser};
use game::buttons_of;
use ggrs::{
    DesyncDetection, NonBlockingSocket, P2PSession, PlayerType, SessionBuilder, SessionState,
};
use link::{Link, Socket};
use peer::{Config, Ending, MAX_PREDICTION, Peer};
use samples::checksum::Checksum;
use samples::cli::{self, Outcome, RunArgs};
use samples::live::Game;
use samples::remote::Remote;

/// Plays a two-player game with rollback, over a simulated network. It opens no window.
/// With --remote it plays only one copy, since an edit would make peers disagree.
#[derive(Parser)]
pub struct Args {
    #[command(flatten)]
    run: RunArgs,
    /// Frames that a packet takes
    #[arg(long, value_name = "N", default_value_t = 4, conflicts_with = "remote", value_parser = value_parser!(u8).range(..=60), allow_negative_numbers = true)]
    delay: u8,
    /// Percent of the packets that are lost
    #[arg(long, value_name = "N", default_value_t = 10, conflicts_with = "remote", value_parser = value_parser!(u8).range(..=50), allow_negative_numbers = true)]
    loss: u8,
    /// Leave the crates' random numbers out of the snapshots, to see the mistake reported
    #[arg(long, conflicts_with = "remote")]
    forget: bool,
    /// Play as two processes, over UDP on loopback
    #[arg(long, conflicts_with_all = ["delay", "loss", "remote"])]
    udp: bool,
    /// Have the second process give itself points in tick 50, to see the desync reported
    #[arg(long, requires = "udp")]
    cheat: bool,
    /// Be that second process
    #[arg(long, value_name = "PORT", hide = true)]
    join: Option<u16>,
}

impl Args {
    /// A copy of the game before its first frame.
    pub fn peer(&self) -> Outcome<Peer> {
        let frames = self.run.frames.unwrap_or(600);
        if frames > 1_000_000_000 {
            return Err(format!("{frames} frames are more than ggrs can count").into());
        }
        Ok(Peer::new(self.run.world(), frames as i32, self.forget)?)
    }
}

/// Plays with both players' inputs at hand, and no snapshot.
pub fn play_straight(peer: &mut Peer) -> Outcome<Ending> {
    for frame in 0..peer.last_frame {
        peer.advance([0, 1].map(|player| buttons_of(player, frame)))?;
    }
    Ok(peer.ending_now())
}

/// Has ggrs roll back in every frame, and compare the checksums of the frames that it plays again.
pub fn play_sync_test(peer: &mut Peer) -> Outcome {
    let mut session = SessionBuilder::<Config>::new()
        .with_max_prediction_window(MAX_PREDICTION)
        .with_check_distance(MAX_PREDICTION - 1)
        .start_synctest_session()?;
    for frame in 0..=peer.last_frame {
        (0..2).try_for_each(|player| session.add_local_input(player, buttons_of(player, frame)))?;
        session.advance_frame()?.into_iter().try_for_each(|request| peer.handle(request))?;
    }
    Ok(())
}

fn connect(
    player: usize,
    socket: impl NonBlockingSocket<usize> + 'static,
) -> Outcome<P2PSession<Config>> {
    let other = 1 - player;
    Ok(SessionBuilder::new()
        .with_max_prediction_window(MAX_PREDICTION)
        // A busy machine must not pass for a lost connection.
        .with_disconnect_timeout(Duration::from_secs(3600))
        .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
        .add_player(PlayerType::Local, player)?
        .add_player(PlayerType::Remote(other), other)?
        .start_p2p_session(socket)?)
}

/// Returns whether the peer has all the inputs of the game.
fn play_a_frame(peer: &mut Peer, player: usize, session: &mut P2PSession<Config>) -> Outcome<bool> {
    session.poll_remote_clients();
    if session.current_state() == SessionState::Running {
        session.add_local_input(player, buttons_of(player, session.current_frame()))?;
        session.advance_frame()?.into_iter().try_for_each(|request| peer.handle(request))?;
    }
    Ok(session.current_state() == SessionState::Running
        && session.confirmed_frame() >= peer.last_frame)
}

/// Plays until both peers have all the inputs. Each guesses the other's, and rolls back when wrong.
pub fn play_online(peers: &mut [Peer; 2], link: &Rc<RefCell<Link>>) -> Outcome {
    let socket = |address| Socket { link: Rc::clone(link), address };
    let (mut sessions, mut done) = ([connect(0, socket(0))?, connect(1, socket(1))?], [false; 2]);
    while done != [true; 2] {
        for (player, (peer, session)) in peers.iter_mut().zip(&mut sessions).enumerate() {
            done[player] = play_a_frame(peer, player, session)?;
        }
        // ggrs sends a lost packet again by the wall clock.
        if !link.borrow_mut().tick() {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
    Ok(())
}

/// The checksum at the end, or else the first entity and component in which `peer` ended otherwise.
pub fn compare(name: &str, peer: &Peer, straight: &Ending) -> Outcome<Checksum> {
    let ending = peer.ending.as_ref().expect("it has played to the end");
    match ending.digest.first_difference(&straight.digest) {
        None => Ok(Checksum(ending.checksum)),
        Some(found) => Err(format!("{name} differs from the straight run: {found}").into()),
    }
}

/// Plays one copy straight, in real time.
fn play_served(args: &Args, remote: Remote, out: &mut dyn Write) -> Outcome {
    let Peer { mut world, mut schedule, .. } = args.peer()?;
    Game::new(&mut schedule, &mut world).run(
        args.run.frames,
        Some(remote),
        |Game { timeline, schedule, world, .. }| {
            if !timeline.is_paused() {
                let frame = timeline.current(world) as i32;
                timeline.send(game::Buttons([0, 1].map(|player| buttons_of(player, frame))));
            }
            timeline.tick::<ecs_core::FixedStep>(schedule, world).map(drop)
        },
    )?;
    Ok(writeln!(out, "{}", Checksum(world.checksum()))?)
}

fn play(args: Args, out: &mut dyn Write) -> Outcome {
    if let Some(remote) = Remote::start(args.run.remote, |types| types.register::<game::Tank>())? {
        return play_served(&args, remote, out);
    }
    match args.join {
        Some(port) => return processes::join(&args, port),
        None if args.udp => return processes::host(&args, out),
        None => {}
    }
    let straight = play_straight(&mut args.peer()?)?;
    writeln!(out, "the tanks score {} and {}", straight.scores[0], straight.scores[1])?;

    let (mut peers, link) = ([args.peer()?, args.peer()?], Link::new(args.delay, args.loss));
    play_online(&mut peers, &link)?;
    let Link { sent, lost, .. } = *link.borrow();
    writeln!(out, "the link lost {lost} of {sent} packets")?;
    let mut report = |name: &str, peer: &Peer| -> Outcome {
        let checksum = compare(name, peer, &straight)?;
        Ok(writeln!(out, "{name} rolled back {} times, and ends with {checksum}", peer.rollbacks)?)
    };
    report("peer 1", &peers[0])?;
    report("peer 2", &peers[1])?;

    let mut tested = args.peer()?;
    play_sync_test(&mut tested)?;
    report("the sync test", &tested)?;
    Ok(writeln!(out, "{}", Checksum(straight.checksum))?)
}

fn main() -> ExitCode {
    cli::run(play)
}
