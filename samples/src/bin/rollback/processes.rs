//! The game between two processes, with the desync detection of ggrs on.

use std::io::Write;
use std::process::{Command, Stdio};

use ecs_core::Error;
use ggrs::GgrsEvent;
use samples::checksum::Checksum;
use samples::cli::Outcome;

use super::game::Cheat;
use super::peer::Peer;
use super::udp::{ToPlayer, Udp};
use super::{Args, connect, play_a_frame};

/// Plays as the first player, against a second process that it starts.
pub fn host(args: &Args, out: &mut dyn Write) -> Outcome {
    let (mut peer, udp) = (args.peer()?, Udp::bind(None)?);
    let mut command = Command::new(std::env::current_exe()?);
    command.args(std::env::args_os().skip(1)).args(["--join", &udp.port()?.to_string()]);
    let mut other = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let ending = play(&mut peer, 0, &udp);
    // It stays until it is ended, since our last answer may have been lost.
    other.kill().and_then(|()| other.wait())?;
    let checksum = ending?;
    writeln!(out, "two processes agree, after {} rollbacks in the first", peer.rollbacks)?;
    Ok(writeln!(out, "{checksum}")?)
}

/// Plays as the second player, and then answers until the first is silent.
pub fn join(args: &Args, port: u16) -> Outcome {
    let (mut peer, udp) = (args.peer()?, Udp::bind(Some(port))?);
    if args.cheat {
        peer.world.insert_resource(Cheat);
    }
    let ending = play(&mut peer, 1, &udp);
    while udp.wait().is_ok() {}
    ending.map(drop)
}

fn play(peer: &mut Peer, player: usize, udp: &Udp) -> Outcome<Checksum> {
    let mut session = connect(player, ToPlayer(udp.clone(), 1 - player))?;
    let number = |message: Vec<u8>| {
        message
            .try_into()
            .map(i32::from_le_bytes)
            .map_err(|_| "the other process is of another build")
    };
    // How many frames both have all the inputs for, and are to compare. The first to know says so.
    let frames = loop {
        let is_done = play_a_frame(peer, player, &mut session)?;
        let desync = session.events().find_map(|event| match event {
            GgrsEvent::DesyncDetected { frame, .. } => Some(frame),
            _ => None,
        });
        let asked =
            udp.first_message().map(number).transpose()?.filter(|&frames| frames < peer.last_frame);
        if let Some(frames) = desync.or(asked).or(is_done.then_some(peer.last_frame)) {
            break frames.min(peer.last_frame);
        }
        udp.wait()?;
    };
    // The other may still lack some of our inputs.
    let frames = frames
        .min(number(udp.exchange(&frames.to_le_bytes(), &mut || session.poll_remote_clients())?)?);
    let exchange = |message: &[u8]| udp.exchange(message, &mut || {}).map_err(Error::other);
    match (peer.find_desync(frames as usize, exchange)?, &peer.ending) {
        (Some(desync), _) => Err(desync.into()),
        (None, Some(ending)) if frames == peer.last_frame => Ok(Checksum(ending.checksum)),
        (None, _) => Err(format!(
            "the peers differed in frame {frames}, and did not when they played it again"
        )
        .into()),
    }
}
