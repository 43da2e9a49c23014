//! A UDP socket between two processes on this machine. It carries the packets of ggrs, and turns of other messages.

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::rc::Rc;
use std::time::{Duration, Instant};

use ggrs::{Message, NonBlockingSocket};
use serde::{Deserialize, Serialize};

/// How long the other process may be silent.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
enum Packet {
    Game(Message),
    /// The number of a turn, its message, and whether the sender still waits for the other's.
    Turn(usize, Vec<u8>, bool),
}

struct State {
    socket: UdpSocket,
    /// The process that starts the other learns this from its first packet.
    other: Option<SocketAddr>,
    heard: Instant,
    inbox: Vec<Message>,
    /// The messages of all turns so far: ours, and those of the other.
    turns: [Vec<Vec<u8>>; 2],
}

impl State {
    /// A packet that cannot be sent is lost, as any may be.
    fn send(&self, packet: &Packet) {
        let bytes = serde_json::to_vec(packet).expect("a packet can be written");
        self.other.into_iter().for_each(|other| _ = self.socket.send_to(&bytes, other));
    }

    fn receive(&mut self) {
        let mut bytes = [0; 1 << 16];
        while let Ok((len, from)) = self.socket.recv_from(&mut bytes) {
            let packet = serde_json::from_slice(&bytes[..len]).ok();
            let Some(packet) = packet.filter(|_| *self.other.get_or_insert(from) == from) else {
                continue;
            };
            self.heard = Instant::now();
            match packet {
                Packet::Game(message) => self.inbox.push(message),
                Packet::Turn(turn, message, waits) => {
                    let [ours, theirs] = &mut self.turns;
                    theirs.extend((turn == theirs.len()).then_some(message));
                    let answer = ours.get(turn).filter(|_| waits).cloned();
                    answer
                        .into_iter()
                        .for_each(|answer| self.send(&Packet::Turn(turn, answer, false)));
                }
            }
        }
    }
}

#[derive(Clone)]
pub struct Udp(Rc<RefCell<State>>);

impl Udp {
    /// Takes a free port on loopback.
    pub fn bind(other_port: Option<u16>) -> io::Result<Self> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        let (other, (inbox, turns)) =
            (other_port.map(|port| (Ipv4Addr::LOCALHOST, port).into()), Default::default());
        Ok(Self(Rc::new(State { socket, other, heard: Instant::now(), inbox, turns }.into())))
    }

    pub fn port(&self) -> io::Result<u16> {
        Ok(self.0.borrow().socket.local_addr()?.port())
    }

    /// Waits a moment, and takes in what has come.
    pub fn wait(&self) -> io::Result<()> {
        std::thread::sleep(Duration::from_millis(1));
        let state = &mut *self.0.borrow_mut();
        state.receive();
        if state.heard.elapsed() < PATIENCE {
            Ok(())
        } else {
            Err(io::Error::new(ErrorKind::TimedOut, "the other process is silent"))
        }
    }

    /// The other's first message, once it has stopped playing to send that.
    pub fn first_message(&self) -> Option<Vec<u8>> {
        self.0.borrow().turns[1].first().cloned()
    }

    /// Sends a message until the other's of the same turn has come, and returns that.
    pub fn exchange(&self, message: &[u8], meanwhile: &mut dyn FnMut()) -> io::Result<Vec<u8>> {
        let turn = self.0.borrow().turns[0].len();
        self.0.borrow_mut().turns[0].push(message.to_vec());
        loop {
            self.0.borrow().send(&Packet::Turn(turn, message.to_vec(), true));
            meanwhile();
            self.wait()?;
            if let Some(theirs) = self.0.borrow().turns[1].get(turn) {
                return Ok(theirs.clone());
            }
        }
    }
}

/// The socket as ggrs has it, with the number of the other player.
pub struct ToPlayer(pub Udp, pub usize);

impl NonBlockingSocket<usize> for ToPlayer {
    fn send_to(&mut self, message: &Message, _: &usize) {
        self.0.0.borrow().send(&Packet::Game(message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let state = &mut *self.0.0.borrow_mut();
        state.receive();
        state.inbox.drain(..).map(|message| (self.1, message)).collect()
    }
}
